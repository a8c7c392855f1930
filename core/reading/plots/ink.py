"""A plot's pixels without its text, its legend, its grid and its ticks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...charts.geometry import Rectangle
from ..masks import Floats, Mask, closed, length_of, numbered
from ..ocr.networks import Pixels
from ..ocr.text import Text
from ..page import Page
from ..patches import difference
from .frame import SIDES, Frame, line_along

Levels = NDArray[np.uint8]

FAINT = 22
"""The least contrast of a mark, out of 255."""
_DARKEST_GRID, _BLACK = 130, 240
_LIKE_MARKS = set("oO0QcCeDxXvVAΔl1Ii")
"""What OCR makes of markers and dashes."""


@dataclass(frozen=True, eq=False)
class PlotInk:
    left: int
    top: int
    """Where its arrays begin on the page."""
    pixels: Pixels
    ground: Floats
    paper: Floats
    """The colours within the axes, and round them."""
    stroke: int
    """The most pixels that an ordinary line covers, with its soft edges."""

    @cached_property
    def strength(self) -> Levels:
        """How far each pixel is from the ground and the paper, in which a panel's grid is drawn."""
        return np.minimum(contrast(self.pixels, self.ground), contrast(self.pixels, self.paper))


def contrast(pixels: Pixels, colour: ArrayLike) -> Levels:
    """As `difference`, but quick enough for a whole plot."""
    other = np.asarray(colour)
    if other.ndim == 1:
        other = np.tile(np.rint(other).astype(np.uint8), (1, pixels.shape[1], 1)).repeat(len(pixels), axis=0)
    red, green, blue = cv2.split(cv2.absdiff(pixels, other))
    return np.asarray(np.maximum(np.maximum(red, green), blue), np.uint8)


def toned(pixels: Pixels) -> Pixels:
    """Brightness, and hue at less than half its weight, since JPEG smears that over several pixels."""
    weights = np.array([[0.299, 0.587, 0.114, 0], [-0.1, -0.2, 0.3, 128], [0.3, -0.25, -0.05, 128]])
    return np.asarray(cv2.transform(np.ascontiguousarray(pixels), weights), np.uint8)


