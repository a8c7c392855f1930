"""What has become of the jobs of a run: by Slurm while it remembers them, and then by their own notes."""

import os
import signal
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ...artifacts.submission import Submission, Submitted
from ...core.errors import CaptError, InputError, StoppedEarly, counted
from ...core.progress import Progress
from .client import squeue

_ENDINGS = {
    0: ("COMPLETED", ""),
    StoppedEarly.exit_code: ("STOPPED", ""),
    128 + signal.SIGTERM: ("CANCELLED", "or out of time"),
}


@dataclass(frozen=True)
class JobState:
    """Of a job, or of one task of an array."""

    name: str
    stage: str
    shard: int | None
    id: str
    state: str
    reason: str
    log: str
    script: str


def job_states(directory: Path, progress: Progress) -> list[JobState]:
    """Of the last submission. A cell of a sweep that has none of its own gets its share of the sweep's."""
    directory = directory.resolve()
    own = Submission.latest(directory)
    if not (submission := own or _of_sweep(directory)):
        return []
    jobs = submission.jobs().jobs
    if not own:
        jobs = [job for job in jobs if submission.directory / (job.task.cell or "") == directory]
    tasks = [(job, n if job.task.shards > 1 else None) for job in jobs for n in range(job.task.shards)]
    noted = [_by_notes(submission, job, shard) for job, shard in tasks]
    if all(each.state == "COMPLETED" for each in noted):
        return noted
    try:
        rows = [row for source in _sources(submission) for row in squeue(*source)]
    except CaptError as error:
        if any(each.state in ("UNKNOWN", "STOPPED") for each in noted):
            progress.warn(f"Slurm cannot tell of the jobs: {str(error).partition('. ')[0].rstrip('.')}.")
        return noted
    listed = {(str(row.script), row.id, row.shard): row for row in rows}

    def with_slurms_word(job: Submitted, known: JobState) -> JobState:
        if row := listed.get((known.script, job.id, known.shard)):
            return replace(known, state=row.state, reason="" if row.reason == "None" else row.reason)
        if known.state != "UNKNOWN":
            return known
        if Path(known.log).exists():
            return replace(known, state="KILLED")
        return replace(known, state="CANCELLED", reason="never started")

    return [with_slurms_word(job, known) for (job, _), known in zip(tasks, noted, strict=True)]


def _by_notes(submission: Submission, job: Submitted, shard: int | None) -> JobState:
    state, reason = "UNKNOWN", ""
    with suppress(OSError, ValueError):
        code = int(submission.note(job.name, shard, ".exit").read_text())
        state, reason = _ENDINGS.get(code, ("FAILED", f"exit code {code}"))
    id, script = job.id if shard is None else f"{job.id}_{shard}", submission.script(job.name)
    return JobState(job.name, job.task.stage, shard, id, state, reason, job.logs[shard or 0], str(script))


def check_none_queued(directory: Path) -> None:
    """Jobs of this directory, of the sweep that it is a cell of, and of its own cells."""
    cells = [folder.parent for folder in directory.glob("*/seed-*/slurm")]
    related = {directory, *cells, *([sweep.directory] if (sweep := _of_sweep(directory)) else [])}
    # A submission that was killed may have left a job that it had no time to record.
    sources: set[tuple[int, str | None]] = {(os.getuid(), None)}
    for submission in filter(None, map(Submission.latest, related)):
        sources |= _sources(submission)
    rows = [row for source in sources for row in squeue(*source)]
    folders = {folder / "slurm" for folder in related}
    if active := [row for row in rows if row.active and row.script.parent.parent in folders]:
        ids = sorted({row.id for row in active}, key=int)
        raise InputError(
            f"{active[0].script.parents[2]} has {counted(len(ids), 'job')} in Slurm's queue. "
            f"Wait until `capt status` shows none, or run: scancel {' '.join(ids)}"
        )


def _sources(submission: Submission) -> set[tuple[int, str | None]]:
    """Whose jobs to ask for, and on which cluster."""
    recorded = submission.jobs()
    return {(recorded.user, job.cluster) for job in recorded.jobs}


def _of_sweep(cell: Path) -> Submission | None:
    sweep = cell.parent.parent
    return Submission.latest(sweep) if cell.name.startswith("seed-") and is_sweep(sweep) else None


def is_sweep(directory: Path) -> bool:
    """Whether a sweep was submitted from it."""
    submission = Submission.latest(directory)
    return submission is not None and any(job.task.cell for job in submission.jobs().jobs)
