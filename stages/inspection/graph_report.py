"""What `capt inspect` says of each split's graphs, and why it cannot say the rest."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ...artifacts.dataset import SPLITS
from ...artifacts.graphs import Graphs
from ...artifacts.storage.shards import ShardSet
from ...core.errors import InputError, counted
from ...core.progress import Progress
from ...core.training.recall import RecallEstimate, share
from ..workspace import Workspace
from .graph_recall import RecallCounts, count_recall
from .graph_sources import run_of, sources_of

Facts = dict[str, Any]


def report_graphs(graphs: Graphs, progress: Progress) -> Facts:
    """`splits`, `differences` and `notes`. A figure that cannot be had is left out, and a note says why."""
    notes = []
    if shards := ShardSet.read(graphs.path):
        notes.append(f"These are the earlier graphs. New ones have been begun: {shards}.")
    try:
        run = run_of(graphs.path)
        splits = _splits(graphs, run)
    except InputError as error:
        notes.append(f"No splits and no recall: {error}")
        return {"splits": {"all": _edges(graphs, list(graphs.rows))}, "differences": {}, "notes": notes}
    if lacking := sum(entry.name not in graphs for entry in run.dataset().entries):
        notes.append(f"Left out, for want of a graph: {counted(lacking, 'image')} of {run.path('dataset')}.")

    facts = {split: _edges(graphs, ids) for split, ids in splits.items()}
    train_on = run.settings.model.train_on
    try:
        counts = count_recall(graphs, sources_of(graphs, run), splits, train_on, progress)
    except InputError as error:
        notes.append(f"No recall, and the splits are those of {run.path('dataset')} as it is now: {error}")
        return {"splits": facts, "differences": {}, "notes": notes}

    for split, images in counts.items():
        facts[split] |= _triples(images) if images else {}
        if "recall" not in facts[split]:
            notes.append(f"No recall for {split}: {_why_none(run, split, images)}.")
    measured = {split: images for split, images in counts.items() if "recall" in facts[split]}
    if "val" in train_on:
        notes.append("model.train_on has val, so nothing is held out and no gap can be measured.")
        measured = {}
    return {"splits": facts, "differences": _differences(measured), "notes": notes}


def _splits(graphs: Graphs, run: Workspace) -> dict[str, list[str]]:
    """Images go in the order of the graphs, which is that of the parts on disk."""
    split_of = {entry.name: entry.split for entry in run.dataset().entries}
    splits: dict[str, list[str]] = {split: [] for split in (*SPLITS, "unlisted")}
    for id in graphs.rows:
        splits[split_of.get(id, "unlisted")].append(id)
    return {split: ids for split, ids in splits.items() if ids}


def _edges(graphs: Graphs, ids: Sequence[str]) -> Facts:
    uses = Counter[int]()
    for id in ids:
        uses.update(graphs[id].edges[:, 1].tolist())
    return {
        "images": len(ids),
        "edges per image": uses.total() / max(len(ids), 1),
        "predicates in use": len(uses),
        "predicates known": len(graphs.predicates),
        "edges by predicate": {graphs.predicates[id]: count for id, count in uses.most_common()},
    }


def _triples(images: Sequence[RecallCounts]) -> Facts:
    total = RecallCounts(*map(sum, zip(*images, strict=True)))
    facts: Facts = {
        "triples": total.stated,
        "with an unknown predicate": total.stated - total.known,
        "matching no pair": total.known - total.matched,
        "matching a pair": total.matched,
    }
    if total.matched:
        facts["recall"] = total.by_graph / total.matched
        facts["baseline recall"] = total.by_baseline / total.matched
        facts["recall of all triples"] = total.by_graph / total.stated
    return facts


def _why_none(run: Workspace, split: str, images: Sequence[RecallCounts]) -> str:
    if images:
        stated = any(image.stated for image in images)
        return "no triple matches a pair of regions" if stated else "its captions have no triples"
    if split == "unlisted":
        return f"{run.path('dataset')} does not have these images"
    return (
        "its captions are not parsed" if any(e.captions for e in run.entries(split)) else "it has no captions"
    )


def _differences(splits: Mapping[str, Sequence[RecallCounts]]) -> Facts:
    def recall(split: str, graph: int, baseline: int) -> RecallEstimate:
        """Of a weighted sum of the two, so that their difference is paired by image."""
        parts = [graph * image.by_graph + baseline * image.by_baseline for image in splits[split]]
        return share(parts, [image.matched for image in splits[split]])

    found = {}
    if "val" in splits:
        found["graphs minus baseline, on val"] = recall("val", 1, -1)
        if "train" in splits:
            found["train minus val, graphs"] = recall("train", 1, 0).minus(recall("val", 1, 0))
            found["train minus val, baseline"] = recall("train", 0, 1).minus(recall("val", 0, 1))
    return {name: estimate._asdict() for name, estimate in found.items()}
