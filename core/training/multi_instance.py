"""The detector's two noisy-OR objectives: nouns of regions, and then predicates of pairs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..models.detector.graph import ordered_pairs
from ..models.detector.model import NameNetwork, PairBatch, PairNetwork
from ..models.detector.noisy_or import Bags, bag_loss, evidence, starting_bias
from ..models.layers.layout import to_device
from ..prefetch import batched
from ..vision.regions import Regions
from .bags import Bag
from .loop import RngKey
from .process_group import SINGLE_PROCESS, ProcessGroup

Network = TypeVar("Network", NameNetwork, PairNetwork)
T = TypeVar("T")


class Example(NamedTuple):
    image: str
    regions: int
    nouns: Sequence[int] = ()
    bags: Sequence[Bag] = ()
    truths: frozenset[tuple[int, int, int]] = frozenset()
    """Subject region, predicate and object region, where the dataset knows them. Never trained on."""


class _Batch(NamedTuple):
    pairs: PairBatch
    bags: Bags
    step_images: int


@dataclass(frozen=True)
class _NoisyOr(ABC, Generic[Network]):
    model: Network
    read: Callable[[str], Regions]
    training: Sequence[Example]
    validation: Sequence[Example]
    batch_size: int
    group: ProcessGroup = SINGLE_PROCESS

    @abstractmethod
    def _stated(self, example: Example) -> list[int]:
        """The labels that the image's captions state."""

    @abstractmethod
    def _positive(self, example: Example) -> NDArray[np.bool_]:
        """(instances, labels)"""

    @abstractmethod
    def _image_of_instance(self, batch: PairBatch) -> Tensor: ...

    def __len__(self) -> int:
        return len(self.training)

    def start_at_frequencies(self) -> None:
        """From a bias of zero, a bag of a thousand pairs would be certain of everything."""
        frequencies = torch.from_numpy(self._labels(self.training).mean(0))
        instances = np.mean([len(self._positive(example)) for example in self.training[:1000]])
        with torch.no_grad():
            self.model.output.bias.copy_(starting_bias(frequencies, max(float(instances), 1.0)))

    def load(self, examples: Sequence[int], key: RngKey, whole: Sequence[int] = ()) -> _Batch:
        chosen = [self.training[index] for index in examples]
        positive = [self._positive(example) for example in chosen]
        ignored = self._labels(chosen) & ~np.stack([bags.any(0) for bags in positive])
        bags = Bags(torch.from_numpy(np.concatenate(positive)), torch.from_numpy(ignored))
        return _Batch(self._pairs(chosen), bags, len(whole or examples))

    def measure(self, batch: _Batch) -> dict[str, Tensor]:
        losses = bag_loss(self.model(batch.pairs), self._image_of_instance(batch.pairs), batch.bags)
        return {"loss": losses.sum() / batch.step_images}

    def validate(self) -> dict[str, float]:
        """Each image is one bag of all its instances, as it is when no caption is there to narrow it."""

        def scored(examples: Sequence[Example], batch: PairBatch, logits: Tensor) -> NDArray[np.float32]:
            return evidence(logits, self._image_of_instance(batch), len(examples)).cpu().numpy()

        scores = self._judged(self.validation, scored)
        stated = self._labels(self.validation)
        return {
            "bag AP": mean_average_precision(np.concatenate(scores), stated),
            "chance": mean_average_precision(np.zeros(stated.shape, np.float32), stated),
        }

    def _judged(
        self, examples: Sequence[Example], judge: Callable[[Sequence[Example], PairBatch, Tensor], T]
    ) -> list[T]:
        """What `judge` makes of each batch and its logits."""

        def work(batches: Sequence[Sequence[Example]]) -> Generator[T, None, None]:
            for chosen in batches:
                batch = to_device(self._pairs(chosen), self.model.output.bias.device)
                yield judge(chosen, batch, self.model(batch))

        return self.group.shared_out(work, batched(examples, self.batch_size))

    def _pairs(self, examples: Sequence[Example]) -> PairBatch:
        return PairBatch.of([self.read(example.image) for example in examples])

    def _labels(self, examples: Sequence[Example]) -> NDArray[np.bool_]:
        labels = np.zeros((len(examples), self.model.output.out_features), bool)
        for row, example in zip(labels, examples, strict=True):
            row[self._stated(example)] = True
        return labels


class NameObjective(_NoisyOr[NameNetwork]):
    """A noun's positive bag is all the regions of an image whose captions use it."""

    def _stated(self, example: Example) -> list[int]:
        return list(example.nouns)

    def _positive(self, example: Example) -> NDArray[np.bool_]:
        return self._labels([example]).repeat(example.regions, 0)

    def _image_of_instance(self, batch: PairBatch) -> Tensor:
        return batch.image_of_region


class PredicateObjective(_NoisyOr[PairNetwork]):
    """Eq. 5, with all of an image's captions as S."""

    def _stated(self, example: Example) -> list[int]:
        return [bag.predicate for bag in example.bags]

    def _positive(self, example: Example) -> NDArray[np.bool_]:
        positive = np.zeros((example.regions * (example.regions - 1), self.model.output.out_features), bool)
        for bag in example.bags:
            positive[:, bag.predicate] |= bag.holds(example.regions)
        return positive

    def _image_of_instance(self, batch: PairBatch) -> Tensor:
        return batch.image_of_pair

    def validate(self) -> dict[str, float]:
        return super().validate() | self._top_pairs()

    def _top_pairs(self) -> dict[str, float]:
        """Where at most a third of a positive bag's pairs are true, how often its top pair is a true one."""
        batches = self._judged([example for example in self.validation if example.truths], _hits)
        if not (hits := [hit for batch in batches for hit in batch]):
            return {}
        return dict(zip(("top pair true", "random pair true"), np.mean(hits, 0).tolist(), strict=True))


def _hits(examples: Sequence[Example], batch: PairBatch, logits: Tensor) -> list[tuple[bool, float]]:
    """For each such bag, whether its top pair is true, and the share of its pairs that are."""
    hits = []
    by_image = np.split(logits.float().cpu().numpy(), np.cumsum(batch.pair_counts)[:-1])
    for example, scores in zip(examples, by_image, strict=True):
        for bag in example.bags:
            held = bag.holds(example.regions)
            pairs = ordered_pairs(example.regions)[held].tolist()
            true = [(subject, bag.predicate, object) in example.truths for subject, object in pairs]
            if 0 < 3 * sum(true) <= len(true):
                hits.append((true[int(scores[held, bag.predicate].argmax())], sum(true) / len(true)))
    return hits


def mean_average_precision(scores: NDArray[np.float32], truth: NDArray[np.bool_]) -> float:
    """Over the labels (columns) that are ever true. Equal scores share the rank of the last of them."""
    if np.isnan(scores).any():
        return float("nan")
    precisions = []
    for label in np.flatnonzero(truth.any(0)):
        everything, true = np.sort(scores[:, label]), np.sort(scores[truth[:, label], label])
        at_least_as_high = [len(among) - np.searchsorted(among, true) for among in (true, everything)]
        precisions.append(np.mean(at_least_as_high[0] / at_least_as_high[1]))
    return float(np.mean(precisions)) if precisions else 0.0
