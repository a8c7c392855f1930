"""Delimited text as people save it: any usual delimiter, a title above the header, careless quotes."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import InputError
from ..limits import COLUMNS
from ..storage.files import split_lines

DELIMITERS = "\t,;|"
TOP = 50
"""The header, or the first row, is among this many lines that are not blank."""

Test = Callable[[Sequence[str]], object]


class TableRow(NamedTuple):
    number: int
    cells: list[Any]
    line: str = ""
    """As it was written, if its cells were cut from one line."""


@dataclass(frozen=True)
class TextTable:
    source: str
    """What messages call it: the file, and the sheet if it has any."""
    header: list[str]
    """Empty where there is none."""
    rows: Iterable[TableRow]
    """None is blank or repeats the header. They can be gone through once."""
    unit: str = "line"
    delimiter: str = ""

    def place(self, row: TableRow) -> str:
        return f"{self.source}, {self.unit} {row.number}"

    def fitted(self, row: TableRow, width: int, free_text: int | None = None) -> list[Any]:
        """Exactly `width` cells. Any surplus came from unquoted delimiters in the column `free_text`."""
        cells = row.cells
        while len(cells) > width and not str(cells[-1]).strip():
            cells = cells[:-1]
        surplus = len(cells) - width
        if surplus <= 0:
            return cells + [""] * -surplus
        if free_text is None or not self.delimiter:
            way_out = f"Put a text that holds {self.delimiter!r} in quotes" if self.delimiter else "Mend it"
            raise InputError(
                f"{self.place(row)}, has {len(cells)} fields where {width} are expected. {way_out}, "
                "or name every column in the header."
            )
        written = row.line.split(self.delimiter)
        end = free_text + surplus + 1
        pieces = (written if len(written) == len(row.cells) else cells)[free_text:end]
        return [*cells[:free_text], self.delimiter.join(pieces), *cells[end:]]


def plain(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


def shown(value: object) -> str:
    """A cell, cut down for a message."""
    try:
        text = json.dumps(value, ensure_ascii=False, default=str)
    except (RecursionError, TypeError):
        return "no text"
    return text if len(text) <= 60 else f"{text[:60]}…"


def find_header(top: Sequence[Sequence[str]], is_header: Test, is_row: Test) -> tuple[int, list[str]] | None:
    """Where the rows start, and the header: one that is known, or else whatever heads the first row."""
    for place, cells in enumerate(top):
        if is_header(cells):
            return place + 1, _names(cells)
    for place, cells in enumerate(top):
        if len(cells) > 1 and is_row(cells):
            above = top[place - 1] if place else []
            return place, _names(above) if sum(bool(cell.strip()) for cell in above) > 1 else []
    return None


def _names(cells: Sequence[str]) -> list[str]:
    names = [cell.strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def body(rows: Iterable[TableRow], header: list[str]) -> Iterator[TableRow]:
    for row in rows:
        if "".join(row.cells).strip() and not (header and _repeats(row.cells, header)):
            yield row


def _repeats(cells: list[str], header: list[str]) -> bool:
    return cells[0].strip() == header[0] and _names(cells) == header


def check_width(width: int, source: object) -> None:
    if width > COLUMNS:
        raise InputError(f"{source} has more than {COLUMNS:,} columns. Check that it is the right file.")


def parse_table(text: str, path: Path, is_header: Test, is_row: Test) -> TextTable:
    """The two tests look at a line's cells. Where neither ever holds, the first line is the header."""
    lines = split_lines(text)
    top = list(islice((n for n, line in enumerate(lines) if line.strip(f'{DELIMITERS} "\r')), TOP))
    if not top:
        return TextTable(str(path), [], [])
    heads = [lines[number][: 100 * COLUMNS] for number in top]
    layouts = []
    for delimiter in DELIMITERS:
        cut = [_split(line, delimiter) for line in heads]
        if found := find_header(cut, is_header, is_row):
            start, header = found
            # Without a known header: captions hold commas, so trust the delimiter that ends the first field.
            known = bool(header and is_header(header))
            rank = (start, -len(header)) if known else (start, delimiter != "\t", len(cut[start][0]))
            layouts.append(((not known, *rank), delimiter, start, header))
    if layouts:
        _, delimiter, start, header = min(layouts)
    else:
        delimiter = max(DELIMITERS, key=lambda mark: sum(mark in line for line in heads))
        start = next((place for place, line in enumerate(heads) if delimiter in line), 0) + 1
        header = _names(_split(heads[start - 1], delimiter))
    check_width(len(header), path)
    first = top[start - 1] + 1 if header else top[start]
    rows = body(_rows(lines, first, delimiter, is_row, path), header)
    return TextTable(str(path), header, rows, delimiter=delimiter)


def _split(line: str, delimiter: str) -> list[str]:
    """The cells of one line, whether or not its quotes follow the rules."""
    if '"' in line and (cells := _quoted([line], 0, 1, delimiter)[0]) is not None:
        return cells
    cells = line.split(delimiter)
    return [cell.strip()[1:-1] if re.fullmatch(r'\s*".*"\s*', cell) else cell for cell in cells]


def _quoted(lines: list[str], start: int, end: int, delimiter: str) -> tuple[list[str] | None, int]:
    """The cells of the row that starts here, if it is valid CSV before `end`, and the lines read."""
    read = 1
    for escape in (None, "\\") if '\\"' in lines[start] else (None,):
        following = (lines[n].replace("\r", " ").rstrip(" ") + "\n" for n in range(start, end))
        reader = csv.reader(
            following, delimiter=delimiter, skipinitialspace=True, strict=True, escapechar=escape
        )
        try:
            return next(reader), reader.line_num
        except csv.Error:
            read = max(read, reader.line_num)
    return None, read


def _rows(lines: list[str], start: int, delimiter: str, is_row: Test, path: Path) -> Iterator[TableRow]:
    number = searched = start
    while number < len(lines):
        line, length, quoted = lines[number], 1, None
        if '"' in line:
            # Lines that one open quote has run over in vain are not run over again from each of them.
            quoted, read = _quoted(lines, number, len(lines) if number >= searched else number + 1, delimiter)
            swallowed = (lines[n] for n in range(number + 1, number + read))
            if quoted is None or any(delimiter in row and is_row(row.split(delimiter)) for row in swallowed):
                quoted, searched = None, max(searched, number + read - 1)
        if '"' not in line:
            cells = line.split(delimiter)
        elif quoted is not None:
            cells, length = quoted, read
        # Scripts that join with tabs or bars quote nothing, so a quote there is only text.
        elif delimiter in "\t|" or line.count('"') % 2 == 0:
            cells = _split(line, delimiter)
        else:
            raise InputError(
                f"{path}, line {number + 1}, opens a quote that is not closed, so it is not valid CSV. "
                "Put the text in quotes, and double each quote inside it."
            )
        yield TableRow(number + 1, cells, line if length == 1 else "")
        number += length
