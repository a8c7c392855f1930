"""Parquet files and WebDataset shards, which hold the pictures too. Both are streamed.

A picture's file is named after its content, so that no two can be confused and no name leads out of a folder.
"""

import hashlib
import io
import tarfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import InputError, first_line
from ..image_folder import is_file, is_image_name
from ..storage.encodings import decode_users_text
from ..storage.files import check_size, parse_json
from .caption_tables import captions_in, rows_of
from .captioned import Source
from .columns import ColumnOptions, is_caption_column
from .nested import flattened
from .source_file import SourceFile
from .tables import TOP, TextTable, check_width

_ROWS_AT_ONCE = 32
_END_OF_TAR = bytes(2 * tarfile.BLOCKSIZE)


class _Picture(NamedTuple):
    name: str
    """What the source calls it, if anything."""
    content: bytes

    @property
    def file(self) -> str:
        return hashlib.sha256(self.content).hexdigest()[:24] + _suffix(self.content)


_Records = Callable[[], Iterator[dict[str, Any]]]


def _suffix(content: bytes) -> str:
    """A damaged picture is a file all the same, which extraction then reports."""
    from PIL import Image

    try:
        suffix = f".{Image.open(io.BytesIO(content)).format}".lower()
    except (OSError, ValueError, Image.DecompressionBombError):
        suffix = ""
    return suffix if suffix != ".jpeg" and is_image_name(suffix) else ".jpg"


def read_parquet(file: SourceFile) -> Source | None:
    if not file.head.startswith(b"PAR1\x15"):
        return None
    return _source(lambda: _parquet_records(file.path), file, "Parquet", "record")


def read_webdataset(file: SourceFile) -> Source | None:
    if file.head[257:262] != b"ustar":
        return None
    return _source(lambda: _samples(file.path, file.options), file, "WebDataset", "sample")


def _source(records: _Records, file: SourceFile, format: str, unit: str) -> Source:
    """The first records say which columns there are."""
    if not is_file(file.path):
        raise InputError(f"{file.path} is a pipe, and {format} has to be read twice. Save it as a file.")
    names: dict[str, str] = {}
    holding: set[str] = set()

    def with_files(record: dict[str, Any]) -> dict[str, Any]:
        for column, cell in record.items():
            if isinstance(cell, _Picture):
                record[column] = name = cell.file
                names.setdefault(name, cell.name)
                holding.add(column)
        return record

    def checked(record: dict[str, Any]) -> dict[str, Any]:
        if late := [column for column in record if column not in header and is_caption_column(column)]:
            raise InputError(
                f"{file.path} has `{late[0]}` only after its first {TOP} {unit}s. Give each the same fields."
            )
        return record

    def pictures() -> Iterator[tuple[str, bytes]]:
        cells = (cell for record in records() for cell in record.values())
        return ((cell.file, cell.content) for cell in cells if isinstance(cell, _Picture))

    coming, options = map(with_files, records()), file.options
    first = list(islice(coming, TOP))
    header = list(dict.fromkeys(column for record in first for column in record))
    check_width(len(header), file.path)
    if len(holding) == 1 and not options.image_column:
        options = options._replace(image_column=min(holding))
    rows = rows_of(enumerate(chain(first, map(checked, coming)), 1), header)
    source = captions_in(TextTable(str(file.path), header, rows, unit), options, format)
    if not any(image.file in names for image in source.images):
        return source
    own = [names.get(image.file) for image in source.images]
    if all(own) and len(set(own)) == len(own):
        for image in [image for image in source.images if image.id == image.file]:
            image.id = names[image.file]
    return replace(source, pictures=[pictures])


def _parquet_records(path: Path) -> Iterator[dict[str, Any]]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as table:
            for batch in table.iter_batches(_ROWS_AT_ONCE, use_threads=False):
                for record in batch.to_pylist():
                    yield flattened({column: _cell(value) for column, value in record.items()}, path)
    except (pyarrow.ArrowException, OSError) as error:
        raise _damaged(path, error) from None


def _cell(value: Any) -> object:
    match value:
        case {"bytes": bytes(content)}:  # as Hugging Face's datasets write an image
            return _Picture(str(value.get("path") or ""), content)
        case bytes(content):
            return _Picture("", content)
    return value


def _samples(path: Path, options: ColumnOptions) -> Iterator[dict[str, Any]]:
    """Neighbouring members whose names agree up to the first dot. The `.txt` overrules the `.json`."""
    for key, members in groupby(_members(path), lambda member: member[0]):
        parts, place = {suffix: content for _, suffix, content in members}, path / key
        pictures = [suffix for suffix in parts if is_image_name(f".{suffix}")]
        texts = {
            s: decode_users_text(parts[s], place, options.encoding) for s in {"json", "txt"} & parts.keys()
        }
        fields = parse_json(texts["json"], place) if "json" in texts else {}
        record = flattened(fields, path) if isinstance(fields, dict) else {}
        record |= {"caption": texts["txt"]} if "txt" in texts else {}
        if not pictures:
            raise InputError(
                f"{path} has no picture beside the other files of {key}. A shard keeps each picture next to "
                "its .txt or .json, as `tar --sort=name` does. Unpack any other archive, and give its folder."
            )
        columns = ["image"] if len(pictures) == 1 else pictures
        yield record | {name: _Picture(key, parts[s]) for name, s in zip(columns, pictures, strict=True)}


def _members(path: Path) -> Iterator[tuple[str, str, bytes]]:
    """Each file's key, its suffix and its content."""
    try:
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - len(_END_OF_TAR), 0))
            if file.read() != _END_OF_TAR:  # tarfile takes a cut between two members for the end.
                raise tarfile.ReadError("its end mark is missing")
        with tarfile.open(
            path, "r|", ignore_zeros=True
        ) as archive:  # Archives may have been joined by `cat`.
            while member := archive.next():
                folder, slash, name = member.name.removeprefix("./").rpartition("/")
                stem, _, suffix = name.partition(".")
                if member.isfile() and stem and suffix and (content := archive.extractfile(member)):
                    check_size(member.size, path / member.name)
                    yield folder + slash + stem, suffix.lower(), content.read()
    except tarfile.TarError as error:
        raise _damaged(path, error) from None


def _damaged(path: Path, error: Exception) -> InputError:
    return InputError(f"{path} is damaged or cut short ({first_line(error)}). Download or write it again.")
