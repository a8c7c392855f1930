"""Counts the captions' triples that graphs recall, and that the baseline does, one image at a time."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ...artifacts.graphs import Graphs
from ...core.models.detector.naming import noun_probabilities
from ...core.progress import Progress
from ...core.training.bags import Bag, BagMaker
from ...core.training.name_baseline import NameBaseline
from ...core.training.recall import recalled
from .graph_sources import Sources


class RecallCounts(NamedTuple):
    """Of one image's distinct triples."""

    stated: int
    known: int
    """Those with a predicate that the detector knows."""
    matched: int
    """Those of them that match a pair of regions."""
    by_graph: int
    by_baseline: int


class _Stated(NamedTuple):
    triples: int
    bags: list[Bag]


def count_recall(
    graphs: Graphs,
    sources: Sources,
    splits: Mapping[str, Sequence[str]],
    train_on: Collection[str],
    progress: Progress,
) -> dict[str, list[RecallCounts]]:
    """For each split, its images that have parsed captions. Features are read once; only bags are kept."""
    card, weights, parsed = sources.detector.card, sources.detector.weights(), sources.triples.images
    maker = BagMaker(
        {predicate: id for id, predicate in enumerate(card.predicates)},
        {noun: id for id, noun in enumerate(card.nouns)},
        sources.triples.lexicon,
        frozenset(card.classes),
    )
    baseline = NameBaseline(len(graphs.names), len(graphs.predicates))
    split_of = {id: split for split, ids in splits.items() for id in ids if parsed.get(id)}
    stated: dict[str, _Stated] = {}
    with progress.task("match triples", len(split_of), "images") as advance:
        for id, split in split_of.items():
            regions = sources.features[id]
            triples = dict.fromkeys(triple for parse in parsed[id] for triple in parse.triples)
            bags = maker(triples, regions.classes, noun_probabilities(weights, regions.features))
            stated[id] = _Stated(len(triples), bags)
            if split in train_on:
                baseline.learn(graphs[id].names, bags)
            advance(1)

    counts: dict[str, list[RecallCounts]] = {split: [] for split in splits}
    with progress.task("recall", len(split_of), "images") as advance:
        for id, split in split_of.items():
            graph, bags = graphs[id], [bag for bag in stated[id].bags if not bag.empty]
            guessed = baseline.edges(graph.names, len(graph.edges))
            found = recalled(bags, graph.edges), recalled(bags, guessed)
            counts[split].append(RecallCounts(stated[id].triples, len(stated[id].bags), len(bags), *found))
            advance(1)
    return counts
