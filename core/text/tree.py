"""A parsed caption as plain values, so that the rules need no model."""

from typing import NamedTuple


class Word(NamedTuple):
    text: str
    lemma: str
    tag: str
    """The Penn Treebank part of speech: `NN`, `VBG`, `IN`..."""
    head: int | None = None
    """The position of the word that this one depends on. None for the root, or if unknown."""


Tree = list[Word]
"""One word for each of `tokens(caption)`."""
