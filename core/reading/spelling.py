"""From the recogniser's odds to a text, and the odds that the text is right."""

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

import numpy as np
from numpy.typing import NDArray

from .networks import Frames
from .text import Text

_SAME = {"−": "-", "‐": "-", "–": "-", "—": "-", "’": "'", "‘": "'", "“": '"', "”": '"'}
"""Signs that small print does not tell apart."""
_RINGS, _STROKES = ["0", "O", "o", "〇"], ["I", "l"]
"""Their neighbours settle which is meant, so doubt between them is none."""
_DOTTED_ZEROS = list("日θΘØ⊙〇")
_HINTED = 13
"""Lower than this, letters are moved to whole pixels, which tears gaps into words."""
_SPACE = 0.17
"""By how much a space is wider than other gaps, in heights of the line."""
_INK_SAYS = 3.0
"""The most that the width of a gap adds to the log-odds of a space. A "1" leaves wide gaps too."""
_ZERO_FOR_O = re.compile(r"\b0(?=[a-z]{2})(?!bn|mn|tn)")
_O_FOR_ZERO = re.compile(
    r"(?<![^\W\d_])(?=[\dOo.,]*\d)[\dOo.,]+(?![^\W\d_]{2})(?<!\bO\d)|(?<=[$€£])O(?![a-z]{3})"
)
_S_FOR_DOLLAR = re.compile(r"^s(?=\d+(?:[.,]\d|[kKM]$|bn$))")
_L_FOR_I = re.compile(
    r"\bl(?=[bcdfgkmnpqrstvz][a-z]{2}|ll[a-z]|[A-Z]+\b)|(?<=[A-Z]{2})l\b|(?<=[A-Z])l(?=[A-Z]{2})"
)
_I_FOR_L = re.compile(r"(?<=[a-z]{2})I(?=[a-z]|\b)|(?<=\b[A-Z])I(?=[a-z]{2})")


class Spelling:
    """One reading of a line. Its letters are the recogniser's, and its spaces are also judged by the gaps in its ink."""

    def __init__(self, frames: Frames, places: NDArray[np.float64], text: Text) -> None:
        characters = np.array([[_plain(each) for each in row] for row in frames.characters.tolist()])
        self._spaces = ((characters == " ") * frames.odds).sum(axis=1)
        self._characters, self._odds = np.where(characters == " ", "", characters), frames.odds
        pooled = ((self._characters[..., None] == self._characters[:, None]) * self._odds[:, None]).sum(
            axis=2
        )
        best = self._characters[
            np.arange(len(pooled)), _native(self._characters, pooled).argmax(axis=1)
        ].tolist()
        steps = [step for step, (before, now) in enumerate(pairwise(["", *best])) if now and now != before]
        self.letters = "".join(best[step] for step in steps)
        self.space_odds = [self._space(one, other, places, text) for one, other in pairwise(steps)]
        """As log-odds, after each letter but the last."""
        spaces = [
            (_gap(text, places[one], places[other]), best[one] + best[other])
            for (one, other), odds in zip(pairwise(steps), self.space_odds, strict=True)
            if odds > 0
        ]
        widest = max((gap for gap, _ in spaces), default=0)
        self.may_be_torn = text.height < _HINTED and any(
            pair.islower() and gap < max(0.8 * widest, 0.35 * text.height) for gap, pair in spaces
        )
        """Whether a space between small letters is narrow enough to be an accident."""
        self._own = self._forward(self.letters)
        self.odds = self._own * _settled(self.space_odds)

    def likelihood(self, letters: str) -> float:
        return self._own if letters == self.letters else self._forward(letters)

    def _forward(self, letters: str) -> float:
        """Summed over all the ways in which the frames can spell the letters: CTC's forward pass."""
        states = np.array(["", *(each for letter in letters for each in (letter, ""))])
        rings = np.isin(self._characters, _RINGS)[..., None] & np.isin(states, _RINGS) & (letters != "O")
        settled = len(letters) > 3 and not re.match("[Il][aeiou]", letters)
        strokes = np.isin(self._characters, _STROKES)[..., None] & np.isin(states, _STROKES) & settled
        odds = (((self._characters[..., None] == states) | rings | strokes) * self._odds[..., None]).sum(
            axis=1
        )
        may_skip = states[2:] != states[:-2]
        reached = np.zeros(len(states))
        reached[0] = 1
        for frame in odds:
            before = reached.copy()
            reached[1:] += before[:-1]
            reached[2:] += before[:-2] * may_skip
            reached *= frame
        return min(1.0, float(reached[-2:].sum()))

    def _space(self, one: int, other: int, places: NDArray[np.float64], text: Text) -> float:
        heard = min(max(1 - float(np.prod(1 - self._spaces[one : other + 1])), 1e-5), 1 - 1e-5)
        said = math.log(heard / (1 - heard))
        if abs(said) > 9 or not text.gaps:
            return said
        widths = [end - start for start, end in text.gaps]
        usual = median(widths + [0] * max(0, len(self.letters) - 1 - len(widths)))
        wider = (_gap(text, places[one], places[other]) - usual) / text.height
        return said + min(max((wider - _SPACE) / 0.035, -_INK_SAYS), _INK_SAYS)


