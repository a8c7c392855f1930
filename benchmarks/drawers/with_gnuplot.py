"""gnuplot's cairo terminal. Its text is measured on a twin drawn as SVG."""

import subprocess
from contextlib import contextmanager
from io import BytesIO

import numpy as np
from PIL import Image

from .browser import easel
from .order import Order
from .proof import Proof

_KEYS = {"right": "outside right top", "left": "outside left top", "top": "above", "bottom": "below"}


@contextmanager
def drawer():
    def draw(order: Order) -> Proof:
        size, script = f"noenhanced size {order.design.width},{order.design.height}", _script(order)
        png = _run(f"set terminal pngcairo {size} font 'Liberation Sans,10'\n{script}")
        svg = _run(f"set terminal svg {size} font 'Liberation Sans,13.3'\n{script}")
        return Proof(Image.open(BytesIO(png)), page.measure(order, svg.decode()))

    with easel() as page:
        yield lambda orders: map(draw, orders)


def _run(script: str) -> bytes:
    return subprocess.run(["gnuplot"], input=script.encode(), stdout=subprocess.PIPE, check=True).stdout


def _quoted(text: str) -> str:
    return '"' + text + '"'


def _script(order: Order) -> str:
    lines = ["set encoding utf8", f"set title {_quoted(order.chart.title)}", f"set key {_KEYS[order.side]}"]
    density, border = [1, 0.5, 0.8][order.look % 3], ["border -1", "noborder"][order.look % 2]
    lines.append(f"set style fill solid {density} {border}")
    return "\n".join([*lines, *(_pie if order.chart.type == "pie" else _plot)(order), ""])


def _plot(order: Order) -> list[str]:
    chart, design, last = order.chart, order.design, len(order.places) - 1
    places, values = "yx" if order.level else "xy"
    inside = order.several and design.key in ("inside", "ends")
    low, high = order.limits(inside)
    tics = ", ".join(
        f"{_quoted(text)} {place}" for place, text in list(enumerate(order.places))[:: order.every]
    )
    lines = ["$data << END"]
    for place, colour in enumerate(order.palette_places if not order.several else [0] * len(order.places)):
        row = " ".join(str(row[place]) for row in order.rows)
        lines.append(f"{place} {colour + 1} {_quoted(order.written[0][place])} {row}")
    lines += [
        "END",
        f"set {places}tics ({tics}) {f'rotate by {order.angle} right' if order.angle else ''}",
        f"set {places}range [{last + 0.7}:-0.7]" if order.level else f"set xrange [-0.7:{last + 0.7}]",
        f"set {values}range [{low}:{high}]",
        f"set {places}label {_quoted(chart.category_name)}",
        f"set {values}label {_quoted(chart.value_name)}",
        f"set grid {values}tics" if order.look % 5 < 2 else "",
        "set border 3; set tics nomirror" if order.look % 7 < 2 else "",
        f"set key inside top {order.free_corner}" if inside else "",
    ]
    if chart.has_lines:
        style = "lines" if chart.type == "line" else "linespoints" if design.joined else "points"
        plots = [
            f"$data using 1:{4 + row} with {style} linewidth {1 + order.look % 2} title {_quoted(name)}"
            for row, name in enumerate(order.names)
        ]
    elif order.level:
        box = f"({max(low, 0)}):4:($1-0.35):($1+0.35)"
        plots = [f"$data using 4:1:{box}:2 with boxxyerror lc variable notitle"]
    else:
        plots = ["$data using 1:4:(0.7):2 with boxes lc variable notitle"]
    for sign, side in ((1, "left"), (-1, "right")) if order.prints else ():
        value = f"($4 {'>=' if sign > 0 else '<'} 0 ? $4 : NaN)"
        if order.level:
            plots.append(f"$data using {value}:1:3 with labels {side} offset {sign / 2},0 notitle")
        else:
            plots.append(f"$data using 1:{value}:3 with labels offset 0,{sign * 0.7} notitle")
    return [*lines, f"plot {', '.join(plots)}"]


def _pie(order: Order) -> list[str]:
    design = order.design
    edges = 360 * np.append(0, np.cumsum(order.rows[0])) / sum(order.rows[0])
    reach = 1.25 if design.has_legend else 1.25 * design.width / design.height
    lines = [
        "unset border; unset tics; set size ratio -1",
        f"set xrange [-{reach}:{reach}]; set yrange [-1.25:1.25]",
    ]
    plots = []
    for place, label in enumerate(order.places):
        start, end = edges[place : place + 2]
        x, y = np.cos(np.radians(start + end) / 2), np.sin(np.radians(start + end) / 2)
        arc = f"(0):(0):(1):({start}):({end})"
        plots.append(f"'+' every ::::0 using {arc} with circles lc {place + 1} notitle")
        if design.has_legend:
            plots.append(f"keyentry with boxes lc {place + 1} title {_quoted(label)}")
        else:
            side = "left" if x > 0 else "right"
            lines.append(f"set label {_quoted(label)} at {1.07 * x},{1.1 * y} {side} front")
        if order.prints:
            ink = "textcolor rgb 'white'" if place == 7 else ""  # The eighth colour is black.
            value = _quoted(order.written[0][place])
            lines.append(f"set label {value} at {0.7 * x},{0.7 * y} center front {ink}")
    return [*lines, f"plot {', '.join(plots)}"]
