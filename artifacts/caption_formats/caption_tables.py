"""Captions from any table: the rows of a CSV file or a sheet, or a list of JSON objects."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ..caption_cells import unescaped
from ..dataset import ImageId, Split
from ..image_folder import tidy
from ..limits import CAPTION_CHARACTERS
from .captioned import NO_CAPTION, STATUSES, CaptionedImage, Source, split_named
from .columns import COLUMN_CHOICES, ColumnOptions, Columns, find_columns, names_image, unnumbered
from .label_studio import flattened
from .tables import TOP, TableRow, TextTable, check_width, plain, shown

_FORMULA_ERROR = re.compile(r"#(?:NAME\?|N/A|REF!|VALUE!|DIV/0!|NUM!|NULL!)")
_LIST = re.compile(r"""\[\s*(?:["'].*["']\s*)?\]""", re.DOTALL)

Lists = set[tuple[str, ...]]
"""Each image's id, with the captions of a row that had several."""


class _Fault(Exception):
    """What is wrong with a row, and the way out."""


def table_of_objects(objects: Iterable[tuple[int, object]], path: Path, unit: str) -> TextTable:
    numbered = []
    for number, fields in objects:
        if not isinstance(fields, dict):
            raise InputError(
                f'{path}, {unit} {number}, is not an object with "image" and "caption". Mend it.'
            )
        numbered.append((number, flattened(fields)))
    header = list(dict.fromkeys(name for _, fields in numbered for name in fields))
    check_width(len(header), path)
    return TextTable(str(path), header, rows_of(numbered, header), unit)


def rows_of(objects: Iterable[tuple[int, dict[str, Any]]], header: list[str]) -> Iterator[TableRow]:
    return (TableRow(number, [fields.get(name) for name in header]) for number, fields in objects if fields)


def captions_in(table: TextTable, options: ColumnOptions, format: str) -> Source:
    """Rows that name one image are gathered, wherever they are."""
    rows = iter(table.rows)
    if not (sample := list(islice(rows, TOP))):
        return Source([], format)
    columns = find_columns(table, sample, options)
    has_files = any(isinstance(cell, str) and names_image(cell) for cell in sample[0].cells)
    images: dict[str, CaptionedImage] = {}
    lists: Lists = set()
    names = list(map(plain, table.header))
    status = names.index("status") if "status" in names else None
    for row in chain(sample, rows):
        try:
            if not _is_remark(row, table, has_files):
                cells = table.fitted(row, columns.width, columns.free_text)
                if status is not None and _is_text(table) and cells[status].strip().lower() in STATUSES:
                    cells = _as_captioned(cells, status, columns, has_reasons="reason" in names)
                if not columns.language or plain(_name(cells[columns.language[0]])) == columns.language[1]:
                    _add(images, cells, columns, table, lists)
        except _Fault as fault:
            raise InputError(f"{table.place(row)}: {fault}.") from None
    return Source(list(images.values()), f"{format} ({columns.describe(table.header)})", COLUMN_CHOICES)


def _as_captioned(cells: list[str], status: int, columns: Columns, has_reasons: bool) -> list[str]:
    """A row of `capt caption`, without its escapes, and without a reason where the caption would be."""
    failed = cells[status].strip().lower() in NO_CAPTION and not has_reasons
    return [
        "" if failed and place in columns.captions else unescaped(cell) for place, cell in enumerate(cells)
    ]


def _is_remark(row: TableRow, table: TextTable, has_files: bool) -> bool:
    """Text alone on a line may be half a caption, so it is skipped only after a `#`."""
    first = row.cells[0]
    if not _is_text(table) or names_image(first) or first.strip().isdecimal():
        return False
    alone = not "".join(row.cells[1:]).strip() if has_files else bool(table.delimiter) and len(row.cells) == 1
    if first.startswith("#") and (alone or (has_files and not any(map(names_image, row.cells)))):
        return True
    if alone:
        raise _Fault(
            f"{shown(first)} is not a row with an image. If it goes on from the caption above, put that "
            "caption in quotes; if it is a remark, remove it or begin it with #"
        )
    return False


def _is_text(table: TextTable) -> bool:
    return bool(table.delimiter) or table.unit == "row"


def _add(
    images: dict[str, CaptionedImage], cells: list[Any], columns: Columns, table: TextTable, lists: Lists
) -> None:
    """Several files on a row are views of one thing, such as an X-ray study, so they are a group."""
    named = None if columns.file is None else cells[columns.file]
    files = [tidy(unnumbered(_name(name))) for name in (named if named and type(named) is list else [named])]
    if len(files) > 1 and any(len(_texts(cells[place])) > 1 for place in columns.captions):
        raise _Fault("it has several images and several captions. Give each image a row of its own")
    ids = files if columns.id is None or len(files) > 1 else [_id(cells[columns.id], _is_text(table))]
    views = [_add_image(images, id, file, cells, columns, lists) for id, file in zip(ids, files, strict=True)]
    if len(views) > 1 and not columns.by_folder and columns.group is None:
        group, *others = dict.fromkeys([view.group for view in views if view.group] or files[:1])
        if others:  # The row joins groups that were apart.
            views += [image for image in images.values() if image.group in others]
        for view in views:
            view.group = group


def _add_image(
    images: dict[str, CaptionedImage],
    id: ImageId,
    file: str,
    cells: list[Any],
    columns: Columns,
    lists: Lists,
) -> CaptionedImage:
    def cell(place: int | None) -> Any:
        return None if place is None else cells[place]

    if id == "" or (not file and columns.file is not None):
        raise _Fault("it names no image. Give the image's name on every row, or remove the row")
    image = images.get(str(id)) or images.setdefault(str(id), CaptionedImage(id, file))
    if image.file != file:
        raise _Fault(f"the id {id} is both {image.file} and {file}. Give each image its own id")
    captions = [text for place in columns.captions for text in _texts(cells[place])]
    # One line of Kaggle's Flickr30k lacks the bar between the caption's number and its text.
    if not captions and (joined := re.fullmatch(r"\s*\d+\s+(\S.*)", str(cell(columns.number)))):
        captions = [joined[1].strip()]
    flags = [str(cells[place]).strip().lower().removesuffix(".0") for place in columns.flags]
    if any(flag in ("true", "1", "yes") for flag in flags):
        image.flagged += len(captions)
    elif len(captions) < 2:  # Two people may have written the same.
        image.captions += captions
    elif (row := (str(id), *sorted(captions))) not in lists:  # TextCaps has the whole list on each row.
        lists.add(row)
        image.captions += captions
    image.put_in(_split(cell(columns.split)))
    if labels := _labels(cell(columns.labels)):
        if image.labels not in ([], labels):
            raise _Fault(f"{id} has other labels on an earlier row. Give it one list")
        image.labels = labels
    if group := _name(cell(columns.group)):
        if image.group not in ("", group):
            raise _Fault(f"{id} is in the groups {shown(image.group)} and {shown(group)}. Give it one")
        image.group = group
    return image


def _name(value: object) -> str:
    match value:
        case str(text) | {"path": str(text)}:  # as Hugging Face's datasets write an image
            return text.strip()
        case None:
            return ""
        case int() | float() if not isinstance(value, bool):
            return str(value).removesuffix(".0")
    raise _Fault(f"{shown(value)} is not a name. Give a text or a number")


def _id(value: object, from_text: bool) -> ImageId:
    """A table cannot tell 42 from "42", and COCO's server takes only the number. `0012` stays as it is."""
    name = _name(value)
    if re.fullmatch(r"\d[.,]\d+[eE]\+\d+", name):
        raise _Fault(f"the id {name} has lost digits in a spreadsheet. Format that column as text")
    whole = re.fullmatch(r"(0|[1-9][0-9]{0,17})(?:\.0)?", name)
    return int(whole[1]) if whole and (from_text or not isinstance(value, str)) else name


def _texts(value: object, nested: bool = False) -> list[str]:
    match value:
        case str(text) if not nested and (listed := _as_list(text)) is not None:
            return _texts(listed)
        case str(text) | {"raw": str(text)} | {"caption": str(text)} | {"text": str(text)}:
            if _FORMULA_ERROR.fullmatch(text := text.strip()):
                raise _Fault(f"the caption is a spreadsheet's error, {text}. Type it again as text")
            return [text] if text else []
        case {"caption": list(listed)} | {"text": list(listed)} if not nested:
            return _texts(listed)
        case [{"from": _} | {"role": _}, *_] if not nested:
            return _texts(_answer(value))
        case list() if not nested:
            return [text for item in value for text in _texts(item, nested=True)]
        case None:
            return []
        case float() if value != value:  # pandas' mark for a gap
            return []
    raise _Fault(f"the caption is {shown(value)}. Give a text, or a list of texts")


def _answer(conversation: Any) -> object:
    turns = [turn for turn in conversation if isinstance(turn, dict)]
    answers = [turn for turn in turns if turn.get("from", turn.get("role")) in ("gpt", "assistant")]
    if len(answers) > 1:
        raise _Fault(
            f"the conversation has {len(answers)} answers. Keep only those with one, which is a caption"
        )
    return answers[0].get("value", answers[0].get("content")) if answers else None


def _as_list(text: str) -> list[object] | None:
    """A list inside a cell, as JSON, as pandas writes it, or as Label Studio does."""
    if text.startswith('{"text":') and text.endswith("]}"):
        text = text.removeprefix('{"text":')[:-1]
    if "[" in text[:3] and len(text) < 10 * CAPTION_CHARACTERS and _LIST.fullmatch(text := text.strip()):
        with suppress(ValueError, RecursionError):
            return list(json.loads(text))
        unreadable = (ValueError, SyntaxError, RecursionError, MemoryError, TypeError)
        with suppress(*unreadable), warnings.catch_warnings(action="ignore"):
            # NumPy leaves out the commas, and Python would join such neighbours into one text.
            return list(ast.literal_eval(re.sub(r"""(?<=['"])\s+(?=['"])""", ",", text)))
    return None


def _labels(value: object) -> list[str]:
    if isinstance(value, str):
        mark = next((mark for mark in "|;\n" if mark in value), ",")
        listed = _as_list(value)
        value = value.split(mark) if listed is None else listed
    return [name for item in (value if isinstance(value, list) else [value]) if (name := _name(item))]


def _split(value: object) -> Split | None:
    if not (name := _name(value)):
        return None
    if split := split_named(name):
        return split
    raise _Fault(
        f"the split is {shown(name)}. Write train, val or test; if the column is something else, rename it"
    )
