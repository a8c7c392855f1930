"""`FILE.shards/`: what the shards of a stage have done towards FILE. It is there until they are joined.

`set.json` says what they are making. Each shard adds closed files of *rows*, a name and a JSON value each,
and its last file says that it has finished. No shard writes a file that another writes.
"""

import errno
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any, TypeVar, cast

from ...core.errors import CaptError, InputError, counted, listing
from ...core.shard import Shard
from .files import discard, in_turn, read_document, read_json, read_lines, write_json, write_text
from .record import Format, NewerFormat, Provenance, digest_of

T = TypeVar("T")

SHARDS = Format("capt.shards", 1, "run")

Rows = Mapping[str, Any]
RowStream = Iterator[tuple[str, Any]]


@dataclass(frozen=True)
class Terms:
    """The first shard to start lays these down for all."""

    stage: str
    count: int
    block: int
    """How many neighbouring images go to one shard."""
    settings: dict[str, Any]
    inputs: dict[str, str | None]
    afresh: bool = False

    @property
    def provenance(self) -> Provenance:
        return Provenance(self.settings, self.inputs)


@dataclass(frozen=True)
class ShardSet:
    out: Path
    terms: Terms

    @classmethod
    def read(cls, out: Path) -> "ShardSet | None":
        path = _folder(out) / "set.json"
        if path.name not in _names(path.parent):
            return None
        try:
            return cls(out, read_document(path, SHARDS, Terms)[0])
        except NewerFormat:
            raise
        except InputError:
            return None  # It was joined just now, or is damaged. Rows without their terms are of no use.
        except OSError as error:
            if error.errno != errno.ESTALE:  # which is how NFS says that it was joined just now
                raise
            return None

    @classmethod
    def begin(cls, out: Path, terms: Terms) -> "ShardSet":
        shards = cls(out, terms)
        shards.remove()
        head = {"format": SHARDS.name, "version": SHARDS.version}
        write_json(shards.folder / "set.json", head | asdict(terms), indent=2)
        return shards

    def remove(self) -> None:
        discard(self.folder)

    @property
    def folder(self) -> Path:
        return _folder(self.out)

    @property
    def count(self) -> int:
        return self.terms.count

    @property
    def shards(self) -> list[Shard]:
        return [Shard(index, self.count) for index in range(self.count)]

    def unfinished(self) -> list[Shard]:
        names = _names(self.folder)
        return [shard for shard in self.shards if self._last(shard).name not in names]

    def has_rows(self) -> bool:
        return any(name.endswith(".jsonl") for name in _names(self.folder))

    def __str__(self) -> str:
        """How far it has come."""
        if not (unfinished := self.unfinished()):
            return f"all {counted(self.count, 'shard')} have finished, but are not joined"
        which = listing(unfinished, 12)
        return f"shards {which} have not finished" if unfinished[1:] else f"shard {which} has not finished"

    def save(self, shard: Shard, rows: Rows, last: bool = False) -> None:
        number = len(self._saved(shard))
        path = self._last(shard) if last else self._numbered(shard, number)
        lines = [json.dumps(row, separators=(",", ":")) for row in rows.items()]
        write_text(path, "".join(f"{line}\n" for line in [self._seal(shard, number, lines), *lines]))

    def rows(self, shard: Shard) -> RowStream:
        """In the order in which they were saved."""
        saved, last = self._saved(shard), self._last(shard)
        for number, path in enumerate([*saved, last] if last.name in _names(self.folder) else saved):
            lines: list[str] = []
            with suppress(InputError):
                lines = read_lines(path)
            if lines[:1] != [self._seal(shard, number, lines[1:])]:
                for file in [last, *self.folder.glob(f"{shard.name}.*")]:
                    discard(file)
                raise CaptError(f"{path} was damaged, or of another set. Run shard {shard} again.")
            yield from map(json.loads, lines[1:])

    def first_word(self, topic: str, value: T) -> T:
        """What the first shard to ask has said of something that is known only once its work has begun."""
        path = self.folder / f"{topic}.json"
        with in_turn(path):
            if path.name not in _names(self.folder):
                write_json(path, value)
            return cast(T, read_json(path))

    def _seal(self, shard: Shard, number: int, lines: list[str]) -> str:
        """A file's first line, which ties its rows to this set and to their place in it."""
        return json.dumps({"digest": digest_of([asdict(self.terms), shard.index, number, lines])})

    def _saved(self, shard: Shard) -> list[Path]:
        names = _names(self.folder)
        return list(takewhile(lambda path: path.name in names, (self._numbered(shard, n) for n in count())))

    def _numbered(self, shard: Shard, number: int) -> Path:
        return self.folder / f"{shard.name}.{number:04}.jsonl"

    def _last(self, shard: Shard) -> Path:
        return self.folder / f"{shard.name}.last.jsonl"


def _folder(out: Path) -> Path:
    return out.with_name(f"{out.name}.shards")


def _names(folder: Path) -> set[str]:
    """An NFS client remembers for a while that a name was absent, but lists a folder afresh."""
    try:
        return {path.name for path in folder.iterdir()}
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ESTALE):
            raise
        return set()
