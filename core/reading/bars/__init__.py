"""Reads vertical and horizontal bars: single, grouped and stacked."""

from dataclasses import replace

from ..legend import Legend
from ..page import Page
from ..patches import Surface, surface_of
from ..printed import with_printed
from ..table import Reading, Trace
from ..text import Text
from ..titles import read_axis_name, read_title
from .axes import find_scale, plot_of, value_sides
from .doubts import chart_confidence, is_histogram, wholeness
from .marks import Gauge, marks_of
from .naming import name_bars
from .overlays import without_overlays
from .places import find_places
from .row import Row, find_rows


def read_bars(page: Page, legend: Legend | None) -> Reading | None:
    surface: Surface = surface_of(page)
    best = None
    for row in find_rows(surface, [entry.sample for entry in legend.entries] if legend else []):
        # The other direction is worth a look only when this one is doubtful, as with one bar alone.
        if best is None or best.confidence < 0.6:
            reading = _read(without_overlays(row, legend), legend)
            best = reading if best is None or reading.confidence > best.confidence else best
    return best if best and best.confidence >= 0.3 else None


def _read(row: Row, legend: Legend | None) -> Reading:
    page, kind = row.view.surface.page, "vertical_bar" if row.view.vertical else "horizontal_bar"
    used: list[Text] = list(legend.texts) if legend else []
    scale = find_scale(row, used)
    used += scale.texts if scale else []
    plot = plot_of(row, scale)
    places = find_places(row, scale, used)
    used += places.named.categories.texts
    naming = name_bars(row, places, legend)

    marks, boxes = marks_of(Gauge(row, scale, legend), places, naming.labels)
    marks = with_printed(page, marks, boxes, kind, used)
    whole = wholeness(row, places, marks, naming)
    marks = [
        replace(mark, size=mark.size._replace(error=1)) if mark.printed and mark.size.value == 0 else mark
        for mark in marks
    ]
    value_name = read_axis_name(page, scale.side if scale else value_sides(row)[0], plot, used)
    category_name = read_axis_name(page, places.named.side, plot, used)
    confidence, title = chart_confidence(row, places, scale, marks, naming), read_title(page, plot, used)
    if scale and is_histogram(row, places):
        return Reading(
            None, max(confidence, 0.9), plot, title=title, value_name=value_name, category_name=category_name
        )
    return Reading(
        kind,
        confidence,
        plot,
        marks,
        [Trace(name, each) for name, each in zip(naming.series, whole, strict=True)],
        naming.all_series,
        places.arrangement,
        title,
        value_name,
        category_name,
        scale.unit if scale else "{}",
    )
