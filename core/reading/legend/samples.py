"""The sample beside a name in a legend: a patch, a dot, or a stretch of line."""

from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from ...charts.geometry import Rectangle
from ..masks import Floats, Mask, closed, numbered, opened
from ..ocr.text import Text
from ..page import Page

SampleKind = Literal["patch", "dot", "line", "marked_line", "text"]
Hand = Literal["left", "right"]

_FAINT = 11
"""Out of 255. The palest colour that anybody gives a series differs from the paper by more."""
_FARTHEST, _LONGEST, _TALLEST = 3.0, 7.0, 3.2
"""The gap before a sample, its length and its height, in heights of a letter."""


@dataclass(frozen=True, eq=False)
class LegendSample:
    box: Rectangle
    colour: Floats
    stroke: Floats
    kind: SampleKind
    plain: bool
    """A simple shape, evenly filled, unlike an icon or a letter."""
    outline: Floats | None = None
    """Of a patch that is filled with the ground."""

    def resembles(self, other: "LegendSample", letter: float) -> bool:
        """Whether both could come from one legend. Dashes end unevenly, and markers differ in shape."""
        widths = self.box.width, other.box.width
        if self.kind == other.kind == "patch":
            as_wide = abs(widths[0] - widths[1]) <= 2 + 0.2 * max(widths)
            return as_wide and abs(self.box.height - other.box.height) <= 0.5 * letter
        heights = self.box.height, other.box.height
        tall_alike = max(heights) <= max(1.7 * min(heights), 1.2 * letter) or "line" in self.kind + other.kind
        return tall_alike and min(widths) >= 0.55 * max(widths) - 1


def angle_between(one: Floats, other: Floats) -> float:
    """In radians, between two differences from the ground. Blending with the ground does not change it."""
    cosine = one @ other / max(float(np.linalg.norm(one) * np.linalg.norm(other)), 1)
    return float(np.arccos(np.clip(cosine, -1, 1)))


def sample_beside(page: Page, name: Rectangle, hand: Hand, letter: float, room: float) -> LegendSample | None:
    """The first thing within `room` pixels of a name, if it stands free and has a sample's size."""
    reach, half = min(room, (_FARTHEST + _LONGEST) * letter), _TALLEST * letter / 2 + 2
    pixels, middle = page.pixels, name.centre[1]
    top, bottom = max(round(middle - half), 0), round(middle + half)
    if hand == "left":
        edge = int(name.left) - 1
        window = pixels[top:bottom, max(round(edge - reach), 0) : max(edge, 0)][:, ::-1]
    else:
        edge = int(np.ceil(name.right)) + 1
        window = pixels[top:bottom, edge : max(round(edge + reach), edge)]
    behind = page.without_text[top:bottom, max(int(name.left) - 2, 0) : int(name.right) + 2]
    if min(window.shape[:2]) < 5 or not behind.size:
        return None
    # Row by row, so that a grid line behind the legend is ground.
    ground = np.median(behind, axis=1)[:, None]
    change = window - ground

    shape = _nearest_shape(change, middle - top, letter)
    if shape is None:
        return None
    near, upper, width, height = cv2.boundingRect(shape.astype(np.uint8))
    left = edge - near - width if hand == "left" else edge + near
    within = np.s_[upper : upper + height, near : near + width]
    kind = _kind(shape[within], letter)
    stroke = _stroke(change, _arms(shape, kind))
    filling, even = _filling(change, shape) if kind != "line" else (None, True)
    hollow = filling is None or (kind != "patch" and np.abs(filling).max() <= _FAINT)
    colour = stroke if filling is None or hollow else filling
    outline = stroke if kind == "patch" and np.abs(colour).max() <= _FAINT else None
    if "line" in kind:
        stroke = stroke * _softening(change, _arms(shape, kind))
    # An outline of the same hue shows the line, and a black one does not.
    elif angle_between(stroke, colour) > 0.5:
        stroke = colour
    plain = "line" in kind or (even and _is_symmetric(shape[within]))
    paper = np.median(ground[upper : upper + height, 0], axis=0)
    box = Rectangle(left, top + upper, left + width, top + upper + height)
    outline = None if outline is None else (paper + outline).clip(0, 255)
    colour, stroke = (paper + colour).clip(0, 255), (paper + stroke).clip(0, 255)
    return LegendSample(box, colour, stroke, kind, plain, outline)


