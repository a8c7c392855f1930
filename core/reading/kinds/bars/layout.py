"""How a row of bars falls into categories and series."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...masks import Floats, Mask
from ...patches import difference
from .row import BarRow


@dataclass(frozen=True)
class Lattice:
    """Evenly spaced places."""

    origin: float
    pitch: float
    regular: bool
    """Whether those that it was fitted to all lie on it."""

    @classmethod
    def through(cls, places: Sequence[float], lone_pitch: float) -> "Lattice":
        if len(places) < 2:
            return cls(places[0], lone_pitch, True)
        steps = np.diff(places)
        pitch = max(float(np.median(steps[steps < 1.3 * steps.min() + 2])), 1)
        indices = np.concatenate([[0], np.cumsum(np.maximum(np.round(steps / pitch), 1))])
        pitch, origin = np.polyfit(indices, places, 1).tolist()
        misfit = np.abs(origin + pitch * indices - places).max()
        return cls(origin, pitch, bool(misfit < 1.8 + 0.05 * pitch))

    def index(self, place: float) -> int:
        return round((place - self.origin) / self.pitch)

    def place(self, index: int) -> float:
        return self.origin + index * self.pitch

    def holds(self, place: float) -> bool:
        return abs(place - self.place(self.index(place))) < 0.15 * self.pitch + 1


@dataclass(frozen=True)
class Groups:
    middles: list[float]
    offsets: list[float]
    """Of each series from the middle of its group."""
    parted: bool = True
    """Whether there is more room between groups than within them. If not, colours may merely take turns."""


def palette(colours: Sequence[Floats], alike: float) -> tuple[list[Floats], list[int]]:
    """The distinct colours in order of appearance, and which of them each is."""
    distinct: list[Floats] = []
    indices = []
    for colour in colours:
        if not distinct or difference(distinct, colour).min() > alike:
            distinct.append(colour)
        indices.append(int(difference(distinct, colour).argmin()))
    return distinct, indices


def find_groups(row: BarRow) -> list[Groups]:
    """The ways in which bars may be grouped, the likeliest first.

    Each colour has its own place in a group, or else they stand in equal clusters.
    """
    bars = [bar for bar in row.bars if bar.length > 3]
    if len(row.wings) > 1 or len(bars) < 2:
        return []
    places = np.array([bar.place for bar in bars])
    gaps = np.diff(places)
    # The closest neighbours are of one group, unless a series between them is too small to see.
    orders = np.argsort(np.where(_is_wider(gaps, gaps.min()), gaps, 0), kind="stable"), np.arange(len(gaps))
    # Series may be close in colour, and compression or a gradient may spread the colour of one.
    for factor in (0.5, 1.5, 3):
        colours, series = palette([bar.colour for bar in bars], factor * row.view.surface.alike)
        found = [
            _by_colour(places, series, order.tolist())
            for order in orders
            if 1 < len(colours) <= len(bars) / 1.2
        ]
        if any(found):
            return [each for at, each in enumerate(found) if each and each not in found[:at]]
    clusters = _by_gaps(places)
    return [clusters] if clusters else []


def _is_wider(gap: Floats | float, step: float) -> Mask:
    return np.greater(gap, 1.08 * step + 1.5)


def _by_colour(places: Floats, series: list[int], order: list[int]) -> Groups | None:
    """Pairs of neighbours, in this order, tell how far one colour is from another, until all are linked."""
    gaps, count = np.diff(places), max(series) + 1
    step = float(gaps.min())
    offsets, linked = np.zeros(count), np.arange(count)
    for at in order:
        before, after = series[at], series[at + 1]
        if linked[before] != linked[after]:
            moved = linked == linked[after]
            offsets[moved] += offsets[before] + gaps[at] - offsets[after]
            linked[moved] = linked[before]
    offsets -= (offsets.min() + offsets.max()) / 2
    middles = places - offsets[series]
    jumps = np.diff(middles)
    same = np.abs(jumps) < 2 + 0.2 * step
    between = jumps[~same] - np.ptp(offsets)
    if same.all() or not same.any() or min(between.min(), np.diff(np.sort(offsets)).min()) < 0.6 * step:
        return None
    groups = np.split(middles, np.flatnonzero(~same) + 1)
    parted = bool(_is_wider(between.min(), step))
    return Groups([float(each.mean()) for each in groups], sorted(offsets.tolist()), parted)


def _by_gaps(places: Floats) -> Groups | None:
    """Where colour does not tell the series apart. Only labels can show that these are groups."""
    gaps = np.diff(places)
    clusters = np.split(places, np.flatnonzero(_is_wider(gaps, float(gaps.min()))) + 1)
    if len(clusters) < 2 or len(set(map(len, clusters))) > 1:
        return None
    middles = [float(each.mean()) for each in clusters]
    return Groups(middles, (clusters[0] - middles[0]).tolist(), parted=False)
