"""A command for each trainer: its flags, and one call."""

from .distributed import data_parallel
from .options import FILES, HARDWARE, MODEL, Call, Flag, Force, Out, with_settings
from .stage_commands import INIT_FROM, TRAIN_ON, run_and_report
from .time_limit import MaxMinutes


def _training(section: str) -> list[Flag]:
    names = {"epochs": "N", "batch_size": "N", "learning_rate": "RATE"}
    own = [
        Flag(f"--{name.replace('_', '-')}", f"{section}.{name}", metavar) for name, metavar in names.items()
    ]
    micro = Flag("--micro-batch-size", f"{section}.micro_batch_size", remembered=False)
    return [*own, micro, TRAIN_ON, Flag("--seed", "seed"), *HARDWARE, *FILES]


@with_settings(*_training("mil"), INIT_FROM)
@data_parallel
def train_mil_detector(call: Call, out: Out = None, force: Force = False, _: MaxMinutes = None) -> None:
    """Learn the predicates of region pairs from captions alone."""
    run_and_report("train-mil-detector", call, out, force)


@with_settings(
    Flag("--tags", "model.tags", "BLOCK"), Flag("--graph", "model.graph"), *_training("xe"), INIT_FROM
)
@data_parallel
def train_xe(call: Call, out: Out = None, force: Force = False, _: MaxMinutes = None) -> None:
    """Train the captioner by cross-entropy."""
    run_and_report("train-xe", call, out, force)


@with_settings(Flag("--baseline", "scst.baseline", "NAME"), *_training("scst"), MODEL)
@data_parallel
def train_scst(call: Call, out: Out = None, force: Force = False, _: MaxMinutes = None) -> None:
    """Tune the captioner on CIDEr-D, or another reward, by self-critical training."""
    run_and_report("train-scst", call, out, force)
