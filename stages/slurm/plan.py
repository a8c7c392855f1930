"""Which jobs a run needs, and what each asks for and waits for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...artifacts.submission import Task
from ...core.errors import InputError
from ..engine.plan import stages_before
from ..engine.stage import Stage
from ..settings.slurm import Resources, SlurmSettings, seconds_in
from ..workspace import Workspace

_USUAL_WARNING = 300


@dataclass(frozen=True)
class Planned:
    name: str
    task: Task
    resources: Resources
    needs: list[str] = field(default_factory=list)
    """The jobs that must succeed first."""
    follows: list[str] = field(default_factory=list)
    """Those that must end first, well or not."""


def jobs_of_run(workspace: Workspace, stages: Sequence[Stage]) -> list[Planned]:
    names = {stage: stage.name for stage in stages}
    return without_implied(job_for(workspace, stage, None, names) for stage in stages)


def job_for(workspace: Workspace, stage: Stage, cell: str | None, others: Mapping[Stage, str]) -> Planned:
    """`others` are the names of the jobs that make other stages' artifacts."""
    resources = resources_of(stage, workspace.settings.slurm)
    needs = [others[earlier] for earlier in stages_before(workspace, stage) if earlier in others]
    name = f"{cell.replace('/', '.')}.{stage.name}" if cell else stage.name
    return Planned(name, Task(stage.name, cell, resources.shards), resources, needs)


def without_implied(jobs: Iterable[Planned]) -> list[Planned]:
    """A job need not wait for what another of its needs has waited for."""
    behind: dict[str, set[str]] = {}
    shortened = []
    for job in jobs:
        implied = set[str]().union(*(behind[name] for name in job.needs))
        behind[job.name] = implied | set(job.needs)
        shortened.append(replace(job, needs=[name for name in job.needs if name not in implied]))
    return shortened


def resources_of(stage: Stage, slurm: SlurmSettings) -> Resources:
    """Its own table, over as much of [slurm] as it can use, with `processes` and `warning` filled in."""
    own = slurm.own(stage.name).model_dump(exclude_unset=True)
    fixed: dict[str, Any] = {} if stage.kind == "training" else {"nodes": 1, "processes": 1}
    fixed |= {} if stage.sharding else {"shards": 1}
    for key in fixed:
        if own.get(key) not in (1, None):
            cause = "takes no --shard" if key == "shards" else "is one process, since it does not train"
            raise InputError(
                f"slurm.{stage.name}.{key} is {own[key]}, but {stage.name} {cause}. Leave it out."
            )

    common = slurm.model_dump(include=set(Resources.model_fields))
    if stage.kind != "training":
        common["gpus"] = 0 if stage.kind == "cpu" else min(slurm.gpus, 1)
    added = {key: common[key] + own.get(key, []) for key in ("setup", "options")}
    asked = Resources(**common | own | added | fixed)
    processes = asked.processes or max(asked.gpus, 1)
    return asked.model_copy(update={"processes": processes, "warning": _warning(stage, asked)})


def check_gpus(stages: Iterable[Stage], slurm: SlurmSettings, device: str) -> None:
    """A trainer refuses two processes on one GPU, but only once the stages before it have run."""
    for stage in stages:
        asked = resources_of(stage, slurm)
        processes = asked.processes or 1
        need = f"The {processes} processes of {stage.name} on a node need a GPU each"
        if processes > 1 and device.startswith("cuda:"):
            raise InputError(f'{need}, but `device` is "{device}". Set it to "auto" or "cuda".')
        if processes > asked.gpus > 0 and device != "cpu":
            raise InputError(f"{need}, but slurm.gpus is {asked.gpus}. Raise it, or lower slurm.processes.")


def _warning(stage: Stage, asked: Resources) -> int:
    limit = seconds_in(asked.time) if asked.time else 0  # To Slurm, 0 is no limit.
    if not limit:
        return asked.warning or _USUAL_WARNING
    if asked.warning and asked.warning >= limit:
        raise InputError(
            f"{stage.name} would be stopped as it starts: slurm.warning is {asked.warning} seconds, and its "
            f"slurm.time is {asked.time}. Raise the time, or lower the warning."
        )
    return asked.warning or max(min(_USUAL_WARNING, limit // 4), 1)
