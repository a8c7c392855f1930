"""The sentences from which each kind of chart makes up its description, in the grammar's words."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from ...charts import grammar
from ...charts.chart import Relation
from ..table import Reading
from .claims import Finding, Sentence, SeriesPoints
from .lead import listings

ENOUGH = 2
"""With fewer claims, a caption is partial."""
_STEADY = 0.6
"""The correlation of value with time from which a course is a trend."""
_YEAR = re.compile(r"\D{0,3}(1[5-9]\d\d|2[01]\d\d)(?!\d).*")
_PLAINER: dict[Relation, int] = dict.fromkeys(
    ("max_area", "min_area", "intersects", "smoothest", "roughest"), 1
)
"""Where the grammar's second wording reads better than its first."""


def of_points(reading: Reading, one_line: bool = False) -> Iterator[Sentence]:
    """Of a single series. Points that are joined in `one_line` have a course, whatever their labels."""
    points = SeriesPoints(reading)
    extremes = extremes_of(points.extremes(), "maximum", "minimum", wording=int(one_line))
    told = [*extremes, *_trend(points, one_line)]
    yield from told
    findings = [finding for sentence in told for finding in sentence.findings]
    named = [label for finding in findings for label in finding.claim[1:3] if label]
    # What is compared with an extreme is no news, unless there is little else to say.
    wanted = max(ENOUGH - len(findings), 0 if one_line or len(findings) > ENOUGH else 1)
    comparisons = list(islice(points.comparisons(without=named), wanted))
    if len(findings) + len(comparisons) < ENOUGH:
        said = {frozenset(finding.claim[1:3]) for finding in findings + comparisons}
        others = (each for each in points.neighbours() if frozenset(each.claim[1:3]) not in said)
        comparisons += islice(others, ENOUGH - len(findings) - len(comparisons))
    yield from map(plainly, comparisons)


def extremes_of(findings: Iterable[Finding], *relations: Relation, wording: int = 0) -> list[Sentence]:
    """One sentence for the two, with their values."""
    by_relation = {finding.claim.relation: finding for finding in findings}
    found = tuple(by_relation[relation] for relation in relations if relation in by_relation)
    if not found:
        return []
    slots: dict[str, str] = {}
    for finding, (label, value) in zip(found, grammar.SUBJECTS, strict=False):
        at = f"{',' * wording} at {finding.amount.text}" if finding.amount else ""
        slots |= {label: finding.claim.subject, value: at}
    text = grammar.WITH_VALUES[tuple(finding.claim.relation for finding in found)][wording].format(**slots)
    series = found[0].claim.series
    return [Sentence((grammar.IN_SERIES.format(series=series) if series else "") + text, found)]


def _trend(points: SeriesPoints, one_line: bool) -> Iterator[Sentence]:
    places = _in_order_of_years(points) or (list(range(len(points.marks))) if one_line else [])
    if len(places) < 3:
        return
    course = points.course(places)
    steady: Relation | None = None if abs(course) < _STEADY else "less" if course > 0 else "greater"
    named = [place for place in places if place in points.named()]
    # "Overall" needs nearly the whole axis between the two labels.
    if named and abs(named[-1] - named[0]) >= 0.8 * (len(places) - 1):
        for finding in points.compared(named[0], named[-1]):
            if finding.claim.relation == steady:
                yield Sentence(grammar.TRENDS[steady].format(**finding.claim._asdict()), (finding,))
            elif one_line:
                yield plainly(finding)
    elif one_line and places[0] == 0 and steady and points.ends() == steady:
        yield Sentence(grammar.UNNAMED_TRENDS[steady])


def _in_order_of_years(points: SeriesPoints) -> list[int]:
    """Bars have a trend only along time. Empty unless their labels are years that all rise or all fall."""
    labels = [mark.label.text for mark in points.marks if mark.label]
    years = [int(match[1]) for label in labels if (match := _YEAR.fullmatch(label))]
    steps = {(after > before) - (after < before) for before, after in pairwise(years)}
    if len(years) < len(labels) or steps not in ({1}, {-1}):
        return []
    return list(range(len(points.marks)))[:: steps.pop()]


def categories_of(reading: Reading, *forms: str) -> Iterator[Sentence]:
    """Those of the series that has the most marks."""
    series = [[mark for mark in reading.marks if mark.series == each] for each in range(len(reading.series))]
    fullest = max(range(len(series)), key=lambda each: len(series[each]))
    whole = reading.series[fullest].whole * reading.confidence
    told = listings([mark.label for mark in series[fullest]], whole)
    fitting = (Sentence(grammar.CATEGORIES[form].format(**slots)) for form, slots in told if form in forms)
    yield from islice(fitting, 1)


def plainly(finding: Finding) -> Sentence:
    template = grammar.CLAIMS[finding.claim.relation][_PLAINER.get(finding.claim.relation, 0)]
    return Sentence(template.format(**finding.claim._asdict()), (finding._replace(amount=None),))
