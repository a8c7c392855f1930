"""How a chart's caption is cut into tokens: case and punctuation stay, and a label is one token."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence

import regex

_LETTERS = r"[\p{L}\p{M}\p{N}]+"
_PIECES = regex.compile(rf"{_LETTERS}(?:(?:[-'’]|(?<=\d)[.,:/](?=\d)){_LETTERS})*|\S")
_CLOSING, _OPENING = frozenset(".,;:!?%)"), frozenset("($")
_PLAIN = str.maketrans("‐‑‒–—−’", "------'")
_SHORT = 3


def _pieces(text: str) -> tuple[str, ...]:
    return tuple(_PIECES.findall(unicodedata.normalize("NFC", text)))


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


def with_labels_found(caption: str, labels: Sequence[str]) -> Iterator[str | int]:
    """Its words, with the place in `labels` for each label that it names. The longest label wins.

    Spaces and kinds of dash do not count, since OCR keeps neither. Nor does case, unless a label is as short
    as "A" or "May".
    """
    places = {_spelling(_pieces(label)): place for place, label in reversed(list(enumerate(labels))) if label}
    pieces, start, longest = _pieces(caption), 0, max(map(len, places), default=0)
    while start < len(pieces):
        found, size = None, 1
        for end in range(start + 1, len(pieces) + 1):
            if len(spelling := _spelling(pieces[start:end])) > longest:
                break
            if spelling in places:
                found, size = places[spelling], end - start
        yield pieces[start] if found is None else found
        start += size


def _spelling(pieces: Sequence[str]) -> str:
    letters = "".join(pieces).translate(_PLAIN)
    return letters.casefold() if len(letters) > _SHORT else letters


def joined(tokens: Iterable[str]) -> str:
    text, previous = "", "("
    for token in tokens:
        text += token if token in _CLOSING or previous in _OPENING else f" {token}"
        previous = token
    return text
