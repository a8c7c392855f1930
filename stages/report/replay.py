"""Replays captions through their model, and turns its attention into what the report lights up."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ...artifacts.dataset import Entry
from ...artifacts.report import DrawnEdge, Region, ReportWord
from ...core.hardware import choose_hardware
from ...core.models.explain import Explanation
from ...core.prefetch import batched
from ...core.text.copying import CopyTokenizer
from ...core.text.tokenizer import LabelTokenizer, Tokenizer, WordTokenizer
from ...core.text.triples import Tag
from ..engine.context import StageContext
from ..families.saved import SavedModel
from ..trained.captioning import BatchLoader
from ..trained.compatibility import warn_of_graphs
from ..trained.predictor import Predictor

MOST_REGIONS = 200
MOST_EDGES = 10
_OUTLINED = 8
_PAIRS_A_WORD = 3
_BATCH = 8

Weights = NDArray[np.float32]


@dataclass
class Replay:
    words: list[ReportWord]
    regions: dict[int, Region] = field(default_factory=dict)
    edges: list[DrawnEdge] = field(default_factory=list)
    pairs: dict[str, list[float]] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def replay(
    context: StageContext, file: SavedModel, entries: list[Entry], captions: Sequence[str]
) -> list[Replay]:
    warn_of_graphs(context, [file])
    settings = context.settings
    predictor = Predictor.load([file], choose_hardware(settings.device, settings.precision), settings)
    loader, tokenizer, replays = BatchLoader.of(context, entries, predictor), predictor.tokenizer, []
    for indices in batched(range(len(entries)), _BATCH):
        own = [loader.tokenizers[index] for index in indices]
        ids = [each.until_end(each.encode(captions[index])) for each, index in zip(own, indices, strict=True)]
        explained = predictor.explain(loader(indices), ids, own)
        for index, (words, explanation) in zip(indices, explained, strict=True):
            texts = [word.text for word in words]
            if isinstance(tokenizer, WordTokenizer):  # An unknown word is shown as the caption spells it.
                texts = tokenizer.tokens(captions[index])[: len(words)]
            replays.append(_replay(texts, explanation, loader, entries[index].name, tokenizer))
    return replays


def _replay(
    words: list[str], explanation: Explanation, loader: BatchLoader, id: str, tokenizer: Tokenizer
) -> Replay:
    result = Replay([_word(word, step, explanation) for step, word in enumerate(words)])
    attention = explanation.attention
    regions = loader.features[id]
    names = list(regions.classes)
    if loader.graphs is not None:
        graph = loader.graphs[id]
        names = [loader.graphs.names[name] or own for name, own in zip(graph.names, names, strict=True)]
    weights = attention.get("object_attention", attention.get("feature_attention"))
    edges: list[DrawnEdge] = []
    if loader.graphs is not None and weights is not None and "predicate_attention" in attention:
        for index, (subject, predicate, object) in enumerate(graph.edges.tolist()):
            probability = float(graph.probabilities[index])
            edges.append(
                DrawnEdge(f"e{index}", subject, loader.graphs.predicates[predicate], object, probability)
            )
        _choose_edges(result, edges, attention["predicate_attention"])
    if weights is not None:
        names = _add_regions(result, regions.boxes, names, weights[:, : len(names)])
    if edges:
        phrases = [f"{names[edge.subject]} → {edge.predicate} → {names[edge.object]}" for edge in edges]
        _look(result, "Relations", "e", attention["predicate_attention"], phrases.__getitem__, told=2)
    if "relation_attention" in attention:
        pairs = attention["relation_attention"]
        if isinstance(tokenizer, CopyTokenizer):
            _add_pairs(result, "marks", pairs, (regions.boxes[:, :2] + regions.boxes[:, 2:]) / 2)
        else:
            side = math.isqrt(math.isqrt(pairs.shape[1]))
            _add_pairs(result, "cells", pairs, (np.indices((side, side)).reshape(2, -1)[::-1].T + 0.5) / side)
    if "label_attention" in attention and isinstance(tokenizer, LabelTokenizer):
        _add_labels(result, attention["label_attention"], regions.labels, tokenizer)
    return result


def _word(text: str, step: int, explanation: Explanation) -> ReportWord:
    probability = math.exp(explanation.log_probabilities[step])
    said, tags = f"{probability:.0%} likely", {}
    if explanation.tag_probabilities is not None:
        shares = explanation.tag_probabilities[step].tolist()
        tags = {tag.name.lower(): shares[tag] for tag in (Tag.OBJECT, Tag.PREDICATE, Tag.NONE)}
        said += " · tag: " + ", ".join(f"{tag} {share:.0%}" for tag, share in tags.items())
    return ReportWord(text, probability, tags, readout=[(f"“{text}”", said)])


def _look(
    result: Replay, heading: str, kind: str, weights: Weights, name: Callable[[int], str], told: int = 3
) -> None:
    """A word's strongest node of each kind is fully lit, and the readout has the true weights."""
    for word, row in zip(result.words, weights, strict=True):
        strongest, top = (-row).argsort(kind="stable")[:MOST_REGIONS].tolist(), float(row.max())
        lit = {index: round(float(row[index]) / top, 2) for index in strongest if row[index] >= top / 20}
        word.looks |= {f"{kind}{index}": light for index, light in lit.items()}
        word.readout.append((heading, " · ".join(f"{name(i)} ({row[i]:.0%})" for i in list(lit)[:told])))


