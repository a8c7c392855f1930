"""Between captions and the token ids that a model reads and writes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Literal

from .labelled import Labels, joined
from .words import sentence, words

END = 0
"""Ends a caption, and is the input before its first word."""
UNKNOWN = 1
_SPECIAL = ["<end>", "<unk>"]


def most_frequent(items: Iterable[str], least: int = 1) -> list[str]:
    """Ties go by spelling, so that the order of the data does not matter."""
    counts = Counter(items)
    return sorted((item for item in counts if counts[item] >= least), key=lambda item: (-counts[item], item))


@dataclass(frozen=True)
class Codec:
    vocabulary: list[str]
    max_length: int
    tokenisation: Literal["lower-case words", "whole labels"] = "lower-case words"
    labels: list[str] = field(default_factory=list)
    """The words of the vocabulary that are labels of charts."""

    @classmethod
    def learn(cls, captions: Iterable[str], min_count: int, max_length: int) -> "Codec":
        known = most_frequent((word for caption in captions for word in words(caption)), min_count)
        return cls([*_SPECIAL, *known], max_length)

    @classmethod
    def learn_with_labels(
        cls, captions: Iterable[str], labels: Iterable[str], min_count: int, max_length: int
    ) -> "Codec":
        """For charts. Every label joins the vocabulary, however rare."""
        distinct = sorted(set(labels) - {*_SPECIAL})
        known = most_frequent(chain.from_iterable(map(Labels(distinct).tokens, captions)), min_count)
        return cls([*dict.fromkeys([*_SPECIAL, *known, *distinct])], max_length, "whole labels", distinct)

    @property
    def has_words(self) -> bool:
        return len(self.vocabulary) > len(_SPECIAL)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: id for id, word in enumerate(self.vocabulary)}

    @cached_property
    def _labels(self) -> Labels:
        return Labels(self.labels)

    def tokens(self, caption: str) -> list[str]:
        return self._labels.tokens(caption) if self.tokenisation == "whole labels" else words(caption)

    def label_id(self, label: str) -> int | None:
        """None for a label that training never saw."""
        known = self._labels.known(label)
        return None if known is None else self._ids[known]

    def encode(self, caption: str) -> list[int]:
        """A caption that had to be cut gets no end token, or the model would learn to stop in mid-phrase."""
        ids = [self._ids.get(word, UNKNOWN) for word in self.tokens(caption)]
        return [*ids, END] if len(ids) <= self.max_length else ids[: self.max_length]

    def encode_references(self, images: Iterable[Sequence[str]]) -> list[list[list[int]]]:
        """Whole captions, for a reward. Each unknown word gets an id of its own, so it matches nothing."""
        ids = dict(self._ids)
        return [
            [[*(ids.setdefault(word, len(ids)) for word in self.tokens(text)), END] for text in captions]
            for captions in images
        ]

    def decode(self, ids: Iterable[int]) -> str:
        join = joined if self.tokenisation == "whole labels" else sentence
        return join(self.vocabulary[id] for id in ids if id != END)
