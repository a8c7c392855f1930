"""Looks into a place where a bar is due, and no block was found."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...masks import Floats
from ...ocr.networks import Pixels
from ...patches import difference
from ...texture import tone_of
from .layout import Groups
from .measure import Bar, Segment, bar_of, tip_of
from .row import BarRow
from .runs import find_runs
from .view import BarView


def probe(view: BarView, base: int, signs: Sequence[int], left: float, right: float, colours: Floats) -> Bar:
    """What stands where a bar is due and no block was found: a sliver, a frayed bar, or nothing."""
    start, stop, stroke = round(left), round(right), view.surface.stroke
    found = Bar(left, right, base, signs[0], [])
    for sign in signs:
        rows = view.outwards(base, sign)
        if start < 3 or stop + 3 > rows.shape[1] or len(rows) < 2 * stroke or stop - start < 2:
            continue
        runs = find_runs(view, base, sign, (start, stop), known=0)
        known = runs and difference(colours, runs[0].colour).min() < (40 if runs[0].stop < 5 * stroke else 90)
        if known and runs[0].start <= 2 * stroke:
            return bar_of(view, base, sign, (start, stop), runs)
        if outlined := _within_outline(view, rows, start, stop):
            return Bar(left, right, base, sign, [outlined], hollow=True)
        near = rows[: stroke + 2].astype(np.float64)
        within = np.median(near[:, start:stop], axis=1)
        solid = (difference(near[:, start:stop], within[:, None]) < 30).mean(axis=1) >= 0.75
        # The axis runs on beside it, as a sliver does not.
        beside = np.maximum(difference(within, near[:, start - 3]), difference(within, near[:, stop + 2]))
        ink = np.where(solid & (beside > 20), view.surface.contrast(within), 0)
        if sign < 0:
            ink[difference(within[:, None], colours).min(axis=1) > 60] = 0  # Tick marks hang there too.
        if ink[: 2 if sign > 0 else stroke].max() > 20:
            row = int(ink.argmax())
            tip = tip_of(view, rows, start, stop, row + 1, within[row])
            if tip.end > found.length:
                found = Bar(left, right, base, sign, [tip._replace(error=max(tip.error, 0.8))])
    return found


def with_missed_series(row: BarRow, groups: Groups) -> Groups:
    """Where the legend lists more series than were found, looks for theirs beside and between the others."""
    offsets, fills, half = list(groups.offsets), np.array(row.view.fills), row.width / 2
    step, pitch = float(np.diff(offsets).min()), float(np.diff(groups.middles).min())

    def is_drawn(offset: float) -> bool:
        places = np.add(groups.middles, offset)
        bars = [probe(row.view, row.base, [1], place - half, place + half, fills) for place in places]
        return bool(np.mean([bar.length > row.view.surface.stroke for bar in bars]) > 0.5)

    while len(offsets) < len(fills):
        due = [(one + other) / 2 for one, other in pairwise(offsets) if other - one > 1.8 * row.width]
        due += [offsets[0] - step, offsets[-1] + step] if np.ptp(offsets) + 2.2 * step < pitch else []
        if (found := next(filter(is_drawn, due), None)) is None:
            break
        offsets = sorted([*offsets, found])
    shift = (offsets[0] + offsets[-1]) / 2
    return Groups(
        [each + shift for each in groups.middles], [each - shift for each in offsets], groups.parted
    )


def _within_outline(view: BarView, rows: Pixels, left: int, right: int) -> Segment | None:
    """Up to the last line that joins two lines along its sides, whatever lies between them."""
    dark = view.surface.contrast(rows[:, left - 3 : right + 3]) > 110
    sided = dark[:, :5].any(axis=1) & dark[:, -5:].any(axis=1)
    reach = int(np.argmin(np.append(sided, False))) + 1
    lines = np.flatnonzero(dark[:reach, 3:-3].all(axis=1))
    if right - left < 8 or not len(lines) or lines[-1] < view.surface.stroke:
        return None
    tip = lines[lines > lines[-1] - view.surface.stroke]
    within = rows[1 : max(tip[0] - 1, 2), left + 1 : right - 1]
    upright = within[::-1] if view.vertical else within.swapaxes(0, 1)
    return Segment(tone_of(upright), float(tip.mean()) + 0.5, 1)
