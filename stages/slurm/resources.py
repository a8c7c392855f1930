"""What one stage's job asks for: its own table, over as much of [slurm] as it has a use for."""

from collections.abc import Iterable
from typing import Any

from ...core.errors import InputError
from ..engine.stage import Stage
from ..settings.slurm import Resources, SlurmSettings, seconds_in

_USUAL_WARNING = 300


def resources_of(stage: Stage, slurm: SlurmSettings) -> Resources:
    """With `processes` and `warning` filled in."""
    own = slurm.own(stage.name).model_dump(exclude_unset=True)
    fixed: dict[str, Any] = {} if stage.kind == "training" else {"nodes": 1, "processes": 1}
    fixed |= {} if stage.sharding else {"shards": 1}
    for key in fixed:
        if own.get(key) not in (1, None):
            cause = "takes no --shard" if key == "shards" else "is one process, since it does not train"
            raise InputError(
                f"slurm.{stage.name}.{key} is {own[key]}, but {stage.name} {cause}. Leave it out."
            )

    common = slurm.model_dump(include=set(Resources.model_fields))
    if stage.kind != "training":
        common["gpus"] = 0 if stage.kind == "cpu" else min(slurm.gpus, 1)
    added = {key: common[key] + own.get(key, []) for key in ("setup", "options")}
    asked = Resources(**common | own | added | fixed)
    processes = asked.processes or max(asked.gpus, 1)
    return asked.model_copy(update={"processes": processes, "warning": _warning(stage, asked)})


def check_gpus(stages: Iterable[Stage], slurm: SlurmSettings, device: str) -> None:
    """A trainer refuses two processes on one GPU, but only once the stages before it have run."""
    for stage in stages:
        asked = resources_of(stage, slurm)
        processes = asked.processes or 1
        need = f"The {processes} processes of {stage.name} on a node need a GPU each"
        if processes > 1 and device.startswith("cuda:"):
            raise InputError(f'{need}, but `device` is "{device}". Set it to "auto" or "cuda".')
        if processes > asked.gpus > 0 and device != "cpu":
            raise InputError(f"{need}, but slurm.gpus is {asked.gpus}. Raise it, or lower slurm.processes.")


def _warning(stage: Stage, asked: Resources) -> int:
    limit = seconds_in(asked.time) if asked.time else 0  # To Slurm, 0 is no limit.
    if not limit:
        return asked.warning or _USUAL_WARNING
    if asked.warning and asked.warning >= limit:
        raise InputError(
            f"{stage.name} would be stopped as it starts: slurm.warning is {asked.warning} seconds, and its "
            f"slurm.time is {asked.time}. Raise the time, or lower the warning."
        )
    return asked.warning or max(min(_USUAL_WARNING, limit // 4), 1)