def after_sample(page: Page, text: Text) -> Text | None:
    """The rest of a text that begins with what is no letter, as when OCR took a sample for a bullet or a
    dash.
    """
    change = page.pixels[text.box.window] - np.array(text.ground, np.float64)
    begun, rest = 0, None
    for start, end in text.gaps:
        piece, letters = change[:, begun : round(start)], change[:, round(end) :].sum(axis=(0, 1))
        if start > 4 * text.size or not piece.size:
            break
        contrast, hue = np.abs(piece).max(axis=2), piece.sum(axis=(0, 1))
        ink = np.pad(contrast > 0.5 * contrast.max(), 1).astype(np.uint8)
        flat = ink.any(axis=1).sum() <= 0.33 * text.height + 0.5
        massive = cv2.distanceTransform(ink, cv2.DIST_L2, 3).max() >= max(0.27 * text.height, 2.7)
        tinted = angle_between(hue, letters) > 0.28
        if not (flat or massive or tinted):
            break
        begun = round(end)
        if end - start >= 0.2 * text.size:
            rest = replace(text, x=text.x + end / 2, length=text.length - end, whole=text)
    return rest


def _nearest_shape(change: Floats, middle: float, letter: float) -> Mask | None:
    """Columns run away from the name."""
    contrast = np.abs(change).max(axis=2)
    # The sides of empty boxes, one above another, look like dashed rules.
    shape = _first_shape(change, contrast, middle, letter)
    if shape is not None and _is_an_empty_box(shape):
        return shape
    rules = _upright_rules(contrast > 2 * _FAINT)
    return _first_shape(change, np.where(rules, 0, contrast), middle, letter) if rules.any() else shape


def _is_an_empty_box(shape: Mask) -> bool:
    _, _, width, height = cv2.boundingRect(shape.astype(np.uint8))
    area = _filled(shape).sum()
    return bool(abs(width - height) <= 2 and area > 0.88 * width * height and shape.sum() < 0.85 * area)


def _first_shape(change: Floats, contrast: Floats, middle: float, letter: float) -> Mask | None:
    band = np.s_[max(round(middle - 0.45 * letter), 0) : round(middle + 0.45 * letter) + 1]
    profile = contrast[band].max(axis=0)
    # Set by the strongest ink nearby, the threshold passes over a grey key and the ripples of JPEG.
    inked = np.flatnonzero(profile > max(_FAINT, 0.27 * profile[: round(2 * letter)].max()))
    if not len(inked) or inked[0] > _FARTHEST * letter:
        return None
    strength = profile[inked[0] : inked[0] + round(1.2 * letter)].max()
    ink = contrast > np.clip(0.27 * strength, _FAINT, 4 * _FAINT)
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
            if angle_between(change[piece].sum(axis=0), change[shape].sum(axis=0)) > 0.4:
                break
        if near + width == ink.shape[1] and width > 3 * letter:  # A bar, or a line that ends at its name.
            break
        shape |= piece
        reached, before = max(reached, near + width), height
    near, upper, width, height = cv2.boundingRect(shape.astype(np.uint8))
    centred = abs(upper + height / 2 - middle) <= 0.55 * letter
    sized = max(3, 0.3 * letter) <= width <= _LONGEST * letter and height <= 2.5 * width
    return shape if centred and sized and near <= _FARTHEST * letter else None


