"""How a row of bars falls into categories and series."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...masks import Floats
from ...patches import difference
from .measure import Bar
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
    lattice: Lattice
    """Of their middles."""
    colours: list[Floats]
    offsets: list[float]
    """Of each series from the middle of its group."""
    parted: bool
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


def find_groups(row: BarRow) -> Groups | None:
    """Bars are grouped if each colour comes back at one period, and always at its own place within it."""
    bars = [bar for bar in row.bars if bar.length > 3]
    # Series may be close in colour, and compression or a gradient may spread the colour of one.
    found = (_groups(bars, factor * row.view.surface.alike) for factor in (0.5, 1.5, 3))
    return next(filter(None, found), None)


def _groups(bars: Sequence[Bar], alike: float) -> Groups | None:
    colours, series = palette([bar.colour for bar in bars], alike)
    if len(colours) < 2 or len(bars) < 1.4 * len(colours):
        return None
    places = np.array([bar.place for bar in bars])
    by_series = [places[np.equal(series, index)] for index in range(len(colours))]
    returns, step = np.concatenate([np.diff(each) for each in by_series]), float(np.diff(places).min())
    period = float(np.median(returns[returns < 1.2 * returns.min()]))
    turns = np.round(returns / period)
    if period < 1.7 * step or np.abs(returns - turns * period).max() > 2 + 0.2 * step:
        return None
    period = float(returns.sum() / turns.sum())

    phases = np.array([(each[0] - places[0] + step / 2) % period - step / 2 for each in by_series])
    order = np.argsort(phases)
    gaps = np.diff(phases[order], prepend=phases.max() - period)
    if gaps.min() < 0.6 * step:
        return None
    parted = bool(gaps.max() > gaps.min() * 1.08 + 1.5)
    first = int(gaps.argmax()) if parted else 0
    order = np.roll(order, -first)
    within = (phases[order] - phases[order[0]]) % period
    middle = float(places[0] + phases[order[0]] + within[-1] / 2)
    offsets = (within - within[-1] / 2).tolist()
    return Groups(Lattice(middle, period, True), [colours[index] for index in order], offsets, parted)
