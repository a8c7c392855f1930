"""The tokenizer that suits a set of references. English gets pycocoevalcap's, unchanged."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Self, get_args

from ..errors import InputError
from .tokenizer import tokenize

Characters = bool | Literal["auto"]
Tokenization = Literal["ptb", "none"]
Treebank = Callable[[Sequence[str]], list[str]]
"""A Penn Treebank tokenizer, for many texts at once."""

# The shares of references above which a set is not English with a stray caption or a few loan words.
_FOREIGN_SHARE, _ACCENTED_SHARE = 0.01, 0.25
_ACCENTED = re.compile(r"[^\W\0-\x7f]|[\u0300-\u036f]")


def in_python(texts: Sequence[str]) -> list[str]:
    return list(map(tokenize, texts))


@dataclass(frozen=True)
class ScoringTokenizer:
    characters: bool = False
    """Scripts other than Latin, Greek and Cyrillic get rules of their own."""
    composes: bool = False
    """A letter followed by a combining accent is the same as the accented letter."""
    at_spaces: bool = False
    """The texts are tokens already, so they keep their case and their punctuation."""

    @classmethod
    def suited_to(
        cls, references: Iterable[str], characters: Characters = "auto", tokenizer: Tokenization = "ptb"
    ) -> Self:
        """No system's captions have a say, so all systems get the same one."""
        if tokenizer not in get_args(Tokenization):
            raise InputError(f'`tokenizer` must be "ptb" or "none", and not {tokenizer!r}.')
        if tokenizer == "none":
            if characters is True:
                raise InputError(
                    'The tokenizer "none" cuts no word into characters. Leave out one of the two.'
                )
            return cls(at_spaces=True)
        if characters in (True, False):
            return cls(bool(characters), bool(characters))
        if characters != "auto":
            raise InputError(f'`characters` must be True, False or "auto", and not {characters!r}.')
        texts = list(references)
        accented = [text for text in texts if not text.isascii() and _ACCENTED.search(text)]
        if len(accented) <= _FOREIGN_SHARE * len(texts):
            return cls()
        from .scripts import is_foreign  # Its patterns are slow to compile, and English has no use for them.

        foreign = sum(map(is_foreign, accented)) > _FOREIGN_SHARE * len(texts)
        return cls(foreign, foreign or len(accented) > _ACCENTED_SHARE * len(texts))

    @property
    def name(self) -> str:
        """As the signature gives it."""
        return "none" if self.at_spaces else "ptb-3.4.1" + "+characters" * self.characters

    def __call__(self, captions: Sequence[str], treebank: Treebank = in_python) -> list[str]:
        """Each caption's tokens, with a space between them."""
        if self.at_spaces:
            return [" ".join(caption.split()) for caption in captions]
        if self.composes:
            captions = [unicodedata.normalize("NFC", caption) for caption in captions]
        if not self.characters:
            return treebank(captions)
        from .scripts import split

        splits = list(map(split, captions))
        tokens = iter(treebank([text for parts in splits for text in parts[::2] if text]))
        for parts in splits:
            parts[::2] = [text and next(tokens) for text in parts[::2]]
        return [" ".join(filter(None, parts)) for parts in splits]
