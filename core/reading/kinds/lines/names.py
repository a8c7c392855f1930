"""Names that are written beside the lines, in place of a legend."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...legend.samples import angle_between
from ...masks import Floats
from ...numbers import number_in
from ...ocr.text import Text, continues, joined
from ...pairing import tied
from ...table import Name
from .ink import Ink
from .strands import Strand

_SAME_HUE = 0.2
"""In radians, between two differences from the ground."""
_CLEAR_LEAD = 0.5
"""In heights of a letter: how much nearer its own line a name must be than any other."""


def names_beside(
    strands: Sequence[Strand], texts: Sequence[Text], ink: Ink
) -> list[tuple[Name, Text] | None]:
    """A name is in its line's colour and near it, or else stands at its end, in the order of the ends."""
    words = [t for t in texts if abs(t.angle) < 45 and any(map(str.isalnum, t.text)) and _may_be_a_name(t)]
    by_colour = [_in_its_colour(strand, strands, words, ink) for strand in strands]
    if all(by_colour):
        return [(text.name, text) for text in by_colour if text]
    by_place = _at_the_ends(strands, words, ink)
    # A name that is in one line's colour and at another's end may be either's.
    found = [(text.name, text) if text else other for text, other in zip(by_colour, by_place, strict=True)]
    uses = Counter(line for each in found if each for line in each[1].lines)
    return [each and (tied(each[0], 1 / uses[each[1].lines[0]] ** 2), each[1]) for each in found]


def _may_be_a_name(text: Text) -> bool:
    is_year = len(text.text) == 4 and text.text.isdecimal() and text.text[:2] in ("19", "20")
    return is_year or not number_in(text)


def _angle(text: Text, colour: Floats) -> float:
    return angle_between(np.subtract(text.colour, text.ground).astype(np.float64), colour)


def _distance(text: Text, strand: Strand, ink: Ink) -> float:
    x, y = strand.track.x + ink.box.left, strand.track.y + ink.box.top
    across, down = np.abs(x - text.x) - text.length / 2, np.abs(y - text.y) - text.height / 2
    return float(np.hypot(across.clip(0), down.clip(0)).min())


def _in_its_colour(strand: Strand, strands: Sequence[Strand], words: Sequence[Text], ink: Ink) -> Text | None:
    if np.ptp(strand.colour) < 30:  # Any text may be grey.
        return None

    def is_own(text: Text) -> bool:
        angle, coloured = _angle(text, strand.colour), np.ptp(np.subtract(text.colour, text.ground)) > 20
        nearest = all(_angle(text, other.colour) > angle + 0.06 for other in strands if other is not strand)
        return bool(coloured and nearest and angle < _SAME_HUE * (1 + ink.noisy))

    own = _unwrapped(list(filter(is_own, words)), tight=False)
    near = [text for text in own if _distance(text, strand, ink) < 6 * text.lines[0].height]
    return near[0] if len(near) == 1 else None


def _unwrapped(texts: Sequence[Text], tight: bool) -> list[Text]:
    blocks: list[list[Text]] = []
    for text in sorted(texts, key=lambda text: text.y):
        last = blocks[-1][-1] if blocks else None
        if last and continues(last, text) and not (tight and text.y - last.y > 1.3 * text.size):
            blocks[-1].append(text)
        else:
            blocks.append([text])
    return [joined(block) for block in blocks]


def _at_the_ends(
    strands: Sequence[Strand], words: Sequence[Text], ink: Ink
) -> list[tuple[Name, Text] | None]:
    ends = np.array([(s.track.x[-1] + ink.box.left, s.track.y[-1] + ink.box.top) for s in strands])
    beyond = [
        text
        for text in words
        if any(
            -0.5 < (text.box.left - x) / text.size < 4 and abs(text.y - y) < 5 * text.size for x, y in ends
        )
    ]
    if len(beyond) > len(strands):
        beyond = _unwrapped(beyond, tight=True)
    beyond.sort(key=lambda text: text.y)
    found: list[tuple[Name, Text] | None] = [None] * len(strands)
    order = np.argsort(ends[:, 1])
    for rank, text in enumerate(beyond):
        away = np.abs(ends[:, 1] - text.y) / text.size
        if len(beyond) == len(strands):
            # Names that would collide are pushed apart but keep their order, which two ends at one height do
            # not have.
            own = int(order[rank])
            apart = np.delete(np.abs(ends[:, 1] - ends[own, 1]), own).min(initial=np.inf)
            sure = float(np.interp(apart, (1, 4), (0.5, 0.99)))
        else:
            own = int(away.argmin())
            lead = np.delete(away, own).min(initial=np.inf) - away[own]
            sure = 0.95 if away[own] < 0.7 and lead > _CLEAR_LEAD and not found[own] else 0.5
        found[own] = tied(text.name, sure), text
    return found
