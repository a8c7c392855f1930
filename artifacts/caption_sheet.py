"""The file of `caption --out` as people leave it: rows among comments and headers, kept to the letter."""

import codecs
import json
import os
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, get_args

from ..core.errors import InputError
from .caption_cells import CsvCells, TabCells
from .caption_record import record_path
from .caption_rows import ChartRow, Row, Status, as_json, fields_of
from .image_folder import is_image_name
from .storage.encodings import decode_text
from .storage.files import check_locks, read_bytes, write_text
from .storage.record import Format, digest_of, validated

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SUFFIXES = (".tsv", ".txt", ".csv", *JSON_SUFFIXES)
SHEET = Format("capt.caption-sheet", 1, "caption", _SUFFIXES, lambda path, _: record_path(path).is_file())

_LINE = re.compile(r"[^\r\n]*+(?:\r\n|\r|\n)|[^\r\n]+")
_BETWEEN = re.compile(r"[\s,]*")
_HALF_A_CHARACTER = re.compile(rb"[\xc2-\xf4][\x80-\xbf]{0,2}\Z")
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_COLUMNS = ("image", "status", "caption", "reason")
"""Only CSV has the last. Text has the reason in place of the caption."""
_METADATA_COLUMNS = ("file_name", "status", "text", "reason")
_TAIL_BYTES = 4096


def is_metadata(path: Path) -> bool:
    return path.name in ("metadata.jsonl", "metadata.csv")


class Line(NamedTuple):
    """A row, or anything else that the file holds. A quoted cell or a JSON object may span several lines."""

    text: str
    end: str = "\n"
    name: str | None = None
    """Of its picture."""
    status: object = None
    digest: str = ""
    """Of all that it says besides, however that is quoted or spaced."""
    column: int = 0
    """Where the name is."""


