"""Slurm's own commands, and nothing else of it."""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core.cores import CHOSEN
from ...core.errors import CaptError, InputError

_PATIENCE_SECONDS = 120
_NOT_OF_A_JOB = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT")
_ENDED = frozenset(
    {"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED"}
    | {"REVOKED", "TIMEOUT"}
)
_ROW = re.compile(r"<job>(\d+)\|(\S+?)\|(\w+)\|([^\n]*?)<script>(.*?)</job>\n", re.DOTALL)


@dataclass(frozen=True)
class Listed:
    """A job, or one task of an array, that Slurm still knows of."""

    id: str
    shard: int | None
    state: str
    reason: str
    script: Path
    cluster: str | None

    @property
    def active(self) -> bool:
        return self.state not in _ENDED


def sbatch(script: Path, options: Sequence[str]) -> tuple[str, str | None]:
    """→ the job's id, and its cluster if there are several"""
    answer = _call("sbatch", "--parsable", *options, str(script))
    found = re.findall(r"^(\d+)(?:;(\S+))?$", answer, re.MULTILINE)  # Sites add lines of their own.
    if not found:
        raise CaptError(f"sbatch gave no job id, but said {answer.strip()!r}.")
    return found[-1][0], found[-1][1] or None


def squeue(user: int, cluster: str | None) -> list[Listed]:
    """A job is known by its script, which holds even where an id was never heard, or has been used again."""
    options = ["--noheader", "--all", "--array", "--states=all", f"--user={user}"]
    listing = _call("squeue", *_of(cluster), *options, "--format=<job>%F|%K|%T|%r<script>%o</job>")
    return [
        Listed(id, int(shard) if shard.isdecimal() else None, state, reason, Path(script), cluster)
        for id, shard, state, reason, script in _ROW.findall(listing)
    ]


def scancel(ids: Sequence[str], cluster: str | None) -> None:
    _call("scancel", *_of(cluster), *ids)


def _of(cluster: str | None) -> list[str]:
    return [f"--clusters={cluster}"] if cluster else []


def _call(*command: str) -> str:
    # These would filter squeue or scancel, or make a new job take after the one that submits it.
    dropped = ("SQUEUE_", "SCANCEL_", *(["SLURM_", "SRUN_"] if "SLURM_JOB_ID" in os.environ else []))
    env = {k: v for k, v in os.environ.items() if k in _NOT_OF_A_JOB or not k.startswith((*dropped, *CHOSEN))}
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, env=env, timeout=_PATIENCE_SECONDS
        )
    except FileNotFoundError:
        raise InputError(
            f"{command[0]} is not on the PATH. Use a machine with Slurm, or --dry-run, or `capt run`."
        ) from None
    except subprocess.TimeoutExpired:
        raise CaptError(f"{command[0]} gave no answer in {_PATIENCE_SECONDS} seconds.") from None
    if done.returncode:
        said = " ".join(os.fsdecode(done.stderr).replace(f"{command[0]}: error: ", "").split())
        raise CaptError(f"{command[0]} failed: {said.rstrip('.') or f'exit code {done.returncode}'}.")
    return os.fsdecode(done.stdout)
