"""Puts a box plot's reading together."""

from dataclasses import dataclass, replace

import numpy as np

from ...axes import Scale, Side
from ...axes.rows import is_level
from ...legend import Legend
from ...masks import Floats
from ...page import Page
from ...plots import PlotInk, find_frame, plot_ink
from ...plots.colours import FAINT
from ...plots.frame import measured
from ...table import BOX_LEVELS, Estimate, Name, Reading, Trace
from .drawing import Drawing
from .levels import levels_of
from .naming import name_boxes
from .outlines import Box, find_boxes


@dataclass(frozen=True, eq=False)
class _Row:
    """The boxes that are found along one scale, in the pixels of the page."""

    scale: Scale
    places: list[float]
    levels: list[list[Estimate | None]]
    """Of each box, from the lowest value."""
    colours: Floats
    parts: int
    """The medians and whiskers that show, or 0 if they are too few for boxes, or most ink is elsewhere."""


def read_boxes(page: Page, legend: Legend | None) -> Reading | None:
    if legend and len(legend.entries) == 1 and page.plot and not page.plot.touches(legend.box):
        legend = None  # It names no box, and may be a label beside its tick.
    frame = find_frame(page, legend)
    scales = [frame.scale("left", "right"), frame.scale("bottom", "top")] if frame else []
    if frame is None or not any(scales):
        return None
    # A box may stand on the axis, or fill the width.
    ink = plot_ink(frame, spare_dark=True).within(frame.outer)
    row = max((_row_along(ink, scale) for scale in scales if scale), key=lambda row: row.parts)
    if row.parts < max(1, len(row.places)) or _are_bars(row):
        return None
    side: Side = "left" if is_level(row.scale.side) else "bottom"
    categories = name_boxes(frame, side, row.places, row.colours, row.scale.texts)
    if len(categories.texts) > 1 and sum(map(bool, categories.names)) < 0.6 * len(row.places):
        return None  # What was found does not stand where the labels do.
    marks, series = [], []
    for index, name in enumerate(BOX_LEVELS):
        own = [
            replace(measured(row.scale, place, *level), label=label, series=index)
            for place, levels, label in zip(row.places, row.levels, categories.names, strict=True)
            if (level := levels[index])
        ]
        is_whole = len(own) == len(row.places) and not categories.strays
        marks += own
        series.append(
            Trace(Name(name, 1, printed=False), (0.99 if all(categories.names) else 0.8) if is_whole else 0.4)
        )
    is_named, has_whiskers = any(categories.names), row.parts >= 2.5 * len(row.places)
    sure = 0.99 if is_named and has_whiskers else 0.9 if is_named or has_whiskers else 0.6
    reading = Reading("box", sure, frame.box, marks, series, unit=row.scale.unit)
    return frame.titled(reading, row.scale.side, side, [*row.scale.texts, *categories.texts])


def _are_bars(row: _Row) -> bool:
    """Bars with error bars all begin at one level, with nothing beneath it."""
    feet = [level.value for levels in row.levels for level in levels[:2] if level]
    return len(row.places) > 1 and bool(np.ptp(feet) < 1.5)


def _row_along(ink: PlotInk, scale: Scale) -> _Row:
    strength, left, top = ink.strength, ink.left, ink.top
    # A grey panel has edges and a white grid, which are no lines of a box.
    pixels = np.where((strength < FAINT / 2)[..., None], ink.ground.astype(np.uint8), ink.pixels)
    if is_level(scale.side):
        pixels, strength = np.ascontiguousarray(pixels.swapaxes(0, 1)), strength.T.copy()
        left, top = top, left
    drawing = Drawing(pixels, strength, ink.stroke)
    margin = 3 * ink.stroke  # An axis with two ticks is much like a box.
    boxes = [box for box in find_boxes(drawing) if margin < box.middle < strength.shape[1] - margin]
    found = [levels_of(drawing, box) for box in boxes]
    levels = [[each and each._replace(value=each.value + top) for each in own] for own in found]
    colours = np.array([(_filling(drawing, box), box.lines[0].colour) for box in boxes])
    rising = [own if scale.slope > 0 else own[::-1] for own in levels]
    return _Row(scale, [left + box.middle for box in boxes], rising, colours, _parts(drawing, boxes, found))


def _parts(drawing: Drawing, boxes: list[Box], levels: list[list[Estimate | None]]) -> int:
    whiskers = [(own[end], own[quartile]) for own in levels for end, quartile in ((0, 1), (4, 3))]
    medians = sum(own[2] is not None for own in levels)
    stems = sum(end.value != quartile.value for end, quartile in whiskers if end and quartile)
    unframed = slice(5 * drawing.stroke, -5 * drawing.stroke)
    inked = (drawing.strength[unframed] > 2 * FAINT).sum(axis=0)
    hold_most = sum(inked[box.left : box.right].sum() for box in boxes) > 0.5 * inked[unframed].sum()
    return medians + stems if hold_most and min(medians, stems) >= len(boxes) / 2 else 0


def _filling(drawing: Drawing, box: Box) -> Floats:
    top, bottom = box.lines[0], box.lines[-1]
    rows = drawing.pixels[int(top.row) : int(bottom.row) + 1, box.columns(0.7)]
    return np.asarray(np.median(rows, axis=(0, 1)))
