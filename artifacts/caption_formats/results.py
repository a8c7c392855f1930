"""Any system's captions: a COCO list, an id → caption object, JSON Lines, a table, or `capt caption`'s."""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from ...core.errors import InputError, listing
from ..caption_cells import unescaped
from ..caption_texts import RECORD_NAME
from ..dataset import ImageId
from ..image_folder import is_image_name, tidy
from ..limits import CAPTION_CHARACTERS, check_caption, check_name
from ..storage.files import is_json_lines, parse_json, parse_json_lines, read_users_text, split_lines
from .captioned import NO_CAPTION, STATUSES, CaptionedImage, Source
from .columns import result_columns
from .folders import contents_of, read_sidecars
from .source_file import SourceFile
from .tables import TOP, parse_table, plain, shown

_REMARK = re.compile(r"^[ \t]*(?:#|//).*", re.MULTILINE)


@dataclass(slots=True)
class Result:
    id: ImageId
    caption: str
    status: str | None = None
    """That of a row of `capt caption`."""

    @property
    def failed(self) -> bool:
        return not self.caption and self.status in NO_CAPTION


def read_results(path: Path, encoding: str | None = None) -> list[Result]:
    """The content tells the format, and not the file's name. Ids stay as the file spells them."""
    results = list(_from_folder(path, encoding) if path.is_dir() else _from_file(path, encoding))
    if not results:
        raise InputError(f"{path} holds no captions. Check that it is the system's output.")
    for result in results:
        check_name(str(result.id), path)
        check_caption(result.caption, result.id, path)
    return list(one_each([(str(result.id), result) for result in results], path).values())


def _from_file(path: Path, encoding: str | None) -> Iterator[Result]:
    text = read_users_text(path, encoding)
    if _is_caption_text(text):
        return _from_caption_text(text, path)
    if (bare := _REMARK.sub("", text)).lstrip().startswith(("{", "[", "<")):
        return _from_json(bare, path)
    return _from_table(text, path)


def _from_folder(folder: Path, encoding: str | None) -> Iterator[Result]:
    """One with Hugging Face's metadata files, or with a text beside each picture."""
    contents = contents_of(folder)
    if contents.metadata and any(folder.rglob(RECORD_NAME)):
        raise InputError(
            f"{folder} has both {contents.metadata[0]} and .txt files. Name that file, or move it."
        )
    for file in contents.metadata:
        start = file[: file.rfind("/") + 1]
        yield from (replace(each, id=f"{start}{each.id}") for each in _from_file(folder / file, encoding))
    for image in read_sidecars(folder, contents, encoding):
        if len(image.captions) > 1:
            raise InputError(
                f"{folder / contents.sidecars[image.file]} has {len(image.captions)} lines, and a system has "
                "one caption for a picture. Put it on one line."
            )
        if image.file in contents.sidecars:
            yield Result(image.id, "".join(image.captions))


def read_caption_text(file: SourceFile) -> Source | None:
    """`capt caption`'s rows of text, as a source. With a header they are a table like any other."""
    top = [cells for _, cells in islice(_rows_of_caption(file.text[:200_000]), TOP)]
    if not top or not all(cells[1:] and _status(cells[1]) in STATUSES for cells in top[:-1] or top):
        return None
    if any(result_columns(line.split("\t")) for line in split_lines(file.text[:10_000])[:TOP]):
        return None
    rows = one_each([(str(row.id), row) for row in _from_caption_text(file.text, file.path)], file.path)
    images = [
        CaptionedImage(tidy(id), tidy(id), None, [row.caption] * bool(row.caption))
        for id, row in rows.items()
    ]
    return Source(images, "the rows of `capt caption`")


def one_each(results: Iterable[tuple[str, Result]], path: Path) -> dict[str, Result]:
    """By image. `capt caption` gives an input that was named twice two rows, which say the same."""
    kept: dict[str, Result] = {}
    repeated = []
    for id, result in results:
        first = kept.setdefault(id, result)
        repeats_it = result.status and result.caption == first.caption
        if first.failed:
            kept[id] = result
        elif first is not result and not (result.failed or repeats_it):
            repeated.append(id)
    if repeated:
        ids = listing(dict.fromkeys(repeated), 10)
        raise InputError(f"{path} has repeated image ids: {ids}. Keep one caption for each.")
    return kept


def _from_json(text: str, path: Path) -> Iterator[Result]:
    if is_json_lines(text):
        yield from _from_records(((f"line {n}", record) for n, record in parse_json_lines(text, path)), path)
        return
    match parse_json(text, path):
        case list(records) | {"annotations": list(records)} | {"results": list(records)}:
            yield from _from_records(((f"entry {n}", record) for n, record in enumerate(records, 1)), path)
        case dict(record) if result_columns(record):  # JSON Lines with one line
            yield from _from_records([("line 1", record)], path)
        case dict(captions):
            # A dictionary has already forgotten the keys that came twice.
            for id, _ in json.loads(text, object_pairs_hook=list):
                yield _result(id, captions[id], f"key {id!r}", path)


def _from_records(records: Iterable[tuple[str, object]], path: Path) -> Iterator[Result]:
    layouts: dict[tuple[str, ...], tuple[int, int] | None] = {}
    for place, record in records:
        fields = record if isinstance(record, dict) else {}
        if (names := tuple(fields)) not in layouts:
            layouts[names] = result_columns(names)
        if not (layout := layouts[names]):
            has = f"has only {listing(names)}" if names else "is not such an object"
            raise InputError(f'{path}, {place}: each result needs "image_id" and "caption", and this {has}.')
        id, caption = fields[names[layout[0]]], fields[names[layout[1]]]
        # `capt caption` gives a row, with its reason, also where it has nothing to say.
        status = str(fields["status"]) if fields.get("status") else None
        yield _result(id, "" if caption is None and status else caption, place, path, status)


