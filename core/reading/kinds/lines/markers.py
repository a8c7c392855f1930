"""Markers: swellings along a line, or dots with no line between them."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ...masks import Floats, Mask, numbered
from .tracks import Indices, Track

_LARGEST = 30


class Dots(NamedTuple):
    """The middles of one series' markers that are seen whole."""

    x: Floats
    y: Floats
    size: float


def swellings(mask: Mask, track: Track) -> Dots:
    """Where the ink is clearly thicker than the stroke. A corner is thicker too, but not by as much."""
    top, bottom = max(int(track.top.min()) - 2, 0), int(track.bottom.max()) + 3
    depth = cv2.distanceTransform(np.pad(mask[top:bottom], 1).astype(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    columns = track.x.astype(int)
    rows = np.arange(top, top + len(depth))[:, None]
    along = np.where((rows >= track.top - 1) & (rows <= track.bottom), depth[:, columns], 0)
    profile = along.max(axis=0)
    # The dots of a dotted line are as thick as its stroke, and no markers.
    dotted = np.count_nonzero(np.diff(columns) > 1) > max(15, track.span / 40)
    stroke = np.percentile(profile, 70 if dotted else 25)
    thickest = np.sort(profile)[-min(len(profile) // 30 + 1, 4 + len(profile) // 150)]
    # Depths come in whole pixels, so a plain stroke may seem to swell by one. Its edges are known better.
    heights = (track.bottom - track.top)[profile >= thickest]
    plain = thickest < stroke + 1.3 and np.median(heights) < np.percentile(track.bottom - track.top, 25) + 1
    if plain or thickest < max(1.45 * stroke, stroke + 0.9, 2.2):
        return Dots(np.empty(0), np.empty(0), 0)
    thick = np.flatnonzero(profile >= max(0.72 * thickest, stroke + 0.8, (stroke + thickest) / 2))
    found = []
    for run in np.split(thick, np.flatnonzero(np.diff(columns[thick]) > 2) + 1):
        for part in [run] if len(run) <= 2 * thickest + 1 else _apart(run, profile, thickest):
            weights = (along[:, part] - 0.7 * profile[part].max()).clip(0)
            moments = weights.sum(axis=0) @ track.x[part], weights.sum(axis=1) @ (rows[:, 0] + 0.5)
            found.append(moments / weights.sum())
    x, y = np.array(found).reshape(-1, 2).T
    return Dots(x, y, 2 * float(thickest))


def _apart(run: Indices, profile: Floats, radius: float) -> list[Indices]:
    """The columns of each of several markers that overlap, with a waist between one and the next."""
    depth = np.convolve(np.pad(profile[run], 1, "edge"), (0.25, 0.5, 0.25), "valid")
    reach = max(round(radius / 2), 1)
    highest = np.lib.stride_tricks.sliding_window_view(np.pad(depth, reach), 2 * reach + 1).max(axis=1)
    peaks = np.flatnonzero(depth >= highest)
    tops = np.split(peaks, np.flatnonzero(np.diff(peaks) > reach) + 1)
    return [run[max(top[0] - 1, 0) : top[-1] + 2] for top in tops if np.ptp(top) <= radius]


def marked_share(mask: Mask, places: Floats, y: Floats, width: float) -> float:
    """The share of a line's points with ink on both sides of the stroke. A mitred corner has it on one."""
    places, y = places[np.isfinite(y)], y[np.isfinite(y)]
    if len(y) < 2:
        return 0
    points = np.column_stack([places, y])
    around = np.stack(np.meshgrid(*[np.arange(-6, 7)] * 2), axis=-1).reshape(-1, 2)
    pixels = (points.astype(int)[:, None] + around).clip(0, np.subtract(mask.shape[::-1], 1))
    offsets = pixels + 0.5 - points[:, None]
    beyond = mask[pixels[..., 1], pixels[..., 0]]
    for neighbours in (np.roll(points, 1, axis=0), np.roll(points, -1, axis=0)):
        way = (neighbours - points) / np.linalg.norm(neighbours - points, axis=1, keepdims=True)
        along = np.einsum("pnc,pc->pn", offsets, way).clip(0)
        beyond &= np.linalg.norm(offsets - along[..., None] * way[:, None], axis=2) > width / 2 + 0.7
    above = pixels[..., 1] + 0.5 < np.interp(pixels[..., 0] + 0.5, places, y)
    sides = np.array([(beyond & above).sum(axis=1), (beyond & ~above).sum(axis=1)])
    return float(np.mean((sides.min(axis=0) >= 1) & (sides.sum(axis=0) >= 4)))


def loose_dots(mask: Mask) -> Dots | None:
    """None unless most of the ink is in blots about as wide as they are high."""
    x, y, across, down = cv2.boundingRect(mask.view(np.uint8))
    measures = numbered(np.pad(mask[y : y + down, x : x + across], 1))[1] + (x - 1, y - 1, 0, 0, 0)
    left, top, width, height, area = measures[1:][measures[1:, 4] >= 8].T.astype(np.float64)
    squarish = (np.maximum(width, height) <= 1.45 * np.minimum(width, height)) & (width <= _LARGEST)
    if not squarish.any():
        return None
    wide, high = (float(np.percentile(each[squarish], 70)) for each in (width, height))
    small = (width <= wide + 2.5) & (height <= high + 2.5)
    if area[small].sum() < 0.7 * area.sum():
        return None
    whole = small & (width >= wide - 1.5) & (height >= high - 1.5)
    order = np.argsort((left + width / 2)[whole])
    return Dots((left + width / 2)[whole][order], (top + height / 2)[whole][order], high)


def shared_places(dots: Sequence[Dots]) -> tuple[Floats, Floats]:
    """The x at which markers stand above each other, and how many do. A triangle's middle is to one side."""
    aside = max(2.5, 0.35 * min((each.size for each in dots if len(each.x)), default=0))
    x = np.sort(np.concatenate([each.x for each in dots]))
    groups = np.split(x, np.flatnonzero(np.diff(x) > aside) + 1) if len(x) else []
    counts = np.array([len(group) for group in groups], np.float64)
    return np.array([np.median(group) for group in groups]), counts
