"""The straight edges and strokes of a box plot, which is turned so that its boxes stand upright."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from ...masks import Floats, Mask, closed, opened
from ...ocr.networks import Pixels
from ...plots.colours import FAINT, Levels, contrast

_SPREAD = (1 - np.cos(np.linspace(0.1, np.pi - 0.1, 31))) / 2
"""Where a row is sampled, as shares of its length."""


class Stroke(NamedTuple):
    """A level stroke, or the bare edge of a filling."""

    row: float
    thickness: float
    contrast: float
    colour: Floats


@dataclass(frozen=True, eq=False)
class Drawing:
    pixels: Pixels
    strength: Levels
    stroke: int

    @cached_property
    def level_edges(self) -> Mask:
        return _straight(_edges(self.pixels), self.strength, self.stroke)

    @cached_property
    def side_edges(self) -> Mask:
        return _edges(np.ascontiguousarray(self.pixels.swapaxes(0, 1))).T

    @cached_property
    def upright_edges(self) -> Mask:
        return _straight(self.side_edges.T, self.strength.T, self.stroke).T

    def is_ruled(self, line: Stroke) -> bool:
        """Whether it goes on across the whole plot, as a line of reference does."""
        row = self.strength[max(int(line.row) - 1, 0) : int(line.row) + 2].max(axis=0, keepdims=True)
        return bool(closed(row > FAINT, 1, 2 * self.stroke + 1).mean() > 0.93)

    def lines_across(self, columns: slice) -> list[Stroke]:
        """Those that cross most of these columns. Two close edges that undo each other are a stroke."""
        strip = self.pixels[:, columns]
        # Points are jittered about the middle, so the sides count for more.
        profile = np.sort(strip[:, np.rint(_SPREAD * (strip.shape[1] - 1)).astype(int)], axis=1)[
            :, len(_SPREAD) // 2
        ].astype(float)
        changes = np.diff(profile, axis=0)
        steps = np.abs(changes).max(axis=1)
        straight = self.level_edges[:, columns].mean(axis=1) > 0.7
        rows = np.flatnonzero((steps > 5) & (straight[1:] | straight[:-1]))
        turns = (np.diff(rows) > 1) | ((changes[rows[1:]] * changes[rows[:-1]]).sum(axis=1) < 0)
        edges = [run for run in np.split(rows, np.flatnonzero(turns) + 1) if len(run)]
        found = [((run + 1) @ steps[run] / steps[run].sum(), changes[run].sum(axis=0)) for run in edges]
        sizes = np.array([np.abs(change).max() for _, change in found])
        places = np.array([place for place, _ in found])
        # JPEG ripples beside a strong edge.
        nearby = np.where(np.abs(places[:, None] - places) < 4, sizes, 0).max(axis=1, initial=0)
        found = [
            each for each, keep in zip(found, sizes > np.maximum(FAINT, 0.2 * nearby), strict=True) if keep
        ]
        lines = []
        while found:
            (start, change), end = found.pop(0), None
            if found and found[0][0] - start <= 1.6 * self.stroke + 1 and found[0][1] @ change < 0:
                end = found.pop(0)[0]
            row = float(start + (end or start)) / 2
            lines.append(Stroke(row, float((end or start) - start), np.abs(change).max(), profile[int(row)]))
        return lines


def _edges(pixels: Pixels) -> Mask:
    """Where the colours above and beneath a pixel differ, or it differs from them."""
    padded = cv2.copyMakeBorder(pixels, 1, 1, 0, 0, cv2.BORDER_REPLICATE).astype(np.uint8)
    return np.maximum(contrast(padded[:-2], padded[2:]), contrast(padded[:-2], pixels)) > FAINT


def _straight(edges: Mask, strength: Levels, stroke: int) -> Mask:
    """Level runs of edges, which go on where points are drawn over them."""
    runs = opened(edges, 1, 5)
    covered = closed(runs, 1, 6 * stroke + 1) & ~runs
    numbers = np.cumsum(covered & ~np.roll(covered, 1, axis=1)).reshape(covered.shape)
    is_bare = np.bincount(numbers[covered & (strength <= FAINT) & ~edges], minlength=numbers.max() + 1) > 0
    return np.asarray(runs | (covered & ~is_bare[numbers]))
