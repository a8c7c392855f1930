"""Turns measured bars into the marks of the table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....charts.geometry import Rectangle
from ...axes import Scale
from ...legend import Legend
from ...pairing import tied
from ...patches import difference
from ...table import Estimate, Mark, Name
from .measure import Bar
from .places import Places
from .row import BarRow


@dataclass(frozen=True)
class Gauge:
    """Gives the size and the value of a length of bar."""

    row: BarRow
    scale: Scale | None
    legend: Legend | None

    @cached_property
    def direction(self) -> int:
        """-1 on an axis that runs backwards."""
        if self.scale is None:
            return 1
        low, high = (self.scale(self.row.view.pixel(self.row.base + step)).value for step in (0, 10))
        return 1 if high > low else -1

    def mark(
        self, bar: Bar, start: Estimate, end: Estimate, place: float, label: Name | None, series: int
    ) -> Mark:
        """From `start` to `end` pixels along the bar."""
        row, error = self.row, math.hypot(start.error, end.error)
        if bar.segments and end.value == bar.length and self._is_covered(bar):
            error = row.longest / 2
        size = Estimate(self.direction * bar.sign * (end.value - start.value), error)
        if self.scale is None or self._is_cut_off(bar):
            return Mark(place, size, label, series)
        value = self.scale(row.view.pixel(row.base + bar.sign * end.value), error)
        if start.value:
            below = self.scale(row.view.pixel(row.base + bar.sign * start.value))
            value = Estimate(value.value - below.value, value.error)
        return Mark(place, size, label, series, value)

    def _is_covered(self, bar: Bar) -> bool:
        """Whether it ends at the edge of a legend, or within it."""
        if self.legend is None:
            return False
        padding = min(entry.sample.height for entry in self.legend.entries) + 2
        tip = self.row.box(bar, bar.length - 0.5)
        if not self.legend.box.grown(padding).touches(tip):
            return False
        places, covered = self.row.view.places(tip), self.row.view.places(self.legend.box)
        return places[0] > covered[0] - padding and places[1] < covered[1] + padding

    def _is_cut_off(self, bar: Bar) -> bool:
        """Whether it ends on the plot's frame, past the last tick."""
        view, tip = self.row.view, self.row.base + bar.sign * bar.length
        ticks = [view.pixel(tick.place) for tick in self.scale.ticks] if self.scale else []
        if self.row.level or not bar.segments or any(bar.sign * (tick - tip) > -3 for tick in ticks):
            return False
        low, high = map(int, view.places(self.row.plot))
        rows = view.pixels[max(round(tip) - 2, 0) : round(tip) + 3, low:high]
        return bool(((view.surface.contrast(rows) > 60).mean(axis=1) > 0.99).any())


def marks_of(
    gauge: Gauge, places: Places, labels: Sequence[Name | None]
) -> tuple[list[Mark], list[Rectangle]]:
    """With the box of each. A label with no bar gets a mark of size nought."""
    nothing, unseen = Estimate(0, 0), Estimate(0, 1)
    found = []
    for place, bars, label in zip(places.places, places.bars, labels, strict=True):
        for index, bar in enumerate(bars):
            ends = [Estimate(segment.end, segment.error) for segment in bar.segments]
            if places.arrangement == "stacked":
                for segment, start, end in zip(bar.segments, [nothing, *ends], ends, strict=False):
                    series = int(np.argmin(difference(places.colours, segment.colour)))
                    mark = gauge.mark(bar, start, end, place, label, series)
                    found.append((mark, gauge.row.box(bar, start.value, end.value)))
            elif ends or label:
                mark = gauge.mark(bar, nothing, ends[-1] if ends else unseen, place, label, index)
                found.append((mark, gauge.row.box(bar)))
    found.sort(key=lambda each: each[0].series)
    return [mark for mark, _ in found], [box for _, box in found]


def left_open(mark: Mark) -> Mark:
    """With no bar and no printed number, the datum may be nought or missing, and is not spoken of."""
    if mark.size.value or mark.printed:
        return mark
    return replace(mark, label=mark.label and tied(mark.label, 0.7), value=None)
