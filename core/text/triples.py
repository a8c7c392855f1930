"""What a parser finds in a caption (Shi et al., sections 2.1.1 and 2.3)."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple, Protocol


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
