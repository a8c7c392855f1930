"""A caption held against its chart's data."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .amounts import Amount
from .chart import VALUE, Chart, Claim, Relation
from .facts import compares_points, is_grouped, true_facts
from .grammar import mark_names
from .parser import Listing, Said, parse

# A bar has one value, so the bar that "has the lowest value" is the minimum.
_SAID_OF_POINTS: dict[Relation, Relation] = {"lowest_value": "minimum", "highest_value": "maximum"}


class Checked(NamedTuple):
    claim: Claim
    true: bool
    chance: float
    """How often the claim would be true with its labels drawn at random from the chart's."""
    amount: Amount | None = None
    """With one, what is checked is that the claim's subject has this value."""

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
        self._facts = set(true_facts(chart))
        self._holders = Counter((fact.relation, fact.series) for fact in self._facts)

    def check(self, caption: str) -> Verdict:
        said = parse(caption, [*self._labels, *self._chart.categories])
        claims = [self._checked(claim) for claim in self._distinct(said.claims)]
        amounts = [self._checked_amount(*stated) for stated in dict.fromkeys(said.amounts)]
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
        # One line is a line chart, with or without dots.
        types = {chart.type, "line"} if chart.has_lines and compares_points(chart) else {chart.type}
        arrangement = "single" if not is_grouped(chart) else "stacked" if chart.stacked else "grouped"
        return (
            set(said.types) <= types
            and set(said.marks) <= set(mark_names(chart))
            and set(said.arrangements) <= {arrangement}
        )

    def _other_statements(self, said: Said) -> Iterator[bool]:
        chart = self._chart
        yield from (_describes(Listing(None, labels, None), self._labels) for labels in said.lists)
        yield from (_describes(Listing(None, None, ends), self._labels) for ends in said.ends)
        places = chart.categories or [f"{x:g}" for x in chart.x]
        yield from (_describes(listing, places) for listing in said.categories)
        yield set(said.some) <= {*self._labels, *chart.categories}
        yield from (Claim(trend, self._labels[0], self._labels[-1]) in self._facts for trend in said.trends)

    def _distinct(self, claims: Iterable[Claim]) -> Iterable[Claim]:
        first: dict[object, Claim] = {}
        for claim in claims:
            claim = claim._replace(relation=self._synonyms.get(claim.relation, claim.relation))
            first.setdefault(_meaning(claim, len(self._labels)), claim)
        return first.values()

    def _checked(self, claim: Claim) -> Checked:
        labels = len(self._chart.categories if claim.series else self._labels)
        draws = labels if claim.object is None else labels * (labels - 1)
        holders = self._holders[claim.relation, claim.series]
        return Checked(claim, claim in self._facts, holders / max(draws, 1))

    def _checked_amount(self, claim: Claim, amount: Amount) -> Checked:
        """Of a line, the value is that of the point which the claim is about."""
        chart = self._chart
        if claim.series in self._labels and is_grouped(chart):
            chart = chart.alone(chart.series[self._labels.index(claim.series)])
        elif claim.series or is_grouped(chart):
            return Checked(claim, False, 0.0, amount)
        pick = min if claim.relation == "lowest_value" else max
        values = {series.label: pick(series.values) for series in chart.series}
        whole = sum(values.values()) if chart.type == "pie" else None
        fitting = [label for label, value in values.items() if amount.fits(value, whole)]
        return Checked(claim, claim.subject in fitting, len(fitting) / len(values), amount)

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
