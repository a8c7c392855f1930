"""Follows one series' ink from left to right, across dashes and under other lines."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ...masks import Floats, Image, Mask

Indices = NDArray[np.intp]

_MOST_PIECES = 700
_OVERLAP = 4
"""The dashes of a steep line share a few columns."""
_PER_RISE, _PER_STEP, _PER_JUMP = 0.3, 0.04, 0.6
"""What a jump between pieces costs, against one for each pixel of their length."""


@dataclass(frozen=True, eq=False)
class Track:
    """The columns in which a line is seen. Places are the middles of pixels, and y runs down."""

    x: Floats
    y: Floats
    top: Floats
    bottom: Floats
    clear: Mask
    """Whether both edges are seen, so that `y` is the true middle."""

    @cached_property
    def slope(self) -> Floats:
        index = np.arange(len(self.x))
        before, after = np.maximum(index - 3, 0), np.minimum(index + 3, len(index) - 1)
        return np.asarray((self.y[after] - self.y[before]) / np.maximum(self.x[after] - self.x[before], 1))

    @cached_property
    def width(self) -> float:
        """Of the stroke."""
        across = (self.bottom - self.top) / np.hypot(1, self.slope)
        return float(np.percentile(across[self.clear] if self.clear.sum() > 20 else across, 40))

    @property
    def span(self) -> float:
        return float(self.x[-1] - self.x[0] + 1)

    def only(self, chosen: Mask | slice) -> "Track":
        return Track(
            self.x[chosen], self.y[chosen], self.top[chosen], self.bottom[chosen], self.clear[chosen]
        )


class Runs(NamedTuple):
    """Upright runs of ink, from the left and then from the top."""

    column: Indices
    top: Indices
    bottom: Indices

    @classmethod
    def of(cls, mask: Mask) -> "Runs":
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        part = mask[top : top + height, left : left + width]
        edges = np.diff(np.pad(part.T, ((0, 0), (1, 1))).view(np.int8), axis=1)
        (column, upper), (_, lower) = np.nonzero(edges > 0), np.nonzero(edges < 0)
        return cls(column + left, upper + top, lower + top)

    def only(self, chosen: Mask | Indices) -> "Runs":
        return Runs(self.column[chosen], self.top[chosen], self.bottom[chosen])

    def touching(self, way: int) -> tuple[Indices, Indices]:
        """For each, the first run that it touches in the next column to the left or right, and how many."""
        stride = self.bottom.max(initial=0) + 2
        starts, ends = self.column * stride + self.top, self.column * stride + self.bottom
        first = np.searchsorted(ends, starts + way * stride, side="left")
        return first, np.searchsorted(starts, ends + way * stride, side="right") - first

    def pieces(self) -> Indices:
        """For each, the first run of its piece: a chain that neither forks nor joins."""
        (before, befores), (_, afters) = self.touching(-1), self.touching(1)
        own = np.arange(len(self.column))
        before = before.clip(max=len(own) - 1)
        first = np.where((befores == 1) & (afters[before] == 1), before, own)
        while (first != (farther := first[first])).any():
            first = farther
        return first


def follow(mask: Mask, strength: Image, covered: Mask, price: float = 1) -> Track | None:
    """The path through a mask that takes in most ink with the least jumping.

    `covered` is all ink. The `price` of jumps is less from one dot to the next.
    """
    runs = Runs.of(mask)
    if len(runs.column) < 3:
        return None
    return track_of(runs.only(_best_path(*runs, runs.pieces(), price)), strength, covered)


def track_of(runs: Runs, strength: Image, covered: Mask) -> Track:
    column, top, bottom = runs
    firsts = np.flatnonzero(np.diff(column, prepend=-1))
    column = column[firsts]
    top, bottom = np.minimum.reduceat(top, firsts), np.maximum.reduceat(bottom, firsts)

    def at(image: NDArray[np.generic], rows: Indices) -> Floats:
        return np.asarray(image[rows.clip(0, len(strength) - 1), column], np.float64)

    clear = (at(covered, top - 1) + at(covered, bottom)) == 0
    # How much of the pixels on either side of an edge is inked places it to a fraction of a pixel.
    heart = np.maximum(at(strength, (top + bottom) // 2), at(strength, (top + bottom - 1) // 2)).clip(1)
    upper = top + 1 - (at(strength, top) / heart).clip(0, 1)
    upper -= clear * (at(strength, top - 1) / heart).clip(0, 1)
    lower = bottom - 1 + (at(strength, bottom - 1) / heart).clip(0, 1)
    lower += clear * (at(strength, bottom) / heart).clip(0, 1)
    x = column.astype(np.float64) + 0.5
    return Track(x, (upper + lower) / 2, upper, np.maximum(lower, upper + 0.5), clear)


def band(track: Track, shape: tuple[int, ...]) -> Mask:
    """The pixels that a track runs through."""
    inside = np.zeros(shape, bool)
    first, last = max(int(track.top.min()) - 1, 0), min(int(track.bottom.max()) + 1, shape[0])
    rows = np.arange(first, last)[:, None]
    inside[first:last, track.x.astype(int)] = (rows >= track.top - 1) & (rows <= track.bottom)
    return inside


def trimmed(track: Track, covered: Mask) -> Track:
    """Without a scrap at either end that lies beyond bare ground: a tick mark, an icon, or a leader to a
    name.
    """
    steps = np.hypot(np.diff(track.x), np.diff(track.y))
    broken = np.diff(track.x) > 2
    dashes = 2 * np.median(steps[broken]) if broken.sum() > 12 else 0
    gaps = np.flatnonzero(broken & (steps > max(7 + 2.5 * track.width, dashes)))
    first, last = 0, len(track.x)
    for gap in gaps.tolist():
        columns, rows = (np.linspace(each[gap], each[gap + 1], 20).astype(int) for each in (track.x, track.y))
        if covered[rows.clip(0, len(covered) - 1), columns].mean() < 0.4:
            if gap < 0.08 * len(track.x):
                first = gap + 1
            elif gap > 0.92 * len(track.x):
                last = min(last, gap + 1)
    return track.only(slice(first, last))


def _best_path(column: Indices, top: Indices, bottom: Indices, pieces: Indices, price: float) -> Mask:
    """Which runs lie on it."""
    first, number, lengths = np.unique(pieces, return_inverse=True, return_counts=True)
    last = np.zeros_like(first)
    last[number] = np.arange(len(column))
    middle = (top + bottom) / 2
    gain = np.minimum(np.hypot(lengths, middle[last] - middle[first]), 5 * lengths)
    kept = np.sort(np.argsort(-gain, kind="stable")[:_MOST_PIECES])
    first, last, gain = first[kept], last[kept], gain[kept]

    # (later, earlier)
    step = column[first][:, None] - column[last]
    rise = np.maximum(top[first][:, None] - bottom[last], top[last] - bottom[first][:, None]).clip(0)
    cost = price * (_PER_RISE * rise + _PER_STEP * step.clip(0)) + _PER_JUMP * ((step > 1) | (rise > 0))
    cost += np.sqrt(price) * (1 - step).clip(0)
    cost[(step <= -_OVERLAP) | (column[last][:, None] <= column[last])] = np.inf
    total, source = gain.astype(np.float64), np.full(len(kept), -1)
    for piece in range(1, len(kept)):
        offers = total[:piece] - cost[piece, :piece]
        if offers[best := offers.argmax()] > 0:
            total[piece], source[piece] = total[piece] + offers[best], best
    path = [int(total.argmax())]
    while source[path[-1]] >= 0:
        path.append(source[path[-1]])
    return np.isin(number, kept[path])
