"""The sample beside a name in a legend: a patch, a dot, or a stretch of line."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from ..charts.geometry import Rectangle

SampleKind = Literal["patch", "dot", "line", "marked_line", "text"]
Hand = Literal["left", "right"]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_FAINT = 11
"""Out of 255. The palest colour that anybody gives a series differs from the paper by more."""
_FARTHEST, _LONGEST, _TALLEST = 3.0, 7.0, 3.2
"""The gap before a sample, its length and its height, in heights of a letter."""


@dataclass(frozen=True, eq=False)
class Sample:
    box: Rectangle
    colour: Floats
    kind: SampleKind
    solid: bool
    """All of one colour, unlike an icon or a letter."""

    def resembles(self, other: "Sample", letter: float) -> bool:
        """Whether both could come from one legend. Dashes end unevenly, and markers differ in shape."""
        widths = self.box.width, other.box.width
        if self.kind == other.kind == "patch":
            return abs(widths[0] - widths[1]) <= 2 + 0.2 * max(widths) and (
                abs(self.box.height - other.box.height) <= 0.5 * letter
            )
        return min(widths) >= 0.55 * max(widths) - 1


def sample_beside(
    pixels: NDArray[np.uint8], name: Rectangle, hand: Hand, letter: float, room: float
) -> Sample | None:
    """The first thing within `room` pixels of a name, if it stands free and has a sample's size."""
    reach, half = min(room, (_FARTHEST + _LONGEST) * letter), _TALLEST * letter / 2 + 2
    middle = name.centre[1]
    top, bottom = max(round(middle - half), 0), round(middle + half)
    if hand == "left":
        edge = int(name.left) - 1
        window = pixels[top:bottom, max(round(edge - reach), 0) : max(edge, 0)][:, ::-1]
    else:
        edge = int(np.ceil(name.right)) + 1
        window = pixels[top:bottom, edge : max(round(edge + reach), edge)]
    if min(window.shape[:2]) < 5:
        return None
    behind = pixels[top:bottom, max(int(name.left) - 2, 0) : int(name.right) + 2]
    ground = np.median(behind, axis=1)[
        :, None
    ]  # Row by row, so that a grid line behind the legend is ground.
    change = window - ground
    shape = _nearest_shape(np.abs(change).max(axis=2), middle - top, letter)
    if shape is None:
        return None
    near, upper, width, height = cv2.boundingRect(shape.astype(np.uint8))
    left = edge - near - width if hand == "left" else edge + near
    within = np.s_[upper : upper + height, near : near + width]
    kind = _kind(shape[within])
    colour, solid = _colour(change, shape, kind)
    paper = np.median(ground[upper : upper + height, 0], axis=0)
    box = Rectangle(left, top + upper, left + width, top + upper + height)
    return Sample(box, (paper + colour).clip(0, 255), kind, solid)


def _nearest_shape(contrast: Floats, middle: float, letter: float) -> Mask | None:
    """Columns run away from the name."""
    band = np.s_[max(round(middle - 0.45 * letter), 0) : round(middle + 0.45 * letter) + 1]
    profile = contrast[band].max(axis=0)
    # Set by the strongest ink nearby, the threshold passes over a grey key and the ripples of JPEG.
    inked = np.flatnonzero(profile > max(_FAINT, 0.22 * profile[: round(_FARTHEST * letter)].max()))
    if not len(inked) or inked[0] > _FARTHEST * letter:
        return None
    strength = profile[inked[0] : inked[0] + round(1.2 * letter)].max()
    ink = contrast > max(_FAINT, 0.4 * strength)
    ink &= ~_neighbouring_patches(contrast, ink, int(inked[0]), round(middle))
    count, numbers, measures, _ = cv2.connectedComponentsWithStats(ink.astype(np.uint8))
    shape, reached, thin = np.zeros_like(ink), 0, True
    for number in sorted(set(np.unique(numbers[band]).tolist()) - {0}, key=lambda each: measures[each, 0]):
        near, upper, width, height = measures[number, :4].tolist()
        if upper == 0 or upper + height == len(ink):
            if width <= 2:  # A frame, or a grid line.
                continue
            break
        slim = height <= max(0.5 * letter, 5)
        if reached and near - reached > (0.9 * letter if thin and slim else 0.3 * letter * (thin or slim)):
            break
        if near + width == ink.shape[1] and width > 3 * letter:
            return None
        shape |= numbers == number
        reached, thin = max(reached, near + width), slim
    near, upper, width, height = cv2.boundingRect(shape.astype(np.uint8))
    centred = abs(upper + height / 2 - middle) <= 0.55 * letter
    sized = max(3, 0.3 * letter) <= width <= _LONGEST * letter and height <= 2.5 * width
    return shape if centred and sized and near <= _FARTHEST * letter else None


def _neighbouring_patches(contrast: Floats, ink: Mask, near: int, middle: int) -> Mask:
    """The rows beyond a patch that touches those above and below it, where its shade changes."""
    beyond = np.zeros_like(ink)
    column = min(near + 4, ink.shape[1] - 1)
    if not 0 <= middle < len(ink) or not (ink[:middle, column].all() or ink[middle:, column].all()):
        return beyond
    other = np.flatnonzero(np.abs(contrast[:, column] - contrast[middle, column]) > _FAINT)
    beyond[: other[other < middle].max(initial=-1) + 1] = True
    beyond[other[other > middle].min(initial=len(ink)) :] = True
    return beyond


def _filled(shape: Mask) -> Mask:
    outlines, _ = cv2.findContours(shape.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return np.asarray(cv2.drawContours(shape.astype(np.uint8), outlines, -1, (1,), cv2.FILLED) > 0)


def _kind(shape: Mask) -> SampleKind:
    height, width = shape.shape
    filled = _filled(shape)
    thickness = filled.sum(axis=0)
    if width >= 1.4 * height and np.percentile(thickness[thickness > 0], 25) <= 0.55 * height and height > 4:
        return "marked_line"
    if width >= 2.2 * height and height <= 6:
        return "line"
    return "patch" if filled.mean() > 0.88 else "dot"


def _colour(change: Floats, shape: Mask, kind: SampleKind) -> tuple[Floats, bool]:
    """How the sample differs from its ground, and whether it does so evenly."""
    filled = _filled(shape).astype(np.uint8)
    depth = cv2.distanceTransform(filled, cv2.DIST_C, 3)
    if kind in ("patch", "dot") and depth.max() >= 3:
        heart = change[depth > min(depth.max() - 1.5, 2)]
        filling = np.median(heart, axis=0)
        if np.abs(filling).max() > _FAINT or kind == "patch":
            return filling, bool((np.abs(heart - filling).max(axis=1) < 40).mean() > 0.9)
    if kind == "marked_line":  # A marker may have an edge or a filling of another colour.
        thickness = filled.sum(axis=0)
        shape = shape & (thickness <= np.percentile(thickness[thickness > 0], 25) + 1)
    # A thin stroke's hue is smeared over its surroundings by JPEG, but their sum keeps it.
    around = cv2.dilate(shape.astype(np.uint8), np.ones((3, 1), np.uint8)) > 0
    strongest = np.percentile(np.linalg.norm(change[shape], axis=1), 90)
    heart = change[shape & (np.linalg.norm(change, axis=2) >= 0.9 * strongest)].mean(axis=0)
    total = change[around].sum(axis=0)
    return total * float(heart @ total) / max(float(total @ total), 1), kind != "dot"
