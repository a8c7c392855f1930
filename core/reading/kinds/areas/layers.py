"""From fills to series: layers that lie on one another, or translucent ones that overlap."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from ...legend import LegendEntry
from ...masks import Floats, Mask, length_of
from ...pairing import pair_up, tied
from ...table import Name
from ..lines.tracks import Track
from .edges import edges_between, in_order
from .fills import GROUND, Fills

_OPACITIES = np.linspace(0.15, 1, 35)
_SAME_COLOUR = 7
"""How far a fill usually is from the colour that its sample foretells."""
_MOST_OVERLAID = 5


@dataclass(frozen=True)
class Layer:
    band: Track
    """Its `y` is the edge that tells its value."""
    tint: Floats
    """Its colour less the ground."""
    name: Name | None


@dataclass(frozen=True)
class Layers:
    found: list[Layer]
    """From the baseline outwards, if they are stacked."""
    stacked: bool
    base: float
    explained: float
    """The share of the filled pixels that lie in their own layer."""


def find_layers(fills: Fills, entries: Sequence[LegendEntry]) -> Layers | None:
    tints = fills.colours - fills.ground
    samples = np.array([entry.colour for entry in entries]).reshape(-1, 3) - fills.ground
    if (overlaps := _overlaps(tints, samples)) is None:
        return _stack(fills, tints, _names(tints, samples, entries))
    within, sure = overlaps
    parts = [
        _stack(fills, tint[None], [tied(entry.name, sure)], [np.isin(fills.numbers, np.flatnonzero(own))])
        for own, tint, entry in zip(within.T, samples, entries, strict=True)
        if own.any()
    ]
    found = [part for part in parts if part]
    if not found:
        return None
    return Layers([part.found[0] for part in found], False, found[0].base, min(p.explained for p in found))


def _names(tints: Floats, samples: Floats, entries: Sequence[LegendEntry]) -> list[Name | None]:
    """Fills are often paler than their samples, but all by as much."""
    if not entries:
        return [None] * len(tints)
    apart = length_of(tints[:, None] - _OPACITIES[:, None, None, None] * samples)
    best = apart[apart.min(axis=2).clip(max=60).sum(axis=1).argmin()]
    pairs = pair_up(3 * np.log1p((best.astype(np.float64) / _SAME_COLOUR) ** 2), alone=14)
    return [pair and tied(entries[pair.partner].name, pair.confidence) for pair in pairs]


def _overlaps(tints: Floats, samples: Floats) -> tuple[Mask, float] | None:
    """(fill, entry): which translucent areas make each colour, and how surely.

    None if all are the colours of single entries.
    """
    if not 1 < len(samples) <= _MOST_OVERLAID or len(tints) < 2:
        return None
    plain = (
        length_of(tints[:, None] - _OPACITIES[:, None, None, None] * samples).min(axis=2).max(axis=1).min()
    )
    sets = np.array(list(product((False, True), repeat=len(samples))))[1:]
    least, best = min(0.5 * float(plain) - 2, 2.0 * _SAME_COLOUR), None
    # A sample is as translucent as its area, or opaque. The legend runs from the back, or from the front.
    for opacity, faded, way in product(_OPACITIES[:-2].tolist(), (False, True), (1, -1)):
        mixed = np.zeros((len(sets), 3))
        for own, sample in [*zip(sets.T, samples, strict=True)][::way]:
            mixed[own] = (1 - opacity) * mixed[own] + sample * (1 if faded else opacity)
        apart = length_of(tints[:, None] - mixed)
        if (worst := float(apart.min(axis=1).max())) < least:
            lead = float(np.diff(np.sort(apart)[:, :2]).min())
            least, best = worst, (sets[apart.argmin(axis=1)], float(np.interp(lead, (2, 8), (0.6, 0.99))))
    return best


def _stack(
    fills: Fills, tints: Floats, names: Sequence[Name | None], masks: Sequence[Mask] = ()
) -> Layers | None:
    masks = masks or [fills.numbers == number for number in range(len(tints))]
    filled = np.logical_or.reduce(masks)
    outside = (fills.numbers >= GROUND) & ~filled
    order = in_order(masks)
    edges = edges_between([outside, *(masks[number] for number in order), outside], fills.pixels)
    rows = np.arange(len(filled))[:, None]
    inside = [
        masks[n] & (rows >= top - 1) & (rows < low + 1)
        for n, top, low in zip(order, edges, edges[1:], strict=False)
    ]
    counts = np.sum([each.sum(axis=0) for each in inside], axis=0)
    seen = counts >= np.maximum(0.3 * (edges[-1] - edges[0]), 1)
    if seen.sum() < 12:
        return None

    # The baseline is the level that most columns begin or end at. A logo or a legend is off it.
    ends = edges[[0, -1]][:, seen]
    votes = np.bincount(np.rint(ends).astype(int).ravel(), np.repeat([0.7, 1], seen.sum()))
    base = float(np.median(ends[np.abs(ends - np.convolve(votes, (1, 1.1, 1), "same").argmax()) < 2]))
    seen &= (edges[0] < base + 3) & (edges[-1] > base - 3)
    thick = np.flatnonzero(seen & (edges[-1] - edges[0] > 2.5))  # An axis may have the colour of a layer.
    if len(thick) < 12:
        return None
    columns = np.arange(thick[0], thick[-1] + 1)
    # Where nothing is filled the values are nought, unless something stands in the way.
    bare = outside[max(round(base) - 8, 0) : max(round(base) - 3, 1), columns].mean(axis=0) > 0.5
    edges[:, ~seen] = base
    columns = columns[seen[columns] | bare]
    explained = counts[columns].sum() / filled.sum()
    edges = edges[:, columns] + fills.box.top
    x, base = columns + fills.box.left + 0.5, base + fills.box.top

    layers = []
    for number, top, bottom in zip(order, edges, edges[1:], strict=False):
        hangs = (bottom - base > base - top) & (len(order) == 1)
        band = Track(x, np.where(hangs, bottom, top), top, bottom, np.ones(len(x), bool))
        layers.append(Layer(band, tints[number], names[number]))
    level = len(order) == 1 or np.mean(np.abs(edges[-1] - base) < 3) > 0.9
    return Layers(layers[::-1], len(layers) > 1, base, float(explained) * (1 if level else 0.5))
