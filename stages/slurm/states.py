"""What has become of the jobs of a run: by Slurm while it remembers them, and then by their own notes."""

import os
import signal
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...artifacts.submission import Submission, Submitted
from ...core.errors import CaptError, InputError, StoppedEarly, counted
from ...core.progress import Progress
from .client import Listed, squeue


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
    jobs = [
        job
        for job in submission.jobs().jobs
        if own or submission.directory / (job.task.cell or "") == directory
    ]
    listed: dict[tuple[Path, str, int | None], Listed] | None = {}
    try:
        listed = {(row.script, row.id, row.shard): row for row in _listed(submission)}
    except CaptError as error:
        progress.warn(f"Slurm cannot tell of the jobs: {str(error).partition('. ')[0].rstrip('.')}.")
        listed = None

    def state(job: Submitted, shard: int | None) -> JobState:
        script, log = submission.script(job.name), job.logs[shard or 0]
        if row := (listed or {}).get((script, job.id, shard)):
            told = row.state, "" if row.reason == "None" else row.reason
        else:
            told = _by_notes(submission.note(job.name, shard, ".exit"), Path(log), gone=listed is not None)
        id = job.id if shard is None else f"{job.id}_{shard}"
        return JobState(job.name, job.task.stage, shard, id, *told, log, str(script))

    return [state(job, n if job.task.shards > 1 else None) for job in jobs for n in range(job.task.shards)]


def _by_notes(exit_file: Path, log: Path, gone: bool) -> tuple[str, str]:
    with suppress(OSError, ValueError):
        code = int(exit_file.read_text())
        if code == 128 + signal.SIGTERM:
            return "CANCELLED", "or out of time"
        state = {0: "COMPLETED", StoppedEarly.exit_code: "STOPPED"}.get(code, "FAILED")
        return state, f"exit code {code}" if code else ""
    if not gone:
        return "UNKNOWN", ""
    return ("KILLED", "") if log.exists() else ("CANCELLED", "never started")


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


def _listed(submission: Submission) -> list[Listed]:
    return [row for source in _sources(submission) for row in squeue(*source)]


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
