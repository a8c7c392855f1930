"""Mends and doubts the labels of an axis by what the others are like."""

import re
from dataclasses import replace
from statistics import median, mode

from ..numbers import parse_number
from ..pairing import tied
from ..table import Name
from .sequences import count_of

_SHORT_YEAR = re.compile(r"((?:[QH]\d(?=[ '])|[A-Z][a-z]{2}) ?)(')?(\d\d)")


def mended(names: list[Name | None]) -> list[Name | None]:
    return _doubting_fragments(_as_legible(_with_apostrophes(_capitalised(_with_nought(names)))))


def _as_legible(names: list[Name | None]) -> list[Name | None]:
    """Labels share their print. Where most were hard to read, a slight doubt about one is a real one."""
    doubt = median([1 - name.confidence for name in names if name] or [0])
    return [name and replace(name, confidence=name.confidence ** (1 + min(25 * doubt, 2))) for name in names]


def _with_apostrophes(names: list[Name | None]) -> list[Name | None]:
    """That of "Q1 '21" is two pixels, and often lost. If some labels have it, all do."""
    found = [_SHORT_YEAR.fullmatch(name.text if name else "") for name in names]
    marked = [bool(match[2]) for match in found if match]
    if sum(marked) < max(2, 0.2 * len(marked)):
        return names
    spaced = mode(match[1][-1:] == " " for match in found if match and match[2])
    return [
        replace(name, text=f"{match[1].strip()}{' ' * spaced}'{match[3]}") if name and match else name
        for name, match in zip(names, found, strict=True)
    ]


def _doubting_fragments(names: list[Name | None]) -> list[Name | None]:
    """Among years or quarters, "199" and "Q2" are what is left of a label that was cut wrongly."""
    texts = [name.text for name in names if name]
    usual = mode(map(len, texts)) if texts else 0
    whole = [text for text in texts if len(text) == usual > 3 and count_of(text)]
    if len(whole) < max(3, 0.55 * len(texts)):
        return names
    cut = {text for text in texts if len(text) < usual and any(text in other for other in whole)}
    return [tied(name, 0.4) if name and name.text in cut else name for name in names]


def _with_nought(names: list[Name | None]) -> list[Name | None]:
    """Among numbers, a lone "O" is one too."""
    others = [name.text for name in names if name and name.text not in ("O", "o")]
    if len(others) < 2 or not all(map(parse_number, others)):
        return names
    return [replace(name, text="0") if name and name.text not in others else name for name in names]


def _capitalised(names: list[Name | None]) -> list[Name | None]:
    """Among labels that begin with capitals, "lowa" is Iowa: many fonts draw the two letters alike."""
    starts = [name.text[:1] for name in names if name and not name.text.startswith("l")]
    if len(starts) < 2 or not all(map(str.isupper, starts)):
        return names
    return [name and replace(name, text=re.sub("^l", "I", name.text)) for name in names]
