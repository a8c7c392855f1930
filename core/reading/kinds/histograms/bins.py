"""Cuts a skyline into bins of one width, and names them."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...axes import Scale
from ...masks import Floats
from ...plots import fit_lattice

_STEP = 0.75
"""In pixels: a smaller change of height is no step."""


@dataclass(frozen=True, eq=False)
class Bins:
    edges: Floats
    heights: Floats
    errors: Floats
    """All in pixels."""


def find_bins(heights: Floats, stroke: int) -> Bins | None:
    """Equal neighbours show no edge, and empty bins none but their neighbours'. Bars may stand apart."""
    cuts = np.flatnonzero(np.abs(np.diff(heights, prepend=0, append=0)) > _STEP)
    runs = np.array([(start, end) for start, end in pairwise(cuts) if end - start > 1 and heights[start] > 0])
    if len(runs) < 2:
        return None
    # An outline between two bars, or a curve that grazes one, makes a narrow run.
    widths = np.diff(runs).ravel()
    runs = runs[widths > min(stroke + 1, 0.4 * np.percentile(widths, 70))]
    gaps = runs[1:, 0] - runs[:-1, 1]
    usual = float(np.percentile(gaps, 40)) if len(gaps) else 0
    starts, ends = runs[:, 0] - usual / 2, runs[:, 1] + usual / 2
    touching = gaps <= usual + stroke / 2
    starts[1:][touching] = ends[:-1][touching] = ((runs[1:, 0] + runs[:-1, 1]) / 2)[touching]
    places, where = np.unique(np.r_[starts, ends], return_inverse=True)
    tops = heights[runs.sum(axis=1) // 2]
    steps = np.abs(np.bincount(where, np.r_[tops, -tops]))
    lattice = fit_lattice(places, np.sqrt(steps.clip(0.3, 16)))
    if lattice is None:
        return None
    edges = lattice.between(places[0] - lattice.pitch / 2, places[-1] + lattice.pitch / 2)
    reach = max(0.8, 0.4 * (lattice.pitch - usual) - 0.5)
    columns = np.arange(len(heights)) + 0.5
    samples = [heights[np.abs(columns - middle) <= reach] for middle in (edges[1:] + edges[:-1]) / 2]
    if not all(map(len, samples)):
        return None
    middles = np.array([np.median(each) for each in samples])
    spreads = [
        np.percentile(np.abs(each - middle), 60) for each, middle in zip(samples, middles, strict=True)
    ]
    return Bins(edges, middles, np.hypot(0.5, spreads))


def ranges(scale: Scale, edges: Floats) -> list[tuple[float, float, int]]:
    """Where each bin begins and ends, and the decimals that are worth printing."""
    measured = [scale(edge, 0.6) for edge in edges.tolist()]
    values, errors = np.array(measured).T
    if not scale.logarithmic and (snapped := _round_edges(values, float(errors.max()))) is not None:
        decimals = next(
            n for n in range(13) if np.allclose(snapped.round(n), snapped, rtol=0, atol=1e-13) or n == 12
        )
        return [(min(pair), max(pair), decimals) for pair in pairwise(snapped.tolist())]
    finest = np.minimum(np.abs(np.diff(values)) / 2, 5 * errors[1:])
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
