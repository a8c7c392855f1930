"""Finds the tick marks or grid lines that an axis's labels stand at, which are more exact than the labels."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ...charts.geometry import Rectangle
from ..masks import opened
from ..page import Page
from .rows import Side, is_level

_FAINTEST, _CLEAR = 5, 20
"""Out of 255: how much a line differs from both its sides."""
_SHORTEST = 3
"""Of a tick mark, in pixels."""


def ruled_places(
    page: Page,
    side: Side,
    plot: Rectangle,
    places: NDArray[np.float64],
    size: float,
    inner: float,
    centred: bool,
) -> NDArray[np.float64] | None:
    """The middle of each label's line, or NaN where it is hidden. The labels begin `inner` from the plot.

    Level labels beneath a plot are `centred` on their lines, and what is further off is some mark's edge.
    """
    grey = cv2.cvtColor(_beside(page, side, plot, inner), cv2.COLOR_RGB2GRAY).astype(np.float32)
    if min(grey.shape) < _SHORTEST:
        return None
    ridges = _ridges(grey, max(2, round(size / 6)))
    near = cv2.dilate(ridges, np.ones((3, 1), np.uint8))
    # Labels stand level with their lines or, in some houses' style, on them.
    reach = int(min((0.35 if centred else 1.1) * size, 0.3 * np.diff(places).min()))
    shifts = np.arange(-reach, reach + 1)
    rows = (places.astype(int) + shifts[:, None]).clip(0, len(grey) - 1)
    shared = np.sort(near[rows], axis=1)[:, (len(places) - 1) // 3]  # What two thirds of the labels have.
    if centred:  # The dots of a level grid stand in columns too, but each is short.
        seen = shared > _FAINTEST
        shared = shared * (opened(seen, 1, _SHORTEST) | (seen.mean(axis=1, keepdims=True) > 0.25))
    lengths = np.where(shared > _FAINTEST, np.minimum(shared, _CLEAR) / _CLEAR, 0).sum(axis=1)
    merits = np.minimum(lengths, 4 * _SHORTEST) * np.exp(-((shifts / size) ** 2)) + 1e-4 * lengths
    best = int(merits.argmax())
    if lengths[best] < _SHORTEST - 0.5:
        return None
    columns = shared[best] > _FAINTEST
    middles = np.array([_middle(ridges[:, columns], row) for row in rows[best]])
    moved = middles - places
    middles[abs(moved - np.nanmedian([*moved, shifts[best]])) > max(1.5, 0.25 * size)] = np.nan
    return middles if np.isfinite(middles).sum() >= max(2, len(places) / 2) else None


def _beside(page: Page, side: Side, plot: Rectangle, inner: float) -> NDArray[np.uint8]:
    """From the labels across the plot, turned so that the lines are level."""
    pixels = page.without_text.transpose(1, 0, 2) if is_level(side) else page.without_text
    start, stop = (plot.top, plot.bottom) if is_level(side) else (plot.left, plot.right)
    start, stop = (start - inner, stop) if side in ("left", "top") else (start, stop + inner)
    start = min(max(0, round(start)), pixels.shape[1] - 1)
    return np.ascontiguousarray(pixels[:, start : max(start + 1, round(stop))])


def _ridges(grey: NDArray[np.float32], reach: int) -> NDArray[np.float32]:
    """How much darker, or lighter, each pixel is than both the one above and the one below."""
    padded = np.pad(grey, [(reach, reach), (0, 0)], "edge")
    above, below = grey - padded[: -2 * reach], grey - padded[2 * reach :]
    return np.where(above * below > 0, np.minimum(abs(above), abs(below)), np.float32(0))


def _middle(ridges: NDArray[np.float32], row: int) -> float:
    first = max(0, row - 3)
    profile = np.median(ridges[first : row + 4], axis=1)
    if profile.max() <= _FAINTEST / 2:
        profile = ridges[first : row + 4].mean(axis=1)
    weights = np.maximum(profile - 0.2 * profile.max(), 0)
    if profile.max() <= _FAINTEST / 2:
        return np.nan
    return first + 0.5 + float(weights @ np.arange(len(weights)) / weights.sum())
