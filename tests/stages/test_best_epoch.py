"""Which weights training keeps. Validation is scripted, so that no test depends on what a model learns."""

import itertools
import json
import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest

from capt.artifacts.checkpoints import open_captioner, open_detector
from capt.core.training import multi_instance
from capt.core.training.loop import Trainer
from capt.core.training.rewards import Mix


@pytest.fixture
def validate_as(monkeypatch):
    """Gives the next validations of a captioner these CIDErs."""

    def script(*merits):
        left = iter(merits)
        monkeypatch.setattr("capt.stages.trained.captioning.cider_d", lambda *_: next(left))

    return script


def same_weights(one, other, open_model=open_captioner):
    ours, theirs = (open_model(Path(path)).weights() for path in (one, other))
    return all(np.array_equal(ours[name], theirs[name]) for name in ours)


def test_scst_that_does_harm_leaves_the_model_that_it_began_with(trained, validate_as):
    validate_as(0.8, 0.1, 0.2)
    said = trained.capt("train-scst --force --epochs 2 --learning-rate 0.5").err
    assert "best at epoch 0 of 2: the starting weights; validation CIDEr 0.800" in said
    assert "warning" not in said
    trained.capt("export --out model.h5")
    assert same_weights("model.h5", trained.run / "xe.h5")
    facts = trained.facts("scst.h5")
    assert (facts["best epoch"], list(facts["epochs"])) == (0, ["0", "1", "2"])
    assert trained.facts("scst.state.h5")["saved after"] == "epoch 2"

    validate_as(0.9)
    assert "best at epoch 3 of 3" in trained.capt("train-scst --epochs 3").err
    assert not same_weights(trained.run / "scst.h5", trained.run / "xe.h5")
    rows = map(json.loads, (trained.run / "logs/scst.jsonl").read_text().splitlines())
    assert [(row["epoch"], row["step"]) for row in rows if row["kind"] == "epoch"] == [
        (epoch, 2 * epoch) for epoch in range(4)
    ]


def test_forcing_scst_that_has_finished_trains_again(trained):
    assert "scst 1/1" in trained.capt("train-scst --force").err


def test_a_run_that_is_stopped_after_epoch_0_does_not_validate_its_start_again(
    trained, validate_as, before_each
):
    validate_as(0.8, 0.1)
    before_each(Trainer, "_train_epoch", lambda call: call == 1 and os.kill(os.getpid(), signal.SIGTERM))
    assert "at step 1 of epoch 1" in trained.capt("train-scst --force", code=75).err
    assert "best at epoch 0 of 1" in trained.capt("train-scst --force").err
    assert same_weights(trained.run / "scst.h5", trained.run / "xe.h5")


@pytest.mark.parametrize(("rewards", "best"), [([0.3, 0.2, 0.9, 0.4], 2), ([0.9, 0.2, 0.3, 0.4], 0)])
def test_scst_keeps_the_epoch_that_is_best_at_its_own_reward(
    trained, monkeypatch, validate_as, rewards, best
):
    validations, score = iter(rewards), Mix.score

    def scripted(reward, images, captions):
        """Only validation scores three captions at once."""
        return np.full(3, next(validations)) if len(images) == 3 else score(reward, images, captions)

    monkeypatch.setattr(Mix, "score", scripted)
    validate_as(0.1, 0.7, 0.1, 0.1)
    said = trained.capt("train-scst --force --epochs 3 --set scst.cider=0 --set scst.bleu=1").err
    summary = next(line for line in said.splitlines() if "best at" in line)
    assert f"best at epoch {best} of 3" in summary and "validation reward 0.900, CIDEr" in summary


def test_fine_tuning_that_does_harm_keeps_a_start_that_lacks_nothing(trained, validate_as, monkeypatch):
    validate_as(0.8, 0.1, 0.2)
    falling = itertools.count(0, -1)
    monkeypatch.setattr(multi_instance, "mean_average_precision", lambda *_: float(next(falling)))
    trained.capt(f"run train-xe --run-dir b --init-from {trained.run}/xe.h5")
    assert same_weights("b/xe.h5", trained.run / "xe.h5")
    assert same_weights("b/mil.h5", trained.run / "mil.h5", open_detector)


def test_a_tie_goes_to_the_start_in_scst_and_to_the_new_data_in_fine_tuning(trained, validate_as):
    validate_as(*[0.0] * 5)
    said = trained.capt(f"run train-scst --run-dir b --init-from {trained.run}/xe.h5").err
    assert "train-xe: best at epoch 2 of 2" in said and "train-scst: best at epoch 0 of 1" in said


@pytest.mark.parametrize("change", [{"sentences": [{"raw": "a zebra"}]}, {"split": "val"}])
def test_a_start_that_lacks_a_word_or_knows_the_answers_does_not_compete(trained, validate_as, change):
    validate_as(0.2, 0.1)
    trained.edit("captions.json", lambda document: document["images"][0].update(change))
    said = trained.capt(f"run train-xe --run-dir b --init-from {trained.run}/xe.h5").err
    assert "train-xe: best at epoch 1 of 2" in said


def test_the_report_rings_the_starting_weights_where_they_were_kept(trained, validate_as):
    validate_as(0.8, 0.1)
    trained.capt("train-scst --force")
    trained.capt("run")
    card = (trained.run / "report.html").read_text().partition("<h3>Self-critical</h3>")[2]
    assert re.findall(r'<circle class="kept"[^>]*><title>(.*?)<', card) == ["epoch 0: 0.800"]
    assert '<tr class="kept"><td>0, the start</td>' in card
