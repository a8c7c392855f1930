"""What a parser finds in a caption, as plain values (Shi et al., sections 2.1.1 and 2.3)."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple, Protocol


class Word(NamedTuple):
    text: str
    lemma: str
    tag: str
    """The Penn Treebank part of speech: `NN`, `VBG`, `IN`..."""
    head: int | None = None
    """The position of the word that this one depends on. None for the root, or if unknown."""


Tree = list[Word]
"""One word for each of `tokens(caption)`."""


class Tag(IntEnum):
    NONE = 0
    OBJECT = 1
    PREDICATE = 2


class Triple(NamedTuple):
    """Lemmas, as in (`man`, `sit on`, `bench`)."""

    subject: str
    predicate: str
    object: str


class Parse(NamedTuple):
    triples: list[Triple]
    nouns: list[str]
    """The lemma of every thing named, whether or not it is in a triple."""
    tags: list[Tag]
    """One for each of `words(caption)`."""


class Parser(Protocol):
    def parse(self, captions: Sequence[str]) -> list[Parse]: ...
