import json
import os
import signal
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

from capt.core.training.loop import Trainer

pytestmark = pytest.mark.small_project

LOG = Path("runs/tiny/logs/xe.jsonl")
# 24 training images in batches of 8, for two epochs.
PLACES = [
    *[("step", 1, step) for step in (1, 2, 3)],
    ("epoch", 1, 3),
    *[("step", 2, step) for step in (4, 5, 6)],
    ("epoch", 2, 6),
]


def rows(path=LOG):
    return [json.loads(line) | {"time": None} for line in path.read_text().splitlines()]


def places(path=LOG):
    return [(row["kind"], row["epoch"], row["step"]) for row in rows(path)]


def scalars(tag):
    """As TensorBoard's own reader finds them, with none of its forgiveness for repeated steps."""
    events = [e for file in LOG.with_suffix("").iterdir() for e in LegacyEventFileLoader(str(file)).Load()]
    return [(e.step, value.simple_value) for e in events for value in e.summary.value if value.tag == tag]


def start_over():
    for file in ("xe.h5", "xe.state.h5"):
        Path("runs/tiny", file).unlink()


def test_every_trainer_logs_each_step_and_each_epoch(trained):
    assert {path.name for path in LOG.parent.glob("*.jsonl")} >= {"mil.jsonl", "xe.jsonl", "scst.jsonl"}
    assert places() == PLACES
    steps, epochs = ([row for row in rows() if row["kind"] == kind] for kind in ("step", "epoch"))
    losses = [row["training"]["loss"] for row in steps]
    assert epochs[1]["training"]["loss"] == pytest.approx(sum(losses[3:]) / 3)
    assert scalars("training/loss") == [(step, pytest.approx(loss)) for step, loss in enumerate(losses, 1)]
    assert scalars("validation/CIDEr") == [
        (row["step"], pytest.approx(row["validation"]["CIDEr"])) for row in epochs
    ]


def power_cut(*_):
    raise RuntimeError("the power went")


@pytest.mark.parametrize("how", ["signal", "crash", "crash before the save", "crash after a timed save"])
def test_a_resumed_run_has_the_log_of_an_unbroken_one(trained, before_each, how):
    unbroken = rows()
    start_over()
    if how == "signal":
        before_each(Trainer, "_step", lambda call: call == 4 and os.kill(os.getpid(), signal.SIGTERM))
    elif how == "crash before the save":
        before_each(Trainer, "_snapshot", lambda call: call == 2 and power_cut())
    else:
        before_each(Trainer, "_step", lambda call: call == 6 and power_cut())
    often = " --set xe.save_minutes=0" * ("timed" in how)
    trained.capt(f"train-xe{often}", code=75 if how == "signal" else 1)
    with LOG.open("a") as log:
        log.write('{"kind": "step", "epoch": 2, "st')

    assert trained.capt("train-xe").warnings == []
    assert rows() == unbroken
    assert [step for step, _ in scalars("training/loss")] == [1, 2, 3, 4, 5, 6]
    assert [step for step, _ in scalars("validation/CIDEr")] == [3, 6]


def test_a_lost_log_gets_its_epochs_back_and_says_what_it_lacks(trained):
    LOG.unlink()
    assert trained.capt("train-xe --epochs 3").warned("xe.jsonl", " 6 ")
    assert [step for _, _, step in places()] == [3, 6, 7, 8, 9, 9]


def test_a_log_is_replaced_only_when_its_state_is_and_is_kept(trained, before_each):
    before = rows()
    before_each(Trainer, "_step", lambda call: call == 2 and power_cut())
    trained.capt("train-xe --force --seed 5", code=1)
    assert rows() == before
    trained.capt("train-xe --force --seed 5")
    assert rows(LOG.with_suffix(".previous.jsonl")) == before != rows()
    assert places() == PLACES


def test_without_tensorboard_there_are_only_the_lines(new, monkeypatch):
    monkeypatch.setattr("capt.stages.training.log.find_spec", lambda name: None)
    new.capt("run train-xe --set model.graph=false --set model.tags=none")
    assert list(LOG.parent.iterdir()) == [LOG]


def test_a_log_that_cannot_be_written_does_not_end_training(new):
    new.run.mkdir(parents=True)
    LOG.parent.write_text("a file in the folder's place")
    said = new.capt("run train-xe --set model.graph=false --set model.tags=none")
    assert sum("logs" in warning for warning in said.warnings) == 1 and "train-xe" in said.ran
