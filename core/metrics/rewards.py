"""Metrics on token ids, as the rewards of self-critical training.

For the end token to count, append it to the references and to the captions. Rows may be padded after it.
"""

import operator
from collections.abc import Sequence
from itertools import chain
from typing import Any, cast

import numpy as np

from ..errors import InputError
from ..text.id_lists import IdLists
from .arguments import as_list
from .bleu import bleu
from .cider import DocumentFrequencies, cider_scores
from .ngrams import Floats, Matches, References, Texts, lay_out, match

Row = Sequence[int]

_LARGEST = np.iinfo(np.int32).max
_NAME_THE_END = "Give the id of the end token as `end`."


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


class ReferenceIds:
    """Each image's references. A row stops at its first `end`, which counts as a token.

    Without `end`, the references say what 0 is: the end token if they end in it, a word if more follows it,
    and otherwise padding.
    """

    def __init__(self, references: Sequence[Sequence[Row]], end: int | None) -> None:
        if end is not None and not isinstance(end, int | np.integer):
            raise InputError(f"`end` must be a token id, and not {end!r:.60}.")
        if isinstance(references, IdLists) and end is None:  # capt's own, which end in 0 and are not padded
            self._zero_is_word, self._end = False, cast(int | None, 0)
            texts = Texts(
                np.frombuffer(references.ids, np.int32), np.frombuffer(references.caption_ends, np.int64)
            )
            self.references = References(texts, np.frombuffer(references.image_ends, np.int64))
            return
        images = [
            # A row of zeros fills up an image that has fewer references than the others.
            [row for row in _rows(rows, "references") if len(row) < 2 or any(row)]
            for rows in as_list(references, "references", "each image's rows of token ids")
        ]
        if not any(images):
            raise InputError("`references` must hold rows of token ids for one or more images.")
        rows = list(chain.from_iterable(images))
        if all(row[:1] == [end] for row in rows):
            raise InputError(f"Every reference begins with the end token, {end}. Leave out the start tokens.")
        self._zero_is_word = any(any(row[row.index(0) :]) for row in rows if 0 in row)
        self._end = 0 if end is None and not self._zero_is_word and _end_in_zero(rows) else end
        self.references = References(self._texts(rows, "references"), lay_out(list(map(len, images))))

    def match(self, images: Sequence[int], captions: Sequence[Row]) -> Matches:
        """Matches a batch against its own images' references only, however many others there are."""
        texts = self._texts(_rows(captions, "captions"), "captions")
        indices = _numbers(images, "images")
        if len(indices) != len(texts):
            raise InputError(f"{len(texts):,} captions do not pair with {len(indices):,} images.")
        if not _are_indices(indices, len(self.references) - 1):
            raise InputError(f"`images` must hold indices from 0 to {len(self.references) - 1:,}.")
        distinct, places = np.unique(np.array(indices, np.int64), return_inverse=True)
        references = self.references.take(distinct)
        if not references.per_image.all():
            raise InputError(f"Image {distinct[references.per_image.argmin()]} has no references.")
        return match(texts, places, references)

    def _texts(self, rows: list[list[int]], name: str) -> Texts:
        if self._zero_is_word and self._end is None and _look_padded(rows):
            raise InputError(f"`{name}` is padded with 0, which the references also use. {_NAME_THE_END}")
        rows = list(map(self._unpadded, rows))
        if not _are_indices(list(chain.from_iterable(rows)), _LARGEST):
            raise InputError(
                f"`{name}` must hold token ids, which run from 0 to {_LARGEST:,}. "
                "If its rows are padded with something else, give the id of the end token as `end`."
            )
        return Texts.of(rows)

    def _unpadded(self, row: list[int]) -> list[int]:
        if self._end is not None and self._end in row:
            return row[: row.index(self._end) + 1]
        return row if self._zero_is_word else _without_last_zeros(row)


def _numbers(row: Any, name: str) -> list[int]:
    """From a list, an array or a tensor."""
    items = as_list(row.tolist() if hasattr(row, "tolist") else row, name, "whole numbers")
    try:
        return list(map(operator.index, items))
    except TypeError as error:
        raise InputError(f"`{name}` must hold whole numbers, and is {items!r:.60}.") from error


def _rows(rows: Any, name: str) -> list[list[int]]:
    return [_numbers(row, f"{name}[…]") for row in as_list(rows, name, "rows of token ids")]


def _are_indices(numbers: list[int], largest: int) -> bool:
    return min(numbers, default=0) >= 0 and max(numbers, default=0) <= largest


def _without_last_zeros(row: list[int]) -> list[int]:
    length = len(row)
    while length and row[length - 1] == 0:
        length -= 1
    return row[:length]


def _look_padded(rows: list[list[int]]) -> bool:
    return len(set(map(len, rows))) == 1 and any(row[-2:] == [0, 0] for row in rows)


def _end_in_zero(references: list[list[int]]) -> bool:
    """False if the zeros only pad them, after an end token of their own."""
    endings = [row[-1:] == [0] for row in references]
    if not any(endings) or (all(endings) and not any(row[-2:] == [0, 0] for row in references)):
        return any(endings)
    last = [row[-1] for row in map(_without_last_zeros, references) if row]
    if len(last) < 2 or last.count(last[0]) < len(last):
        return True
    if all(endings):
        raise InputError(f"Every reference ends in {last[0]} and then zeros. {_NAME_THE_END}")
    return False
