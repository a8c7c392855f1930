"""What is said of several series, with the main point first."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

import numpy as np

from ...charts import wording
from ...charts.wording import Form
from ..table import Reading
from .claims import SURE, Finding, Sentence
from .grid import Grid
from .order import JOINED, Order, order_of
from .phrasing import made_up, minor, say
from .points import Points
from .sentences import comparisons_of, course_of, extremes_of, has_a_trend, of_points

_MOST_SERIES, _MOST_CELLS = 9, 24
"""The most series that are told one by one, and the most values that are all given."""
_LONGEST_NAMES = 60
"""Together, in one sentence of trends."""
_FLAT = 0.08
"""A change by less than this share of all the values' range is slight."""
_UNEVEN = 0.12
"""Stacks whose totals differ by less than this share are wholes, and are not compared."""


def of_table(reading: Reading) -> list[Sentence]:
    """Of bars, lines or areas."""
    grid, order = Grid(reading), order_of(reading)
    if len(grid.series) == 1:
        return of_points(grid.along(grid.series[0]), order)
    stacked = reading.arrangement == "stacked"
    series = [points for points in map(grid.along, grid.series) if points.marks and points.trust >= SURE]
    series.sort(key=lambda points: -points.sizes.mean())
    totals = _of_totals(grid.totals, order) if stacked else []
    forms = wording.LEADING_PARTS if stacked else wording.LEADING_BARS
    if order.direction:
        forms = wording.LEADING_LINES if reading.type in JOINED and not stacked else forms
        trends, standing = _courses(grid, series, order), _standing(grid, order, forms)
        told = [*standing, *trends] if totals else [*trends, *standing]
    else:
        told = _by_category(grid, series, forms)
    cells = [] if stacked else extreme_cells(grid, wording.CELLS[order.preposition])
    values = [each for points in series for each in say(wording.VALUES, points.values())]
    values = values if len(reading.marks) <= _MOST_CELLS else []
    told = made_up([*totals, *told], _spare(grid, series, order, forms, cells))
    if len(values) == len(grid.series):  # They leave nothing to add.
        return [*(sentence for sentence in told if not sentence.minor), *minor(values)]
    return [*told, *minor([*(cell for cell in cells if cell.findings[0].amount), *values])]


def extreme_cells(grid: Grid, forms: Sequence[Form]) -> list[Sentence]:
    return [*say(forms, grid.extreme_cell("highest_value")), *say(forms, grid.extreme_cell("lowest_value"))]


def _of_totals(totals: Points, order: Order) -> list[Sentence]:
    if np.ptp(totals.sizes) < _UNEVEN * np.abs(totals.sizes).max():
        return []
    told = course_of(totals, order) if order.direction else extremes_of(totals)
    return [*told[:1], *minor(told[1:])]


def _courses(grid: Grid, series: list[Points], order: Order) -> list[Sentence]:
    """The series that ends highest comes first, unless it is flat, and then those that move most."""
    last, extent = -1 if order.direction > 0 else 0, np.ptp([mark.size.value for mark in grid.reading.marks])
    change = {points: abs(points.sizes[-1] - points.sizes[0]) for points in series}
    top = max(series, key=lambda points: points.sizes[last], default=None)
    leads = {each: each is top and change[each] >= _FLAT * extent for each in series}
    ranked = sorted(series, key=lambda each: (not leads[each], -change[each]))
    trends = [finding for points in ranked[:_MOST_SERIES] for finding in points.trend(order.direction)]
    moved = list(_trends(trends, wording.MOST_TRENDS if len(trends) <= wording.MOST_TRENDS else 2))
    # A line that sweeps the plot and comes back is known by its peak.
    widest = max(series, key=lambda points: np.ptp(points.sizes), default=None)
    sweeps = widest and np.ptp(widest.sizes) > extent / 2
    turns = course_of(widest, order)[:1] if widest and sweeps and not has_a_trend(widest) else []
    return [*moved[:1], *turns, *minor(moved[1:])]


