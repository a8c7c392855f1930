"""Edges guessed from the names of two regions alone: what a detector must beat to show that it looks."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product

import numpy as np
from numpy.typing import NDArray

from .bags import Bag

_PRIOR_IMAGES = 5.0
"""What is known of each name alone weighs as much as this many images that have both."""
_TINY = 1e-12


class NameBaseline:
    """Learns how many triples an edge (name, predicate, name) recalls in an image that has those names."""

    def __init__(self, names: int, predicates: int) -> None:
        self._images = np.zeros((names, names), np.float32)
        self._recalled: defaultdict[tuple[int, int], dict[int, float]] = defaultdict(dict)
        # The same two, summed over the other name: first as the subject, and then as the object.
        self._images_by_name = np.zeros((2, names, 1))
        self._recalled_by_name = np.zeros((2, names, predicates))

    def learn(self, names: NDArray[np.int32], bags: Iterable[Bag]) -> None:
        """One image. Where a bag has only some of the pairs with two names, it counts for that share."""
        distinct, kinds, pairs = _pairs_by_name(names)
        present = pairs > 0
        self._images[np.ix_(distinct, distinct)] += present
        self._images_by_name[:, distinct, 0] += [present.sum(1), present.sum(0)]
        for bag in bags:
            ends = [kinds[list(regions)] for regions in (bag.subjects, bag.objects)]
            both = kinds[list({*bag.subjects} & {*bag.objects})]
            subjects, objects, itself = (np.bincount(end, minlength=len(distinct)) for end in (*ends, both))
            shares = (np.outer(subjects, objects) - np.diag(itself)) / np.maximum(pairs, 1)
            self._recalled_by_name[:, distinct, bag.predicate] += [shares.sum(1), shares.sum(0)]
            for subject, object in np.argwhere(shares).tolist():
                own = self._recalled[int(distinct[subject]), int(distinct[object])]
                own[bag.predicate] = own.get(bag.predicate, 0.0) + float(shares[subject, object])

    def edges(self, names: NDArray[np.int32], count: int) -> NDArray[np.int32]:
        """(count, 3), the best first. A pair of regions may have several.

        To say the same of a second pair with the same names would seldom recall more, so it is said once.
        """
        distinct, kinds, pairs = _pairs_by_name(names)
        regions = [np.flatnonzero(kinds == kind).tolist() for kind in range(len(distinct))]
        present = np.argwhere(pairs)
        worth = self._worth(distinct)[pairs > 0]
        edges = []
        for place in np.argsort(-worth, axis=None, kind="stable")[:count]:
            row, predicate = divmod(int(place), worth.shape[1])
            i, j = next((i, j) for i, j in product(*(regions[kind] for kind in present[row])) if i != j)
            edges.append((i, predicate, j))
        return np.array(edges, np.int32).reshape(-1, 3)

    def _worth(self, names: NDArray[np.int32]) -> NDArray[np.float64]:
        """(names, names, predicates). For names seldom seen together, it leans on each name's own rates."""
        overall = self._recalled_by_name[0].sum(0) / max(self._images_by_name[0].sum(), 1)
        as_subject, as_object = (self._recalled_by_name[:, names] + _PRIOR_IMAGES * overall) / (
            self._images_by_name[:, names] + _PRIOR_IMAGES
        )
        worth: NDArray[np.float64] = as_subject[:, None] * (_PRIOR_IMAGES * as_object / (overall + _TINY))
        for (i, subject), (j, object) in product(enumerate(names.tolist()), repeat=2):
            for predicate, recalled in self._recalled.get((subject, object), {}).items():
                worth[i, j, predicate] += recalled
        worth /= self._images[np.ix_(names, names)][..., None] + _PRIOR_IMAGES
        return worth


def _pairs_by_name(names: NDArray[np.int32]) -> tuple[NDArray[np.int32], NDArray[np.intp], NDArray[np.intp]]:
    """The distinct names, each region's place among them, and how many ordered pairs have each two."""
    distinct, kinds, counts = np.unique(names, return_inverse=True, return_counts=True)
    return distinct, kinds, np.outer(counts, counts) - np.diag(counts)
