"""Training that is stopped at awkward moments ends with the model of an unbroken run."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from capt.core.models.search import BeamSearch
from capt.core.training.loop import Trainer
from capt.core.training.process_group import ProcessLost
from capt.stages.train_mil_detector import work as train_mil_detector
from capt.stages.training import fit as training

pytestmark = pytest.mark.small_project


def terminate_at(number):
    return lambda call: call == number and os.kill(os.getpid(), signal.SIGTERM)


def digests(project, model):
    """The state's too, since the best epoch may have come before the stop."""
    return [project.facts(f"{model}{kind}.h5")["digest"] for kind in ("", ".state")]


def start_over(project, model):
    """→ the digests of what is gone"""
    before = digests(project, model)
    for file in project.run.glob(f"{model}.*h5"):
        file.unlink()
    return before


@pytest.mark.parametrize(("command", "model"), [("train-mil-detector", "mil"), ("train-scst", "scst")])
def test_the_shortest_time_limit_still_comes_to_the_same_end(trained, command, model):
    unbroken, ends = start_over(trained, model), []
    while 0 not in ends and len(ends) < 12:
        ends.append(trained.capt(f"{command} --max-minutes 1e-9", code=None).code)
    assert ends[-1] == 0 and set(ends[:-1]) == {75}
    assert digests(trained, model) == unbroken
    assert "minutes" not in Path(trained.run, "run.json").read_text()


def test_a_signal_cuts_validation_short_and_loses_no_step(trained, before_each):
    unbroken, searches = start_over(trained, "xe"), []
    before_each(BeamSearch, "__call__", lambda call: searches.append(call) or terminate_at(1)(call))
    assert trained.capt("train-xe --set decode.batch_size=1", code=75).stopped_at == (1, None)
    assert searches == [1]
    assert trained.capt("train-xe").resumed_after == (1, 3)
    assert digests(trained, "xe") == unbroken


def test_a_signal_between_the_detectors_phases_keeps_the_first(trained, before_each):
    unbroken = start_over(trained, "mil")
    before_each(train_mil_detector, "_with_bags", terminate_at(1))
    trained.capt("train-mil-detector", code=75)
    assert trained.capt("train-mil-detector").epochs("names") == []
    assert digests(trained, "mil") == unbroken


def test_a_forced_detector_that_was_stopped_does_not_learn_its_names_a_third_time(trained, before_each):
    before_each(Trainer, "_step", terminate_at(3))
    assert trained.capt("train-mil-detector --force", code=75).epochs("names") == [1]
    assert trained.capt("train-mil-detector --force").epochs("names") == []


def test_a_signal_during_a_save_lets_it_end_and_needs_no_other(trained, monkeypatch):
    unbroken, write, saves = start_over(trained, "xe"), training.write_state, []

    def write_state(*arguments, **options):
        saves.append(None)
        terminate_at(2)(len(saves))
        write(*arguments, **options)

    monkeypatch.setattr(training, "write_state", write_state)
    assert trained.capt("train-xe --set xe.save_minutes=0", code=75).stopped_at == (1, 3)
    assert len(saves) == 2
    trained.capt("train-xe")
    assert digests(trained, "xe") == unbroken


def test_training_that_fails_after_a_save_is_not_taken_for_finished(trained, before_each):
    def lose_a_process(call):
        if call == 2:
            raise ProcessLost("Another process has died.")

    before_each(Trainer, "_step", lose_a_process)
    trained.capt("train-xe --epochs 3", code=1)
    assert trained.states()["train-xe"] == "stale"
    assert trained.capt("train-xe").resumed_after == (3, 1)


def test_work_and_its_exit_code_outlast_the_reader_of_the_log(new):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "capt.cli", "run", "parse-triples", "--max-minutes", "1e-9"]
    environment = os.environ | {"CAPT_EXIT_FILE": "ended"}
    done = subprocess.run(command, stderr=writer, env=environment, check=False)
    os.close(writer)
    assert done.returncode == 75 and Path("ended").read_text() == "75\n"
    assert new.states()["prepare"] == "fresh"


def test_how_often_to_save_and_how_much_to_take_at_once_leave_a_run_fresh(trained):
    flags = [f"--set {s}.save_minutes=1 --set {s}.micro_batch_size=2" for s in ("mil", "xe", "scst")]
    assert set(trained.states(" ".join(flags)).values()) == {"fresh"}
