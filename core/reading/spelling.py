"""From the recogniser's odds to a text, and the odds that the text is right."""

import re
import unicodedata

import numpy as np

from .networks import Frames

_ZERO_FOR_O = re.compile(r"\b0(?=[a-z]{2})")
_O_FOR_ZERO = re.compile(r"(?<![^\W\d_])(?=[\dOo.,]*\d)[\dOo.,]+(?![^\W\d_]{2})")


def spelled(frames: Frames) -> tuple[str, float]:
    best = frames.characters[:, 0].tolist()
    letters = "".join(now for before, now in zip(["", *best], best, strict=False) if now != before).strip()
    return _tidied(letters), likelihood(frames, letters)


def likelihood(frames: Frames, text: str) -> float:
    """Summed over all the ways in which the frames can spell the text: CTC's forward pass."""
    states = np.array(["", *(each for letter in text for each in (letter, ""))])
    odds = ((frames.characters[..., None] == states) * frames.odds[..., None]).sum(axis=1)
    spaces = ((frames.characters == " ") * frames.odds).sum(axis=1)
    odds[:, [0, -1]] += spaces[:, None]  # A space at either end is no character.
    may_skip = states[2:] != states[:-2]
    reached = np.zeros(len(states))
    reached[0] = 1
    for frame in odds:
        before = reached.copy()
        reached[1:] += before[:-1]
        reached[2:] += before[:-2] * may_skip
        reached *= frame
    return min(1.0, float(reached[-2:].sum()))


def _tidied(letters: str) -> str:
    narrow = "".join(
        unicodedata.normalize("NFKC", each) if "！" <= each <= "～" else each for each in letters
    )
    text = _ZERO_FOR_O.sub("O", " ".join(narrow.split()))
    return _O_FOR_ZERO.sub(lambda match: re.sub("[Oo]", "0", match[0]), text)
