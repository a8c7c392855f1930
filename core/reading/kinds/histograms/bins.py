"""Cuts a skyline into bins of one width, and names them."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...axes import Scale
from ...masks import Floats
from ...plots import EdgeLattice, fit_lattice

LEVEL = 1.5
"""In pixels: the top of a bin varies by less."""
_NARROW = 4
_STEP = 1.2
"""In pixels: a smaller change of height is no step."""


@dataclass(frozen=True, eq=False)
class Bins:
    edges: Floats
    heights: Floats
    errors: Floats
    """All in pixels."""
    are_samples: bool = False
    """Where the bins are too narrow to tell apart, these are slices of the outline."""


def find_bins(heights: Floats, stroke: int, like: Bins | None = None) -> Bins | None:
    """Equal neighbours show no edge, and empty bins none but their neighbours'. Bars may stand apart.

    `like` are the bins of another series, to try in place of the skyline's own edges.
    """
    width = _usual_width(heights)
    joined, gap = _joined(heights, width, stroke)
    # A curve that grazes a bar makes a narrow bump on it.
    reach = int(0.35 * width)
    smooth = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(joined, reach), 2 * reach + 1), axis=1)
    steps = np.abs(np.diff(smooth, prepend=0, append=0)).clip(max=30)
    if gap:  # Between equal bars, only their outlines or their gap show an edge.
        present = np.flatnonzero(heights)
        apart = np.abs(np.diff(present) - 1 - gap) < min(gap, 1.5)
        steps[(present[:-1] + present[1:] + 1)[apart] // 2] += 10
    cuts = np.flatnonzero(steps > _STEP)
    lattice = fit_lattice(cuts.astype(np.float64), steps[cuts], 0.72)
    if like and len(cuts):
        lattice = EdgeLattice(like.edges[0], like.edges[1] - like.edges[0])
    if lattice is None or lattice.pitch < max(0.6 * width, 3):
        return _samples(joined) if width <= _NARROW < len(cuts) else None
    edges = lattice.between(cuts[0] - lattice.pitch / 2, cuts[-1] + lattice.pitch / 2)
    inside = max(0.8, 0.4 * (lattice.pitch - gap) - 0.5)
    columns = np.arange(len(heights)) + 0.5
    samples = [heights[np.abs(columns - middle) <= inside] for middle in (edges[1:] + edges[:-1]) / 2]
    if len(samples) < 2 or not all(map(len, samples)):
        return None
    middles = np.array([np.median(each) for each in samples])
    spreads = [
        np.percentile(np.abs(each - middle), 60) for each, middle in zip(samples, middles, strict=True)
    ]
    return Bins(edges, middles, np.hypot(0.5, spreads)) if np.percentile(spreads, 75) < LEVEL else None


def _samples(heights: Floats) -> Bins:
    first, last = np.flatnonzero(heights)[[0, -1]]
    edges = np.arange(first, last + 2, max(_NARROW, (last - first) // 100))
    slices = [heights[start:end] for start, end in pairwise(edges)]
    errors = np.hypot(0.5, [each.std() for each in slices])
    return Bins(
        edges.astype(np.float64), np.array([each.mean() for each in slices]), errors, are_samples=True
    )


def _usual_width(heights: Floats) -> float:
    """Of a level stretch. The low ones of a tail count for little, since they are often equal."""
    cuts = np.flatnonzero(np.abs(np.diff(heights, prepend=0, append=0)) > 2 * _STEP)
    weights = np.diff(cuts).clip(max=len(heights) / 20) * heights[cuts[:-1]]
    return (
        float(np.quantile(np.diff(cuts), 0.5, weights=weights, method="inverted_cdf")) if weights.any() else 1
    )


def _joined(heights: Floats, width: float, stroke: int) -> tuple[Floats, float]:
    """With bars widened until they meet across their outlines or their usual gap, and that gap."""
    present = np.flatnonzero(heights > 0)
    if not len(present):
        return heights, 0
    gaps = np.diff(present)[np.diff(present) > 1] - 1
    gap = float(np.percentile(gaps, 40)) if len(gaps) > max(1, 0.4 * len(present) / width) else 0
    columns = np.arange(len(heights))
    after = np.searchsorted(present, columns)
    left, right = present[(after - 1).clip(0)], present[after.clip(max=len(present) - 1)]
    nearest = np.where(np.abs(columns - left) < np.abs(right - columns), left, right)
    is_between = (right > left) & (right - left - 1 <= gap + min(stroke + 1, 0.6 * width))
    return np.where(is_between | (np.abs(nearest - columns) <= gap / 2), heights[nearest], 0), gap


def ranges(scale: Scale, edges: Floats) -> list[tuple[float, float, int]]:
    """Where each bin begins and ends, and the decimals that are worth printing."""
    measured = [scale(edge, 0.8) for edge in edges.tolist()]
    values, errors = np.array(measured).T
    if not scale.logarithmic and (snapped := _round_edges(values, float(errors.max()))) is not None:
        return [(min(pair), max(pair), 12) for pair in pairwise(snapped.tolist())]
    finest = np.minimum(np.abs(np.diff(values)) / 4, 8 * errors[1:])
    places = [-math.floor(math.log10(max(each, 1e-12))) for each in finest]
    return [(min(pair), max(pair), n) for pair, n in zip(pairwise(values.tolist()), places, strict=True)]


def _round_edges(values: Floats, error: float) -> Floats | None:
    """Multiples of a round width, or halfway between those, if the measured edges are that."""
    width = (values[-1] - values[0]) / (len(values) - 1)
    power = 10.0 ** math.floor(math.log10(abs(width)))
    for step in np.array([1, 10, 5, 2, 2.5, 4, 3, 1.5]) * math.copysign(power, width):
        first = round(2 * values[0] / step) / 2
        edges = (first + np.arange(len(values))) * step
        if np.abs(edges - values).max() < min(2.5 * error, 0.2 * abs(width)):
            return np.asarray(edges.round(12) + 0.0)
    return None
