"""The marks of each series, and the legend that shows a sample of each beside its label."""

import math
from dataclasses import dataclass

from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from ..chart import Chart
from ..geometry import Rectangle
from .canvas import Canvas, CanvasText
from .colours import colour_of
from .style import Style

_PADDING = 6
_TO_LABEL = 7
_BETWEEN_COLUMNS = 16
_TO_PLOT = 10
_EQUAL_AREA = {"o": 1, "s": 0.89, "D": 0.89, "^": 1.25, "v": 1.25}


def draw_line(canvas: Canvas, chart: Chart, style: Style, series: int, points: ArrayLike) -> None:
    colour = colour_of(chart.series[series].label)
    if chart.type == "line":
        canvas.line(points, colour, style.line_width, style.dashes[series])
    elif style.joined:
        canvas.line(points, colour, 1.2)


def draw_dots(canvas: Canvas, chart: Chart, style: Style, series: int, points: ArrayLike) -> None:
    if chart.type == "dot_line":
        marker = MarkerStyle(style.markers[series])
        size = (3 + 2 * style.line_width) * _EQUAL_AREA[style.markers[series]]
        outline = marker.get_path().transformed(marker.get_transform() + Affine2D().scale(size))
        canvas.dots(points, outline, colour_of(chart.series[series].label))


@dataclass(frozen=True)
class FigcapLegend:
    chart: Chart
    style: Style
    rows: int

    @property
    def width(self) -> float:
        return sum(self._column_widths) - _BETWEEN_COLUMNS + 2 * _PADDING

    @property
    def height(self) -> float:
        return self.rows * self._row_height + _PADDING

    def at(self, room: Rectangle, across: float, down: float) -> Rectangle:
        """Its box within `room`: 0 puts it at the left or the top, and 1 at the right or the bottom."""
        left = room.left + across * (room.width - self.width)
        top = room.top + down * (room.height - self.height)
        return Rectangle(left, top, left + self.width, top + self.height)

    def draw(self, canvas: Canvas, box: Rectangle, framed: bool) -> None:
        chart, style, widths = self.chart, self.style, self._column_widths
        canvas.rectangle(box, "white", "#bbbbbb" if framed else None)
        for series, label in enumerate(chart.labels):
            column, row = divmod(series, self.rows)
            left = box.left + _PADDING + sum(widths[:column])
            right, y = left + self._sample_width, box.top + _PADDING / 2 + (row + 0.5) * self._row_height
            if chart.has_lines:
                draw_line(canvas, chart, style, series, [(left, y), (right, y)])
                draw_dots(canvas, chart, style, series, [((left + right) / 2, y)])
            else:
                canvas.rectangle(Rectangle(left, y - 6, right, y + 6), colour_of(label))
            canvas.write(CanvasText(label, style.font, right + _TO_LABEL, y, along=0), style.ink)

    @property
    def _sample_width(self) -> float:
        return 24 if self.chart.has_lines else 14

    @property
    def _row_height(self) -> float:
        return self.style.font.size + 8

    @property
    def _column_widths(self) -> list[float]:
        labels, beside = self.chart.labels, self._sample_width + _TO_LABEL + _BETWEEN_COLUMNS
        starts = range(0, len(labels), self.rows)
        return [beside + self.style.font.widest(labels[start : start + self.rows]) for start in starts]


def draw_outer_legend(canvas: Canvas, chart: Chart, style: Style, room: Rectangle) -> Rectangle:
    """Draws it along one side of `room`, and returns what is left."""
    count, side = len(chart.series), style.legend_side
    legend = FigcapLegend(chart, style, count)
    if side in ("left", "right") and legend.width <= 0.33 * room.width:
        across, taken = float(side == "right"), legend.width + _TO_PLOT
        down = 0.4 if style.title_centred else 0.05
        legend.draw(canvas, legend.at(room, across, down), style.legend_framed)
        return room.inset(right=taken) if side == "right" else room.inset(left=taken)

    widest_first = (FigcapLegend(chart, style, math.ceil(count / columns)) for columns in range(count, 0, -1))
    legend = next(legend for legend in widest_first if legend.width <= room.width)
    legend.draw(canvas, legend.at(room, 0.5, float(side != "top")), style.legend_framed)
    taken = legend.height + _TO_PLOT
    return room.inset(top=taken) if side == "top" else room.inset(bottom=taken)
