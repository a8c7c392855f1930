"""Cuts the shape of a sample out of what lies beside a name."""

import cv2
import numpy as np

from ..masks import Floats, Mask, closed, numbered, opened

FAINT = 11
"""Out of 255. The palest colour that anybody gives a series differs from the paper by more."""
FARTHEST, LONGEST, TALLEST = 3.0, 7.0, 3.2
"""The gap before a sample, its length and its height, in heights of a letter."""


def angle_between(one: Floats, other: Floats) -> float:
    """In radians, between two differences from the ground. Blending with the ground does not change it."""
    cosine = one @ other / max(float(np.linalg.norm(one) * np.linalg.norm(other)), 1)
    return float(np.arccos(np.clip(cosine, -1, 1)))


def filled(shape: Mask) -> Mask:
    outlines, _ = cv2.findContours(shape.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return np.asarray(cv2.drawContours(shape.astype(np.uint8), outlines, -1, (1,), cv2.FILLED) > 0)


def nearest_shape(change: Floats, middle: float, letter: float) -> Mask | None:
    """Columns run away from the name."""
    contrast = np.abs(change).max(axis=2)
    # The sides of empty boxes, one above another, look like dashed rules.
    shape = _first_shape(change, contrast, middle, letter)
    if shape is not None and _is_an_empty_box(shape):
        return shape
    rules = upright_rules(contrast > 2 * FAINT, letter)
    return _first_shape(change, np.where(rules, 0, contrast), middle, letter) if rules.any() else shape


def _is_an_empty_box(shape: Mask) -> bool:
    _, _, width, height = cv2.boundingRect(shape.astype(np.uint8))
    area = filled(shape).sum()
    return bool(abs(width - height) <= 2 and area > 0.88 * width * height and shape.sum() < 0.85 * area)


def _first_shape(change: Floats, contrast: Floats, middle: float, letter: float) -> Mask | None:
    band = np.s_[max(round(middle - 0.45 * letter), 0) : round(middle + 0.45 * letter) + 1]
    profile = contrast[band].max(axis=0)
    # Set by the strongest ink nearby, the threshold passes over a grey key and the ripples of JPEG.
    inked = np.flatnonzero(profile > max(FAINT, 0.27 * profile[: round(2 * letter)].max()))
    if not len(inked) or inked[0] > FARTHEST * letter:
        return None
    strength = profile[inked[0] : inked[0] + round(1.2 * letter)].max()
    ink = contrast > np.clip(0.27 * strength, FAINT, 4 * FAINT)
    ink &= ~_neighbouring_patches(change, int(inked[0]), round(middle))
    numbers, measures = numbered(ink)
    shape, reached, before = np.zeros_like(ink), 0, 0
    met = numbers[band].T.ravel()
    for number in dict.fromkeys(met[met > 0].tolist()):
        near, upper, width, height = measures[number, :4].tolist()
        if upper == 0 or upper + height == len(ink):
            if width <= 2:  # A frame, or a grid line.
                continue
            break
        piece = numbers == number
        if contrast[piece].max() < 0.5 * strength and width * height < 0.2 * letter**2 and not reached:
            continue
        # The gap between dashes goes with their thickness, and they are of one colour.
        slim = min(height, before) if min(height, before) <= max(0.5 * letter, 5) else 0
        if reached and near - reached > 1:
            if near - reached > min(3 + 2.5 * slim, 0.9 * letter) * bool(slim) or height > 1.4 * letter:
                break
            if abs(upper + height / 2 - np.flatnonzero(shape.any(axis=1)).mean() - 0.5) > 1 + 0.15 * letter:
                break  # A corner of the frame.
            if angle_between(change[piece].sum(axis=0), change[shape].sum(axis=0)) > 0.4:
                break
        if near + width == ink.shape[1] and width > 3 * letter:  # A bar, or a line that ends at its name.
            break
        shape |= piece
        reached, before = max(reached, near + width), height
    near, upper, width, height = cv2.boundingRect(shape.astype(np.uint8))
    centred = abs(upper + height / 2 - middle) <= 0.55 * letter
    sized = max(3, 0.3 * letter) <= width <= LONGEST * letter and height <= 2.5 * width
    return shape if centred and sized and near <= FARTHEST * letter else None


def upright_rules(ink: Mask, letter: float) -> Mask:
    """Grid lines, which come in from above or below and may touch a sample."""
    thin = ink & ~opened(ink, 1, 3 + 2 * int(letter / 25))
    long = closed(thin, 5, 1)
    through = long[: len(ink) // 4].any(axis=0) & long[-len(ink) // 4 :].any(axis=0)
    return np.asarray(thin & through & (long.sum(axis=0) > len(ink) / 4))


def _neighbouring_patches(change: Floats, near: int, middle: int) -> Mask:
    """The rows beyond a patch that all but touches those above and below it, where its colour changes."""
    beyond = np.zeros(change.shape[:2], bool)
    column = change[:, min(near + 4, change.shape[1] - 1)]
    inked = np.abs(column).max(axis=1) > FAINT
    if 0 < middle < len(column) and (inked[:middle].all() or inked[middle:].all()):
        other = np.flatnonzero(np.abs(column - column[middle]).max(axis=1) > 2 * FAINT)
        beyond[: other[other < middle].max(initial=-1) + 1] = True
        beyond[other[other > middle].min(initial=len(column)) :] = True
    return beyond
