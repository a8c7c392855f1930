"""The row of bars: one wing or several, whose bars share their places."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....charts.geometry import Rectangle
from ...legend import Legend
from ...patches import FAINT, Patch, Surface, difference
from .blocks import Column, find_columns
from .measure import Bar, measure, unfrayed
from .standing import is_clear
from .view import BarView
from .wings import MOST_BARS, baselines, in_line, wings_on

_MOST_WINGS = 8


@dataclass(frozen=True, eq=False)
class BarRow:
    view: BarView
    base: int
    """The level at which the filling of the rising bars starts, in the wing that was found first."""
    wings: list[list[Bar]]
    """By rising level: the two sides of diverging bars, or columns of bars side by side."""
    unexplained: float = 0
    """The area of the other strong blocks on the page, as a share of the bars' own."""

    @cached_property
    def bars(self) -> list[Bar]:
        """In reading order."""
        return sorted((bar for wing in self.wings for bar in wing), key=lambda bar: bar.place)

    @cached_property
    def width(self) -> float:
        return float(np.median([bar.width for bar in self.bars]))

    @property
    def longest(self) -> float:
        return max(bar.length for bar in self.bars)

    @property
    def level(self) -> bool:
        """Whether all are of one length, as the rows of a table, buttons and swatches are too."""
        return bool(np.ptp([bar.sign * bar.length for bar in self.bars]) < 2.5)

    def box(self, bar: Bar, start: float = 0, end: float | None = None) -> Rectangle:
        levels = bar.base + bar.sign * start, bar.base + bar.sign * (bar.length if end is None else end)
        return self.view.box((bar.left, bar.right), levels)

    @cached_property
    def plot(self) -> Rectangle:
        return Rectangle.enclosing(map(self.box, self.bars))


def find_rows(surface: Surface, legend: Legend | None) -> list[BarRow]:
    """The likeliest row of vertical bars and of horizontal ones, the likelier first."""
    entries, best = legend.entries if legend else [], []
    fills = tuple(entry.colour for entry in entries if entry.kind in ("patch", "dot"))
    for view in (BarView(surface, True, fills), BarView(surface, False, fills)):
        found: list[tuple[float, BarRow]] = []
        for coarseness, patches in enumerate(_patchworks(surface)):
            columns = find_columns(view, patches, [entry.sample for entry in entries])
            if surface.noisy:
                columns = sorted(columns, key=lambda column: -column.area)[:MOST_BARS]
                columns = [unfrayed(view, each) if is_clear(view, each) else each for each in columns]
            rows = (_row_on(view, columns, base) for base in baselines(view, columns))
            # A coarser tolerance must find more to be preferred, since it can merge what is distinct.
            found += [(_weight(row) * 0.97**coarseness, row) for row in rows if row]
        if found:
            best.append(max(found, key=lambda each: each[0]))
    return [row for _, row in sorted(best, key=lambda each: -each[0])]


def _patchworks(surface: Surface) -> list[list[Patch]]:
    """At each tolerance. Ripples and grid lines break up an empty bar, which is then known by its outline."""
    found = list(surface.patches.values())
    if not any(
        each.mask.mean() > 0.75 and min(each.mask.shape) > surface.stroke for each in surface.enclosures
    ):
        return found
    outlined = [
        [*(patch for patch in patches if not surface.is_ground(patch.colour)), *surface.enclosures]
        for patches in (found if surface.noisy else found[:1])
    ]
    return outlined if surface.noisy else [*found, *outlined]


