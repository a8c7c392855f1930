"""How a photograph's caption is cut into the words that models read and write."""

import unicodedata
from collections.abc import Iterable

import regex

_LETTERS = r"[\p{L}\p{M}\p{N}]+"
_POSSESSIVE = r"'s(?![\p{L}\p{N}])"
_WORD = rf"{_POSSESSIVE}|{_LETTERS}(?:(?:-|(?!{_POSSESSIVE})'|(?<=\d)[.,:/](?=\d)){_LETTERS})*"
_WORDS = regex.compile(_WORD)
_TOKENS = regex.compile(rf"{_WORD}|[,.;:!?]")


def _folded(caption: str) -> str:
    return unicodedata.normalize("NFC", caption).lower().replace("’", "'")


def words(caption: str) -> list[str]:
    """Lower-cased words without punctuation. `t-shirt` and `3.5` are one word, and `dog's` is two."""
    return _WORDS.findall(_folded(caption))


def tokens(caption: str) -> list[str]:
    """The same words with the punctuation between them, which a parser needs."""
    return _TOKENS.findall(_folded(caption))


def is_word(token: str) -> bool:
    return _WORDS.fullmatch(token) is not None


def sentence(caption_words: Iterable[str]) -> str:
    return " ".join(caption_words).replace(" 's", "'s")
