"""How sure it is that a row of blocks is a bar chart, and that none of its bars was missed."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...axes import Scale
from ...numbers import number_in
from ...patches import difference
from ...table import Mark
from .layout import Lattice, palette
from .naming import BarNaming
from .places import Places
from .row import BarRow

_PALE = 40


def chart_confidence(
    row: BarRow, places: Places, scale: Scale | None, marks: Sequence[Mark], naming: BarNaming
) -> float:
    measured = scale is not None or sum(mark.printed is not None for mark in marks) * 2 > len(marks)
    names = [name.text for name in naming.labels if name]
    named = len(names) * 2 >= len(naming.labels)
    empty = sum(not any(bar.segments for bar in bars) for bars in places.bars)
    empty -= min(empty, sum(mark.size.value == 0 and mark.printed is not None for mark in marks))
    at_the_edges = len(places.named.categories.strays) >= len(places.places)
    tidy = len(row.bars) > 3 and not row.level and row.unexplained < 0.05 and row.width > 8
    hanging = all(bar.sign < 0 for bar in row.bars)
    doubts = [
        (not measured and not named, 0.4 if tidy and places.arrangement != "stacked" else 0.1),
        (not measured, 0.96 if len(row.bars) > 2 else 0.5),
        # Shaded rows, buttons and the cells of a heat map are all of one length.
        (row.level and not (measured and named), 0.2),
        (row.level and len(row.bars) > 1 and places.arrangement == "single", 0.95 if scale else 0.3),
        (len(row.bars) == 1, 0.9 if scale and named and not places.named.categories.strays else 0.2),
        (not places.regular, 0.5),
        # Panels side by side share a baseline, and repeat their labels.
        (len(set(names)) <= 0.6 * len(names) and len(names) > 0, 0.5),
        # Without numbers, bars that hang may be losses or gains.
        (hanging and scale is None and not any(mark.printed for mark in marks), 0.5),
        (row.longest < 0.1 * len(row.view.pixels), 0.4),
        (_is_jumbled(places), 0.25),
        (_floats(row, scale), 0.25),
        # An area that grid lines cut into strips has no flat tips, and no name under each strip.
        (np.mean([bar.segments[-1].error > 2 for bar in row.bars]) > 0.34, 0.4),
        (not named and _touch(row) and (places.arrangement == "stacked" or at_the_edges), 0.3),
        (_touch(row) and _is_a_panel(row), 0.2),
        (not named, 0.9 if row.unexplained < 0.05 and row.width > 2 * row.view.surface.stroke else 0.5),
        # Empty places are those of floating bars, or the gaps between groups that were not recognised.
        (empty > 0 and (row.unexplained > 0.15 or not named), 0.5),
        (empty > len(places.places) / 2, 0.5),
    ]
    crowded = float(np.interp(row.unexplained, (0.12, 0.6), (1, 0.3)))
    return 0.997 * crowded * float(np.prod([factor for holds, factor in doubts if holds]))


def wholeness(row: BarRow, places: Places, marks: Sequence[Mark], naming: BarNaming) -> list[float]:
    """For each series."""
    whole = 0.997 * (0.5 if _has_strays(places) else 1) * (0.4 if naming.unmatched else 1)
    # Among bars of many colours, one may have the colour of the page.
    colours, _ = palette([bar.colour for bar in row.bars], row.view.surface.alike)
    despite_gaps = 0.95 if len(colours) <= 2 < len(row.bars) and row.unexplained < 0.02 else 0.6
    result = []
    for series in range(len(naming.series)):
        own = [mark for mark in marks if mark.series == series]
        gaps = any(mark.size.value == 0 and mark.printed is None for mark in own)
        if gaps and any(_is_a_guess(mark) for mark in (own[0], own[-1])):
            whole *= 0.6
        one_each = len({mark.place for mark in own}) == len(own) == len(places.places)
        result.append(whole * (despite_gaps if gaps else 1) * (1 if one_each else 0.5))
    return result


def _is_a_guess(end: Mark) -> bool:
    """Whether a place at the end has no bar, no number and no sure name. It may be a subtitle's."""
    return end.size.value == 0 and not end.printed and not (end.label and end.label.confidence > 0.8)


def _has_strays(places: Places) -> bool:
    """Whether a label has no bar. One that is past the ends and out of step is the axis's name."""
    if places.named.printed * 2 <= len(places.places):
        return False
    lattice = Lattice.through(places.places, lone_pitch=1)
    return any(
        places.places[0] < stray.place < places.places[-1]
        or lattice.holds(stray.place)
        or len(places.places) < 3
        for stray in places.named.categories.strays
    )


def is_histogram(row: BarRow, places: Places) -> bool:
    """Touching bars over a scale of numbers: a tick that happens to be under one is not its name."""
    if places.arrangement != "single" or len(places.places) < 4 or not _touch(row):
        return False
    categories = places.named.categories
    numbers = [number.value for text in categories.texts if (number := number_in(text))]
    if len(numbers) < 2 or places.named.printed == len(places.places):
        return False
    between = any(places.places[0] < stray.place < places.places[-1] for stray in categories.strays)
    return between or not all(1500 < number < 2200 for number in numbers)


def _touch(row: BarRow) -> bool:
    gaps = [after.left - bar.right for bar, after in pairwise(row.bars)]
    return bool(gaps) and bool(np.median(gaps) <= min(row.view.surface.stroke, 0.2 * row.width))


def _is_a_panel(row: BarRow) -> bool:
    """A pale panel with a white grid looks like bars, which end where a line of data crosses it."""
    colours = np.array([bar.colour for bar in row.bars])
    paper = np.array(row.view.surface.page.background, np.float64)
    return bool(np.median(difference(colours, paper)) < _PALE)


def _floats(row: BarRow, scale: Scale | None) -> bool:
    """Whether the scale runs on behind a baseline that is not at nought, as under boxes and ranges."""
    if scale is None:
        return False
    base = row.view.pixel(row.base)
    levels = [row.view.pixel(tick.place) - row.base for tick in scale.ticks]
    value = scale(base, 4)
    return min(levels) < -12 and max(levels) > 12 and abs(value.value) > 2 * value.error


def _is_jumbled(places: Places) -> bool:
    """Whether the colours of stacks keep no order, as the cells of a heat map do not."""
    if places.arrangement != "stacked":
        return False
    stacks = [
        [int(difference(places.colours, part.colour).argmin()) for part in bar.segments]
        for (bar,) in places.bars
    ]
    steps = {step for stack in stacks for step in pairwise(stack)}
    return len(places.colours) > 2 * max(map(len, stacks)) or sum(step[::-1] in steps for step in steps) > 2
