"""Puts an area chart's reading together. Its edges are read as lines are."""

from dataclasses import replace

import numpy as np

from ...legend import Legend
from ...masks import Floats
from ...page import Page
from ...table import Estimate, Mark, Reading, Trace
from ...titles import read_axis_name, read_title
from ..lines.framing import Axes, marks_of, names_of, read_axes
from ..lines.names import MISSED, names_beside
from ..lines.places import sampled_places, unit_places
from ..lines.polyline import Heights, fit, sample
from ..lines.room import room_of
from ..lines.spacing import straight_places
from ..lines.tracks import Track
from ..lines.values import with_values
from .fills import find_fills
from .layers import Layers, find_layers

_MARKER = 5
"""In radius."""


def read_areas(page: Page, legend: Legend | None) -> Reading | None:
    if page.plot is None or (room := room_of(page)) is None:
        return None
    if legend and (legend.entries[0].kind == "text" or len(legend.entries) == 1):
        legend = None
    fills = find_fills(page, room, legend)
    layers = find_layers(fills, legend.entries if legend else []) if len(fills.colours) else None
    if layers is None:
        return None
    if legend and room.touches(legend.box) and len(legend.entries) < len(layers.found):
        return read_areas(page, None)  # The tips of thin layers look like samples before their names.
    used = list(legend.texts) if legend else []
    bands = [layer.band for layer in layers.found]
    edges = [replace(band, top=band.y - 0.5, bottom=band.y + 0.5) for band in bands]
    base = replace(edges[0], y=np.full(len(edges[0].x), layers.base))
    axes = read_axes(page, page.plot, [*edges, base], used)
    used += axes.texts

    names = [layer.name for layer in layers.found]
    missed = legend is not None and sum(map(bool, names)) < len(legend.entries)
    if not any(names) and len(names) > 1:
        beside = names_beside(bands, [layer.tint for layer in layers.found], page.texts_but(used))
        names, missed = beside.names, bool(beside.spare)
        used += filter(None, beside.texts)

    places, points, sampled = _points(edges, axes, layers)
    labels, texts = names_of(page, axes, places, points, sampled)
    used += texts
    marks = marks_of(axes, places, labels, points)
    heights = np.concatenate([each.y[np.isfinite(each.y)] for each in points])
    if layers.stacked:
        marks, heights = _parts(marks, len(places), axes, layers), _middles(points, layers.base)
    marks = with_values(page, marks, heights.tolist(), 4, used)

    whole = float(np.interp(layers.explained, (0.85, 0.95), (0.4, 1))) * (0.3 if axes.two_scales else 1)
    if legend and not all(names):  # A colour that is in no legend may be where two areas overlap.
        whole *= 0.7
    return Reading(
        "area",
        float(np.interp(layers.explained, (0.5, 0.9), (0.4, 0.99))),
        axes.plot,
        marks,
        [Trace(name, whole) for name in names],
        whole * (MISSED if missed else 1),
        "stacked" if layers.stacked else "grouped" if len(names) > 1 else "single",
        title=read_title(page, axes.plot, used),
        value_name=read_axis_name(page, axes.scale.side if axes.scale else "left", axes.plot, used),
        category_name=read_axis_name(page, "bottom", axes.plot, used),
        unit=axes.scale.unit if axes.scale else "{}",
    )


def _points(edges: list[Track], axes: Axes, layers: Layers) -> tuple[Floats, list[Heights], bool]:
    """→ the places, each edge's points, and whether those are only samples of it"""
    lots = [edges] if layers.stacked else [[edge] for edge in edges]
    edges = [edge for lot in lots for edge in _to_the_labels(lot, axes.labels, layers.base)]
    start, end = min(edge.x[0] for edge in edges) - 0.5, max(edge.x[-1] for edge in edges) + 0.5
    places = straight_places(edges, axes.labels, axes.ruler, start, end)
    if places is None and axes.ruler and axes.ruler.pitch > 3 * _MARKER:
        # Markers in the colour of their layer are bumps on its edge.
        units = axes.ruler.between(start, end, 1)
        bare = [
            edge.only(np.abs(edge.x[:, None] - units).min(axis=1, initial=np.inf) > _MARKER) for edge in edges
        ]
        if len(units) > 2 and all(len(edge.x) > 12 for edge in bare):
            places = unit_places(bare, axes.ruler, max(start, units[0]), min(end, units[-1]))
            edges = edges if places is None else bare
    sampled = places is None
    if places is None:
        places = sampled_places(axes.labels, axes.ruler, start, end)
    points = []
    for edge in edges:
        found = sample(edge, places) if sampled else fit(edge, places, blunt=1)
        seen = np.abs(places[:, None] - edge.x).min(axis=1) < np.diff(places).max() / 2 + 2
        points.append(Heights(np.where(seen | layers.stacked, found.y, np.nan), found.error))
    return places, points, sampled


def _to_the_labels(edges: list[Track], labels: Floats, base: float) -> list[Track]:
    """An area that dwindles to nothing goes on at nought, as far as the axis is labelled."""
    x = edges[0].x
    low = [all(abs(e.y[end] - base) < 5 + 4 * abs(e.slope[end]) for e in edges) for end in (0, -1)]
    before = np.arange(labels.min(initial=x[0]) + 0.5 if low[0] else x[0], x[0] - 3)
    after = np.arange(labels.max(initial=x[-1]) - 0.5 if low[1] else x[-1], x[-1] + 3, -1)[::-1]
    x = np.concatenate([before, x, after])
    heights = [np.pad(edge.y, (len(before), len(after)), constant_values=base) for edge in edges]
    return [Track(x, y, y - 0.5, y + 0.5, np.ones(len(x), bool)) for y in heights]


def _parts(totals: list[Mark], count: int, axes: Axes, layers: Layers) -> list[Mark]:
    """Each layer less the one beneath it. The lowest is measured from nought, wherever the axis begins."""

    def less(total: Estimate, beneath: Estimate) -> Estimate:
        return Estimate(max(total.value - beneath.value, 0), float(np.hypot(total.error, beneath.error)))

    scale = axes.scale
    nought = scale.pixel_of(0) if scale and not scale.logarithmic else layers.base
    lowest = [replace(m, size=less(m.size, Estimate(axes.plot.bottom - nought, 0))) for m in totals[:count]]
    return lowest + [
        replace(
            mark,
            size=less(mark.size, low.size),
            value=mark.value and low.value and less(mark.value, low.value),
        )
        for mark, low in zip(totals[count:], totals, strict=False)
    ]


def _middles(points: list[Heights], base: float) -> Floats:
    edges = np.array([np.full(len(points[0].y), base), *(each.y for each in points)])
    return np.asarray((edges[1:] + edges[:-1]).ravel() / 2)
