"""A command under `torchrun` or `srun`: the leader alone runs it, and the others join in its training."""

import warnings
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ...core.errors import InputError, StoppedEarly
from ...core.launch import launch
from ...core.progress import SILENT
from ...core.signals import stop_requests
from ..engine.context import Job

if TYPE_CHECKING:
    from ...core.training.process_group import Crew

_crew: ContextVar["Crew | None"] = ContextVar("crew", default=None)


def together(command: Callable[[], object], arguments: Sequence[str] = ()) -> int:
    """Every process calls this, once, with equal `arguments`.

    The leader, or a process on its own, calls `command`, and returns 0 or raises. The others return the
    exit code that stands for that.
    """
    if (launched := launch()) is None:
        command()
        return 0
    from ...core.training.distributed import Distributed  # It imports torch.

    crew = Distributed(launched)
    given = crew.gathered(list(arguments))
    if not crew.leads:
        with warnings.catch_warnings(action="ignore"):
            return crew.follow()
    token, exit_code = _crew.set(crew), StoppedEarly.exit_code
    try:
        _check_same(given)
        command()
        exit_code = 0
    except Exception as error:
        exit_code = getattr(error, "exit_code", 1)
        raise
    finally:
        _crew.reset(token)
        crew.dismiss(exit_code)
    return exit_code


def _check_same(given: list[list[str]]) -> None:
    for rank, arguments in enumerate(given):
        if arguments != given[0]:
            raise InputError(
                f"These processes train one model, but process 0 was given `{' '.join(given[0])}` and "
                f"process {rank} `{' '.join(arguments)}`. Give all the same command, or set WORLD_SIZE=1 "
                "for runs that have nothing to do with each other."
            )


def by_all(work: Callable[[Job, "Crew"], list[str]], job: Job) -> list[str]:
    """Has every process do a stage's work, which must be a function at the top of its module."""
    from ...core.hardware import own_random_state
    from ...core.training.process_group import ALONE

    crew = _crew.get() or ALONE
    theirs = replace(job, workspace=replace(job.workspace, _cache={}), progress=SILENT)
    with stop_requests(), own_random_state(), crew.jointly(partial(work, theirs)):
        return work(job, crew)
