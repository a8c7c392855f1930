"""Each stage's command, generated from its declaration."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import ParamSpec

import typer

from ..core.shard import Shard
from ..stages.engine.stage import Stage
from ..stages.training.distributed import run_distributed
from .options import Call, Force, MaxMinutes, Out, ShardOption, with_settings
from .terminal import PROGRESS, tell_outcome

P = ParamSpec("P")


def data_parallel(command: Callable[P, None]) -> Callable[P, None]:
    """Marks the commands whose processes, under `torchrun` or `srun`, train one model between them."""

    @wraps(command)
    def wrapper(*arguments: P.args, **flags: P.kwargs) -> None:
        if exit_code := run_distributed(lambda: command(*arguments, **flags), sys.argv[1:]):
            raise typer.Exit(exit_code)

    return wrapper


def command_of(stage: Stage) -> Callable[..., None]:
    def command(
        call: Call, out: Out = None, force: Force = False, shard: ShardOption = None, _: MaxMinutes = None
    ) -> None:
        run_and_tell(stage, call, out, force, shard)

    # Only work that saves as it goes can be divided, or stopped in time.
    trains, signature = stage.kind == "training", inspect.signature(command)
    lacking = [] if stage.sharding else ["shard"] if trains else ["shard", "_"]
    parameters = [each for name, each in signature.parameters.items() if name not in lacking]
    vars(command)["__signature__"] = signature.replace(parameters=parameters)
    return with_settings(*stage.flags)(data_parallel(command) if trains else command)


def run_and_tell(stage: Stage, call: Call, out: Path | None, force: bool, shard: Shard | None) -> None:
    tell_outcome(stage(call.workspace(), out=out, force=force, shard=shard, progress=PROGRESS))
