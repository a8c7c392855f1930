"""Gives each slice its name and its printed number, from a legend or from what is written by it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from ....charts.geometry import Rectangle
from ...legend import Legend
from ...numbers import decimal_point, parse_number
from ...ocr.text import Text
from ...pairing import names_by_colour, tied
from ...patches import Surface, difference
from ...printed import agreeing
from ...table import Estimate, Mark, Name, Number
from .disc import Disc
from .labels import Labeller, SliceTie
from .leaders import find_leaders
from .slices import Cut, Slice
from .wording import is_figures, is_percentage, split

_MOST_TEXTS = 150

Names = list[Name | None]
Numbers = list[Number | None]


@dataclass(frozen=True)
class SliceNaming:
    marks: list[Mark]
    texts: list[Text]
    """All that was used."""
    whole: float


def _mark(slice: Slice, disc: Disc) -> Mark:
    share, arc = slice.share, np.linspace(slice.start, slice.start + slice.span, 37)
    box = Rectangle.around(disc.point(arc, [[disc.hole], [1.0]]).reshape(-1, 2))
    value = Estimate(100 * share.value, 100 * share.error)
    return Mark(slice.middle, share, value=value, box=box, colour=tuple(slice.colour))


def name_slices(surface: Surface, disc: Disc, pie: Cut, legend: Legend | None) -> SliceNaming:
    marks = [_mark(each, disc) for each in pie.slices]
    listed, unmatched = _from_legend(surface, pie.slices, legend)
    used = list(legend.texts) if legend and any(listed) else []
    labeller = Labeller(disc, pie.slices, find_leaders(surface, disc), pie.exploded)
    lines = [text for text in surface.page.texts_but(used) if text.confidence > 0.05]
    blocks = labeller.blocks(lines[:_MOST_TEXTS])
    blocks = [block for block in blocks if not _is_the_heading(block, blocks, disc)]

    words = labeller.tie([block for block in blocks if not is_figures(block)])
    numbers: Numbers = [None] * len(marks)
    for ties in map(labeller.tie, _kinds_of_figures(labeller, blocks)):
        found = _agreeing(marks, _numbers(ties))
        numbers = [first or second for first, second in zip(numbers, found, strict=True)]
        if any(found):
            used += [tie.text for tie in ties if tie]
        elif not any(tie and "%" in tie.text.text for tie in ties) and _count(ties) > 2 * _count(words):
            # Numbers that do not go with the sizes are names: years, say.
            words = ties

    written = [
        tie and tied(tie.text.name, tie.confidence * (0.6 if each.sliver else 1))
        for tie, each in zip(words, pie.slices, strict=True)
    ]
    taken = [tie.text for tie in words if tie]
    loose = [block for block in blocks if block not in taken and not is_figures(block)]
    written = [
        name and tie and tied(name, 0.6 if any(_adjoins(tie.text, block) for block in loose) else 1)
        for name, tie in zip(written, words, strict=True)
    ]
    written = _doubting_a_lone_outsider(labeller, words, written)
    if _count(written) * 2 < len(marks) and not any(listed):
        written = [name and tied(name, 0.7) for name in written]  # They may be notes that happen to be near.
    (listed, in_legend), (written, in_labels) = _parted(marks, listed), _parted(marks, written)
    names = listed if any(listed) else written
    marks = [
        replace(mark, label=name, printed=next(filter(None, printed), None))
        for mark, name, *printed in zip(marks, names, numbers, in_labels, in_legend, strict=True)
    ]
    used += [
        tie.text
        for tie, name, own in zip(words, names, written, strict=True)
        if tie and name and own and own.text == name.text
    ]

    # A label that no slice took, or a slice that may be a border or a hole, puts the count in doubt.
    spare = not any(listed) and any(labeller.is_spare(block, words) for block in blocks if block not in used)
    unnamed = [each for each, name in zip(pie.slices, names, strict=True) if not name]
    unsure = any(
        each.sliver or surface.is_ground(each.colour) or _has_twin(each, pie.slices) for each in unnamed
    )
    whole = 0.997 * (0.3 if unmatched else 1) * (0.6 if spare else 1) * (0.5 if unsure else 1)
    return SliceNaming(marks, used, whole)


def _adjoins(label: Text, other: Text) -> bool:
    """Whether a text stands where a further line of a label would, and may be one that was not joined."""
    return (
        -3 < other.box.top - label.box.bottom < 0.5 * label.size
        and label.box.left < other.x < label.box.right
    )


def _is_the_heading(text: Text, others: Sequence[Text], disc: Disc) -> bool:
    """A long line above the pie and all other text, in larger letters than the labels."""
    sizes = [other.size for other in others if other is not text]
    topmost = text.box.bottom < disc.box.top and all(other.y >= text.y for other in others)
    return topmost and len(text.text.split()) > 3 and (not sizes or text.size > 1.08 * median(sizes))


def _doubting_a_lone_outsider(labeller: Labeller, ties: Sequence[SliceTie | None], names: Names) -> Names:
    """Where names are written on the slices, only a thin slice's is moved out."""
    outside = [bool(tie and labeller.is_outside(tie.text)) for tie in ties]
    if labeller.leaders or sum(outside) != 1 or _count(ties) < 3:
        return names
    return [
        tied(name, 0.5) if name and out and each.span > 60 else name
        for name, out, each in zip(names, outside, labeller.slices, strict=True)
    ]


