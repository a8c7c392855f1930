"""`caption --out`: rows go to a file as they come, and the same command goes on where it was stopped."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from ..artifacts.caption_rows import ROWS, Row, appending, keep_finished
from ..artifacts.files import previous, read_json, sole_writer, write_json
from ..artifacts.image_folder import is_image_name
from ..artifacts.record import Origin, Record
from ..core.errors import InputError, listing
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


def check_name(path: Path) -> None:
    if path.is_dir() or (path.exists() and not path.is_file()):
        raise InputError(
            f"{path} is not an ordinary file, so a job could not go on from it. Give another name."
        )
    if path.suffix.lower() in _OTHER_SUFFIXES or is_image_name(path.name):
        raise InputError(f"{path} would hold text or JSON Lines. Give a name that ends in .txt or .jsonl.")


@contextmanager
def row_file(path: Path, origin: Origin, as_json: bool, force: bool) -> Iterator[RowFile]:
    """`origin` is what shapes the rows. Those of another origin are never added to."""
    check_name(path)
    as_json = as_json or path.suffix.lower() in _JSON_SUFFIXES
    origin = Origin(origin.settings | {"--json": as_json}, origin.inputs)
    beside = path.with_name(f"{path.name}.record.json")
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


def _check_continues(path: Path, beside: Path, origin: Origin) -> None:
    changed = [f"it has no {beside.name} beside it"]
    with suppress(InputError):
        changed = differences(Record.read(read_json(beside), ROWS, beside).origin, origin)
    if changed:
        raise InputError(
            f"{path} is not this job's to go on with: {listing(changed)}. Give another --out, or start "
            f"over with --force, which keeps it as {previous(path).name}."
        )
