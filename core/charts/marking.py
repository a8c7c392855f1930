"""Marks a caption sentence by sentence, as a teacher would: true, or false and why."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..errors import listing
from ..text.labelled import joined
from .chart import Chart, Claim
from .facts import true_facts
from .grammar import KINDS, TYPE_NAMES, mark_names
from .parser import parse
from .verdict import Checker


class MarkedSentence(NamedTuple):
    tokens: slice
    true: bool
    why: str


def mark_sentences(tokens: Sequence[str], chart: Chart) -> list[MarkedSentence]:
    """A label is one token, so a full stop inside it ends no sentence. What cannot be parsed is false."""
    checker, marks = Checker(chart), []
    ends = [place for place, token in enumerate(tokens, 1) if token == "." or place == len(tokens)]
    for start, end in zip([0, *ends], ends, strict=False):
        sentence = joined(tokens[start:end])
        verdict = checker.check(sentence)
        faults = _faults(sentence, [checked.claim for checked in verdict.claims], chart)
        why = "" if verdict.nothing_false else "; ".join(faults) or "this is no statement that can be checked"
        marks.append(MarkedSentence(slice(start, end), verdict.nothing_false, why))
    return marks


def _faults(sentence: str, claims: list[Claim], chart: Chart) -> Iterator[str]:
    said, labels = parse(sentence, chart.labels), chart.labels
    if set(said.types) - {chart.type} or set(said.marks) - set(mark_names(chart)):
        names = [*TYPE_NAMES.get(chart.type, ()), *(name for name in KINDS if KINDS[name][0] == chart.type)]
        yield f"it is {'an' if chart.type == 'area' else 'a'} {names[0].lower()}"
    if set(said.counts) - {len(labels)}:
        yield f"it has {len(labels)}"
    for listed in said.lists:
        if extra := [label for label in listed if label not in labels]:
            yield f"it has no {listing(extra)}"
        if omitted := [label for label in labels if label not in listed]:
            yield f"left out: {listing(omitted)}"
        if len(set(listed)) < len(listed):
            yield "a label is repeated"
    for claim in claims:
        holders = [fact.subject for fact in true_facts(chart) if fact.relation == claim.relation]
        if unknown := [label for label in claim[1:3] if label is not None and label not in labels]:
            yield f"the chart has no {listing(dict.fromkeys(unknown))}"
        elif claim.object is None and holders:
            yield f"that is {listing(holders)}"
        else:
            yield "the data say otherwise"
