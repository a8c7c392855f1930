"""The one training loop. It alone knows of schedules, saving, stopping and adding up gradients."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import CaptError, StoppedEarly, counted
from ..feeding import fed
from ..hardware import Hardware
from ..models.execution import PACKED, Execution
from ..models.weights import load_weights, trainable_parameters, weights_of
from ..prefetch import batched
from ..progress import Progress
from ..signals import Stop, stop_requests
from .averaging import MovingAverage
from .process_group import SINGLE_PROCESS, ProcessGroup, ProcessLost
from .state import Epoch, Position, Step, TrainState, Weights, best_epoch, epochs_in, epochs_without_gain

Contest = Literal["stays out", "loses ties", "wins ties"]
"""Whether the weights that a model comes with are validated as epoch 0, and compete to be the best."""


def steps_ahead(device: torch.device) -> int:
    """How many steps are taken before the device is asked for their measures."""
    return 1 if device.type == "cpu" else 16


class RngKey(NamedTuple):
    """Randomness keyed by seed, epoch and example, so that neither resuming nor batching changes it."""

    seed: int
    epoch: int
    share_done: float = 0.0
    """How much of the epoch comes before the batch, for objectives that follow a schedule."""
    lap: int = 0
    laps: int = 1
    """The batch is in this one of the epoch's so many passes over the examples."""

    @property
    def passes(self) -> int:
        """Those over the examples that came before the batch's, in all the epochs."""
        return self.epoch * self.laps + self.lap

    def of_example(self, example: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.passes, 0, example])

    def order(self, examples: int) -> list[int]:
        return list(np.random.default_rng([self.seed, self.passes, 1]).permutation(examples).tolist())

    def dropout_seed(self, step: int) -> int:
        return int(np.random.default_rng([self.seed, self.epoch, 2, step]).integers(2**63))


