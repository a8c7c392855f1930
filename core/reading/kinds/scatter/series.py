"""Sorts points into series: by the legend's colours and shapes, or else by colour alone."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....charts.geometry import Rectangle
from ...legend import Legend, LegendEntry
from ...masks import Floats, Image
from ...numbers import parse_number
from ...page import Page
from ...pairing import tied
from ...patches import difference
from ...plots.colours import common_colours, contrast, tints
from ...table import Name
from .blots import blots_of, cores_of, filled, inked
from .looks import shape_of, unlikeness
from .points import Point

_ALIKE, _UNLIKE = 14, 45
"""Between tints."""
_SHAPE = 250
"""What wholly unlike shapes count for, beside tints."""
_MOST_COLOURS = 10


class Sorting(NamedTuple):
    series: NDArray[np.intp]
    """Of each point."""
    names: list[Name | None]
    sure: float
    """That each point is in its own series, and each entry has points."""


def series_entries(legend: Legend) -> list[LegendEntry]:
    """Not those of fitted lines, nor a key to the sizes, which is numbers beside one colour."""
    numbered = [entry for entry in legend.entries if parse_number(entry.name.text)]
    sizes = [e for e in numbered if sum(difference(e.colour, other.colour) < 40 for other in numbered) > 1]
    return [entry for entry in legend.entries if entry.kind != "line" and entry not in sizes]


def sort_points(page: Page, points: list[Point], entries: list[LegendEntry], ground: Floats) -> Sorting:
    own = tints(np.array([point.colour for point in points]), ground)
    if not entries:
        return _by_colour(own, np.array([point.is_clear for point in points]))
    listed = tints(np.array([entry.colour for entry in entries]), ground)
    apart = difference(own[:, None], listed)
    costs = np.maximum(apart - _ALIKE, 0.2 * apart)
    shares_a_colour = (difference(listed[:, None], listed) < _UNLIKE).sum() > len(entries)
    if shares_a_colour and (samples := _shapes(page, entries)) is not None:
        shapes = {marker: shape_of(marker) for marker in {point.marker for point in points}}
        costs += _SHAPE * unlikeness(np.array([shapes[point.marker] for point in points]), samples)
    # Overlapping translucent markers have no entry's colour. If clear ones are so too, it is a series.
    is_unlisted = apart.min(axis=1) > _UNLIKE
    is_unlisted &= (is_unlisted & np.array([point.is_clear for point in points])).any()
    chosen = np.where(is_unlisted, len(entries), costs.argmin(axis=1))
    ordered = np.sort(np.column_stack([costs, np.full(len(costs), np.inf)]), axis=1)
    certain = 1 / (1 + np.exp(1.5 * (ordered[:, 0] - ordered[:, 1])))
    present, series = np.unique(chosen, return_inverse=True)
    names = [
        tied(entries[at].name, float(certain[chosen == at].mean())) if at < len(entries) else None
        for at in present
    ]
    is_complete = present.tolist() == list(range(len(entries)))
    return Sorting(series, names, float(certain.mean()) * (0.98 if is_complete else 0.5))


def _by_colour(own: Floats, clear: NDArray[np.bool_]) -> Sorting:
    """Colours that run into each other show a third quantity, and are one series."""
    typical = own[clear] if clear.sum() > 2 else own
    colours = common_colours(typical, _ALIKE, min(0.3, max(0.02, 1.5 / len(typical))), _MOST_COLOURS)
    if len(colours) > 1:
        nearest, second = np.sort(difference(typical[:, None], colours), axis=1)[:, :2].T
        if (nearest < 0.3 * second).mean() > (0.8 if len(colours) < 4 else 0.9):
            present, series = np.unique(difference(own[:, None], colours).argmin(axis=1), return_inverse=True)
            return Sorting(series, [None] * len(present), 0.98)
    return Sorting(np.zeros(len(own), np.intp), [None], 0.98)


def _shapes(page: Page, entries: list[LegendEntry]) -> Image | None:
    """Of the legend's markers, if all are on the page."""
    shapes, whole = [], Rectangle(0, 0, *page.pixels.shape[1::-1])
    for entry in entries:
        if whole.distance_to([entry.sample[:2], entry.sample[2:]]).any():
            return None
        pixels = np.ascontiguousarray(page.pixels[entry.sample.grown(2).window])
        # The margin keeps it from being too large a part of its picture for a marker.
        ink = inked(np.pad(contrast(pixels, pixels[0, 0]), 5 * len(pixels)), 0.45)
        blots = (cores_of if entry.kind == "marked_line" else blots_of)(ink, filled(ink))
        if not blots:
            return None
        shapes.append(shape_of(max(blots, key=lambda blot: blot.size)))
    return np.array(shapes)
