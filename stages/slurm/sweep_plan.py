"""A sweep's jobs: one for each piece of work, in the first cell that needs it. The others link its result."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from ...artifacts.storage.record import digest_of
from ...artifacts.submission import Task
from .. import pipeline
from ..engine.freshness import without_epochs
from ..engine.plan import Plan, stages_before
from ..engine.stage import Stage
from ..score import score
from ..sweep.plan import Sweep
from ..sweep.running import CellStatus
from ..workspace import Workspace
from .plan import Planned, job_for, without_implied


@dataclass(frozen=True)
class _Work:
    """A stage's work, named by its settings and those of all before it, since its inputs do not exist yet."""

    same: str
    akin: str
    """Whatever the dataset and the epochs. Such work may overlap, or turn out to be the same after all."""
    epochs: int


@dataclass(frozen=True)
class _Cell:
    name: str
    workspace: Workspace
    due: list[Stage]
    work: dict[Stage, _Work]


def jobs_of_sweep(sweep: Sweep, statuses: Sequence[CellStatus], chosen: Container[str]) -> list[Planned]:
    """`statuses` are of all the cells, since one that is not `chosen` may have work to give."""
    cells = [_cell(sweep, status) for status in statuses if not status.error]
    done = {work.same for cell in cells for stage, work in cell.work.items() if stage not in cell.due}
    if not (due := [cell for cell in cells if cell.name in chosen and cell.due]):
        return []
    jobs: dict[str, Planned] = {}
    latest: dict[str, str] = {}

    def job_in(cell: _Cell, stage: Stage, own: Mapping[Stage, str]) -> Planned:
        others = {other: jobs[work.same].name for other, work in cell.work.items() if work.same in jobs}
        return job_for(cell.workspace, stage, cell.name, {**others, **own})

    stages = list(pipeline.stages().values())
    shared, last = stages[: stages.index(score)], stages[stages.index(score) :]
    for stage in shared:
        for cell in sorted((c for c in due if stage in c.due), key=lambda cell: cell.work[stage].epochs):
            if (work := cell.work[stage]).same not in done and work.same not in jobs:
                turn = [latest[work.akin]] if work.akin in latest else []
                jobs[work.same] = replace(job_in(cell, stage, {}), follows=turn)
                latest[work.akin] = jobs[work.same].name
    # Each cell scores in a job of its own, which links all that the cell still lacks. Later stages follow it.
    ends = []
    for cell in due:
        own: dict[Stage, str] = {}
        for stage in [stage for stage in last if stage in cell.work]:
            job = job_in(cell, stage, own)
            ends.append(replace(job, needs=list(dict.fromkeys([*job.needs, *own.values()]))))
            own[stage] = job.name
    table = Planned("table", Task("table"), ends[0].resources, follows=[job.name for job in ends])
    return without_implied([*jobs.values(), *ends, table])


def _cell(sweep: Sweep, status: CellStatus) -> _Cell:
    workspace = sweep.workspace(status.cell)
    work: dict[Stage, _Work] = {}
    for stage in [status.stage for status in status.statuses if status.state != "given"]:
        provenance = stage.params(workspace)
        before = [work[earlier] for earlier in stages_before(workspace, stage) if earlier in work]
        same = [stage.name, asdict(provenance), _unrecorded(workspace, stage), [each.same for each in before]]
        akin = [stage.name, asdict(without_epochs(provenance)), [each.akin for each in before]]
        work[stage] = _Work(
            digest_of(same),
            stage.name if stage.output.name == "dataset" else digest_of(akin),
            provenance.settings.get(f"{stage.output.name}.epochs", 0),
        )
    return _Cell(status.cell.name, workspace, Plan(status.statuses, workspace).unsettled(), work)


def _unrecorded(workspace: Workspace, stage: Stage) -> list[str]:
    """What else decides the stage's artifact: the splits that it reads, and files that are not the run's."""
    inputs = stage.inputs(workspace)
    names = {"dataset", "features", *(each.artifact for each in inputs)} - {"model"}
    given = map(workspace.given, sorted(names))
    return [str(each) for each in (*inputs, *given, *stage.unrecorded(workspace))]