def _upright_rules(ink: Mask) -> Mask:
    """Grid lines, which come in from above or below and may touch a sample."""
    thin = ink & ~opened(ink, 1, 3)
    long = closed(thin, 5, 1)
    through = long[: len(ink) // 4].any(axis=0) & long[-len(ink) // 4 :].any(axis=0)
    return np.asarray(thin & through & (long.sum(axis=0) > len(ink) / 4))


def _neighbouring_patches(change: Floats, near: int, middle: int) -> Mask:
    """The rows beyond a patch that all but touches those above and below it, where its colour changes."""
    beyond = np.zeros(change.shape[:2], bool)
    column = change[:, min(near + 4, change.shape[1] - 1)]
    inked = np.abs(column).max(axis=1) > _FAINT
    if 0 < middle < len(column) and (inked[:middle].all() or inked[middle:].all()):
        other = np.flatnonzero(np.abs(column - column[middle]).max(axis=1) > 2 * _FAINT)
        beyond[: other[other < middle].max(initial=-1) + 1] = True
        beyond[other[other > middle].min(initial=len(column)) :] = True
    return beyond


def _filled(shape: Mask) -> Mask:
    outlines, _ = cv2.findContours(shape.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return np.asarray(cv2.drawContours(shape.astype(np.uint8), outlines, -1, (1,), cv2.FILLED) > 0)


def _is_symmetric(shape: Mask) -> bool:
    filled = _filled(shape)
    mirrored = cv2.dilate(filled[:, ::-1].astype(np.uint8), np.ones((1, 3), np.uint8)) > 0
    return bool(mirrored[filled].mean() > 0.96)


def _kind(shape: Mask, letter: float) -> SampleKind:
    height, width = shape.shape
    filled = _filled(shape)
    thickness = filled.sum(axis=0)
    if width >= 1.4 * height and np.percentile(thickness[thickness > 0], 25) <= 0.55 * height and height > 4:
        return "marked_line"
    if width >= 2.2 * height and height <= max(6, 0.45 * letter):
        return "line"
    return "patch" if filled.mean() > 0.88 else "dot"


def _filling(change: Floats, shape: Mask) -> tuple[Floats | None, bool]:
    """How the inside of a patch or a marker differs from the ground, and whether it does so evenly."""
    depth = cv2.distanceTransform(_filled(shape).astype(np.uint8), cv2.DIST_C, 3)
    if depth.max() < 2:
        return None, True
    heart = change[depth > min(depth.max() - 1, max(2, 0.5 * depth.max()))]
    filling = np.median(heart, axis=0)
    return filling, bool((np.abs(heart - filling).max(axis=1) < 50).mean() > 0.85)


def _arms(shape: Mask, kind: SampleKind) -> Mask:
    """A line without its marker."""
    if kind != "marked_line":
        return shape
    thickness = _filled(shape).sum(axis=0)
    return np.asarray(shape & (thickness <= np.percentile(thickness[thickness > 0], 25) + 1))


def softened(strength: NDArray[np.floating]) -> NDArray[np.float32]:
    """A thin line is dark where it lies on a row of pixels and pale between two.

    Softened, it is alike all along.
    """
    return np.asarray(cv2.GaussianBlur(strength.astype(np.float32), (5, 5), 0.9), np.float32)


def _softening(change: Floats, shape: Mask) -> float:
    strength = np.linalg.norm(change, axis=2)
    return float(np.percentile(softened(strength)[shape], 80) / np.percentile(strength[shape], 90))


def _stroke(change: Floats, shape: Mask) -> Floats:
    """How a line or an outline differs from the ground."""
    strength = np.linalg.norm(change, axis=2)
    heart = change[shape & (strength >= 0.9 * np.percentile(strength[shape], 90))].mean(axis=0)
    # JPEG smears a thin stroke's hue over its surroundings, but their sum keeps it.
    total = change[cv2.dilate(shape.astype(np.uint8), np.ones((5, 1), np.uint8)) > 0].sum(axis=0)
    return np.asarray(total * np.linalg.norm(heart) / max(float(np.linalg.norm(total)), 1))
