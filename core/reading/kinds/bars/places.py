"""Sorts bars into the places of an axis, and looks into the places that seem empty."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...axes import Scale
from ...masks import Floats
from ...ocr.text import Text
from ...patches import difference
from .axes import Named, find_names, plot_of, without_margins
from .layout import Groups, Lattice, find_groups
from .measure import Bar
from .probing import probe, with_missed_series
from .row import BarRow

_MOST_PLACES = 400


@dataclass(frozen=True)
class Places:
    places: list[float]
    bars: list[list[Bar]]
    """Of each place: one for each wing, or each series of a group. A missing bar has no segments."""
    named: Named
    grouped: bool
    regular: bool
    """Whether they are evenly spaced."""

    @property
    def named_share(self) -> float:
        """Of the places that have a bar."""
        pairs = zip(self.bars, self.named.categories.names, strict=True)
        return float(
            np.mean([bool(name and name.printed) for bars, name in pairs if has_ink(bars)] or [False])
        )


def has_ink(bars: Sequence[Bar]) -> bool:
    return any(bar.segments for bar in bars)


def find_places(row: BarRow, scale: Scale | None, ignore: Sequence[Text]) -> Places:
    groups, grouped = None, None
    for way in find_groups(row):
        if grouped is None or grouped.named_share < 0.8:
            found = _Sorter(row, with_missed_series(row, way), scale, ignore).places()
            if grouped is None or found.named_share >= 0.8:
                groups, grouped = way, found
    if (
        groups
        and grouped
        and groups.parted
        and grouped.named_share > 0.8
        and not grouped.named.categories.strays
    ):
        return grouped
    middles = np.array([bar.place for bar in row.bars])
    lanes = np.split(middles, np.flatnonzero(np.diff(middles) > 2 + 0.2 * row.width) + 1)
    single = _Sorter(row, Groups([float(lane.mean()) for lane in lanes], [0.0]), scale, ignore).places()
    if groups and grouped and single.named_share < 0.8 and (groups.parted or grouped.named_share >= 0.8):
        return grouped
    return single


@dataclass(frozen=True)
class _Sorter:
    row: BarRow
    groups: Groups
    scale: Scale | None
    ignore: Sequence[Text]

    @cached_property
    def _colours(self) -> Floats:
        return np.array([*(bar.colour for bar in self.row.bars), *self.row.view.fills])

    @property
    def _breadth(self) -> float:
        return self.row.width + self.groups.offsets[-1] - self.groups.offsets[0]

    def places(self) -> Places:
        places, lone_pitch = self.groups.middles, 1.25 * self._breadth
        lattice = Lattice.through(places, lone_pitch)
        first, last = lattice.index(places[0]), lattice.index(places[-1])
        if lattice.regular and 0 < last - first < _MOST_PLACES:
            while self._shows(lattice.place(first - 1)) and last - first < _MOST_PLACES:
                first -= 1
            while self._shows(lattice.place(last + 1)) and last - first < _MOST_PLACES:
                last += 1
            places = [lattice.place(index) for index in range(first, last + 1)]
        named = self._named(places)
        for _ in range(3 if named.printed * 2 > len(self.groups.middles) else 0):
            more = self._with_strays(places, named)
            if len(more) == len(places):
                break
            places, named = more, self._named(more)
        bars = [self._bars_at(place) for place in places]
        regular = Lattice.through(places, lone_pitch).regular
        return Places(places, bars, named, len(self.groups.offsets) > 1, regular)

    def _bars_at(self, place: float) -> list[Bar]:
        half = self.row.width / 2

        def at(wing: list[Bar], middle: float) -> Bar:
            found = next((bar for bar in wing if abs(bar.place - middle) < max(1.5, half)), None)
            signs = (1, -1) if len(self.row.wings) == 1 else (wing[0].sign,)
            return found or probe(
                self.row.view, wing[0].base, signs, middle - half, middle + half, self._colours
            )

        return [at(wing, place + offset) for wing in self.row.wings for offset in self.groups.offsets]

    def _shows(self, place: float) -> bool:
        """Beyond the last bar, only a sliver in the colour of the others is taken for one."""
        slivers = [bar for bar in self._bars_at(place) if bar.segments]
        return any(difference(self._colours, bar.colour).min() < 40 for bar in slivers)

    def _named(self, places: Sequence[float]) -> Named:
        view, plot = self.row.view, plot_of(self.row, self.scale)
        low, high = view.places(plot)
        span = min(low, places[0] - self._breadth / 2), max(high, places[-1] + self._breadth / 2)
        if len(places) == 1:  # A lone bar does not tell how far the labels go.
            span = low - 2 * self._breadth, high + 2 * self._breadth
        named = find_names(self.row, view.box(span, view.levels(plot)), places, self.ignore)
        return without_margins(named, self.row, self.scale)

    def _with_strays(self, places: list[float], named: Named) -> list[float]:
        """A label with room for a bar marks a place whose bar is too small to have been found.

        Beyond the ends, it must keep step with the others, or have a sliver.
        """
        places, strays = list(places), [stray.place for stray in named.categories.strays]
        middle = (places[0] + places[-1]) / 2
        for stray in sorted(
            strays, key=lambda stray: (not places[0] < stray < places[-1], abs(stray - middle))
        ):
            nearest = float(np.abs(np.subtract(places, stray)).min())
            pitch = float(np.median(np.diff(places))) if len(places) > 1 else nearest
            in_step = abs(nearest - pitch) < 0.15 * pitch + 1 and (
                len(places) > 1 or nearest < 3 * self._breadth
            )
            if nearest > 0.9 * self._breadth and (
                places[0] < stray < places[-1] or in_step or self._shows(stray)
            ):
                places = sorted([*places, stray])
        return places
