"""Parquet files and WebDataset shards, which hold the pictures too. Both are streamed.

A picture's file is named after its content, so that no two can be confused and no name leads out of a folder.
"""

import hashlib
import io
import tarfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import InputError, first_line
from ..image_folder import is_image_name, tidy
from ..storage.encodings import decode_users_text
from ..storage.files import check_size, parse_json, split_lines
from .caption_tables import captions_in, rows_of
from .captioned import CaptionedImage, Source
from .columns import BY_FOLDER, is_caption_column, is_image_column
from .folders import split_of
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
        """A damaged picture is a file all the same, which extraction then reports."""
        return hashlib.sha256(self.content).hexdigest()[:24] + (_suffix(self.content) or ".jpg")


_Records = Callable[[], Iterator[dict[str, Any]]]


def _suffix(content: bytes) -> str | None:
    from PIL import Image

    try:
        suffix = f".{Image.open(io.BytesIO(content)).format}".lower().replace("jpeg", "jpg")
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    return suffix if is_image_name(suffix) else None


def _pictures_in(cell: object) -> list[_Picture]:
    return [each for each in (cell if isinstance(cell, list) else [cell]) if isinstance(each, _Picture)]


def read_parquet(file: SourceFile) -> Source | None:
    if not file.head.startswith(b"PAR1\x15"):
        return None
    return _source(lambda: _parquet_records(file), file, "Parquet", "record")


def read_webdataset(file: SourceFile) -> Source | None:
    is_empty = file.path.suffix == ".tar" and file.head.startswith(_END_OF_TAR)
    if file.head[257:262] != b"ustar" and not is_empty:
        return None
    return _source(lambda: _samples(file), file, "WebDataset", "sample")


def _source(records: _Records, file: SourceFile, format: str, unit: str) -> Source:
    """The first records say which columns there are."""
    names: dict[str, str] = {}
    holding: set[str] = set()

    def with_files(record: dict[str, Any]) -> dict[str, Any]:
        beside = [
            v for k, v in record.items() if isinstance(v, str) and is_image_name(v) and is_image_column(k)
        ]
        for column, cell in record.items():
            if held := _pictures_in(cell):
                files = [picture.file for picture in held]
                for picture, own in zip(held, files, strict=True):
                    names.setdefault(own, tidy(picture.name or next(iter(beside), "")))
                record[column] = files if len(files) > 1 else files[0]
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
        return ((picture.file, picture.content) for cell in cells for picture in _pictures_in(cell))

    coming, options = map(with_files, records()), file.options
    first = list(islice(coming, TOP))
    header = list(dict.fromkeys(column for record in first for column in record))
    check_width(len(header), file.path)
    usual = [column for column in holding if is_image_column(column) or is_image_name(f".{column}")]
    if len(usual) == 1 and not options.image_column:  # It outranks a column of names, which a mask does not.
        options = options._replace(image_column=usual[0])
    rows = rows_of(enumerate(chain(first, map(checked, coming)), 1), header)
    source = captions_in(TextTable(str(file.path), header, rows, unit), options, format)
    if not any(image.file in names for image in source.images):
        return source
    _heed_names(source.images, [names.get(image.file, "") for image in source.images], file)
    return replace(source, pictures=[pictures])


def _heed_names(images: Sequence[CaptionedImage], names: Sequence[str], file: SourceFile) -> None:
    """What the pictures are called gives what a folder's paths would: ids, splits and groups."""
    are_ids = all(names) and len(set(names)) == len(names)
    for image, name in zip(images, names, strict=True):
        image.id = name if are_ids and image.id == image.file else image.id
        image.split = image.split or split_of(name)
        if file.options.group_by == BY_FOLDER:
            image.group = image.group or name.rpartition("/")[0] or file.path.name


def _parquet_records(file: SourceFile) -> Iterator[dict[str, Any]]:
    import pyarrow
    import pyarrow.parquet

    try:
        with file.open() as stream:
            table = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            for batch in table.iter_batches(_ROWS_AT_ONCE, use_threads=False):
                for record in batch.to_pylist():
                    yield {column: _cell(value) for column, value in record.items()}
    except (pyarrow.ArrowException, OSError) as error:
        raise _damaged(file.path, error) from None


def _cell(value: Any) -> object:
    match value:
        case {"bytes": bytes(content)}:  # as Hugging Face's datasets write an image
            return _Picture(str(value.get("path") or ""), content)
        case bytes(content):
            return _Picture("", content) if _suffix(content) else None
        case [{"bytes": _} | bytes(), *_]:
            return list(map(_cell, value))
    return value


def _samples(file: SourceFile) -> Iterator[dict[str, Any]]:
    """Neighbouring members whose names agree up to the first dot."""
    for key, members in groupby(_members(file), lambda member: member[0]):
        parts = {suffix: content for _, suffix, content in members}
        pictures = [suffix for suffix in parts if is_image_name(f".{suffix}")]
        if not pictures:
            raise InputError(
                f"{file.path} has no picture beside the files of {key}. A shard keeps each picture next to "
                "its .txt or .json, as `tar --sort=name` does. Unpack any other archive, and give its folder."
            )
        columns = ["image"] if len(pictures) == 1 else pictures
        held = {
            column: _Picture(key, parts[suffix]) for column, suffix in zip(columns, pictures, strict=True)
        }
        yield _fields(parts, file.path / key, file.options.encoding) | held


def _fields(parts: dict[str, bytes], sample: Path, encoding: str | None) -> dict[str, Any]:
    """A `.caption` overrules a `.txt`, as in a folder, and either overrules the `.json`."""
    fields: dict[str, Any] = {}
    for kind in ("json", "txt", "caption"):
        found = [suffix for suffix in parts if suffix.rpartition(".")[2] == kind]
        if len(found) > 1:
            raise InputError(f"{sample} has more than one .{kind} file. Keep one, or unpack the archive.")
        for suffix in found:
            text = decode_users_text(parts[suffix], sample, encoding)
            said = parse_json(text, sample) if kind == "json" else split_lines(text)
            fields |= said if isinstance(said, dict) else {"caption": said}
    return fields


def _members(file: SourceFile) -> Iterator[tuple[str, str, bytes]]:
    """Each file's key, its suffix and its content."""
    try:
        with file.open() as stream:
            stream.seek(max(stream.seek(0, io.SEEK_END) - len(_END_OF_TAR), 0))
            if stream.read() != _END_OF_TAR:  # tarfile takes a cut between two members for the end.
                raise tarfile.ReadError("its end mark is missing")
            stream.seek(0)
            with tarfile.open(fileobj=stream, mode="r|", ignore_zeros=True) as archive:  # `cat` joins shards.
                while member := archive.next():
                    folder, slash, name = member.name.removeprefix("./").rpartition("/")
                    stem, _, suffix = name.partition(".")
                    if member.isfile() and stem and suffix and (content := archive.extractfile(member)):
                        check_size(member.size, file.path / member.name)
                        yield folder + slash + stem, suffix.lower(), content.read()
    except tarfile.TarError as error:
        raise _damaged(file.path, error) from None


def _damaged(path: Path, error: Exception) -> InputError:
    return InputError(f"{path} is damaged or cut short ({first_line(error)}). Download or write it again.")
