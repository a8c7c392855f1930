"""Plotly, in its own templates."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import plotly
import plotly.io

from ..browser import easel
from .figure import Drawn, Figure, Panel, ink_on
from .layout import Place, places, plots_in_pixels

_PLOT = "figure => Plotly.newPlot(chart, figure.data, figure.layout, {staticPlot: true}).then(() => {})"
_TEMPLATES = ["plotly", "plotly", "plotly_white", "simple_white", "plotly_dark", "plotly_white", "plotly"]
_SIDES = {
    "within": {},
    "above": {"yanchor": "bottom"},
    "left": {"xanchor": "right", "xshift": -4},
    "right": {"xanchor": "left", "xshift": 3},
}


def draw(figures: list[Figure]) -> Iterator[Drawn]:
    with easel(Path(plotly.__file__).parent / "package_data" / "plotly.min.js") as page:
        for figure in figures:
            image = page.picture(figure.width, figure.height, figure.zoom, _PLOT, _figure(figure))
            yield Drawn(image, plots_in_pixels(figure))


def _figure(figure: Figure) -> dict:
    template, size = plotly.io.templates[figure.choose(_TEMPLATES)].to_plotly_json(), figure.font_size
    colours = template["layout"]["colorway"]

    def on_page(x: float, y: float) -> dict:
        return {"x": x / figure.width, "y": 1 - y / figure.height, "xref": "paper", "yref": "paper"}

    left = {"xanchor": "left", "yanchor": "top"}
    texts = [
        {"text": figure.title, **on_page(14, 6), **left, "font": {"size": 1.4 * size}},
        {"text": figure.subtitle, **on_page(14, 6 + 2 * size), **left},
        {"text": figure.source, **on_page(14, figure.height - 1.7 * size), **left, "opacity": 0.7},
    ]
    layout = {"template": template, "width": figure.width, "height": figure.height, "barmode": "overlay"}
    layout |= {"font": {"family": figure.font, "size": size}, "margin": dict.fromkeys("ltrb", 0)}
    layout["margin"] |= {"autoexpand": False}
    data = []
    for number, (panel, place) in enumerate(zip(figure.panels, places(figure), strict=True), 1):
        own, plot, key = str(number) if number > 1 else "", place.plot, place.key
        low, high = on_page(plot.left, plot.bottom), on_page(plot.right, plot.top)
        domain = {"x": [low["x"], high["x"]], "y": [low["y"], high["y"]]}
        where = {"xaxis": f"x{own}", "yaxis": f"y{own}", "legend": f"legend{own}", "showlegend": bool(key)}
        for trace in _traces(panel, domain, colours):
            if panel.level:
                trace |= {"x": trace.get("y"), "y": trace["x"], "orientation": "h"}
            data.append(where | {name: value for name, value in trace.items() if value is not None})
        for name, other, axis in zip("xy", "yx", _axes(panel, place), strict=True):
            layout[f"{name}axis{own}"] = axis | {"domain": domain[name], "anchor": other + own}
        if key:
            layout[f"legend{own}"] = on_page(key.x, key.y) | {"xanchor": key.across, "yanchor": key.down}
            layout[f"legend{own}"] |= {"orientation": "vh"[key.in_a_row], "traceorder": "normal"}
        middle = on_page((plot.left + plot.right) / 2, place.title_foot)
        title = {"text": panel.title, "xanchor": "center", "yanchor": "bottom", "font": {"size": 1.15 * size}}
        texts.append(middle | title)
        for note in panel.notes if panel.chart_type != "heat_map" else ():
            at = dict(zip("yx" if panel.level else "xy", (note.x, note.y), strict=True))
            ink = {"font": {"color": ink_on(colours[note.series])}} if note.side == "within" else {}
            texts.append(
                {"text": note.text, "xref": f"x{own}", "yref": f"y{own}"} | at | _SIDES[note.side] | ink
            )
    layout["annotations"] = [text | {"showarrow": False} for text in texts if text["text"]]
    return {"data": data, "layout": layout}


def _axes(panel: Panel, place: Place) -> tuple[dict, dict]:
    along = {"title": {"text": panel.category_name, "standoff": 8}, "range": panel.reach, "zeroline": False}
    along["ticklabelstandoff"] = 5
    values = {"title": {"text": panel.value_name}, "range": panel.limits, "visible": panel.value_axis}
    values |= {"ticksuffix": panel.suffix} | ({"type": "log", "dtick": 1} if panel.log else {})
    if panel.axis == "labels":
        along |= {"tickvals": panel.ticks, "ticktext": [panel.labels[n] for n in panel.ticks]}
        along |= {"tickangle": -panel.angle, "showgrid": panel.chart_type in ("line", "dot_line", "area")}
    if panel.chart_type == "heat_map":
        values = {"type": "category", "autorange": "reversed"}
    x, y = (values, along | {"autorange": "reversed"}) if panel.level else (along, values)
    return x, y if place.labelled else y | {"showticklabels": False, "title": {"text": ""}}


def _traces(panel: Panel, domain: dict, colours: list[str]) -> Iterator[dict]:
    rows, kind = [each.values for each in panel.series], panel.chart_type
    if kind == "pie":
        shown = {"textinfo": "percent" if panel.legend else "label+percent", "hole": panel.hole}
        shown["insidetextorientation"] = "horizontal"
        yield {"type": "pie", "labels": panel.labels, "values": rows[0], "domain": domain} | shown
    elif kind == "heat_map":
        (bottom, top), title = domain["y"], {"text": panel.value_name, "side": "right"}
        bar = {
            "x": domain["x"][1],
            "y": (bottom + top) / 2,
            "len": top - bottom,
            "thickness": 16,
            "title": title,
        }
        cells = {"z": rows, "y": [each.name for each in panel.series], "colorbar": bar}
        yield {"type": "heatmap", "texttemplate": "%{z}" * bool(panel.notes)} | cells
    elif kind == "box":
        levels = dict(zip(["lowerfence", "q1", "median", "q3", "upperfence"], rows, strict=True))
        marker, (x, y) = {"marker": {"color": colours[0]}}, zip(*panel.outliers, strict=True)
        yield {"type": "box", "x": panel.series[0].x, "width": panel.thickness} | levels | marker
        yield {"mode": "markers", "x": x, "y": y} | marker
    else:
        yield from _series(panel, colours)


def _series(panel: Panel, colours: list[str]) -> Iterator[dict]:
    modes = {"line": "lines", "dot_line": "lines+markers", "scatter": "markers", "area": "lines"}
    for each, colour, hatch in zip(panel.series, colours, "/.x+-|", strict=False):
        x = panel.labels if panel.axis == "dates" else each.x
        trace = {"name": each.name, "x": x, "y": each.values, "marker": {"color": colour}}
        if panel.chart_type not in modes:
            trace["marker"]["pattern"] = {"shape": hatch * panel.hatched}
            errors = {"array": each.spread} if each.spread else None
            yield trace | {"type": "bar", "base": each.low, "width": panel.thickness, "error_y": errors}
            continue
        if each.spread:
            edges = [*np.add(each.values, each.spread), *np.subtract(each.values, each.spread)[::-1]]
            band = {
                "fill": "toself",
                "fillcolor": colour,
                "opacity": 0.22,
                "mode": "none",
                "showlegend": False,
            }
            yield {"x": x + x[::-1], "y": edges} | band
        yield trace | {"mode": modes[panel.chart_type], "stackgroup": "all" * (panel.chart_type == "area")}
