"""Sorts the bars, and the parts of stacks, into series."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ....charts.chart import Arrangement
from ...masks import Floats
from ...patches import difference
from ...table import Estimate
from .layout import palette
from .measure import Bar, Segment
from .places import Places
from .row import BarRow

_MOST_SERIES = 14


class BarPart(NamedTuple):
    """A bar, or a stretch of one. Where nothing is drawn, it ends where it starts."""

    bar: Bar
    start: Estimate
    end: Estimate

    @property
    def length(self) -> float:
        return self.end.value - self.start.value


@dataclass(frozen=True)
class BarSeries:
    colour: Floats | None
    """None if it has no bar at all."""
    parts: list[BarPart]
    """One for each place."""


@dataclass(frozen=True)
class Sorted:
    arrangement: Arrangement
    series: list[BarSeries]
    orderly: bool = True
    """Whether every part has a series, and all stacks keep one order."""

    def with_empty(self, count: int) -> "Sorted":
        """With further series, which have no bars."""
        parts = [
            BarPart(replace(bar, right=bar.left, segments=[]), Estimate(0, 0), Estimate(0, 1.5))
            for bar, *_ in self.series[0].parts
        ]
        arrangement = "grouped" if count and self.arrangement == "single" else self.arrangement
        return replace(self, arrangement=arrangement, series=self.series + count * [BarSeries(None, parts)])


def sort_into_series(row: BarRow, places: Places) -> Sorted:
    lanes = [list(bars) for bars in zip(*places.bars, strict=True)]
    stacks = float(np.mean([len(bar.segments) > 1 for bar in row.bars]))
    if places.grouped:
        return Sorted("grouped", list(map(_whole_bars, lanes)), stacks < 0.25)
    if len(lanes) == 1 and not stacks:
        return Sorted("single", [_whole_bars(lanes[0])])
    series: list[BarSeries] = []
    # One bar in two colours is more likely overlaid by something than a stack, unless a legend says so.
    orderly = stacks > 0.3 or not stacks or len(row.view.fills) > 1
    for bars in lanes:
        own, in_order = _layers(row, bars)
        series += own[::-1] if all(bar.sign < 0 for bar in bars) and len(lanes) > 1 else own
        orderly &= in_order
    return Sorted(_arrangement(row), series, orderly and len(series) <= _MOST_SERIES)


def _arrangement(row: BarRow) -> Arrangement:
    if len(row.wings) == 1:
        return "diverging" if np.ptp([bar.base for bar in row.bars]) > row.view.surface.stroke else "stacked"
    if len({wing[0].sign for wing in row.wings}) > 1:
        return "diverging"
    return "stacked" if any(len(bar.segments) > 1 for bar in row.bars) else "grouped"


def _whole_bars(bars: Sequence[Bar]) -> BarSeries:
    ends = [Estimate(bar.length, bar.segments[-1].error if bar.segments else 1) for bar in bars]
    longest = max(bars, key=lambda bar: bar.length)
    parts = [BarPart(bar, Estimate(0, 0), end) for bar, end in zip(bars, ends, strict=True)]
    return BarSeries(longest.colour if longest.segments else None, parts)


def _layers(row: BarRow, bars: Sequence[Bar]) -> tuple[list[BarSeries], bool]:
    """The series of one wing's stacks, from the baseline outwards, and whether all keep that order."""
    colours, stacks = _coloured(row, bars)
    ranks = _by_rank(row, colours, stacks) or _by_colour(len(colours), stacks)
    count = max(ranks) + 1
    parts: list[list[BarPart]] = [[] for _ in range(count)]
    orderly = True
    for bar, stack in zip(bars, stacks, strict=True):
        own = [ranks[colour] for colour in stack]
        orderly &= own == sorted(own)
        ends = dict(zip(own, bar.segments, strict=True))
        start = Estimate(0, 0)
        for rank in range(count):
            if rank in ends and ends[rank].end > start.value:
                end = Estimate(ends[rank].end, ends[rank].error)
                parts[rank].append(BarPart(bar, start, end))
                start = end
            else:  # A part that is thinner than a line goes unseen.
                parts[rank].append(BarPart(bar, start, Estimate(start.value, row.view.surface.stroke / 3)))
    first = dict.fromkeys(colour for stack in stacks for colour in stack)
    return [
        BarSeries(colours[next(c for c in first if ranks[c] == rank)], parts[rank]) for rank in range(count)
    ], orderly


def _coloured(row: BarRow, bars: Sequence[Bar]) -> tuple[list[Floats], list[list[int]]]:
    """The colours, and which each part of each stack has. A thin part's is blurred, and founds none."""
    surface = row.view.surface
    lengths = [np.diff([0, *(part.end for part in bar.segments)]) for bar in bars]
    parts = [
        each for bar, own in zip(bars, lengths, strict=True) for each in zip(own, bar.segments, strict=True)
    ]
    parts.sort(key=lambda each: -each[0])

    def is_clear(length: float, part: Segment) -> bool:
        listed = any(difference(part.colour, fill) < 2 * surface.alike for fill in row.view.fills)
        return listed or length >= min(surface.stroke * (2 if surface.noisy else 1), parts[0][0])

    colours, _ = palette([part.colour for length, part in parts if is_clear(length, part)], 2 * surface.alike)
    if len(colours) > len(row.view.fills) > 1 and surface.noisy:
        # Compression and patterns spread the colour of a series. Its longest part stands for it.
        apart = difference(np.array(colours)[:, None], row.view.fills)
        listed = [int(each.argmin()) if each.min() < 45 else -1 - at for at, each in enumerate(apart)]
        colours = [colours[listed.index(each)] for each in dict.fromkeys(listed)]
    return colours, [
        [int(difference(colours, part.colour).argmin()) for part in bar.segments] for bar in bars
    ]


def _by_rank(row: BarRow, colours: list[Floats], stacks: list[list[int]]) -> list[int] | None:
    """The series of each colour, where rows differ in colour though their parts mean the same."""
    fullest = max(map(len, stacks))
    listed = sum(any(difference(colour, fill) < 30 for fill in row.view.fills) for colour in colours)
    seen = {(colour, rank) for stack in stacks if len(stack) == fullest for rank, colour in enumerate(stack)}
    ranks = dict(seen)
    if listed > fullest or len(ranks) < len(seen) or len(ranks) < len(colours):
        return None
    return [ranks[colour] for colour in range(len(colours))]


def _by_colour(count: int, stacks: list[list[int]]) -> list[int]:
    """Each colour is a series, and comes after all that it is ever stacked on."""
    before = np.zeros((count, count), bool)
    for stack in stacks:
        for at, colour in enumerate(stack):
            before[colour, stack[:at]] = True
    for through in range(count):
        before |= before[:, [through]] & before[[through]]
    np.fill_diagonal(before, False)
    return list(map(int, np.argsort(np.argsort(before.sum(axis=1), kind="stable"))))
