"""Finds the words of the scripts that the Penn Treebank tokenizer misreads.

That tokenizer takes a line of Chinese for one word, keeps the danda and the Arabic comma as words, and breaks
a word at each joiner and at the vowel signs of Kannada, Khmer and many more. It is at home in the Latin,
Greek and Cyrillic alphabets only, and here all other scripts are *foreign*.
"""

import unicodedata

import regex

from ..text.words import WORD

_AT_HOME = r"[[\p{Latin}\p{Greek}\p{Cyrillic}]&&\p{L}]"
_FOREIGN = rf"[[[\p{{L}}\p{{Nl}}]--{_AT_HOME}--\p{{Common}}]ー]"
_FOREIGN_STOP = r"[\p{P}--[\x00-\xff\u2000-\u206f]]"

_LETTER_AT_HOME = regex.compile(_AT_HOME, regex.V1)
_FOREIGN_LETTER = regex.compile(_FOREIGN, regex.V1)
_ANYTHING_FOREIGN = regex.compile(rf"[{_FOREIGN}{_FOREIGN_STOP}\p{{Radical}}\uff00-\uffef]", regex.V1)
# The first branch has what a model's words leave in runs, such as the Chinese zero and Tai Tham.
_WORDS = regex.compile(rf"[{_FOREIGN}&&[\p{{lb=ID}}\p{{lb=SA}}]]\p{{M}}*|{WORD}", regex.V1)
# With the ASCII that PTB would keep as words. Hindi is often typed with a bar for the danda.
_PUNCTUATION = regex.compile(rf"[{_FOREIGN_STOP}\p{{Ps}}\p{{Pe}}!?|~·“”«»]", regex.V1)
# Joiners, marks of direction and Arabic's stretching stroke change how a word looks, and not which it is.
_INVISIBLE = regex.compile(r"[[\p{Default_Ignorable_Code_Point}\u0640]--\u200b]", regex.V1)
# Radicals, and presentation, full-width and half-width forms. The full-width comma never groups digits.
_VARIANTS = regex.compile(r"[[\u2e80-\u2fdf\ufb1d-\ufdff\ufe70-\uffef]--\uff0c]+", regex.V1)


def is_foreign(caption: str) -> bool:
    """Whether most of its letters are. An English caption that quotes a sign in Chinese is not."""
    return len(_FOREIGN_LETTER.findall(caption)) > len(_LETTER_AT_HOME.findall(caption))


def in_ascii(tokens: str) -> str:
    """With a code for each foreign word, for a program that would take the word apart."""
    words = tokens.split(" ")
    return " ".join(f"zq{word.encode().hex()}0" if _FOREIGN_LETTER.search(word) else word for word in words)


def split(caption: str) -> list[str]:
    """As `re.split` does: the foreign words at the odd places, and the text around them at the even ones."""
    if caption.isascii() or not _ANYTHING_FOREIGN.search(caption):
        return [caption]
    text = _VARIANTS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), caption)
    text = _PUNCTUATION.sub(" ", unicodedata.normalize("NFC", _INVISIBLE.sub("", text)))
    parts, start = [], 0
    for word in _WORDS.finditer(text):
        if _FOREIGN_LETTER.search(word[0]):
            parts += [text[start : word.start()].strip(), word[0].lower()]
            start = word.end()
    return [*parts, text[start:].strip()]
