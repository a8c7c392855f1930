"""`run.json`: what a run directory remembers, so that a later command there does not undo an earlier one."""

import errno
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .files import discard, read_json, write_json
from .record import Format, Record, validated
from .turns import in_turn

RUN = Format("capt.run", 1, "run", (".json",))


@dataclass(frozen=True)
class RunFile:
    recipe: str
    recipe_text: str
    """As last used, for when the recipe's file is gone."""
    overrides: dict[str, Any]


def read_run_file(run_dir: Path) -> RunFile | None:
    path = run_dir / "run.json"
    if not path.is_file():
        return None
    try:
        document = read_json(path)
    except OSError as error:
        if error.errno != errno.ESTALE:
            raise
        return read_run_file(run_dir)  # On NFS, another node has replaced it since it was opened.
    Record.read(document, RUN, path)
    return validated(RunFile, document, path)


def change_run_file(run_dir: Path, change: Callable[[RunFile | None], RunFile | None]) -> RunFile | None:
    """Returns what it held before. Stages and shards run side by side, and none may undo another's change."""
    path = run_dir / "run.json"
    if change(before := read_run_file(run_dir)) == before:
        return before  # The directory may be read-only.
    with in_turn(path):
        if (after := change(before := read_run_file(run_dir))) is None:
            discard(path)
        elif after != before:
            write_json(path, {"format": RUN.name, "version": RUN.version, **asdict(after)}, RUN, indent=2)
    return before
