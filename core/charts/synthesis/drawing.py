"""Draws a chart. Each part takes its room from what the earlier ones left, so none can cover another."""

import math
from dataclasses import dataclass
from itertools import combinations

import matplotlib.style
import numpy as np
from matplotlib.path import Path as Outline
from matplotlib.transforms import Affine2D, Bbox
from PIL import Image

from ..chart import Chart
from ..geometry import Rectangle
from .axes import Axis, Plot, round_numbers
from .canvas import Canvas, CanvasText
from .colours import colour_of
from .marks import FigcapLegend, draw_dots, draw_line, draw_outer_legend
from .style import HEIGHT, Style

_MARGIN = 10
_CLEARANCE = 10
"""Between a legend inside the plot and the middle of a line or a dot."""
_SMALLEST_PIE = 105
_TO_SLICE = 8


@dataclass(frozen=True)
class DrawnChart:
    image: Image.Image
    texts: list[CanvasText]
    """All that is written on it: labels, title, names of axes and tick numbers."""
    labels: dict[str, Rectangle]
    """The series whose names are printed, and where."""

    def box_of(self, label: str) -> tuple[float, float, float, float]:
        """Left, top, right and bottom as shares of the image."""
        box = self.labels[label].grown(1.5)
        left, top, right, bottom = np.round(np.divide(box, self.image.size * 2), 3).tolist()
        return left, top, right, bottom


def draw(chart: Chart, style: Style) -> DrawnChart:
    with matplotlib.style.context("default"):  # A user's matplotlibrc must not change the picture.
        canvas = Canvas(style.width, HEIGHT)
        room = _draw_title(canvas, style, canvas.whole.grown(-_MARGIN))
        body = _draw_lines if chart.has_lines else _draw_pie if chart.type == "pie" else _draw_bars
        body(canvas, chart, style, room)
        labels = {text.text: text.box for text in canvas.texts if text.text in chart.labels}
        return DrawnChart(canvas.image(), canvas.texts, labels)


def _draw_title(canvas: Canvas, style: Style, room: Rectangle) -> Rectangle:
    if not style.title:
        return room
    font, along = style.title_font, 0.5 if style.title_centred else 0
    x, y = room.left + along * room.width, room.top + font.height / 2
    canvas.write(CanvasText(style.title, font, x, y, along), style.ink)
    return room.inset(top=font.height + _MARGIN)


def _draw_bars(canvas: Canvas, chart: Chart, style: Style, room: Rectangle) -> None:
    if not style.direct_labels:
        room = draw_outer_legend(canvas, chart, style, room)
    values = [series.values[0] for series in chart.series]
    top, last = max(values) * (1 + style.headroom), len(values) - 1
    heights = Axis(0, top, round_numbers(0, top, style.ticks), style.value_name, style.grid != "none")
    ticks = {float(place): label if style.direct_labels else "" for place, label in enumerate(chart.labels)}
    upright = chart.type == "vertical_bar"
    ends = (-0.6, last + 0.6) if upright else (last + 0.6, -0.6)
    places = Axis(*ends, ticks, style.category_name, style.grid == "both")
    plot = Plot.within(room, style, *((places, heights) if upright else (heights, places)))

    plot.draw_grid(canvas)
    for place, (label, value) in enumerate(zip(chart.labels, values, strict=True)):
        sides, length = (place - style.bar_width / 2, place + style.bar_width / 2), (0, value)
        x, y = (sides, length) if upright else (length, sides)
        bar = Rectangle.around(np.column_stack([plot.across(x), plot.down(y)]))
        canvas.rectangle(bar, colour_of(label), style.ink if style.outlined else None)
    plot.draw_axes(canvas)


def _draw_lines(canvas: Canvas, chart: Chart, style: Style, room: Rectangle) -> None:
    values = np.array([series.values for series in chart.series])
    spare = style.headroom * np.ptp(values)
    low, high = values.min() - spare, values.max() + spare
    y = Axis(low, high, round_numbers(low, high, style.ticks), style.value_name, style.grid != "none")
    spare = 0.04 * (chart.x[-1] - chart.x[0])
    ticks = round_numbers(chart.x[0], chart.x[-1], style.ticks, whole=True)
    x = Axis(chart.x[0] - spare, chart.x[-1] + spare, ticks, style.category_name, style.grid == "both")

    plot, legend = Plot.within(room, style, x, y), FigcapLegend(chart, style, len(values))
    corner = _free_corner(plot, legend, chart) if style.legend_inside else None
    if corner is None:
        plot = Plot.within(draw_outer_legend(canvas, chart, style, room), style, x, y)
    plot.draw_grid(canvas)
    for layer in (draw_line, draw_dots):
        for series, row in enumerate(values):
            layer(canvas, chart, style, series, np.column_stack([plot.across(chart.x), plot.down(row)]))
    if corner:
        legend.draw(canvas, corner, framed=True)  # Or its samples could be taken for data.
    plot.draw_axes(canvas)


def _free_corner(plot: Plot, legend: FigcapLegend, chart: Chart) -> Rectangle | None:
    lines = [Outline(np.column_stack([plot.across(chart.x), plot.down(s.values)])) for s in chart.series]
    for across, down in ((1, 0), (0, 0), (1, 1), (0, 1), (0.5, 0), (0.5, 1)):
        box = legend.at(plot.box.grown(-6), across, down)
        kept_clear = Bbox.from_extents(*box.grown(_CLEARANCE))
        if not any(line.intersects_bbox(kept_clear, filled=False) for line in lines):
            return box
    return None


def _draw_pie(canvas: Canvas, chart: Chart, style: Style, room: Rectangle) -> None:
    values = np.array([0, *(series.values[0] for series in chart.series)])
    edges = style.first_angle + 360 * values.cumsum() / values.sum()
    radius = min(room.height / 2 - style.font.height, room.width / 2 - style.font.widest(chart.labels))
    radius -= _TO_SLICE
    middles = np.radians(edges[:-1] + edges[1:]) / 2
    labels = [
        _beside_slice(label, style, room, radius + _TO_SLICE, angle)
        for label, angle in zip(chart.labels, middles, strict=True)
    ]
    crowded = any(one.box.grown(5).touches(other.box) for one, other in combinations(labels, 2))
    if style.direct_labels and radius >= _SMALLEST_PIE and not crowded:
        for label in labels:
            canvas.write(label, style.ink)
    else:
        room = draw_outer_legend(canvas, chart, style, room)
        radius = min(room.width, room.height) / 2 * (1 - style.headroom)

    place = Affine2D().scale(radius, -radius).translate(*room.centre)
    for name, start, end in zip(chart.labels, edges, edges[1:], strict=False):
        wedge = Outline.wedge(start, end).transformed(place)
        canvas.shape(wedge, colour_of(name), style.ink if style.outlined else "white")


def _beside_slice(label: str, style: Style, room: Rectangle, distance: float, angle: float) -> CanvasText:
    """The corner of the text that is nearest to the pie lies `distance` from its centre."""
    (x, y), cos, sin = room.centre, math.cos(angle), math.sin(angle)
    rise = (distance + style.font.height / 2) * sin
    return CanvasText(label, style.font, x + distance * cos, y - rise, along=float(cos < 0))
