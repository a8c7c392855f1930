"""How many cores this process may use, and how its threads wait for one another. Nothing here needs torch."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

CHOSEN: set[str] = set()
"""The environment variables that were set for this machine, and that a job on another must not inherit."""

_PROC, _CGROUPS = Path("/proc"), Path("/sys/fs/cgroup")
_SPARE = 0.5
"""A share of a core that other programs may take of those that the threads need."""


def _allowed() -> set[int]:
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))


def usable_cores() -> int:
    """Those that `taskset`, Slurm and a container's quota allow, which may be few of the machine's."""
    of_slurm = os.environ.get("SLURM_CPUS_PER_TASK", "")
    return max(min(len(_allowed()), *_quotas(), int(of_slurm) if of_slurm.isdecimal() else 1 << 30), 1)


def _quotas() -> Iterator[int]:
    """Of this process's control group and of those above it, in either version of Linux's interface."""
    with suppress(OSError, ValueError):
        for line in (_PROC / "self/cgroup").read_text().splitlines():
            _, kinds, name = line.split(":", 2)
            if not kinds or "cpu" in kinds.split(","):
                files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if kinds else ["cpu.max"]
                for group in (own := Path(name.lstrip("/")), *own.parents):
                    with suppress(OSError, ValueError):  # One with no limit says "max", or -1.
                        said = " ".join((_CGROUPS / kinds / group / file).read_text() for file in files)
                        quota, period = map(int, said.split())
                        yield from [math.ceil(quota / period)] * (quota > 0)


def _busy_seconds() -> float:
    """That other programs have had on the allowed cores. Only Linux says."""
    with suppress(OSError):
        names = {f"cpu{number}" for number in _allowed()}
        rows = [row for row in map(str.split, (_PROC / "stat").read_text().splitlines()) if row[0] in names]
        return (
            sum(int(ticks) for row in rows for ticks in row[1:4]) / os.sysconf("SC_CLK_TCK")
            - time.process_time()
        )
    return 0.0


@contextmanager
def fitting_threads() -> Iterator[None]:
    """Sets OpenMP's defaults for the whole process, so torch must be imported after the block.

    Its threads spin while they wait, which is fastest on cores of their own, and beside another program is
    several times slower than one thread. So if the block sees one at work, they will sleep. No result depends
    on that, as it would on fewer threads.
    """
    busy, started = _busy_seconds(), time.monotonic()
    yield
    others = (_busy_seconds() - busy) / max(time.monotonic() - started, 0.1)
    cores, asked = usable_cores(), os.environ.get("OMP_NUM_THREADS", "")
    wanted = {"OMP_NUM_THREADS": str(cores)} if cores < len(_allowed()) else {}
    if (int(asked) if asked.isdecimal() else cores) + others > len(_allowed()) + _SPARE:
        wanted["OMP_WAIT_POLICY"] = "passive"
    for name in wanted.keys() - os.environ.keys():
        os.environ[name] = wanted[name]
        CHOSEN.add(name)
