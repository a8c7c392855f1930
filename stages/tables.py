"""`caption --tables`: each chart's numbers as CSV, and pages that show every picture beside its text."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..artifacts.caption_rows import ChartRow, Row
from ..artifacts.image_folder import is_file, is_image_name
from ..artifacts.storage.files import discard, in_turn
from ..artifacts.tables.csv_text import as_csv
from ..artifacts.tables.data_table import data_table
from ..artifacts.tables.exhibits import (
    STORE,
    CsvFile,
    Exhibit,
    exhibit_path,
    read_exhibit,
    thumbnail_path,
    write_exhibit,
)
from ..artifacts.tables.names import content_of, digest_of_bytes, free_path, page_name, stems_for, write_bytes
from ..artifacts.tables.pages import Shown, write_pages
from ..core.errors import InputError
from ..core.progress import QUIET, Progress
from .caption_io.thumbnails import picture_digest, thumbnail


class _StemSlot(NamedTuple):
    """Where a picture is remembered, and what is there."""

    stem: str
    path: Path
    exhibit: Exhibit


def write_tables(
    rows: Iterable[Row], folder: str | os.PathLike[str], progress: Progress = QUIET
) -> list[Path]:
    """Adds these rows to the folder, as they come. → their CSV files"""
    with table_folder(Path(folder), progress) as tables:
        for row in rows:
            tables.add(row)
    return list(tables.files)


@contextmanager
def table_folder(path: Path, progress: Progress = QUIET) -> Iterator["TableFolder"]:
    """A folder that cannot be written is refused at once. The pages are written however the block ends."""
    if is_image_name(path.name) and not path.is_dir():
        raise InputError(f"--tables takes the folder to write to, and {path} is the name of a picture.")
    try:
        path.mkdir(parents=True, exist_ok=True)
        for folder in filter(Path.exists, (path, path / STORE)):
            tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = "it is a file" if is_file(path) else error.strerror
        raise InputError(f"Tables cannot be written to {path} ({cause}). Give another folder.") from None
    tables = TableFolder(path, progress)
    try:
        yield tables
    finally:
        tables.write_pages()


class TableFolder:
    """Commands take turns in it, so shards may share one. It keeps the pictures of earlier commands."""

    def __init__(self, path: Path, progress: Progress) -> None:
        self._path, self._home, self._progress = path, path.resolve(), progress
        self._unread: dict[str, Exhibit] = {}
        """Names with no file are on this command's pages only, or a slip would stay for ever."""
        self.files: dict[Path, None] = {}
        """The CSV files of this command's pictures."""
        self.pages: list[Path] = []

    def add(self, row: Row) -> None:
        exhibit = Exhibit(row.image, row.caption, row.reason)
        if (content := picture_digest(row.image)) is None:
            self._unread[row.image] = exhibit
            return
        if isinstance(row, ChartRow):
            exhibit = replace(exhibit, description=row.description, tables=list(map(data_table, row.panels)))
        self.put(replace(exhibit, content=content))

    def adding(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            self.add(row)
            yield row

    def known(self, image: str) -> Exhibit | None:
        """What the folder has of this picture, if that has not changed since."""
        content = picture_digest(image)
        own = self._own_slot(image, content) if content else None
        return replace(own.exhibit, image=image) if own and own.exhibit.content == content else None

    def put(self, exhibit: Exhibit) -> None:
        """Its record is written last. After a kill, its files are known by being what would be written."""
        own = self._own_slot(exhibit.image, exhibit.content)
        webp = (
            content_of(thumbnail_path(own.path)) if own and own.exhibit.content == exhibit.content else None
        )
        webp, size = (webp, own.exhibit.size) if own and webp else thumbnail(exhibit.image)
        with in_turn(self._path / STORE, "capt caption"):
            own = self._own_slot(exhibit.image, exhibit.content)
            if own and any(exhibit.tables) and not own.exhibit.files:  # It now has use for a better stem.
                self._forget(own.path, own.exhibit)
                own = None
            stem, before = (own.stem, own.exhibit) if own else (self._free_stem(exhibit), None)
            path = exhibit_path(self._path, stem)
            old, files = before.files if before else {}, {}
            for panel, table in enumerate(exhibit.tables):
                name = f"{stem}{f'.panel-{panel + 1}' * (len(exhibit.tables) > 1)}.csv"
                if table:
                    files[panel] = self._write_csv(name, as_csv(table), old.get(panel))
            self._withdraw(file for file in old.values() if file.name not in dict(files.values()))
            write_bytes(thumbnail_path(path), webp)
            exhibit = replace(exhibit, files=files, place=self._place(exhibit.image), size=size)
            if exhibit != before:
                write_exhibit(path, exhibit)
        self.files |= dict.fromkeys(self._path / file.name for file in files.values())

    def write_pages(self) -> None:
        with in_turn(self._path / STORE, "capt caption"):
            found = {
                path: each for path in (self._path / STORE).glob("*.json") if (each := read_exhibit(path))
            }
            present = {each.content for each in found.values() if not self._is_gone(each)}
            shown = [Shown(exhibit, None) for exhibit in self._unread.values()]
            for path, exhibit in found.items():
                if exhibit.content in present and self._is_gone(exhibit):  # It is here under its new name.
                    self._forget(path, exhibit)
                else:
                    shown.append(Shown(exhibit, thumbnail_path(path)))
            shown.sort(key=lambda each: (each.exhibit.image, each.exhibit.place))
            self.pages = write_pages(self._path, shown)
        if self.pages and self.pages[0].name != page_name(1):
            self._warn_of(self._path / page_name(1), self.pages[0])

    def _own_slot(self, image: str, content: str | None) -> _StemSlot | None:
        """Also if the picture or the folder has been moved."""
        place, moved = self._place(image), None
        for stem in stems_for(_real(image), place):
            if not (had := read_exhibit(path := exhibit_path(self._path, stem))):
                continue
            if had.place == place:
                return _StemSlot(stem, path, had)
            if self._is_gone(had) and (had.content == content or had.image == image):
                moved = moved or _StemSlot(stem, path, had)
        return moved

    def _free_stem(self, exhibit: Exhibit) -> str:
        """A picture with no table leaves the plain stems to those that have one."""
        *plain, unique = stems_for(_real(exhibit.image), self._place(exhibit.image))
        free = (stem for stem in plain if not read_exhibit(exhibit_path(self._path, stem)))
        return next(free, unique) if any(exhibit.tables) else unique

    def _forget(self, path: Path, exhibit: Exhibit) -> None:
        self._withdraw(exhibit.files.values())
        discard(thumbnail_path(path))
        discard(path)

    def _write_csv(self, name: str, data: bytes, old: CsvFile | None) -> CsvFile:
        digest = digest_of_bytes(data)
        if old and old.digest == digest and (self._path / old.name).exists():
            return old  # with any corrections that have been made in it
        ours = {digest, old and old.digest}
        path = free_path(self._path / name, lambda found: digest_of_bytes(found) in ours)
        if path.name != name:
            self._warn_of(self._path / name, path)
        write_bytes(path, data)
        return CsvFile(path.name, digest)

    def _withdraw(self, files: Iterable[CsvFile]) -> None:
        for name, digest in files:
            if digest_of_bytes(content_of(path := self._path / Path(name).name) or b"") == digest:
                discard(path)

    def _warn_of(self, theirs: Path, ours: Path) -> None:
        self._progress.warn(f"{theirs} is not capt's, or has been edited. It stays, and capt writes {ours}.")

    def _place(self, image: str) -> str:
        return os.path.relpath(_real(image), self._home)

    def _is_gone(self, exhibit: Exhibit) -> bool:
        return not is_file(self._home / exhibit.place)


def _real(image: str) -> Path:
    """As for `--out`, two links to one file are two pictures."""
    return Path(image).parent.resolve() / Path(image).name