def _most_attended(weights: Weights, count: int) -> list[int]:
    return list((-weights.max(0)).argsort(kind="stable")[:count].tolist())


def _choose_edges(result: Replay, edges: list[DrawnEdge], weights: Weights) -> None:
    if not edges:
        result.notes.append("The detector found no relationship in this image.")
        return
    result.edges = [edges[index] for index in sorted(_most_attended(weights[:, : len(edges)], MOST_EDGES))]
    if len(edges) > MOST_EDGES:
        result.notes.append(f"Of the graph's {len(edges)} edges, these drew the most attention.")


def _add_regions(result: Replay, boxes: Weights, names: list[str], weights: Weights) -> list[str]:
    """→ a distinct name for every region"""
    in_graph = list(dict.fromkeys(end for edge in result.edges for end in (edge.subject, edge.object)))
    attended = _most_attended(weights, MOST_REGIONS)
    ranked = list(dict.fromkeys([*in_graph, *attended, *range(len(names))]))
    side, whole = _grid_side(boxes), (boxes == [0, 0, 1, 1]).all(1)
    boxless = len(boxes) > 1 and whole.all()
    if boxless:
        result.notes.append("These features came without boxes, so there are none to draw.")

    def unnamed(index: int) -> str:
        if index < side**2:
            return _place(index, side)
        return "whole image" if whole[index] and not boxless else "region"

    distinct = _numbered([name or unnamed(index) for index, name in enumerate(names)], ranked)
    outlined = (in_graph or ([] if side else attended))[:_OUTLINED]
    for index in ranked[:MOST_REGIONS]:
        name = "" if side and index not in in_graph else distinct[index]
        result.regions[index] = Region(None if boxless else boxes[index].tolist(), name, index in outlined)
    _look(result, "Cells" if side else "Objects", "r", weights, distinct.__getitem__)
    return distinct


def _numbered(names: list[str], order: list[int]) -> list[str]:
    """Two dogs become "dog 1" and "dog 2"."""
    distinct, totals, seen = list(names), Counter(names), Counter[str]()
    for index in order:
        name = names[index]
        seen[name] += 1
        distinct[index] += f" {seen[name]}" if totals[name] > 1 else ""
    return distinct


def _grid_side(boxes: Weights) -> int:
    """0 unless the boxes are the cells of a square grid, row after row."""
    side = math.isqrt(len(boxes))
    corners = np.indices((side, side)).reshape(2, -1)[::-1].T / side
    cells = np.hstack([corners, corners + 1 / side])
    return side if side > 1 and np.allclose(boxes[: side**2], cells, atol=1e-4) else 0


def _place(cell: int, side: int) -> str:
    return f"row {cell // side + 1} column {cell % side + 1}"


def _add_pairs(result: Replay, nodes: str, weights: Weights, centres: NDArray[np.floating]) -> None:
    """Att_R weighs every pair of nodes, of which a word's strongest few are drawn."""
    padded = math.isqrt(weights.shape[1])
    weights = weights.reshape(-1, padded, padded)[:, : len(centres), : len(centres)].reshape(len(weights), -1)
    for word, row in zip(result.words, weights, strict=True):
        strongest = (-row).argsort(kind="stable")[:_PAIRS_A_WORD].tolist()
        for pair in strongest:
            result.pairs[f"p{pair}"] = centres[list(divmod(pair, len(centres)))].ravel().tolist()
            word.looks[f"p{pair}"] = round(float(row[pair] / row.max()), 2)
        word.readout.append(
            (f"Pairs of {nodes}, as rings", " · ".join(f"{row[pair]:.1%}" for pair in strongest))
        )


def _add_labels(result: Replay, weights: Weights, labels: Sequence[str], tokenizer: LabelTokenizer) -> None:
    known = {label: tokenizer.label_id(label) for label in labels}
    # `ChartBatch` gives the model its labels as a sorted set of ids.
    result.labels = [
        tokenizer.vocabulary[id] for id in sorted({id for id in known.values() if id is not None})
    ]
    if result.labels:
        _look(result, "Labels", "l", weights, result.labels.__getitem__)
    if unknown := sum(id is None for id in known.values()):
        result.notes.append(f"The model has no word for {unknown} of this chart's {len(known)} labels.")
