"""Bokeh in the manner that FigureQA's paper describes: FigCAP's data, colour names, and no printed values."""

from contextlib import contextmanager
from dataclasses import replace

from bokeh.embed import json_item

from capt.core.charts.synthesis.colours import colour_of
from capt.core.charts.synthesis.figcap import Figure
from capt.core.charts.synthesis.varied.figure import VariedFigure

from .browser import easel
from .order import Order
from .with_bokeh import EMBED, SCRIPT, plot_of


def order_of(figure: VariedFigure, attempt: int) -> Order:
    order, chart = Order.of(figure, attempt), Figure(figure.seed, figure.index, figure.type).chart
    chart = replace(chart, title="title")
    if chart.type != "pie":
        x_name, y_name = "xaxis_label", "yaxis_label"
        places, values = (y_name, x_name) if order.level else (x_name, y_name)
        chart = replace(chart, category_name=places, value_name=values)
    width, several = 400 + (order.look + 37 * attempt) % 401, chart.has_lines
    key = ["inside", "inside", "right", "bottom"][(order.look // 7 + attempt) % 4]
    design = replace(order.design, width=width, height=400, key=key, printed="none", value_axis=True)
    rows = [series.values for series in chart.series]
    return replace(
        order,
        chart=chart,
        design=replace(design, hole=0, joined=False, dark=False),
        source="",
        legend_title="",
        several=several,
        stepped=False,
        places=[] if several else chart.labels,
        names=chart.labels if several else [""],
        rows=rows if several else [[row[0] for row in rows]],
        every=1,
        angle=90 if chart.type == "vertical_bar" and 100 * len(rows) > width else 0,
        low=None if several else 0,
        look=1 + order.look // 3 * 3 + order.look % 2,  # Never with a toolbar.
        zoom=1,
    )


@contextmanager
def drawer():
    def item(order: Order):
        plot = plot_of(order, [colour_of(label) for label in order.chart.labels], order.chart.x)
        plot.grid.visible = order.chart.type != "pie" and order.look % 5 < 3
        for legend in plot.legend:
            legend.label_text_font_size = f"{8 + order.look % 4}pt"
        return json_item(plot)

    with easel(SCRIPT) as page:
        yield lambda orders: (page.draw(order, EMBED, item(order)) for order in orders)
