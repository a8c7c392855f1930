"""A table as CSV, in which a spreadsheet finds nothing to run."""

import csv
import io
import re

from .data_table import DataTable

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]+")
# Where the decimal sign is a comma, a spreadsheet begins a cell after each semicolon.
_BEFORE_FORMULA = re.compile(r'(?:^|(?<=;))(?=[\s"]*[=+@＝＋＠－-])')
_NEGATIVE = re.compile(r"-\d+(?:\.\d+)?%?")


def as_csv(table: DataTable) -> bytes:
    """With a byte order mark, without which Excel does not take it for UTF-8."""
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(map(_inert, table.header))
    writer.writerows([_inert(cell.text) for cell in row] for row in table.rows)
    return text.getvalue().encode("utf-8-sig")


def _inert(text: str) -> str:
    return text if _NEGATIVE.fullmatch(text) else _BEFORE_FORMULA.sub("'", _CONTROLS.sub(" ", text))
