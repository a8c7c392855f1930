"""Rows of charts, made up without any reading."""

import csv
import io
from dataclasses import replace
from pathlib import Path

from capt.artifacts.caption_rows import Cell, ChartRow, Panel, Table


def mark(label, printed=None, series=None, **others):
    known = {"label_confidence": 0.99, "label_printed": True, "value": None, "error": None} | others
    return Cell(label=label, printed=printed, series=series, size=1, size_error=0.01, **known)


def panel(*marks, chart_type="vertical_bar", **others):
    """Marks go in rows by their labels and in columns by their series, unless some have places already."""
    if not any(each.row or each.column for each in marks):
        labels, series = (list(dict.fromkeys(getattr(m, key) for m in marks)) for key in ("label", "series"))
        marks = [replace(m, row=labels.index(m.label), column=series.index(m.series)) for m in marks]
        marks.sort(key=lambda each: each.column)
    names = dict.fromkeys(["title", "value_name", "category_name"])
    table = Table(
        **{"confidence": 1, "complete": 1, "arrangement": "single", "marks": marks} | names | others
    )
    return Panel(chart_type, [0, 0, 1, 1], "Bars.", "Bars, at length.", [], [], table)


def chart(image, *panels, caption="A chart.", description="A chart, at length."):
    return ChartRow(str(image), "ok", caption, description=description, panels=list(panels), model="reader")


def cells(data):
    """Of a CSV file, or of its bytes."""
    text = (data if isinstance(data, bytes) else Path(data).read_bytes()).decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline="")))
