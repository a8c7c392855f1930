"""Writes a proposal's files and hands them to Slurm: all of its jobs, or none."""

import os
import shutil
from collections.abc import Mapping

from ...artifacts.storage.files import atomic, file_lock
from ...artifacts.submission import Jobs, Submission, Submitted
from ...core.errors import CaptError, StoppedEarly, counted
from ...core.signals import stop_requests
from .client import sbatch, scancel, squeue
from .plan import Planned
from .proposal import Proposal
from .script import dependency, fits_directive, log_of, sbatch_options, script
from .states import check_none_queued


def rehearse(proposal: Proposal) -> Submission:
    """Writes the files where no real submission has its own. This needs no Slurm."""
    submission = Submission.numbered(proposal.directory, "dry-run")
    shutil.rmtree(submission.folder, ignore_errors=True)
    _write(proposal, submission)
    return submission


def submit(proposal: Proposal) -> Submission:
    with file_lock(proposal.directory / "slurm", "capt submit"):
        check_none_queued(proposal.directory)
        submission = Submission.following(proposal.directory)
        _write(proposal, submission)
        jobs: list[Submitted] = []
        # A signal must not come between a job's acceptance and our hearing of it, nor cut the undoing short.
        with stop_requests() as stop:
            try:
                for job in proposal.jobs:
                    jobs.append(_submit(job, submission, {each.name: each.id for each in jobs}))
                    submission.record(Jobs(os.getuid(), jobs))
                    if stop():
                        raise StoppedEarly("Stopped by a signal.")
            except BaseException as error:
                aftermath = _withdraw(submission, jobs)
                if not isinstance(error, CaptError):
                    raise
                raise type(error)(f"{error} {aftermath}") from error
    return submission


def command_line(job: Planned, submission: Submission, ids: Mapping[str, str]) -> list[str]:
    """The options that the job's file cannot hold, or on which it could be overruled."""
    options = sbatch_options(job, submission)
    if any(name.startswith("SBATCH_") for name in os.environ):  # These beat a file, but not a command line.
        return [*dependency(job, ids), *options]
    last = {option.partition("=")[0]: option for option in options}.values()
    return [*dependency(job, ids), *(option for option in last if not fits_directive(option))]


def _write(proposal: Proposal, submission: Submission) -> None:
    submission.freeze(proposal.frozen)
    for job in proposal.jobs:
        with atomic(submission.script(job.name)) as temporary:
            temporary.write_bytes(os.fsencode(script(job, submission)))


def _submit(job: Planned, submission: Submission, ids: Mapping[str, str]) -> Submitted:
    file = submission.script(job.name)
    try:
        id, cluster = sbatch(file, command_line(job, submission, ids))
    except CaptError as error:
        raise type(error)(f"{file} was not submitted. {error}") from None
    logs = [str(log_of(job, submission, id, shard)) for shard in range(job.task.shards)]
    return Submitted(job.name, id, cluster, job.task, logs)


def _withdraw(submission: Submission, jobs: list[Submitted]) -> str:
    """Cancels the jobs, and returns a sentence that says how that went."""
    known = [(job.id, job.cluster) for job in jobs]
    doubt = ""
    try:  # A controller under load may take a job and yet fail to say so.
        for cluster in {job.cluster for job in jobs} or {None}:
            rows = squeue(os.getuid(), cluster)
            known += [(row.id, cluster) for row in rows if row.script.parent == submission.folder]
    except CaptError:
        doubt = " Slurm could not be asked whether it has more: look at squeue."
    known = list(dict.fromkeys(known))[::-1]  # The last first, so that none starts when another ends.
    try:
        for cluster in {cluster for _, cluster in known}:
            scancel([id for id, where in known if where == cluster], cluster)
    except CaptError as error:
        return f"Then {error} Run: scancel {' '.join(id for id, _ in known)}"
    done = f"Cancelled the {counted(len(known), 'job')} that Slurm had." if known else "No job is queued."
    return done + doubt
