"""Vega-Lite through vl-convert, in its default look and some of Vega's themes."""

from contextlib import contextmanager
from io import BytesIO

import vl_convert
from PIL import Image

from .browser import easel
from .order import Order
from .proof import Proof


@contextmanager
def drawer():
    def draw(order: Order) -> Proof:
        theme = order.theme(["", "", "", "quartz", "vox", "fivethirtyeight", "latimes"], ["dark"]) or None
        svg = vl_convert.vegalite_to_svg(_specification(order), theme=theme)
        return Proof(
            Image.open(BytesIO(vl_convert.svg_to_png(svg, scale=order.zoom))), page.measure(order, svg)
        )

    with easel() as page:
        yield lambda orders: map(draw, orders)


def _specification(order: Order) -> dict:
    chart, design = order.chart, order.design
    values = [
        {"series": name, "place": place, "turn": turn, "value": row[turn], "text": written[turn]}
        for name, row, written in zip(order.names, order.rows, order.written, strict=True)
        for turn, place in enumerate(order.places)
    ]
    whole = {"width": design.width - 20, "height": design.height - 20, "padding": 10, "autosize": "fit"}
    if chart.title:
        whole["title"] = {"text": chart.title, "subtitle": order.subtitle}
    legend = {"orient": order.side, "title": order.legend_title or None}
    colour = {"field": "series" if order.several else "place", "sort": None, "legend": legend}
    return whole | {"data": {"values": values}} | (_pie if chart.type == "pie" else _plot)(order, colour)


def _pie(order: Order, colour: dict) -> dict:
    design, named = order.design, not order.design.has_legend
    radius = min(design.height - 170, design.width - 260) / 2
    arcs = {"type": "arc", "outerRadius": radius, "innerRadius": radius * design.hole}
    layers = [{"mark": arcs, "encoding": {"color": colour | ({"legend": None} if named else {})}}]
    ink = {"type": "text", "color": "white" if design.dark else "black"}
    if named:
        out = radius + 12 + 2.8 * max(map(len, order.places))
        layers.append({"mark": ink | {"radius": out}, "encoding": {"text": {"field": "place"}}})
    if order.prints:
        out = radius * max(0.7, (1 + design.hole) / 2) if named else radius + 22
        layers.append({"mark": ink | {"radius": out}, "encoding": {"text": {"field": "text"}}})
    theta = {"field": "value", "type": "quantitative", "stack": True}
    return {"encoding": {"theta": theta, "order": {"field": "turn"}}, "layer": layers}


def _plot(order: Order, colour: dict) -> dict:
    chart, design = order.chart, order.design
    axis = {"labelOverlap": order.stepped}
    if not order.level and order.look % 3:
        axis["labelAngle"] = -order.angle
    places = {
        "field": "place",
        "type": "ordinal",
        "sort": None,
        "title": chart.category_name or None,
        "axis": axis,
    }
    values = {"field": "value", "type": "quantitative", "title": chart.value_name or None}
    values["scale"] = {"zero": design.from_zero or not chart.has_lines}
    if not design.value_axis:
        values["axis"] = None
    dots = (
        {"type": "line", "point": True} if design.joined else {"type": "point", "filled": order.look % 2 == 0}
    )
    mark = {"line": "line", "dot_line": dots}.get(chart.type, "bar")
    coloured = {"color": colour} if order.several else {}
    if not chart.has_lines and max(order.palette_places) > 1:
        coloured = {"color": colour | ({"legend": None} if order.look % 2 else {})}
    layers = [{"mark": mark, "encoding": coloured}]
    if order.prints:
        sign = "(datum.value < 0 ? -1 : 1)"
        beside = {"dx": {"expr": f"4 * {sign}"}, "align": {"expr": "datum.value < 0 ? 'right' : 'left'"}}
        text = {"type": "text", "color": "white" if design.dark else "black"}
        text |= beside if order.level else {"dy": {"expr": f"-9 * {sign}"}}
        layers.append({"mark": text, "encoding": {"text": {"field": "text"}}})
    return {
        "encoding": {"x": values, "y": places} if order.level else {"x": places, "y": values},
        "layer": layers,
    }
