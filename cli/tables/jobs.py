"""What `capt status` shows of Slurm's jobs."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from ...stages.slurm.states import JobState
from ..terminal import table


def show_jobs(jobs: Sequence[JobState]) -> None:
    """Neighbouring tasks of an array that fare alike share a line, which names the first one's log."""
    rows = []
    for (name, state, reason), alike in groupby(jobs, lambda job: (job.name, job.state, job.reason)):
        first, *others = alike
        id = f"{first.id.partition('_')[0]}_[{first.shard}-{others[-1].shard}]" if others else first.id
        rows.append((id, name, f"{state} ({reason})" if reason else state, near(Path(first.log))))
    table([("job", "name", "state", "log"), *rows])


def near(path: Path) -> Path:
    """From the working directory, if it lies beneath that."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
