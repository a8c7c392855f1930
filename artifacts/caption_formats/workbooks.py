"""Excel's `.xlsx` files. Each sheet is a table of text."""

import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...core.errors import InputError, first_line, listing
from ..limits import COLUMNS
from ..storage.files import check_size
from .caption_tables import captions_in
from .captioned import CaptionedImage, Source, split_named
from .columns import COLUMN_CHOICES, is_row
from .source_file import SourceFile
from .tables import TOP, TableRow, Test, TextTable, body, check_width, find_header

_LAST_ROW = 1 << 20  # Excel's own


def read_workbook(file: SourceFile) -> Source | None:
    if not file.head.startswith(b"PK\x03\x04"):
        return None
    path, options = file.path, file.options
    sheets = _tables(file.read_bytes(), path, options.is_header)
    if options.sheet:
        chosen = [name for name in sheets if name.casefold() == options.sheet.casefold()]
        if not chosen:
            raise InputError(
                f"{path} has no sheet {options.sheet}. Give --sheet one of {listing(sheets, 20)}."
            )
    else:
        chosen = (
            [name for name, table in sheets.items() if options.is_header(table.header)]
            or [name for name, table in sheets.items() if any(is_row(row.cells) for row in table.rows)]
            or list(sheets)[:1]
        )
    if len(chosen) > 1 and not all(map(split_named, chosen)):
        raise InputError(
            f"{path} has captions on the sheets {listing(chosen, 20)}. Choose one with --sheet, or name them "
            "train, val and test."
        )
    images: dict[str, CaptionedImage] = {}
    format = ""
    for name in chosen:
        source = captions_in(sheets[name], options, f"Excel, sheet {listing(chosen)}")
        format = source.format
        for image in source.images:
            known = images.setdefault(str(image.id), image)
            earlier = set(known.captions)
            known.captions += [caption for caption in image.captions if caption not in earlier]
            known.put_in(image.split or (split_named(name) if len(chosen) > 1 else None))
    return Source(list(images.values()), format, (*COLUMN_CHOICES, "sheet"))


def _tables(raw: bytes, path: Path, is_header: Test) -> dict[str, TextTable]:
    """The visible sheets that hold anything, by name. A formula counts as the value that it last had."""
    tables = {}
    for name, rows in _sheets(raw, path).items():
        if rows:
            top = [row.cells for row in rows[:TOP]]
            start, header = find_header(top, is_header, is_row) or (1, top[0])
            source = f"{path}, sheet {name}"
            check_width(len(header), source)
            tables[name] = TextTable(source, header, list(body(rows[start:], header)), unit="row")
    return tables


def _sheets(raw: bytes, path: Path) -> dict[str, list[TableRow]]:
    import openpyxl  # It is slow to import, and most files are not workbooks.

    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()), path)
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which hold no data
            workbook = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True)
            sheets = {}
            for sheet in [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]:
                sheet.reset_dimensions()  # Some writers state them wrongly.
                sheets[sheet.title] = list(_rows(sheet.iter_rows(values_only=True)))
            return sheets
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise.
        raise InputError(
            f"{path} is not an Excel workbook, or is damaged ({first_line(error)}). "
            "Save it again as .xlsx or CSV."
        ) from error


def _rows(values: Iterable[tuple[object, ...]]) -> Iterator[TableRow]:
    for number, row in zip(range(1, _LAST_ROW + 1), values, strict=False):
        cells = [_text(value) for value in row[: COLUMNS + 1]]
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield TableRow(number, cells)


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).replace("_x000D_", "")
