"""The trained detector turns regions into graphs. No caption of theirs is involved."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import logsigmoid, softplus

from ...hardware import Hardware
from ...vision.regions import Regions
from ..layers.layout import to_device
from .graph import UNNAMED, EdgeChoice, Graph, ordered_pairs
from .grounding import NO_NOUN, ground
from .model import CrossFittedDetector, PairBatch
from .retrieval import Retrieved, TripleIndex, embedding_of


class _Detection(NamedTuple):
    logits: Tensor
    """(pairs, predicates)"""
    nouns: NDArray[np.float32]
    """(regions, nouns): probabilities."""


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
    index: TripleIndex | None = None
    """For the choice "retrieved"."""

    @cached_property
    def names(self) -> dict[str, int]:
        """The vocabulary of object nodes. The class `dog` and the noun `dog` are one name."""
        return {name: id for id, name in enumerate(dict.fromkeys([UNNAMED, *self.classes, *self.nouns]))}

    def __call__(self, images: Sequence[Regions], folds: Sequence[int | None] = ()) -> list[Graph]:
        """An image of a fold gets its graph from the detector that never saw that fold."""
        detections = self._detections(images, folds)
        if self.index is None:
            return list(map(self._detected, images, detections))
        return list(map(self._grounded, images, detections, map(self.index, map(embedding_of, images))))

    def control(
        self,
        images: Sequence[Regions],
        folds: Sequence[int | None],
        lenders: Sequence[Regions],
        lenders_folds: Sequence[int | None],
    ) -> list[Graph]:
        """For ablations: each image gets its lender's predicates, or the triples retrieved for its lender."""
        if self.index is None:
            return list(map(Graph.with_predicates_of, self(images, folds), self(lenders, lenders_folds)))
        retrieved = map(self.index, map(embedding_of, lenders))
        return list(map(self._grounded, images, self._detections(images, folds), retrieved))

    def _detections(self, images: Sequence[Regions], folds: Sequence[int | None]) -> list[_Detection]:
        folds = folds or [None] * len(images)
        by_fold = {
            fold: iter(self._detect([i for i, own in zip(images, folds, strict=True) if own == fold], fold))
            for fold in set(folds)
        }
        return [next(by_fold[fold]) for fold in folds]

    @torch.no_grad()
    def _detect(self, images: Sequence[Regions], fold: int | None) -> list[_Detection]:
        detector, batch = self.detector.blind_to(fold), to_device(PairBatch.of(images), self.hardware.device)
        with self.hardware.autocast():
            logits = detector.pairs(batch).float().cpu().split(batch.pair_counts)
            return list(map(_Detection, logits, detector.noun_probabilities(batch)))

    def _grounded(self, image: Regions, detection: _Detection, retrieved: Retrieved) -> Graph:
        """A region that is on no edge has its class, if that is sure."""
        likely = retrieved.probabilities >= self.threshold
        nouns, edges, probabilities = ground(
            Retrieved(retrieved.triples[likely], retrieved.probabilities[likely]),
            np.log(np.maximum(detection.nouns, np.finfo(np.float32).tiny)),
            logsigmoid(detection.logits).numpy(),
            self.edges,
        )
        names = [
            self._sure_class(class_name, confidence) if noun == NO_NOUN else self.nouns[noun]
            for noun, class_name, confidence in zip(nouns, image.classes, image.confidences, strict=True)
        ]
        return Graph(np.array([self.names[name] for name in names], np.int32), edges, probabilities)

    def _detected(self, image: Regions, detection: _Detection) -> Graph:
        """The likeliest candidates become edges."""
        logits, nouns = detection
        candidates = _one_for_each_pair if self.choice == "pairs" else _one_for_each_predicate
        pairs, predicates, evidence = candidates(logits)
        probabilities = -np.expm1(-evidence)
        kept = np.argsort(-evidence, kind="stable")[: self.edges]
        kept = kept[probabilities[kept] >= self.threshold]
        subjects, objects = ordered_pairs(len(image.boxes))[pairs[kept]].T
        names = [self._name(*region) for region in zip(image.classes, image.confidences, nouns, strict=True)]
        edges = np.stack([subjects, predicates[kept], objects], 1)
        return Graph(np.array(names, np.int32), edges.astype(np.int32), probabilities[kept])

    def _name(self, class_name: str, confidence: float, nouns: NDArray[np.float32]) -> int:
        if self.nouns and self._sure_class(class_name, confidence) == UNNAMED:
            return self.names[self.nouns[int(nouns.argmax())]]
        return self.names.get(class_name, self.names[UNNAMED])

    def _sure_class(self, class_name: str, confidence: float) -> str:
        return class_name if class_name in self.names and confidence >= self.class_confidence else UNNAMED
