"""Puts retrieved triples on the pairs of regions that show them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .graph import ordered_pairs
from .retrieval import Retrieved

NO_NOUN = -1


class Grounded(NamedTuple):
    nouns: NDArray[np.int32]
    """(regions,): `NO_NOUN` for a region that is on no edge."""
    edges: NDArray[np.int32]
    probabilities: NDArray[np.float32]


def ground(
    retrieved: Retrieved, nouns: NDArray[np.float32], predicates: NDArray[np.float32], most: int
) -> Grounded:
    """Each triple in turn takes its likeliest pair. A region has one noun, so some triples find no room.

    `nouns` is (regions, nouns) and `predicates` is (pairs, predicates): the detector's log-probabilities.
    """
    pairs, held = ordered_pairs(len(nouns)), np.full(len(nouns), NO_NOUN, np.int32)
    subjects, objects = pairs.T

    def fit(noun: int, twice: bool) -> NDArray[np.float32]:
        """A noun keeps its region, and takes another only for a triple such as (dog, chase, dog)."""
        own = held == noun
        return np.where(own if own.any() and not twice else own | (held == NO_NOUN), nouns[:, noun], -np.inf)

    edges: list[tuple[int, int, int]] = []
    kept = []
    for rank, (subject, predicate, object) in enumerate(retrieved.triples.tolist()):
        if len(edges) == most:
            break
        twice = subject == object
        scores = fit(subject, twice)[subjects] + predicates[:, predicate] + fit(object, twice)[objects]
        if np.isfinite(scores).any():
            i, j = pairs[scores.argmax()]
            held[i], held[j] = subject, object
            edges.append((i, predicate, j))
            kept.append(rank)
    return Grounded(held, np.array(edges, np.int32).reshape(-1, 3), retrieved.probabilities[kept])
