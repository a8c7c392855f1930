"""`doctor --benchmark`: the COCO recipe's captioner on this machine, in each way that it can be run."""

from dataclasses import dataclass, fields
from typing import Any, get_args

from ..core.errors import CaptError, first_line
from ..core.hardware import choose_hardware, own_random_state
from ..core.models.configs import PhotoConfig
from ..core.models.execution import PACKED, Execution
from ..core.progress import Progress
from ..core.speed.arithmetic import MatrixRate
from ..core.speed.made_up import NAMES, PREDICATES
from ..core.speed.trial import CAPTIONS, Task, Trial
from .settings import Settings
from .settings.configuration import find_recipe, resolve

SECONDS = 20.0
"""For the timings together. With the checks and the first steps, it all takes about a minute."""
SIZES = {"feature_width": 2048, "words": 9488, "names": NAMES, "predicates": PREDICATES, "dropout": 0.0}
"""With no dropout, so that the ways can be compared."""
_TRAINING_IMAGES, _HELD_OUT = 113_287, 5000


@dataclass(frozen=True)
class TaskSpeed:
    task: Task
    a_second: float
    """Captions, or for search images."""
    share_of_peak: float
    error: float
    agrees: bool
    first_seconds: float


@dataclass(frozen=True)
class WaySpeed:
    way: str
    is_chosen: bool
    """By these settings."""
    tasks: list[TaskSpeed]
    coco_hours: float | None
    """Of the captioner's two trainings and its searches."""
    failure: str | None = None


@dataclass(frozen=True)
class MachineSpeed:
    hardware: str
    peak_gflops: float
    ways: list[WaySpeed]

    @property
    def is_sound(self) -> bool:
        """Whether every way that ran is right, and the chosen one ran."""
        ran = all(not way.failure for way in self.ways if way.is_chosen)
        return ran and all(task.agrees for way in self.ways for task in way.tasks)


def benchmark(settings: Settings, progress: Progress) -> MachineSpeed:
    """Compiled steps are tried on CUDA, and wherever the settings ask for them."""
    hardware, coco = choose_hardware(settings.device, settings.precision), resolve(find_recipe("coco"), {})
    known: dict[str, Any] = coco.model.model_dump() | SIZES
    shape = PhotoConfig(**{each.name: known[each.name] for each in fields(PhotoConfig)})
    ways = [PACKED, Execution(static=True)]
    ways += [Execution(True, "inductor")] * (settings.compile or hardware.device.type == "cuda")
    chosen = Execution.of([], hardware.device, settings.static_shapes, settings.compile)
    tasks, found = get_args(Task), []
    with own_random_state():
        peak, trial = (
            MatrixRate(hardware, shape.width)(),
            Trial(shape, coco.xe.batch_size, known["max_length"], hardware),
        )
        for way in ways:
            progress.note(f"Timing: {way}." + " Compiling takes some minutes." * bool(way.backend))
            try:
                measured = [trial(task, way, SECONDS / len(ways) / len(tasks)) for task in tasks]
            except (CaptError, RuntimeError) as error:
                found.append(WaySpeed(str(way), way == chosen, [], None, f"{first_line(error)}."))
                continue
            speeds = [
                TaskSpeed(
                    task, each.rate, each.operations / peak, each.error, each.agrees, each.first_seconds
                )
                for task, each in zip(tasks, measured, strict=True)
            ]
            found.append(
                WaySpeed(str(way), way == chosen, speeds, _coco_hours(coco, *(m.rate for m in measured)))
            )
    return MachineSpeed(str(hardware), peak / 1e9, found)


def _coco_hours(coco: Settings, xe: float, scst: float, beam: float) -> float:
    training = _TRAINING_IMAGES * CAPTIONS * (coco.xe.epochs / xe + coco.scst.epochs / scst)
    return (training + _HELD_OUT * (coco.xe.epochs + coco.scst.epochs + 1) / beam) / 3600
