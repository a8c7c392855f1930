"""What is true within one scope of a chart: a series, a category, or the totals. And of its series together.

`facts` has what the FigCAP generator claims. These are the further facts that alt text claims.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from .chart import EACH, TOTAL, Chart, Claim, Relation, Series
from .facts import MARGIN, compares_points, has_figcap_facts, true_facts

CORRELATED = 0.3
"""A rank correlation that is weaker than this is none."""
_OF_A_CLOUD = ("scatter", "histogram")
"""Their marks have no names."""


class Values(NamedTuple):
    """What a claim may state."""

    subject: float
    object: float | None = None
    leeway: float = 0
    """How far "about" may be from them at the least. Where an axis has its zero says nothing of that."""


def facts_within(chart: Chart, scope: str | None) -> set[Claim]:
    """Every true claim whose `series` is `scope`."""
    if scope == EACH:
        each = [{f._replace(series=EACH) for f in facts_within(chart, label)} for label in chart.labels]
        return set.intersection(*each)
    facts = set(_of_cloud(chart, scope) if chart.type in _OF_A_CLOUD else _of_points(points_of(chart, scope)))
    if scope is None and not compares_points(chart) and chart.type not in _OF_A_CLOUD:
        facts |= {*_among_series(chart), Claim("spans", "")}
        facts |= set(true_facts(chart)) if chart.has_lines and has_figcap_facts(chart) else set()
    if plotted := _as_scatter(chart):
        facts |= set(_of_cloud(plotted, scope))
    return {fact._replace(series=scope) for fact in facts}


def points_of(chart: Chart, scope: str | None) -> dict[str, float]:
    """The values that are compared within a scope, by their labels and in their order."""
    if chart.type in _OF_A_CLOUD:
        return {}
    if compares_points(chart) and not chart.categories:
        return {series.label: series.values[0] for series in chart.series} if scope is None else {}
    table = _table(chart)
    if scope is None:
        if len(chart.categories) == 1:
            return points_of(chart, chart.categories[0])
        return table[chart.labels[0]] if len(table) == 1 and chart.categories else {}
    if scope == TOTAL:
        return {place: sum(own.get(place, 0) for own in table.values()) for place in chart.places}
    return table.get(scope) or {label: own[scope] for label, own in table.items() if scope in own}


def values_of(chart: Chart, claim: Claim) -> dict[str, Values]:
    """For each subject that the claim might have had."""
    relation, points = claim.relation, points_of(chart, claim.series)
    if not claim.subject:
        return {"": values} if (values := _ends(chart, claim, list(points.values()))) else {}
    if claim.series is None and not points:  # Of a whole series, it is the point that the claim is about.
        pick = min if relation == "lowest_value" else max
        at_end = relation in ("ends_highest", "ends_lowest")
        points = {each.label: each.values[-1] if at_end else pick(each.values) for each in chart.series}
    return {label: Values(value, points.get(claim.object or "")) for label, value in points.items()}


def rank_correlation(x: Sequence[float], y: Sequence[float]) -> float:
    """Spearman's, which a logarithmic axis does not change."""
    ranks = [np.searchsorted(np.sort(v), v) + np.searchsorted(np.sort(v), v, "right") for v in (x, y)]
    return float(np.corrcoef(ranks)[0, 1]) if len(x) > 2 and all(map(np.ptp, ranks)) else 0.0


def _table(chart: Chart) -> dict[str, dict[str, float]]:
    names = dict(zip(chart.x or range(len(chart.places)), chart.places, strict=False))
    return {
        each.label: {names[x]: value for x, value in zip(each.x or names, each.values, strict=False)}
        for each in chart.series
    }


