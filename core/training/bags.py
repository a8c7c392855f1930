"""Which region pairs a caption's triple may be about (Shi et al., figure 3c)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..models.detector.graph import ordered_pairs
from ..text.triples import Triple
from ..vision.regions import NO_CLASS

_NEAR_THE_BEST = 0.5
"""The caption says that the thing is there, so a region is judged against the image's likeliest one."""


class Bag(NamedTuple):
    """Every pair of one of these subjects with another of these objects."""

    predicate: int
    subjects: tuple[int, ...]
    objects: tuple[int, ...]

    @property
    def empty(self) -> bool:
        return not (self.subjects and self.objects) or len({*self.subjects, *self.objects}) < 2

    def holds(self, regions: int) -> NDArray[np.bool_]:
        """A mask over `ordered_pairs(regions)`."""
        pairs = ordered_pairs(regions)
        subjects, objects = np.zeros((2, regions), bool)
        subjects[list(self.subjects)] = objects[list(self.objects)] = True
        return np.logical_and(subjects[pairs[:, 0]], objects[pairs[:, 1]])


@dataclass(frozen=True)
class BagMaker:
    predicates: Mapping[str, int]
    nouns: Mapping[str, int]
    """Those that the naming head knows."""
    lexicon: Mapping[str, str]
    classes: frozenset[str]
    """All that the regions' source gives."""

    def __call__(
        self, triples: Iterable[Triple], classes: Sequence[str], named: NDArray[np.float32]
    ) -> list[Bag]:
        """A bag for each distinct triple with a known predicate. `named` is (regions, nouns)."""
        return [
            Bag(
                self.predicates[predicate],
                self._regions(subject, classes, named),
                self._regions(object, classes, named),
            )
            for subject, predicate, object in dict.fromkeys(triples)
            if predicate in self.predicates
        ]

    def _regions(self, noun: str, classes: Sequence[str], named: NDArray[np.float32]) -> tuple[int, ...]:
        """A class decides where both the noun and the region have one, and the naming head elsewhere."""
        wanted = noun if noun in self.classes else self.lexicon.get(noun)
        likely = np.zeros(len(classes), bool)
        if noun in self.nouns:
            chances = named[:, self.nouns[noun]]
            likely = chances >= _NEAR_THE_BEST * chances.max()
        return tuple(
            region
            for region, class_name in enumerate(classes)
            if (class_name == wanted if wanted in self.classes and class_name != NO_CLASS else likely[region])
        )
