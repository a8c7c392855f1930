"""The one training loop. It alone knows of schedules, saving and stopping."""

import math
import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import CaptError, StoppedEarly
from ..hardware import Hardware
from ..models.layout import moved
from ..models.weights import load_weights, weights_of
from ..prefetch import batched, prefetched
from ..progress import Progress
from ..signals import stop_requests
from .snapshot import Epoch, Position, Snapshot, Step, Weights, best_epoch

SAVE_EVERY_SECONDS = 600


class Lottery(NamedTuple):
    """Randomness keyed by seed, epoch and example, so that neither resuming nor batching changes it."""

    seed: int
    epoch: int
    share_done: float = 0.0
    """How much of the epoch comes before the batch, for objectives that follow a schedule."""

    def of_example(self, example: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.epoch, 0, example])

    def order(self, examples: int) -> list[int]:
        return list(np.random.default_rng([self.seed, self.epoch, 1]).permutation(examples).tolist())

    def dropout_seed(self, step: int) -> int:
        return int(np.random.default_rng([self.seed, self.epoch, 2, step]).integers(2**63))


class Objective(Protocol):
    @property
    def model(self) -> nn.Module: ...

    def __len__(self) -> int:
        """The number of training examples."""

    def load(self, examples: Sequence[int], lottery: Lottery) -> Any:
        """A batch on the host, as a named tuple. Workers call this."""

    def measure(self, batch: Any) -> dict[str, Tensor]:
        """The batch's "loss", and anything else that is worth following."""

    def validate(self) -> dict[str, float]:
        """The first measure chooses the best weights, and more is better."""


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float
    warmup: int
    decay: float
    decay_every: int
    weight_decay: float
    clip: float

    def steps_per_epoch(self, examples: int) -> int:
        return math.ceil(examples / self.batch_size)

    def rate(self, epoch: int, steps_taken: int) -> float:
        warmth = min((steps_taken + 1) / (self.warmup + 1), 1.0)
        return warmth * self.learning_rate * self.decay ** (epoch // self.decay_every)


class Diverged(CaptError):
    """The message is the place in training."""


@dataclass
class Trainer:
    title: str
    objective: Objective
    schedule: Schedule
    seed: int
    hardware: Hardware
    workers: int
    save: Callable[[Snapshot], None]
    progress: Progress
    log: Callable[[Step | Epoch], None] = lambda event: None
    """Hears of each step and epoch before any save that includes it."""

    def __post_init__(self) -> None:
        self._model = self.objective.model
        self._optimiser = torch.optim.AdamW(
            self._model.parameters(), weight_decay=self.schedule.weight_decay, fused=True
        )
        self._position = Position()
        self._best: Weights = {}

    def resume(self, snapshot: Snapshot) -> None:
        self._position, self._best = deepcopy(snapshot.position), snapshot.best
        load_weights(self._model, snapshot.weights)
        moments: dict[int, dict[str, Tensor]] = {}
        numbers = {name: number for number, (name, _) in enumerate(self._model.named_parameters())}
        for key, array in snapshot.optimiser.items():
            name, _, moment = key.rpartition("/")
            moments.setdefault(numbers[name], {})[moment] = torch.tensor(array)
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})

    def train(self) -> list[Epoch]:
        """Trains to the last epoch, and leaves the model with the weights that validated best."""
        with stop_requests() as stop_requested:
            while len(self._position.history) < self.schedule.epochs:
                self._train_epoch(stop_requested)
                self._end_epoch()
        load_weights(self._model, self._best)
        self._model.eval()
        return self._position.history

    def _train_epoch(self, stop_requested: Callable[[], bool]) -> None:
        position, size = self._position, self.schedule.batch_size
        lottery = Lottery(self.seed, len(position.history))
        steps = batched(lottery.order(len(self.objective)), size)
        remaining, earlier_steps = steps[position.step :], lottery.epoch * len(steps)

        def load(step: int) -> Any:
            return self.objective.load(steps[step], lottery._replace(share_done=step / len(steps)))

        batches = prefetched(load, range(position.step, len(steps)), self.workers)
        self._model.train()

        title, saved_at = f"{self.title} {lottery.epoch + 1}/{self.schedule.epochs}", time.monotonic()
        with self.progress.task(title, len(self.objective), "images", done=position.step * size) as advance:
            for examples, batch in zip(remaining, batches, strict=True):
                stop = stop_requested()
                if stop or time.monotonic() - saved_at > SAVE_EVERY_SECONDS:
                    self.save(self._snapshot())
                    saved_at = time.monotonic()
                if stop:
                    raise StoppedEarly(
                        f"Training was stopped {self._place()} and saved. The same command goes on."
                    )
                torch.manual_seed(lottery.dropout_seed(position.step))
                rate = self.schedule.rate(lottery.epoch, earlier_steps + position.step)
                norm, measures = self._step(moved(batch, self.hardware.device), rate)
                self.log(Step(earlier_steps + position.step, lottery.epoch + 1, rate, norm, measures))
                advance(len(examples))

    def _step(self, batch: object, rate: float) -> tuple[float, dict[str, float]]:
        """→ the gradient's norm, and the objective's measures"""
        with self.hardware.autocast():
            measures = self.objective.measure(batch)
        self._optimiser.zero_grad()
        measures["loss"].backward()
        norm = nn.utils.clip_grad_norm_(self._model.parameters(), self.schedule.clip)
        # The step's one question to the device, asked before the weights can be harmed.
        norm_value, *values = torch.stack(
            [norm, *(value.detach().float() for value in measures.values())]
        ).tolist()
        if not all(map(math.isfinite, [norm_value, *values])):
            raise Diverged(self._place())
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.step()
        self._position.step += 1
        measured = dict(zip(measures, values, strict=True))
        for name, value in measured.items():
            self._position.sums[name] = self._position.sums.get(name, 0.0) + value
        return norm_value, measured

    def _end_epoch(self) -> None:
        self._model.eval()
        with torch.no_grad(), self.hardware.autocast():
            validation = self.objective.validate()
        if not all(map(math.isfinite, validation.values())):
            raise Diverged(self._place())
        history = self._position.history
        means = {name: total / self._position.step for name, total in self._position.sums.items()}
        epoch = Epoch(len(history) + 1, means, validation)
        self._position = Position([*history, epoch])
        improved = best_epoch(self._position.history) is epoch
        if improved:
            self._best = weights_of(self._model)
        self.log(epoch)
        self.save(self._snapshot())
        self.progress.note(
            f"{self.title} {epoch.number}/{self.schedule.epochs}: {epoch}{' (best)' * improved}"
        )

    def _snapshot(self) -> Snapshot:
        moments = {
            f"{name}/{moment}": value.cpu().numpy()
            for name, parameter in self._model.named_parameters()
            for moment, value in self._optimiser.state.get(parameter, {}).items()
        }
        return Snapshot(self._position, weights_of(self._model), self._best, moments)

    def _place(self) -> str:
        return f"at step {self._position.step + 1} of epoch {len(self._position.history) + 1}"
