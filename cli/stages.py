"""Each stage's command, generated from its declaration."""

import inspect
from collections.abc import Callable
from pathlib import Path

from ..core.shard import Shard
from ..stages.engine.stage import Stage
from .distributed import data_parallel
from .options import Call, Force, Out, ShardOption, with_settings
from .terminal import PROGRESS, tell_outcome
from .time_limit import MaxMinutes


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