def agreed(spellings: Sequence[Spelling], dashed: bool = False) -> tuple[str, float]:
    """The text that the readings like best together, and its odds. `dashed` says that its ink begins with a dash."""
    liked = {each.letters: [other.likelihood(each.letters) for other in spellings] for each in spellings}
    letters = max(liked, key=lambda letters: sum(liked[letters]))
    same = [each for each in spellings if each.letters == letters]
    spaces = [
        min(odds) if (one + other).islower() and (one + other).isalpha() else sum(odds) / len(odds)
        for (one, other), *odds in zip(pairwise(letters), *(each.space_odds for each in same), strict=False)
    ]
    odds = max(liked[letters]) if len(same) == len(spellings) else sum(liked[letters]) / len(spellings)
    text = "".join(letter + " " * (space > 0) for letter, space in zip(letters, [*spaces, 0], strict=False))
    if dashed and re.match(r"[$€£]?\d", text) and (signed := spellings[0].likelihood(f"-{letters}")) > 0.003:
        odds = min(1, odds + signed)
        text = f"-{text}"
    elif text.startswith("-"):
        rest = text.lstrip("- ")
        text = f"-{rest}" if re.match(r"[$€£.]?\d", rest) else rest
    return _in_context(text), odds * _settled(spaces)


def _gap(text: Text, first: float, last: float) -> float:
    """The widest between two places, which are shares of the text's length."""
    return max(
        (end - start for start, end in text.gaps if first < (start + end) / 2 / text.length < last), default=0
    )


def _settled(log_odds: Sequence[float]) -> float:
    return math.prod(1 / (1 + math.exp(-abs(each))) for each in log_odds)


def _plain(character: str) -> str:
    wide = "！" <= character <= "～"
    return unicodedata.normalize("NFKC", character) if wide else _SAME.get(character, character)


def _native(characters: NDArray[np.str_], odds: NDArray[np.float32]) -> NDArray[np.float32]:
    """The recogniser knows thousands of ideographs, and takes a smudge among other letters for one of them."""
    foreign = characters >= "\u2e80"
    if foreign[:, 0].sum() > 1 or ((characters[:, 0] != "") & ~foreign[:, 0]).sum() < 2:
        return odds
    return np.where(foreign & (odds < 0.9), np.float32(0), odds)


def _in_context(text: str) -> str:
    """In many fonts only its neighbours tell O from 0, and I from l."""
    if text in _DOTTED_ZEROS:
        return "0"
    text = _O_FOR_ZERO.sub(lambda match: re.sub("[Oo]", "0", match[0]), _ZERO_FOR_O.sub("O", text))
    return _S_FOR_DOLLAR.sub("$", _I_FOR_L.sub("l", _L_FOR_I.sub("I", text)))
