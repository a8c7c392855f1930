"""What is said of a scatter plot: which way its points trend, and how far they reach."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

from ....charts import wording
from ....charts.chart import Claim, Relation
from ....charts.scopes import CORRELATED, rank_correlation
from ...describe.claims import SURE, Sentence, if_sure, text_of, trusts
from ...describe.grid import Grid
from ...describe.phrasing import minor, say
from ...describe.sentences import extremes_of
from ...describe.series import of_table
from ...describe.values import range_of
from ...table import Mark, Reading

_FEWEST, _MOST_SERIES = 5, 6
_MOSTLY = 0.6
"""Of a series that is less whole than this, it takes twice as many points to tell."""
_CLEAR = 0.45
"""A correlation that is weaker than this is not worth a reader's notice."""
_A_CLOUD, _SAMPLED = 50, 0.2
"""So many marks are a fair sample of points that merge, and its correlation is off by about this much."""


def describe_scatter(reading: Reading) -> list[Sentence]:
    if not any(mark.x for mark in reading.marks):
        return _over_categories(reading)
    whole = min(trace.whole for trace in reading.series)
    trust = reading.confidence * (reading.all_series >= SURE)
    overall = _correlation(reading.marks, None, trust, whole)
    own = []
    named = trusts([trace.name for trace in reading.series]) if len(reading.series) > 1 else []
    for series, trace in enumerate(reading.series[: min(len(named), _MOST_SERIES)]):
        marks = [mark for mark in reading.marks if mark.series == series]
        own += _correlation(marks, text_of(trace.name), reading.confidence * named[series], trace.whole)
    # A cloud's rim is seen even where its points cannot be told apart.
    seen = max(whole, 0.9 * (len(reading.marks) >= _A_CLOUD))
    across = range_of([mark.x for mark in reading.marks])
    up = range_of([mark.value for mark in reading.marks], reading.unit)
    reach = [
        *if_sure(Claim("x_spans", ""), trust * seen, *across),
        *if_sure(Claim("spans", ""), trust * seen, *up),
    ]
    ranked = []
    if len(reading.series) == 1 and all(mark.label for mark in reading.marks):
        apart = [replace(mark, place=place) for place, mark in enumerate(reading.marks)]
        ranked = extremes_of(Grid(replace(reading, marks=apart)).along(0))
    main, rest = (overall, own) if overall else (own[:2], own[2:])
    return [*main, *ranked, *say(wording.CLOUDS, reach), *minor(rest)]


def _over_categories(reading: Reading) -> list[Sentence]:
    """With one dot of each series in a category they are as bars, though they may stand side by side."""
    places = {text_of(mark.label): mark.place for mark in reading.marks if mark.label}
    if len({(mark.series, mark.label.text) for mark in reading.marks if mark.label}) < len(reading.marks):
        return say(wording.RANGES, Grid(reading).span())
    marks = [replace(mark, place=places[text_of(mark.label)]) for mark in reading.marks]
    return of_table(replace(reading, marks=marks))


def _correlation(marks: Sequence[Mark], scope: str | None, trust: float, whole: float) -> list[Sentence]:
    points = [(mark.x.value, mark.value.value) for mark in marks if mark.x and mark.value]
    if len(points) < (_FEWEST if whole > _MOSTLY else 2 * _FEWEST):
        return []
    x, y = zip(*points, strict=True)
    correlation = rank_correlation(x, y)
    # Points that are nearly level may change their ranks, and a few may lie hidden.
    error = max(0.25 / math.sqrt(len(points)), 0 if whole >= SURE else _SAMPLED)
    confidence = trust * NormalDist(0, error).cdf(abs(abs(correlation) - CORRELATED))
    relation: Relation = "positive_correlation" if correlation > 0 else "negative_correlation"
    if abs(correlation) < _CLEAR:
        relation, confidence = "no_correlation", confidence * whole * (abs(correlation) < CORRELATED / 2)
    return say(wording.CLOUDS, if_sure(Claim(relation, "", None, scope), confidence))
