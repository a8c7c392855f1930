"""Which picture a row of `caption --out` is about, from any working directory and after any move."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from ...artifacts.caption_record import Seen
from ...artifacts.image_folder import is_file
from ...artifacts.limits import FILE_BYTES
from ...artifacts.storage.hashes import hash_files
from ...artifacts.storage.record import DIGEST_LENGTH


class PicturePlaces:
    """A picture is known by its real folder and its own name: two links to one file are two pictures."""

    def __init__(self, rows: Path, names: Iterable[str], start: str = ".") -> None:
        """The names lead from `start`, which is called the working directory below."""
        self._real, self._from = cache(_real), cache(os.path.relpath)
        self._home, self._cwd = _real(str(rows.parent)), _real(start)
        self._cache = rows.with_name(f".{rows.name}.hashes.json")
        self._contents: dict[str, str | None] = {}
        self.named: dict[str, str] = {}
        """The pictures that the command names, each with the first name that it has there."""
        for name in names:
            self.named.setdefault(self.of(name), name)

    def of(self, name: str, start: str | None = None) -> str:
        folder, file = os.path.split(os.path.join(start or self._cwd, name))  # noqa: PTH118
        return f"{self._real(folder).rstrip('/')}/{file}"

    def name_of(self, picture: str) -> str:
        return picture.removeprefix(f"{self._cwd}/")

    def contents(self, pictures: Iterable[str]) -> dict[str, str | None]:
        """The digests of these and of all asked for before. One that cannot be read has None."""
        new = {picture: None for picture in pictures if picture not in self._contents}
        self._contents.update(new)
        if files := {picture: Path(picture) for picture in new if _is_readable(picture)}:
            self._contents |= hash_files(files, self._cache)
        return self._contents

    def seen(self, picture: str, row: str | None = None) -> Seen:
        """For a row whose name leads to the picture from the present working directory."""
        folder, file = os.path.split(picture)
        place = f"{self._from(folder, self._home)}/{file}"
        return Seen(self._from(self._cwd, self._home), place, self.contents([picture])[picture], row)

    def spelled(self, name: str, seen: Seen) -> str:
        """Where a row's name leads from where it was given."""
        return self.of(name, f"{self._home}/{seen.start}")

    def start_of(self, name: str, picture: str) -> str:
        """The working directory of a row that was found by a guess."""
        starts = (str(folder) for folder in (self._home, *Path(self._home).parents))
        return self._from(next((s for s in starts if self.of(name, s) == picture), self._cwd), self._home)

    def find(self, name: str, seen: Seen | None) -> str:
        """A row's picture. Of those that it may be, one that the command names comes first."""
        if seen is None:
            named = (picture for picture in self._guesses(name) if picture in self.named)
            return next(named, None) or next(filter(is_file, self._guesses(name)), self.of(name))
        spelled = self.spelled(name, seen)
        if spelled in self.named:
            return spelled
        placed, here = self.of(seen.place, self._home), self.of(name)
        if placed in self.named:
            return placed
        # The file may have been moved without its pictures.
        if here in self.named and (not is_file(spelled) or _content(here) == seen.content):
            return here
        return placed if is_file(placed) else spelled

    def _guesses(self, name: str) -> Iterator[str]:
        """For a row that a person wrote, or the first release, which recorded no working directory."""
        yield (here := self.of(name))
        if not name.startswith("/"):
            yield from (self.of(name, str(folder)) for folder in (self._home, *Path(self._home).parents))
            return
        parts = name.split("/")
        for start in range(2, len(parts) - 1):  # The project has been moved, or this is a copy of it.
            moved = self.of("/".join(parts[start:]), self._home)
            if moved in self.named and _content(here) in (None, _content(moved)):
                yield moved


def _real(folder: str) -> str:
    with suppress(ValueError):
        return os.path.realpath(folder)
    return folder


def _content(picture: str) -> str | None:
    """For one picture, since `hash_files` reads its whole cache at each call."""
    if not _is_readable(picture):
        return None
    return hashlib.sha256(Path(picture).read_bytes()).hexdigest()[:DIGEST_LENGTH]


def _is_readable(picture: str) -> bool:
    return is_file(picture) and os.access(picture, os.R_OK) and Path(picture).stat().st_size <= FILE_BYTES
