import json
import os
import signal
from pathlib import Path

import pytest

from capt.core.text.patterns import PatternParser
from capt.core.training.captioning import CrossEntropy
from capt.core.vision.extractor import RegionExtractor


@pytest.fixture
def signal_at(before_each):
    def arrange(owner, method, number):
        before_each(owner, method, lambda call: call == number and os.kill(os.getpid(), signal.SIGTERM))

    return arrange


def test_a_stopped_extraction_goes_on_and_is_not_replaced_without_force(new, signal_at):
    signal_at(RegionExtractor, "__call__", 2)
    new.capt("run", code=75)
    new.fails("run --set features.pool=3", "other settings", "--force")
    assert "14 images extracted, 16 kept" in new.capt("run extract-features").err


def test_stopped_training_ends_with_the_weights_of_an_unbroken_run(trained, signal_at):
    signal_at(CrossEntropy, "measure", 4)
    assert "step 2 of epoch 2" in trained.capt("run --run-dir broken", code=75).err
    assert not Path("broken/xe.h5").exists()
    trained.fails("run --run-dir broken --seed 3", "--force")
    trained.capt("run --run-dir broken")
    assert trained.facts("../../broken/scst.h5")["digest"] == trained.facts("scst.h5")["digest"]


@pytest.mark.parametrize(
    ("owner", "method", "call"),
    [(RegionExtractor, "__call__", 4), (CrossEntropy, "measure", 6), (PatternParser, "parse", 1)],
)
def test_a_signal_in_the_last_step_or_outside_a_loop_still_stops_the_run(new, signal_at, owner, method, call):
    signal_at(owner, method, call)
    assert "train-scst" not in new.capt("run", code=75).ran
    assert new.capt("run").ran[-1] == "score"


def test_a_forced_redo_that_was_stopped_goes_on(trained, signal_at):
    finished = (trained.run / "xe.state.h5").read_bytes()
    signal_at(CrossEntropy, "measure", 4)
    signal_at(RegionExtractor, "__call__", 2)
    for stage, going_on in [("train-xe", "after step 1 of epoch 2"), ("extract-features", "16 kept")]:
        trained.capt(f"{stage} --force", code=75)
        assert going_on in trained.capt(f"{stage} --force").err
    assert (trained.run / "xe.state.previous.h5").read_bytes() == finished


def test_more_epochs_do_not_push_out_the_checkpoint_that_force_kept(trained):
    original = (trained.run / "xe.h5").read_bytes()
    trained.capt("train-xe --seed 5 --force")
    trained.capt("train-xe --epochs 3")
    assert (trained.run / "xe.previous.h5").read_bytes() == original


def test_more_epochs_without_the_state_say_that_training_would_start_over(trained):
    (trained.run / "xe.state.h5").unlink()
    trained.fails("train-xe --epochs 3", "xe.state.h5", "start over")


def test_more_epochs_that_find_nothing_better_retrain_nothing(trained, monkeypatch):
    monkeypatch.setattr("capt.core.training.multi_instance.mean_average_precision", lambda *_: 0.0)
    assert trained.capt("run --set mil.epochs=2 --force").ran == ["train-mil-detector"]
    assert trained.capt("run --beam 2").ran == ["decode", "score"]


@pytest.mark.parametrize(
    ("command", "phrase"),
    [
        ("decode --out runs/tiny/xe.h5", "written over"),
        ("decode --out runs/tiny/xe.state.h5", "capt.training-state"),
        ("decode --out runs/tiny/dataset.json", "written over"),
        ("decode --out captions.json", "written over"),
        ("build-graphs --out runs/tiny/features.h5", "written over"),
        ("extract-features --set features.pool=3 --out runs/tiny/features.pool3", ".h5"),
        ("train-xe --out runs/tiny", "folder"),
    ],
)
def test_an_output_never_replaces_a_file_of_another_kind(trained, command, phrase):
    trained.fails(f"{command} --force", phrase)


def test_a_stage_does_not_write_what_its_run_only_borrows(trained):
    trained.capt(f"run --run-dir b --features {trained.run}/features.h5 --model {trained.run}/scst.h5")
    trained.capt("parse-triples --run-dir b")
    trained.fails("extract-features --run-dir b --force", "made elsewhere")
    before = trained.artifacts()
    for stage in ("train-mil-detector", "train-xe"):
        assert "nothing to do" in trained.capt(f"{stage} --run-dir b --force").err
    assert trained.artifacts() == before
    trained.capt("prepare --run-dir c")
    Path("c/features.h5").symlink_to((trained.run / "features.h5").absolute())
    trained.fails("extract-features --run-dir c --set features.pool=3 --force", "is a link")


def test_graphs_of_an_earlier_detector_are_not_trained_on(trained):
    trained.capt("train-mil-detector --seed 3 --force")
    trained.fails("train-xe --force", "graphs.h5", "mil.h5", "build-graphs")


def test_graphs_built_otherwise_than_the_models_get_a_warning(trained):
    trained.capt("build-graphs --edges 1")
    assert "graphs.edges was 2 and is 1" in trained.capt("decode").err


def test_decode_takes_a_model_tuned_from_another_checkpoint(trained):
    trained.capt("train-xe --seed 4 --out other.h5")
    trained.capt("train-scst --model other.h5 --force")
    assert "scst.h5 with beam" in trained.capt("decode").err


def test_a_pipeline_file_written_after_a_built_in_recipe_has_run_is_obeyed(new):
    Path("pipeline.toml").unlink()
    new.capt("run synthesize --set synthesize.count=10")
    new.capt("init")
    assert "pipeline.toml" in new.capt("status").out


def test_a_users_captions_do_not_take_over_the_demo(new):
    Path("pipeline.toml").unlink()
    new.capt("init demo")
    assert "--run-dir runs/photos" in new.capt("prepare --captions captions.json --images scenes/images").err
    assert [path.name for path in Path("runs").iterdir()] == ["photos"]


def test_images_without_references_are_captioned_and_not_scored(trained):
    trained.edit("captions.json", lambda d: [image.update(sentences=[]) for image in d["images"]])
    assert trained.capt(f"run --run-dir b --model {trained.run}/scst.h5").ran[-1] == "decode"
    assert len(json.loads(Path("b/captions.json").read_text())) == 3
