"""All that a submission would be, worked out on the login node before anything is written."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...artifacts.submission import Frozen
from ...artifacts.sweep_file import SweepFile
from ...core.errors import InputError
from ...core.shard import Shard
from .. import fetch
from ..engine.freshness import open_shards
from ..engine.plan import Plan, plan
from ..engine.sharding import check_may_begin, set_to_enter, terms_of
from ..engine.stage import Stage
from ..sweep.plan import Sweep, SweepCell
from ..sweep.running import check_nothing_is_lost, status_of
from ..workspace import Workspace
from .consent import consent
from .plan import Planned, check_gpus, jobs_of_run
from .sweep_plan import jobs_of_sweep


@dataclass(frozen=True)
class Proposal:
    directory: Path
    frozen: Frozen
    jobs: list[Planned]
    guard: Callable[[], None]
    """Refuses to replace expensive work unasked."""
    check: Callable[[], None]
    """Refuses what a job would fail on after hours in the queue: a download, input or GPU that it lacks."""


def propose_run(
    workspace: Workspace, once: Mapping[str, Any], until: str | None = None, force: bool = False
) -> Proposal:
    """`once` are the settings that the workspace was opened with, and that its run will not remember."""
    planned = plan(workspace, until)
    stages = planned.unsettled()
    jobs = jobs_of_run(workspace, stages)
    frozen = Frozen(
        str(Path.cwd()),
        workspace.recipe.source,
        workspace.recipe.text,
        workspace.overrides,
        {**once, **_models_by_file(workspace)},
        tasks={job.name: job.task for job in jobs},
        replaceable=consent(None, workspace, stages) if force else {},
    )

    def guard() -> None:
        planned.check_forced(force)
        if not force:
            for stage, job in zip(stages, jobs, strict=True):
                _check_shards(workspace, stage, job.task.shards)

    def check() -> None:
        _check_needs([(workspace, stages)])
        planned.preflight()

    return Proposal(workspace.run_dir.resolve(), frozen, jobs, guard, check)


def propose_sweep(
    sweep: Sweep, design: SweepFile, chosen: Sequence[SweepCell], source_runs: Sequence[Path], force: bool
) -> Proposal:
    statuses = [status_of(sweep, cell) for cell in sweep.cells()]
    due = [status for status in statuses if status.cell in chosen and not status.finished]
    needs: dict[str, tuple[Workspace, list[Stage]]] = {}
    replaceable: dict[str, list[str]] = {}
    for status in due:
        name, workspace = status.cell.name, sweep.workspace(status.cell)
        if status.error:
            raise InputError(f"In the cell {name}: {status.error}")
        needs[name] = workspace, Plan(status.statuses, workspace).unsettled()
        replaceable |= consent(name, *needs[name]) if force else {}
    jobs = jobs_of_sweep(sweep, statuses, needs)
    frozen = Frozen(
        str(Path.cwd()),
        sweep.recipe.source,
        sweep.recipe.text,
        once=sweep.once,
        sweep=design,
        donors=list(map(str, source_runs)),
        tasks={job.name: job.task for job in jobs},
        replaceable=replaceable,
    )

    def guard() -> None:
        if not force:
            check_nothing_is_lost(sweep, due)

    def check() -> None:
        _check_needs(needs.values())
        for status in {status.cell.row.name: status for status in due}.values():  # Seeds are alike.
            plan(sweep.workspace(status.cell)).preflight()

    return Proposal(sweep.directory.resolve(), frozen, jobs, guard, check)


def _models_by_file(workspace: Workspace) -> dict[str, Any]:
    """Which model a run directory stands for depends on its pipeline file, which may yet be edited."""
    files, chosen = workspace.settings.files, dict[str, Any]()
    if files.model:
        chosen["files.model"] = list(map(str, workspace.model_paths()))
    if files.init_from:
        chosen["files.init_from"] = str(workspace.models_at(files.init_from)[0])
    return chosen


def _check_shards(workspace: Workspace, stage: Stage, count: int) -> None:
    if count > 1 and (begun := open_shards(workspace, stage)):
        terms = terms_of(workspace, stage, count)
        if not set_to_enter(begun.out, terms):
            try:
                check_may_begin(begun.out, terms, Shard(0, count), force=False)
            except InputError as error:
                if begun.count == count:
                    raise
                raise InputError(f"{error} They had slurm.{stage.name}.shards={begun.count}.") from None


def _check_needs(runs: Collection[tuple[Workspace, Sequence[Stage]]]) -> None:
    for workspace, stages in runs:
        check_gpus(stages, workspace.settings.slurm, workspace.settings.device)
    downloads = {each.name: each for workspace, stages in runs for each in fetch.needed(workspace, stages)}
    for download in downloads.values():
        download.find()
