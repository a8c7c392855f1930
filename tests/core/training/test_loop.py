import os
import signal
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
import torch

from capt.core.errors import StoppedEarly
from capt.core.hardware import Hardware
from capt.core.progress import QUIET
from capt.core.training.loop import Diverged, Schedule, Trainer


class Batch(NamedTuple):
    inputs: torch.Tensor


class Regression:
    """Ten examples and dropout, so that order and random state both matter."""

    def __init__(self, merits=(), at_step=lambda step: 1.0):
        torch.manual_seed(0)
        self.model = torch.nn.Sequential(torch.nn.Dropout(0.5), torch.nn.Linear(3, 1))
        self.data, self.merits, self.at_step = torch.randn(10, 3), iter(merits), at_step
        self.steps, self.loaded, self.validated = 0, [], []

    def __len__(self):
        return 10

    def load(self, examples, key, whole):
        self.loaded += examples
        return Batch(self.data[examples])

    def measure(self, batch):
        self.steps += 1
        return {"loss": (self.model(batch.inputs) - 1).square().mean() * self.at_step(self.steps)}

    def validate(self):
        self.validated.append(self.model[1].weight.clone())
        return {"merit": next(self.merits, 0.0)}


def trainer(objective, epochs=3, saved=None, clip=5.0, warmup=0, averaging=0.0, min_epoch_steps=1, **options):
    def save(train_state):
        if saved is not None:
            saved.append(deepcopy(train_state))

    schedule = Schedule(
        epochs,
        4,
        0.1,
        warmup,
        decay=0.5,
        decay_every=2,
        weight_decay=0.01,
        clip=clip,
        averaging=averaging,
        min_epoch_steps=min_epoch_steps,
    )
    return Trainer(
        "test", objective, schedule, 0, Hardware(torch.device("cpu"), False), 1, save, QUIET, **options
    )


def test_each_epoch_shows_every_example_once_in_a_new_order():
    objective = Regression()
    trainer(objective, epochs=2).train()
    first, second = objective.loaded[:10], objective.loaded[10:]
    assert sorted(first) == sorted(second) == list(range(10))
    assert first != second


def test_the_model_ends_with_the_weights_that_validated_best():
    objective = Regression(merits=[0.1, 0.7, 0.3])
    trainer(objective).train()
    assert objective.model[1].weight.equal(objective.validated[1])
    assert not objective.model[1].weight.equal(objective.validated[2])


@pytest.mark.parametrize(
    ("merits", "best"), [([0.7, 0.1, 0.3], 0), ([0.0, 0.0, 0.0], 0), ([0.1, 0.3, 0.3], 2)]
)
def test_starting_weights_that_compete_are_kept_unless_an_epoch_beats_them(merits, best):
    objective = Regression(merits)
    history = trainer(objective, epochs=2, averaging=1.0, start="wins ties").train()
    assert [epoch.number for epoch in history] == [0, 1, 2] and objective.steps == 6
    assert objective.validated[0].equal(Regression().model[1].weight)
    assert [objective.model[1].weight.equal(each) for each in objective.validated] == [
        n == best for n in range(3)
    ]


@pytest.mark.parametrize("merits", [[0.7, 0.1, 0.3], [0.2, 0.5, 0.3], [0.1, 0.2, 0.3]])
def test_a_state_without_epoch_0_goes_on_to_the_end_of_a_run_that_had_it(merits):
    unbroken, saved = Regression(merits), []
    history = trainer(unbroken, epochs=2, averaging=1.0, start="wins ties").train()
    trainer(Regression([merits[1]]), epochs=1, averaging=1.0, saved=saved).train()
    resumed = Regression([merits[0], merits[2]])
    second = trainer(resumed, epochs=2, averaging=1.0, start="wins ties")
    second.resume(saved[-1])
    assert second.train() == history
    assert resumed.model[1].weight.equal(unbroken.model[1].weight)


def test_starting_weights_that_lose_ties_give_way_where_validation_cannot_tell():
    objective = Regression([0.0, 0.0, 0.0])
    trainer(objective, epochs=2, start="loses ties").train()
    assert objective.model[1].weight.equal(objective.validated[2])


def test_an_epoch_of_a_small_set_is_whole_passes_each_in_a_new_order():
    plain, lapped = Regression(), Regression()
    trainer(plain, epochs=6).train()
    assert len(trainer(lapped, epochs=2, min_epoch_steps=7).train()) == 2
    assert lapped.loaded == plain.loaded and lapped.steps == 18


def test_a_set_that_has_enough_steps_trains_as_it_would_anyway():
    assert trainer(Regression(), min_epoch_steps=3).train() == trainer(Regression()).train()


