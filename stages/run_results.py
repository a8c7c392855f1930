"""A run directory where a file of results is expected: it stands for the captions that the run decoded."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..artifacts.run_file import read_run_file
from ..core.errors import InputError, listing
from ..core.progress import SILENT, Progress
from .decode import decode
from .engine.plan import plan
from .workspace import Workspace


def run_at(path: Path, selection: Mapping[str, Any]) -> Workspace | None:
    """`selection` has any `decode.split` or `decode.ids`."""
    is_run = path.is_dir() and read_run_file(path)
    return Workspace.open(None, path, once=selection, progress=SILENT) if is_run else None


def captions_of(run: Workspace, progress: Progress) -> Path:
    if not (path := run.path("captions")).exists():
        chosen = run.settings.decode
        flags = [
            "--run-dir",
            run.run_dir,
            *(["--ids", chosen.ids] if chosen.ids else ["--split", chosen.split]),
        ]
        raise InputError(
            f"{run.run_dir} has no {path.name}. Run `capt decode {shlex.join(map(str, flags))}`."
        )
    with suppress(InputError):
        for first in plan(run, decode.name).due[:1]:
            progress.warn(f"{path} is out of date, since {first.stage.name} is: {listing(first.reasons)}.")
    return path


def check_same_references(runs: Sequence[Workspace]) -> None:
    """Two datasets may give one id to different pictures."""
    first, *others = ({e.name: sorted(e.captions) for e in run.entries(run.selection)} for run in runs)
    for run, own in zip(runs[1:], others, strict=True):
        if unlike := [name for name in own if first.get(name, own[name]) != own[name]]:
            raise InputError(
                f"{runs[0].run_dir} and {run.run_dir} have different references for {listing(unlike)}. "
                "If the ids mean the same pictures, choose the references with --references."
            )
