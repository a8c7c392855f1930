"""Where a line has spaces, by what the recogniser says and by the gaps in the ink."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from .text import Text

_SPACE = 0.17
"""By how much a space is wider than other gaps, in heights of the line."""
_INK_SAYS, _CERTAIN = 3.0, 9.0
"""In log-odds: the most that the width of a gap adds, and from where the recogniser needs no help."""
_DIGIT = 0.62
"""The most room that a digit takes, in sizes of the font."""
_HINTED = 13
"""Lower than this, letters are moved to whole pixels, which tears gaps into words."""


class Spacing:
    """`places` are where the letters were read, and `heard` the recogniser's odds of a space after each."""

    def __init__(self, letters: str, places: Sequence[float], heard: Sequence[float], text: Text) -> None:
        self.letters = letters
        self.log_odds = [math.log(max(odds, 1e-5) / max(1 - odds, 1e-5)) for odds in heard]
        self.may_be_torn = False
        """Whether a space between small letters is narrow enough to be an accident."""
        if not text.gaps or not heard:
            return
        blanks = [_widest(text, one, other) for one, other in pairwise(places)]
        gaps, size = [end - start for start, end in blanks], replace(text, text=letters).size
        usual = median(gaps)
        for index, gap in enumerate(gaps):
            if abs(self.log_odds[index]) < _CERTAIN:
                wider = ((gap - usual) / text.height - _SPACE) / 0.035
                self.log_odds[index] += min(max(wider, -_INK_SAYS), _INK_SAYS)
            # A "1" has wide blanks beside it, but takes no more room than any other digit.
            begins = max((end for _, end in text.gaps if end <= blanks[index][0]), default=0)
            if re.match(r"1\d", letters[index:]) and gap and blanks[index][1] - begins < _DIGIT * size:
                self.log_odds[index] = min(self.log_odds[index], -_INK_SAYS)
        if text.height < _HINTED:
            self._doubt_narrow_ones(gaps, text.height)

    def _doubt_narrow_ones(self, gaps: Sequence[float], height: float) -> None:
        pairs = map("".join, pairwise(self.letters))
        spaces = {at: pair for at, pair in enumerate(pairs) if self.log_odds[at] > 0 and pair.isalpha()}
        for index, pair in spaces.items():
            others = [gaps[other] for other in spaces if other != index]
            overhung = pair[0] in "frtvwy" or pair[1] in "jvwy"
            narrow = gaps[index] < max(0.8 * max(others, default=0), 0.35 * height)
            self.may_be_torn |= pair.islower() and narrow
            if pair.islower() and not overhung and others and gaps[index] < 0.7 * median(others):
                self.log_odds[index] = min(self.log_odds[index], 1)


def _widest(text: Text, first: float, last: float) -> tuple[float, float]:
    between = [(start, end) for start, end in text.gaps if first < (start + end) / 2 < last]
    return max(between, key=lambda gap: gap[1] - gap[0], default=(first, first))


def spaced(spacings: Sequence[Spacing]) -> tuple[str, float]:
    """The letters that several readings share, with their spaces, and the odds that those are all right."""
    letters = spacings[0].letters
    text, odds = letters[:1], 1.0
    for index, letter in enumerate(letters[1:]):
        said = [spacing.log_odds[index] for spacing in spacings]
        # Words are torn far more often than they are run together.
        within_word = letters[index : index + 2].isalpha() and letter.islower()
        log_odds = min(said) if within_word else sum(said) / len(said)
        text += " " * (log_odds > 0) + letter
        odds /= 1 + math.exp(-abs(log_odds))
    return text, odds
