"""Where a line is out of sight because it runs beneath another."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...masks import Floats, Mask
from .tracks import Track

_GLANCING = 0.12
"""In radians. Lines that meet at less may well stay together."""
_SHORT = 30
"""So far short of its last point may a line be lost, between dashes or under a label."""
_UNSURE = 0.8
"""The confidence that a line begins where it comes out from beneath something, or ends where it goes in."""


def continued(
    track: Track, others: Sequence[Track], places: Floats, size: float, hidden: Mask
) -> tuple[Track, float]:
    """With the middle of another line for each stretch beneath it, and the confidence in the two ends."""
    edges = [places[0] - 1, *track.x.tolist(), places[-1] + 1]
    columns, sure = [(track.x, track.y, track.top, track.bottom, track.clear)], 1.0
    rivals = [other for other in others if other is not track]
    for index, (start, end) in enumerate(pairwise(edges)):
        if end - start < 10 + 3 * track.width:
            continue
        seen = [each for each in (index - 1, index) if 0 <= each < len(track.x)]
        x, y, stretch = track.x[seen], track.y[seen], np.hypot(1, track.slope[seen])
        nearly_there = end - start < min(np.diff(places).max() / 2, _SHORT)
        near = [other for other in rivals if ((other.x > start) & (other.x < end)).sum() > 3]
        # A line that only takes over where this one stops has not covered it.
        near = [other for other in near if other.x[0] < x.min() + 2 and other.x[-1] > x.max() - 2]
        apart = [np.max(np.abs(np.interp(x, other.x, other.y) - y) / stretch) for other in near]
        if near and min(apart) < size / 2 + track.width / 2 + 2.5:
            cover = near[int(np.argmin(apart))]
            part = cover.only((cover.x > start) & (cover.x < end))
            if len(seen) == 2 or nearly_there or _stays_with(track, seen[0], part, others):
                columns.append((part.x, part.y, part.top, part.bottom, np.zeros_like(part.clear)))
            else:
                sure = _UNSURE
        elif len(seen) == 1 and not nearly_there and _vanishes(track, seen[0], places, hidden):
            sure = _UNSURE
    x, y, top, bottom, clear = (np.concatenate(each) for each in zip(*columns, strict=True))
    order = np.argsort(x)
    return Track(x[order], y[order], top[order], bottom[order], clear[order]), sure


def _stays_with(track: Track, end: int, cover: Track, every: Sequence[Track]) -> bool:
    """Values that are equal for long are nought, or some other limit. Else the lines drew slowly together."""
    near = np.abs(track.x - track.x[end]) < 25
    theirs = np.abs(cover.x - track.x[end]) < 25
    heights, (top, bottom) = np.concatenate([each.y for each in every]), np.percentile(cover.y, (15, 85))
    at_a_limit = min(heights.max() - top, bottom - heights.min()) < 5
    if at_a_limit or not theirs.any():
        return bool(theirs.any())
    angles = np.arctan([np.median(track.slope[near]), np.median(cover.slope[theirs])])
    return bool(np.ptp(angles) < _GLANCING)


def _vanishes(track: Track, end: int, places: Floats, hidden: Mask) -> bool:
    """Whether it stops between two places, or at the edge of a text or the legend."""
    x, y, way = track.x[end], track.y[end], 1 if end else -1
    ahead = np.arange(3, 12)
    rows = (y + way * ahead * track.slope[end]).astype(int).clip(0, len(hidden) - 1)
    columns = (x + way * ahead).astype(int).clip(0, hidden.shape[1] - 1)
    marker = (track.bottom - track.top)[np.abs(track.x - x) < 12].max()
    between = np.abs(places - x).min() > 5 + max(2 * track.width, marker / 2)
    return bool(between or (hidden[rows, columns].all() and not end))
