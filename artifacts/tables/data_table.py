"""A panel's marks as rows and columns: categories down and series across, or a row for each point."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import groupby
from typing import Literal, NamedTuple

from ...core.reading.describe.claims import SURE
from ..caption_rows import Cell, Panel, Table


class DataCell(NamedTuple):
    text: str = ""
    """Empty for what is not known."""
    remark: Literal["measured", "uncertain", "inferred"] | None = None
    """None for what is printed on the chart, and was read with confidence."""


@dataclass(frozen=True)
class DataTable:
    title: str | None
    value_name: str | None
    header: list[str]
    heads: int
    """So many columns hold labels. The rest hold numbers."""
    rows: list[list[DataCell]]
    is_complete: bool


class _DataColumn(NamedTuple):
    name: str
    marks: list[Cell]


def data_table(panel: Panel) -> DataTable | None:
    """None if the marks were not understood, or not one value is known. Sizes with no scale are no values."""
    table = panel.table
    if table.confidence < SURE or all(mark.value is None and mark.printed is None for mark in table.marks):
        return None
    if panel.chart_type == "heat_map":
        table = _as_drawn(table)
    if panel.chart_type == "scatter":
        header, heads, rows = _points(table)
    else:
        columns = _slices(table) if panel.chart_type == "pie" else _series(table)
        header, heads = [table.category_name or "category", *(column.name for column in columns)], 1
        rows = [
            [
                _label(max(row.values(), key=lambda mark: mark.label_confidence or 0)),
                *(_value(row.get(n)) for n in range(len(columns))),
            ]
            for row in _aligned(columns)
        ]
    if panel.chart_type == "histogram":  # A bin's range is never printed.
        rows = [[label._replace(remark="measured"), *values] for label, *values in rows]
    return DataTable(table.title, table.value_name, header, heads, rows, table.complete >= SURE)


def _as_drawn(table: Table) -> Table:
    """A heat map's series are its rows. The corner of its table names the quantity."""
    turned = [
        replace(
            mark,
            row=mark.column,
            column=mark.row,
            label=mark.series,
            label_confidence=mark.series_confidence,
            label_printed=True,
            series=mark.label,
            series_confidence=mark.label_confidence,
        )
        for mark in table.marks
    ]
    return replace(table, marks=sorted(turned, key=lambda mark: mark.column), category_name=table.value_name)


def _points(table: Table) -> tuple[list[str], int, list[list[DataCell]]]:
    marks = table.marks
    labels = {"label": list(map(_label, marks)), "series": [DataCell(_series_name(mark)) for mark in marks]}
    columns = [(name, cells) for name, cells in labels.items() if any(cell.text for cell in cells)]
    heads = len(columns)
    if xs := [mark.x for mark in marks if mark.x is not None]:
        pixel = (max(xs) - min(xs)) / 1000  # On a log axis, small numbers are known more closely than that.
        cells = [_measured(mark.x, min(pixel, abs(mark.x or math.inf) / 100)) for mark in marks]
        columns.append((table.category_name or "x", cells))
    columns.append((table.value_name or "y", list(map(_value, marks))))
    names, contents = zip(*columns, strict=True)
    return list(names), heads, [list(row) for row in zip(*contents, strict=True)]


def _slices(table: Table) -> list[_DataColumn]:
    """What is measured of a slice is its share, so amounts that are printed need a column of their own."""
    marks = table.marks
    both = [(mark, mark.printed - (mark.value or 0)) for mark in marks if mark.printed is not None]
    if all(abs(gap) <= max(1, 3 * (mark.error or 0)) for mark, gap in both):
        return [_DataColumn("Share (%)", marks)]
    return [
        _DataColumn(table.value_name or "Value", [replace(mark, value=None) for mark in marks]),
        _DataColumn("Share (%)", [replace(mark, printed=None) for mark in marks]),
    ]


def _series(table: Table) -> list[_DataColumn]:
    runs = [list(marks) for _, marks in groupby(table.marks, lambda mark: mark.column)]
    if len(runs) == 1:
        return [_DataColumn(_series_name(runs[0][0]) or table.value_name or "Value", runs[0])]
    return [
        _DataColumn(_series_name(run[0]) or f"Unnamed series {number}", run)
        for number, run in enumerate(runs, 1)
    ]


def _series_name(mark: Cell) -> str:
    is_doubtful = mark.series_confidence is not None and mark.series_confidence < SURE
    return f"{mark.series} (uncertain)" if is_doubtful else mark.series or ""


def _aligned(columns: list[_DataColumn]) -> list[dict[int, Cell]]:
    """A row for each category. It has the marks, by their column."""
    rows: dict[int, dict[int, Cell]] = defaultdict(dict)
    for number, (_, marks) in enumerate(columns):
        for mark in marks:
            rows[mark.row][number] = mark
    return [rows[row] for row in sorted(rows)]


def _label(mark: Cell) -> DataCell:
    if mark.label is None:
        return DataCell()
    if (mark.label_confidence or 0) < SURE:
        return DataCell(mark.label, "uncertain")
    return DataCell(mark.label, None if mark.label_printed else "inferred")


def _value(mark: Cell | None) -> DataCell:
    if mark and mark.printed is not None:
        return DataCell(_digits(Decimal(f"{mark.printed:.15g}")))
    return _measured(mark.value, mark.error) if mark else DataCell()


def _measured(value: float | None, error: float | None) -> DataCell:
    """Rounding adds no more than the error that is there."""
    if value is None or not math.isfinite(value):
        return DataCell()
    if not error or not math.isfinite(error):
        return DataCell(_digits(Decimal(f"{value:.4g}")), "measured")
    last_digit = math.floor(math.log10(2 * error))
    return DataCell(_digits(Decimal(round(value / 10**last_digit)).scaleb(last_digit)), "measured")


def _digits(number: Decimal) -> str:
    return f"{number:zf}"
