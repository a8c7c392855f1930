"""Marks the commands whose processes, under `torchrun` or `srun`, train one model between them."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

import typer

from ..stages.training.distributed import run_distributed

P = ParamSpec("P")


def data_parallel(command: Callable[P, None]) -> Callable[P, None]:
    @wraps(command)
    def wrapper(*arguments: P.args, **flags: P.kwargs) -> None:
        if exit_code := run_distributed(lambda: command(*arguments, **flags), sys.argv[1:]):
            raise typer.Exit(exit_code)

    return wrapper
