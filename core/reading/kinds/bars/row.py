"""The row of bars: columns of one width that stand on one baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ....charts.geometry import Rectangle
from ...patches import FAINT, Surface, difference
from .blocks import Column, find_columns
from .measure import Bar, measure, unfrayed
from .view import BarView

_MOST_BARS = 400


@dataclass(frozen=True, eq=False)
class BarRow:
    view: BarView
    base: int
    """The level at which the filling of the rising bars starts."""
    bars: list[Bar]
    """In reading order."""
    unexplained: float
    """The area of the other strong blocks on the page, as a share of the bars' own."""

    @property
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
        levels = self.base + bar.sign * start, self.base + bar.sign * (bar.length if end is None else end)
        return self.view.box((bar.left, bar.right), levels)

    @property
    def plot(self) -> Rectangle:
        return Rectangle.enclosing(map(self.box, self.bars))


def find_rows(surface: Surface, legend: Sequence[Rectangle]) -> list[BarRow]:
    """The likeliest row of vertical bars and of horizontal ones, the likelier first."""
    best = []
    for view in (BarView(surface, vertical=True), BarView(surface, vertical=False)):
        found: list[tuple[float, BarRow]] = []
        for coarseness, patches in enumerate([*surface.patches.values(), surface.enclosures]):
            columns = find_columns(view, patches, legend)
            if surface.noisy:
                columns = sorted(columns, key=lambda column: -column.area)[:_MOST_BARS]
                columns = [unfrayed(view, each) if _is_clear(view, each) else each for each in columns]
            rows = (_row_on(view, columns, base) for base in _baselines(view, columns))
            # A coarser tolerance must find more to be preferred, since it can merge what is distinct.
            found += [(_weight(row) * 0.97**coarseness, row) for row in rows if row]
        if found:
            best.append(max(found, key=lambda each: each[0]))
    return [row for _, row in sorted(best, key=lambda each: -each[0])]


def _is_clear(view: BarView, column: Column) -> bool:
    """Whether it is more than one of the ripples that compression leaves beside an edge."""
    colours = [block.colour for block in column.blocks]
    return bool(column.area > 60 and view.surface.contrast(colours).max() > 15)


def _salience(view: BarView, column: Column) -> float:
    contrast = max(float(view.surface.contrast(block.colour)) for block in column.blocks[:3])
    return float(np.sqrt(column.area)) * min(max(contrast / (2 * FAINT), 0.1), 1)


def _weight(row: BarRow) -> float:
    """Grows with the number of bars, their size and their strength of colour. Splitting them adds nothing."""
    contrast = row.view.surface.contrast([bar.colour for bar in row.bars])
    sizes = np.array([bar.width * np.sqrt(max(bar.length, 0)) for bar in row.bars])
    weight = float(sizes @ np.clip(contrast / (2 * FAINT), 0.1, 1)) / float(np.sqrt(row.width))
    stacked = any(len(bar.segments) > 1 for bar in row.bars)
    rising = any(bar.sign > 0 for bar in row.bars)
    return weight * (0.3 if row.level and not stacked else 1) * (1 if rising else 0.9) / (1 + row.unexplained)


def _sign(view: BarView, column: Column, base: int) -> int:
    """1 if it stands on the baseline, -1 if it hangs from it, and otherwise 0."""
    slack = view.surface.stroke
    if column.high - column.low < slack or column.right - column.left < 3:
        return 0  # It may be a piece of a line. Slivers are looked for later, where bars are due.
    if abs(column.low - base) <= slack - 1 and column.high > base:
        return 1
    return -1 if -slack - 1 <= column.high - base <= 1 and column.low < base else 0


def _baselines(view: BarView, columns: Sequence[Column]) -> Iterator[int]:
    """The level that most stands on, and the one that most hangs from."""
    if not columns:
        return
    weights = np.array([_salience(view, column) for column in columns])
    lows, highs = np.array([(column.low, column.high) for column in columns]).T
    seen: list[int] = []
    for ends in (lows, highs):
        support = np.exp(-0.5 * ((ends[:, None] - ends) / 1.5) ** 2) @ weights
        base = int(ends[support.argmax()])
        if all(abs(base - other) > view.surface.stroke + 1 for other in seen):
            seen.append(base)
            yield base


