"""From the recogniser's odds to a text, and the odds that the text is right."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .networks import Frames
from .spacing import Spacing, spaced
from .text import Text

SHAPES = "十口回□☐◇△▽○"
"""What a cross or a hollow marker is read as."""
_ACCENTED_I, _ACCENT_ODDS = list("íìîï"), 0.15
"""A small dot is often taken for an accent."""
_SAME = {"−": "-", "‐": "-", "–": "-", "—": "-", "’": "'", "‘": "'", "“": '"', "”": '"'}
"""Signs that small print does not tell apart. One font's hyphen is as long as another's en dash."""
_RINGS, _STROKES = ["0", "O", "o", "〇"], ["I", "l"]
"""Their neighbours settle which is meant, so doubt between them is none."""
_DOTTED_ZEROS = list("日θΘØ⊙〇")
_SETTLED_STROKE = re.compile(r"(?<=[a-z])l|(?<=[A-Z])l(?=[a-z]{2})|I(?=[b-df-hj-np-tvz][a-z])|(?<=[A-Z]{2})I")
_RING_FOR_STAR = re.compile(r"(?<=\b(?:19|20)\d\d)[º°\"']$")
_GRID_LINE = re.compile(r"(?<=\d) ?-{2,}$")
_ZERO_FOR_O = re.compile(r"\b0(?=[a-z]{2})(?!bn|mn|tn)")
_O_FOR_ZERO = re.compile(
    r"(?<![^\W\d_])(?=[\dOo.,]*\d)[\dOo.,]+(?![^\W\d_]{2})(?<!\bO\d)|(?<=[$€£])O(?![a-z]{3})"
)
_O_IN_AN_ORDINAL = re.compile(r"(?<=\d)[Oo](?=th\b)")
_S_FOR_DOLLAR = re.compile(r"^s(?=\d+(?:[.,]\d|[kKM]$|bn$))")
_L_FOR_I = re.compile(
    r"\bl(?=[bcdfgkmnpqrstvz][a-z]{2}|ll[a-z]|[A-Z]+\b)|(?<=[A-Z]{2})l\b|(?<=[A-Z])l(?=[A-Z]{2})"
)
_I_FOR_L = re.compile(r"(?<=[a-z]{2})I(?=[a-z]|\b)|(?<=\b[A-Z])I(?=[a-z]{2})|(?<=\bE)I(?= [A-Z][a-z])")


class Spelling:
    """One reading of a line. `places` say where in the text each frame is."""

    def __init__(self, frames: Frames, places: NDArray[np.float64], text: Text) -> None:
        characters = np.array([[_plain(each) for each in row] for row in frames.characters.tolist()])
        spaces = ((characters == " ") * frames.odds).sum(axis=1)
        odds = frames.odds * np.where(np.isin(characters, _ACCENTED_I), _ACCENT_ODDS, 1).astype(np.float32)
        odds *= frames.odds.sum(axis=1, keepdims=True) / odds.sum(axis=1, keepdims=True)
        self._characters, self._odds = np.where(characters == " ", "", characters), odds
        alike = self._characters[..., None] == self._characters[:, None]
        pooled = _native(self._characters, (alike * self._odds[:, None]).sum(axis=2))
        best = self._characters[np.arange(len(pooled)), pooled.argmax(axis=1)].tolist()
        steps = [step for step, (before, now) in enumerate(pairwise(["", *best])) if now and now != before]
        for step in _capitals(best, steps, places * text.length, text):
            near = self._characters[max(0, step - 1) : step + 2]
            near[near == best[step]] = best[step].upper()
            best[step] = best[step].upper()
        self.letters = "".join(best[step] for step in steps)

        heard = [1 - float(np.prod(1 - spaces[one : other + 1])) for one, other in pairwise(steps)]
        self.places: list[float] = (places[steps] * text.length).tolist()
        self.spacing = Spacing(self.letters, self.places, heard, text)
        self._own = self._forward(self.letters)
        self.odds = self._own * spaced([self.spacing])[1]

    def likelihood(self, letters: str) -> float:
        return self._own if letters == self.letters else self._forward(letters)

    def _forward(self, letters: str) -> float:
        """Summed over all the ways in which the frames can spell the letters: CTC's forward pass."""
        states = np.array(["", *(each for letter in letters for each in (letter, ""))])
        rings = np.isin(self._characters, _RINGS)[..., None] & np.isin(states, _RINGS) & (letters != "O")

        settled = np.zeros(len(states), np.bool_)
        settled[[2 * match.start() + 1 for match in _SETTLED_STROKE.finditer(letters)]] = True
        strokes = np.isin(self._characters, _STROKES)[..., None] & settled
        fits = (self._characters[..., None] == states) | rings | strokes
        odds = (fits * self._odds[..., None]).sum(axis=1)
        may_skip = states[2:] != states[:-2]
        reached = np.zeros(len(states))
        reached[0] = 1
        for frame in odds:
            before = reached.copy()
            reached[1:] += before[:-1]
            reached[2:] += before[:-2] * may_skip
            reached *= frame
        return min(1.0, float(reached[-2:].sum()))