def _weight(row: BarRow) -> float:
    """Grows with the number of places, the size of their bars and their strength of colour.

    Splitting bars adds nothing.
    """
    contrast = np.array([_contrast(row.view.surface, bar) for bar in row.bars])
    sharing = np.array([sum(other.length for other in row.bars if in_line(bar, other)) for bar in row.bars])
    sizes = np.array([bar.width * max(bar.length, 0) for bar in row.bars]) / np.sqrt(np.maximum(sharing, 1))
    weight = float(sizes @ np.clip(contrast / (2 * FAINT), 0.1, 1)) / float(np.sqrt(row.width))
    stacked = any(len(bar.segments) > 1 for bar in row.bars)
    rising = any(bar.sign > 0 for bar in row.bars)
    # What one baseline explains needs no more.
    weight *= 0.95 ** len(
        {bar.base // 8 for wing in row.wings for bar in wing if abs(bar.base - row.base) > 8}
    )
    return weight * (0.3 if row.level and not stacked else 1) * (1 if rising else 0.9) / (1 + row.unexplained)


def _contrast(surface: Surface, bar: Bar) -> float:
    lengths = np.diff([0, *(part.end for part in bar.segments)]).clip(0.1)
    return float(np.average(surface.contrast([part.colour for part in bar.segments]), weights=lengths))


def _row_on(view: BarView, columns: Sequence[Column], base: int) -> BarRow | None:
    row = BarRow(view, base, wings_on(view, columns, base))
    if not row.bars or row.longest < 12:
        return None
    others = _left_over(row, [column for column in columns if _is_strong(view, column)])
    while len(row.wings) < _MOST_WINGS and (more := _further_wings(row, others)):
        wings = sorted([*row.wings, *more], key=lambda wing: wing[0].base + 10 * wing[0].sign)
        row = replace(row, wings=wings)
        others = _left_over(row, others)
    if len(row.wings) == 1 and (floating := _floating(row, others)):
        row = replace(row, wings=[sorted([*row.bars, *floating], key=lambda bar: bar.place)])
        others = _left_over(row, others)
    area = sum(bar.width * bar.length for bar in row.bars)
    return replace(row, unexplained=sum(column.area for column in others) / max(area, 1))


def _box(view: BarView, column: Column) -> Rectangle:
    return view.box((column.left, column.right), (column.low, column.high))


def _is_strong(view: BarView, column: Column) -> bool:
    """A banner does not count, nor does a logo away from the plot."""
    page, box = view.surface.page, _box(view, column)
    within = page.plot is None or box.touches(page.plot.grown(0.05 * max(page.plot.width, page.plot.height)))
    thick = min(box.width, box.height) > 1.5 * view.surface.stroke and box.width < page.pixels.shape[1] - 2
    return (
        within
        and thick
        and bool(view.surface.contrast([each.colour for each in column.blocks]).max() > FAINT / 2)
    )


def _left_over(row: BarRow, columns: Sequence[Column]) -> list[Column]:
    boxes = [row.box(bar).grown(-1) for bar in row.bars]
    return [column for column in columns if not any(map(_box(row.view, column).touches, boxes))]


def _as_wide(row: BarRow, columns: Sequence[Column]) -> list[Column]:
    return [each for each in columns if abs(each.width - row.width) <= 2.5 + 0.06 * row.width]


def _further_wings(row: BarRow, others: Sequence[Column]) -> list[list[Bar]]:
    """On another baseline, with bars at the same places."""
    columns = _as_wide(row, others)
    places = max(map(len, row.wings))
    best: list[list[Bar]] = []
    for base in baselines(row.view, columns):
        wings = wings_on(row.view, columns, base)
        bars = [bar for wing in wings for bar in wing]
        shared = sum(any(in_line(bar, other) for other in row.bars) for bar in bars)
        if shared >= max(min(2, places - 1), 1, 0.6 * len(bars), 0.2 * places) and len(bars) > sum(
            map(len, best)
        ):
            best = wings
    return best


def _floating(row: BarRow, others: Sequence[Column]) -> list[Bar]:
    """Stacks in the same colours that have no baseline, as when they are centred on a neutral answer."""
    colours = [part.colour for bar in row.bars for part in bar.segments]
    if len(colours) < 2 * len(row.bars) or row.bars[0].sign < 0:
        return []
    view = row.view
    free = [
        c for c in _as_wide(row, others) if view.surface.contrast(view.pixels[c.low - 3, c.left + 1]) < FAINT
    ]
    bars = [measure(view, column, column.low, 1) for column in free]
    return [
        bar
        for bar in bars
        if not any(in_line(bar, other) for other in (*row.bars, *bars) if other is not bar)
        and sum(difference(colours, part.colour).min() < row.view.surface.alike for part in bar.segments) > 1
    ]
