"""`run.json`: what a run directory remembers, so that a later command there does not undo an earlier one."""

import errno
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ..core.errors import CaptError, InputError
from .checkpoints import open_captioner
from .storage.files import discard, in_turn, read_json, write_json
from .storage.record import Format, Record, validated
from .storage.relocation import first_folder, place_of, relocated

RUN = Format("capt.run", 2, "run", (".json",))

_NO_PATHS = ("features.detr_model", "slurm.")
"""These may begin with a slash too, but are recorded or passed on as they are spelled."""


@dataclass(frozen=True)
class RunFile:
    recipe: str
    recipe_text: str
    """As last used: for when the recipe's file is gone, or a later release has changed the built-in one."""
    overrides: dict[str, Any]
    defaults: dict[str, Any] = field(default_factory=dict)
    """Those that held when the run began, and that a later release has changed."""


def read_run_file(run_dir: Path) -> RunFile | None:
    """Its paths are those of the project that it is in now."""
    path = run_dir / "run.json"
    if not path.is_file():
        return None
    try:
        document = read_json(path)
    except OSError as error:
        if error.errno != errno.ESTALE:
            raise
        return read_run_file(run_dir)  # On NFS, another node has replaced it since it was opened.
    record, run = Record.read(document, RUN, path), validated(RunFile, document, path)
    if record.version == 1:
        run = replace(run, defaults=_defaults_of_version_1(run_dir, run))
    values = {key: value for key, value in run.overrides.items() if not key.startswith(_NO_PATHS)}
    data = _paths([run.recipe, *(value for key, value in values.items() if key.startswith("data."))])
    written_in = Path(str(document.get("written_in") or first_folder(path, data)))
    now = relocated(_paths([run.recipe, *values.values()]), written_in, run_dir)

    def followed(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(followed, value))
        return str(now[Path(value)]) if _paths([value]) else value

    overrides = run.overrides | {key: followed(value) for key, value in values.items()}
    return replace(run, recipe=followed(run.recipe), overrides=overrides)


def _defaults_of_version_1(run_dir: Path, run: RunFile) -> dict[str, Any]:
    """Captions were cut to 16 words, or to the length of the model that was tuned."""
    with suppress(InputError):
        if run.overrides.get("files.init_from"):
            return {"model.max_length": open_captioner(run_dir / "init.h5").card.codec["max_length"]}
    return {"model.max_length": 16}


def remembered_paths(run_dir: Path) -> list[Path]:
    with suppress(InputError):
        if run := read_run_file(run_dir):
            return _paths([run.recipe, *run.overrides.values()])
    return []


def _paths(values: list[Any]) -> list[Path]:
    flat = [each for value in values for each in (value if isinstance(value, list) else [value])]
    return [Path(value) for value in flat if isinstance(value, str) and value.startswith("/")]


def change_run_file(run_dir: Path, change: Callable[[RunFile | None], RunFile | None]) -> RunFile | None:
    """Returns what it held before. Stages and shards run side by side, and none may undo another's change."""
    path = run_dir / "run.json"
    if change(before := read_run_file(run_dir)) != before:
        return _rewrite(run_dir, change)
    with suppress(CaptError, OSError):  # The directory may be read-only.
        if (
            before
            and (place := read_json(path).get("written_in"))
            and Path(place).resolve() != run_dir.resolve()
        ):
            _rewrite(run_dir, change)
    return before


def _rewrite(run_dir: Path, change: Callable[[RunFile | None], RunFile | None]) -> RunFile | None:
    with in_turn(path := run_dir / "run.json"):
        if (after := change(before := read_run_file(run_dir))) is None:
            discard(path)
        else:
            head = {"format": RUN.name, "version": RUN.version, "written_in": str(place_of(run_dir))}
            write_json(path, head | asdict(after), RUN, indent=2)
    return before
