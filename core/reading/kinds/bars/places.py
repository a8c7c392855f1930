"""Sorts bars into the places of an axis, and looks into the places that seem empty."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....charts.chart import Arrangement
from ...axes import Scale
from ...masks import Floats
from ...ocr.text import Text
from ...patches import difference
from .axes import Named, find_names, plot_of, without_margins
from .layout import Groups, Lattice, find_groups, palette
from .measure import Bar, probe
from .row import BarRow

_MOST_PLACES = 400


@dataclass(frozen=True)
class Places:
    arrangement: Arrangement
    places: list[float]
    bars: list[list[Bar]]
    """Of each place: one, or one for each series of a group. A bar that is not there has no segments."""
    named: Named
    colours: list[Floats]
    """Of the series, if there are several."""
    regular: bool


def find_places(row: BarRow, scale: Scale | None, ignore: Sequence[Text]) -> Places:
    lattice = Lattice.through([bar.place for bar in row.bars], lone_pitch=1.25 * row.width)
    single = Groups(lattice, [], [0.0], parted=True)
    groups = find_groups(row)
    if groups and groups.parted:
        return _filled(row, groups, scale, ignore)
    found = _filled(row, single, scale, ignore)
    if not groups and (finer := _finer(row, lattice, found.named)):
        return _filled(row, replace(single, lattice=finer), scale, ignore)
    if groups and found.named.printed < 0.8 * len(found.places):
        grouped = _filled(row, groups, scale, ignore)
        if grouped.named.printed >= max(found.named.printed, 0.8 * len(grouped.places)):
            return grouped
    return found


def _finer(row: BarRow, lattice: Lattice, named: Named) -> Lattice | None:
    """Where no two neighbours both have a bar, only the labels show how close the places are."""
    strays = [stray.place for stray in named.categories.strays]
    if not strays or named.printed < len(row.bars):
        return None
    finer = Lattice.through(sorted([*strays, *(bar.place for bar in row.bars)]), lattice.pitch)
    differs = abs(finer.pitch - lattice.pitch) > 0.05 * lattice.pitch
    return finer if finer.regular and differs and finer.pitch > row.width - 1 else None


def _filled(row: BarRow, groups: Groups, scale: Scale | None, ignore: Sequence[Text]) -> Places:
    lattice, half = groups.lattice, row.width / 2
    plot, reach = plot_of(row, scale), max(1.5, half)

    colours = np.array([bar.colour for bar in row.bars])

    def bars_at(place: float) -> list[Bar]:
        def at(middle: float) -> Bar:
            found = next((bar for bar in row.bars if abs(bar.place - middle) < reach), None)
            return found or probe(row.view, row.base, middle - half, middle + half, colours)

        return [at(place + offset) for offset in groups.offsets]

    def named(places: Sequence[float]) -> Named:
        low, high = row.view.places(plot)
        span = min(low, places[0] - half), max(high, places[-1] + half)
        box = row.view.box(span, row.view.levels(plot))
        return without_margins(find_names(row, box, places, ignore), row, scale)

    first, last = (lattice.index(bar.place) for bar in (row.bars[0], row.bars[-1]))
    if not lattice.regular or last - first > _MOST_PLACES:
        places = [bar.place for bar in row.bars]
        return _arranged(row, groups, places, [[bar] for bar in row.bars], named(places), regular=False)

    def shows(index: int) -> bool:
        """Beyond the last bar, only a sliver in the colour of the others is taken for one."""
        slivers = [bar for bar in bars_at(lattice.place(index)) if bar.segments]
        return any(difference(colours, bar.colour).min() < 40 for bar in slivers)

    while shows(first - 1) and last - first < _MOST_PLACES:
        first -= 1
    while shows(last + 1) and last - first < _MOST_PLACES:
        last += 1
    places = [lattice.place(index) for index in range(first, last + 1)]
    names = named(places)
    for _ in range(3 if names.printed * 2 > len(places) else 0):
        # A label in step with the others marks a place whose bar is too small to have been found.
        more = {lattice.index(stray.place) for stray in names.categories.strays if lattice.holds(stray.place)}
        before = first, last
        while first - 1 in more:
            first -= 1
        while last + 1 in more:
            last += 1
        if (first, last) == before:
            break
        places = [lattice.place(index) for index in range(first, last + 1)]
        names = named(places)
    return _arranged(row, groups, places, [bars_at(place) for place in places], names, regular=True)


def _arranged(
    row: BarRow, groups: Groups, places: list[float], bars: list[list[Bar]], named: Named, regular: bool
) -> Places:
    if groups.colours:
        stacks = sum(len(bar.segments) > 1 for bar in row.bars)
        return Places("grouped", places, bars, named, groups.colours, regular and stacks * 4 < len(row.bars))
    if all(len(bar.segments) < 2 for bar in row.bars):
        return Places("single", places, bars, named, [], regular)
    fullest = sorted(row.bars, key=lambda bar: -len(bar.segments))
    segments = [segment.colour for bar in fullest for segment in bar.segments]
    colours, _ = palette(segments, 2 * row.view.surface.alike)
    # One bar in two colours is more likely overlaid by something than a stack.
    share = np.mean([len(bar.segments) > 1 for bar in row.bars])
    regular = bool(regular and share > 0.3 and len(colours) <= 14)
    return Places("stacked", places, bars, named, colours, regular)
