"""Training loops that are given the same batch at every step: capt's own, and a plain one."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from capt.core.hardware import Hardware
from capt.core.progress import QUIET
from capt.core.training.loop import Objective, RngKey, Schedule, Trainer
from capt.core.training.state import Step

CLIP = 5.0
_STEPS = 1000


@dataclass(frozen=True)
class _Repeated:
    """One long epoch, so that no step is followed by validation and saving."""

    objective: Objective

    def __len__(self) -> int:
        return _STEPS * len(self.objective)

    def load(self, examples: Sequence[int], key: RngKey, whole: Sequence[int] = ()) -> Any:
        step = round(key.share_done * _STEPS)
        return self.objective.load(range(len(examples)), key._replace(epoch=step))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.objective, name)


class _Enough(Exception):
    pass


def train(objective: Objective, rate: float, hardware: Hardware, go_on: Callable[[Step], bool]) -> None:
    """Until `go_on`, which hears of every step, says no."""

    def log(step: Step) -> None:
        if not go_on(step):
            raise _Enough

    schedule = Schedule(1, len(objective), rate, warmup=5, decay=1, decay_every=1, weight_decay=0, clip=CLIP)
    with suppress(_Enough):
        Trainer(
            "", _Repeated(objective), schedule, 0, hardware, 1, lambda train_state: None, QUIET, log
        ).train()


def train_plainly(
    model: nn.Module, loss: Callable[[], Tensor], rate: float, hardware: Hardware, go_on: Callable[[], bool]
) -> None:
    """The loop of any tutorial, with torch's defaults."""
    optimiser = torch.optim.Adam(model.parameters(), rate)
    while True:
        with hardware.autocast():
            value = loss()
        optimiser.zero_grad()
        value.backward()
        nn.utils.clip_grad_norm_(model.parameters(), CLIP)
        optimiser.step()
        if not go_on():
            return
