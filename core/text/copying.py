"""The tokenizer of a model that copies a chart's labels, and so names some that training never saw.

The vocabulary has no label. It has a token for each place among a chart's marks, and one for their number.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from ..charts.chart import MOST_MARKS
from .labelled import NO_SPACE, joined, usually_spaced
from .mentions import CaptionPiece, ordinary_phrases, pieces_of
from .tokenizer import SPECIAL, UNKNOWN, CaptionWord, VocabularyTokenizer, grown, most_frequent

COUNT = len(SPECIAL)
MARKS = slice(COUNT + 1, COUNT + 1 + MOST_MARKS)
"""The ids that stand for the labels of the first mark, the second, and so on."""
_RESERVED = [*SPECIAL, "<count>", *(f"<label {place}>" for place in range(MOST_MARKS))]
_STOPS = frozenset(".!?。")


@dataclass(frozen=True)
class CopyTokenizer(VocabularyTokenizer):
    """Case and punctuation stay. To read or write a chart's caption, take `of_chart` first."""

    vocabulary: list[str]
    max_length: int
    ordinary: list[str] = field(default_factory=list)
    """Pairs of words that name no label, even in a chart that has the first for one."""
    labels: list[str] = field(default_factory=list)
    """One for each mark of the chart at hand, and empty for a mark that has none."""

    @classmethod
    def learn(cls, captions: Sequence[tuple[str, Sequence[str]]], min_count: int, max_length: int) -> Self:
        """From captions, each with all that are known to be its chart's labels."""
        ordinary = ordinary_phrases(captions)
        pieces = (each for text, labels in captions for each in _pieces(text, labels, ordinary))
        words = most_frequent((each.text for each in pieces if each.place is None), min_count)
        return cls(grown(_RESERVED, words), max_length, ordinary)

    def of_chart(self, labels: Sequence[str]) -> Self:
        own = replace(self, labels=list(labels))
        vars(own)["_ids"] = self._ids  # All the charts of a dataset share one table.
        return own

    def ids(self, text: str) -> list[int]:
        """The number of marks is their count if it comes before any label, as in "It has 2 bars: 1 and 2"."""
        ids: list[int] = []
        count, begun = str(len(self.labels)), False
        for word, place, *_ in _pieces(text, self.labels, self.ordinary):
            if word == count and not begun and (ids or place is None):
                ids.append(COUNT)
            else:
                ids.append(self._ids.get(word, UNKNOWN) if place is None else MARKS.start + place)
            begun |= COUNT <= ids[-1] < MARKS.stop
        return ids

    def _word(self, id: int) -> str:
        if id == COUNT and self.labels:
            return str(len(self.labels))
        return (
            self.labels[place] if 0 <= (place := id - MARKS.start) < len(self.labels) else self.vocabulary[id]
        )

    def text(self, ids: Sequence[int]) -> str:
        return joined(map(self._word, ids))

    def words(self, ids: Sequence[int]) -> list[CaptionWord]:
        words = (CaptionWord(self._word(id), place) for place, id in enumerate(ids))
        return [word for word in words if word.text != NO_SPACE]

    def is_cut(self, ids: Sequence[int]) -> bool:
        return len(ids) >= self.max_length and self._word(ids[-1]) not in _STOPS

    def extended(self, other: Self) -> Self:
        return replace(self, vocabulary=grown(self.vocabulary, other.vocabulary), ordinary=other.ordinary)


def _pieces(caption: str, labels: Sequence[str], ordinary: Sequence[str]) -> Iterator[CaptionPiece]:
    previous = NO_SPACE
    for piece in pieces_of(caption, labels, ordinary):
        if not piece.spaced and usually_spaced(previous, piece.text):
            yield CaptionPiece(NO_SPACE, None, False)
        yield piece
        previous = piece.text