def is_writing(page: Page, text: Text) -> bool:
    """OCR takes some markers for letters: a few round or crossed ones, or any that are too massive to be."""
    letters = [each for each in text.text if each.isalnum() and each not in _LIKE_MARKS]
    if not letters or (text.confidence < 0.6 and sum(map(str.isascii, letters)) < 3):
        return False
    if len(text.text) > 4 or not (pixels := page.pixels[text.box.window]).size:
        return True
    strength = contrast(np.ascontiguousarray(pixels), text.ground)
    ink = np.pad(strength > max(FAINT, strength.max() // 3), 1).view(np.uint8)
    return bool(
        cv2.distanceTransform(ink, cv2.DIST_L2, 3).max() < max(0.3 * min(text.length, text.height), 2.5)
    )


def plot_ink(frame: Frame, spare_dark: bool = False) -> PlotInk:
    """Lines that cross the whole plot are painted over. A dark one may also be the edge of a mark."""
    page = frame.page
    stroke = max(3, round(max(frame.outer.width, frame.outer.height) / 170))
    window = frame.outer.grown(2 * stroke).window
    top, left = window[0].start, window[1].start
    ground = _ground(page, frame.inner)
    pixels = page.pixels.copy()
    for text in page.texts:
        is_tick = text.text.isdecimal() and frame.inner.distance_to((text.x, text.y)) > 0
        if is_tick or is_writing(page, text) or not frame.outer.touches(text.box.grown(-2)):
            pixels[text.box.grown(2).window] = page.without_text[text.box.grown(2).window]
    if frame.legend:
        pixels[_with_border(page, frame.legend.box, frame.inner).window] = ground
    pixels = np.ascontiguousarray(pixels[window])
    for level in (True, False):
        pixels = np.ascontiguousarray(pixels if level else pixels.swapaxes(0, 1))
        inner, outer = (
            Rectangle(*np.subtract(box, (left, top) * 2).tolist()).window[level]
            for box in (frame.inner, frame.outer)
        )
        axes = [at - (top if level else left) for at in frame.axes(level)]
        for band, shade in _rules(pixels, ground, inner, stroke):
            is_axis = any(band[0] - 1 <= at <= band[-1] + 2 for at in axes)
            is_long = (
                closed(contrast(pixels[band], ground)[:, outer] > FAINT, 1, 2 * stroke + 3).mean(axis=1).max()
                > 0.98
            )
            if np.abs(shade).max() < _DARKEST_GRID or (not spare_dark and (is_axis or is_long)):
                _paint_over(pixels, band, shade, ground)
    pixels = np.ascontiguousarray(pixels.swapaxes(0, 1))
    _paint_over_ticks(pixels, ground, frame, (left, top), stroke)
    return PlotInk(left, top, pixels, ground, np.array(page.background, np.float64), stroke)


def _ground(page: Page, plot: Rectangle) -> Floats:
    """The commonest colour, where those count most that are like the paper, or high up, above any bars."""
    pixels = page.pixels[plot.window][::3, ::3]
    weights = np.where(difference(pixels, page.background) < 30, 1, 0.1)
    weights[: len(pixels) // 5] *= 6
    codes = (pixels // 8).astype(np.intp) @ (1024, 32, 1)
    return np.asarray(
        np.median(pixels[codes == np.bincount(codes.ravel(), weights.ravel()).argmax()], axis=0)
    )


def _with_border(page: Page, legend: Rectangle, plot: Rectangle) -> Rectangle:
    if not legend.touches(plot):
        return legend.grown(2)
    reach, edges = 6 + 0.03 * max(plot.width, plot.height), []
    for side, edge, outwards in zip(SIDES, legend, (-1, -1, 1, 1), strict=True):
        start, end = sorted((edge, edge + outwards * reach))
        border = line_along(page, legend, side, (start, end), 30, 0.95)
        edges.append(edge if border is None else border)
    found = sum(edge != own for edge, own in zip(edges, legend, strict=True))
    return Rectangle(*edges).grown(3) if found > 2 else legend.grown(2)


def _rules(
    pixels: Pixels, ground: Floats, across: slice, stroke: int
) -> Iterator[tuple[NDArray[np.intp], Floats]]:
    """The rows of each level one, and how it differs from the ground.

    A rule may be dashed, or pass behind marks. If they are white, it shows at both ends of its row.
    """
    strength = contrast(pixels, ground)[:, across]
    beside = np.pad(strength, ((stroke, stroke), (0, 0)))
    thin = (strength > 5) & (np.maximum(beside[: -2 * stroke], beside[2 * stroke :]) < strength // 2)
    covered = closed(strength > 5, 1, 2 * stroke + 3).mean(axis=1)
    end = 3 + thin.shape[1] // 50
    at_both_ends = np.minimum(thin[:, :end].mean(axis=1), thin[:, -end:].mean(axis=1)) > 0.5
    rows = np.flatnonzero(((covered > 0.93) | at_both_ends) & (thin.mean(axis=1) > 0.12))
    rows = np.array([row for row in rows if not _is_a_low_mark(strength[row], thin[row])], np.intp)
    for band in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else ():
        heart = band[np.where(thin[band], strength[band], 0).sum(axis=1).argmax()]
        changes = pixels[heart, across][thin[heart]] - ground
        # A whisker may lie along it, but hardly at both its ends.
        ends = [
            end[np.argsort(length_of(end))[2 * len(end) // 3]]
            for end in np.array_split(changes, min(8, len(changes)))
        ]
        yield band, min(ends[0], ends[-1], key=lambda end: float(np.abs(end).max()))


def _is_a_low_mark(strength: Levels, thin: Mask) -> bool:
    """A row through the feet of bars is thin where one is low, and has the others' shade there."""
    if thin.mean() > 0.6 or (shade := float(np.median(strength[thin]))) > _BLACK:
        return False
    return bool(shade > 2 * FAINT and abs(shade - np.median(strength[~thin])) < 10)


def _paint_over(pixels: Pixels, band: NDArray[np.intp], shade: Floats, ground: Floats) -> None:
    """With what lies beside it. Marks that cross it are darker, or of another colour, or on both sides."""
    first, last = max(band[0] - 1, 0), min(band[-1] + 1, len(pixels) - 1)
    change, depth = pixels[first : last + 1] - ground, max(float(np.abs(shade).max()), 1)
    along = change @ shade / max(shade @ shade, 1)
    ruled = (
        (along > -8 / depth)
        & (along < 1.25 + 12 / depth)
        & (difference(change, along[..., None] * shade) < 25)
    )
    ruled[[0, -1]] &= along[[0, -1]] < 0.5 + 6 / depth  # Only its soft edge is in these rows.
    above, below = pixels[max(first - 1, 0)], pixels[min(last + 1, len(pixels) - 1)]
    weaker = np.where((difference(above, ground) < difference(below, ground))[:, None], above, below)
    pixels[first : last + 1] = np.where(ruled[..., None], weaker, pixels[first : last + 1])


def _paint_over_ticks(
    pixels: Pixels, ground: Floats, frame: Frame, origin: tuple[int, int], stroke: int
) -> None:
    numbers, measures = numbered(contrast(pixels, ground) > 2 * FAINT)
    starts, sizes = measures[:, :2] + origin, measures[:, 2:4]
    ticks = np.zeros(len(measures), np.bool_)
    for index, (inner, outer) in enumerate(zip(frame.inner, frame.outer, strict=True)):
        across, along = index % 2, 1 - index % 2
        near = np.abs(starts[:, across] + sizes[:, across] / 2 - outer) < sizes[:, across] / 2 + stroke + 1
        ticks |= (inner == outer) & near & (sizes[:, along] <= stroke + 1) & (sizes[:, across] < 5 * stroke)
    ticks[0] = False
    pixels[ticks[numbers]] = ground
