"""How a photograph's caption is cut into the words that models read and write."""

import unicodedata
from collections.abc import Iterable

import regex

# Chinese, Japanese, Thai, Lao, Khmer and Burmese put no spaces between words, so each character is one.
_UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]&&\p{L}]"
_CHARACTER = rf"{_UNSPACED}\p{{M}}*"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]"
_POSSESSIVE = r"'s(?![\p{L}\p{N}])"
_JOINT = rf"[-\u200c\u200d]|(?!{_POSSESSIVE})'|(?<=\d)[.,:/](?=\d)"  # Persian and Hindi have invisible ones.
WORD = rf"{_POSSESSIVE}|{_LETTER}+(?:(?:{_JOINT}){_LETTER}+)*|{_CHARACTER}"
_WORDS = regex.compile(WORD, regex.V1)
_TOKENS = regex.compile(rf"{WORD}|[,.;:!?]", regex.V1)
_NEEDLESS_SPACE = regex.compile(rf"(?<={_CHARACTER}) | (?={_UNSPACED})", regex.V1)


def _folded(caption: str) -> str:
    return unicodedata.normalize("NFC", caption).replace("İ", "i").lower().replace("’", "'")


def words(caption: str) -> list[str]:
    """Lower-cased words without punctuation. `t-shirt` and `3.5` are one word, and `dog's` is two."""
    return _WORDS.findall(_folded(caption))


def tokens(caption: str) -> list[str]:
    """The same words with the punctuation between them, which a parser needs."""
    return _TOKENS.findall(_folded(caption))


def is_word(token: str) -> bool:
    return _WORDS.fullmatch(token) is not None


def sentence(caption_words: Iterable[str]) -> str:
    return _NEEDLESS_SPACE.sub("", " ".join(caption_words).replace(" 's", "'s"))
