"""BLEU-1 to BLEU-4 (Papineni et al. 2002), with the closest reference length."""

from collections.abc import Sequence

import numpy as np

from .corpus import Corpus
from .measure import Measure
from .metric import Metric
from .ngrams import LONGEST, Floats, Integers, Matches, Overlap, pack, unpack
from .original import original_bleu

# pycocoevalcap adds these to every fraction, which is all the smoothing that a per-image score gets.
_ABOVE, _BELOW = 1e-15, 1e-9


class Bleu(Metric):
    names = tuple(f"Bleu_{n + 1}" for n in range(LONGEST))

    def measure(self, captions: Sequence[str], corpus: Corpus) -> list[Measure]:
        if self.options.engine == "capt":
            return [bleu(corpus.matches(captions))]
        statistics, totals = original_bleu(corpus.tokens(captions), corpus.reference_tokens)
        return [Measure(self.names, statistics, _pool, totals)]


def bleu(matches: Matches) -> Measure:
    """An image's statistics are four counts of correct n-grams, four of all, and the reference's length."""
    lengths = matches.captions.lengths
    correct = [_clipped_counts(overlap, len(lengths)) for overlap in matches.overlaps]
    guessed = [np.maximum(lengths - n, 0) for n in range(LONGEST)]
    return Measure.pooled(Bleu.names, np.column_stack([*correct, *guessed, _closest_lengths(matches)]), _pool)


def _pool(sums: Floats) -> Floats:
    correct, guessed, reference_length = np.split(sums, [LONGEST, 2 * LONGEST], axis=1)
    precisions = (correct + _ABOVE) / (guessed + _BELOW)
    shortfall = (reference_length + _BELOW) / (guessed[:, :1] + _ABOVE)
    brevity = np.exp(np.minimum(1 - shortfall, 0))
    scores: Floats = brevity * precisions.cumprod(axis=1) ** (1 / np.arange(1, LONGEST + 1))
    return scores


def _clipped_counts(overlap: Overlap, captions: int) -> Floats:
    most = np.zeros_like(overlap.captions.count)
    np.maximum.at(most, overlap.caption_row, overlap.references.count[overlap.reference_row])
    clipped = np.minimum(overlap.captions.count, most)
    return np.bincount(overlap.captions.text, clipped, captions).astype(np.float64)


def _closest_lengths(matches: Matches) -> Integers:
    """Of two references equally close in length, the shorter counts."""
    references = matches.references.take(matches.images)
    lengths = references.texts.lengths
    distances = np.abs(lengths - matches.captions.lengths[references.image_of_text])
    return unpack(np.minimum.reduceat(pack(distances, lengths), references.offsets[:-1]))[1]
