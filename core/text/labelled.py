"""How a chart's caption is cut into tokens: case and punctuation stay, and a label is one token."""

import unicodedata
from collections.abc import Iterable

import regex

_LETTERS = r"[\p{L}\p{M}\p{N}]+"
PIECES = regex.compile(rf"{_LETTERS}(?:(?:[-'’]|(?<=\d)[.,:/](?=\d)){_LETTERS})*|\S")
_CLOSING, _OPENING = frozenset(".,;:!?%)"), frozenset("($")
NO_SPACE = "<no space>"
"""A token that stands between two others which would else be set apart."""


def _pieces(text: str) -> tuple[str, ...]:
    return tuple(PIECES.findall(unicodedata.normalize("NFC", text)))


def _squeezed(label: str) -> str:
    return "".join(_pieces(label)).casefold()


class Labels:
    """The labels that a model knows."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._by_pieces = {_pieces(label): label for label in labels}
        self._by_letters = {_squeezed(label): label for label in self._by_pieces.values()}
        self._longest: dict[str, int] = {}
        for pieces in filter(None, self._by_pieces):
            self._longest[pieces[0]] = max(self._longest.get(pieces[0], 0), len(pieces))

    def tokens(self, caption: str) -> list[str]:
        """The longest label wins, so "Sky Blue" is not "Sky" and "Blue"."""
        pieces, tokens, start = _pieces(caption), [], 0
        while start < len(pieces):
            sizes = range(self._longest.get(pieces[start], 0), 0, -1)
            runs = (pieces[start : start + size] for size in sizes)
            run = next((run for run in runs if run in self._by_pieces), None)
            tokens.append(self._by_pieces[run] if run else pieces[start])
            start += len(run) if run else 1
        return tokens

    def known(self, label: str) -> str | None:
        """The label as the model spells it. OCR is not held to case or spaces."""
        return self._by_pieces.get(_pieces(label)) or self._by_letters.get(_squeezed(label))


def usually_spaced(previous: str, token: str) -> bool:
    return token not in _CLOSING and previous not in _OPENING and NO_SPACE not in (previous, token)


def joined(tokens: Iterable[str]) -> str:
    text, previous = "", NO_SPACE
    for token in tokens:
        text += " " * usually_spaced(previous, token) + token * (token != NO_SPACE)
        previous = token
    return text
