"""A command under `torchrun` or `srun`: rank 0 alone runs it, and the others join in its training."""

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
from ..engine.context import StageContext

if TYPE_CHECKING:
    from ...core.training.process_group import ProcessGroup

_group: ContextVar["ProcessGroup | None"] = ContextVar("process group", default=None)


def run_distributed(command: Callable[[], object], arguments: Sequence[str] = ()) -> int:
    """Every process calls this, once, with equal `arguments`.

    Rank 0, or a process on its own, calls `command`, and returns 0 or raises. The others return the
    exit code that stands for that.
    """
    if (launched := launch()) is None:
        command()
        return 0
    from ...core.training.distributed import Distributed  # It imports torch.

    group = Distributed(launched)
    given = group.all_gather(list(arguments))
    if not group.is_main:
        with warnings.catch_warnings(action="ignore"):
            return group.follow()
    token, exit_code = _group.set(group), StoppedEarly.exit_code
    try:
        _check_same(given)
        command()
        exit_code = 0
    except Exception as error:
        exit_code = getattr(error, "exit_code", 1)
        raise
    finally:
        _group.reset(token)
        group.dismiss(exit_code)
    return exit_code


def _check_same(given: list[list[str]]) -> None:
    for rank, arguments in enumerate(given):
        if arguments != given[0]:
            raise InputError(
                f"These processes train one model, but process 0 was given `{' '.join(given[0])}` and "
                f"process {rank} `{' '.join(arguments)}`. Give all the same command, or set WORLD_SIZE=1 "
                "for runs that have nothing to do with each other."
            )


def on_all_ranks(
    work: Callable[[StageContext, "ProcessGroup"], list[str]], context: StageContext
) -> list[str]:
    """Has every process do a stage's work, which must be a function at the top of its module."""
    from ...core.hardware import own_random_state
    from ...core.training.process_group import SINGLE_PROCESS

    group = _group.get() or SINGLE_PROCESS
    theirs = replace(context, workspace=replace(context.workspace, _cache={}), progress=SILENT)
    with stop_requests(), own_random_state(), group.jointly(partial(work, theirs)):
        return work(context, group)
