"""Holds what was read against the picture: a line must have ink all along it, and its colour must lie nowhere
else.
"""

import cv2
import numpy as np

from ....charts.geometry import Rectangle
from ...masks import Floats, Mask, grown, numbered
from .course import Course
from .ink import Ink
from .strands import Strand, Strands, band


def _drawn(course: Course, series: int, shape: tuple[int, ...], margin: float) -> Mask:
    """Where a series' ink should be."""
    picture = np.zeros(shape, np.uint8)
    points = np.column_stack([course.places, course.points[series].y])
    corners = np.rint(points.clip(-1e4, 1e4) - 0.5).astype(np.int32)
    reach = max(round(course.size / 2 + margin), 1)
    # Dots may be joined by a line too faint to have been followed.
    cv2.polylines(picture, [corners], False, (1,), 2 * (2 if course.style == "dots" else reach) + 1)
    for corner in corners.tolist():
        cv2.circle(picture, corner, round(1.3 * reach) + 1, (1,), cv2.FILLED)
    return picture > 0


def _supported(course: Course, series: int, strand: Strand, covered: Mask) -> float:
    """The confidence that no stretch was made up: a gap is longer than between dashes only where it is
    covered.
    """
    if course.style == "dots":
        return 1
    track = strand.track
    places, y = (track.x, track.y) if course.curved else (course.places, course.points[series].y)
    along = np.concatenate([[0], np.hypot(np.diff(places), np.diff(y)).cumsum()])
    steps = np.arange(0, along[-1])
    columns = np.interp(steps, along, places).astype(int).clip(0, covered.shape[1] - 1)
    rows = np.interp(steps, along, y).astype(int).clip(0, len(covered) - 1)
    bare = ~covered[rows, columns]
    longest = np.diff(np.flatnonzero(np.pad(~bare, 1, constant_values=True))).max()
    dash = 8 + 3 * strand.track.width
    by_gap = np.interp(longest, (dash, 3 * dash), (1, 0.4))
    return float(by_gap * np.interp(bare.mean(), (0.45, 0.7), (1, 0.3)))


def _stray_length(mask: Mask, explained: Mask, ink: Ink) -> float:
    """The length of the ink that is not explained, without specks."""
    stray = mask & ~explained & ~grown(ink.hidden, 1)
    if not stray.any():
        return 0
    width, height, area = numbered(stray)[1][1:, 2:].T
    return float(np.maximum(np.hypot(width, height), area / 6)[area >= (8 if ink.noisy else 4)].sum())


def goes_beyond(strands: Strands, ink: Ink, plot: Rectangle, labels: Floats) -> bool:
    """Whether there is ink above labels that no line was followed to."""
    beyond = np.zeros_like(strands.inked)
    left, top, right, bottom = np.subtract(plot, ink.box[:2] * 2).clip(0).astype(int).tolist()
    if len(labels):
        beyond[top:bottom, max(int(labels[0]) - 3, 0) : int(labels[-1]) + 4] = True
        beyond[:, max(left - 8, 0) : right + 8] = False
    return _stray_length(strands.inked & beyond & ~ink.pale_grey, ~beyond, ink) > 12


def doubts(course: Course, strands: Strands, ink: Ink, plot: Rectangle) -> tuple[list[float], float, float]:
    """→ each series' `whole`, `all_series`, and the confidence that this is a chart of lines at all"""
    shape, found = ink.strength.shape, strands.found
    inside = np.zeros(shape, bool)
    left, top, right, bottom = np.subtract(plot.grown(4), ink.box[:2] * 2).clip(0).astype(int).tolist()
    inside[top:bottom, left:right] = True
    explained = np.logical_or.reduce([_drawn(course, series, shape, 3) for series in range(len(found))])
    if course.curved:  # Between its points, a curve is wherever it was followed.
        explained |= grown(np.logical_or.reduce([band(strand.track, shape) for strand in found]), 2)
    covered = grown(strands.inked, 2) | ink.hidden
    wholes = []
    for series, strand in enumerate(found):
        stray = _stray_length(strand.mask & inside, explained, ink) / plot.width
        own = np.interp(stray, (0.05, 0.25), (1, 0.4))
        wholes.append(float(course.whole[series] * own * _supported(course, series, strand, covered)))
    stray = _stray_length(strands.inked & inside & ~ink.pale_grey, explained, ink) / plot.width
    counted = strands.inked & inside & (explained | ~ink.pale_grey)
    share = (counted & explained).sum() / max(counted.sum(), 1)
    likeness = np.interp(share, (0.35, 0.75), (0.2, 0.99)) * np.interp(max(wholes), (0.3, 0.8), (0.45, 1))
    return wholes, float(np.interp(stray, (0.25, 0.8), (1, 0.4))), float(likeness)


def is_one_area(ink: Ink) -> bool:
    """Unlike bars, which have gaps between them or level tops."""
    columns = np.flatnonzero(ink.filled.any(axis=0))
    tops = ink.filled.argmax(axis=0)[columns[::8]]
    return bool(len(columns) > 0.97 * np.ptp(columns) and np.mean(np.diff(tops) == 0) < 0.5)


def is_outlined(ink: Ink, strands: Strands) -> bool:
    """Whether there is one line only, along the top of the filled area."""
    track = strands.found[0].track
    tops = ink.filled.argmax(axis=0)[track.x.astype(int)]
    return len(strands.found) == 1 and bool(np.mean(np.abs(tops - track.y) < 10) > 0.7)
