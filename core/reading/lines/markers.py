"""Markers: swellings along a line, or dots with no line between them."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from .ink import Floats, Mask
from .polyline import Points
from .tracks import Track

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
    stroke, thickest = np.percentile(profile, 20), np.percentile(profile, 97)
    if thickest < max(1.45 * stroke, stroke + 0.9, 2.2):
        return Dots(np.empty(0), np.empty(0), 0)
    thick = np.flatnonzero(profile >= max(0.72 * thickest, stroke + 0.8))
    found = []
    for run in np.split(thick, np.flatnonzero(np.diff(columns[thick]) > 2) + 1):
        if len(run) <= 2 * thickest + 1:
            weights = (along[:, run] - 0.7 * profile[run].max()).clip(0)
            found.append(
                (weights.sum(axis=0) @ track.x[run], weights.sum(axis=1) @ (rows[:, 0] + 0.5)) / weights.sum()
            )
    x, y = np.array(found).reshape(-1, 2).T
    return Dots(x, y, 2 * float(thickest))


def marked_share(mask: Mask, places: Floats, y: Floats, width: float) -> float:
    """The share of a line's points with ink on both sides of the stroke. A mitred corner has it on one."""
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
    _, _, measures, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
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
    """The x at which markers stand above each other, and how many do."""
    x = np.sort(np.concatenate([each.x for each in dots]))
    groups = np.split(x, np.flatnonzero(np.diff(x) > 2.5) + 1) if len(x) else []
    return np.array([np.median(group) for group in groups]), np.array(
        [len(group) for group in groups], np.float64
    )


def dots_at(places: Floats, dots: Dots, mask: Mask, inked: Mask) -> Points:
    """A dot that is partly covered is placed by its free edge. One that is not seen has an infinite error."""
    y, error = np.full(len(places), np.nan), np.full(len(places), np.inf)
    radius = dots.size / 2
    for index, place in enumerate(places.tolist()):
        whole = np.flatnonzero(np.abs(dots.x - place) < 2.5)
        if len(whole) == 1:
            y[index], error[index] = dots.y[whole[0]], 0.55
            continue
        strip = np.s_[:, max(round(place - radius), 0) : round(place + radius)]
        counts = mask[strip].sum(axis=1)
        if counts.sum() < 4:
            continue
        middle = int(np.convolve(counts, np.ones(int(dots.size) | 1), "same").argmax())
        rows = np.flatnonzero((counts > 0) & (np.abs(np.arange(len(counts)) - middle) <= dots.size))
        top, bottom = int(rows[0]), int(rows[-1]) + 1
        above, below = (inked[strip][max(start, 0) : start + 2].sum() for start in (top - 2, bottom))
        y[index] = (
            (top + bottom) / 2 if above == below else top + radius if above < below else bottom - radius
        )
        error[index] = 1.0 if counts[rows].sum() >= 10 and min(above, below) <= 2 else 0.6 * radius
        if len(whole) > 1 or counts.sum() > counts[rows].sum() + 0.4 * dots.size**2:  # There is another.
            error[index] = float(np.ptp(np.flatnonzero(counts))) / 2
    return Points(y, error)


def beneath_others(places: Floats, points: Points, others: Sequence[Points]) -> tuple[Points, int]:
    """Puts each unseen dot under the likeliest other one. Also says for how many none is near enough."""
    seen = np.isfinite(points.error)
    y, error, lost = points.y.copy(), points.error.copy(), 0
    expected = np.interp(places, places[seen], y[seen])
    spread = 3 + (float(np.sqrt(np.mean(np.diff(y[seen]) ** 2))) if seen.sum() > 1 else 50)
    for index in np.flatnonzero(~seen):
        covers = np.array([other.y[index] for other in others if np.isfinite(other.error[index])])
        away = (covers - expected[index]) / spread
        if not len(covers) or np.abs(away).min() > 3:
            y[index], error[index], lost = expected[index], 2 * spread, lost + 1
            continue
        odds = np.exp(-(away**2) / 2)
        y[index] = covers[odds.argmax()]
        error[index] = np.sqrt(1.5**2 + np.average((covers - y[index]) ** 2, weights=odds))
    return Points(y, error), lost
