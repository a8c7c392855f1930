"""Reads pies and doughnuts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..legend import Legend
from ..page import Page
from ..pairing import pair_by_colour, tied
from ..patches import Surface, surface_of
from ..printed import agreeing
from ..table import Estimate, Mark, Name, Number, Reading, Trace
from ..titles import read_title
from .disc import Disc, find_disc
from .labels import Labeller, Tie, is_figures, is_percentage, split
from .leaders import find_leaders
from .slices import Cut, Slice, cut


def read_pie(page: Page, legend: Legend | None) -> Reading | None:
    surface = surface_of(page)
    disc = find_disc(surface)
    pie = cut(surface, disc) if disc and disc.rim > 0.2 else None
    if disc is None or pie is None or (confidence := _confidence(surface, disc, pie)) < 0.3:
        return None

    marks = [
        Mark(each.middle, each.share, value=Estimate(*(100 * np.array(each.share)).tolist()))
        for each in pie.slices
    ]
    listed, unlisted = _from_legend(surface, pie.slices, legend)
    used = list(legend.texts) if legend and any(listed) else []
    labeller = Labeller(disc, pie.slices, find_leaders(surface, disc), pie.exploded)
    blocks = labeller.blocks([text for text in page.texts_but(used) if text.confidence > 0.1][:150])
    figures = labeller.tie([block for block in blocks if is_figures(block)])
    words = labeller.tie([block for block in blocks if not is_figures(block)])

    numbers = _agreeing(marks, [tie and split(tie.text.text, tie.text.confidence).number for tie in figures])
    if any(listed):
        words = [
            tie if tie and name and tie.text.text.startswith(name.text) else None
            for tie, name in zip(words, listed, strict=True)
        ]
        names = listed
    elif sum(map(bool, words)) * 2 >= len(marks):
        names = _names(words)
    else:
        # Years and sizes are labels too, where they are not the slices' own figures.
        plain = [block for block in blocks if is_figures(block) and not is_percentage(parse(block.text))]
        words = (
            labeller.tie(plain)
            if not any(numbers) or any(map(is_percentage, numbers))
            else [None] * len(marks)
        )
        names = _names(words)
    names, beside = _parted(marks, names)
    marks = [
        replace(mark, label=name, printed=first or second)
        for mark, name, first, second in zip(marks, names, numbers, beside, strict=True)
    ]
    used += [tie.text for tie in (*figures, *words) if tie]

    spare = [block for block in blocks if block not in used and labeller.is_beside(block)]
    whole = 0.995 * (0.3 if unlisted else 1) * (0.7 if spare else 1)
    if any(
        each.sliver or surface.is_ground(each.colour)
        for each, name in zip(pie.slices, names, strict=True)
        if not name
    ):
        whole *= 0.5
    if not any(names) and not any(numbers):
        confidence *= 0.7  # A round logo has as much.
    return Reading(
        "pie", confidence, disc.box, marks, [Trace(whole=whole)], title=read_title(page, disc.box, used)
    )


def parse(text: str) -> Number | None:
    name, number = split(text)
    return None if name else number


def _confidence(surface: Surface, disc: Disc, pie: Cut) -> float:
    """That this is one flat pie, with nothing else on the page."""
    blank = sum(each.share.value for each in pie.slices if surface.is_ground(each.colour))
    outline = 0.97 if pie.exploded else np.interp(disc.rim + min(blank, 0.3), (0.5, 0.85), (0, 1))
    within = disc.unrolled(surface, np.linspace(0.3, 0.9, 7) * disc.hole, 90)
    nested = (
        disc.hole > 0
        and (surface.contrast(within) > 40).mean(axis=1).max() > 0.7
        and np.ptp(within[-1], axis=0).max() > 40
    )
    doubts = (
        np.interp(pie.even, (0.7, 0.9), (0, 1)),
        np.interp(disc.rest, (0.15, 0.4), (1, 0.2)),
        0.5 if nested else 1,
    )
    return float(0.995 * outline * np.prod(doubts))


def _from_legend(
    surface: Surface, slices: Sequence[Slice], legend: Legend | None
) -> tuple[list[Name | None], int]:
    """The name of each slice, and how many entries have no slice."""
    entries = legend.entries if legend else []
    pairs = pair_by_colour([each.colour for each in slices], entries, surface.noisy)
    found = sum(map(bool, pairs))
    if found * 2 < len(slices):
        return [None] * len(slices), 0
    names = [
        pair
        and tied(
            entries[pair.partner].name, pair.confidence * (0.8 if each.sliver and found < len(entries) else 1)
        )
        for pair, each in zip(pairs, slices, strict=True)
    ]
    return names, len(entries) - found


def _names(ties: Sequence[Tie | None]) -> list[Name | None]:
    """A title that stands where a missing label would is told by its size."""
    heights = [tie.text.lines[0].height for tie in ties if tie]
    return [
        tie
        and tied(
            tie.text.name,
            tie.confidence * (0.6 if tie.text.lines[0].height > 1.6 * np.median(heights) else 1),
        )
        for tie in ties
    ]


def _parted(
    marks: Sequence[Mark], names: Sequence[Name | None]
) -> tuple[list[Name | None], list[Number | None]]:
    """Takes the figures out of names. "Group 3" keeps its own, unless such numbers go with the sizes of the slices."""
    wordings = [name and split(name.text, name.confidence) for name in names]
    numbers = _agreeing(marks, [each.number if each and each.name else None for each in wordings])
    counted = sum(map(bool, numbers)) > max(0.6 * sum(map(bool, names)), 1)
    parted = [
        replace(name, text=each.name)
        if name and each and each.name and (counted or is_percentage(each.number))
        else name
        for name, each in zip(names, wordings, strict=True)
    ]
    numbers = [number if counted or is_percentage(number) else None for number in numbers]
    if counted and any(map(is_percentage, numbers)):
        return _counts_out(marks, parted), numbers
    return parted, numbers


def _counts_out(marks: Sequence[Mark], names: list[Name | None]) -> list[Name | None]:
    """For labels such as "Asia, 120, 24%"."""
    return _parted(marks, names)[0] if any(name and split(name.text).number for name in names) else names


def _agreeing(marks: Sequence[Mark], numbers: Sequence[Number | None]) -> list[Number | None]:
    """Percentages must be the shares that were measured, and counts in proportion to them."""
    percentages = agreeing(marks, [number if is_percentage(number) else None for number in numbers])
    if any(percentages):
        return percentages
    return agreeing([replace(mark, value=None) for mark in marks], numbers)
