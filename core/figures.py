"""Where the marks of the report's figures go. The page's template only has to draw them."""

import math
from collections.abc import Sequence
from typing import NamedTuple


class Tick(NamedTuple):
    place: float
    label: str


class Curve(NamedTuple):
    """A measure by epoch. Places are shares of the plot, from its top left corner."""

    points: list[tuple[float, float]]
    ticks: list[Tick]


def curve(values: Sequence[float]) -> Curve:
    levels = round_levels(min(values), max(values))
    low, span = levels[0], levels[-1] - levels[0]
    across = [epoch / (len(values) - 1) for epoch in range(len(values))] if values[1:] else [0.5]
    return Curve(
        [(x, 1 - (value - low) / span) for x, value in zip(across, values, strict=True)],
        [Tick(1 - (level - low) / span, f"{level:g}") for level in levels],
    )


def round_levels(low: float, high: float, steps: int = 3) -> list[float]:
    """Evenly spaced round numbers, from `low` or below to `high` or above, in about so many steps."""
    least = max((max(high - low, abs(high) / 100) or 1.0) / steps, 1e-6)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= least * 0.999)
    first = math.floor(round(low / step, 6))
    return [round(n * step, 12) for n in range(first, max(math.ceil(round(high / step, 6)), first + 1) + 1)]


class Bin(NamedTuple):
    low: float
    high: float
    images: int


def histogram(values: Sequence[float]) -> list[Bin]:
    """Of scores, which start at 0. The last bin includes its upper edge."""
    edges = round_levels(0, max(values), steps=20)
    counts = [0] * (len(edges) - 1)
    for value in values:
        counts[min(int(round(value / edges[1], 6)), len(counts) - 1)] += 1
    return [Bin(edges[index], edges[index + 1], count) for index, count in enumerate(counts)]


class GraphLayout(NamedTuple):
    """Subjects, predicates and objects in three columns. A row is counted in predicates from the top."""

    subjects: dict[int, float]
    objects: dict[int, float]
    edges: list[int]
    """The edges' indices, from the top row down."""


def lay_out_graph(edges: Sequence[tuple[int, int]]) -> GraphLayout:
    """A subject's edges lie together, and each region lies as level with its edges as there is room for."""
    subjects = list(dict.fromkeys(subject for subject, _ in edges))
    order = sorted(range(len(edges)), key=lambda edge: (subjects.index(edges[edge][0]), edges[edge][1]))
    rows = [edges[edge] for edge in order]
    return GraphLayout(_column([row[0] for row in rows]), _column([row[1] for row in rows]), order)


def _column(regions: list[int]) -> dict[int, float]:
    """From the region of each row."""
    level = {
        region: sum(row for row, own in enumerate(regions) if own == region) / regions.count(region)
        for region in regions
    }
    rows: dict[int, float] = {}
    free = 0.0
    for placed, region in enumerate(sorted(level, key=level.__getitem__)):
        last_that_leaves_room = len(regions) - len(level) + placed
        rows[region] = min(max(level[region], free), last_that_leaves_room)
        free = rows[region] + 1
    return rows
