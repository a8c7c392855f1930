"""The real clients of Weights & Biases and MLflow, writing to this machine."""

import json
import os
import signal
from pathlib import Path

import pytest

from capt.artifacts import trackers
from capt.core.training.loop import Trainer

pytestmark = pytest.mark.small_project


def logged(kind, group, name):
    rows = map(json.loads, Path("runs/tiny/logs/xe.jsonl").read_text().splitlines())
    return [(row["step"], pytest.approx(row[group][name])) for row in rows if row["kind"] == kind]


@pytest.fixture
def stopped_once(trained, before_each):
    def train(service):
        before_each(Trainer, "_step", lambda call: call == 4 and os.kill(os.getpid(), signal.SIGTERM))
        assert not trained.capt(f"train-xe --force --set tracking.service={service}", 75).warnings
        assert not trained.capt("train-xe --force").warnings
        assert trained.states("--set tracking.service=")["train-xe"] == "fresh"

    return train


@pytest.mark.slow
def test_mlflow_has_one_run_with_each_row_once(stopped_once, trained, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/mlflow.db")
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    from mlflow import MlflowClient

    stopped_once("mlflow")
    client = MlflowClient()
    experiment = [client.get_experiment_by_name("capt").experiment_id]
    (run,) = client.search_runs(experiment)
    assert (run.info.run_name, run.info.status, run.data.params["xe.batch_size"]) == (
        "tiny/xe",
        "FINISHED",
        "8",
    )
    for kind, group in (("step", "training"), ("epoch", "validation")):
        history = client.get_metric_history(run.info.run_id, f"{group}/loss")
        assert sorted((each.step, each.value) for each in history) == logged(kind, group, "loss")
    trained.capt("train-xe --force")
    assert len(client.search_runs(experiment)) == 2


@pytest.mark.slow
def test_wandb_offline_has_the_rows_under_one_id(stopped_once, tmp_path, monkeypatch):
    for name in ("DIR", "CACHE_DIR", "CONFIG_DIR", "DATA_DIR"):
        monkeypatch.setenv(f"WANDB_{name}", str(tmp_path))
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    import wandb

    try:
        stopped_once("wandb")
    finally:
        wandb.teardown()
    files = sorted(tmp_path.glob("wandb/offline-run-*/*.wandb"))
    assert len({file.name for file in files}) == 1
    rows = list(wandb_history(files[-1]))
    assert [(row["_step"], row["training/loss"]) for row in rows] == logged("step", "training", "loss")
    assert [(r["_step"], r["validation/loss"]) for r in rows[2::3]] == logged("epoch", "validation", "loss")


def wandb_history(file):
    """The file is short, so it is one block: a header, and records with seven bytes before each."""
    from wandb.proto.wandb_internal_pb2 import Record

    rest = file.read_bytes()[7:]
    while rest:
        end = 7 + int.from_bytes(rest[4:6], "little")
        record, rest = Record.FromString(rest[7:end]), rest[end:]
        if items := record.history.item:
            yield {item.key or item.nested_key[0]: json.loads(item.value_json) for item in items}


def test_a_service_that_fails_does_not_end_the_training(trained, monkeypatch):
    monkeypatch.setattr(trackers.MlflowTracker, "_start", lambda *_: 1 / 0)
    assert trained.capt("train-xe --force --set tracking.service=mlflow").warned("tracking.service")


def test_a_missing_client_is_named_before_training(trained, monkeypatch):
    monkeypatch.setattr("capt.stages.training.find_spec", lambda name: None)
    trained.fails("train-scst --force --set tracking.service=wandb", "pip install wandb")
