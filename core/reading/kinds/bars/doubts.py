"""How sure it is that a row of bars was understood, and that none of them was missed."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...axes import Scale
from ...patches import difference
from ...table import Mark
from .layout import Lattice, palette
from .naming import BarNaming
from .places import Places, has_ink
from .row import BarRow
from .series import Sorted

_PALE = 40


def chart_confidence(
    row: BarRow, places: Places, table: Sorted, scale: Scale | None, marks: Sequence[Mark]
) -> float:
    drawn = [mark for mark in marks if mark.size.value]
    measured = scale is not None or sum(mark.printed is not None for mark in drawn) * 2 > len(drawn)
    names = [label.text for label in {mark.place: mark.label for mark in marks}.values() if label]
    named = len(names) * 2 >= len({mark.place for mark in marks})
    numbered = {mark.place for mark in marks if mark.printed}
    empty = sum(
        not has_ink(bars) and place not in numbered
        for place, bars in zip(places.places, places.bars, strict=True)
    )
    tidy = len(row.bars) > 3 and not row.level and row.unexplained < 0.05 and row.width > 8
    hanging = all(bar.sign < 0 for bar in row.bars)
    lone = len(drawn) == 1 and not (named and measured and not places.named.categories.strays)
    doubts = [
        (not measured and not named, 0.4 if tidy and table.arrangement != "stacked" else 0.1),
        (not measured, 0.96 if len(row.bars) > 2 else 0.5),
        # Shaded rows, buttons and the cells of a heat map are all of one length.
        (row.level and not (measured and named) and len(row.bars) > 1, 0.2),
        (row.level and len(row.bars) > 1 and table.arrangement == "single", 0.95 if scale else 0.3),
        (len(drawn) == 1, 0.2 if lone or not (scale or len(numbered) > 1) else 0.9),
        (not places.regular and places.named_share < 0.9, 0.5),
        (not table.orderly, 0.5),
        # Bars that touch look like one stack that goes the other way.
        (
            len(places.places) == 1 < len(table.series)
            and sum(bool(mark.printed) for mark in drawn) < 0.7 * len(drawn),
            0.4,
        ),
        # Panels side by side share a baseline, and repeat their labels.
        (len(set(names)) <= 0.6 * len(names) and len(names) > 0, 0.5),
        # Without numbers, bars that hang may be losses or gains.
        (hanging and scale is None and not numbered, 0.5),
        (max(np.ptp(row.view.levels(row.plot)), row.longest) < 0.1 * len(row.view.pixels), 0.4),
        (table.arrangement != "diverging" and _floats(row, scale), 0.25),
        (_touch(row) and _is_a_panel(row), 0.2),
        (not named, 0.9 if row.unexplained < 0.05 and row.width > 2 * row.view.surface.stroke else 0.5),
        # Empty places are those of floating bars, or the gaps between groups that were not recognised.
        (empty > 0 and (row.unexplained > 0.15 or not named), 0.5),
        (empty > len(places.places) / 2 and len(names) < len(places.places), 0.5),
    ]
    crowded = float(np.interp(row.unexplained, (0.12, 0.6), (1, 0.3)))
    return 0.997 * crowded * float(np.prod([factor for holds, factor in doubts if holds]))


def wholeness(row: BarRow, places: Places, marks: Sequence[Mark], naming: BarNaming) -> list[float]:
    """For each series."""
    whole = 0.997 * (0.5 if _has_strays(places) else 1) * (0.4 if naming.unmatched else 1)
    kept = {mark.place for mark in marks}
    if len(kept) < len(places.places):
        # What was taken for a gap or a heading may be a nought whose label or number was not read.
        whole *= 0.92 if places.named_share > 0.9 and row.unexplained < 0.02 else 0.5
    # Among bars of many colours, one may have the colour of the page.
    colours, _ = palette([bar.colour for bar in row.bars], row.view.surface.alike)
    plain = len(colours) <= max(2, len(naming.series)) or row.view.surface.contrast(colours).min() > _PALE
    despite_gaps = 0.95 if plain and row.unexplained < 0.02 else 0.6
    gaps = {mark.series for mark in marks if mark.size.value == 0 and mark.printed is None}
    return [whole * (despite_gaps if series in gaps else 1) for series in range(len(naming.series))]


def _has_strays(places: Places) -> bool:
    """Whether a label has no bar. One that is past the ends and out of step is the axis's name."""
    if places.named.printed * 2 <= len(places.places):
        return False
    lattice = Lattice.through(places.places, lone_pitch=1)
    return any(
        places.places[0] < stray.place < places.places[-1]
        or lattice.holds(stray.place)
        or len(places.places) < 3
        or (not places.regular and 0 < stray.place - places.places[-1] < 2.2 * lattice.pitch)
        for stray in places.named.categories.strays
    )


def _touch(row: BarRow) -> bool:
    gaps = [after.left - bar.right for bar, after in pairwise(row.wings[0])]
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
