"""Holds what was read against the picture: a line must have ink all along it, and its colour must lie nowhere else."""

import cv2
import numpy as np

from .course import Course
from .ink import Ink, Mask, grown
from .strands import Strand


def drawn(course: Course, series: int, shape: tuple[int, ...], margin: float) -> Mask:
    """Where a series' ink should be."""
    picture = np.zeros(shape, np.uint8)
    corners = np.rint(np.column_stack([course.places, course.points[series].y]).clip(-1e4, 1e4) - 0.5).astype(
        np.int32
    )
    reach = max(round(course.size / 2 + margin), 1)
    if course.style != "dots":
        cv2.polylines(picture, [corners], False, (1,), 2 * reach + 1)
    for corner in corners.tolist():
        cv2.circle(picture, corner, round(1.3 * reach) + 1, (1,), cv2.FILLED)
    return picture > 0


def supported(course: Course, series: int, strand: Strand, covered: Mask) -> float:
    """The confidence that no stretch was made up: a gap is longer than between dashes only where it is covered."""
    if course.style == "dots":
        return 1
    places, y = (
        (strand.track.x, strand.track.y) if course.curved else (course.places, course.points[series].y)
    )
    along = np.concatenate([[0], np.hypot(np.diff(places), np.diff(y)).cumsum()])
    steps = np.arange(0, along[-1])
    columns = np.interp(steps, along, places).astype(int).clip(0, covered.shape[1] - 1)
    rows = np.interp(steps, along, y).astype(int).clip(0, len(covered) - 1)
    bare = ~covered[rows, columns]
    longest = np.diff(np.flatnonzero(np.pad(~bare, 1, constant_values=True))).max()
    dash = 8 + 3 * strand.track.width
    return float(
        np.interp(longest, (dash, 3 * dash), (1, 0.4)) * np.interp(bare.mean(), (0.45, 0.7), (1, 0.3))
    )


def stray_length(mask: Mask, explained: Mask, ink: Ink) -> float:
    """The length of the ink that is not explained, without specks."""
    stray = mask & ~explained & ~grown(ink.hidden, 1)
    if not stray.any():
        return 0
    _, _, measures, _ = cv2.connectedComponentsWithStats(stray.astype(np.uint8))
    width, height, area = measures[1:, 2:].T
    return float(np.maximum(np.hypot(width, height), area / 6)[area >= (8 if ink.noisy else 4)].sum())
