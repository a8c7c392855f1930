"""Takes off the bars what looks like a further series and is none."""

from dataclasses import replace

import numpy as np

from ...legend import Legend
from ...patches import FAINT, difference
from .layout import palette
from .measure import Bar
from .row import BarRow


def without_overlays(row: BarRow, legend: Legend | None) -> BarRow:
    if _has_tracks(row, legend) or (legend is None and _has_lids(row)):
        bars = [replace(bar, segments=bar.segments[:-1]) for bar in row.bars if bar.segments[1:]]
        return replace(row, wings=[bars])
    if _has_few_stacks(row):
        row = replace(row, wings=[[_without_gaps(row, bar, legend) for bar in row.bars]])
    if legend is None:
        return row
    free = [bar for bar in row.bars if not row.box(bar).touches(legend.box)]
    if not free or any(len(bar.segments) > 1 for bar in free):
        return row
    return replace(row, wings=[list(map(_in_one, wing)) for wing in row.wings])


def _has_tracks(row: BarRow, legend: Legend | None) -> bool:
    """Whether each bar lies on a pale grey strip of the full length, which no legend names."""
    if len(row.wings) > 1 or not row.level or max(len(bar.segments) for bar in row.bars) != 2:
        return False
    colours = np.array([bar.segments[-1].colour for bar in row.bars if len(bar.segments) == 2])
    named = legend and any(difference(entry.colour, colours[0]) < 12 for entry in legend.entries)
    pale = row.view.surface.contrast(colours).max() < 1.5 * FAINT and np.ptp(colours, axis=1).max() < 15
    return bool(pale and not named and len(colours) == len(row.bars))


def _has_lids(row: BarRow) -> bool:
    """Whether all bars end in the same short part, which is their top if they are drawn as solids."""
    lids = [bar.length - bar.segments[0].end for bar in row.bars if len(bar.segments) == 2]
    return len(lids) == len(row.wings[0]) == len(row.bars) > 2 and bool(
        np.ptp(lids) < 1.5 and max(lids) < row.width / 2
    )


def _has_few_stacks(row: BarRow) -> bool:
    """Whether bars of several colours stand side by side, and most are of one piece."""
    colours, _ = palette([bar.colour for bar in row.bars], 2 * row.view.surface.alike)
    stacks = np.mean([len(bar.segments) > 1 for bar in row.bars])
    return bool(len(row.wings) == 1 and len(colours) > 1 and 0 < stacks < 0.45)


def _without_gaps(row: BarRow, bar: Bar, legend: Legend | None) -> Bar:
    """An error bar, with its cap and the outlines of the neighbours, looks like a grey or an empty part."""
    segments = list(bar.segments)
    covered = legend and row.box(bar).touches(legend.box)
    while segments[1:] and not covered and np.ptp(last := segments[-1].colour) < 25:
        if last.min() < 150 or difference(last, bar.colour) < 2 * row.view.surface.alike:
            break
        segments.pop()
    return replace(bar, segments=segments)


def _in_one(bar: Bar) -> Bar:
    """A translucent legend tints the part that it covers."""
    return replace(bar, segments=[bar.segments[-1]._replace(colour=bar.colour)])
