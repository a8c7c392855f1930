"""Puts a bar chart's reading together."""

from dataclasses import replace
from typing import Literal

from ...legend import Legend
from ...page import Page
from ...patches import surface_of
from ...printed import with_printed
from ...table import Reading, Trace
from ...titles import read_axis_name, read_title
from .axes import find_scale, plot_of, value_sides
from .doubts import chart_confidence, is_histogram, wholeness
from .marks import Gauge, left_open, marks_of
from .naming import name_bars
from .overlays import without_overlays
from .places import find_places
from .row import BarRow, find_rows


def read_bars(page: Page, legend: Legend | None) -> Reading | None:
    best = None
    for row in find_rows(surface_of(page), [entry.sample for entry in legend.entries] if legend else []):
        # The other direction is worth a look only when this one is doubtful, as with one bar alone.
        if best is None or best.confidence < 0.6:
            reading = _read(without_overlays(row, legend), legend)
            best = reading if best is None or reading.confidence > best.confidence else best
    return best if best and best.confidence >= 0.3 else None


def _read(row: BarRow, legend: Legend | None) -> Reading:
    page = row.view.surface.page
    kind: Literal["vertical_bar", "horizontal_bar"] = (
        "vertical_bar" if row.view.vertical else "horizontal_bar"
    )
    used = list(legend.texts) if legend else []
    scale = find_scale(row, used)
    used += scale.texts if scale else []
    places = find_places(row, scale, used)
    used += places.named.categories.texts

    plot = plot_of(row, scale)
    unknown = Reading(
        None,
        0.9,
        plot,
        title=read_title(page, plot, used),
        value_name=read_axis_name(page, scale.side if scale else value_sides(row)[0], plot, used),
        category_name=read_axis_name(page, places.named.side, plot, used),
    )
    if scale and is_histogram(row, places):
        return unknown

    naming = name_bars(row, places, legend)
    marks, boxes = marks_of(Gauge(row, scale, legend), places, naming.labels)
    marks = [left_open(mark) for mark in with_printed(page, marks, boxes, kind, used)]
    wholes = wholeness(row, places, marks, naming)
    return replace(
        unknown,
        type=kind,
        confidence=chart_confidence(row, places, scale, marks, naming),
        marks=marks,
        series=[Trace(name, whole) for name, whole in zip(naming.series, wholes, strict=True)],
        all_series=naming.all_series,
        arrangement=places.arrangement,
        unit=scale.unit if scale else "{}",
    )
