"""Places the plots and the legends on the page, for the libraries that leave that to their user."""

import math
from dataclasses import dataclass

from capt.core.charts.geometry import Rectangle

from .figure import Figure, Panel

LETTER = 0.62
"""A letter's width, at most, as a share of the font's size."""


@dataclass(frozen=True)
class Key:
    """A legend, by the point at which one of its edges or corners stands."""

    x: float
    y: float
    across: str
    down: str
    in_a_row: bool


@dataclass(frozen=True)
class Place:
    plot: Rectangle
    title_foot: float
    key: Key | None
    labelled: bool
    """At its left."""
    left_labels: float
    lower_labels: float
    """How far the labels of the ticks reach from the plot."""


def places(figure: Figure) -> list[Place]:
    size, first = figure.font_size, figure.panels[0]
    one_key = first.legend and (figure.shared_legend or len(figure.panels) == 1)
    side = figure.side if one_key else None
    top = 10 + size * (2 * bool(figure.title) + 1.6 * bool(figure.subtitle) + 2.4 * (side == "top"))
    bottom = figure.height - 4 - size * (1.6 * bool(figure.source) + 2.4 * (side == "bottom"))
    entries = first.labels if first.chart_type == "pie" else [each.name for each in first.series]
    right = figure.width - (side == "right") * (55 + _length(entries, size))
    keys = {
        "top": Key(figure.width / 2, top, "center", "bottom", True),
        "bottom": Key(figure.width / 2, bottom, "center", "top", True),
        "right": Key(right - 15, top + 10, "left", "top", False),
    }
    gutter = _left_labels(first, size) + 2 * size if figure.shared_axis else 0
    width, height = (right - gutter) / figure.columns, (bottom - top) / figure.rows
    placed = []
    for number, panel in enumerate(figure.panels):
        row, column = divmod(number, figure.columns)
        x, y, own_row = gutter + column * width, top + row * height, figure.side == "top" and not one_key
        left, lower = _left_labels(panel, size), _lower_labels(panel, size)
        title_foot = y + 1.9 * size * bool(panel.title)
        plot = Rectangle(
            x + (0.8 * size if figure.shared_axis else left + 2.4 * size),
            title_foot + 8 + 2 * size * (own_row and panel.legend),
            x + width - size * (7.5 if panel.chart_type == "heat_map" else 3),
            y + height - lower - 2.2 * size,
        )
        key = None
        if panel.legend and figure.side == "inside":
            key = Key(plot.right - 4, plot.top + 2, "right", "top", False)
        elif panel.legend and own_row:
            key = Key((plot.left + plot.right) / 2, plot.top - 2, "center", "bottom", True)
        elif one_key and number == 0:
            key = keys[figure.side]
        placed.append(Place(plot, title_foot, key, not (figure.shared_axis and column), left, lower))
    return placed


def plots_in_pixels(figure: Figure) -> list[Rectangle]:
    return [Rectangle(*(figure.zoom * edge for edge in place.plot)) for place in places(figure)]


def _length(texts: list[str], size: int) -> float:
    return LETTER * size * max(map(len, texts))


def _left_labels(panel: Panel, size: int) -> float:
    if panel.chart_type == "heat_map":
        return 10 + _length([each.name for each in panel.series], size)
    return 10 + _length(panel.labels if panel.level else ["10000"], size)


def _lower_labels(panel: Panel, size: int) -> float:
    return 1.7 * size + (panel.angle and _length(panel.labels, size) * math.sin(math.radians(panel.angle)))
