"""What an artifact holds, as plain facts to show."""

import random
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ...artifacts.caption_formats.results import read_results
from ...artifacts.captions import CAPTIONS, read_captions_record
from ...artifacts.checkpoints import (
    CAPTIONER,
    DETECTOR,
    EXPORT,
    STATE,
    open_detector,
    read_state,
)
from ...artifacts.dataset import DATASET, SPLITS, read_dataset
from ...artifacts.features import FEATURES, Features
from ...artifacts.graphs import GRAPHS, Graphs
from ...artifacts.identify import format_of, read_record
from ...artifacts.scores import SCORES, read_scores
from ...artifacts.storage import hdf5
from ...artifacts.storage.record import Record
from ...artifacts.triples import TRIPLES, read_triples, read_triples_record
from ...core.errors import InputError, listing
from ...core.models.detector.retrieval import TripleIndex, without_index
from ...core.pretrained.names import OWN_FILE
from ...core.progress import QUIET, Progress
from ...core.training.state import Epoch, Weights, best_epoch
from .. import pipeline
from ..families.saved import open_model
from ..workspace import Workspace
from .graph_report import report_graphs

Facts = dict[str, Any]
Description = tuple[Record, Facts]

_SAMPLE = 1000
"""Images read from a per-image artifact, so that 100 GB take no longer than 1 GB."""


def describe_artifact(path: Path, progress: Progress = QUIET) -> Facts:
    path = path / OWN_FILE if (path / OWN_FILE).is_file() else path
    name = format_of(path)
    declared = [each.format for each in pipeline.artifacts().values() if each.format.name == name]
    if name not in _DESCRIBERS and not declared:
        raise InputError(f"{path} is not one of capt's artifacts. Give a file such as features.h5 or xe.h5.")
    record, facts = _DESCRIBERS[name](path) if name in _DESCRIBERS else (read_record(path, declared[0]), {})
    if name == GRAPHS.name:
        facts |= report_graphs(Graphs(path), progress)
    head = {"format": record.format, "version": record.version, "digest": record.digest}
    return head | facts | {"settings": record.settings, "inputs": record.inputs}


def _commonest(counts: Counter[str]) -> str:
    return listing((f"{name or '(none)'} {count:,}" for name, count in counts.most_common()), 10)


def _sample(ids: list[str]) -> list[str]:
    return random.Random(0).sample(ids, min(len(ids), _SAMPLE))


def _spread(counts: list[int]) -> str:
    return f"{sum(counts) / len(counts):.1f} (from {min(counts)} to {max(counts)})"


def _dataset(path: Path) -> Description:
    dataset = read_dataset(path)
    splits = {
        split: f"{len(entries):,} images, {sum(len(entry.captions) for entry in entries):,} captions"
        for split in SPLITS
        for entries in [dataset.split(split)]
    }
    boxes = sum(len(entry.boxes) for entry in dataset.entries)
    return dataset.record, {
        "images": len(dataset.entries),
        "folder": str(dataset.root),
        "boxes": boxes,
    } | splits


def _features(path: Path) -> Description:
    features = Features(path)
    features.check_parts()
    counts, classes = [], Counter[str]()
    for id in _sample(list(features.rows)):
        regions = features[id]
        counts.append(len(regions.boxes))
        classes.update(regions.classes)
    return features.record, {
        "images": len(features.rows),
        "parts": f"{len(features.part_sizes):,}, {sum(features.part_sizes.values()) / 1e6:,.1f} MB",
        "width": regions.features.shape[1],
        "map": " x ".join(map(str, regions.map.shape)) if regions.map.size else "none",
        "images sampled": len(counts),
        "regions per image": _spread(counts),
        "classes": _commonest(classes),
        "left out": {image.file: image.reason for image in features.left_out.values()},
    }


def _triples(path: Path) -> Description:
    triples = read_triples(path)
    parses = [parse for image in triples.images.values() for parse in image]
    found = [triple for parse in parses for triple in parse.triples]
    return read_triples_record(path), {
        "captions": len(parses),
        "captions with a triple": sum(bool(parse.triples) for parse in parses),
        "triples": len(found),
        "commonest": _commonest(Counter(" ".join(triple) for triple in found)),
        "predicates": listing(triples.predicates, 10),
        "nouns": listing(triples.nouns, 10),
    }