def _row_on(view: BarView, columns: Sequence[Column], base: int) -> BarRow | None:
    standing = sorted((each for each in columns if _sign(view, each, base)), key=lambda each: each.left)
    if view.surface.noisy:
        standing = [each for each in standing if each.blocks[0].hollow or _is_clear(view, each)]
    if not 0 < len(standing) <= _MOST_BARS:
        return None
    bars = _rejoined(view, base, [measure(view, each, base, _sign(view, each, base)) for each in standing])
    widths = np.array([bar.width for bar in bars])
    contrast = np.clip(view.surface.contrast([bar.colour for bar in bars]) / (2 * FAINT), 0.1, 1)
    weights = np.sqrt(widths * [max(bar.length, 0) for bar in bars]) * contrast
    slack = np.minimum(2 + view.surface.noisy * 3 + 0.06 * widths, 0.45 * widths)
    fits = np.abs(widths[:, None] - widths) <= slack[:, None]
    for index in np.flatnonzero(widths > 1.8 * widths.min()):
        if widths.min() > 10 and _parts(bars[index], bars, widths.min()):
            weights[index] = 0
    usual = int((fits @ weights).argmax())
    kept = [
        part
        for bar, fit in zip(bars, fits[usual], strict=True)
        for part in ([bar] if fit else _parts(bar, bars, widths[usual]))
    ]
    hollow = [bar.length for bar in kept if bar.hollow]
    if hollow and np.ptp(hollow) < 2.5 and (len(hollow) > 1 or len(kept) == 1):
        kept = [bar for bar in kept if not bar.hollow]  # The cells of a dark grid, or a frame.
    kept = _apart(kept)
    if not kept or max(bar.length for bar in kept) < 12:
        return None

    row = BarRow(view, base, kept, 0)
    boxes = [row.box(bar).grown(-1) for bar in kept]
    page_width = view.surface.page.pixels.shape[1]
    others = 0
    for column in columns:
        thick = min(column.right - column.left, column.high - column.low) > 1.5 * view.surface.stroke
        if thick and view.surface.contrast(column.blocks[0].colour) > FAINT:
            box = view.box((column.left, column.right), (column.low, column.high))
            if box.width < page_width - 2 and not any(map(box.touches, boxes)):  # A banner does not count.
                others += column.area
    return replace(row, unexplained=others / max(sum(bar.width * bar.length for bar in kept), 1))


def _parts(bar: Bar, bars: Sequence[Bar], width: float) -> list[Bar]:
    """Among touching bars of one colour, equal neighbours look like one that is several times as wide."""
    count = round(bar.width / width)
    beside = (other for other in bars if min(abs(other.left - bar.right), abs(bar.left - other.right)) < 2)
    if (
        count < 2
        or abs(bar.width - count * width) > 3
        or not any(difference(other.colour, bar.colour) < 2 for other in beside)
    ):
        return []
    edges = np.linspace(bar.left, bar.right, count + 1).tolist()
    return [replace(bar, left=left, right=right) for left, right in pairwise(edges)]


def _apart(bars: Sequence[Bar]) -> list[Bar]:
    """Of two in one place, the longer. The other is left unexplained."""
    kept: list[Bar] = []
    for bar in sorted(bars, key=lambda bar: bar.left):
        if not kept or bar.left > kept[-1].right - 2:
            kept.append(bar)
        elif bar.length > kept[-1].length:
            kept[-1] = bar
    return kept


def _rejoined(view: BarView, base: int, bars: Sequence[Bar]) -> list[Bar]:
    """Mends the bars that a grid line splits from end to end."""
    whole: list[Bar] = []
    for bar in bars:
        if whole and _are_halves(view, base, whole[-1], bar):
            whole[-1] = replace(whole[-1], right=bar.right)
        else:
            whole.append(bar)
    return whole


def _are_halves(view: BarView, base: int, first: Bar, second: Bar) -> bool:
    """Equal neighbours look the same, but the gap between them does not go on as a line beyond their tips."""
    if not (
        0 <= second.left - first.right <= view.surface.stroke + 2 * view.surface.noisy
        and abs(first.sign * first.length - second.sign * second.length) < 2
        and difference(first.colour, second.colour) <= 2 * view.surface.alike
    ):
        return False
    start, left, right = int(first.length) + 3, int(first.right) - 1, int(second.left) + 1
    beyond = view.outwards(base, first.sign)[start : start + 60]
    if len(beyond) < 4 or left < 2:
        return False
    flanks = beyond[:, [left - 2, min(right + 1, beyond.shape[1] - 1)]]
    ruled = difference(beyond[:, left:right, None], flanks[:, None]).min(axis=2).max(axis=1) > 5
    return bool(max(ruled[:8].mean(), ruled.mean()) > 0.6)
