"""Turns measured bars into the marks of the table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...axes import Scale
from ...legend import Legend
from ...numbers import number_in
from ...ocr.text import Text
from ...table import Estimate, Mark, Name
from .measure import Bar
from .row import BarRow
from .series import BarPart


@dataclass(frozen=True)
class Gauge:
    """Gives the size and the value of a length of bar."""

    row: BarRow
    scale: Scale | None
    legend: Legend | None
    unsigned: bool
    """Whether values grow both ways from the baseline, as in a population pyramid."""

    @cached_property
    def direction(self) -> int:
        """-1 on an axis that runs backwards."""
        if self.scale is None:
            return 1
        low, high = (self.scale(self.row.view.pixel(self.row.base + step)).value for step in (0, 10))
        return 1 if high > low else -1

    def mark(self, part: BarPart, place: float, label: Name | None, series: int) -> Mark:
        bar, error = part.bar, math.hypot(part.start.error, part.end.error)
        missed = self._is_missed(bar)
        if missed or (part.length and part.end.value == bar.length and self._is_covered(bar)):
            error = self.row.longest / 2
        size = Estimate(part.length if self.unsigned else self.direction * bar.sign * part.length, error)
        value = None if missed or self._is_cut_off(bar) else self._value(part, error)
        box = self.row.box(bar, part.start.value, part.end.value)
        colour = next((tuple(each.colour) for each in bar.segments if each.end > part.start.value), None)
        return Mark(place, size, label, series, value, box=box, colour=colour)

    def _value(self, part: BarPart, error: float) -> Estimate | None:
        if self.scale is None:
            return None
        bar, scale = part.bar, self.scale
        foot, start, end = (
            scale(self.row.view.pixel(bar.base + bar.sign * at), error)
            for at in (0, part.start.value, part.end.value)
        )
        nought = scale(self.row.view.pixel(bar.base), self.row.view.surface.stroke)
        from_nought = not scale.logarithmic and abs(foot.value) < nought.error
        if not part.length:  # On an axis that is cut short, a bar may end below it.
            return Estimate(0, end.error) if from_nought or part.start.value else None
        if len(self.row.wings) > 1 and not (from_nought or self.unsigned):
            return None  # The axis is another wing's.
        floats = len({each.base for each in self.row.bars}) > 1 and not from_nought
        value = end.value - start.value if part.start.value or floats else end.value
        return Estimate(abs(value) if self.unsigned else value, end.error)

    def _is_missed(self, bar: Bar) -> bool:
        """Whether ink, or the outline of an empty bar, rises where next to nothing was measured."""
        view, reach = self.row.view, self.row.view.surface.stroke
        if bar.length > reach / 2 or bar.left < 2 or not bar.width:
            return False
        if any(each.hollow for each in self.row.bars):
            rows = view.outwards(bar.base, bar.sign)[reach : 4 * reach]
            sides = (rows[:, max(round(edge) - 2, 0) : round(edge) + 3] for edge in (bar.left, bar.right))
            if all(side.size and (view.surface.contrast(side) > 80).any(axis=1).all() for side in sides):
                return True
        lane = np.s_[reach : 4 * reach, round(bar.left) + 2 : round(bar.right) - 2]
        ink = view.surface.contrast(view.outwards(bar.base, bar.sign)[lane]) > 40
        ink &= ~view.lettered(bar.base, bar.sign)[lane]
        # A line crosses it in a few rows, and a grid line or an error bar follows it in a few columns.
        return bool(
            ink.size and ink.any(axis=1).mean() > 0.8 and ink.any(axis=0).mean() > 0.8 and ink.mean() > 0.25
        )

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
        view, tip = self.row.view, bar.base + bar.sign * bar.length
        ticks = [view.pixel(tick.place) for tick in self.scale.ticks] if self.scale else []
        if self.row.level or not bar.segments or any(bar.sign * (tick - tip) > -3 for tick in ticks):
            return False
        low, high = map(int, view.places(self.row.plot))
        rows = view.pixels[max(round(tip) - 2, 0) : round(tip) + 3, low:high]
        return bool(((view.surface.contrast(rows) > 60).mean(axis=1) > 0.99).any())


def is_unsigned(row: BarRow, scale: Scale | None, ignore: Sequence[Text]) -> bool:
    """Of diverging bars. The numbers printed on them decide, and without those the axis does."""
    near = row.plot.grown(row.width)
    texts = [text for text in row.view.surface.page.texts_but(ignore) if text.box.touches(near)]
    numbers = [number.value for text in texts if (number := number_in(text))]
    floating = len(row.wings) == 1
    if len(numbers) < len(row.bars) / 2 and scale and not floating:
        numbers = [scale(tick.place).value + 3 * scale(tick.place).error for tick in scale.ticks]
    return floating or min(numbers, default=0) >= 0