def _standing(grid: Grid, order: Order, forms: Sequence[Form]) -> list[Sentence]:
    """Which series leads throughout, or else has come to."""
    told = say(forms, _leader(grid))
    if order.direction > 0:
        passing = say(forms, [each for each in islice(grid.pairs(), 1) if each.claim.relation == "overtakes"])
        high, low = grid.at_the_end("ends_highest") * (not told), grid.at_the_end("ends_lowest")
        if len(grid.series) == 2:
            return told or passing or say(forms, high)
        told += [*(say(forms, [*high, *low]) or say(forms, high)), *passing]
    return [*told[:1], *minor(told[1:])]


def _trends(trends: list[Finding], most: int) -> Iterator[Sentence]:
    """Series that run between the same two places share a sentence. Named places come first."""
    spans = list(dict.fromkeys(finding.claim[1:3] for finding in trends))
    trends = sorted(trends, key=lambda finding: (not finding.claim.subject, spans.index(finding.claim[1:3])))
    for (start, _), alike in groupby(trends, key=lambda finding: finding.claim[1:3]):
        left = list(alike)
        while left:
            count = most if start else 2
            if sum(len(finding.claim.series or "") for finding in left[:count]) > _LONGEST_NAMES:
                count = min(count, 2)
            yield from say(wording.TRENDS, left[:count])
            left = left[count:]


def _by_category(grid: Grid, series: list[Points], forms: Sequence[Form]) -> list[Sentence]:
    """The fewer of series and categories are gone through, and the others are ranked within each."""
    if len(grid.labels) < len(grid.series):
        series = [grid.across(place) for place in range(len(grid.labels))]
    extremes = [extremes_of(points) for points in series[:_MOST_SERIES]]
    main = [each[0] for each in extremes if each][:2]
    rest = minor(sentence for each in extremes for sentence in each if sentence not in main)
    leader = _leader(grid)
    own = [
        finding
        for points in series
        if leader and points.scope == leader[0].claim.subject
        for finding in (*points.extreme("minimum"), *points.extreme("maximum"))
    ]
    leads = say(forms, [*leader, *own]) or say(forms, leader)
    # To lead in most groups says little, unless it is as the largest part.
    if leader and leader[0].claim.relation == "mostly_highest" and forms is wording.LEADING_BARS:
        return [*main, *minor(leads), *rest]
    return [*leads, *main, *rest]


def _leader(grid: Grid) -> list[Finding]:
    """Bars that go down or to the left as negative numbers may be the longer, though they are the less."""
    signed = any((number := mark.printed or mark.value) and number.value < 0 for mark in grid.reading.marks)
    return [] if signed and grid.reading.arrangement in ("diverging", "stacked") else grid.leader()


def _spare(
    grid: Grid, series: list[Points], order: Order, forms: Sequence[Form], cells: list[Sentence]
) -> Iterator[Sentence]:
    """What needs less to be known: no extreme, or no name of a series."""
    yield from cells
    yield from (each for points in series[:_MOST_SERIES] for each in islice(comparisons_of(points), 1))
    for finding in grid.pairs():
        yield from say(forms, [finding] if order.direction > 0 or finding.claim.relation == "greater" else [])
    # The year on a line's axis may stand for many dates, so series are not compared in it.
    for place in range(len(grid.labels))[:_MOST_SERIES] if forms is not wording.LEADING_LINES else ():
        yield from islice(comparisons_of(grid.across(place)), 1)
    yield from (each for points in series[:_MOST_SERIES] for each in comparisons_of(points))
    totals = grid.totals
    if grid.reading.arrangement == "stacked":
        yield from comparisons_of(totals) if np.ptp(totals.sizes) >= _UNEVEN * totals.sizes.max() else ()
    elif len(named := totals.named[:: order.direction or 1]) > 1:
        yield from say(wording.TRENDS, grid.alike_in_all(named[0], named[-1]) if order.direction else [])
        ranked = sorted(named, key=lambda place: -totals.sizes[place])
        for high, low in islice(zip(ranked, ranked[:0:-1], strict=False), len(ranked) // 2):
            yield from say(wording.COMPARISONS, grid.alike_in_all(high, low))
    yield from say(wording.RANGES, grid.span() if grid.reading.arrangement != "stacked" else totals.span())
