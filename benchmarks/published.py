"""The truth of published charts: a folder of pictures, each with its source table in a CSV file beside it."""

import csv
import json
import re
from pathlib import Path

from capt.artifacts.dataset import Entry
from capt.core.charts.chart import Chart, Series

_TYPES = {"column": "vertical_bar", "bar": "horizontal_bar", "line": "line", "pie": "pie"}


def published(folder: Path) -> list[Entry]:
    """types.json gives each kind. A picture of a table has no chart, and a cell with no number no mark."""
    entries = []
    for picture in sorted(folder.glob("*.png")):
        kinds = json.loads(picture.resolve().with_name("types.json").read_text())
        with picture.with_suffix(".csv").open(newline="", encoding="utf-8") as file:
            head, *rows = csv.reader(file)
        kind = _TYPES.get(kinds[picture.stem])
        entries.append(Entry(picture.stem, picture.name, "test", chart=kind and _chart(kind, head, rows)))
    return entries


def _chart(kind: str, head: list[str], rows: list[list[str]]) -> Chart:
    labels = [" ".join(row[0].split()) for row in rows]
    columns = [[_number(row[column]) for row in rows] for column in range(1, len(head))]
    if len(columns) == 1:
        pairs = zip(labels, columns[0], strict=True)
        return Chart(kind, [Series(label, [value]) for label, value in pairs if value is not None])
    series = [_series(name, column) for name, column in zip(head[1:], columns, strict=True)]
    series = [each for each in series if each.values]
    return Chart(kind, series, x=list(range(len(rows))) if kind == "line" else [], categories=labels)


def _series(name: str, column: list[float | None]) -> Series:
    cells = {float(place): value for place, value in enumerate(column) if value is not None}
    return Series(" ".join(name.split()), list(cells.values()), list(cells) if None in column else [])


def _number(cell: str) -> float | None:
    found = re.search(r"-?\d[\d,]*\.?\d*", cell)
    return float(found[0].replace(",", "")) if found else None
