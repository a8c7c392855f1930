"""Between captions and the token ids that a model reads and writes."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import ClassVar, Literal, NamedTuple, Self

from .id_lists import IdLists
from .labelled import Labels, joined
from .words import sentence, words

END = 0
"""Among whole words, this ends a caption, and is the input before its first word."""
UNKNOWN = 1
SPECIAL = ["<end>", "<unk>"]
CUT = "…"
"""It ends a caption that was cut short."""


def most_frequent(items: Iterable[str], least: int = 1) -> list[str]:
    """Ties go by spelling, so that the order of the data does not matter."""
    counts = Counter(items)
    return sorted((item for item in counts if counts[item] >= least), key=lambda item: (-counts[item], item))


def grown(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """A vocabulary grows at its end, so that the ids that it had keep their meaning."""
    return list(dict.fromkeys([*old, *new]))


class CaptionWord(NamedTuple):
    text: str
    start: int
    """The place of its first token."""


class Tokenizer(ABC):
    """A subclass is a frozen dataclass with a field `max_length`. Checkpoints store its fields as JSON."""

    max_length: int
    """The most tokens in a caption, apart from `eos`."""
    bos: int
    eos: int
    banned: Sequence[int] = ()
    """The ids that a model may never write, such as padding, and `bos` unless it is also `eos`."""
    unit: ClassVar[str] = "token"
    """What messages call one."""
    headroom: ClassVar[int] = 0
    """By default, `max_length` is this much more than the longest training caption."""

    @property
    @abstractmethod
    def size(self) -> int:
        """How many ids there are."""

    @abstractmethod
    def ids(self, text: str) -> list[int]:
        """The whole text, without `bos` or `eos`."""

    @abstractmethod
    def text(self, ids: Sequence[int]) -> str:
        """The reverse of `ids`."""

    def encode(self, caption: str) -> list[int]:
        return self.as_caption(self.ids(caption))

    def as_caption(self, ids: Sequence[int]) -> list[int]:
        """With one end token. One that is cut gets none, or a model would learn to stop in mid-phrase."""
        ids = self.until_end(ids)
        return [*ids, self.eos] if len(ids) <= self.max_length else ids[: self.max_length]

    def until_end(self, ids: Sequence[int]) -> list[int]:
        return list(ids[: ids.index(self.eos)] if self.eos in ids else ids)

    def decode(self, ids: Sequence[int]) -> str:
        ids = self.until_end(ids)
        return self.text(ids) + CUT * self.is_cut(ids)

    def is_cut(self, ids: Sequence[int]) -> bool:
        """Whether the length limit is known to have ended the caption in mid-sentence."""
        return False

    def words(self, ids: Sequence[int]) -> list[CaptionWord]:
        """The words of `text(ids)`. Each starts at the token that makes the text one word longer."""
        starts: list[int] = []
        for place in range(len(ids)):
            starts += [place] * (len(self.text(ids[: place + 1]).split()) - len(starts))
        return list(map(CaptionWord, self.text(ids).split(), starts))

    def extended(self, other: Self) -> Self:
        """For fine-tuning: with the other's new tokens after its own. By default it does not grow."""
        return self


class VocabularyTokenizer(Tokenizer):
    """An id is a place in a list of whole words, which begins with `SPECIAL`."""

    vocabulary: list[str]
    bos = eos = END
    banned = (UNKNOWN,)
    unit = "word"

    @property
    def size(self) -> int:
        return len(self.vocabulary)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: id for id, word in enumerate(self.vocabulary)}


@dataclass(frozen=True)
class WordTokenizer(VocabularyTokenizer):
    """Lower-case words, without punctuation."""

    vocabulary: list[str]
    max_length: int
    tokenisation: Literal["lower-case words", "whole labels"] = "lower-case words"
    labels: list[str] = field(default_factory=list)
    """The words of the vocabulary that are labels of charts."""

    @classmethod
    def learn(cls, captions: Iterable[str], min_count: int, max_length: int) -> Self:
        known = most_frequent((word for caption in captions for word in words(caption)), min_count)
        return cls([*SPECIAL, *known], max_length)

    def tokens(self, caption: str) -> list[str]:
        return words(caption)

    def ids(self, text: str) -> list[int]:
        return [self._ids.get(word, UNKNOWN) for word in self.tokens(text)]

    def text(self, ids: Sequence[int]) -> str:
        return sentence(self.vocabulary[id] for id in ids)

    def words(self, ids: Sequence[int]) -> list[CaptionWord]:
        return [CaptionWord(self.vocabulary[id], place) for place, id in enumerate(ids)]

    def extended(self, other: Self) -> Self:
        return replace(
            self, vocabulary=grown(self.vocabulary, other.vocabulary), labels=grown(self.labels, other.labels)
        )

    def encode_references(self, images: Iterable[Sequence[str]]) -> IdLists:
        """Whole captions, for a reward. Each unknown word gets an id of its own, so it matches nothing."""
        ids = dict(self._ids)
        return IdLists(
            [[*(ids.setdefault(word, len(ids)) for word in self.tokens(text)), END] for text in captions]
            for captions in images
        )


@dataclass(frozen=True)
class LabelTokenizer(WordTokenizer):
    """For charts: case and punctuation stay, and a label is one token."""

    @classmethod
    def learn_with_labels(
        cls, captions: Iterable[str], labels: Iterable[str], min_count: int, max_length: int
    ) -> Self:
        """Every label joins the vocabulary, however rare."""
        distinct = sorted(set(labels) - {*SPECIAL})
        known = most_frequent(chain.from_iterable(map(Labels(distinct).tokens, captions)), min_count)
        return cls(grown(SPECIAL, [*known, *distinct]), max_length, "whole labels", distinct)

    @cached_property
    def _labels(self) -> Labels:
        return Labels(self.labels)

    def tokens(self, caption: str) -> list[str]:
        return self._labels.tokens(caption)

    def text(self, ids: Sequence[int]) -> str:
        return joined(self.vocabulary[id] for id in ids)

    def label_id(self, label: str) -> int | None:
        """None for a label that training never saw."""
        known = self._labels.known(label)
        return None if known is None else self._ids[known]

    def unseen(self, labels: Iterable[str]) -> list[str]:
        return [label for label in labels if self.label_id(label) is None]
