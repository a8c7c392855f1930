"""Evenly spaced places, such as the edges of bins or of cells, from those of them that show."""

from typing import NamedTuple

import numpy as np

from ..masks import Floats

_FINEST = 2.5


class EdgeLattice(NamedTuple):
    origin: float
    pitch: float

    def between(self, low: float, high: float) -> Floats:
        first, last = np.ceil((low - self.origin) / self.pitch), np.floor((high - self.origin) / self.pitch)
        return np.asarray(self.origin + self.pitch * np.arange(first, last + 1))


def fit_lattice(places: Floats, weights: Floats, share: float) -> EdgeLattice | None:
    """The coarsest that such a share of the rising places lie on, by weight."""
    if len(places) < 2 or (span := float(places[-1] - places[0])) < _FINEST:
        return None
    # Between two of these, the ends of the lattice move by a small part of a pixel or a pitch.
    counts = np.arange(0.9, span / _FINEST, 0.05)
    pitches = span / counts
    resultants = np.exp(2j * np.pi * places / pitches[:, None]) @ weights / weights.sum()
    fits = np.abs(resultants)
    peaks = (fits > 0.55) & (fits >= np.roll(fits, 1)) & (fits >= np.roll(fits, -1))
    for pitch, resultant in zip(pitches[peaks], resultants[peaks], strict=True):
        origin = np.angle(resultant) / (2 * np.pi) * pitch
        steps = np.rint((places - origin) / pitch)
        near = np.abs(places - origin - steps * pitch) < 0.2 * pitch + 0.3
        if len(set(steps[near])) < 2:
            continue
        pitch, origin = np.polyfit(steps[near], places[near], 1, w=np.sqrt(weights[near]))
        near = np.abs(places - origin - steps * pitch) < min(0.25 * pitch, 1.1 + 0.025 * pitch)
        if weights[near].sum() >= share * weights.sum():
            return EdgeLattice(float(origin), float(pitch))
    return None
