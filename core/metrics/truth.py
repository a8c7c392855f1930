"""Fact scores: how much of what a caption says of a chart is true. Also as rewards for training."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..charts.chart import FIGCAP_RELATIONS, VALUE, Chart
from ..errors import InputError
from .arguments import as_captions, as_list
from .corpus import Corpus
from .measure import Measure
from .metric import Metric
from .ngrams import Floats

if TYPE_CHECKING:
    from ..charts.verdict import Verdict

CLAIMS_PER_CAPTION = "Claims_per_caption"
"""The one score that is a count, and so is never shown × 100."""
BESIDE_CHANCE = {"all": ("Claims_true", "Claims_chance")} | {
    kind: (f"Claims_true_{kind}", f"Claims_chance_{kind}") for kind in (*FIGCAP_RELATIONS, VALUE)
}
"""For all claims and each of FigCAP's relations, the names of its share of true claims and its chance."""
BREAKDOWN = frozenset(name for names in BESIDE_CHANCE.values() for name in names) - {"Claims_true"}
"""The scores that belong in a table of their own, and not in a system's row."""

_ENOUGH_CLAIMS = 4
_MOST_CLAIMS = 6
_MOST_COMPARISONS = 2


class FactScores(Metric):
    names = (
        *("Type_true", "Count_true", "Labels_F1", "Claims_true", CLAIMS_PER_CAPTION, "Nothing_false"),
        *(name for names in BESIDE_CHANCE.values() for name in names if name in BREAKDOWN),
    )
    needs = ("chart",)

    def measure(self, captions: Sequence[str], corpus: Corpus) -> list[Measure]:
        from ..charts.parser import parse

        measures = fact_scores(captions, corpus.charts)
        pairs = zip(captions, corpus.charts, strict=True)
        unread = [not parse(caption, chart.labels).says_anything for caption, chart in pairs if chart]
        # Or scores near 0 would pass for a finding about true captions that are worded otherwise.
        if sum(unread) > len(unread) / 2:
            corpus.progress.warn(
                f"In {sum(unread):,} of {len(unread):,} captions no sentence is worded as generated "
                "references are, so the fact scores count them as false. They need that wording, with its "
                "punctuation."
            )
        return measures


def fact_scores(captions: Sequence[str], charts: Sequence[Chart | None]) -> list[Measure]:
    """Each caption against the chart at the same place. Those without one count in no score."""
    captions, charts = _paired(captions, charts)
    captioned = np.full((len(captions), 5), np.nan)
    # For all claims and then for each relation: how many were made, were true, and would be by chance.
    tallies = np.zeros((len(captions), len(BESIDE_CHANCE), 3))
    rows = {name: row for row, name in enumerate(BESIDE_CHANCE)}
    for image, verdict in _verdicts(captions, charts):
        opening = verdict.type_true, verdict.count_true, verdict.labels_f1
        captioned[image] = *opening, len(verdict.claims), verdict.nothing_false
        tallies[image, 0, 0] = verdict.unparsed
        for checked in verdict.claims:
            tallies[image, rows.get(checked.kind, 0)] += 1, checked.true, checked.chance
    tallies[:, 0] += tallies[:, 1:].sum(axis=1)
    types, counts, labels, claims, nothing_false = captioned.T
    shares = [
        Measure.ratio(name, tallies[:, row, column], tallies[:, row, 0])
        for row, names in enumerate(BESIDE_CHANCE.values())
        for column, name in enumerate(names, 1)
    ]
    return [
        Measure.mean("Type_true", types),
        Measure.mean("Count_true", counts),
        Measure.mean("Labels_F1", labels),
        shares[0],
        Measure.mean(CLAIMS_PER_CAPTION, claims),
        Measure.mean("Nothing_false", nothing_false),
        *shares[1:],
    ]


def fact_rewards(captions: Sequence[str], charts: Sequence[Chart]) -> dict[str, Floats]:
    """For each caption, from 0 to 1: "labels", the F1 of those it lists, and "claims"."""
    captions, charts = _paired(captions, charts)
    if not all(charts):
        raise InputError("A reward needs a chart for every caption, and `charts` holds None.")
    claims, labels = np.zeros(len(captions)), np.zeros(len(captions))
    for image, verdict in _verdicts(captions, charts):
        claims[image] = _claims_reward(verdict, len(charts[image].series))
        labels[image] = verdict.labels_f1
    return {"claims": claims, "labels": labels}


def _claims_reward(verdict: "Verdict", labels: int) -> float:
    """Coverage times precision, so that neither silence nor padding pays.

    Full coverage takes four true claims, or three of two labels. Comparisons give two at most, since
    they are the easiest to guess and one extreme implies many. Tied extremes and the two medians give one.
    Precision is lowered by false claims, and whatever is unparsed, repeated, or beyond the longest reference.
    """
    true = [checked.claim for checked in verdict.claims if checked.true and not checked.amount]
    if not true:
        return 0.0
    extremes = {claim.relation.replace("high_median", "low_median") for claim in true if claim.object is None}
    comparisons = min(sum(claim.object is not None for claim in true), _MOST_COMPARISONS)
    coverage = min((len(extremes) + comparisons) / min(_ENOUGH_CLAIMS, labels + 1), 1.0)
    said = len(verdict.claims) + verdict.unparsed + verdict.repeats
    return coverage * min(len(true), _MOST_CLAIMS) / said


def _paired(captions: Sequence[str], charts: Sequence[Chart | None]) -> tuple[list[str], list[Any]]:
    captions, charts = as_captions(captions), as_list(charts, "charts", "Charts")
    if len(captions) != len(charts):
        raise InputError(f"{len(captions):,} captions do not pair with {len(charts):,} charts.")
    for chart in charts:
        if not isinstance(chart, Chart | None):
            raise InputError(f"`charts` must hold Charts, and one is of type {type(chart).__name__}.")
    return captions, charts


def _verdicts(captions: Sequence[str], charts: Sequence[Chart | None]) -> Iterator[tuple[int, "Verdict"]]:
    from ..charts.facts import defect
    from ..charts.verdict import Checker  # Scoring photographs has no use for the grammar.

    # Training draws several captions of a chart, and they share its facts.
    places: dict[int, list[int]] = {}
    for image, chart in enumerate(charts):
        places.setdefault(id(chart), []).append(image)
    for images in places.values():
        if chart := charts[images[0]]:
            if cause := defect(chart):
                raise InputError(f"The chart at place {images[0]:,} cannot be checked: {cause}.")
            checker = Checker(chart)
            yield from ((image, checker.check(captions[image])) for image in images)
