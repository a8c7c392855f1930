"""The sample beside a name in a legend: a patch, a dot, or a stretch of line."""

from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from ...charts.geometry import Rectangle
from ..masks import Floats, Mask
from ..ocr.text import Text
from ..page import Page
from ..texture import tone_of
from .shapes import FAINT, FARTHEST, LONGEST, TALLEST, angle_between, filled, nearest_shape, upright_rules

SampleKind = Literal["patch", "dot", "line", "marked_line", "text"]
Hand = Literal["left", "right"]


@dataclass(frozen=True, eq=False)
class LegendSample:
    box: Rectangle
    colour: Floats
    stroke: Floats
    kind: SampleKind
    plain: bool
    """A simple shape, evenly filled, unlike an icon or a letter."""
    shape: Floats
    """How much of each cell of a small grid over its box it covers."""
    outline: Floats | None = None
    """Of a patch that is filled with the ground."""

    @property
    def is_no_letter(self) -> bool:
        return self.plain or bool(np.ptp(self.colour) > 50)

    def resembles(self, other: "LegendSample", letter: float) -> bool:
        """Whether both could come from one legend. Dashes end unevenly, and markers differ in shape."""
        widths = self.box.width, other.box.width
        if self.kind == other.kind == "patch":
            as_wide = abs(widths[0] - widths[1]) <= 2 + 0.2 * max(widths)
            return as_wide and abs(self.box.height - other.box.height) <= 0.5 * letter
        heights = self.box.height, other.box.height
        tall_alike = max(heights) <= max(1.7 * min(heights), 1.2 * letter) or "line" in self.kind + other.kind
        return tall_alike and min(widths) >= 0.55 * max(widths) - 1


def sample_beside(page: Page, name: Rectangle, hand: Hand, letter: float, room: float) -> LegendSample | None:
    """The first thing within `room` pixels of a name, if it stands free and has a sample's size."""
    reach, half = min(room, (FARTHEST + LONGEST) * letter), TALLEST * letter / 2 + 2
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

    shape = nearest_shape(change, middle - top, letter)
    if shape is None:
        return None
    if hand == "left":
        return _sample(change[:, ::-1], ground, shape[:, ::-1], (edge - shape.shape[1], top), letter)
    return _sample(change, ground, shape, (edge, top), letter)


def sample_within(page: Page, box: Rectangle, letter: float) -> LegendSample | None:
    """What lies amid a box where the other entries say that a sample must be, whatever else touches it."""
    margin = max(2, round(letter / 5))
    rows, columns = box.inset(left=-margin, right=-margin).window
    pixels = page.pixels[rows, columns].astype(np.float64)
    if pixels.shape[0] < 5 or pixels.shape[1] < 2 * margin + 2:
        return None
    flanks = pixels[:, [0, -1]]
    paper = np.median(flanks, axis=(0, 1))
    # A line that goes in at one side and out at the other is ground.
    ground = flanks[np.arange(len(flanks)), np.abs(flanks - paper).max(axis=2).argmin(axis=1)][:, None]
    change = pixels - ground
    contrast = np.abs(change).max(axis=2)
    contrast[upright_rules(contrast > FAINT, letter) & (np.ptp(contrast, axis=0) < 40)] = 0
    contrast[:, : margin - 1] = contrast[:, 1 - margin :] = 0
    third = len(contrast) // 3
    strength = contrast[third : len(contrast) - third].max()
    shape = contrast > max(FAINT, 0.35 * strength)
    if strength < 3 * FAINT or shape.any(axis=0).sum() < max(3, 0.3 * letter):
        return None
    rows_at, columns_at = np.nonzero(shape)
    across, down = (columns_at.min() + columns_at.max() + 1) / 2, rows_at.mean() + 0.5
    slack = 0.3 if shape[0].any() == shape[-1].any() else 0.15
    if abs(across - shape.shape[1] / 2) > 0.4 * letter or abs(down - len(shape) / 2) > slack * letter:
        return None
    return _sample(change, ground, shape, (columns.start, rows.start), letter)


def _sample(
    change: Floats, ground: Floats, shape: Mask, corner: tuple[int, int], letter: float
) -> LegendSample:
    near, upper, width, height = cv2.boundingRect(shape.astype(np.uint8))
    left, top = corner[0] + near, corner[1]
    within = np.s_[upper : upper + height, near : near + width]
    kind = _kind(shape[within], letter)
    stroke = _stroke(change, _arms(shape, kind))
    filling, even = _filling(change, shape) if kind != "line" else (None, True)
    # Little of the ground shows within a small hollow marker.
    palest = max(FAINT, (0.22 if even else 0.6) * np.abs(stroke).max())
    if kind == "patch" and not even and min(width, height) > 5:
        filling = _under_hatches(change[within], np.median(ground[:, 0], axis=0))
    hollow = filling is None or (kind != "patch" and np.abs(filling).max() <= palest)
    colour = stroke if filling is None or hollow else filling
    outline = stroke if kind == "patch" and np.abs(colour).max() <= max(FAINT, palest / 2) else None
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
    cover = cv2.resize(shape[within].astype(np.float64), (5, 5), interpolation=cv2.INTER_AREA)
    return LegendSample(box, colour, stroke, kind, plain, np.asarray(cover, np.float64), outline)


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


def _is_symmetric(shape: Mask) -> bool:
    solid = filled(shape)
    mirrored = cv2.dilate(solid[:, ::-1].astype(np.uint8), np.ones((1, 3), np.uint8)) > 0
    flipped = cv2.dilate(solid[::-1].astype(np.uint8), np.ones((2, 1), np.uint8)) > 0
    return bool(max(mirrored[solid].mean(), flipped[solid].mean()) > 0.96)


def _kind(shape: Mask, letter: float) -> SampleKind:
    height, width = shape.shape
    solid = filled(shape)
    thickness = solid.sum(axis=0)
    if width >= 1.4 * height and np.percentile(thickness[thickness > 0], 25) <= 0.55 * height and height > 4:
        return "marked_line"
    if width >= 2.2 * height and height <= max(6, 0.45 * letter):
        return "line"
    return "patch" if solid.mean() > 0.88 else "dot"


def _filling(change: Floats, shape: Mask) -> tuple[Floats | None, bool]:
    """How the inside of a patch or a marker differs from the ground, and whether it does so evenly."""
    depth = cv2.distanceTransform(filled(shape).astype(np.uint8), cv2.DIST_C, 3)
    if depth.max() < 2:
        return None, True
    heart = change[depth > min(depth.max() - 1, max(2, 0.5 * depth.max()))]
    filling = np.median(heart, axis=0)
    return filling, bool((np.abs(heart - filling).max(axis=1) < 50).mean() > 0.85)


def _under_hatches(patch: Floats, paper: Floats) -> Floats:
    """How the colour beneath them differs from the paper or, if there is none, how their pattern does."""
    inset = 1 + (min(patch.shape[:2]) > 9)
    heart = patch[inset:-inset, inset:-inset]
    chroma = np.ptp(heart, axis=2)
    if chroma.max() > 40:
        return np.asarray(np.median(heart[chroma > 0.8 * np.percentile(chroma, 97)], axis=0))
    bare = np.abs(heart).max(axis=2).min() < 2 * FAINT
    return np.asarray(tone_of(heart + paper) - paper if bare else np.median(heart, axis=(0, 1)))


def _arms(shape: Mask, kind: SampleKind) -> Mask:
    """A line without its marker."""
    if kind != "marked_line":
        return shape
    thickness = filled(shape).sum(axis=0)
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