@dataclass
class CaptionSheet:
    path: Path
    is_json: bool
    known: Container[str] = ()
    """Names that have had a row, whatever they end in."""
    is_metadata: bool = False
    """As Hugging Face's datasets read it: `file_name` and `text`, and no row for what has no caption."""
    lines: list[Line] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)
    """What is certainly part of a torn row, and what a JSON list has no place for."""
    appendable: bool = True
    """False if the file must be saved before a row is added."""
    _mark: str = ""
    _end: str = "\n"
    _width: int = 0

    def __post_init__(self) -> None:
        suffix = self.path.suffix.lower()
        self._is_csv = suffix == ".csv"
        self._cells = CsvCells() if self._is_csv else TabCells(for_spreadsheet=suffix == ".tsv")
        self._header = (_METADATA_COLUMNS if self.is_metadata else _COLUMNS)[: 3 + self._is_csv]
        self._columns: Sequence[int] = range(len(self._header))

    def start(self) -> None:
        """CSV gets a header, and the mark without which Excel does not take it for UTF-8."""
        if self._is_csv:
            self._mark, self.lines = "\ufeff", [Line(",".join(self._header))]
        self.save()

    def is_header(self, line: Line) -> bool:
        return line.name == self._header[0] or (self._is_csv and self._header[0] in self._values(line.text))

    @property
    def is_list(self) -> bool:
        return self.path.suffix.lower() == ".json"

    def read(self) -> None:
        raw = read_bytes(self.path)
        self._mark = "\ufeff" * (raw.startswith((codecs.BOM_UTF8, *_WIDE_MARKS)) and not self.is_list)
        text, is_cut = _decoded(raw, self.path)
        self.appendable = not raw.startswith(_WIDE_MARKS)
        if self.is_list and text.lstrip().startswith("["):
            self.lines = list(self._items(text))
            return
        found = [Line(bare := line.rstrip("\r\n"), line[len(bare) :]) for line in _LINE.findall(text)]
        if is_cut:
            self.strays.append(found.pop().text if found and not found[-1].end else "")
        self._end = next((line.end for line in found if line.end), "\n")
        if self._is_csv:  # Excel saves with semicolons where the decimal sign is a comma.
            first = next(
                (line.text for line in found if re.search("[,;]", line.text) and line.text[0] != "#"), ","
            )
            self._cells = CsvCells(re.findall("[,;]", first)[0])
        self.lines = [self.parse(*line[:2]) for line in (found if self.is_json else self._joined(found))]
        last = self.lines[-1] if self.lines else Line("")
        if self.is_json and not last.end and last.name is None and last.text.startswith("{"):
            self.strays.append(self.lines.pop().text)
        if self.is_list:  # The first release wrote JSON Lines under this name.
            self.strays += [line.text for line in self.lines if line.name is None and line.text.strip()]
            self.lines, self.appendable = [line for line in self.lines if line.name is not None], False
        elif not self.is_json:
            self._columns = self._find_columns()

    def parse(self, text: str, end: str = "\n") -> Line:
        if self.is_json:
            with suppress(ValueError, RecursionError):
                return self._of_object(text, end, json.loads(text))
            return Line(text, end)
        cells = self._values(text)
        if len(cells) < 2:
            return Line(text, end)
        column = next((place for place, cell in enumerate(cells) if self._is_name(cell)), 0)
        name, said = cells.pop(column), list(filter(None, cells))
        status = next((cell for cell in said if cell in get_args(Status)), None)
        return Line(text, end, name, status, digest_of(said), column)

    def is_row(self, line: Line) -> bool:
        """Unlike a header, or a comment with a tab in it."""
        return line.name is not None and (line.status in get_args(Status) or self._is_name(line.name))

    def cell(self, text: str) -> str:
        return self._cells.quoted(text)

    def line_of(self, row: Row) -> Line:
        if self.is_json:
            metadata = {"file_name": row.image, "text": row.caption}
            return self.parse(json.dumps(metadata) if self.is_metadata else as_json(row))
        said = (
            [row.image, row.status, row.caption or "", row.reason or ""] if self._is_csv else fields_of(row)
        )
        fresh = list(map(self.cell, said))
        placed = dict(zip(self._columns, fresh, strict=False))
        cells = [placed.get(place, "") for place in range(max(placed) + 1)]
        rest = [""] * (self._width - len(cells)) if self._is_csv else fresh[len(placed) :]
        return self.parse(self._cells.delimiter.join([*cells, *rest]), self._end)

    def row_of(self, line: Line, image: str) -> Row:
        """What a line says, with any edits. Of text, or of JSON that is no longer a row, only the words."""
        if self.is_json:
            fields = json.loads(line.text) | {"image": image}
            with suppress(InputError):
                return validated(ChartRow, fields, self.path)
            said = fields.get(self._header[2]) or fields.get("reason")
        else:
            said = dict(enumerate(self._values(line.text))).get(self._columns[2])
        status: Status = next((each for each in get_args(Status) if each == line.status), "ok")
        return Row(image, status, said if isinstance(said, str) and said else None)

    def says_only(self, line: Line, row: Row) -> bool:
        """Whether nobody has added to this row or changed it. An earlier capt wrote fewer keys."""
        fresh = self.line_of(row)
        if not self.is_json:
            return line.digest == fresh.digest
        said, whole = json.loads(line.text), json.loads(fresh.text)
        return all(key == "image" or (key in whole and whole[key] == said[key]) for key in said)

    def renamed(self, line: Line, name: str) -> Line:
        if self.is_json:
            text = json.dumps(json.loads(line.text) | {self._header[0]: name})
        else:
            cells = self._cells.split(line.text)
            text = self._cells.delimiter.join(
                [*cells[: line.column], self.cell(name), *cells[line.column + 1 :]]
            )
        return line._replace(text=text, name=name)

    def save(self) -> None:
        if self.is_list:
            text = "[" + ",".join(f"\n{line.text}" for line in self.lines) + "\n]\n"
        else:
            text = self._mark + "".join(line.text + line.end for line in self.lines)
        write_text(self.path, text, SHEET)
        self.strays, self.appendable = [], True

    def append(self, line: Line) -> None:
        """It reaches the system at once, so a kill loses none. An editor may have saved since the last."""
        check_locks()
        with self.path.open("r+b") as file:
            size = file.seek(0, os.SEEK_END)
            start = file.seek(max(size - _TAIL_BYTES, 0))
            tail = file.read()
            if not self.is_list:
                is_open = tail.removeprefix(codecs.BOM_UTF8)[-1:] not in b"\r\n"
                file.write(f"{self._end * is_open}{line.text}{self._end}".encode())
                return
            if not tail.rstrip().endswith(b"]"):
                raise InputError(f"{self.path} was changed while rows were added. Run the command again.")
            tail = tail.rstrip()[:-1].rstrip()
            file.seek(start + len(tail))
            file.write(f"{',' * (not tail.endswith(b'['))}\n{line.text}\n]\n".encode())
            file.truncate()

    def sync(self) -> None:
        with self.path.open("rb") as file:
            os.fsync(file.fileno())

    def _is_name(self, cell: str) -> bool:
        return cell in self.known or is_image_name(cell)

    def _joined(self, lines: list[Line]) -> Iterator[Line]:
        """A spreadsheet puts a cell of several lines in quotes. A stray quote swallows no other row."""
        start = 0
        while start < len(lines):
            first, last = lines[start].text, start
            if (
                f'{self._cells.delimiter}"' in first
                and first.count('"') % 2
                and self.is_row(self.parse(first))
            ):
                for place in range(start + 1, len(lines)):
                    if self.is_row(self.parse(lines[place].text)):
                        break
                    if lines[place].text.count('"') % 2:
                        last = place
                        break
            before = "".join(line.text + line.end for line in lines[start:last])
            yield Line(before + lines[last].text, lines[last].end)
            start = last + 1

    def _find_columns(self) -> Sequence[int]:
        """New rows go under a header's columns, or else begin where the others do."""
        for line in self.lines:
            if self.is_row(line):
                return range(line.column, line.column + len(self._header))
            names = [cell.strip().lower() for cell in self._values(line.text)]
            if set(names) >= set(self._header[:3]):
                self._width = len(names)
                return [names.index(name) for name in self._header if name in names]
            if self._is_csv and {self._header[0], self._header[2]} <= set(names):
                raise InputError(
                    f"{self.path} has lost its column `status`. Put it back, or write elsewhere."
                )
        return self._columns

    def _values(self, line: str) -> list[str]:
        return list(map(self._cells.value, self._cells.split(line)))

    def _of_object(self, text: str, end: str, value: Any) -> Line:
        if not isinstance(value, dict) or not isinstance(name := value.pop(self._header[0], None), str):
            return Line(text, end)
        return Line(text, end, name, value.get("status"), digest_of(value))

    def _items(self, text: str) -> Iterator[Line]:
        """Those of a JSON list, which a kill may have left open or with half a row as its last line."""
        decoder, end = json.JSONDecoder(), text.index("[") + 1
        while (start := _after_commas(text, end)) < len(text) and text[start] != "]":
            try:
                value, end = decoder.raw_decode(text, start)
            except (ValueError, RecursionError):
                if text[start - 1] != "\n" or "\n" in text[start:].rstrip():
                    raise self._no_json(text, start) from None
                self.strays.append(text[start:])
                return
            yield self._of_object(text[start:end], "\n", value)
        if text[start + 1 :].strip():
            raise self._no_json(text, start + 1)
        try:
            json.loads(text)
        except ValueError:  # for a comma too many or too few, or for want of its bracket
            self.appendable = False

    def _no_json(self, text: str, place: int) -> InputError:
        line = text.count("\n", 0, place) + 1
        return InputError(f"{self.path} is not valid JSON from line {line} on. Mend it, and run this again.")


def _decoded(raw: bytes, path: Path) -> tuple[str, bool]:
    """The text, and whether it ended in half a character or in the zeros that a power cut leaves."""
    whole = raw if raw.startswith(_WIDE_MARKS) else raw.rstrip(b"\0")
    half = None if raw.startswith(_WIDE_MARKS) else _HALF_A_CHARACTER.search(whole, max(len(whole) - 3, 0))
    if half and not half[0].decode(errors="ignore"):
        whole = whole[: half.start()]
    return decode_text(whole, path), len(whole) < len(raw)


def _after_commas(text: str, start: int) -> int:
    return found.end() if (found := _BETWEEN.match(text, start)) else start
