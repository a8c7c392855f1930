"""Finds a colour bar, and looks colours up on it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ....charts.geometry import Rectangle
from ...axes import Scale, Side, read_scale
from ...axes.rows import distances, is_level, span
from ...masks import Floats, numbered, opened
from ...ocr.text import Text
from ...page import Page
from ...patches import difference
from ...plots.colours import contrast

_DASHES = "-−–—"
_PALEST = 9
_THINNEST = 5
_POINT = 0.06
"""The share of a bar that a pointed end takes."""


@dataclass(frozen=True, eq=False)
class ColourBar:
    box: Rectangle
    scale: Scale
    pixels: Floats
    colours: Floats
    """At each of these pixels along it."""
    points: list[float]
    """The ends that are pointed. They stand for all values beyond."""

    def is_open_at(self, pixel: float) -> bool:
        return any(abs(pixel - end) < _POINT * len(self.pixels) for end in self.points)

    def look_up(self, colours: Floats) -> tuple[Floats, Floats, Floats]:
        """For each colour its pixel, the error of that, and how far it is from the bar's colour there."""
        squares = (
            (colours**2).sum(axis=1)[:, None] - 2 * colours @ self.colours.T + (self.colours**2).sum(axis=1)
        )
        least = squares.min(axis=1, keepdims=True).clip(0)
        noise = 1.5 + np.median(least) / 2 + least / 2
        weights = np.exp((least - squares) / (2 * noise))
        weights /= weights.sum(axis=1, keepdims=True)
        pixels = weights @ self.pixels
        spread = np.sqrt((weights * (self.pixels - pixels[:, None]) ** 2).sum(axis=1))
        return (
            pixels,
            np.hypot(spread, 0.4 + len(self.pixels) * min(0.002 + 0.002 * np.sqrt(np.median(least)), 0.012)),
            np.sqrt(least[:, 0]),
        )


def find_colour_bar(page: Page, field: Rectangle) -> tuple[Rectangle | None, ColourBar | None]:
    """The nearest strip outside the field whose colour changes along it, and with its scale if it has one."""
    coloured = opened(contrast(page.without_text, page.background) > _PALEST, _THINNEST, _THINNEST)
    measures = numbered(coloured)[1][1:].tolist()
    boxes = [Rectangle(x, y, x + width, y + height) for x, y, width, height, _ in measures]
    pieces = [
        box
        for box, (*_, area) in zip(boxes, measures, strict=True)
        if area > max(0.7 * box.width * box.height, 100) and not box.touches(field)
    ]
    strips = [box for box in pieces if max(box.width, box.height) > 1.8 * min(box.width, box.height)]
    unscaled = None
    for strip in sorted(strips, key=lambda box: float(field.distance_to(box.centre)))[:8]:
        sides: tuple[Side, Side] = ("right", "left") if strip.height > strip.width else ("bottom", "top")
        colours = _colours(page, strip, sides[0])
        if np.ptp(colours, axis=0).max() < 40:
            continue
        texts = [_without_tick(text, strip) for text in page.texts]
        page = page if texts == page.texts else replace(page, texts=texts)
        scales = [scale for side in sides if (scale := read_scale(page, side, strip)) and scale.is_trusted]
        gaps = [min(distances(t.text.box, s.side, strip)[0] / t.text.size for t in s.ticks) for s in scales]
        if scales and min(gaps) < 2.2:
            bar = _whole_bar(page, strip, pieces, scales[int(np.argmin(gaps))])
            return bar.box, bar
        if (difference(colours[3:], colours[:-3]) > 0).mean() > 0.7:  # A column of cells changes in steps.
            unscaled = unscaled or strip
    return unscaled, None


def _without_tick(text: Text, strip: Rectangle) -> Text:
    """A tick close before its number is read as a minus, which would turn the scale over."""
    if text.angle or not text.gaps or text.text[:1] not in _DASHES or abs(text.box.left - strip.right) > 2.5:
        return text
    tick, start = text.gaps[0]
    is_negative = tick > text.size or (len(text.tops) > 1 and text.tops[1] > 0.3 * text.height)
    words = "-" * is_negative + text.text.lstrip(_DASHES + " ")
    start = 0.5 * text.size if tick > text.size else start
    return replace(
        text, x=text.x + start / 2, length=text.length - start, text=words, gaps=(), tops=(), whole=text
    )


def _whole_bar(page: Page, strip: Rectangle, pieces: list[Rectangle], scale: Scale) -> ColourBar:
    """Where it passes through the colour of the paper, it is in pieces or seems to end early."""
    side = scale.side
    other: Side = "left" if is_level(side) else "top"
    low, high = span(strip, side)
    low, high = min(low, scale.ticks[0].place), max(high, scale.ticks[-1].place)
    for piece in pieces:
        start, end = span(piece, side)
        in_line = np.abs(np.subtract(span(piece, other), span(strip, other))).max() <= 3
        if in_line and start < high + 0.15 * (high - low) and end > low - 0.15 * (high - low):
            low, high = min(low, start), max(high, end)
    low, high = max(round(low), 0), round(high)
    box = strip._replace(left=low, right=high) if is_level(side) else strip._replace(top=low, bottom=high)
    colours = _colours(page, box, side)
    # Its outline is a sudden change close to an end.
    sudden = np.flatnonzero(difference(colours[1:], colours[:-1]) > 8 + 900 / len(colours)) + 1
    rim = 3 + len(colours) // 200
    first, last = (
        sudden[sudden <= rim].max(initial=0),
        sudden[sudden >= len(colours) - rim].min(initial=len(colours)),
    )
    inner = cv2.medianBlur(colours[None, first:last].astype(np.uint8), 5)[0].astype(
        np.float64
    )  # Without ticks.
    return ColourBar(box, scale, low + 0.5 + np.arange(first, last), inner, _points(page, box, side))


def _points(page: Page, box: Rectangle, side: Side) -> list[float]:
    """At such an end only the middle is inked."""
    inked = contrast(page.pixels[box.window], page.background) > _PALEST
    inked = inked.T if is_level(side) else inked
    half = 0.6 * np.median(inked.sum(axis=1))
    rows = zip(span(box, side), inked[[1, -2]], strict=True)
    return [end for end, row in rows if row[len(row) // 2] and row.sum() < half]


def _colours(page: Page, box: Rectangle, side: Side) -> Floats:
    return np.asarray(np.median(page.pixels[box.window], axis=0 if is_level(side) else 1))
