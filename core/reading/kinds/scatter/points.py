"""Finds a scatter plot's points."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....charts.geometry import Rectangle
from ...masks import Floats, Mask, grown, opened
from ...patches import difference
from ...plots import PlotInk
from ...plots.colours import tints
from .blots import MarkerBlot, are_chained, blots_of, cores_of, filled, inked, single_markers
from .crowds import cover, discs_for, patterns_of
from .looks import colour_of

MOST_POINTS = 600
_OTHER_COLOUR = 30


@dataclass(frozen=True, eq=False)
class Point:
    x: float
    y: float
    error: float
    """In the pixels of the page."""
    colour: Floats
    marker: MarkerBlot
    """Its own, or a clear one that fits its ink."""
    is_clear: bool


class Cloud(NamedTuple):
    found: list[Point]
    """From the left."""
    whole: float
    """The confidence that they are all the points, and no more."""


def find_points(plot: PlotInk, room: Rectangle, listed: list[Floats]) -> Cloud:
    """`listed` are the colours of the legend's markers."""
    ink = inked(plot.strength, 0.45)
    bodies, inked_area = filled(ink), ink.sum()
    cores = _within(single_markers(cores_of(ink, bodies)), plot, room)
    clear = _within(single_markers(_without_error_bars(blots_of(ink, bodies), cores, ink.shape)), plot, room)
    clear = _without_letters(clear, plot, listed)
    for blot in clear:
        ink[blot.window] &= ~blot.body
        bodies[blot.window] &= ~blot.body
    models = _models(clear, [core for core in cores if bodies[core.window][core.body].any()])
    support = inked(plot.strength, 0.25) & grown(ink, 1)
    if _are_bubbles(models):
        copies = cover(ink, support, discs_for(models), outline=0.35)
    else:
        copies = cover(ink, support, patterns_of(models)) if models else []
    copies = _without_lines([pair for pair in copies if _within([pair[0]], plot, room)], len(clear))
    for copy, _ in copies:
        bodies[copy.window] &= ~copy.body
    pairs = [*((blot, blot) for blot in clear), *copies]
    # A cloud has stray points round it, unlike a bar or a line, and points are much of their plot's ink.
    covered = sum(blot.ink.sum() for blot, _ in pairs)
    if len(copies) > 80 + 6 * len(models) ** 2 or covered < 0.1 * inked_area:
        return Cloud([], 0)
    points = [_point(plot, *pair) for pair in _thinned(pairs)]
    known = [*listed, *(_point(plot, blot, blot).colour for blot in models[:: len(models) // 60 + 1])]
    if known:  # A thick line of another colour has room for markers too.
        own = tints(np.array([point.colour for point in points]), plot.ground)
        apart = difference(own[:, None], tints(np.array(known), plot.ground)).min(axis=1)
        points = [
            point for point, each in zip(points, apart, strict=True) if point.is_clear or each < _OTHER_COLOUR
        ]
    whole = _whole(points, bodies) if len(pairs) <= MOST_POINTS else 0.1
    return Cloud(sorted(points, key=lambda point: point.x), whole)


def _without_letters(blots: list[MarkerBlot], plot: PlotInk, listed: list[Floats]) -> list[MarkerBlot]:
    """A few thin ones in a colour that the legend lacks are letters that OCR did not find."""
    thin = [blot for blot in blots if blot.ink.mean() < 0.6]
    if not listed or not 0 < len(thin) < len(blots) / 2:
        return blots
    own = tints(np.array([_point(plot, blot, blot).colour for blot in thin]), plot.ground)
    apart = difference(own[:, None], tints(np.array(listed), plot.ground)).min(axis=1)
    letters = {blot for blot, each in zip(thin, apart, strict=True) if each > _OTHER_COLOUR}
    return [blot for blot in blots if blot not in letters]


def _thinned(pairs: list[tuple[MarkerBlot, MarkerBlot]]) -> list[tuple[MarkerBlot, MarkerBlot]]:
    """Evenly, but for the outermost, which show how far the data reach."""
    if len(pairs) <= MOST_POINTS:
        return pairs
    corners = np.array([(blot.left, blot.top) for blot, _ in pairs])
    even = np.argsort(corners[:, 0])[np.linspace(0, len(pairs) - 1, MOST_POINTS - 2).astype(int)]
    return [pairs[at] for at in np.union1d(even, [corners[:, 1].argmin(), corners[:, 1].argmax()])]


def _within(blots: list[MarkerBlot], plot: PlotInk, room: Rectangle) -> list[MarkerBlot]:
    left, top, right, bottom = room.grown(1.5).moved(-plot.left, -plot.top)
    height, width = plot.strength.shape
    return [
        blot
        for blot in blots
        if left < blot.left + blot.ink.shape[1] / 2 < right
        and top < blot.top + len(blot.ink) / 2 < bottom
        and 0 <= blot.left <= width - blot.ink.shape[1]
        and 0 <= blot.top <= height - len(blot.ink)
    ]


def _without_error_bars(
    blots: list[MarkerBlot], cores: list[MarkerBlot], shape: tuple[int, ...]
) -> list[MarkerBlot]:
    """A marker with its bars may be as regular as a marker, but is much larger than its core."""
    sizes = np.full(shape, np.inf, np.float32)
    for core in cores:
        sizes[core.window][core.body] = core.size
    return [blot for blot in blots if sizes[blot.window][blot.body].min() > 0.5 * blot.size]


def _are_bubbles(markers: list[MarkerBlot]) -> bool:
    sizes = np.sort([marker.size for marker in markers if marker.size > 4])
    steps = np.diff(np.log(sizes))
    # Two series of different sizes make one step, and bubbles many.
    return len(sizes) > 4 and bool(np.ptp(np.log(np.percentile(sizes, [15, 85]))) > steps.max() + 0.25)


def _without_lines(
    copies: list[tuple[MarkerBlot, MarkerBlot]], clear: int
) -> list[tuple[MarkerBlot, MarkerBlot]]:
    """A line as thick as the markers is covered by a chain of them, while others stand clear."""
    if clear < 10 or len(copies) > MOST_POINTS:
        return copies
    chained = are_chained([copy for copy, _ in copies], 2.5)
    is_line = chained.sum() > max(5, 0.3 * len(copies))
    return [pair for pair, link in zip(copies, chained, strict=True) if not (link and is_line)]


def _models(clear: list[MarkerBlot], cores: list[MarkerBlot]) -> list[MarkerBlot]:
    """Beside clear markers, a core is a chance part of a crowd, unless many are alike or it is a bubble."""
    if len(clear) < 3:
        return clear + cores
    sizes = [blot.size for blot in clear]
    if len(cores) > len(clear) and np.std([core.size for core in cores]) < 0.1 * cores[0].size:
        return clear + cores
    return clear + [
        core
        for core in cores
        if core.size > 1.6 * np.median(sizes) and core.ink.mean() > 0.7 and core.is_convex
    ]


def _point(plot: PlotInk, blot: MarkerBlot, marker: MarkerBlot) -> Point:
    """Programs differ on whether a triangle is placed by its centroid or by its box."""
    middle, is_clear = np.array(blot.body.shape[::-1]) / 2, blot is marker
    x, y = ((middle + marker.centroid) / 2 + (blot.left + plot.left, blot.top + plot.top)).tolist()
    overlap = 1 - blot.ink.sum() / marker.ink.sum()
    error = np.hypot(
        0.3 if is_clear else 0.6 + 0.2 * overlap * marker.size, np.abs(middle - marker.centroid).max() / 2
    )
    body = blot.body if overlap < 0.15 else blot.ink
    colour = colour_of(plot.pixels[blot.window], plot.strength[blot.window], blot.ink, body)
    return Point(x, y, float(error), colour, marker, is_clear)


def _whole(points: list[Point], left_over: Mask) -> float:
    """Points that overlap may hide others, and thick ink that is left over may be a point."""
    if not points:
        return 0
    places = np.array([complex(point.x, point.y) for point in points])
    sizes = np.array([point.marker.size for point in points])
    overlapping = (np.abs(places[:, None] - places) < 0.45 * (sizes[:, None] + sizes)).sum(axis=1) > 1
    thick = max(3, round(0.6 * float(np.median(sizes))))
    return float(0.97 * 0.95 ** overlapping.sum() * (0.6 if opened(left_over, thick, thick).any() else 1))
