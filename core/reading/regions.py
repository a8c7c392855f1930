"""A chart's reading as the regions that a captioner attends to: one for each bar, slice, point or line.

A region holds no rank, comparison or fact. So it is measured against the picture, and not against another
mark or the plot, which may end where the longest bar does.

Trained models depend on the order of the features.
"""

from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from ..charts.chart import CHART_TYPES, MOST_MARKS, Arrangement
from ..charts.geometry import Rectangle
from ..vision.regions import NO_CLASS, Regions
from .table import Mark, Name, Reading

_ARRANGEMENTS: tuple[Arrangement, ...] = get_args(Arrangement)
_KIND_WIDTH = len(CHART_TYPES) + len(_ARRANGEMENTS) + 1
_SAMPLES = 12
_LOWEST = _KIND_WIDTH + 4 + 3
WIDTH = _LOWEST + 4 + _SAMPLES
"""The kind of chart, the box, the colour, four measures of the heights, and samples of them."""


class _Object(NamedTuple):
    marks: Sequence[Mark]
    """One, or all of a series."""
    label: Name | None
    whole: float


def regions_of_chart(readings: Sequence[Reading]) -> Regions:
    """In reading order, with labels as classes. Unless one chart was measured, there is one blank region."""
    if len(readings) != 1 or not readings[0].marks or readings[0].type is None:
        return _regions([np.zeros(WIDTH)], [(0, 0, 1, 1)], [NO_CLASS], [0])
    (reading,) = readings
    by_series = _is_told_by_series(reading)
    kind = [reading.type == each for each in CHART_TYPES]
    kind += [*(reading.arrangement == each for each in _ARRANGEMENTS), by_series]
    objects = _objects(reading, by_series)
    boxes = [_box(each.marks, reading) for each in objects]
    return _regions(
        [
            np.concatenate([kind, box, _colour(each.marks), _heights(each.marks, reading)])
            for each, box in zip(objects, boxes, strict=True)
        ],
        boxes,
        [each.label.text if each.label else NO_CLASS for each in objects],
        [reading.confidence * each.whole * (each.label.confidence if each.label else 0) for each in objects],
    )


def kind_of(regions: Regions) -> str | None:
    """Such as "stacked vertical bar chart of whole series". None for the blank region."""
    flags = regions.features[0, :_KIND_WIDTH] > 0
    if not flags.any():
        return None
    type, arrangement = CHART_TYPES[flags.argmax()], _ARRANGEMENTS[flags[len(CHART_TYPES) :].argmax()]
    name = f"{arrangement} {type} chart".removeprefix("single ").replace("_", " ")
    signed = " with some below zero" * bool((regions.features[:, _LOWEST] < 0).any())
    return f"{name} of {'whole series' if flags[-1] else 'single values'}{signed}"


def _is_told_by_series(reading: Reading) -> bool:
    """A column of numbers that is printed beside bars is a further series, but has no marks to be seen."""
    plain_bars = reading.type in ("vertical_bar", "horizontal_bar") and reading.arrangement == "single"
    first = sum(mark.series == 0 for mark in reading.marks)
    return not 0 < first <= MOST_MARKS or (len(reading.series) > 1 and not plain_bars)


def _objects(reading: Reading, by_series: bool) -> list[_Object]:
    own = [[mark for mark in reading.marks if mark.series == each] for each in range(len(reading.series))]
    if not by_series:
        return [_Object([mark], mark.label, reading.series[0].whole) for mark in own[0]]
    pairs = [(marks, trace) for marks, trace in zip(own, reading.series, strict=True) if marks]
    found = reading.all_series * (len(pairs) <= MOST_MARKS)
    return [_Object(marks, trace.name, trace.whole * found) for marks, trace in pairs[:MOST_MARKS]]


def _box(marks: Sequence[Mark], reading: Reading) -> NDArray[np.float64]:
    if not (boxes := [mark.box for mark in marks if mark.box]):
        return np.array(reading.box, float)
    return np.divide(Rectangle.enclosing(boxes), reading.page[2:] * 2).clip(0, 1)


def _colour(marks: Sequence[Mark]) -> NDArray[np.float64]:
    return np.divide(next((mark.colour for mark in marks if mark.colour), (0, 0, 0)), 255)


def _heights(marks: Sequence[Mark], reading: Reading) -> NDArray[np.float64]:
    """As shares of the picture or the pie: the lowest, the highest, the mean, the bends, and even samples."""
    page = reading.page
    extent = {"pie": 1, "horizontal_bar": page.width}.get(reading.type or "", page.height)
    foot = page.bottom - reading.plot.bottom if reading.type in ("line", "dot_line") else 0
    places, sizes = np.array(sorted((mark.place, mark.size.value) for mark in marks)).T
    heights = (foot + sizes) / extent

    def sampled(count: int) -> NDArray[np.float64]:
        return np.asarray(np.interp(np.linspace(places[0], places[-1], count), places, heights))

    bends = np.sqrt(np.abs(np.diff(heights, 2)).sum()) / 2  # The root keeps gentle bends apart.
    return np.array([heights.min(), heights.max(), sampled(200).mean(), bends, *sampled(_SAMPLES)])


def _regions(features: object, boxes: object, labels: list[str], confidences: object) -> Regions:
    return Regions(
        np.array(features, np.float16),
        np.array(boxes, np.float32),
        labels,
        np.array(confidences, np.float32),
        np.zeros((0, 0, WIDTH), np.float16),
    )
