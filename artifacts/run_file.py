"""`run.json`: what a run directory remembers, so that a later command there does not undo an earlier one."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .files import read_json, write_json
from .record import Format, Record, validated

RUN = Format("capt.run", 1, "run")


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
    document = read_json(path)
    Record.read(document, RUN, path)
    return validated(RunFile, document, path)


def write_run_file(run_dir: Path, run: RunFile | None) -> None:
    path = run_dir / "run.json"
    if run is None:
        path.unlink(missing_ok=True)
    elif run != read_run_file(run_dir):
        write_json(path, {"format": RUN.name, "version": RUN.version, **asdict(run)}, indent=2)
