"""The training loop, given the same batch at every step."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from ..hardware import Hardware
from ..models.execution import PACKED, Execution
from ..progress import QUIET
from ..training.loop import Objective, RngKey, Schedule, Trainer, steps_ahead
from ..training.state import Epoch, Step

CLIP = 5.0
_STEPS, _WORKERS = 20_000, 4


@dataclass(frozen=True)
class _Repeated:
    """One long epoch, so that no step is followed by validation and saving."""

    objective: Objective

    def __len__(self) -> int:
        return _STEPS * len(self.objective)

    def load(self, examples: Sequence[int], key: RngKey, whole: Sequence[int] = ()) -> Any:
        return self.objective.load(range(len(examples)), key._replace(epoch=round(key.share_done * _STEPS)))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.objective, name)


class _Enough(Exception):
    pass


def train_on_one_batch(
    objective: Objective,
    rate: float,
    hardware: Hardware,
    go_on: Callable[[Step], bool],
    execution: Execution = PACKED,
) -> None:
    """Until `go_on` says no. It hears of each step at which the loop has waited for the device."""

    def log(step: Step | Epoch) -> None:
        if isinstance(step, Epoch) or (step.number % steps_ahead(hardware.device) == 0 and not go_on(step)):
            raise _Enough

    schedule = Schedule(1, len(objective), rate, warmup=5, decay=1, decay_every=1, weight_decay=0, clip=CLIP)
    repeated = cast(Objective, _Repeated(objective))
    with suppress(_Enough):
        Trainer(
            "", repeated, schedule, 0, hardware, _WORKERS, lambda _: None, QUIET, log, execution=execution
        ).train()
