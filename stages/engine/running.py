"""What surrounds every stage: checked inputs, freshness, the guard on expensive work, and a lock."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from ...artifacts.checkpoints import read_state_head, state_path
from ...artifacts.storage.files import file_lock
from ...artifacts.storage.shards import ShardSet
from ...core.errors import CaptError, InputError
from ...core.progress import Progress
from ...core.shard import Shard
from ...core.signals import unless_late
from ..workspace import Workspace
from . import sharding
from .consistency import check_inputs
from .context import Outcome, StageContext
from .destination import check_destination, names_output
from .freshness import StageStatus, assess, open_shards
from .plan import refusal, why_stale
from .stage import Stage
from .usage import measured

_OUT_OF_MEMORY = re.compile("out of memory|can't allocate memory|not enough memory|bad_alloc", re.IGNORECASE)


def run_stage(
    stage: Stage, workspace: Workspace, out: Path | None, force: bool, shard: Shard | None, progress: Progress
) -> Outcome:
    if shard and not stage.sharding:
        raise InputError(f"{stage.name} cannot be divided into shards. Run it once, with none.")
    shard = shard if shard and shard.count > 1 else None
    usual, workspace = stage.path(workspace), workspace.writing(stage.output.name, out)
    path, workspace = stage.path(workspace), replace(workspace, images_only=stage.kind == "extraction")
    if (why := stage.unused(workspace)) and not names_output(workspace, stage):
        return Outcome(stage.name, path, ran=False, summary=[why], state="unused")
    if out:
        check_destination(workspace, stage)  # before anything reads what is there
    check_inputs(workspace, stage)
    # What goes elsewhere is no part of the run, so its settings are not the run's either.
    own = path.resolve() == usual.resolve()
    remembering = workspace.remembering(_leaves_work(workspace, stage, shard)) if own else nullcontext()

    def nothing_to_do(status: StageStatus) -> Outcome:
        with remembering:
            why = why_stale(workspace, stage)
            reasons, state = ([why], "stale") if why else (status.reasons, status.state)
            return Outcome(stage.name, path, ran=False, summary=reasons, state=state)

    if not force and not (status := assess(workspace, stage)).due:
        return nothing_to_do(status)
    check_destination(workspace, stage)
    if stage.ready(workspace, progress):
        check_inputs(workspace, stage)
    with ExitStack() as held:
        entered: StageStatus | ShardSet | bool
        if shard:
            entered = _enter_shard(held, workspace, stage, shard, force)
        else:
            entered = _enter(held, workspace, stage, force)
        if isinstance(entered, StageStatus):
            return nothing_to_do(entered)
        afresh = entered.terms.afresh if isinstance(entered, ShardSet) else entered
        context = StageContext(workspace, path, stage.provenance(workspace), progress, afresh)
        with remembering, measured(stage.name, workspace.run_dir, shard), _explaining_memory(stage):
            if shard and isinstance(entered, ShardSet):
                summary, whole = sharding.run_one(stage, context, entered, shard)
                return Outcome(stage.name, path, ran=True, summary=summary, whole=whole)
            summary = sharding.run_all(stage, context) if stage.sharding else stage.work().run(context)
            return Outcome(stage.name, path, ran=True, summary=summary)


def _enter(held: ExitStack, workspace: Workspace, stage: Stage, force: bool) -> StageStatus | bool:
    """Takes the output's lock. → the status if there is nothing to do after all, or else whether afresh"""
    held.enter_context(unless_late())
    held.enter_context(file_lock(stage.path(workspace), f"capt {stage.name}"))
    sharding.check_idle(stage.path(workspace))
    status = assess(workspace, stage)  # again, since the last holder may have finished meanwhile
    return _afresh(workspace, status, force) if status.due or force else status


def _enter_shard(
    held: ExitStack, workspace: Workspace, stage: Stage, shard: Shard, force: bool
) -> StageStatus | ShardSet:
    """Takes the shard's lock. → the status if there is nothing to do after all, or else the shard's set"""
    path, who = stage.path(workspace), f"capt {stage.name} --shard {shard}"
    terms = sharding.terms_of(workspace, stage, shard.count)
    with sharding.entering(path, who):
        if (shards := sharding.set_to_enter(path, terms)) is None:
            status = assess(workspace, stage)  # again, since a set may have been joined meanwhile
            if not status.due and not force:
                return status
            sharding.check_may_begin(path, terms, shard, force)
            shards = ShardSet.begin(path, replace(terms, afresh=_afresh(workspace, status, force)))
        held.enter_context(sharding.working(path, shard, who))
    return shards


def _afresh(workspace: Workspace, status: StageStatus, force: bool) -> bool:
    """Whether to use nothing that is there. It refuses if that destroys expensive work unasked."""
    if status.destroys and not force:
        raise refusal(workspace, [status])
    return status.revised or not status.due


def _leaves_work(workspace: Workspace, stage: Stage, shard: Shard | None) -> Callable[[], object]:
    """→ whether, after a failure, there is work that goes on only with this command's settings"""
    if stage.kind != "training":
        return lambda: open_shards(workspace, stage) if shard else None
    state = state_path(stage.path(workspace))
    before = read_state_head(state)
    return lambda: read_state_head(state) != before


@contextmanager
def _explaining_memory(stage: Stage) -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not _OUT_OF_MEMORY.search(str(error)):
            raise
        way_out = f"Lower {stage.memory_setting}" if stage.memory_setting else "Give it more"
        raise CaptError(f"{stage.name} ran out of memory. {way_out}.") from error