def agreed(spellings: Sequence[Spelling], dashed: bool = False) -> tuple[str, float]:
    """The text that the readings like best together, and its odds. If `dashed`, its ink begins with one."""
    liked = {each.letters: [other.likelihood(each.letters) for other in spellings] for each in spellings}
    if (ticked := f"{spellings[0].letters}-") in liked:  # The second look has a tick mark in it.
        liked[ticked[:-1]] = np.add(liked[ticked[:-1]], liked.pop(ticked)).clip(max=1).tolist()
    # A look that is unsure of its own reading has little say.
    say = np.array([each.likelihood(each.letters) for each in spellings]) ** 2 + 1e-9
    letters = max(liked, key=lambda letters: float(say @ liked[letters]))
    same = [each for each in spellings if each.letters == letters]
    text, spaced_right = spaced([each.spacing for each in same])
    odds = max(liked[letters]) if len(same) == len(spellings) else float(say @ liked[letters] / say.sum())
    if dashed and re.match(r"[$€£]?\d", text) and (signed := spellings[0].likelihood(f"-{letters}")) > 0.003:
        odds = min(1, odds + signed)
        text = f"-{text}"
    elif text.startswith("-"):
        rest = text.lstrip("- ")
        text = f"-{rest}" if re.match(r"[$€£.]?\d", rest) else rest
    return _in_context(text), odds * spaced_right


def _capitals(best: list[str], steps: list[int], places: NDArray[np.float64], text: Text) -> list[int]:
    """The steps that were read as a small letter of its capital's shape, though it stands as high as one."""
    pieces = np.searchsorted([(start + end) / 2 for start, end in text.gaps], places[steps]).tolist()
    tops = {
        step: text.tops[piece]
        for step, piece in zip(steps, pieces, strict=True)
        if text.tops and pieces.count(piece) == 1
    }
    small = [top for step, top in tops.items() if best[step] in "aemnr"]
    if not small:
        return []
    highest = min(small) - max(1.2, 0.13 * text.height)
    return [step for step, top in tops.items() if best[step] in "cosuvwxz" and top < highest]


def _plain(character: str) -> str:
    wide = "！" <= character <= "～"
    return unicodedata.normalize("NFKC", character) if wide else _SAME.get(character, character)


def _native(characters: NDArray[np.str_], odds: NDArray[np.float32]) -> NDArray[np.float32]:
    """The recogniser knows thousands of ideographs, and takes a smudge among other letters for one."""
    foreign = characters >= "\u2e80"
    if foreign[:, 0].sum() > 1 or ((characters[:, 0] != "") & ~foreign[:, 0]).sum() < 2:
        return odds
    return np.where(foreign & (odds < 0.9), np.float32(0), odds)


def _in_context(text: str) -> str:
    """In many fonts only its neighbours tell O from 0, and I from l."""
    if text in _DOTTED_ZEROS:
        return "0"
    text = _O_FOR_ZERO.sub(lambda match: re.sub("[Oo]", "0", match[0]), _ZERO_FOR_O.sub("O", text))
    text = _GRID_LINE.sub("", _O_IN_AN_ORDINAL.sub("0", text))
    text = _I_FOR_L.sub("l", _L_FOR_I.sub("I", text))
    return _RING_FOR_STAR.sub("*", _S_FOR_DOLLAR.sub("$", text))
