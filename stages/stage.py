"""What surrounds every stage: checked inputs, freshness, the guard on expensive work, and a lock."""

import re
from collections.abc import Callable
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import Protocol

from ..artifacts.files import sole_writer
from ..core.errors import CaptError, InputError, listing
from ..core.progress import QUIET, Progress
from .catalog import STAGES, Stage, wanted_origin
from .consistency import check_inputs
from .destination import check_destination
from .freshness import Verdict, assess
from .job import Job, Outcome
from .usage import measured
from .workspace import Workspace

Work = Callable[[Job], list[str]]

_WORK: dict[str, Work] = {}
_OUT_OF_MEMORY = re.compile("out of memory|can't allocate memory|not enough memory|bad_alloc", re.IGNORECASE)


class StageFunction(Protocol):
    def __call__(
        self,
        workspace: Workspace,
        *,
        out: Path | None = None,
        force: bool = False,
        progress: Progress = QUIET,
    ) -> Outcome: ...


def stage(name: str) -> Callable[[Work], StageFunction]:
    """Turns a stage's own work, which returns lines of summary, into the function that callers use."""

    def decorate(work: Work) -> StageFunction:
        _WORK[name] = work

        def function(
            workspace: Workspace, *, out: Path | None = None, force: bool = False, progress: Progress = QUIET
        ) -> Outcome:
            return run_stage(name, workspace, out=out, force=force, progress=progress)

        function.__name__ = function.__qualname__ = work.__name__
        return function

    return decorate


def run_stage(
    name: str,
    workspace: Workspace,
    *,
    out: Path | None = None,
    force: bool = False,
    progress: Progress = QUIET,
) -> Outcome:
    """Makes the stage's artifact unless it is fresh. `force` replaces a checkpoint, or redoes fresh work."""
    stage = STAGES[name]
    usual, workspace = workspace.path(stage.output), workspace.writing(stage.output, out)
    path = workspace.path(stage.output)
    check_inputs(workspace, stage)
    verdict = assess(workspace, stage)
    # What goes elsewhere is no part of the run, so its settings are not the run's either.
    remembering = nullcontext() if path.resolve() != usual.resolve() else workspace.remembering()
    if not verdict.due and not force:
        with remembering:
            return Outcome(name, path, ran=False, summary=verdict.reasons)

    check_destination(workspace, stage)
    with sole_writer(path, f"capt {name}"):
        if verdict.destroys and not force:
            raise refusal(workspace, [verdict])
        job = Job(workspace, path, wanted_origin(workspace, stage), progress, afresh=not verdict.due)
        with remembering, measured(name, workspace.run_dir):
            return Outcome(name, path, ran=True, summary=_work(stage, job))


def _work(stage: Stage, job: Job) -> list[str]:
    import_module(f".{stage.module}", __package__)  # Only now, since most stages import torch.
    try:
        return _WORK[stage.name](job)
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not _OUT_OF_MEMORY.search(str(error)):
            raise
        way_out = f"Lower {stage.memory_setting}" if stage.memory_setting else "Give it more"
        raise CaptError(f"{stage.name} ran out of memory. {way_out}.") from error


def refusal(workspace: Workspace, verdicts: list[Verdict]) -> InputError:
    files = listing(workspace.path(verdict.stage.output) for verdict in verdicts)
    kept = (
        ", which keeps each previous checkpoint" if any(v.stage.kind == "training" for v in verdicts) else ""
    )
    return InputError(
        f"This would replace {files}: {listing(verdicts[0].reasons)}. "
        f"Use another --run-dir, or go ahead with --force{kept}."
    )