def test_steps_are_clipped_and_their_rate_warms_up_and_decays(monkeypatch):
    seen, step = [], torch.optim.AdamW.step

    def spy(optimiser):
        (group,) = optimiser.param_groups
        seen.append((group["lr"], torch.cat([p.grad.flatten() for p in group["params"]]).norm().item()))
        step(optimiser)

    monkeypatch.setattr(torch.optim.AdamW, "step", spy)
    trainer(Regression(at_step=lambda step: 1000.0), epochs=5, clip=0.5, warmup=3).train()
    assert [rate for rate, _ in seen] == pytest.approx(
        [0.025, 0.05, 0.075] + [0.1] * 3 + [0.05] * 6 + [0.025] * 3
    )
    assert [norm for _, norm in seen] == pytest.approx([0.5] * 15, rel=1e-3)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
@pytest.mark.parametrize("step", [1, 3, 5])
@pytest.mark.parametrize(("options", "steps"), [({}, 9), ({"min_epoch_steps": 6, "start": "wins ties"}, 18)])
def test_a_run_stopped_by_a_signal_resumes_bit_for_bit(number, step, options, steps):
    unbroken, resumed, saved = Regression(), Regression(), []
    history = trainer(unbroken, **options).train()
    with pytest.raises(StoppedEarly):
        trainer(
            Regression(at_step=lambda now: (now == step and os.kill(os.getpid(), number)) or 1.0),
            saved=saved,
            **options,
        ).train()
    second = trainer(resumed, **options)
    second.resume(saved[-1])
    assert second.train() == history
    assert resumed.steps == steps - step
    assert resumed.validated[-1].equal(unbroken.validated[-1])
    assert resumed.model[1].weight.equal(unbroken.model[1].weight)


def test_the_moving_average_is_validated_and_kept_and_training_goes_on_from_the_weights_themselves():
    plain, averaged, steps, saved = Regression(), Regression(), [], []
    trainer(plain, epochs=2, saved=steps, save_minutes=0).train()
    trainer(averaged, epochs=2, saved=saved, averaging=4 / 3).train()
    w = [torch.tensor(train_state.weights["1.weight"]) for train_state in steps if train_state.position.step]
    after_six = 3 / 4 * (3 / 4 * sum(w[:4]) / 4 + w[4] / 4) + w[5] / 4
    torch.testing.assert_close(averaged.validated, [sum(w[:3]) / 3, after_six])
    assert averaged.model[1].weight.equal(averaged.validated[1])
    assert torch.tensor(saved[-1].weights["1.weight"]).equal(w[5])


def test_without_averaging_no_second_copy_of_the_weights_is_saved():
    saved = []
    trainer(Regression(), epochs=1, saved=saved).train()
    assert saved[-1].average == {}


def test_a_long_epoch_is_saved_by_the_clock():
    saved = []
    trainer(Regression(), epochs=1, saved=saved, save_minutes=0).train()
    assert [train_state.position.step for train_state in saved] == [1, 2, 3, 0]


def test_a_loss_of_nan_never_reaches_a_checkpoint():
    objective, saved = Regression(at_step=lambda step: float("nan") if step == 5 else 1.0), []
    with pytest.raises(Diverged, match="step 2 of epoch 2"):
        trainer(objective, saved=saved).train()
    assert all(np.isfinite(array).all() for array in saved[0].weights.values())
    assert [len(train_state.position.history) for train_state in saved] == [1]


@pytest.mark.parametrize(
    ("merits", "losses", "trained"),
    [
        ([3, 2, 3, 9, 9, 9], [1, 1, 2, 0, 0, 0], 3),  # A tie is no gain.
        ([3, 2, 1, 0, 0, 9], [3, 2, 1, 2, 2, 0], 5),  # The loss alone keeps it going,
        ([1, 0, 2, 3, 0, 4], [1, 2, 3, 4, 5, 6], 6),  # and so does the merit.
    ],
)
def test_patience_ends_training_once_nothing_gains_and_resuming_does_not_go_on(merits, losses, trained):
    objective, saved, validations = Regression(), [], zip(merits, losses, strict=True)
    objective.validate = lambda: dict(zip(["merit", "loss"], next(validations), strict=True))
    first, again = trainer(objective, epochs=6, saved=saved), trainer(objective, epochs=6)
    first.schedule = again.schedule = replace(first.schedule, patience=2)
    assert len(first.train()) == trained
    again.resume(saved[-1])
    assert len(again.train()) == trained and objective.steps == 3 * trained
