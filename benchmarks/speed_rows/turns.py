"""Contenders take turns, each in a process of its own, so that its memory is its own too."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from statistics import median
from typing import Any, NamedTuple

import torch

from capt.core.allocator import keep_freed_memory
from capt.core.errors import CaptError
from capt.core.hardware import Hardware, choose_hardware
from capt.core.models.execution import Execution

from .work import Size


@dataclass(frozen=True)
class Setup:
    size: Size
    device: str
    precision: str
    threads: int
    cpu_time: bool = False
    """In place of the time on the wall, for one thread of a busy machine."""

    compile: bool = False

    def execution(self) -> Execution:
        return Execution.of([], torch.device(self.device), "auto", self.compile)

    def hardware(self) -> Hardware:
        return choose_hardware(self.device, self.precision)


class Lap(NamedTuple):
    seconds: float
    items: int
    operations: float
    """The multiplications and additions that the model needs."""
    peak_mb: float
    notes: dict[str, Any]


class Watch:
    """A contender works, calls `lap`, and goes on for as long as that says so."""

    steps_a_lap = 1

    def __init__(self, pipe: Connection, setup: Setup) -> None:
        self._pipe, self._device = pipe, torch.device(setup.device)
        self._clock = time.process_time if setup.cpu_time else time.perf_counter
        self.restart()

    def restart(self) -> None:
        self._started = self.now()

    def now(self) -> float:
        if self._device.type != "cpu":
            torch.accelerator.synchronize(self._device)
        return self._clock()

    def lap(self, items: int, operations: float = 0, seconds: float = 0, **notes: Any) -> bool:
        """`seconds` are for a contender that has timed itself."""
        seconds = seconds or (self.now() - self._started) / self.steps_a_lap
        self._pipe.send(Lap(seconds, items, operations, self._peak_mb(), notes))
        again = self._pipe.recv()
        self.restart()
        return again

    def _peak_mb(self) -> float:
        if self._device.type == "cuda":
            return torch.cuda.max_memory_allocated(self._device) / 2**20
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (
            20 if sys.platform == "darwin" else 10
        )


Contender = Callable[[Setup, Watch], None]


@dataclass
class Timing:
    laps: list[Lap] = field(default_factory=list)
    failure: str = ""

    @property
    def rates(self) -> list[float]:
        return [lap.items / lap.seconds for lap in self.laps]

    @property
    def rate(self) -> float:
        return median(self.rates)

    def figures(self, name: str) -> dict[str, Any]:
        return {
            name: round(self.rate, 2),
            f"{name}_spread": [round(min(self.rates), 2), round(max(self.rates), 2)],
            f"{name}_peak_mb": round(self.laps[-1].peak_mb),
        }


def _run(contender: Contender, setup: Setup, pipe: Connection) -> None:
    torch.set_num_threads(setup.threads)
    keep_freed_memory()
    try:
        contender(setup, Watch(pipe, setup))
    except CaptError as error:
        pipe.send(str(error))


def take_turns(contenders: Mapping[Any, Contender], setup: Setup, repeats: int) -> dict[Any, Timing]:
    """Each one's first lap warms it up, and is not counted."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["torch", "torch._dynamo", "__main__"])
    timings, pipes, processes = {name: Timing() for name in contenders}, {}, []

    def hear(name: Any) -> list[Lap]:
        try:
            answer = pipes[name].recv()
        except EOFError:
            answer = "Its process died: of the error above or, if there is none, for lack of memory."
        if isinstance(answer, Lap):
            return [answer]
        timings[name].failure = answer
        pipes.pop(name)
        return []

    for name, contender in contenders.items():
        pipes[name], theirs = context.Pipe()
        processes.append(context.Process(target=_run, args=(contender, setup, theirs), daemon=True))
        processes[-1].start()
        theirs.close()
        hear(name)
    for _ in range(repeats):
        for name in list(pipes):
            pipes[name].send(True)
            timings[name].laps += hear(name)
    for pipe in pipes.values():
        pipe.send(False)
    for process in processes:
        process.join()
    return timings
