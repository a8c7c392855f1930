"""Puts a bar chart's reading together."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...legend import Legend
from ...ocr.text import Text
from ...page import Page
from ...pairing import tied
from ...patches import Surface, surface_of
from ...table import Mark, Reading, Trace
from ...titles import read_axis_name, read_title
from .asides import find_asides
from .axes import find_scale, plot_of, value_sides
from .doubts import chart_confidence, wholeness
from .hatching import without_hatches
from .marks import Gauge, is_unsigned
from .naming import BarNaming, absent_series, name_bars, name_series
from .nesting import find_nested
from .overlays import without_overlays
from .patterns import without_patterns
from .places import Places, find_places, has_ink
from .row import BarRow, find_rows
from .series import Sorted, sort_into_series
from .unjoining import unjoined
from .values import with_numbers


def read_bars(page: Page, legend: Legend | None) -> Reading | None:
    best, surface = None, _plain(surface_of(page))
    rows = find_rows(surface, legend)
    if legend and rows and _is_made_of(rows[0], legend):
        legend, rows = None, find_rows(surface, None)
    for row in rows:
        # The other direction is worth a look only when this one is doubtful, as with one bar alone.
        if best is None or best.confidence < 0.6:
            reading = _read(unjoined(without_overlays(row, legend)), legend)
            best = reading if best is None or reading.confidence > best.confidence else best
    return best if best and best.confidence >= 0.3 else None


def _is_made_of(row: BarRow, legend: Legend) -> bool:
    """Where names are written beside the bars, the nearest parts of those look like a legend's samples."""
    boxes = [row.box(bar) for bar in row.bars if bar.length > row.width]
    flush = sum(
        any(
            abs(box.right - entry.sample.right) < 4 and not box.distance_to(entry.sample.centre)
            for box in boxes
        )
        for entry in legend.entries
        if entry.kind != "text"
    )
    return flush > len(legend.entries) / 2


def _plain(surface: Surface) -> Surface:
    pixels = without_patterns(surface, without_hatches(surface))
    return surface if np.array_equal(pixels, surface.pixels) else replace(surface, plain=pixels)


def _read(row: BarRow, legend: Legend | None) -> Reading:
    page = row.view.surface.page
    used = list(legend.texts) if legend else []
    scale = find_scale(row, used)
    used += scale.texts if scale else []
    places = find_places(row, scale, used)
    places, table, naming = _tabled(row, places, legend, used)
    used += [*places.named.categories.texts, *naming.texts]

    gauge = Gauge(row, scale, legend, table.arrangement == "diverging" and is_unsigned(row, scale, used))
    marks = [
        gauge.mark(part, place, label, number)
        for number, series in enumerate(table.series)
        for part, place, label in zip(series.parts, places.places, naming.labels, strict=True)
    ]
    marks = with_numbers(row, marks, [part for series in table.series for part in series.parts], used)
    marks = list(map(_left_open, _without_spacers(row, marks, places, scale is not None)))

    asides = find_asides(row, marks, naming.spare, used)
    plot, wholes = plot_of(row, scale), wholeness(row, places, marks, naming)
    return Reading(
        "vertical_bar" if row.view.vertical else "horizontal_bar",
        chart_confidence(row, places, table, scale, marks),
        plot,
        [*marks, *(mark for aside in asides for mark in aside.marks)],
        [*map(Trace, naming.series, wholes), *(Trace(aside.name, aside.name.confidence) for aside in asides)],
        naming.all_series,
        table.arrangement,
        title=read_title(page, plot, used),
        value_name=read_axis_name(page, scale.side if scale else value_sides(row)[0], plot, used),
        category_name=read_axis_name(page, places.named.side, plot, used),
        unit=scale.unit if scale else "{}",
    )


def _tabled(
    row: BarRow, places: Places, legend: Legend | None, used: list[Text]
) -> tuple[Places, Sorted, BarNaming]:
    if nested := find_nested(row, places, used):
        places = nested.places
        return places, sort_into_series(row, places), BarNaming(places.named.categories.names, nested.series)
    table = sort_into_series(row, places)
    if len(table.series) > 1:
        naming = name_series(row, places, table.series, legend, [*used, *places.named.categories.texts])
    else:
        naming = name_bars(row, places, legend)
    absent = absent_series(row, legend, naming)
    return places, table.with_empty(len(absent)), replace(naming, series=[*naming.series, *absent])


def _without_spacers(row: BarRow, marks: list[Mark], places: Places, ruled: bool) -> list[Mark]:
    """An empty place with no label is a gap. Among bars that have numbers, one with none is a heading.

    After the last bar it is a note, unless the chart is `ruled` by an axis, and may leave a nought unprinted.
    """
    drawn = {place for place, bars in zip(places.places, places.bars, strict=True) if has_ink(bars)}
    numbered = {mark.place for mark in marks if mark.printed}
    texts = row.view.surface.page.texts
    written = [text.y for text in texts if row.base < text.box.left < row.base + 2 * text.size]
    headings = {
        place
        for place, after in pairwise([*places.places, math.inf])
        if not row.view.vertical and len(drawn & numbered) > 0.8 * len(drawn)
        if (after in drawn or not ruled) and all(abs(y - place) > row.width / 3 for y in written)
    }
    return [
        mark
        for mark in marks
        if mark.place in drawn | numbered or (mark.label and mark.place not in headings)
    ]


def _left_open(mark: Mark) -> Mark:
    """With no bar and no printed number, the datum may be nought or missing, and is not spoken of."""
    return (
        mark if mark.size.value or mark.printed else replace(mark, label=mark.label and tied(mark.label, 0.7))
    )
