"""`capt submit`, and the same for a sweep."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Annotated

import typer

from ...core.errors import InputError, counted, listing
from ...stages.slurm import submitting
from ...stages.slurm.plan import Planned
from ...stages.slurm.proposal import Proposal, propose_run
from ...stages.slurm.script import quoted
from ...stages.slurm.states import check_none_queued
from ..options import Call, switch, with_settings
from ..tables.jobs import near
from ..terminal import PROGRESS, table, tell
from .pipeline import PIPELINE_FLAGS, AllowReplacing, Until

Check = Annotated[
    bool,
    typer.Option(help="Before submitting, look on this machine for the downloads and inputs of the jobs."),
]


@with_settings(*PIPELINE_FLAGS)
def submit(
    call: Call,
    stage: Until = None,
    dry_run: Annotated[bool, switch("--dry-run", "Write the sbatch files, and submit none.")] = False,
    force: AllowReplacing = False,
    check: Check = True,
) -> None:
    """Run whatever is out of date as Slurm jobs. For a sweep: capt sweep --submit."""
    if stage == "sweep":
        raise InputError(
            "A sweep has flags of its own. Add --submit to its command: capt sweep FILE --submit."
        )
    workspace = call.workspace()
    hand_in(propose_run(workspace, call.once, stage, force), dry_run, check, workspace.remembering())


def hand_in(
    proposal: Proposal, dry_run: bool, check: bool, remembering: AbstractContextManager[None] | None = None
) -> None:
    if not proposal.jobs:
        tell("Everything is up to date.")
        return
    checks: list[Callable[[], None]] = [proposal.guard, *([partial(_check, proposal)] if check else [])]
    if dry_run:
        folder = submitting.rehearse(proposal).folder
        table((job.name, _resources(job), _after(job)) for job in proposal.jobs)
        for each in checks:
            try:
                each()
            except InputError as error:
                PROGRESS.warn(f"This would be refused: {error}")
        tell(f"{counted(len(proposal.jobs), 'job')} would be submitted. Their files are in {near(folder)}.")
        return
    check_none_queued(proposal.directory)  # first, since the jobs' unfinished work would fail other checks
    for each in checks:
        each()
    with remembering or nullcontext():
        submission = submitting.submit(proposal)
    jobs = zip(submission.jobs().jobs, proposal.jobs, strict=True)
    table((job.id, job.name, _resources(planned), _after(planned)) for job, planned in jobs)
    tell(
        f"Submitted {counted(len(proposal.jobs), 'job')}, with files and logs in {near(submission.folder)}. "
        f"To follow them: capt status --run-dir {quoted(near(proposal.directory))}"
    )


def _check(proposal: Proposal) -> None:
    try:
        proposal.check()
    except InputError as error:
        raise InputError(f"{error} If the jobs will find it all the same, add --no-check.") from None


def _resources(job: Planned) -> str:
    asked = job.resources
    parts = [
        asked.shards > 1 and f"{asked.shards} shards",
        asked.nodes > 1 and f"{asked.nodes} nodes",
        asked.processes != 1 and f"{asked.processes} processes",
        asked.gpus and counted(asked.gpus, "GPU"),
        asked.memory,
        asked.time and f"time {asked.time}",
    ]
    return ", ".join(part for part in parts if isinstance(part, str))


def _after(job: Planned) -> str:
    return f"after {listing(names, 3)}" if (names := [*job.needs, *job.follows]) else ""