class Objective(Protocol):
    @property
    def model(self) -> nn.Module: ...

    def __len__(self) -> int:
        """The number of training examples."""

    def load(self, examples: Sequence[int], key: RngKey, whole: Sequence[int] = ()) -> Any:
        """A batch on the host, as a named tuple. Workers call this.

        If the examples are only a part of their step, `whole` is all of that step's.
        """

    def measure(self, batch: Any) -> dict[str, Tensor]:
        """The batch's "loss", and anything else that is worth following.

        Each is divided by a count of the whole step, so that those of its parts add up.
        """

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
    averaging: float = 0.0
    """The epochs that the weights' moving average spans."""
    min_epoch_steps: int = 1
    patience: int = 0

    def is_over(self, history: list[Epoch]) -> bool:
        return epochs_in(history) >= self.epochs or 0 < self.patience <= epochs_without_gain(history)

    def laps(self, examples: int) -> int:
        """An epoch's passes over the examples. A small set gets several, so that all that is counted in
        epochs (the length of training, the decay and the average) stays long beside the warm-up."""
        return math.ceil(self.min_epoch_steps / math.ceil(examples / self.batch_size))

    def steps_per_epoch(self, examples: int) -> int:
        return self.laps(examples) * math.ceil(examples / self.batch_size)

    def rate(self, epoch: int, steps_taken: int) -> float:
        warmth = min((steps_taken + 1) / (self.warmup + 1), 1.0)
        return warmth * self.learning_rate * self.decay ** (epoch // self.decay_every)


class _Part(NamedTuple):
    """As much of a step as this process takes at once."""

    dropout_seed: int
    batch: Any


class _Taken(NamedTuple):
    """A step whose measures are still on the device."""

    number: int
    """In its epoch, from 1."""
    rate: float
    names: list[str]
    values: Tensor
    """The gradient's norm, and then those of `names`."""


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
    save: Callable[[TrainState], None]
    progress: Progress
    log: Callable[[Step | Epoch], None] = lambda event: None
    """Hears of each step and epoch before any save that includes it."""
    group: ProcessGroup = SINGLE_PROCESS
    micro_batch_size: int | None = None
    save_minutes: float = 10.0
    start: Contest = "stays out"
    execution: Execution = PACKED

    def __post_init__(self) -> None:
        self._model = self.objective.model
        self._parameters = trainable_parameters(self._model)
        self._optimiser = torch.optim.AdamW(
            self._parameters.values(), weight_decay=self.schedule.weight_decay, fused=True
        )
        span = self.schedule.averaging * self.schedule.steps_per_epoch(len(self.objective))
        self._average = MovingAverage(self._model, span)
        self._position = Position()
        self._unread: list[_Taken] = []
        self._best: Weights = {}
        self._start = weights_of(self._model) if self.start != "stays out" else {}
        self._unsaved, self._saved_at = True, time.monotonic()

    def resume(self, train_state: TrainState) -> None:
        self._position, self._best = deepcopy(train_state.position), train_state.best
        load_weights(self._model, train_state.weights)
        self._average.load(train_state.average)
        moments: dict[int, dict[str, Tensor]] = {}
        numbers = {name: number for number, name in enumerate(self._parameters)}
        for key, array in train_state.optimiser.items():
            name, _, moment = key.rpartition("/")
            moments.setdefault(numbers[name], {})[moment] = torch.tensor(array)
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})
        self._unsaved = False

    def train(self) -> list[Epoch]:
        """Trains to the last epoch, and leaves the model with the weights that validated best."""
        with stop_requests() as stop, self.hardware.repeatable():
            self._start_as_the_leader()
            try:
                self._validate_start()
                while not self.schedule.is_over(self._position.history):
                    self._train_epoch(stop)
                    self._end_epoch()
            # Another process's stop or death shows before the weights change, so they are those of a step.
            except ProcessLost:
                self._save()
                raise
            except StoppedEarly:
                self._save()
                raise StoppedEarly(
                    f"Training was stopped {self._place()} and saved. The same command goes on."
                ) from None
        if self._position.epochs_done < self.schedule.epochs:
            idle = counted(self.schedule.patience, "epoch")
            self.progress.note(f"{self.title}: validation has gained nothing in {idle}, so training ends.")
        load_weights(self._model, self._best)
        self._model.eval()
        return self._position.history

    def _start_as_the_leader(self) -> None:
        if self.group.size > 1:
            train_state = self.group.broadcast(self._snapshot)
            if not self.group.is_main:
                self.resume(train_state)

    def _validate_start(self) -> None:
        """Unless that has been done. A state may have been saved without it, even after some epochs."""
        start, self._start, history = self._start, {}, self._position.history
        if not start or any(epoch.number == 0 for epoch in history):
            return
        current = weights_of(self._model)
        load_weights(self._model, start)
        try:
            epoch = Epoch(0, {}, self._validation(), wins_ties=self.start == "wins ties")
        finally:
            load_weights(self._model, current)
        history.insert(0, epoch)
        if best_epoch(history) is epoch:
            self._best = start
        self.log(epoch)
        self._unsaved = True
        self.progress.note(f"{self.title} 0/{self.schedule.epochs}: {epoch}")

    def _train_epoch(self, stop: Stop) -> None:
        position, size, examples = self._position, self.schedule.batch_size, len(self.objective)
        key = RngKey(self.seed, position.epochs_done, laps=self.schedule.laps(examples))
        orders = (key._replace(lap=lap).order(examples) for lap in range(key.laps))
        steps = [step for order in orders for step in batched(order, size)]
        remaining, earlier_steps = range(position.step, len(steps)), key.epoch * len(steps)

        def places(step: int) -> list[Sequence[int]]:
            return batched(self.group.share(range(len(steps[step]))), self.micro_batch_size or size)

        def load(step_and_places: tuple[int, Sequence[int]]) -> _Part:
            step, own = step_and_places
            whole = steps[step]
            now = key._replace(share_done=step / len(steps), lap=step * key.laps // len(steps))
            batch = self.objective.load([whole[place] for place in own], now, whole)
            return _Part(key.dropout_seed(step) + own[0], batch)

        wanted = ((step, own) for step in remaining for own in places(step))
        parts = fed(load, wanted, self.workers, self.hardware.device)
        self._model.train()

        title = f"{self.title} {key.epoch + 1}/{self.schedule.epochs}"
        done = sum(map(len, steps[: position.step]))
        with self.progress.task(title, examples * key.laps, "images", done=done) as advance:
            for step in remaining:
                if stop():
                    raise StoppedEarly
                rate = self.schedule.rate(key.epoch, earlier_steps + step)
                self._step(islice(parts, len(places(step))), rate)
                self._average.update(earlier_steps + position.step)
                if len(self._unread) >= steps_ahead(self.hardware.device):
                    self._read_measures()
                advance(len(steps[step]))
                if time.monotonic() - self._saved_at >= 60 * self.save_minutes:
                    self._save()

    def _step(self, parts: Iterable[_Part], rate: float) -> None:
        self._optimiser.zero_grad()
        measures: dict[str, Tensor] = {}
        for number, part in enumerate(parts):
            if number == 1 and self.execution.backend:  # The first part's lie in a CUDA graph's memory.
                for each in self._parameters.values():
                    each.grad = None if each.grad is None else each.grad.clone()
            self.execution.begin_batch()
            torch.manual_seed(part.dropout_seed)
            with self.hardware.autocast():
                own = self.objective.measure(part.batch)
            own["loss"].backward()
            measures = {name: value.detach().float() + measures.get(name, 0) for name, value in own.items()}
        parameters = list(self._parameters.values())
        measures = self.group.all_reduce(parameters, measures)
        norm = nn.utils.get_total_norm([each.grad for each in parameters if each.grad is not None])
        if not norm.is_cpu or norm > self.schedule.clip:  # Only a CPU is asked whether there is a need.
            nn.utils.clip_grads_with_norm_(parameters, self.schedule.clip, norm)
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.step()
        self._position.step += 1
        self._unsaved = True
        values = torch.stack([norm, *measures.values()])
        self._unread.append(_Taken(self._position.step, rate, [*measures], values))

    def _read_measures(self) -> None:
        """Logs the steps since the last call. It precedes every save, so harmed weights are never saved."""
        if not (unread := self._unread):
            return
        position, self._unread = self._position, []
        earlier_steps = position.epochs_done * self.schedule.steps_per_epoch(len(self.objective))
        read = iter(torch.cat([taken.values for taken in unread]).tolist())
        for taken in unread:
            norm, *values = islice(read, len(taken.values))
            if not all(map(math.isfinite, [norm, *values])):
                raise Diverged(self._place(taken.number - 1))
            measures = dict(zip(taken.names, values, strict=True))
            for name, value in measures.items():
                position.sums[name] = position.sums.get(name, 0.0) + value
            self.log(Step(earlier_steps + taken.number, position.epochs_done + 1, taken.rate, norm, measures))

    def _validation(self) -> dict[str, float]:
        self._model.eval()
        with torch.no_grad(), self.hardware.autocast():
            validation = self.objective.validate()
        if not all(map(math.isfinite, validation.values())):
            raise Diverged(self._place())
        return validation

    def _end_epoch(self) -> None:
        self._read_measures()
        with self._average.in_the_model():
            validation = self._validation()
        history = self._position.history
        means = {name: total / self._position.step for name, total in self._position.sums.items()}
        epoch = Epoch(self._position.epochs_done + 1, means, validation)
        self._position = Position([*history, epoch])
        improved = best_epoch(self._position.history) is epoch
        if improved:
            with self._average.in_the_model():
                self._best = weights_of(self._model)
        self.log(epoch)
        self._unsaved = True
        self._save()
        self.progress.note(
            f"{self.title} {epoch.number}/{self.schedule.epochs}: {epoch}{' (best)' * improved}"
        )

    def _save(self) -> None:
        self._read_measures()
        if self._unsaved and self.group.is_main:
            self.save(self._snapshot())
        self._unsaved, self._saved_at = False, time.monotonic()

    def _snapshot(self) -> TrainState:
        moments = {
            f"{name}/{moment}": value.cpu().numpy()
            for name, parameter in self._parameters.items()
            for moment, value in self._optimiser.state.get(parameter, {}).items()
        }
        return TrainState(
            self._position, weights_of(self._model), self._best, moments, self._average.weights()
        )

    def _place(self, steps_before: int | None = None) -> str:
        step = self._position.step if steps_before is None else steps_before
        epoch = self._position.epochs_done + 1
        validating = step == self.schedule.steps_per_epoch(len(self.objective))
        return f"in the validation of epoch {epoch}" if validating else f"at step {step + 1} of epoch {epoch}"
