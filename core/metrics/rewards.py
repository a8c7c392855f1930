"""Metrics on token ids, as the rewards of self-critical training.

For the end token to count, append it to the references and to the captions. Rows may be padded after it.
"""

from collections.abc import Sequence

from .bleu import bleu
from .cider import DocumentFrequencies, cider_scores
from .ngrams import Floats
from .token_ids import ReferenceIds, Row


class CiderReward:
    """CIDEr-D, with document frequencies from all the references given here."""

    def __init__(self, references: Sequence[Sequence[Row]], *, end: int | None = None) -> None:
        self._ids = ReferenceIds(references, end)
        self._frequencies = DocumentFrequencies(self._ids.references)

    def score(self, images: Sequence[int], captions: Sequence[Row]) -> Floats:
        """The reward of each caption against the references of the image at the same place in `images`."""
        return cider_scores(self._ids.match(images, captions), self._frequencies)


class BleuReward:
    """Each caption's own BLEU-4."""

    def __init__(self, references: Sequence[Sequence[Row]], *, end: int | None = None) -> None:
        self._ids = ReferenceIds(references, end)

    def score(self, images: Sequence[int], captions: Sequence[Row]) -> Floats:
        """The reward of each caption against the references of the image at the same place in `images`."""
        measure = bleu(self._ids.match(images, captions))
        return measure.pool(measure.statistics)[:, -1]
