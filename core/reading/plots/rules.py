"""Paints over a plot's grid, its axes and their ticks."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...charts.geometry import Rectangle
from ..masks import Floats, Mask, closed, length_of, numbered
from ..ocr.networks import Pixels
from ..patches import difference
from .colours import FAINT, Levels, contrast

_DARKEST_GRID, _BLACK = 130, 240


def without_rules(
    pixels: Pixels, ground: Floats, inner: Rectangle, outer: Rectangle, stroke: int, spare_dark: bool
) -> Pixels:
    """`inner` and `outer` are a frame's, which meet at an axis."""
    for level in (True, False):  # Upright rules are level once the picture is turned.
        pixels = np.ascontiguousarray(pixels)
        axes = np.intersect1d(inner[level::2], outer[level::2])
        for band, shade in _rules(pixels, ground, inner.window[level], stroke):
            is_axis = ((axes >= band[0] - 1) & (axes <= band[-1] + 2)).any()
            strength = contrast(pixels[band], ground)[:, outer.window[level]]
            is_long = closed(strength > FAINT, 1, 2 * stroke + 3).mean(axis=1).max() > 0.98
            # A black hairline that is shared between two rows is grey in each.
            thickness = np.median(strength.sum(axis=0) / np.maximum(strength.max(axis=0), 1))
            is_pale = np.abs(shade).max() * max(1, thickness / max(1.4, stroke / 2.2)) < _DARKEST_GRID
            if is_pale or (not spare_dark and (is_axis or is_long)):
                _paint_over(pixels, band, shade, ground)
        pixels = pixels.swapaxes(0, 1)
    pixels = np.ascontiguousarray(pixels)
    pixels[_ticks(contrast(pixels, ground) > 2 * FAINT, inner, outer, stroke)] = ground
    return pixels


def _rules(
    pixels: Pixels, ground: Floats, across: slice, stroke: int
) -> Iterator[tuple[NDArray[np.intp], Floats]]:
    """The rows of each level one, and how it differs from the ground.

    A rule may be dashed, or pass behind marks. If they are white, it shows at both ends of its row.
    """
    strength = contrast(pixels, ground)[:, across]
    beside = np.pad(strength, ((stroke, stroke), (0, 0)))
    thin = (strength > 5) & (np.maximum(beside[: -2 * stroke], beside[2 * stroke :]) < strength // 2)
    covered = closed(strength > 5, 1, 2 * stroke + 3).mean(axis=1)
    end = 3 + thin.shape[1] // 50
    at_both_ends = np.minimum(thin[:, :end].mean(axis=1), thin[:, -end:].mean(axis=1)) > 0.5
    rows = np.flatnonzero(((covered > 0.93) | at_both_ends) & (thin.mean(axis=1) > 0.12))
    rows = np.array([row for row in rows if not _is_a_low_mark(strength[row], thin[row])], np.intp)
    for band in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else ():
        heart = band[np.where(thin[band], strength[band], 0).sum(axis=1).argmax()]
        changes = pixels[heart, across][thin[heart]] - ground
        # A whisker may lie along it, but hardly at both its ends.
        ends = [
            end[np.argsort(length_of(end))[2 * len(end) // 3]]
            for end in np.array_split(changes, min(8, len(changes)))
        ]
        yield band, min(ends[0], ends[-1], key=lambda end: float(np.abs(end).max()))


def _is_a_low_mark(strength: Levels, thin: Mask) -> bool:
    """A row through the feet of bars is thin where one is low, and has the others' shade there."""
    if thin.mean() > 0.6 or (shade := float(np.median(strength[thin]))) > _BLACK:
        return False
    return bool(shade > 2 * FAINT and abs(shade - np.median(strength[~thin])) < 10)


def _paint_over(pixels: Pixels, band: NDArray[np.intp], shade: Floats, ground: Floats) -> None:
    """With what lies beside it. Marks that cross it are darker, or of another colour, or on both sides."""
    first, last = max(band[0] - 1, 0), min(band[-1] + 1, len(pixels) - 1)
    change, depth = pixels[first : last + 1] - ground, max(float(np.abs(shade).max()), 1)
    along = change @ shade / max(float(shade @ shade), 1)
    ruled = (
        (along > -8 / depth)
        & (along < 1.25 + 12 / depth)
        & (difference(change, along[..., None] * shade) < 25)
    )
    ruled[[0, -1]] &= along[[0, -1]] < 0.5 + 6 / depth  # Only its soft edge is in these rows.
    above, below = pixels[max(first - 1, 0)], pixels[min(last + 1, len(pixels) - 1)]
    weaker = np.where((difference(above, ground) < difference(below, ground))[:, None], above, below)
    pixels[first : last + 1] = np.where(ruled[..., None], weaker, pixels[first : last + 1])


def _ticks(inked: Mask, inner: Rectangle, outer: Rectangle, stroke: int) -> Mask:
    """Short, narrow blots that stand on an axis."""
    numbers, measures = numbered(inked)
    starts, sizes = measures[:, :2], measures[:, 2:4]
    ticks = np.zeros(len(measures), np.bool_)
    for index in np.flatnonzero(np.equal(inner, outer)).tolist():
        start, length, width = starts[:, index % 2], sizes[:, index % 2], sizes[:, 1 - index % 2]
        near = np.abs(start + length / 2 - outer[index]) < length / 2 + stroke + 1
        ticks |= near & (width <= stroke + 1) & (length < 5 * stroke)
    ticks[0] = False
    return np.asarray(ticks[numbers])
