"""The colours met in going once round a disc, and the runs that they form."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...masks import Floats, Mask
from ...patches import Surface, difference, median_colour
from .disc import Disc

ANGLES = 2160
STEP = 360 / ANGLES


@dataclass(frozen=True, eq=False)
class Ring:
    colours: Floats
    """At each angle, the median along the radius of what is not written over."""
    agreement: Floats
    """The share of each radius that has that colour, or is text."""
    written: Mask
    """Whether text crosses each radius."""
    pixel: float
    """How many of the angles one pixel spans."""

    @classmethod
    def of(cls, surface: Surface, disc: Disc, reaches: Floats) -> "Ring":
        band = disc.unrolled(surface, reaches, ANGLES)
        points = disc.point((np.arange(ANGLES) + 0.5) * STEP, reaches[:, None])
        written = lookup(surface.page.text_mask, points)
        colours = median_colour(band, written)
        agreement = ((difference(band, colours) < 40) | written).mean(axis=0)
        pixel = ANGLES / (2 * np.pi * disc.radius * reaches.mean())
        return cls(colours, agreement, written.mean(axis=0) > 0.4, pixel)


class Fill(NamedTuple):
    """A run of one colour. It may stop past the end of the ring."""

    start: int
    stop: int
    colour: Floats

    @property
    def width(self) -> int:
        return self.stop - self.start

    @property
    def is_dull(self) -> bool:
        """As a shadow is."""
        return bool(np.ptp(self.colour) < 60 and self.colour.max() < 190)


def lookup(mask: Mask, points: Floats) -> Mask:
    x, y = points.astype(int).T
    return np.asarray(mask[y.clip(0, mask.shape[0] - 1), x.clip(0, mask.shape[1] - 1)].T)


def find_fills(surface: Surface, unrolled: Ring) -> list[Fill]:
    ring, pixel = unrolled.colours, unrolled.pixel
    reach = max(round(0.8 * pixel), 1)
    before, after = np.roll(ring, reach, axis=0), np.roll(ring, -reach, axis=0)
    steps = np.max([difference(before, ring), difference(ring, after), difference(before, after)], axis=0)
    even = steps <= (7 if surface.noisy else 3)
    if even.all():
        return []
    first = int(even.argmin())
    ends = first + np.flatnonzero(np.diff(np.roll(even, -first), append=False)).reshape(-1, 2) + 1
    wound, written = np.tile(ring, (3, 1)), np.tile(unrolled.written, 3)
    fills: list[Fill] = []
    for start, stop in ends.tolist():
        lettered = written[start:stop].all() and stop - start < 6 * pixel
        if stop - start >= (1.5 if surface.noisy else 0.7) * pixel and not lettered:
            fills.append(Fill(start, stop, np.median(wound[start:stop], axis=0)))

    def are_one(first: Fill, second: Fill) -> bool:
        """Ripples and letters break a slice up, and only a border parts two of one colour."""
        thin = min(first.width, second.width) < 5 * pixel
        alike = surface.alike * (2 if thin and surface.noisy else 0.6)
        between = wound[first.stop : second.start + 1]
        lettered = written[first.stop : second.start + 1].any()
        parted = not lettered and difference(between, first.colour).max() > (45 if surface.noisy else 25)
        return bool(difference(first.colour, second.colour) <= alike and not parted)

    def joined(first: Fill, second: Fill) -> Fill:
        return Fill(first.start, second.stop, max(first, second, key=lambda each: each.width).colour)

    whole: list[Fill] = []
    for fill in fills:
        while whole and are_one(whole[-1], fill):
            fill = joined(whole.pop(), fill)
        whole.append(fill)
    if len(whole) > 1 and are_one(whole[-1], again := once_round(whole[0])):
        whole = [*whole[1:-1], joined(whole[-1], again)]
    return whole


def once_round(fill: Fill) -> Fill:
    return Fill(fill.start + ANGLES, fill.stop + ANGLES, fill.colour)


def without_borders(surface: Surface, fills: list[Fill], pixel: float, exploded: bool) -> list[Fill]:
    """A thin fill is a border if it has the ground's colour, or one that other thin fills have too."""
    thin = [fill for fill in fills if fill.width < 2 * surface.stroke * pixel]

    def is_border(fill: Fill) -> bool:
        blank = bool(surface.contrast(fill.colour) < 12)
        if fill.width >= 2 * surface.stroke * pixel:
            return blank and exploded
        twins = sum(bool(difference(fill.colour, each.colour) < 20) for each in thin)
        return bool(blank or (exploded and fill.is_dull) or twins >= max(2, len(fills) / 3))

    return [fill for fill in fills if not is_border(fill)]
