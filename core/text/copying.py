"""The tokenizer of a model that copies a chart's labels, and so names some that training never saw.

The vocabulary has no label. It has a token for each place among a chart's marks, and one for their number.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from ..charts.chart import MOST_MARKS
from .labelled import joined, with_labels_found
from .tokenizer import END, SPECIAL, UNKNOWN, CaptionWord, Tokenizer, grown, most_frequent

COUNT = len(SPECIAL)
MARKS = slice(COUNT + 1, COUNT + 1 + MOST_MARKS)
"""The ids that stand for the labels of the first mark, the second, and so on."""
_RESERVED = [*SPECIAL, "<count>", *(f"<label {place}>" for place in range(MOST_MARKS))]


@dataclass(frozen=True)
class CopyTokenizer(Tokenizer):
    """Case and punctuation stay. To read or write a chart's caption, take `of_chart` first."""

    vocabulary: list[str]
    max_length: int
    labels: list[str] = field(default_factory=list)
    """One for each mark of the chart at hand, and empty for a mark that has none."""

    bos = eos = END
    banned = (UNKNOWN,)
    unit = "word"

    @classmethod
    def learn(
        cls, charts: Iterable[tuple[Sequence[str], Sequence[str]]], min_count: int, max_length: int
    ) -> Self:
        """From each chart's captions, and all that are known to be its labels."""
        found = (
            each for texts, labels in charts for text in texts for each in with_labels_found(text, labels)
        )
        words = most_frequent((each for each in found if isinstance(each, str)), min_count)
        return cls(grown(_RESERVED, words), max_length)

    def of_chart(self, labels: Sequence[str]) -> Self:
        own = replace(self, labels=list(labels))
        vars(own)["_ids"] = self._ids  # All the charts of a dataset share one table.
        return own

    @property
    def size(self) -> int:
        return len(self.vocabulary)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: id for id, word in enumerate(self.vocabulary)}

    def ids(self, text: str) -> list[int]:
        """The number of marks is their count if it comes before any label, as in "3 bars: 1, 2 and 3"."""
        ids: list[int] = []
        count, begun = str(len(self.labels)), False
        for token in with_labels_found(text, self.labels):
            word = token if isinstance(token, str) else self.labels[token]
            if word == count and ids and not begun:
                ids.append(COUNT)
            else:
                ids.append(self._ids.get(word, UNKNOWN) if isinstance(token, str) else MARKS.start + token)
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
        return [CaptionWord(self._word(id), place) for place, id in enumerate(ids)]

    def extended(self, other: Self) -> Self:
        return replace(self, vocabulary=grown(self.vocabulary, other.vocabulary))
