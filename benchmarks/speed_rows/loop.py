"""Training loops that are given the same batch at every step: capt's own, and a plain one."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from capt.core.hardware import Hardware
from capt.core.models.execution import PACKED, Execution
from capt.core.speed.repeating import CLIP, train_on_one_batch
from capt.core.training.loop import Objective, steps_ahead

from .turns import Watch


def train(
    objective: Objective,
    rate: float,
    hardware: Hardware,
    watch: Watch,
    lap: Callable[[], bool],
    execution: Execution = PACKED,
) -> None:
    watch.steps_a_lap = steps_ahead(hardware.device)
    train_on_one_batch(objective, rate, hardware, lambda _: lap(), execution)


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
