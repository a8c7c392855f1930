"""Writes figures into a folder with what is true of them.

`labels.json` and a CSV file for each figure that is one table are in the layout of the published charts.
`truth.json` has every panel of every figure.
"""

import csv
import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from capt.core.charts.geometry import Rectangle

from .figure import Drawn, Figure, Panel

_KINDS = {"vertical_bar": "bar", "horizontal_bar": "bar", "dot_line": "line"}
_WEAK = 0.3
"""A correlation below this has no direction."""


def table_of(panel: Panel) -> dict[str, dict[str, float]]:
    """By series, and then by label. A series with fewer values than labels starts late."""
    return {
        each.name or "value": dict(zip(panel.labels[-len(each.values) :], each.values, strict=True))
        for each in panel.series
    }


def write_folder(folder: Path, library: str, figures: list[Figure], drawings: Iterable[Drawn]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    labels, truth = {}, {}
    for figure, (image, plots) in zip(figures, drawings, strict=True):
        name, panels = figure.name, figure.panels
        file = f"{name}.jpg" if figure.quality else f"{name}.png"
        image.convert("RGB").save(folder / file, quality=figure.quality)
        labels[name] = {"publisher": library, "is_chart": True, "style": figure.style}
        if len(panels) == 1 and panels[0].labels:
            _write_table(folder / f"{name}.csv", panels[0])
        else:
            kinds = [_KINDS.get(panel.chart_type, panel.chart_type) for panel in panels]
            labels[name] |= {"panels": len(panels), "kinds": kinds}
        described = list(map(_truth, panels, plots or [None] * len(panels)))
        truth[name] = {"style": figure.style, "title": figure.title, "subtitle": figure.subtitle}
        truth[name]["panels"] = described
    (folder / "truth.json").write_text(json.dumps(truth))
    (folder / "labels.json").write_text(json.dumps(labels, indent=1))


def _write_table(path: Path, panel: Panel) -> None:
    table = table_of(panel)
    rows = [[label, *(points.get(label, "") for points in table.values())] for label in panel.labels]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["category", *table], *rows])


def _truth(panel: Panel, plot: Rectangle | None) -> dict:
    truth = {"chart_type": panel.chart_type, "arrangement": panel.arrangement, "title": panel.title}
    truth["plot"] = plot and [round(edge, 1) for edge in plot]
    if panel.chart_type != "scatter":
        return truth | {"data": table_of(panel)}
    data = {each.name or "value": list(zip(each.x, each.values, strict=True)) for each in panel.series}
    correlation = float(np.corrcoef(np.concatenate(list(data.values())).T)[0, 1])
    sign = int(np.sign(correlation)) * (abs(correlation) >= _WEAK)
    return truth | {"data": data, "correlation": round(correlation, 3), "sign": sign}
