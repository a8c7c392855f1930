"""What is said of one line, or of several."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from ....charts.chart import Relation
from ...describe.claims import Finding, Sentence, line_findings
from ...describe.sentences import ENOUGH, categories_of, extremes_of, of_points, plainly
from ...kind import usual_name
from ...table import Reading

_LINE_EXTRAS: tuple[tuple[Relation, ...], ...] = (
    ("max_area", "min_area"),
    ("greater", "intersects"),
    ("roughest", "smoothest"),
)


def name_lines(reading: Reading) -> str:
    """One line is a line chart, with or without dots."""
    return usual_name(replace(reading, type="line") if len(reading.series) == 1 else reading)


def leads_of_line(reading: Reading) -> tuple[str, ...]:
    """Where a line runs straight, only its labels tell how many points it has."""
    countable = all(mark.label and mark.label.printed for mark in reading.marks)
    return ("list", "counted range", "range", "count") if countable else ("range",)


def describe_lines(reading: Reading) -> list[Sentence]:
    if len(reading.series) == 1:
        return list(of_points(reading, one_line=True))
    return [*_of_lines(line_findings(reading)), *categories_of(reading, "range")]


def _of_lines(findings: list[Finding]) -> Iterator[Sentence]:
    told = extremes_of(findings, "highest_value", "lowest_value")
    surest = sorted(findings, key=lambda finding: (-round(finding.confidence, 2), finding.claim))
    for relations in _LINE_EXTRAS:
        fitting = [each for relation in relations for each in surest if each.claim.relation == relation]
        told += map(plainly, fitting[:1])
    said = [finding for sentence in told for finding in sentence.findings]
    pairs = {frozenset(finding.claim[1:3]) for finding in said if finding.claim.object}
    spare = (each for each in surest if each not in said and frozenset(each.claim[1:3]) not in pairs)
    useful = (each for each in spare if each.claim.relation != "less")
    yield from [*told, *map(plainly, islice(useful, max(ENOUGH - len(said), 0)))]
