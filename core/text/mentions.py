"""Where a caption names its chart's labels, as people and OCR spell them."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import regex

from .labelled import PIECES

_SHORT = 3
"""In a label as short as "A" or "May", case counts."""
_FOLDED = str.maketrans("‐‑‒–—−’", "------'") | {
    code: ord(unicodedata.normalize("NFD", chr(code))[0]) for code in range(0xC0, 0x250)
}
"""One kind of dash, and Latin letters without their accents."""
_LETTER = r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]"
"""Of a script that puts spaces between words."""
_ATOMS = regex.compile(rf"(?:{_LETTER}|(?<=\d)[.,:/](?=\d))+|\S", regex.V1)
"""No label begins or ends inside one of these."""


class CaptionPiece(NamedTuple):
    text: str
    place: int | None
    """Among the chart's labels, if it is one."""
    spaced: bool
    """Whether a space comes before it."""
    phrase: str = ""
    """It and the word that follows."""


def _spelling(text: str) -> str:
    """Without what OCR does not keep."""
    letters = "".join(unicodedata.normalize("NFC", text).translate(_FOLDED).split())
    return letters.casefold() if len(letters) > _SHORT else letters


def pieces_of(caption: str, labels: Sequence[str], ordinary: Collection[str] = ()) -> list[CaptionPiece]:
    """Its labels, words and punctuation. The longest label wins, unless it begins an `ordinary` phrase."""
    text = unicodedata.normalize("NFC", caption)
    places = {_spelling(label): place for place, label in reversed(list(enumerate(labels))) if label}
    longest, atoms = max(map(len, places), default=0), [each.span() for each in _ATOMS.finditer(text)]
    spans: list[tuple[int, int, int | None]] = []
    done = 0
    for first, (start, _) in enumerate(atoms):
        mention = None
        for _, end in atoms[first : first + longest] if start >= done else ():
            if len(spelling := _spelling(text[start:end])) > longest:
                break
            mention = (start, end, places[spelling]) if spelling in places else mention
        if mention and _phrase(text, *mention[:2]) not in ordinary:
            spans += [*((*each.span(), None) for each in PIECES.finditer(text, done, start)), mention]
            done = mention[1]
    spans += [(*each.span(), None) for each in PIECES.finditer(text, done)]
    return [
        CaptionPiece(text[start:end], place, text[start - 1 : start].isspace(), _phrase(text, start, end))
        for start, end, place in spans
    ]


def _phrase(text: str, start: int, end: int) -> str:
    following = PIECES.search(text, end)
    return f"{_spelling(text[start:end])} {following[0] if following else ''}"


def ordinary_phrases(captions: Iterable[tuple[str, Sequence[str]]]) -> list[str]:
    """Such as "A chart" or "other bars", where some charts have a label "A" or "Other".

    They are known by being about as common in the captions of charts that have no such label. Those must
    be no fewer, or they may be the few in which it was misread.
    """
    as_label, as_words, charts_with, count = Counter[str](), Counter[str](), Counter[str](), 0
    for caption, labels in captions:
        uses = {(each.phrase, each.place is not None) for each in pieces_of(caption, labels)}
        for phrase, is_label in uses:
            (as_label if is_label else as_words)[phrase] += 1
        charts_with.update(set(map(_spelling, labels)))
        count += 1

    def is_ordinary(phrase: str) -> bool:
        having = max(charts_with[phrase.partition(" ")[0]], as_label[phrase])
        as_common = 2 * as_words[phrase] * having >= as_label[phrase] * (count - having)
        return as_common and as_words[phrase] >= max(as_label[phrase], 2)

    return sorted(filter(is_ordinary, as_label))
