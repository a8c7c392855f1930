"""Any system's captions: a COCO results list, an object from id to caption, JSON Lines, CSV or TSV."""

# ruff: noqa: SIM905

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import InputError, first_line, listing
from .dataset import ImageId
from .files import parse_json, read_text, split_lines

# The names that the two fields go by, the surest first. Case, spaces, `_` and `-` are ignored.
_ID_NAMES = "imageid cocoid imgid image img filename file imagename imagepath path id key".split()
_CAPTION_NAMES = """
    caption prediction predictedcaption generatedcaption pred hypothesis candidate captions generatedtext
    output text sentence
""".split()
_DELIMITERS = "\t,;|"


@dataclass(slots=True)
class Result:
    id: ImageId
    caption: str


def read_results(path: Path) -> list[Result]:
    """The content tells the format, and not the file's name. Ids stay as the file spells them."""
    text = read_text(path)
    is_json = text.lstrip().startswith(("{", "[", "<"))
    results = list(_from_json(text, path) if is_json else _from_table(text, path))
    if not results:
        raise InputError(f"{path} holds no captions. Check that it is the system's output.")
    check_once([str(result.id) for result in results], path)
    return results


def check_once(ids: Sequence[str], path: Path) -> None:
    if len(set(ids)) < len(ids):
        repeated = [id for id, count in Counter(ids).items() if count > 1]
        raise InputError(
            f"{path} has repeated image ids: {listing(repeated, 10)}. Keep one caption for each."
        )


def _plain(name: str) -> str:
    return re.sub(r"[\s_#-]", "", name).lower()


def _fields(names: Iterable[str]) -> tuple[int, int] | None:
    """The places of the id and the caption among a record's names, if it has both."""
    plain = [_plain(name) for name in names]
    id = next((name for name in _ID_NAMES if name in plain), None)
    caption = next((name for name in _CAPTION_NAMES if name in plain), None)
    return (plain.index(id), plain.index(caption)) if id and caption else None


def _from_json(text: str, path: Path) -> Iterator[Result]:
    if _is_json_lines(text):
        yield from _from_json_lines(text, path)
        return
    match parse_json(text, path):
        case list(records) | {"annotations": list(records)} | {"results": list(records)}:
            yield from _from_records(
                ((f"entry {number}", record) for number, record in enumerate(records, 1)), path
            )
        case dict(record) if _fields(record):  # JSON Lines with one line
            yield from _from_records([("line 1", record)], path)
        case dict(captions):
            # A dictionary has already forgotten the keys that came twice.
            for id, _ in json.loads(text, object_pairs_hook=list):
                yield _result(id, captions[id], f"key {id!r}", path)


def _is_json_lines(text: str) -> bool:
    first, _, rest = text.strip().replace("\r", "\n").partition("\n")
    return first.startswith("{") and first.rstrip().endswith("}") and rest.lstrip().startswith("{")


def _from_json_lines(text: str, path: Path) -> Iterator[Result]:
    def records() -> Iterator[tuple[str, object]]:
        for number, line in enumerate(split_lines(text), 1):
            try:
                if line.strip():
                    yield f"line {number}", json.loads(line)
            except (ValueError, RecursionError):
                raise InputError(f"{path}, line {number}, is not one whole JSON object. Mend it.") from None

    return _from_records(records(), path)


def _from_records(records: Iterable[tuple[str, object]], path: Path) -> Iterator[Result]:
    layouts: dict[tuple[str, ...], tuple[int, int] | None] = {}
    for place, record in records:
        fields = record if isinstance(record, dict) else {}
        if (names := tuple(fields)) not in layouts:
            layouts[names] = _fields(names)
        if not (layout := layouts[names]):
            has = f"has only {listing(names)}" if names else "is not such an object"
            raise InputError(f'{path}, {place}: each result needs "image_id" and "caption", and this {has}.')
        yield _result(fields[names[layout[0]]], fields[names[layout[1]]], place, path)


def _result(id: object, caption: object, place: str, path: Path) -> Result:
    if isinstance(id, float) and id.is_integer():  # as pandas writes a column that once had a gap
        id = int(id)
    if isinstance(id, bool) or not isinstance(id, int | str) or id == "":
        raise InputError(f"{path}, {place}: the image id is {_shown(id)}. Give a whole number or a name.")
    match caption:
        case str(text) | [str(text)] | {"caption": str(text)} | [{"caption": str(text)}]:
            return Result(id, text)
    raise InputError(
        f"{path}, {place}: the caption of image {id} is {_shown(caption)}. Give one text, which may be empty."
    )


def _shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else f"{text[:60]}…"


def _from_table(text: str, path: Path) -> Iterator[Result]:
    lines = [line.strip("\r") for line in split_lines(text)]
    delimiter, start, header = _layout(lines)
    id_column, caption_column = _fields(header) or (0, 1)
    width = len(header) or 2
    for number, cells in _rows(lines, start, delimiter, path):
        if not "".join(cells).strip() or cells == header:
            continue
        if len(cells) <= max(id_column, caption_column) or "".join(cells[width:]).strip():
            raise InputError(
                f"{path}, line {number}, has {len(cells)} field(s) where {width} are expected. Put a caption "
                f"that holds {delimiter!r} in quotes, and begin with a line that says image_id and caption."
            )
        yield _result(cells[id_column].strip(), _unwrapped(cells[caption_column]), f"line {number}", path)


def _layout(lines: list[str]) -> tuple[str, int, list[str]]:
    """The delimiter, where the rows start, and the header, which may follow a title or be missing."""
    for number, line in enumerate(lines[:20]):
        for delimiter in _DELIMITERS:
            if _fields(header := [cell.strip().strip("\"'") for cell in line.split(delimiter)]):
                return delimiter, number + 1, header
    # The id comes first and is plain, so the first delimiter on the line is the real one.
    first = next((line for line in lines if line.strip()), "")
    found = re.search("\t", first) or re.search(f"[{_DELIMITERS}]", first)
    return found[0] if found else ",", 0, []


def _rows(lines: list[str], start: int, delimiter: str, path: Path) -> list[tuple[int, list[str]]]:
    """Each row with the number of its first line."""
    body = lines[start:]
    # Spreadsheets quote fields in TSV, and scripts that join with tabs do not: their quotes are just text.
    unquoted = [(number, line.split(delimiter)) for number, line in enumerate(body, start + 1)]
    source = io.StringIO("\n".join(line.replace("\r", " ") for line in body))
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, number = [], start + 1
    try:
        for cells in reader:
            rows.append((number, cells))
            number = start + reader.line_num + 1
    except csv.Error as error:
        if delimiter == "\t":
            return unquoted
        raise InputError(
            f"{path}, line {number}, is not valid CSV ({first_line(error)}). Put the caption in quotes, "
            "and double each quote inside it. If the file is JSON, remove what precedes its first bracket."
        ) from None
    swallowed_rows = any(re.search("\n.*\t", cell) for _, cells in rows for cell in cells)
    return unquoted if delimiter == "\t" and swallowed_rows else rows


def _unwrapped(cell: str) -> object:
    """Oscar and its descendants write `[{"caption": ...}]` in the caption's column."""
    try:
        return json.loads(cell) if cell.startswith(('[{"', '["')) else cell
    except (ValueError, RecursionError):
        return cell
