"""The readings that a sound reader would give of known data."""

from dataclasses import replace

from capt.core.charts.chart import Chart, Series
from capt.core.charts.geometry import Rectangle
from capt.core.reading.numbers import parse_number
from capt.core.reading.table import Estimate, Mark, Name, Reading, Trace

PIXELS = 4
"""To one unit of value."""


def sure(text):
    return Name(text, 1.0) if text else None


def chart_of(values, kind="vertical_bar"):
    return Chart(kind, [Series(label, [value]) for label, value in values.items()])


def table_of(kind, categories, stacked=False, **series):
    x = list(range(len(categories))) if kind in ("line", "dot_line", "area") else []
    return Chart(kind, [Series(*each) for each in series.items()], x, list(categories), stacked)


def reading_of(chart, printed=False, error=0.3, rng=None, **fields):
    """With errors as large as it says, if there is an `rng`."""
    cloud = chart.type in ("scatter", "histogram")
    several = bool(chart.categories) or cloud
    whole = sum(series.values[0] for series in chart.series)
    marks = []
    for number, series in enumerate(chart.series):
        for at, value in enumerate(series.values):
            seen = value + (rng.normal(0, error / PIXELS) if rng else 0)
            size, measured = Estimate(seen * PIXELS, error), Estimate(seen, error / PIXELS)
            if chart.type == "pie":
                size = Estimate(seen / whole, error / PIXELS / whole)
                measured = Estimate(100 * size.value, 100 * size.error)
            place = (series.x[at] if series.x else at) if several else number
            label = None if cloud else chart.categories[place] if several else series.label
            if chart.type == "histogram":
                place, label = (chart.x[at] + chart.x[at + 1]) / 2, f"{chart.x[at]} to {chart.x[at + 1]}"
            text = parse_number(f"{value:g}") if printed else None
            x = Estimate(place, 0.01) if cloud else None
            marks.append(
                Mark(
                    30.0 * place,
                    size,
                    label and Name(label, 1.0, not cloud),
                    number * several,
                    measured,
                    text,
                    x,
                )
            )
    traces = [Trace(sure(label)) for label in chart.labels] if several and chart.labels[1:] else [Trace()]
    arrangement = "grouped" if chart.categories and "bar" in chart.type else "single"
    arrangement = "stacked" if chart.stacked else "diverging" if chart.diverging else arrangement
    plot = Rectangle(min(m.place for m in marks), 0, max(m.place for m in marks) + 1, 1)
    reading = Reading(chart.type, 1.0, plot, marks, traces, arrangement=arrangement)
    return replace(reading, **fields)


def with_mark(reading, place, **fields):
    marks = list(reading.marks)
    marks[place] = replace(marks[place], **fields)
    return replace(reading, marks=marks)
