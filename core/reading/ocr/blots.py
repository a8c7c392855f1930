"""Which of the blots of ink in the detector's box are letters, and which letters make one line."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

from ...charts.geometry import Rectangle

_WORD, _BEYOND, _APART = 0.27, 0.35, 1.0
"""In heights of a letter: the narrowest space between words, a wide one, and more than the widest.

The last two grow with the gaps between letters, which are wide in a typewriter's font.
"""


@dataclass(frozen=True)
class Blot:
    """Touching pixels of ink: a letter, several letters, a dot, or a legend's sample."""

    number: int
    box: Rectangle
    thickness: float
    column: float
    """How much ink it has in a typical column: little in a level stroke."""
    pierced: bool
    """By a level line that stands out on both sides, as a marker is in a legend."""
    odd_colour: bool
    attached: bool
    """To something above or beneath the line."""
    cut: bool
    """It goes on out of sight, to the left or right."""


def lines_in(blots: Sequence[Blot], region: Rectangle, crowded: bool) -> list[list[Blot]]:
    """The letters of each text, from left to right. A `crowded` one may have others close to either end."""
    letters = [
        blot
        for blot in blots
        if not (blot.attached or blot.cut)
        and region.left < blot.box.centre[0] < region.right
        and abs(blot.box.centre[1] - region.centre[1]) < 0.27 * region.height
        and blot.box.height > 0.2 * region.height
    ]
    if not letters or (len(letters) == 1 and _is_marker(letters[0])):
        return []
    tall = sorted(blot.box.height for blot in letters)[int(0.8 * (len(letters) - 1) + 0.5)]
    stroke = median(blot.thickness for blot in letters)
    band = around([blot for blot in letters if not _is_sample([blot], tall, stroke)] or letters)
    near = [kept for blot in blots if (kept := _in_band(blot, band, tall))]
    gaps = [other[0].box.left - around(one).right for one, other in pairwise(runs(letters, 1))]
    spacing = median([0.1 * tall, *(gap for gap in gaps if gap < 0.45 * tall)])
    lines: list[list[list[Blot]]] = [[]]
    for word in runs(near, _WORD * tall):
        box = around(word)
        beyond = not any(blot in letters for blot in word)
        out_of_line = max(band.top - box.top, box.bottom - band.bottom) > 0.32 * tall
        attached = all(blot.attached for blot in word)
        sample = _is_sample(word, tall, stroke) or attached or (beyond and out_of_line)
        gap = box.left - around(lines[-1][-1]).right if lines[-1] else 0
        # Where the detector saw the line end, a smaller gap ends it.
        at_end = box.left > region.right - 0.2 * tall or box.left - gap < region.left + 0.2 * tall
        widest = (_BEYOND if crowded and at_end else _APART) * max(tall, band.height / 1.15) + 2.5 * spacing
        as_before = any(0.8 * tall < space < 1.5 * tall and gap < 1.25 * space for space in gaps)
        if sample or (gap > widest and not (as_before and at_end)):
            lines.append([])
        if not sample:
            lines[-1].append(word)
    worded = [line for line in lines if any(blot in letters for word in line for blot in word)]
    return [_trimmed(line, tall) for line in worded]


def _is_dash(blot: Blot, rest: Sequence[Blot]) -> bool:
    box, line = blot.box, around(rest)
    halfway = line.top + 0.3 * line.height < box.centre[1] < line.bottom - 0.2 * line.height
    return halfway and box.height < 0.3 * line.height and box.width > max(1.3 * box.height, 0.2 * line.height)


def runs(blots: Sequence[Blot], gap: float) -> list[list[Blot]]:
    """From left to right, cut wherever there is a gap this wide."""
    found: list[list[Blot]] = []
    reached = -math.inf
    for blot in sorted(blots, key=lambda blot: blot.box.left):
        if blot.box.left - reached >= gap:
            found.append([])
        found[-1].append(blot)
        reached = max(reached, blot.box.right)
    return found


def around(blots: Sequence[Blot]) -> Rectangle:
    return Rectangle.enclosing(blot.box for blot in blots)


def _in_band(blot: Blot, band: Rectangle, tall: float) -> Blot | None:
    """The blot if it is part of the line. Of one that is attached, the part that is."""
    box = blot.box
    if blot.cut:
        return None
    if blot.attached:
        crosses = box.top < band.top + 0.4 * tall and box.bottom > band.bottom - 0.4 * tall
        return replace(blot, box=box._replace(top=band.top, bottom=band.bottom)) if crosses else None
    small = box.height < 0.45 * tall and box.width < 0.8 * tall
    if small and band.left < box.centre[0] < band.right + 0.4 * tall:
        accent_or_comma = box.bottom > band.top - 0.25 * tall and box.top < band.bottom + 0.05 * tall
        return blot if accent_or_comma else None
    return blot if band.top < box.centre[1] < band.bottom else None


def _is_marker(blot: Blot) -> bool:
    """A filled dot, square or triangle."""
    return blot.thickness > 0.55 * blot.box.height


def _is_sample(word: Sequence[Blot], tall: float, stroke: float) -> bool:
    """Whether blots are a legend's square, dot or piece of line, or the line that leads to a slice."""
    box = around(word)
    solid = any(blot.thickness > max(0.5 * tall, 1.8 * stroke) for blot in word)
    flat = box.height < 0.45 * tall
    thick = all(blot.thickness > max(1.5 * stroke, 0.8 * box.height) for blot in word)
    if thick and 0.3 * tall < box.height < 0.6 * tall:
        return True  # The dashes or dots of a line that is thicker than the letters.
    if len(word) == 1 and word[0].pierced and not flat:
        return True
    if all(blot.odd_colour for blot in word) and (flat or len(word) == 1):
        return True
    leader = len(word) == 1 and box.width > 0.95 * tall and word[0].column < 0.22 * tall and not flat
    return (solid and len(word) <= 3) or (flat and box.width > 1.3 * tall) or leader


def _trimmed(words: list[list[Blot]], tall: float) -> list[Blot]:
    """Without the tick marks and specks at its ends. They stand further off than a hyphen or a minus sign."""

    def is_stray(word: list[Blot]) -> bool:
        box = around(word)
        return box.height < 0.45 * tall and len(word) < 3 and box.bottom > top + 0.55 * tall

    top = around([blot for word in words for blot in word]).top
    while len(words) > 1 and is_stray(words[-1]):
        full_stop = around(words[-1]).width < 0.3 * tall and around(words[-1]).top > top + 0.65 * tall
        if full_stop and words[-1][0].box.left - around(words[-2]).right < 0.55 * tall:
            break
        words = words[:-1]
    while len(words) > 1 and is_stray(words[0]):
        if _is_dash(words[0][0], words[1]) and words[1][0].box.left - around(words[0]).right < 0.5 * tall:
            break
        words = words[1:]
    line = [blot for word in words for blot in word]
    *rest, last = line
    if not rest or not _is_dash(last, rest):
        return line
    return rest if last.box.left - around(rest).right > 0.2 * tall or last.box.width > 0.7 * tall else line