def _count(found: Sequence[object]) -> int:
    return sum(map(bool, found))


def _kinds_of_figures(labeller: Labeller, blocks: Sequence[Text]) -> list[list[Text]]:
    """A slice may have a percentage, and a number within it, and one beside it."""
    shares = [block for block in blocks if is_figures(block) and "%" in block.text]
    plain = [block for block in blocks if is_figures(block) and "%" not in block.text]
    within = [block for block in plain if not labeller.is_outside(block)]
    beside = [block for block in plain if labeller.is_outside(block)]
    # The numbers of thin slices are moved out, and then all are of one kind.
    kinds = [shares, plain] if len(plain) <= len(labeller.slices) else [shares, within, beside]
    return [kind for kind in kinds if kind]


def _numbers(ties: Sequence[SliceTie | None]) -> Numbers:
    point = decimal_point([tie.text.text for tie in ties if tie])
    return [tie and parse_number(tie.text.text.strip("()"), tie.text.confidence, point) for tie in ties]


def _from_legend(surface: Surface, slices: Sequence[Slice], legend: Legend | None) -> tuple[Names, int]:
    """The name of each slice, and how many entries have no slice."""
    entries = legend.entries if legend and len(legend.entries) > 1 else []
    names = names_by_colour([each.colour for each in slices], entries, surface.noisy)
    if _count(names) * 2 < len(slices):
        return [None] * len(slices), 0
    unmatched = len(entries) - _count(names)
    doubts = [0.8 if each.sliver and unmatched else 1 for each in slices]
    return [name and tied(name, doubt) for name, doubt in zip(names, doubts, strict=True)], unmatched


def _parted(marks: Sequence[Mark], names: Names) -> tuple[Names, Numbers]:
    """Takes the figures out of names. "Group 3" keeps its own, unless they go with the slices' sizes."""
    wordings = [split(name.text, name.confidence) if name else None for name in names]
    offered = [each.number if each and each.name else None for each in wordings]
    numbers = _agreeing(marks, offered)
    distinct = len({each.name for each in wordings if each}) == _count(names)
    counted = distinct and _count(numbers) > max(0.6 * _count(names), 1)
    if not counted and not any(map(is_percentage, offered)):
        return names, [None] * len(names)
    parted: Names = []
    for name, each, number in zip(names, wordings, offered, strict=True):
        if name and each and number and (counted or is_percentage(number)):
            parted.append(replace(name, text=each.name))
        else:
            # Where the others have a number, this one's was misread, and may still be in it.
            parted.append(name and tied(name, 0.3 if counted and any(map(str.isdecimal, name.text)) else 1))
    # Some print both: "Asia, 120, 24%".
    return _parted(marks, parted)[0] if counted else parted, numbers


def _agreeing(marks: Sequence[Mark], numbers: Numbers) -> Numbers:
    """Percentages must be the shares that were measured, and counts in proportion to them."""
    shares = [number if is_percentage(number) else None for number in numbers]
    percentages = agreeing(_stretched(marks, shares), shares)
    if any(percentages):
        return percentages
    counts = agreeing([replace(mark, value=None) for mark in marks], numbers)
    pairs = [(mark.size, count) for mark, count in zip(marks, counts, strict=True) if count]
    # Years lie on a line with evenly stepped slices too, but not on one through nought.
    total = sum(count.value for _, count in pairs) / max(sum(size.value for size, _ in pairs), 1e-9)
    fits = all(
        abs(count.value - total * size.value) <= 5 * total * size.error + 0.7 * count.step
        for size, count in pairs
    )
    return counts if fits else [None] * len(marks)


def _stretched(marks: Sequence[Mark], shares: Numbers) -> Sequence[Mark]:
    """Percentages that leave out a few answers do not add up, and any slice may be drawn to close the gap."""
    gap = abs(100 - sum(share.value for share in shares if share))
    if not all(shares) or gap > 6:
        return marks
    return [replace(m, value=m.value and m.value._replace(error=m.value.error + gap / 3.5)) for m in marks]


def _has_twin(one: Slice, slices: Sequence[Slice]) -> bool:
    """Whether a neighbour is so like it that they may be one slice with a line across."""
    at = slices.index(one)
    return any(difference(one.colour, slices[(at + step) % len(slices)].colour) < 16 for step in (-1, 1))
