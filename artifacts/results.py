"""Any system's captions: a COCO results list, an object from id to caption, JSON Lines, CSV or TSV."""

# ruff: noqa: SIM905

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import InputError, listing
from .dataset import ImageId
from .files import is_json_lines, parse_json, parse_json_lines, read_users_text
from .image_folder import is_image_name
from .limits import check_caption, check_name
from .tables import parse_table, plain

# The names that the two fields go by, the surest first. Case, spaces, `_` and `-` are ignored.
_ID_NAMES = "imageid cocoid imgid image img filename file imagename imagepath path id key".split()
_CAPTION_NAMES = """
    caption prediction predictedcaption generatedcaption pred hypothesis candidate captions generatedtext
    output text sentence
""".split()


@dataclass(slots=True)
class Result:
    id: ImageId
    caption: str


def read_results(path: Path, encoding: str | None = None) -> list[Result]:
    """The content tells the format, and not the file's name. Ids stay as the file spells them."""
    text = read_users_text(path, encoding)
    is_json = text.lstrip().startswith(("{", "[", "<"))
    results = list(_from_json(text, path) if is_json else _from_table(text, path))
    if not results:
        raise InputError(f"{path} holds no captions. Check that it is the system's output.")
    for result in results:
        check_name(str(result.id), path)
        check_caption(result.caption, result.id, path)
    check_once([str(result.id) for result in results], path)
    return results


def check_once(ids: Sequence[str], path: Path) -> None:
    if len(set(ids)) < len(ids):
        repeated = [id for id, count in Counter(ids).items() if count > 1]
        raise InputError(
            f"{path} has repeated image ids: {listing(repeated, 10)}. Keep one caption for each."
        )


def _fields(names: Iterable[str]) -> tuple[int, int] | None:
    """The places of the id and the caption among a record's names, if it has both."""
    found = [plain(name) for name in names]
    id = next((name for name in _ID_NAMES if name in found), None)
    caption = next((name for name in _CAPTION_NAMES if name in found), None)
    return (found.index(id), found.index(caption)) if id and caption else None


def _from_json(text: str, path: Path) -> Iterator[Result]:
    if is_json_lines(text):
        yield from _from_records(((f"line {n}", record) for n, record in parse_json_lines(text, path)), path)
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


def _from_records(records: Iterable[tuple[str, object]], path: Path) -> Iterator[Result]:
    layouts: dict[tuple[str, ...], tuple[int, int] | None] = {}
    for place, record in records:
        fields = record if isinstance(record, dict) else {}
        if (names := tuple(fields)) not in layouts:
            layouts[names] = _fields(names)
        if not (layout := layouts[names]):
            has = f"has only {listing(names)}" if names else "is not such an object"
            raise InputError(f'{path}, {place}: each result needs "image_id" and "caption", and this {has}.')
        id, caption = fields[names[layout[0]]], fields[names[layout[1]]]
        # `capt caption` gives a row, with its reason, also where it has nothing to say.
        yield _result(id, "" if caption is None and fields.get("status") else caption, place, path)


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
    table = parse_table(text, path, _fields, _is_row)
    if table.header and not _fields(table.header):
        raise InputError(
            f"{path} does not say which image each caption is for. Begin with a line that says image_id and "
            "caption. If the file is JSON, remove what precedes its first bracket."
        )
    id_column, caption_column = _fields(table.header) or (0, 1)
    for row in table.rows:
        if len(row.cells) <= max(id_column, caption_column):
            raise InputError(
                f"{table.place(row)}, lacks an id or a caption. Put a caption of several lines in quotes."
            )
        cells = table.fitted(row, len(table.header) or 2)
        caption = _unwrapped(cells[caption_column].lstrip(" "))
        yield _result(cells[id_column].strip(), caption, f"line {row.number}", path)


def _is_row(cells: Sequence[str]) -> bool:
    """An id comes first, and has no spaces unless it is a file's name."""
    return len(cells[0].split()) == 1 or is_image_name(cells[0])


def _unwrapped(cell: str) -> object:
    """Oscar and its descendants write `[{"caption": ...}]` in the caption's column."""
    try:
        return json.loads(cell) if cell.startswith(('[{"', '["')) else cell
    except (ValueError, RecursionError):
        return cell
