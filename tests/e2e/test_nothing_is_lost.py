import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from capt.core.text.patterns import PatternParser
from capt.core.training.captioning import CrossEntropy
from capt.core.vision.extractor import RegionExtractor

pytestmark = pytest.mark.small_project


@pytest.fixture
def signal_at(before_each):
    def arrange(owner, method, number):
        before_each(owner, method, lambda call: call == number and os.kill(os.getpid(), signal.SIGTERM))

    return arrange


def test_a_stopped_extraction_goes_on_and_is_not_replaced_without_force(new, signal_at):
    signal_at(RegionExtractor, "__call__", 2)
    new.capt("run", code=75)
    new.fails("run --set features.pool=3", "features", "--force")
    assert new.capt("run extract-features").features == (14, 16, 0)


def test_stopped_training_ends_with_the_weights_of_an_unbroken_run(trained, signal_at):
    signal_at(CrossEntropy, "measure", 4)
    assert trained.capt("run --run-dir broken", code=75).stopped_at == (2, 2)
    assert not Path("broken/xe.h5").exists()
    trained.fails("run --run-dir broken --seed 3", "--force")
    trained.capt("run --run-dir broken")
    assert trained.facts("../../broken/scst.h5")["digest"] == trained.facts("scst.h5")["digest"]


@pytest.mark.parametrize(
    ("owner", "method", "call", "lost"),
    [
        (RegionExtractor, "__call__", 4, "features"),
        (CrossEntropy, "measure", 6, "xe"),
        (PatternParser, "parse", 1, "triples"),
    ],
)
def test_a_signal_in_the_last_step_or_outside_a_loop_still_stops_the_run(
    trained, signal_at, owner, method, call, lost
):
    for path in [*trained.run.glob(f"{lost}.*"), trained.run / "scores.json"]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    signal_at(owner, method, call)
    assert "score" not in trained.capt("run", code=75).ran
    assert trained.capt("run").ran[-1] == "score"


def test_a_forced_redo_that_was_stopped_goes_on(trained, signal_at):
    finished = (trained.run / "xe.state.h5").read_bytes()
    signal_at(CrossEntropy, "measure", 4)
    signal_at(RegionExtractor, "__call__", 2)
    trained.capt("train-xe --force", code=75)
    assert trained.capt("train-xe --force").resumed_after == (2, 1)
    trained.capt("extract-features --force", code=75)
    assert trained.capt("extract-features --force").features == (14, 16, 0)
    assert (trained.run / "xe.state.previous.h5").read_bytes() == finished


def test_more_epochs_do_not_push_out_the_checkpoint_that_force_kept(trained):
    original = (trained.run / "xe.h5").read_bytes()
    trained.capt("train-xe --seed 5 --epochs 1 --force")
    trained.capt("train-xe --epochs 2")
    assert (trained.run / "xe.previous.h5").read_bytes() == original


def test_more_epochs_without_the_state_say_that_training_would_start_over(trained):
    (trained.run / "xe.state.h5").unlink()
    trained.fails("train-xe --epochs 3", "xe.state.h5", "--force")


def test_more_epochs_that_find_nothing_better_retrain_nothing(trained, monkeypatch):
    monkeypatch.setattr("capt.core.training.multi_instance.mean_average_precision", lambda *_: 0.0)
    assert trained.capt("run --set mil.epochs=2 --force").ran == ["train-mil-detector"]
    assert trained.capt("run --beam 2").ran == ["decode", "score"]


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("decode --out runs/tiny/xe.h5", "xe.h5"),
        ("decode --out runs/tiny/xe.state.h5", "capt.training-state"),
        ("decode --out runs/tiny/dataset.json", "dataset.json"),
        ("decode --out captions.json", "captions.json"),
        ("build-graphs --out runs/tiny/features.h5", "features.h5"),
        ("extract-features --set features.pool=3 --out runs/tiny/features.pool3", ".h5"),
        ("train-xe --out runs/tiny", "folder"),
    ],
)
def test_an_output_never_replaces_a_file_of_another_kind(trained, command, named):
    trained.fails(f"{command} --force", named)


def test_a_stage_does_not_write_what_its_run_only_borrows(trained):
    trained.capt(f"run --run-dir b --features {trained.run}/features.h5 --model {trained.run}/scst.h5")
    trained.capt("parse-triples --run-dir b")
    trained.fails("extract-features --run-dir b --force", "features.h5")
    before = trained.artifacts()
    for stage in ("train-mil-detector", "train-xe"):
        assert trained.capt(f"{stage} --run-dir b --force").unused
    assert trained.artifacts() == before
    trained.capt("prepare --run-dir c")
    Path("c/features.h5").symlink_to((trained.run / "features.h5").absolute())
    trained.fails("extract-features --run-dir c --set features.pool=3 --force", "c/features.h5", "link")


def test_graphs_of_an_earlier_detector_are_not_trained_on(trained):
    trained.capt("train-mil-detector --seed 3 --force")
    trained.fails("train-xe --force", "graphs.h5", "mil.h5", "build-graphs")


def test_graphs_built_otherwise_than_the_models_get_a_warning(trained):
    trained.capt("build-graphs --edges 1")
    assert trained.capt("decode").warned("graphs.edges")


def test_decode_takes_a_model_tuned_from_another_checkpoint(trained):
    trained.capt("train-xe --seed 4 --epochs 1 --out other.h5")
    trained.capt("train-scst --model other.h5 --force")
    assert trained.capt("decode").decoded_with[0] == f"{trained.run}/scst.h5"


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