def _graphs(path: Path) -> Description:
    graphs = Graphs(path)
    graphs.check_parts()
    sample = [graphs[id] for id in _sample(list(graphs.rows))]
    edges = [
        (graphs.names[graph.names[subject]], graphs.predicates[predicate], graphs.names[graph.names[object]])
        for graph in sample
        for subject, predicate, object in graph.edges
    ]
    return graphs.record, {
        "images": len(graphs.rows),
        "images sampled": len(sample),
        "edges per image": _spread([len(graph.edges) for graph in sample]),
        "predicates": _commonest(Counter(edge[1] for edge in edges)),
        "commonest": _commonest(Counter(" ".join(edge) for edge in edges)),
    }


def _training(weights: Weights, history: list[Epoch]) -> Facts:
    best = best_epoch(history) if history else None
    return {
        "weights": sum(array.size for array in weights.values()),
        "best epoch": best and best.number,
        "validation": best.validation if best else {},
        "epochs": {epoch.number: str(epoch) for epoch in history},
    }


def _detector(path: Path) -> Description:
    file = open_detector(path)
    facts: dict[str, object] = {
        "predicates": listing(file.card.predicates, 10),
        "nouns": listing(file.card.nouns, 10),
        "folds": len(file.card.folds),
    }
    weights = file.weights()
    if index := TripleIndex.among(weights):
        facts["index"] = {"training pictures": len(index.pictures), "triples": len(index.triples)}
    facts |= _training(without_index(weights), file.card.history)
    return file.record, facts | {"features": file.card.source}


def _captioner(path: Path) -> Description:
    file = open_model(path)
    facts = {"max length": file.spec.tokenizer.max_length, "shape": file.card.shape}
    facts |= {"graphs": file.card.graph_source} if file.card.graph_source else {}
    return file.record, facts | _training(file.weights(), file.card.history) | {"features": file.card.source}


def _export(path: Path) -> Description:
    facts = _captioner(path)[1]
    if "graphs" in open_model(path).spec.needs:
        shown = ("predicates", "nouns", "index")
        facts |= {name: value for name, value in _detector(path)[1].items() if name in shown}
    return hdf5.read_head(path, EXPORT)[0], facts


def _state(path: Path) -> Description:
    state = read_state(path)
    facts = {"saved after": str(state.position)} | _training(state.weights, state.position.history)
    return hdf5.read_head(path, STATE)[0], facts


def _captions(path: Path) -> Description:
    record, results = read_captions_record(path), read_results(path)
    return record, {
        "captions": len(results),
        "first": {str(result.id): result.caption for result in results[:5]},
    }


def _scores(path: Path) -> Description:
    report, record = read_scores(path)
    return record, {"images": report.images, "signature": report.signature, "metrics": report.metrics}


_DESCRIBERS: dict[object, Callable[[Path], Description]] = {
    DATASET.name: _dataset,
    FEATURES.name: _features,
    TRIPLES.name: _triples,
    DETECTOR.name: _detector,
    GRAPHS.name: _graphs,
    CAPTIONER.name: _captioner,
    EXPORT.name: _export,
    STATE.name: _state,
    CAPTIONS.name: _captions,
    SCORES.name: _scores,
}


class SampleCaption(NamedTuple):
    file: str
    caption: str
    reference: str


def sample_captions(workspace: Workspace, count: int) -> list[SampleCaption]:
    """Decoded captions chosen at random by the run's seed, each with its image's first reference."""
    results = read_results(workspace.path("captions"))
    entries = {entry.name: entry for entry in workspace.dataset().entries}
    return [
        SampleCaption(entry.file, result.caption, next(iter(entry.captions), ""))
        for result in random.Random(workspace.settings.seed).sample(results, min(count, len(results)))
        if (entry := entries.get(str(result.id)))
    ]
