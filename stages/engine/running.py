"""What surrounds every stage: checked inputs, freshness, the guard on expensive work, and a lock."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Protocol

from ...artifacts.checkpoints import read_state_head, state_path
from ...artifacts.storage.files import file_lock
from ...artifacts.storage.shards import ShardSet
from ...core.errors import CaptError, InputError, listing
from ...core.progress import QUIET, Progress
from ...core.shard import Shard
from ...core.signals import unless_late
from ..workspace import Workspace
from . import sharding
from .catalog import STAGES, Stage, unused_because, wanted_provenance
from .consistency import check_inputs
from .context import Outcome, StageContext
from .destination import check_destination, names_output
from .freshness import StageStatus, assess, open_shards
from .plan import why_stale
from .sharding import Division
from .usage import measured

Work = Callable[[StageContext], list[str]]

_WORK: dict[str, Work] = {}
_DIVISIONS: dict[str, Division] = {}
_OUT_OF_MEMORY = re.compile("out of memory|can't allocate memory|not enough memory|bad_alloc", re.IGNORECASE)


class StageFunction(Protocol):
    def __call__(
        self,
        workspace: Workspace,
        *,
        out: Path | None = None,
        force: bool = False,
        shard: Shard | None = None,
        progress: Progress = QUIET,
    ) -> Outcome: ...


def stage(name: str) -> Callable[[Work], StageFunction]:
    """Turns a stage's own work, which returns lines of summary, into the function that callers use."""

    def decorate(work: Work) -> StageFunction:
        _WORK[name] = work
        return _function(name, work.__name__)

    return decorate


def divided_stage(name: str, share: sharding.Work) -> Callable[[sharding.Join], StageFunction]:
    """The same for a stage that takes `--shard`: each does its `share`, and the decorated function joins."""

    def decorate(join: sharding.Join) -> StageFunction:
        _WORK[name] = _DIVISIONS[name] = Division(name, share, join)
        return _function(name, join.__name__)

    return decorate


def _function(name: str, called: str) -> StageFunction:
    def function(
        workspace: Workspace,
        *,
        out: Path | None = None,
        force: bool = False,
        shard: Shard | None = None,
        progress: Progress = QUIET,
    ) -> Outcome:
        return run_stage(name, workspace, out=out, force=force, shard=shard, progress=progress)

    function.__name__ = function.__qualname__ = called
    return function


def run_stage(
    name: str,
    workspace: Workspace,
    *,
    out: Path | None = None,
    force: bool = False,
    shard: Shard | None = None,
    progress: Progress = QUIET,
) -> Outcome:
    """Makes the stage's artifact unless it is fresh. `force` replaces a checkpoint, or redoes fresh work."""
    stage = STAGES[name]
    if shard and not stage.sharing:
        raise InputError(f"{name} cannot be divided into shards. Run it once, with none.")
    usual, workspace = workspace.path(stage.output), workspace.writing(stage.output, out)
    path, workspace = workspace.path(stage.output), replace(workspace, images_only=stage.kind == "extraction")
    if (why := unused_because(workspace, stage)) and not names_output(workspace, stage):
        return Outcome(name, path, ran=False, summary=[why], state="unused")
    if out:
        check_destination(workspace, stage)  # before anything reads what is there
    check_inputs(workspace, stage)
    # What goes elsewhere is no part of the run, so its settings are not the run's either.
    remembering: AbstractContextManager[None] = nullcontext()
    if path.resolve() == usual.resolve():
        remembering = workspace.remembering(in_use=_leaves_work(workspace, stage, shard))
    if shard and shard.count > 1:
        return _run_shard(workspace, stage, shard, force, progress, remembering)

    def nothing_to_do(status: StageStatus) -> Outcome:
        with remembering:
            if why := why_stale(workspace, stage):
                return Outcome(name, path, ran=False, summary=[why], state="stale")
            return Outcome(name, path, ran=False, summary=status.reasons, state=status.state)

    if not force and not (status := assess(workspace, stage)).due:
        return nothing_to_do(status)
    check_destination(workspace, stage)
    with unless_late(), file_lock(path, f"capt {name}"):
        sharding.check_idle(path)
        status = assess(workspace, stage)  # again, since the last holder may have finished meanwhile
        if not status.due and not force:
            return nothing_to_do(status)
        if status.destroys and not force:
            raise refusal(workspace, [status])
        context = StageContext(
            workspace,
            path,
            wanted_provenance(workspace, stage),
            progress,
            afresh=status.revised or not status.due,
        )
        with remembering, measured(name, workspace.run_dir), _loaded(stage):
            return Outcome(name, path, ran=True, summary=_WORK[name](context))


def _leaves_work(workspace: Workspace, stage: Stage, shard: Shard | None) -> Callable[[], object]:
    """→ whether, after a failure, there is work that goes on only with this command's settings"""
    if stage.kind != "training":
        return lambda: open_shards(workspace, stage) if shard else None
    state = state_path(workspace.path(stage.output))
    before = read_state_head(state)
    return lambda: read_state_head(state) != before


def _run_shard(
    workspace: Workspace,
    stage: Stage,
    shard: Shard,
    force: bool,
    progress: Progress,
    remembering: AbstractContextManager[None],
) -> Outcome:
    path, who = workspace.path(stage.output), f"capt {stage.name} --shard {shard}"

    def nothing_to_do(status: StageStatus) -> Outcome:
        with remembering:
            return Outcome(stage.name, path, ran=False, summary=status.reasons, state=status.state)

    if not force and not open_shards(workspace, stage) and not (status := assess(workspace, stage)).due:
        return nothing_to_do(status)
    check_destination(workspace, stage)
    terms = sharding.terms_of(workspace, stage, shard.count)
    with ExitStack() as stack:
        with sharding.entering(path, who):
            if (shards := sharding.set_to_enter(path, terms)) is None:
                status = assess(workspace, stage)  # again, since a set may have been joined meanwhile
                if not status.due and not force:
                    return nothing_to_do(status)
                sharding.check_may_begin(path, terms, shard, force)
                if status.destroys and not force:
                    raise refusal(workspace, [status])
                shards = ShardSet.begin(path, replace(terms, afresh=status.revised or not status.due))
            stack.enter_context(sharding.working(path, shard, who))
        context = StageContext(
            workspace, path, wanted_provenance(workspace, stage), progress, shards.terms.afresh
        )
        with remembering, measured(stage.name, workspace.run_dir, shard), _loaded(stage):
            summary, whole = _DIVISIONS[stage.name].as_shard(context, shards, shard)
        return Outcome(stage.name, path, ran=True, summary=summary, whole=whole)


@contextmanager
def _loaded(stage: Stage) -> Iterator[None]:
    import_module(f".{stage.module}", __package__)  # Only now, since most stages import torch.
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not _OUT_OF_MEMORY.search(str(error)):
            raise
        way_out = f"Lower {stage.memory_setting}" if stage.memory_setting else "Give it more"
        raise CaptError(f"{stage.name} ran out of memory. {way_out}.") from error


def refusal(workspace: Workspace, statuses: list[StageStatus]) -> InputError:
    files = listing(workspace.path(status.stage.output) for status in statuses)
    kept = (
        ", which keeps each previous checkpoint" if any(v.stage.kind == "training" for v in statuses) else ""
    )
    return InputError(
        f"This would replace {files}: {listing(statuses[0].reasons)}. "
        f"Use another --run-dir, or go ahead with --force{kept}."
    )
