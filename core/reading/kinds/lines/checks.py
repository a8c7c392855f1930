"""Holds what was read against the picture: a line must have ink all along it, and its colour must lie nowhere
else.
"""

import cv2
import numpy as np

from ....charts.geometry import Rectangle
from ...masks import Floats, Mask, grown, length_of, numbered, opened
from ...ocr.networks import Pixels
from .course import Course
from .ink import Ink
from .strands import Strand, Strands
from .tracks import band

_CAP = 12
"""Half the width of an error bar's cap, at most."""


def _stretches(course: Course, series: int) -> list[Floats]:
    """The points of a series, in runs without a gap."""
    points = np.column_stack([course.places, course.points[series].y])
    seen = np.flatnonzero(np.isfinite(points[:, 1]))
    return [points[run] for run in np.split(seen, np.flatnonzero(np.diff(seen) > 1) + 1) if len(run)]


def _drawn(course: Course, inked: Mask) -> Mask:
    """Where the ink of the series should be, with their error bars."""
    picture = np.zeros(inked.shape, np.uint8)
    reach = max(round(course.size / 2 + 3), 1)
    upright = opened(inked, 7, 1)
    for points in (run for series in range(len(course.points)) for run in _stretches(course, series)):
        corners = np.rint(points.clip(-1e4, 1e4) - 0.5).astype(np.int32)
        # Dots may be joined by a line too faint to have been followed.
        cv2.polylines(picture, [corners], False, (1,), 2 * (2 if course.style == "dots" else reach) + 1)
        for x, y in [] if course.sampled else corners.tolist():
            cv2.circle(picture, (x, y), round(1.3 * reach) + 1, (1,), cv2.FILLED)
            bar = np.asarray(upright[:, max(x - 2, 0) : x + 3].any(axis=1))
            bar[max(y - reach, 0) : y + reach] = True
            bare = np.flatnonzero(~np.pad(bar, 1)) - 1
            top, bottom = bare[bare < y].max(initial=0), bare[bare > y].min(initial=len(bar))
            if bottom - top > 2 * reach + 4:
                cv2.rectangle(picture, (x - 3, top), (x + 3, bottom), (1,), cv2.FILLED)
                for end in (top, bottom):
                    cv2.line(picture, (x - _CAP, end), (x + _CAP, end), (1,), 5)
    return picture > 0


def _supported(course: Course, series: int, strand: Strand, covered: Mask) -> float:
    """The confidence that no stretch was made up: a gap is longer than between dashes only where it is
    covered.
    """
    if course.style == "dots" or strand.lone:
        return 1
    track, bare = strand.track, [np.zeros(1, bool)]
    for points in [np.column_stack([track.x, track.y])] if course.curved else _stretches(course, series):
        along = np.concatenate([[0], np.hypot(*np.diff(points, axis=0).T).cumsum()])
        columns, rows = (np.interp(np.arange(0, along[-1]), along, each).astype(int) for each in points.T)
        bare.append(~covered[rows.clip(0, len(covered) - 1), columns.clip(0, covered.shape[1] - 1)])
    gaps = np.concatenate(bare)
    longest = np.diff(np.flatnonzero(np.pad(~gaps, 1, constant_values=True))).max()
    dash = 8 + 3 * track.width
    by_gap = np.interp(longest, (dash, 3 * dash), (1, 0.4))
    return float(by_gap * np.interp(gaps.mean(), (0.45, 0.7), (1, 0.3)))


def _stray_length(stray: Mask, ink: Ink) -> float:
    """The length of some ink, without specks."""
    if not stray.any():
        return 0
    width, height, area = numbered(stray[grown(stray.max(axis=1, keepdims=True), 1)[:, 0]])[1][1:, 2:].T
    return float(np.maximum(np.hypot(width, height), area / 6)[area >= (8 if ink.noisy else 4)].sum())


def goes_beyond(strands: Strands, ink: Ink, plot: Rectangle, labels: Floats) -> bool:
    """Whether there is ink above labels that no line was followed to."""
    beyond = np.zeros_like(strands.inked)
    left, top, right, bottom = np.clip(plot, 0, None).astype(int).tolist()
    if len(labels):
        beyond[top:bottom, max(int(labels[0]) - 3, 0) : int(labels[-1]) + 4] = True
        beyond[:, max(left - 8, 0) : right + 8] = False
    return _stray_length(strands.inked & beyond & ~ink.pale_grey & ~grown(ink.hidden, 1), ink) > 12


def are_edges(strands: Strands, pixels: Pixels) -> bool:
    """Whether several lines have one colour above them and another beneath, as the outlines of layers do."""
    differ = []
    for track in (strand.track for strand in strands.found):
        above, below = (
            pixels[rows.astype(int).clip(0, len(pixels) - 1), track.x.astype(int)].astype(np.float32)
            for rows in (track.top - 4, track.bottom + 4)
        )
        differ.append(length_of(above - below) > 25)
    return len(differ) > 1 and bool(np.concatenate(differ).mean() > 0.6)


def doubts(course: Course, strands: Strands, ink: Ink, plot: Rectangle) -> tuple[list[float], float, float]:
    """→ each series' `whole`, `all_series`, and the confidence that the ink was understood"""
    shape, found = ink.strength.shape, strands.found
    explained = _drawn(course, strands.inked)
    if course.curved:  # Between its points, a curve is wherever it was followed.
        explained |= grown(np.logical_or.reduce([band(strand.track, shape) for strand in found]), 2)
    inked = np.zeros(shape, bool)
    inked[plot.grown(4).window] = strands.inked[plot.grown(4).window]
    left = inked & ~explained & ~grown(ink.hidden, 1)
    left &= ink.strength > 0.5 * cv2.dilate(ink.strength * explained, np.ones((17, 3), np.uint8))  # A band.
    covered = grown(strands.inked, 2) | ink.hidden
    wholes = []
    for series, strand in enumerate(found):
        own = np.interp(_stray_length(strand.mask & left, ink) / plot.width, (0.05, 0.25), (1, 0.4))
        wholes.append(float(course.whole[series] * own * _supported(course, series, strand, covered)))
    left &= ~ink.pale_grey
    share = 1 - left.sum() / max((inked & explained).sum() + left.sum(), 1)
    understood = np.interp(share, (0.2, 0.6), (0.4, 0.99))
    understood *= np.interp(np.median([strand.track.width for strand in found]), (14, 22), (1, 0.4))
    stray = _stray_length(left, ink) / plot.width
    return wholes, float(np.interp(stray, (0.15, 0.6), (1, 0.4))), float(understood)
