"""What self-critical training maximises: a weighted mix of scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ..errors import CaptError
from ..metrics import BleuReward, CiderReward
from ..metrics.ngrams import Floats
from ..text.tokenizer import Tokenizer, WordTokenizer


@dataclass(frozen=True, eq=False)
class Samples:
    """The captions that a model has drawn."""

    ids: Sequence[Sequence[int]]
    """Each ends in the end token, unless it was cut."""
    tokenizer: Tokenizer
    tokenizers: Sequence[Tokenizer] = ()
    """Each sample's own, which differs from the model's if that copies the image's labels."""

    @cached_property
    def texts(self) -> list[str]:
        tokenizers = self.tokenizers or [self.tokenizer] * len(self.ids)
        return [own.decode(ids) for own, ids in zip(tokenizers, self.ids, strict=True)]


class Reward(Protocol):
    def score(self, images: Sequence[int], samples: Samples) -> Floats:
        """For each sample, of the image whose number is at the same place in `images`. More is better."""


class WordReward:
    """A metric of n-grams. It counts words and the end token, even if the model writes pieces of words."""

    def __init__(
        self,
        metric: type[CiderReward | BleuReward],
        references: Sequence[Sequence[str]],
        tokenizer: Tokenizer,
    ) -> None:
        if not isinstance(tokenizer, WordTokenizer):
            tokenizer = WordTokenizer.learn((text for texts in references for text in texts), 1, 0)
        self._words = tokenizer
        self._metric = metric(tokenizer.encode_references(references))

    def score(self, images: Sequence[int], samples: Samples) -> Floats:
        if isinstance(samples.tokenizer, WordTokenizer):
            return self._metric.score(images, samples.ids)
        rows = zip(self._words.encode_references([samples.texts])[0], samples.ids, strict=True)
        return self._metric.score(
            images, [row if samples.tokenizer.eos in ids else row[:-1] for row, ids in rows]
        )


@dataclass(frozen=True)
class Mix:
    parts: Mapping[str, tuple[float, Reward]]
    """Each reward with its weight, by name."""

    def score(self, images: Sequence[int], samples: Samples) -> Floats:
        total = np.zeros(len(images))
        for name, (weight, reward) in self.parts.items():
            scores = np.asarray(reward.score(images, samples), float)
            if scores.shape != total.shape or not np.isfinite(scores).all():
                raise CaptError(f"The reward {name} must give one finite number for each sample.")
            total += weight * scores
        return total
