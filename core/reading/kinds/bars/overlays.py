"""Takes off the bars what looks like a further series and is none."""

from dataclasses import replace

import numpy as np

from ...legend import Legend
from ...patches import FAINT, difference
from .measure import Bar
from .row import BarRow


def without_overlays(row: BarRow, legend: Legend | None) -> BarRow:
    if _has_tracks(row, legend) or (legend is None and _has_lids(row)):
        bars = [replace(bar, segments=bar.segments[:-1]) for bar in row.bars if bar.segments[1:]]
        return replace(row, wings=[bars])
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


def _in_one(bar: Bar) -> Bar:
    """A translucent legend tints the part that it covers."""
    return replace(bar, segments=[bar.segments[-1]._replace(colour=bar.colour)])
