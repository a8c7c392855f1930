"""`caption --out`: rows go to a file as they come, and the same command goes on where it was stopped."""

import glob
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from ..artifacts.caption_rows import ROWS, Row, appending, keep_finished
from ..artifacts.files import read_json, sole_writer, write_json
from ..artifacts.guard import previous
from ..artifacts.image_folder import is_image_name
from ..artifacts.record import Origin, Record
from ..core.errors import InputError, StoppedEarly, listing
from ..core.progress import Progress
from ..core.shard import Shard
from ..core.signals import OUT_OF_TIME, Stop
from .freshness import differences

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_OTHER_SUFFIXES = (".csv", ".xls", ".xlsx", ".h5")


@dataclass
class RowFile:
    add: Callable[[Row], None]
    _done: Counter[str]
    _changed: list[str]
    skipped: int = 0

    def still_to_do(self, names: Iterable[str]) -> list[str]:
        """With any changed image that has lost its row, even if this command does not name it."""
        wanted = []
        for name in names:
            if self._done[name]:
                self._done[name] -= 1
                self.skipped += 1
            else:
                wanted.append(name)
        unnamed, self._changed = Counter(self._changed) - Counter(wanted), []
        return [*wanted, *unnamed.elements()]

    def add_all(self, rows: Iterable[Row], count: int, progress: Progress) -> Counter[str]:
        """→ how many had each status. Every row is kept as it comes, so a signal may end this anywhere."""
        statuses, stop = Counter[str](), Stop()
        with progress.task("caption", self.skipped + count, "images", self.skipped) as advance:
            for row in rows:
                # An error is done again next time, so it is no progress.
                if row.status != "error" and stop():
                    raise StoppedEarly(OUT_OF_TIME)
                self.add(row)
                if row.status == "error":
                    progress.warn(f"{row.image} has no caption: {row.reason}.")
                statuses[row.status] += 1
                advance(1)
        return statuses


def check_name(path: Path) -> None:
    if path.is_dir() or (path.exists() and not path.is_file()):
        raise InputError(
            f"{path} is not an ordinary file, so a job could not go on from it. Give another name."
        )
    if path.suffix.lower() in _OTHER_SUFFIXES or is_image_name(path.name):
        raise InputError(f"{path} would hold text or JSON Lines. Give a name that ends in .txt or .jsonl.")


def shard_path(path: Path, shard: Shard | None) -> Path:
    """Each shard appends to a file of its own: `rows.jsonl` becomes `rows-2-of-4.jsonl`.

    Files of another number of shards are refused, since joining the lot would repeat images.
    """
    if shard is None:
        return path
    check_name(path)
    pattern = re.compile(rf"{re.escape(path.stem)}-\d+-of-(\d+){re.escape(path.suffix)}")
    files = sorted(path.parent.glob(f"{glob.escape(path.stem)}-*-of-*"))
    if others := [f for f in files if (found := pattern.fullmatch(f.name)) and int(found[1]) != shard.count]:
        raise InputError(
            f"Shard {shard} does not belong with {listing(others, 3)}, from another number of shards. "
            "Use that number, or give another --out."
        )
    return _of_shard(path, shard)


def _of_shard(path: Path, shard: Shard) -> Path:
    return path.with_name(f"{path.stem}-{shard.name}{path.suffix}")


def _record_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.record.json")


@contextmanager
def row_file(
    out: Path, origin: Origin, as_json: bool, force: bool, shard: Shard | None = None
) -> Iterator[RowFile]:
    """`origin` is what shapes the rows. Those of another origin are never added to."""
    path = shard_path(out, shard)
    check_name(path)
    as_json = as_json or path.suffix.lower() in _JSON_SUFFIXES
    origin = Origin(origin.settings | {"--json": as_json}, origin.inputs)
    beside = _record_path(path)
    if shard and not force:
        _check_siblings(out, shard, origin)
    with sole_writer(path, "capt caption"):
        done, changed = Counter[str](), list[str]()
        if path.exists() and path.stat().st_size:
            if force:
                path.replace(previous(path))
            else:
                _check_continues(path, beside, origin)
                done, changed = keep_finished(path, as_json)
        write_json(beside, asdict(Record.of(ROWS, origin, "")), indent=2)
        with appending(path, as_json) as add:
            yield RowFile(add, done, changed)


def _check_siblings(out: Path, shard: Shard, origin: Origin) -> None:
    for index in set(range(shard.count)) - {shard.index}:
        path, changed = _of_shard(out, Shard(index, shard.count)), []
        with suppress(InputError):
            record = Record.read(read_json(_record_path(path)), ROWS, path)
            changed = differences(record.origin, origin) if path.exists() else []
        if changed:
            raise InputError(
                f"Shard {shard} does not belong with {path}: {listing(changed)}. Give another --out, or "
                "start every shard over with --force."
            )


def _check_continues(path: Path, beside: Path, origin: Origin) -> None:
    changed = [f"it has no {beside.name} beside it"]
    with suppress(InputError):
        changed = differences(Record.read(read_json(beside), ROWS, beside).origin, origin)
    if changed:
        raise InputError(
            f"{path} is not this job's to go on with: {listing(changed)}. Give another --out, or start "
            f"over with --force, which keeps it as {previous(path).name}."
        )
