"""Which of several processes this one is, by what `torchrun` or `srun` put in the environment."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass

from .errors import InputError

_OF_SLURM = ("SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_NUM_TASKS")
_OF_TORCHRUN = ("RANK", "LOCAL_RANK", "WORLD_SIZE")
_PORTS = range(20_000, 30_000)
"""Below those that Linux hands out by itself."""


@dataclass(frozen=True)
class Launch:
    rank: int
    """Among all the processes. The one of rank 0 leads."""
    local_rank: int
    """Among those of this node."""
    size: int
    host: str
    port: int
    """Where they meet."""


def launch(environment: Mapping[str, str] = os.environ) -> Launch | None:
    """None for a process that is on its own."""
    # A batch script has SLURM_PROCID and SLURM_NTASKS too, but only the tasks of a step have the step's size.
    by_slurm = "RANK" not in environment and environment.get("WORLD_SIZE") != "1"
    if by_slurm and "SLURM_PTY_PORT" in environment:  # the one shell of `srun --pty`
        return None
    rank, local_rank, size = _OF_SLURM if by_slurm else _OF_TORCHRUN

    def text(name: str) -> str:
        if not environment.get(name):
            raise InputError(f"{size} asks for several processes, but {name} is not set. Set it too.")
        return environment[name]

    def number(name: str, limit: int = 2**32) -> int:
        if not (text(name).isdecimal() and int(text(name)) < limit):
            raise InputError(f'{name} is "{text(name)}". Set it to a whole number below {limit:,}.')
        return int(text(name))

    if not environment.get(size) or (count := number(size)) < 2:
        return None
    if by_slurm and "MASTER_ADDR" not in environment:
        host = first_host(text("SLURM_STEP_NODELIST"))
    else:
        host = text("MASTER_ADDR")
    if by_slurm and "MASTER_PORT" not in environment:
        # Jobs that share a node have numbers close together, and so have the steps of one job.
        port = _PORTS[(number("SLURM_JOB_ID") + 997 * number("SLURM_STEP_ID")) % len(_PORTS)]
    else:
        port = number("MASTER_PORT", 2**16)
    return Launch(number(rank, count), number(local_rank), count, host, port)


def first_host(nodes: str) -> str:
    """Of a list as Slurm writes it: "gpu[07-09,12],cpu3" begins with "gpu07"."""
    return re.sub(r"\[(\w+)[^\]]*\]", r"\1", nodes).partition(",")[0]
