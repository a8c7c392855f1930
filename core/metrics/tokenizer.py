"""pycocoevalcap's tokenisation without Java: Penn Treebank tokens, lower-cased, less punctuation."""

import re
from collections.abc import Iterator
from functools import lru_cache

from .characters import shape
from .token_rules import ABBREVIATIONS, TWO_WORDS, rules

# Brackets are missing on purpose: pycocoevalcap looks for -LRB- after lower-casing, so -lrb- survives.
PUNCTUATION = frozenset(["", "''", "'", "``", "`", ".", "?", "!", ",", ":", "-", "--", "...", ";"])

# The rules look a little past a token. In Java they see the next caption, so that scores depend on the
# order of the images; here they always see the way that most captions begin.
_AFTER_CAPTION = " A "

# A token can span a space, or depend on the next one, only after a digit, `.` or `)`, or near a `<` or a
# character outside ASCII. One class leads the pattern, since that is what `re` scans for quickly.
_MAY_SPAN_A_SPACE = re.compile(r"[^ -(*+,/:;=-~-](?:(?<![0-9.)])| +[^ ])")
_OPEN_TAG = re.compile(r"<[^>]* ")
_SAFE_SPACES = re.compile(r"(?<=[A-Za-z,]) +")


def _scan(text: str) -> Iterator[str]:
    shaped = shape(text + _AFTER_CAPTION)
    place = 0
    while place < len(text):
        end, resume, token = place, place + 1, ""  # a character that no rule knows is dropped
        for rule in rules() if shaped[place] != " " else ():
            found = rule.pattern.match(shaped, place)
            if found and found.end() > end:
                end, resume = found.end(), found.end(1)
                token = rule.spell(text[place:resume])
        yield token.lower()
        place = resume


@lru_cache(maxsize=1 << 17)
def _tokenize_piece(piece: str) -> str:
    word = (piece[:-1] if piece.endswith((".", ",")) else piece).lower()
    is_plain = word.isalpha() and piece.isascii() and word not in TWO_WORDS
    if is_plain and not (piece.endswith(".") and (len(word) == 1 or word in ABBREVIATIONS)):
        return word
    return " ".join(token for token in _scan(piece) if token not in PUNCTUATION)


def _pieces(caption: str) -> list[str]:
    """Parts that tokenise alone as they do together. Nearly all are single words that were seen before."""
    if not _MAY_SPAN_A_SPACE.search(caption):
        return caption.split()
    return [caption] if _OPEN_TAG.search(caption) else _SAFE_SPACES.split(caption)


def tokenize(caption: str) -> str:
    """The caption's tokens with a space between them. `3 1/2` is one token, held by a no-break space."""
    return " ".join(filter(None, map(_tokenize_piece, _pieces(caption))))
