"""Bokeh, in its built-in themes."""

import math
from contextlib import contextmanager
from pathlib import Path

import bokeh
import numpy as np
from bokeh.embed import json_item
from bokeh.models import CustomJSTickFormatter, Range1d, Title
from bokeh.palettes import Category10, Dark2, Set2
from bokeh.plotting import figure

from .browser import easel
from .order import Order

SCRIPT = Path(bokeh.__file__).parent / "server" / "static" / "js" / "bokeh.min.js"
EMBED = """async item => {
    const [view] = await Bokeh.embed.embed_item(item, "chart");
    while (!view.has_finished()) await new Promise(requestAnimationFrame);
}"""
_PANELS = {"left": "left", "right": "right", "top": "above", "bottom": "below"}


@contextmanager
def drawer():
    def item(order: Order):
        theme = order.theme(["", "", "caliber", "light_minimal"], ["dark_minimal", "night_sky"])
        palette = [Category10[10], Category10[10], Dark2[8], Set2[8]][order.look // 4 % 4]
        return json_item(plot_of(order, order.colours(palette)), theme=theme or None)

    with easel(SCRIPT) as page:
        yield lambda orders: (page.draw(order, EMBED, item(order)) for order in orders)


def plot_of(order: Order, colours: list[str], x: list[float] | None = None) -> figure:
    """With `x`, lines run over an axis of numbers."""
    chart, design = order.chart, order.design
    common = {"width": design.width, "height": design.height, "title": chart.title or None}
    common["toolbar_location"] = None if order.look % 3 else "right"
    inside = order.several and design.key == "inside"
    if chart.type == "pie":
        plot = _pie(order, colours, figure(**common, match_aspect=True))
    else:
        places = {} if x else {"y_range": order.places[::-1]} if order.level else {"x_range": order.places}
        plot = figure(
            **common, **places, **{"x_range" if order.level else "y_range": Range1d(*order.limits(inside))}
        )
        _marks(order, colours, plot, x or order.places)
        _axes(order, plot)
    if order.source:
        plot.add_layout(Title(text=order.source, text_font_style="normal", text_font_size="11px"), "below")
    for legend in plot.legend:
        legend.title, legend.location = order.legend_title or None, f"top_{order.free_corner}"
        if not inside:
            legend.location = "center"
            legend.orientation = "horizontal" if order.side in ("top", "bottom") else "vertical"
            plot.center.remove(legend)
            plot.add_layout(legend, _PANELS[order.side])
    return plot


def _marks(order: Order, colours: list[str], plot: figure, places: list) -> None:
    for name, row, colour in zip(order.names, order.rows, colours, strict=False):
        named = {"legend_label": name} if name else {}
        if order.level:
            plot.hbar(y=places, right=row, height=0.5 + order.look % 5 / 10, color=colours)
        elif not order.chart.has_lines:
            plot.vbar(x=places, top=row, width=0.5 + order.look % 5 / 10, color=colours)
        elif order.chart.type == "line" or order.design.joined:
            dashes = ["solid", "dashed", "dotted", "dotdash", "dashdot"]
            dash = dashes[order.names.index(name) % 5 if order.look % 3 == 1 else 0]
            plot.line(places, row, color=colour, line_width=2, line_dash=dash, **named)
        if order.chart.type == "dot_line":
            plot.scatter(places, row, color=colour, size=8, **named)
    if order.prints:
        row, ink = order.rows[0], "white" if order.design.dark else "#444444"
        signs = [1 if value >= 0 or order.chart.has_lines else -1 for value in row]
        if order.level:
            at = {"x": row, "y": places, "x_offset": [4 * sign for sign in signs]}
            anchors = ["center_left" if sign > 0 else "center_right" for sign in signs]
        else:
            at = {"x": places, "y": row, "y_offset": [-5 * sign for sign in signs]}
            anchors = ["bottom_center" if sign > 0 else "top_center" for sign in signs]
        plot.text(**at, anchor=anchors, text=order.written[0], text_font_size="11px", text_color=ink)


def _axes(order: Order, plot: figure) -> None:
    places, values = (plot.yaxis, plot.xaxis) if order.level else (plot.xaxis, plot.yaxis)
    places.axis_label, values.axis_label = order.chart.category_name or None, order.chart.value_name or None
    values.visible = order.design.value_axis
    if order.angle:
        places.major_label_orientation = math.radians(order.angle)
    if order.every > 1:
        places.formatter = CustomJSTickFormatter(code=f"return index % {order.every} ? '' : tick")


def _pie(order: Order, colours: list[str], plot: figure) -> figure:
    edges = 2 * math.pi * np.append(0, np.cumsum(order.rows[0])) / sum(order.rows[0])
    plot.scatter([-1.1, 1.1], [-1.1, 1.1], alpha=0)  # A wedge's radius does not widen the ranges.
    for place, (label, colour) in enumerate(zip(order.places, colours, strict=True)):
        start, end = edges[place : place + 2]
        look = {"fill_color": colour, "line_color": "white", "legend_label": label}
        plot.annular_wedge(0, 0, order.design.hole, 1, start, end, **look)
    if order.prints:
        middles, out = (edges[:-1] + edges[1:]) / 2, max(0.75, (1 + order.design.hole) / 2)
        x, y = out * np.cos(middles), out * np.sin(middles)
        plot.text(x, y, order.written[0], anchor="center", text_font_size="12px", text_color="black")
    plot.axis.visible = plot.grid.visible = False
    return plot