def _result(id: object, caption: object, place: str, path: Path, status: str | None = None) -> Result:
    if isinstance(id, float) and id.is_integer():  # as pandas writes a column that once had a gap
        id = int(id)
    if isinstance(id, bool) or not isinstance(id, int | str) or id == "":
        raise InputError(f"{path}, {place}: the image id is {shown(id)}. Give a whole number or a name.")
    match caption:
        case str(text) | [str(text)] | {"caption": str(text)} | [{"caption": str(text)}]:
            return Result(id, text, status)
        case {"generated_text": str(text)} | [{"generated_text": str(text)}]:  # from transformers' pipelines
            return Result(id, text, status)
    raise InputError(
        f"{path}, {place}: the caption of image {id} is {shown(caption)}. Give one text, which may be empty."
    )


def _from_table(text: str, path: Path) -> Iterator[Result]:
    table = parse_table(text, path, result_columns, _is_row)
    if table.header and not result_columns(table.header):
        raise InputError(
            f"{path} does not say which image each caption is for. Begin with a line that says image_id and "
            "caption. If the file is JSON, remove what precedes its first bracket."
        )
    id_column, caption_column = result_columns(table.header) or (0, 1)
    names = list(map(plain, table.header))
    for row in table.rows:
        if _is_remark(row.cells):
            continue
        if not names and row.cells[2:] and _status(row.cells[1]) in STATUSES:  # `caption`'s, saved as CSV
            yield _row_of_caption(*row.cells[:3])
            continue
        if len(row.cells) <= max(id_column, caption_column):
            raise InputError(
                f"{table.place(row)}, lacks an id or a caption. Put a caption of several lines in quotes."
            )
        cells = table.fitted(row, len(table.header) or 2)
        if "status" in names and (status := _status(cells[names.index("status")])) in STATUSES:
            image, said = unescaped(cells[id_column].strip()), unescaped(cells[caption_column].strip())
            yield Result(image, "" if status in NO_CAPTION and "reason" not in names else said, status)
            continue
        caption = _unwrapped(cells[caption_column].lstrip(" "))
        yield _result(cells[id_column].strip(), caption, f"line {row.number}", path)


def _is_row(cells: Sequence[str]) -> bool:
    """An id comes first, and has no spaces unless it is a file's name."""
    return (len(cells[0].split()) == 1 or is_image_name(cells[0])) and not _is_remark(cells)


def _is_remark(cells: Sequence[str]) -> bool:
    """`#1.jpg` and `#7` may be images, if a caption follows."""
    return re.match(r"\s*#(?:[\s#]|$)" if "".join(cells[1:]) else r"\s*(?:#|//)", cells[0]) is not None


def _unwrapped(cell: str) -> object:
    """Oscar and its descendants write `[{"caption": ...}]` in the caption's column, and pandas `['...']`."""
    if cell.startswith(('[{"', '["', "[{'", "['")) and len(cell) <= CAPTION_CHARACTERS:
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(cell)
    return cell


def _rows_of_caption(text: str) -> Iterator[tuple[int, list[str]]]:
    """From the first line with a tab on, without remarks, blank lines and a header that someone has added."""
    begun = False
    for number, line in enumerate(split_lines(text), 1):
        cells = line.rstrip().split("\t")
        if line.strip() and not _is_remark(cells) and list(map(plain, cells[1:3])) != ["status", "caption"]:
            begun = begun or len(cells) > 1
            if begun:
                yield number, cells


def _is_caption_text(text: str) -> bool:
    """Whether rows have an image, a status and a caption: one of capt's statuses, or else a word on each."""
    rows = [cells for _, cells in islice(_rows_of_caption(text[:200_000]), TOP)]
    if not rows or result_columns(rows[0]):  # Another table, with a header
        return False
    known = [cells for cells in rows if cells[1:] and _status(cells[1]) in STATUSES]
    if known == rows or any(cells[2:] for cells in known):
        return True
    alike = all(row[2:] and is_image_name(row[0]) and re.fullmatch(r"[^\W\d][\w-]*|", row[1]) for row in rows)
    return alike and any(" " in cells[2] for cells in rows)


def _from_caption_text(text: str, path: Path) -> Iterator[Result]:
    """Further fields are the other captions of `--n-best`, or people's notes."""
    for number, cells in _rows_of_caption(text):
        image, status, caption = [*cells, "", ""][:3]
        if len(cells) < 3 and _status(status) not in STATUSES:
            raise InputError(
                f"{path}, line {number}, is not an image, a status and a caption with tabs between them, "
                "like the others. Mend it, or begin it with # if it is a remark."
            )
        yield _row_of_caption(image, status, caption)


def _row_of_caption(image: str, status: str, said: str) -> Result:
    status = _status(status) or "ok"
    return Result(_field(image), "" if status in NO_CAPTION else _field(said), status)


def _status(cell: str) -> str:
    return _field(cell).strip().lower()


def _field(cell: str) -> str:
    """capt quotes as JSON does, and a spreadsheet that has saved the file doubles the quotes inside."""
    if re.fullmatch(r'"(?:[^"]|"")*+"', cell) and '""' in cell[1:-1]:
        cell = cell[1:-1].replace('""', '"')
    if cell.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(cell))
    return cell
