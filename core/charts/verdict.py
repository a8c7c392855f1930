"""A caption held against its chart's data."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from .chart import Chart, Claim, Relation
from .facts import compares_points, true_facts
from .grammar import MARK_NAMES
from .parser import parse

# A bar has one value, so the bar that "has the lowest value" is the minimum.
_SAID_OF_POINTS: dict[Relation, Relation] = {"lowest_value": "minimum", "highest_value": "maximum"}


class Checked(NamedTuple):
    claim: Claim
    true: bool
    chance: float
    """How often the claim would be true with its labels drawn at random from the chart's."""


@dataclass(frozen=True)
class Verdict:
    type_true: bool
    count_true: bool
    labels_f1: float
    claims: list[Checked]
    """Each claim once, as it was first made."""
    unparsed: int
    """The distinct sentences that fit no template."""
    repeats: int
    """How often something is said again."""
    nothing_false: bool
    """Also false for a caption that says nothing."""


class Checker:
    """Works out a chart's facts once, for any number of captions."""

    def __init__(self, chart: Chart) -> None:
        self._type, self._labels = chart.type, chart.labels
        self._synonyms = _SAID_OF_POINTS if compares_points(chart) else {}
        self._facts = set(true_facts(chart))
        self._holders = Counter(fact.relation for fact in self._facts)

    def check(self, caption: str) -> Verdict:
        said = parse(caption, self._labels)
        claims = [self._checked(claim) for claim in self._distinct(said.claims)]
        unparsed = len({"".join(sentence.casefold().split()) for sentence in said.unparsed})
        no_wrong_type = set(said.types) <= {self._type} and set(said.marks) <= set(MARK_NAMES[self._type])
        no_wrong_count = set(said.counts) <= {len(self._labels)}
        no_wrong_list = all(sorted(labels) == sorted(self._labels) for labels in said.lists)
        opening = [statements for statements in (said.types, said.counts, said.lists) if statements]
        repeats = sum(len(statements) - 1 for statements in opening)
        return Verdict(
            type_true=bool(said.types) and no_wrong_type,
            count_true=bool(said.counts) and no_wrong_count,
            labels_f1=self._labels_f1(said.lists),
            claims=claims,
            unparsed=unparsed,
            repeats=repeats + len(said.claims) - len(claims) + len(said.unparsed) - unparsed,
            nothing_false=said.says_anything
            and not unparsed
            and all([no_wrong_type, no_wrong_count, no_wrong_list, *(claim.true for claim in claims)]),
        )

    def _distinct(self, claims: Iterable[Claim]) -> Iterable[Claim]:
        first: dict[object, Claim] = {}
        for claim in claims:
            claim = claim._replace(relation=self._synonyms.get(claim.relation, claim.relation))
            first.setdefault(_meaning(claim, len(self._labels)), claim)
        return first.values()

    def _checked(self, claim: Claim) -> Checked:
        labels = len(self._labels)
        draws = labels if claim.object is None else labels * (labels - 1)
        return Checked(claim, claim in self._facts, self._holders[claim.relation] / max(draws, 1))

    def _labels_f1(self, lists: list[list[str]]) -> float:
        """A label that one list has twice is right once and wrong once."""
        listed: Counter[str] = Counter()
        for labels in lists:
            listed |= Counter(labels)
        right = (listed & Counter(self._labels)).total()
        return 2 * right / (listed.total() + len(self._labels)) if right else 0.0


def _meaning(claim: Claim, labels: int) -> object:
    """The same for claims that say the same."""
    if claim.relation == "high_median" and labels % 2:
        return claim._replace(relation="low_median")
    if claim.relation == "greater":
        return "less", claim.object, claim.subject
    if claim.relation == "intersects":
        return frozenset([claim.subject, claim.object])
    return claim
