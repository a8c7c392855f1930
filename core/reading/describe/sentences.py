"""What is said of a single series, with the main point first."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...charts import wording
from ...charts.wording import Form
from .claims import Finding, Sentence
from .order import Order
from .phrasing import claims_in, made_up, minor, say
from .points import Points

_TELLING = 1 / 3
"""A change from start to end that is less than this share of the range is not the main point."""


def of_points(points: Points, order: Order, forms: Sequence[Form] = wording.EXTREMES) -> list[Sentence]:
    told = course_of(points, order) if order.direction else extremes_of(points, forms)
    values = say(wording.VALUES, points.values())
    second = [] if order.direction else say(forms, points.second())
    has_numbers = any(finding.amount for sentence in told for finding in sentence.findings)
    details = values or [*second, *([] if has_numbers else say(wording.RANGES, points.span()))]
    return [
        *made_up(told, sorted(comparisons_of(points), key=lambda each: _repeats(each, told))),
        *minor(details),
    ]


def extremes_of(points: Points, forms: Sequence[Form] = wording.EXTREMES) -> list[Sentence]:
    high, low = points.extreme("maximum"), points.extreme("minimum")
    if high and low:
        return say(forms, [*high, *low])
    top = say(forms, high) or _tie(points.tie("tied_maximum"))
    return [*top, *(say(forms, low) or _tie(points.tie("tied_minimum")))]


def _tie(level: list[Finding]) -> list[Sentence]:
    printed = len({each.amount for each in level}) == 1 and level[0].amount and not level[0].amount.is_rough
    return say(wording.TIES if printed else wording.NEAR_TIES, level)


def course_of(points: Points, order: Order) -> list[Sentence]:
    """The trend, and any peak or low that is not one of its ends."""
    trend = points.trend(order.direction)
    ends = {label for finding in trend for label in finding.claim[1:3]}
    extremes = [*points.extreme("maximum"), *points.extreme("minimum")]
    peaks = wording.PEAKS[order.preposition]
    moved, turns = (
        say(wording.TRENDS, trend),
        say(peaks, [f for f in extremes if f.claim.subject not in ends]),
    )
    if not turns:  # That the ends are the extremes is news only where little else is known.
        bare = [finding._replace(amount=None) for finding in extremes]
        return [*moved, *(say(peaks, bare if moved else extremes) or extremes_of(points))]
    return [*moved, *turns] if has_a_trend(points) else [*turns, *moved]


def has_a_trend(points: Points) -> bool:
    return bool(abs(points.sizes[-1] - points.sizes[0]) >= _TELLING * np.ptp(points.sizes))


def comparisons_of(points: Points, forms: Sequence[Form] = wording.COMPARISONS) -> Iterator[Sentence]:
    for finding in points.comparisons():
        yield from say(forms, [finding])


def _repeats(sentence: Sentence, told: list[Sentence]) -> bool:
    """What is compared with an extreme is no news."""
    labels, named = ({label for c in claims_in(each) for label in c[1:3]} for each in ([sentence], told))
    return bool(labels & named)
