"""`capt job`: the steps of an sbatch file that `capt submit` wrote."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ...stages.slurm.inside import RunningJob
from ..options import ShardOption
from ..stages import data_parallel
from ..terminal import PROGRESS, tell, tell_outcome
from .report import report_after_run
from .scoring import show_scores
from .sweep import show_table


class JobStep(StrEnum):
    share = "share"
    run = "run"
    stopped = "stopped"


_STEPS = (
    "share: link what other cells of a sweep have made. run: the stage. "
    "stopped: note a stop, and fail if the job gets nowhere."
)


@data_parallel
def job(
    submission: Annotated[Path, typer.Argument(metavar="DIR", help="Such as runs/demo/slurm/1.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="The job's, such as train-xe.")],
    step: Annotated[JobStep, typer.Argument(help=_STEPS)],
    shard: ShardOption = None,
) -> None:
    """Do a step of a submitted job, with its frozen settings. The sbatch files call this."""
    running = RunningJob.enter(submission, name, shard)
    if step is JobStep.share:
        running.share(PROGRESS)
    elif step is JobStep.stopped:
        running.note_stop()
        tell(f"{name} goes back to the queue.")
    elif design := running.frozen.sweep if running.task.stage == "table" else None:
        show_table(running.sweep, {}, design.columns)
    else:
        tell_outcome(outcome := running.run(PROGRESS))
        if outcome.stage == "score" and not running.task.cell:
            show_scores(outcome.path)
            if page := report_after_run(running.workspace):
                tell(f"report: wrote {page}")
