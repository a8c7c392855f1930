"""Triples for a picture, from the captions of training pictures like it. Shi et al. have no such step."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...vision.regions import Regions

_PREFIX = "retrieval."
"""Of its arrays, among the detector's weights."""

_NEIGHBOURS = 100
_TEMPERATURE = 0.1
"""Of the softmax over the neighbours' cosines."""
_TEXT_WEIGHT = 0.25
"""Of the contrastive model's logit for a triple, beside the logarithm of the neighbours' vote."""
LEAST_PICTURES = 2
"""Most triples are stated once, and embedding those would take over three times as long."""
_SAME_PICTURE = 0.9999
"""A cosine that only equal features reach."""

TripleIds = tuple[int, int, int]
"""A noun, a predicate and a noun."""


class Retrieved(NamedTuple):
    triples: NDArray[np.int32]
    """(candidates, 3), the likeliest first."""
    probabilities: NDArray[np.float32]
    """They sum to one."""


def embedding_of(image: Regions) -> NDArray[np.float32]:
    """A contrastive encoder describes the last region, which is the whole image, by its embedding."""
    embedding: NDArray[np.float32] = image.features[-1].astype(np.float32)
    return embedding / np.linalg.norm(embedding)


def without_index(weights: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    return {name: array for name, array in weights.items() if not name.startswith(_PREFIX)}


@dataclass(frozen=True)
class TripleIndex:
    pictures: NDArray[np.float16]
    """(pictures, width): the embeddings of the training pictures."""
    triples: NDArray[np.int32]
    """(triples, 3)"""
    texts: NDArray[np.float16]
    """(triples, width): their embeddings, whose product with a picture's is a logit."""
    statements: NDArray[np.int32]
    """(statements, 2): a picture, and a triple of its captions."""

    @classmethod
    def of(
        cls,
        pictures: Sequence[NDArray[np.float32]],
        stated: Sequence[Collection[TripleIds]],
        embed: Callable[[list[TripleIds]], NDArray[np.float32]],
    ) -> "TripleIndex":
        """Some triple must recur. Pictures' embeddings may end in zeros, which the texts' then get too."""
        uses = Counter(triple for own in stated for triple in set(own))
        kept = sorted(triple for triple, count in uses.items() if count >= LEAST_PICTURES)
        rows = {triple: row for row, triple in enumerate(kept)}
        statements = [(n, rows[each]) for n, own in enumerate(stated) for each in rows.keys() & own]
        texts = embed(kept)
        return cls(
            np.array(pictures, np.float16),
            np.array(kept, np.int32),
            np.pad(texts, [(0, 0), (0, len(pictures[0]) - texts.shape[1])]).astype(np.float16),
            np.array(sorted(statements), np.int32),
        )

    @classmethod
    def among(cls, weights: Mapping[str, NDArray[Any]]) -> "TripleIndex | None":
        names = [_PREFIX + field.name for field in fields(cls)]
        return cls(*(weights[name] for name in names)) if names[0] in weights else None

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {_PREFIX + field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _unit_pictures(self) -> NDArray[np.float32]:
        """Rounding to float16 changed their lengths by more than tells a picture from itself."""
        pictures = self.pictures.astype(np.float32)
        pictures /= np.linalg.norm(pictures, axis=1, keepdims=True)
        return pictures

    def __call__(self, embedding: NDArray[np.float32]) -> Retrieved:
        """A picture that is in the index gets what it would get from an index without it, or its copies."""
        cosines = self._unit_pictures @ embedding
        is_other = cosines < _SAME_PICTURE
        others = np.flatnonzero(is_other)
        nearest = others[np.argsort(-cosines[others], kind="stable")[:_NEIGHBOURS]]
        weights = np.zeros(len(cosines))
        weights[nearest] = np.exp(cosines[nearest] / _TEMPERATURE)

        pictures, triples = self.statements.T
        votes, uses = (
            np.bincount(triples, each[pictures], len(self.triples)) for each in (weights, is_other)
        )
        candidates = np.flatnonzero((votes > 0) & (uses >= LEAST_PICTURES))
        scores = np.log(votes[candidates]) + _TEXT_WEIGHT * (self.texts[candidates] @ embedding)
        order = np.argsort(-scores, kind="stable")
        probabilities = np.exp(scores[order] - np.logaddexp.reduce(scores))
        return Retrieved(self.triples[candidates[order]], probabilities.astype(np.float32))
