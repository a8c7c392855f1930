"""A caption held against its chart's data."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .amounts import Amount
from .chart import EACH, TOTAL, VALUE, Chart, Claim, Relation
from .facts import compares_points, is_grouped
from .grammar import mark_names
from .parser import Listing, Said, parse
from .scopes import facts_within, points_of, values_of

# A bar has one value, so the bar that "has the lowest value" is the minimum.
_SAID_OF_POINTS: dict[Relation, Relation] = {"lowest_value": "minimum", "highest_value": "maximum"}


class Checked(NamedTuple):
    claim: Claim
    true: bool
    chance: float
    """How often the claim would be true with its labels drawn at random from the chart's."""
    amount: Amount | None = None
    """With one, what is checked is that the claim's subject, or its object, has this value."""

    @property
    def kind(self) -> str:
        return VALUE if self.amount else self.claim.relation


@dataclass(frozen=True)
class Verdict:
    type_true: bool
    count_true: bool
    labels_f1: float
    claims: list[Checked]
    """Each claim once, as it was first made, and then each stated value."""
    unparsed: int
    """The distinct sentences that fit no template."""
    repeats: int
    """How often something is said again."""
    nothing_false: bool
    """Also false for a caption that says nothing."""


class Checker:
    """Works out a chart's facts once, for any number of captions."""

    def __init__(self, chart: Chart) -> None:
        self._chart, self._labels = chart, chart.labels
        self._synonyms = _SAID_OF_POINTS if compares_points(chart) else {}
        self._scopes: dict[str | None, tuple[set[Claim], Counter[Relation]]] = {}

    def check(self, caption: str) -> Verdict:
        said = parse(caption, [*self._labels, *self._chart.categories])
        claims = [self._checked(claim) for claim in self._distinct(said.claims)]
        amounts = [
            self._checked_amount(claim, amount, role)
            for role, stated in enumerate((said.amounts, said.object_amounts))
            for claim, amount in dict.fromkeys(stated)
        ]
        unparsed = len({"".join(sentence.casefold().split()) for sentence in said.unparsed})
        no_wrong_type = self._no_wrong_type(said)
        no_wrong_count = set(said.counts) <= {len(self._labels)}
        opening = [statements for statements in (said.types, said.counts, said.lists) if statements]
        repeats = sum(len(statements) - 1 for statements in opening)
        return Verdict(
            type_true=bool(said.types) and no_wrong_type,
            count_true=bool(said.counts) and no_wrong_count,
            labels_f1=self._labels_f1([*said.lists, *map(list, said.ends), said.some]),
            claims=[*claims, *amounts],
            unparsed=unparsed,
            repeats=repeats + len(said.claims) - len(claims) + len(said.unparsed) - unparsed,
            nothing_false=said.says_anything
            and not unparsed
            and all([no_wrong_type, no_wrong_count, *(checked.true for checked in claims + amounts)])
            and all(self._other_statements(said)),
        )

    def _no_wrong_type(self, said: Said) -> bool:
        chart = self._chart
        # In alt text, which also tells the arrangement, a line chart is one with or without dots.
        dotted = chart.type == "dot_line" and (compares_points(chart) or said.arrangements)
        types = {chart.type, "line"} if dotted else {chart.type}
        # Grouped or stacked bars are a bar chart too.
        arrangements = {
            "single": True,
            "grouped": is_grouped(chart) and not chart.stacked and not chart.diverging,
            "stacked": chart.stacked,
            "diverging": chart.diverging,
        }
        return (
            set(said.types) <= types
            and set(said.marks) <= set(mark_names(chart))
            and all(arrangements[each] for each in said.arrangements)
        )

    def _other_statements(self, said: Said) -> Iterator[bool]:
        chart = self._chart
        yield from (_describes(Listing(None, labels, None), self._labels) for labels in said.lists)
        yield from (_describes(Listing(None, None, ends), self._labels) for ends in said.ends)
        yield from (_describes(listing, chart.places) for listing in said.categories)
        yield set(said.some) <= {*self._labels, *chart.categories}
        yield not said.panels

    def _distinct(self, claims: Iterable[Claim]) -> Iterable[Claim]:
        first: dict[object, Claim] = {}
        for claim in claims:
            claim = claim._replace(relation=self._synonyms.get(claim.relation, claim.relation))
            first.setdefault(_meaning(claim, len(self._labels)), claim)
        return first.values()

    def _checked(self, claim: Claim) -> Checked:
        scope = claim.series
        if scope not in self._scopes:
            found = facts_within(self._chart, scope)
            self._scopes[scope] = found, Counter(fact.relation for fact in found)
        facts, holders = self._scopes[scope]
        if scope in (TOTAL, EACH):
            labels = len(self._chart.places)
        else:
            labels = len(points_of(self._chart, scope) if scope else self._labels)
        draws = 1 if not claim.subject else labels if claim.object is None else labels * (labels - 1)
        return Checked(claim, claim in facts, holders[claim.relation] / max(draws, 1))

    def _checked_amount(self, claim: Claim, amount: Amount, role: int) -> Checked:
        """`role` is 0 for the subject's value, and 1 for the object's."""
        values = values_of(self._chart, claim)
        whole = sum(each.subject for each in values.values()) if self._chart.type == "pie" else None
        fitting = [
            label
            for label, each in values.items()
            if (truth := each[role]) is not None and amount.fits(truth, whole, each.leeway)
        ]
        chance = len(fitting) / len(values) if values and claim.subject and not role else 0.0
        return Checked(claim, claim.subject in fitting, chance, amount)

    def _labels_f1(self, lists: list[list[str]]) -> float:
        """A label that one list has twice is right once and wrong once."""
        listed: Counter[str] = Counter()
        for labels in lists:
            listed |= Counter(labels)
        right = (listed & Counter(self._labels)).total()
        return 2 * right / (listed.total() + len(self._labels)) if right else 0.0


def _describes(listing: Listing, labels: list[str]) -> bool:
    return (
        listing.number in (None, len(labels))
        and (listing.labels is None or sorted(listing.labels) == sorted(labels))
        and (listing.ends is None or set(listing.ends) == {*labels[:1], *labels[-1:]})
    )


def _meaning(claim: Claim, labels: int) -> object:
    """The same for claims that say the same."""
    if claim.relation == "high_median" and labels % 2:
        return claim._replace(relation="low_median")
    if claim.relation == "greater":
        return claim._replace(relation="less", subject=claim.object or "", object=claim.subject)
    if claim.relation == "intersects":
        return frozenset([claim.subject, claim.object])
    return claim
