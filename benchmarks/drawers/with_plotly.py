"""Plotly, in its own templates."""

import json
from contextlib import contextmanager
from pathlib import Path

import plotly
import plotly.graph_objects as go

from .browser import easel
from .order import Order

_PLOT = "figure => Plotly.newPlot(chart, figure.data, figure.layout, {staticPlot: true}).then(() => {})"
_LEGENDS = {
    "top": {"orientation": "h", "yanchor": "bottom", "y": 1.02},
    "bottom": {"orientation": "h", "yref": "container", "yanchor": "bottom", "y": 0.01},
}


@contextmanager
def drawer():
    with easel(Path(plotly.__file__).parent / "package_data" / "plotly.min.js") as page:
        yield lambda orders: (
            page.draw(order, _PLOT, json.loads(_figure(order).to_json())) for order in orders
        )


def _figure(order: Order) -> go.Figure:
    chart, design = order.chart, order.design
    template = order.theme(["plotly", "plotly", "plotly_white", "simple_white", "none"], ["plotly_dark"])
    figure = go.Figure(layout={"template": template, "width": design.width, "height": design.height})
    figure.update_layout(title={"text": chart.title, "subtitle": {"text": order.subtitle}})
    figure.update_layout(legend={"title": order.legend_title, **_LEGENDS.get(design.key, {})})
    if chart.type == "pie":
        return figure.add_trace(_pie(order))
    colours = order.colours(list(figure.layout.template.layout.colorway or plotly.colors.qualitative.D3))
    for name, row, written in zip(order.names, order.rows, order.written, strict=True):
        x, y = (row, order.places) if order.level else (order.places, row)
        shown = {"x": x, "y": y, "name": name, "cliponaxis": False, "text": written if order.prints else None}
        if chart.has_lines:
            mode = "lines" if chart.type == "line" else "lines+markers" if design.joined else "markers"
            figure.add_scatter(**shown, mode=mode + "+text" * order.prints, textposition="top center")
        else:
            position = "outside" if design.printed == "outside" else "auto"
            orientation = "h" if order.level else "v"
            figure.add_bar(**shown, orientation=orientation, marker_color=colours, textposition=position)
    places = {"type": "category", "title": chart.category_name, "automargin": True}
    values = {"title": chart.value_name, "visible": design.value_axis, "ticksuffix": "%" * order.percent}
    if order.low and not chart.has_lines:
        values["range"] = order.limits()
    if order.level:
        return figure.update_layout(xaxis=values, yaxis=places | {"autorange": "reversed"})
    return figure.update_layout(xaxis=places, yaxis=values)


def _pie(order: Order) -> go.Pie:
    design, named = order.design, not order.design.has_legend
    shown = ["label"] * named + ["percent" if design.as_shares else "text"] * order.prints
    return go.Pie(
        labels=order.places,
        values=order.rows[0],
        text=order.written[0],
        hole=design.hole,
        textinfo="+".join(shown) or "none",
        textposition="outside" if design.key in ("rim", "leaders") else "auto",
        showlegend=not named,
        automargin=True,
    )