def _of_points(points: dict[str, float]) -> Iterator[Claim]:
    if not points:
        return
    yield from true_facts(Chart("vertical_bar", [Series(label, [value]) for label, value in points.items()]))
    values = list(points.values())
    second = sorted(values)[-2:-1]
    yield from (Claim("second_highest", label) for label, value in points.items() if value in second)
    # A chart prints rounded numbers, so what it shows as a tie may not quite be one.
    margin = MARGIN * (max(0, *values) - min(0, *values))
    ties: dict[Relation, float] = {"tied_maximum": max(values), "tied_minimum": min(values)}
    for relation, extreme in ties.items():
        level = [Claim(relation, label) for label, value in points.items() if abs(value - extreme) <= margin]
        yield from level if len(level) > 1 else ()
    yield from (Claim("equals", label) for label in points)
    yield Claim("spans", "")
    if values[0] != values[-1]:
        yield Claim("rises" if values[0] < values[-1] else "falls", "")


def _among_series(chart: Chart) -> Iterator[Claim]:
    table = _table(chart)
    columns = [{label: own[at] for label, own in table.items() if at in own} for at in chart.places]
    columns = [column for column in columns if column]
    values = [value for column in columns for value in column.values()]
    ranks: dict[Relation, float] = {"highest_value": max(values), "lowest_value": min(values)}
    last: dict[Relation, float] = {
        "ends_highest": max(columns[-1].values()),
        "ends_lowest": min(columns[-1].values()),
    }
    for label, own in table.items():
        yield from (Claim(relation, label) for relation, value in ranks.items() if value in own.values())
        yield from (Claim(relation, label) for relation in last if columns[-1].get(label) == last[relation])
        leads = [column.get(label) == max(column.values()) for column in columns]
        yield from [Claim("always_highest", label)] * all(leads)
        yield from [Claim("mostly_highest", label)] * (2 * sum(leads) > len(leads))
    for one, other in permutations(table, 2):
        gaps = [column[one] - column[other] for column in columns if one in column and other in column]
        if gaps and min(gaps) > 0:
            yield from (Claim("greater", one, other), Claim("less", other, one))
        elif gaps and gaps[0] < 0 < gaps[-1]:
            yield Claim("overtakes", one, other)


def _as_scatter(chart: Chart) -> Chart | None:
    """The points of lines along a numbered axis are correlated, and reach along it, as any others."""
    if not chart.has_lines:
        return None
    table = {"": points_of(chart, None)} if compares_points(chart) else _table(chart)
    try:
        series = [Series(name, list(own.values()), list(map(float, own))) for name, own in table.items()]
    except ValueError:
        return None
    return Chart("scatter", series)


def _cloud(chart: Chart, scope: str | None) -> list[Series]:
    return [series for series in chart.series if scope in (None, series.label)]


def _of_cloud(chart: Chart, scope: str | None) -> Iterator[Claim]:
    if not (series := _cloud(chart, scope)):
        return
    yield from (Claim("spans", ""), Claim("x_spans", ""))
    if chart.type == "histogram":
        yield Claim("mode", "")
        return
    x, y = [x for each in series for x in each.x or chart.x], [y for each in series for y in each.values]
    correlation = rank_correlation(x, y)
    direction: Relation = "positive_correlation" if correlation > 0 else "negative_correlation"
    yield Claim(direction if abs(correlation) >= CORRELATED else "no_correlation", "")


def _ends(chart: Chart, claim: Claim, points: list[float]) -> Values | None:
    """The two numbers of a claim about a whole scope."""
    if claim.relation in ("rises", "falls"):
        return Values(points[0], points[-1]) if points else None
    series = _cloud(chart, claim.series)
    if claim.relation == "spans":
        numbers = points or [value for each in series for value in each.values]
    elif chart.type == "histogram":
        bins = [(n, *(each.x or chart.x)[at : at + 2]) for each in series for at, n in enumerate(each.values)]
        numbers = [edge for count, *edges in bins if count for edge in edges]
        if claim.relation == "mode" and numbers:
            _, low, high = max(bins)
            return Values(low, high, MARGIN * (max(numbers) - min(numbers)))
    else:
        numbers = [x for each in _cloud(_as_scatter(chart) or chart, claim.series) for x in each.x or chart.x]
    return Values(min(numbers), max(numbers), MARGIN * (max(numbers) - min(numbers))) if numbers else None
