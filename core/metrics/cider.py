"""CIDEr-D (Vedantam et al. 2015)."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .corpus import Corpus, fingerprint
from .measure import Measure
from .metric import Metric
from .ngrams import LONGEST, Counts, Floats, Integers, Matches, References, count_ngrams, pack, unpack
from .original import original_cider

SIGMA = 6.0
_TOKENS_AT_ONCE = 1 << 19


class Cider(Metric):
    names = ("CIDEr",)
    _frequencies: "DocumentFrequencies | None" = None

    def measure(self, captions: Sequence[str], corpus: Corpus) -> list[Measure]:
        if self.options.engine != "capt":
            return [Measure.mean("CIDEr", original_cider(corpus.tokens(captions), corpus.reference_tokens))]
        if corpus.background and not self._frequencies:
            self._frequencies = DocumentFrequencies(corpus.ids(corpus.tokenize(corpus.background)))
        return [Measure.mean("CIDEr", cider_scores(corpus.matches(captions), self._frequencies))]

    def signature(self, corpus: Corpus) -> Mapping[str, str]:
        images = corpus.background
        return {"df": f"{len(images)}-{fingerprint(images)}" if images else "scored"}


def _images_with(ngrams: int, counts: Counts, references: References) -> Integers:
    """For each n-gram, the number of images that have it in some reference."""
    pairs = pack(counts.ngram, references.image_of_text[counts.text])
    return np.bincount(counts.ngram[np.diff(pairs, prepend=-1) != 0], minlength=ngrams)


def _idf(images_with: Integers, images: int) -> Floats:
    weights: Floats = np.log(images) - np.log(np.maximum(images_with, 1))
    return weights


def _by_first_token(tokens: NDArray[np.int32]) -> Iterator[Integers]:
    """The places of ever larger tokens, a share at a time. Counting takes twenty times a share's memory."""
    bounds = np.unique(np.sort(tokens)[::_TOKENS_AT_ONCE]).tolist()
    for low, high in pairwise([*bounds, np.inf]):
        yield np.flatnonzero((tokens >= low) & (tokens < high))


class DocumentFrequencies:
    """The n-gram weights of a corpus, kept for scoring other captions against it."""

    def __init__(self, corpus: References) -> None:
        self._images = len(corpus)
        parts: list[list[tuple[Integers, Integers]]] = [[] for _ in range(LONGEST)]
        for starts in _by_first_token(corpus.texts.tokens):
            renumbered = np.zeros(1, np.int64)
            for earlier, (keys, counts) in zip(parts, count_ngrams(corpus.texts, starts), strict=True):
                # Most n-grams occur in one image, and those weigh the same as unseen ones: leave them out.
                images_with = _images_with(len(keys), counts, corpus)
                kept, before = images_with > 1, sum(len(table) for table, _ in earlier)
                prefix, token = unpack(keys[kept])
                earlier.append((pack(renumbered[prefix], token), images_with[kept]))
                renumbered = before + np.cumsum(kept) - 1
        # A last key that matches nothing gives every search somewhere to land.
        last = np.array([np.iinfo(np.int64).max]), np.zeros(1, np.int64)
        self._tables = [tuple(map(np.concatenate, zip(*own, last, strict=True))) for own in parts]

    def weights(self, matches: Matches) -> Iterator[Floats]:
        place = np.zeros(1, np.int64)
        for overlap, (table, images_with) in zip(matches.overlaps, self._tables, strict=True):
            prefix, token = unpack(overlap.keys)
            keys = pack(place[prefix], token)
            place = np.searchsorted(table, keys)
            place[table[place] != keys] = len(table) - 1
            yield _idf(images_with[place], self._images)


def _own_weights(matches: Matches) -> Iterator[Floats]:
    for overlap in matches.overlaps:
        images_with = _images_with(len(overlap.keys), overlap.references, matches.references)
        yield _idf(images_with, len(matches.references))


def _norms(counts: Counts, weights: Floats, texts: int) -> Floats:
    squares = np.bincount(counts.text, (counts.count * weights[counts.ngram]) ** 2, texts)
    return np.sqrt(np.where(squares > 0, squares, 1.0))


def cider_scores(matches: Matches, frequencies: DocumentFrequencies | None = None) -> Floats:
    """Each caption's CIDEr-D. Without `frequencies`, n-grams are weighed by the references at hand."""
    captions, references = matches.captions, matches.references.texts
    # The reference implementation measures length in bigrams, so no word and one word are equally long.
    our_lengths, their_lengths = np.maximum(captions.lengths, 1), np.maximum(references.lengths, 1)
    all_weights = frequencies.weights(matches) if frequencies else _own_weights(matches)
    total = np.zeros(len(captions))
    for overlap, weights in zip(matches.overlaps, all_weights, strict=True):
        ours, theirs = overlap.captions, overlap.references
        caption, reference = ours.text[overlap.caption_row], theirs.text[overlap.reference_row]
        their_count = theirs.count[overlap.reference_row]
        clipped = np.minimum(ours.count[overlap.caption_row], their_count)
        product = clipped * their_count * weights[ours.ngram[overlap.caption_row]] ** 2
        product /= _norms(ours, weights, len(captions))[caption]
        product /= _norms(theirs, weights, len(references))[reference]
        penalty = np.exp(-((our_lengths[caption] - their_lengths[reference]) ** 2) / (2 * SIGMA**2))
        total += np.bincount(caption, product * penalty, len(captions))
    return 10 * total / LONGEST / np.maximum(matches.references.per_image[matches.images], 1)
