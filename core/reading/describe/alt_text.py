"""Chooses what to say of a chart that was read, and says it in the grammar's words."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from ...charts import grammar
from ...charts.chart import Relation
from ..table import Reading
from .claims import SURE, Finding, SeriesPoints, has_several_series, line_findings
from .lead import leads, listings, some_labels

ENOUGH = 2
"""With fewer claims, a caption is partial."""
_STEADY = 0.6
"""The correlation of value with time from which a course is a trend."""
_MOST_SERIES_TOLD = 3
_YEAR = re.compile(r"\D{0,3}(1[5-9]\d\d|2[01]\d\d)(?!\d).*")
_LINE_EXTRAS: tuple[tuple[Relation, ...], ...] = (
    ("max_area", "min_area"),
    ("greater", "intersects"),
    ("roughest", "smoothest"),
)
_PLAINER: dict[Relation, int] = dict.fromkeys(
    ("max_area", "min_area", "intersects", "smoothest", "roughest"), 1
)
"""Where the grammar's second wording reads better than its first."""


class Sentence(NamedTuple):
    text: str
    findings: tuple[Finding, ...] = ()


class AltText(NamedTuple):
    sentences: list[Sentence]
    """The most important first."""
    shortfall: str | None
    """Why it says little, if it does."""

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)

    @property
    def findings(self) -> list[Finding]:
        return [finding for sentence in self.sentences for finding in sentence.findings]


def alt_text(reading: Reading, max_chars: int | None = None) -> AltText:
    """Within `max_chars`, by dropping sentences from the end. The first is shortened only if it must be."""
    if reading.confidence < SURE:  # Not even its type is certain.
        reading = Reading(None, reading.confidence, reading.plot, series=reading.series, title=reading.title)
    openings, body = list(leads(reading)), list(_body(reading))
    whole = AltText([Sentence(openings[0]), *body], None)
    whole = whole._replace(shortfall=_shortfall(reading, len(whole.findings)))
    if max_chars is None:
        return whole
    opening = next((text for text in openings if len(text) <= max_chars), None)
    if opening is None:
        return AltText([], f"no sentence fits in {max_chars} characters")
    cut = whole._replace(sentences=[Sentence(opening), *body])
    while len(cut.text) > max_chars:
        cut.sentences.pop()
    return cut


def _shortfall(reading: Reading, claims: int) -> str | None:
    if reading.type is None:
        return "it is not a bar, pie or line chart that can be read"
    if reading.arrangement != "single":
        return f"of {reading.arrangement} bars, only a part is told"
    return None if claims >= ENOUGH else "too little of it could be read for certain"


def _body(reading: Reading) -> Iterator[Sentence]:
    if reading.type is None or not reading.marks:
        told: list[Sentence] = []
    elif not has_several_series(reading):
        told = list(_of_points(reading)) if reading.arrangement == "single" else []
    elif reading.type in ("line", "dot_line"):
        told = [*_of_lines(line_findings(reading)), *_categories(reading, "range")]
    else:
        told = [*_of_groups(reading), *_categories(reading, "list", "counted range")]
    yield from told
    if not told and (reading.type is None or ":" not in next(leads(reading))):
        names = [trace.name for trace in reading.series] + [mark.label for mark in reading.marks]
        yield from (Sentence(text) for text in [some_labels(names)] if text)


def _of_points(reading: Reading) -> Iterator[Sentence]:
    points, one_line = SeriesPoints(reading), reading.type in ("line", "dot_line")
    extremes = _extremes(points.extremes(), "maximum", "minimum", wording=int(one_line))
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
    yield from map(_plain, comparisons)


def _extremes(findings: Iterable[Finding], *relations: Relation, wording: int = 0) -> list[Sentence]:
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
                yield _plain(finding)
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


def _of_lines(findings: list[Finding]) -> Iterator[Sentence]:
    told = _extremes(findings, "highest_value", "lowest_value")
    surest = sorted(findings, key=lambda finding: (-round(finding.confidence, 2), finding.claim))
    for relations in _LINE_EXTRAS:
        first = next(
            (each for relation in relations for each in surest if each.claim.relation == relation), None
        )
        told += [_plain(first)] if first else []
    said = [finding for sentence in told for finding in sentence.findings]
    pairs = {frozenset(finding.claim[1:3]) for finding in said if finding.claim.object}
    spare = (each for each in surest if each not in said and frozenset(each.claim[1:3]) not in pairs)
    useful = (each for each in spare if each.claim.relation != "less")
    yield from [*told, *map(_plain, islice(useful, max(ENOUGH - len(said), 0)))]


def _of_groups(reading: Reading) -> Iterator[Sentence]:
    """A stacked bar's parts have no common baseline, and little room, so they are not compared."""
    if reading.arrangement != "stacked" and reading.type != "pie":
        told = (
            _extremes(SeriesPoints(reading, each).extremes(), "maximum", "minimum")
            for each in range(len(reading.series))
        )
        yield from islice((sentence for sentences in told for sentence in sentences), _MOST_SERIES_TOLD)


def _categories(reading: Reading, *forms: str) -> Iterator[Sentence]:
    """Those of the series that has the most marks."""
    series = [[mark for mark in reading.marks if mark.series == each] for each in range(len(reading.series))]
    fullest = max(range(len(series)), key=lambda each: len(series[each]))
    whole = reading.series[fullest].whole * reading.confidence
    told = listings([mark.label for mark in series[fullest]], whole)
    yield from islice(
        (Sentence(grammar.CATEGORIES[form].format(**slots)) for form, slots in told if form in forms), 1
    )


def _plain(finding: Finding) -> Sentence:
    template = grammar.CLAIMS[finding.claim.relation][_PLAINER.get(finding.claim.relation, 0)]
    return Sentence(template.format(**finding.claim._asdict()), (finding._replace(amount=None),))
