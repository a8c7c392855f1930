"""The n-grams that captions share with their references, found by sorting. BLEU and CIDEr-D both use them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

LONGEST = 4


def lay_out(lengths: Sequence[int] | Integers) -> Integers:
    """Where each row starts when rows of these lengths are laid end to end, and where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def _owners(lengths: Integers) -> Integers:
    """For rows of these lengths laid end to end, the row of each item."""
    return np.repeat(np.arange(len(lengths)), lengths)


def _ranges(starts: Integers, lengths: Integers) -> Integers:
    """Many `arange`s, end to end."""
    offsets = lay_out(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)


def pack(high: Integers, low: Integers | NDArray[np.int32]) -> Integers:
    """Two numbers as one that sorts as the pair does."""
    return (high << 32) + low


def unpack(pairs: Integers) -> tuple[Integers, Integers]:
    return pairs >> 32, pairs & 0xFFFFFFFF


@dataclass(frozen=True)
class Texts:
    """Sequences of token ids, end to end."""

    tokens: NDArray[np.int32]
    offsets: Integers

    @classmethod
    def of(cls, texts: Sequence[Sequence[int]]) -> Self:
        offsets = lay_out([len(text) for text in texts])
        return cls(np.fromiter(chain.from_iterable(texts), np.int32, offsets[-1]), offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __add__(self, other: "Texts") -> "Texts":
        offsets = np.concatenate([self.offsets, other.offsets[1:] + len(self.tokens)])
        return Texts(np.concatenate([self.tokens, other.tokens]), offsets)

    @property
    def lengths(self) -> Integers:
        return np.diff(self.offsets)

    def take(self, rows: Integers) -> "Texts":
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        return Texts(self.tokens[_ranges(starts, lengths)], lay_out(lengths))


@dataclass(frozen=True)
class References:
    """Image i has the texts from `offsets[i]` up to `offsets[i + 1]`."""

    texts: Texts
    offsets: Integers

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def per_image(self) -> Integers:
        return np.diff(self.offsets)

    @property
    def image_of_text(self) -> Integers:
        return _owners(self.per_image)

    def take(self, images: Integers) -> "References":
        starts = self.offsets[images]
        counts = self.offsets[images + 1] - starts
        return References(self.texts.take(_ranges(starts, counts)), lay_out(counts))


@dataclass(frozen=True)
class Counts:
    """A row for each n-gram of each text, sorted by n-gram and then by text."""

    ngram: Integers
    text: Integers
    count: Integers

    def split(self, at: int) -> tuple["Counts", "Counts"]:
        """The rows of the first `at` texts, and those of the others, which are numbered from 0 again."""
        first, rest = np.flatnonzero(self.text < at), np.flatnonzero(self.text >= at)
        return (
            Counts(self.ngram[first], self.text[first], self.count[first]),
            Counts(self.ngram[rest], self.text[rest] - at, self.count[rest]),
        )


def count_ngrams(texts: Texts, starts: Integers | None = None) -> Iterator[tuple[Integers, Counts]]:
    """For n from 1 to 4, the sorted keys of the distinct n-grams, and how often each text has each.

    An n-gram's number is its place among the keys. Its key packs the number of its first n - 1 tokens
    with its last token, so that any n-gram fits in 64 bits without a hash. With `starts`, only
    the n-grams that begin at those places count.
    """
    last = np.arange(len(texts.tokens)) if starts is None else starts
    text = _owners(texts.lengths) if starts is None else np.searchsorted(texts.offsets, starts, "right") - 1
    ngram = np.zeros_like(last)
    for _ in range(LONGEST):
        keys, ngram = np.unique(pack(ngram, texts.tokens[last]), return_inverse=True)
        rows, counts = np.unique(pack(ngram, text), return_counts=True)
        yield keys, Counts(*unpack(rows), counts)
        goes_on = np.flatnonzero(last + 1 < texts.offsets[text + 1])
        text, last, ngram = text[goes_on], last[goes_on] + 1, ngram[goes_on]


@dataclass(frozen=True)
class Overlap:
    """The n-grams of one length. Each match is a row of `captions` and a row of `references`."""

    keys: Integers
    captions: Counts
    references: Counts
    caption_row: Integers
    reference_row: Integers


@dataclass(frozen=True)
class Matches:
    """Captions beside their references: caption i describes image `images[i]`."""

    captions: Texts
    images: Integers
    references: References
    overlaps: list[Overlap]


def match(captions: Texts, images: Integers, references: References) -> Matches:
    overlaps = []
    for keys, counts in count_ngrams(captions + references.texts):
        ours, theirs = counts.split(len(captions))
        # An image's references are neighbours, so those that have a given n-gram are one run of rows.
        rows, image = pack(theirs.ngram, theirs.text), images[ours.text]
        starts = np.searchsorted(rows, pack(ours.ngram, references.offsets[image]))
        found = np.searchsorted(rows, pack(ours.ngram, references.offsets[image + 1])) - starts
        overlaps.append(Overlap(keys, ours, theirs, _owners(found), _ranges(starts, found)))
    return Matches(captions, images, references, overlaps)
