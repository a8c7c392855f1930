"""The trained detector turns regions into graphs. No caption is involved."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import softplus

from ...hardware import Hardware
from ...vision.regions import Regions
from ..layers.layout import to_device
from .graph import UNNAMED, EdgeChoice, Graph, ordered_pairs
from .model import CrossFittedDetector, PairBatch


class _Candidates(NamedTuple):
    """The edges that one image could get."""

    pairs: NDArray[np.int64]
    predicates: NDArray[np.int64]
    evidence: NDArray[np.float32]
    """-log(1 - probability), which still tells edges apart where their probabilities round to 1."""


def _one_for_each_pair(logits: Tensor) -> _Candidates:
    """Its best predicate."""
    best, predicates = logits.max(1)
    return _Candidates(np.arange(len(logits)), predicates.numpy(), softplus(best).numpy())


def _one_for_each_predicate(logits: Tensor) -> _Candidates:
    """Its best pair, with the probability that any pair shows it (eq. 4).

    Photographs have many boxes around one thing, so that the likeliest pairs all say the same.
    """
    if not len(logits):
        return _one_for_each_pair(logits)
    anywhere = softplus(logits).sum(0)
    return _Candidates(logits.argmax(0).numpy(), np.arange(len(anywhere)), anywhere.numpy())


@dataclass(frozen=True)
class GraphBuilder:
    detector: CrossFittedDetector
    classes: Sequence[str]
    nouns: Sequence[str]
    choice: EdgeChoice
    edges: int
    threshold: float
    class_confidence: float
    hardware: Hardware

    @cached_property
    def names(self) -> dict[str, int]:
        """The vocabulary of object nodes. The class `dog` and the noun `dog` are one name."""
        return {name: id for id, name in enumerate(dict.fromkeys([UNNAMED, *self.classes, *self.nouns]))}

    def __call__(self, images: Sequence[Regions], folds: Sequence[int | None] = ()) -> list[Graph]:
        """An image of a fold gets its graph from the detector that never saw that fold."""
        folds = folds or [None] * len(images)
        by_fold = {
            fold: iter(self._graphs([i for i, own in zip(images, folds, strict=True) if own == fold], fold))
            for fold in set(folds)
        }
        return [next(by_fold[fold]) for fold in folds]

    @torch.no_grad()
    def _graphs(self, images: Sequence[Regions], fold: int | None) -> list[Graph]:
        detector, batch = self.detector.blind_to(fold), to_device(PairBatch.of(images), self.hardware.device)
        with self.hardware.autocast():
            logits = detector.pairs(batch).float().cpu().split(batch.pair_counts)
            nouns = detector.noun_probabilities(batch)
        candidates = map(_one_for_each_pair if self.choice == "pairs" else _one_for_each_predicate, logits)
        return [self._graph(*each) for each in zip(images, nouns, candidates, strict=True)]

    def _graph(self, image: Regions, nouns: NDArray[np.float32], candidates: _Candidates) -> Graph:
        """The likeliest candidates become edges."""
        pairs, predicates, evidence = candidates
        probabilities = -np.expm1(-evidence)
        kept = np.argsort(-evidence, kind="stable")[: self.edges]
        kept = kept[probabilities[kept] >= self.threshold]
        subjects, objects = ordered_pairs(len(image.boxes))[pairs[kept]].T
        names = [self._name(*region) for region in zip(image.classes, image.confidences, nouns, strict=True)]
        edges = np.stack([subjects, predicates[kept], objects], 1)
        return Graph(np.array(names, np.int32), edges.astype(np.int32), probabilities[kept])

    def _name(self, class_name: str, confidence: float, nouns: NDArray[np.float32]) -> int:
        has_class = class_name != UNNAMED and class_name in self.names
        if self.nouns and not (has_class and confidence >= self.class_confidence):
            return self.names[self.nouns[int(nouns.argmax())]]
        return self.names[class_name if has_class else UNNAMED]
