"""Which jobs a run needs, and what each waits for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...artifacts.submission import Task
from ..engine.plan import stages_before
from ..engine.stage import Stage
from ..settings.slurm import Resources
from ..workspace import Workspace
from .resources import resources_of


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
