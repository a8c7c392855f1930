"""Finds grid lines, axes and tick marks, and the frame of a legend, so that none is taken for data."""

import numpy as np

from ....charts.geometry import Rectangle
from ...masks import Image, Mask, closed, grown, opened

_TICK = 9
"""The longest tick mark, in pixels."""
_PALE = 170
"""No coloured grid differs from the ground by more."""


def level_rules(contrast: Image, grey: Mask) -> tuple[Mask, list[tuple[int, int, int]]]:
    """The pixels of level grid lines and axes with their ticks; and the row, start and end of each."""
    height, width = grey.shape
    beside = np.pad(contrast, ((3, 3), (0, 0)))
    thin = grey & (np.maximum(beside[:-6], beside[6:]) < 0.6 * contrast)
    joined = closed(thin, 1, 13)
    ruled, rules = np.zeros_like(grey), []
    long = (joined.sum(axis=1) > 0.45 * width) & (thin.sum(axis=1) > 0.1 * width)
    for row in np.flatnonzero(long).tolist():
        along = np.flatnonzero(thin[row])
        # A line of data that slopes ever so little passes through a row, and a rule keeps to it.
        thirds = [np.percentile(contrast[row, part], 75) for part in np.array_split(along, 3)]
        if min(thirds) < 0.55 * max(thirds):
            continue
        shade = max(thirds)
        about = np.s_[max(row - 3, 0) : row + 4]
        strip = (contrast[about] * grey[about])[:, along]
        unlike_an_axis = 0.15 < row / height < 0.8 or np.median(strip.sum(axis=0) / strip.max(axis=0)) > 2.5
        if (shade > 100 and unlike_an_axis and joined[row].mean() < 0.7) or (shade > 60 and _wavers(strip)):
            continue  # A grey line of data.
        near = np.s_[max(row - 1, 0) : row + 2]
        ruled[row] |= grey[row] & (contrast[row] <= 1.15 * shade + 14)
        ruled[near] |= grey[near] & (contrast[near] <= 0.45 * shade + 8)
        rules.append((row, *_longest_run(joined[row])))
        if shade > 70:
            ruled |= _ticks(grey, row, height)
    return ruled, rules


def _wavers(strip: Image) -> bool:
    """Whether the middle of the ink goes up and down, as that of a nearly level line of data does."""
    middles = np.arange(len(strip)) @ strip / strip.sum(axis=0)
    return bool(np.median(np.abs(middles - np.median(middles))) > 0.3)


def like_the_grid(change: Image, contrast: Image) -> Mask:
    """The pixels that have the tint of the grid, if it has one: that of three lines that run right across."""
    faint = (contrast > 8) & (contrast < _PALE)
    tints = []
    for inked, colours in ((faint, change), (faint.T, change.transpose(1, 0, 2))):
        lines = np.flatnonzero((closed(inked, 1, 9).mean(axis=1) > 0.7) & (inked.mean(axis=1) > 0.2))
        lines = lines[np.diff(lines, prepend=-9) > 8]
        tints += [colours[line][inked[line]].mean(axis=0) for line in lines]
    like = np.zeros_like(faint)
    if len(tints) > 2:
        tint = np.median(tints, axis=0)
        like[faint] = change[faint] @ tint > 0.98 * contrast[faint] * np.linalg.norm(tint)
    return like


def bridged(data: Mask) -> Mask:
    """Where a line comes up to a level rule and goes on beyond it."""
    return closed(data, 3, 1)


def _longest_run(marked: Mask) -> tuple[int, int]:
    """Its ends. It goes on across a gap as wide as a bundle of lines."""
    places = np.flatnonzero(marked)
    runs = np.split(places, np.flatnonzero(np.diff(places) > 0.12 * len(marked)) + 1)
    longest = max(runs, key=len)
    return int(longest[0]), int(longest[-1]) + 1


def _ticks(grey: Mask, row: int, height: int) -> Mask:
    """Short, narrow stubs that stand square on an axis."""
    ticks = np.zeros_like(grey)
    for way in (1, -1):
        rows = np.arange(row + way, row + way * (_TICK + 3), way)
        rows = rows[(rows >= 0) & (rows < height)]
        reach = np.logical_and.accumulate(grey[rows], axis=0)
        stub = (reach.sum(axis=0) > 2) & (reach.sum(axis=0) <= _TICK)
        ticks[rows] = reach & stub & ~opened(stub[None], 1, 5)[0]
    return ticks


def legend_frame(grey: Mask, around: tuple[slice, slice], legend: Rectangle) -> Mask:
    frame, near = np.zeros_like(grey), grey[around]
    if near.size:
        for shape in ((1, int(0.8 * legend.width) | 1), (max(int(0.8 * legend.height), 11) | 1, 1)):
            frame[around] |= opened(near, *shape)
    return grown(frame, 2) & grey


def extent(
    rows: list[tuple[int, int, int]], columns: list[tuple[int, int, int]], box: Rectangle
) -> Rectangle | None:
    if not rows:
        return None
    places, starts, ends = np.array(rows).T
    left, right = float(np.median(starts)), float(np.median(ends))
    inner = [column for column in columns if left - _TICK <= column[0] <= right + _TICK]
    top, bottom = float(min([places.min(), *(column[1] for column in inner)])), float(places.max())
    return Rectangle(box.left + left, box.top + top, box.left + right, box.top + bottom + 1)
