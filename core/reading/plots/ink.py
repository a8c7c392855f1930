"""A plot's pixels without its text, its legend, its grid and its ticks."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...charts.geometry import Rectangle
from ..masks import Floats, grown, opened
from ..ocr.networks import Pixels
from ..ocr.text import Text
from ..page import Page
from ..patches import difference
from .colours import FAINT, Levels, contrast
from .frame import SIDES, Frame, line_along
from .rules import without_rules

_LIKE_MARKS = set("oO0QcCeDxXvVAΔl1Ii8Bgqpabd69G3")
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

    def within(self, room: Rectangle) -> "PlotInk":
        """Without what is left of ticks and labels outside the axes."""
        pixels = np.full_like(self.pixels, self.ground.astype(np.uint8))
        window = room.grown(self.stroke / 2).moved(-self.left, -self.top).window
        pixels[window] = self.pixels[window]
        return replace(self, pixels=pixels)


def is_writing(text: Text) -> bool:
    """OCR takes some markers for round or crossed letters."""
    letters = [each for each in text.text if each.isalnum() and each not in _LIKE_MARKS]
    is_plain = sum(map(str.isascii, letters)) > 2 or re.search(r"\d[.,]\d|=", text.text)
    return bool(is_plain or (letters and text.confidence > 0.8))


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
        if is_tick or is_writing(text) or not frame.outer.touches(text.box.grown(-2)):
            _paint_over_text(pixels, page, text)
    if frame.legend:
        pixels[_with_border(page, frame.legend.box, frame.inner).window] = ground
    inner, outer = (box.moved(-left, -top) for box in (frame.inner, frame.outer))
    pixels = without_rules(pixels[window], ground, inner, outer, stroke, spare_dark)
    return PlotInk(left, top, pixels, ground, np.array(page.background, np.float64), stroke)


def _paint_over_text(pixels: Pixels, page: Page, text: Text) -> None:
    """But for what is too massive to be a letter: OCR's box round a point's name may take in the point."""
    window, side = text.box.grown(2 + text.size / 2).window, max(5, round(0.45 * text.size))
    if (own := np.ascontiguousarray(page.pixels[window])).size:
        least = max(3 * FAINT, 0.55 * float(difference(text.colour, text.ground)))
        massive = grown(opened(contrast(own, text.ground) > least, side, side), 2)
        written = page.text_mask[window] & ~massive
        pixels[window][written] = page.without_text[window][written]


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
