"""What is true of a chart, and which of that a reader can see."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, permutations

from .chart import FIGCAP_TYPES, Chart, Claim, Relation, Series

MARGIN = 0.05
"""The least difference that can be seen, as a share of the span of the values."""
PIE_MARGIN = 0.025
"""The same for slices, as a share of the whole pie: nine degrees."""
ROUGHNESS_RATIO = 1.25
"""Bends are harder to add up than heights to compare, so a rougher line also needs this factor."""
_ROUNDING = 1e-9
"""Sums that differ by this share of the span are equal: no straight line is the rougher."""


def true_facts(chart: Chart) -> list[Claim]:
    """Every true claim of FigCAP's relations. Labels that tie for an extreme or a median all have it."""
    if not has_figcap_facts(chart):
        return []
    if is_grouped(chart):
        return _of_each_series(true_facts, chart)
    return [*true_extremes(chart), *_comparisons(chart, _ROUNDING * _span(chart), ties=True)]


def true_extremes(chart: Chart) -> list[Claim]:
    """The true claims that rank one label among all."""
    return _extremes(chart, _ROUNDING * _span(chart), ratio=1.0, ties=True)


def clear_facts(chart: Chart) -> list[Claim]:
    """The true claims that rest on no tie, and on no difference too small to see."""
    if not has_figcap_facts(chart):
        return []
    if is_grouped(chart):
        return _of_each_series(clear_facts, chart)
    if chart.type == "pie":
        margin = PIE_MARGIN * sum(series.values[0] for series in chart.series)
    else:
        margin = MARGIN * _span(chart)
    extremes = _extremes(chart, margin, ratio=ROUGHNESS_RATIO, ties=False)
    return [*extremes, *_comparisons(chart, margin, ties=False)]


def compares_points(chart: Chart) -> bool:
    """Whether each label has one value: bars, slices, or the named points of a single line."""
    return has_figcap_facts(chart) and all(len(series.values) == 1 for series in chart.series)


def has_figcap_facts(chart: Chart) -> bool:
    """Whether it has bars, slices, lines or areas, and no series lacks a place."""
    return chart.type in (*FIGCAP_TYPES, "area") and not any(series.x for series in chart.series)


def is_grouped(chart: Chart) -> bool:
    """Whether it has several series of bars, side by side or stacked."""
    return bool(chart.categories) and chart.type in ("vertical_bar", "horizontal_bar")


def defect(chart: Chart) -> str | None:
    """Why facts cannot be derived from this chart, if they cannot."""
    if not chart.series:
        return "it has no series"
    if len(set(chart.labels)) < len(chart.labels) or not all(map(str.strip, chart.labels)):
        return "each series needs a label of its own"
    if not all(
        math.isfinite(n) for row in (chart.x, *([*s.values, *s.x] for s in chart.series)) for n in row
    ):
        return "a value is not a finite number"
    if not has_figcap_facts(chart):
        return next(filter(None, (_misplaced(series, chart) for series in chart.series)), None)
    if chart.categories and any(len(series.values) != len(chart.categories) for series in chart.series):
        return "each series needs one value for each category"
    if compares_points(chart) or is_grouped(chart):
        return None
    if not chart.has_lines:
        return "each bar or slice needs exactly one value"
    if len(chart.x) < 2 or any(before >= after for before, after in pairwise(chart.x)):
        return "x needs two or more values, each above the last"
    if any(len(series.values) != len(chart.x) for series in chart.series):
        return "each line needs one value for each x"
    return None


def _misplaced(series: Series, chart: Chart) -> str | None:
    shared = chart.x or range(len(chart.categories))
    x, in_bins = series.x or shared, chart.type == "histogram"
    if not series.values or len(series.values) != len(x) - in_bins:
        return f"each series needs one value for each {'bin' if in_bins else 'x or category'}"
    if chart.categories and len(chart.categories) != len(shared):
        return "each x needs one category"
    if chart.type not in ("scatter", "histogram") and [each for each in shared if each in x] != list(x):
        return "a series' own x must be some of the chart's, in their order"
    return None


def area(x: Sequence[float], y: Sequence[float]) -> float:
    """The area under a line, by trapezoids."""
    return sum((x1 - x0) * (y0 + y1) / 2 for (x0, y0), (x1, y1) in pairwise(zip(x, y, strict=True)))


def roughness(x: Sequence[float], y: Sequence[float]) -> float:
    """The summed absolute change of slope."""
    slopes = [(y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in pairwise(zip(x, y, strict=True))]
    return sum(abs(after - before) for before, after in pairwise(slopes))


def _span(chart: Chart) -> float:
    values = [value for series in chart.series for value in series.values]
    if not chart.has_lines or not values:
        values.append(0.0)
    return max(values) - min(values)


def _of_each_series(facts: Callable[[Chart], list[Claim]], chart: Chart) -> list[Claim]:
    return [fact._replace(series=each.label) for each in chart.series for fact in facts(chart.alone(each))]


def _extremes(chart: Chart, margin: float, *, ratio: float, ties: bool) -> list[Claim]:
    """Values within `margin` of each other are level; `ties` says if that makes a fact."""
    if not chart.series:
        return []

    def ranked(relation: Relation, values: list[float], rank: int, by: float = 1.0) -> list[Claim]:
        holder = sorted(values)[rank]
        level = [
            Claim(relation, label)
            for label, value in zip(chart.labels, values, strict=True)
            if max(value, holder) <= by * min(value, holder) or abs(value - holder) <= margin
        ]
        return level if ties or len(level) == 1 else []

    lines = [series.values for series in chart.series]
    if compares_points(chart):
        heights = [line[0] for line in lines]
        return [
            *ranked("maximum", heights, -1),
            *ranked("minimum", heights, 0),
            *ranked("low_median", heights, (len(heights) - 1) // 2),
            *ranked("high_median", heights, len(heights) // 2),
        ]
    # In the units of the y axis, as the margin is: a mean height, and a bend over a mean step.
    width = chart.x[-1] - chart.x[0]
    areas = [area(chart.x, line) / width for line in lines]
    bends = [roughness(chart.x, line) * width / (len(chart.x) - 1) for line in lines]
    return [
        *ranked("highest_value", [max(line) for line in lines], -1),
        *ranked("lowest_value", [min(line) for line in lines], 0),
        *ranked("max_area", areas, -1),
        *ranked("min_area", areas, 0),
        *ranked("smoothest", bends, 0, ratio),
        *ranked("roughest", bends, -1, ratio),
    ]


def _comparisons(chart: Chart, margin: float, ties: bool) -> Iterator[Claim]:
    can_cross = not compares_points(chart)
    for one, other in permutations(chart.series, 2):
        gaps = [a - b for a, b in zip(one.values, other.values, strict=True)]
        least, most = min(gaps), max(gaps)
        if most < -margin:
            yield Claim("less", one.label, other.label)
        elif least > margin:
            yield Claim("greater", one.label, other.label)
        # Lines that touch intersect, but only a crossing with room on both sides can be seen.
        elif can_cross and (ties or (least < -margin and most > margin)):
            yield Claim("intersects", one.label, other.label)
