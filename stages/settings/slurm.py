"""What `capt submit` asks of Slurm. None of it shapes an artifact."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field
from pydantic import NonNegativeInt as Natural
from pydantic import PositiveInt as Count
from pydantic_core import PydanticCustomError

from .section import ONE_OR_MORE, Section, setting

_OWN_OPTIONS = {
    "array": "capt makes the arrays, from slurm.shards",
    "ntasks": "capt starts the processes, from slurm.nodes and slurm.processes",
    "ntasks-per-node": "capt starts the processes, from slurm.processes",
    "nodes": "capt starts the processes, from slurm.nodes",
    "signal": "capt sends the signal, by slurm.warning",
    "test-only": "it submits nothing, and capt has --dry-run for that",
    "wait": "the later jobs could not be submitted",
    "wrap": "capt writes the script",
}


def seconds_in(time: str) -> int:
    """Of a time limit in any of sbatch's forms."""
    days, _, clock = time.rpartition("-")
    numbers = [int(number) for number in clock.split(":")]
    units = (3600, 60, 1) if days or len(numbers) == 3 else (60, 1)
    return int(days or 0) * 86400 + sum(number * unit for number, unit in zip(numbers, units, strict=False))


def _check_time(time: str) -> str:
    if not re.fullmatch(r"([0-9]+-)?[0-9]+(:[0-9]+){0,2}", time):
        raise PydanticCustomError("time", 'write minutes, or a text such as "4:00:00" or "2-00:00"')
    return time


def _check_memory(memory: str) -> str:
    if not re.fullmatch(r"[0-9]+([KMGT]B?)?", memory, re.IGNORECASE):
        raise PydanticCustomError("memory", 'write a whole number with its unit, such as "32G" or "1500M"')
    return memory


def _check_option(option: str) -> str:
    if not (found := re.fullmatch(r"--([a-z][a-z-]*)(=.*)?", option, re.DOTALL)):
        raise PydanticCustomError("option", "write an option's long name, as in --exclusive or --qos=high")
    if cause := _OWN_OPTIONS.get(found[1]):
        raise PydanticCustomError("option", "{cause}", {"cause": cause})
    return option


_NUMBER_AS_TEXT = BeforeValidator(lambda value: str(value) if type(value) is int else value)


class Resources(Section):
    partition: str | None = setting(None, "Unset, like the next four: the cluster's default.")
    account: str | None = setting(None, "The account to charge.")
    time: Annotated[str, _NUMBER_AS_TEXT, AfterValidator(_check_time)] | None = setting(
        None, 'The time limit, such as "4:00:00". A job that needs longer saves its work and is requeued.'
    )
    memory: Annotated[str, _NUMBER_AS_TEXT, AfterValidator(_check_memory)] | None = setting(
        None, 'For each node, such as "32G".'
    )
    cpus: Count | None = setting(None, "For each process.")
    gpus: Natural = setting(
        0, "On each node. Under [slurm], stages that do not train take only what they can use: one, or none."
    )
    nodes: Count = setting(1, "For training.")
    processes: Count | None = setting(None, "For training, on each node. Unset: one for each GPU.")
    launcher: Literal["srun", "torchrun"] = setting("srun", 'What starts them: "srun" or "torchrun".')
    shards: Count = setting(1, "The tasks of a job array, for the stages that take --shard.")
    warning: Annotated[int, Field(ge=1, le=65535)] | None = setting(
        None, "Seconds before the time limit at which a job saves. Unset: 300, or at most a quarter of it."
    )
    setup: Annotated[list[str], ONE_OR_MORE] = setting(
        [], 'Lines of bash that a job starts with, such as "module load cuda". A stage\'s own are added.'
    )
    options: Annotated[list[Annotated[str, AfterValidator(_check_option)]], ONE_OR_MORE] = setting(
        [], 'Any other options of sbatch, such as "--qos=high". A stage\'s own are added.'
    )
    python: Annotated[list[str], ONE_OR_MORE] = setting(
        [], "The command for a Python that has capt, a word in each item. Unset: the one that submits."
    )

    @property
    def cpus_per_task(self) -> int | None:
        """To Slurm, torchrun and all its processes are one task."""
        return self.cpus and self.cpus * (self.processes or 1 if self.launcher == "torchrun" else 1)


class SlurmSettings(Resources):
    """`capt submit`: what every job asks for. A table such as [slurm.train-xe] has the same keys, for one
    stage."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Resources]

    def own(self, stage: str) -> Resources:
        """The stage's own table."""
        return self.__pydantic_extra__.get(stage, Resources())
