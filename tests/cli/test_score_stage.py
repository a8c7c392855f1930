"""`capt score` inside a run."""

import json
from pathlib import Path

import pytest

from capt.artifacts.captions import write_captions
from capt.artifacts.dataset import Dataset, Entry, write_dataset
from capt.artifacts.storage.record import Provenance

RUN = ["score", "--run-dir", "run", "--json"]


def write_run(training_caption="a dog"):
    texts = {1: training_caption, 2: "a cat", 3: "a red bus", 4: "a cow"}
    entries = [Entry(id, f"{id}.jpg", "train" if id == 1 else "test", [text]) for id, text in texts.items()]
    write_dataset(Path("run/dataset.json"), Dataset.of(Path("run"), entries, Provenance()))
    write_captions(Path("run/captions.json"), [(2, "a dog"), (3, "a red bus")], Provenance())


@pytest.fixture(autouse=True)
def run(capt):
    write_run()


def test_images_without_a_caption_are_counted_and_shown(capt):
    said = capt(*RUN)
    assert (said.json["images"], said.json["uncaptioned"]) == (2, 1)
    assert "1 of 3 images got no caption, and are not scored: 4" in said.err
    assert json.loads(Path("run/scores.json").read_text()) == said.json
    assert "2 scored, 1 have no caption" in capt(*RUN[:-1]).out


def test_fresh_scores_are_shown_again_until_what_shaped_them_changes(capt):
    first, again = capt(*RUN), capt(*RUN, "--time-limit", 5)
    assert again.json == first.json and "wrote" in first.err and "wrote" not in again.err
    assert first.json["diagnostics"]["copied_from_training"] == 0.5
    write_run(training_caption="a horse")
    assert capt(*RUN).json["diagnostics"]["copied_from_training"] == 0
    assert list(capt(*RUN, "--metrics", "cider").json["metrics"]) == ["CIDEr"]


def test_per_image_scores_are_written_even_when_the_stage_is_fresh(capt):
    capt(*RUN, "--intervals", "--resamples", 50)
    assert capt(*RUN, "--per-image", "each.json").json["intervals"]
    assert [image["image_id"] for image in json.loads(Path("each.json").read_text())] == [2, 3]


def test_other_results_are_scored_against_the_runs_dataset_and_leave_the_run_alone(capt, write):
    before = sorted(Path("run").iterdir())
    assert capt(*RUN, write("a.json", {2: "a cat"})).json["metrics"]["ROUGE_L"] == 1
    assert sorted(Path("run").iterdir()) == before


def test_out_does_not_replace_an_input(capt):
    before = Path("run/captions.json").read_bytes()
    said = capt(*RUN, "--out", "run/captions.json")
    assert said.code == 2 and "run/captions.json" in said.err
    assert Path("run/captions.json").read_bytes() == before
