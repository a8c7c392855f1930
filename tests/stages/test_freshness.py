import json
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

pytestmark = pytest.mark.small_project

STAGES = [
    "extract-features",
    "parse-triples",
    "train-mil-detector",
    "build-graphs",
    "train-xe",
    "train-scst",
    "decode",
    "score",
]


def repaint(index):
    Image.new("RGB", (20, 20), "orange").save(f"scenes/images/scene-{index:06}.png")


def test_the_same_seed_gives_the_same_weights_and_captions_stage_by_stage(trained):
    for stage in ["prepare", *STAGES]:
        trained.capt(f"{stage} --run-dir by-hand")
    trained.capt("train-xe --seed 1 --out other/xe.h5")
    assert Path("by-hand/captions.json").read_text() == (trained.run / "captions.json").read_text()
    assert trained.facts("../../by-hand/scst.h5")["digest"] == trained.facts("scst.h5")["digest"]
    assert trained.facts("../../other/xe.h5")["digest"] != trained.facts("xe.h5")["digest"]


def test_a_second_run_does_nothing_and_still_shows_the_results(trained):
    before, result = trained.artifacts(), trained.capt("run")
    assert result.ran == []
    assert "CIDEr" in result.out and "captions.json" in result.out
    assert trained.artifacts() == before
    assert set(trained.states().values()) == {"fresh"}


def test_changing_the_beam_reruns_decode_and_score_alone_and_is_remembered(trained):
    planned = trained.capt("run --dry-run --beam 1").out
    assert [line.split()[0] for line in planned.splitlines()] == ["decode", "score"]
    assert "decode.beam" in planned
    assert trained.capt("run").ran == []
    assert trained.capt("run --beam 1").ran == ["decode", "score"]
    assert trained.capt("run").ran == trained.capt("decode").ran == []
    assert "decode.beam=1" in trained.capt("status").out
    assert trained.capt("run --unset decode.beam").ran == ["decode", "score"]


def test_device_workers_and_a_touched_image_change_nothing(trained):
    os.utime("scenes/images/scene-000000.png", (1, 1))
    assert trained.capt("run --device cpu --workers 1 --set features.batch_size=3").ran == []


def test_correcting_a_test_caption_only_scores_again(trained):
    trained.correct_caption(9)
    assert trained.capt("run").ran == ["prepare", "score"]


def test_correcting_a_training_caption_needs_force_and_extracts_nothing(trained):
    trained.correct_caption(0)
    assert trained.fails("run", "mil.h5", "xe.h5", "--force").ran == []
    before = (trained.run / "xe.h5").read_bytes()
    ran = trained.capt("run train-xe --force").ran
    assert "train-xe" in ran and "extract-features" not in ran
    assert (trained.run / "xe.previous.h5").read_bytes() == before


def test_a_changed_test_image_is_extracted_alone_and_retrains_nothing(trained):
    repaint(9)
    result = trained.capt("run")
    assert result.features == (1, 29, 0) and result.graphs_built == [1]
    assert result.ran[:3] == ["extract-features", "build-graphs", "decode"]


def test_a_changed_training_image_stops_the_run_before_it_starts(trained):
    repaint(0)
    assert trained.fails("run", "mil.h5", "features").ran == []


def test_new_images_cost_only_themselves(trained):
    Image.new("RGB", (20, 20), "teal").save("scenes/images/new.png")
    new = {"cocoid": "0012", "filename": "new.png", "split": "test", "sentences": [{"raw": "a cross"}]}
    trained.edit("captions.json", lambda document: document["images"].append(new))
    result = trained.capt("run")
    assert result.features == (1, 30, 0) and "train-xe" not in result.ran
    assert [row["image_id"] for row in json.loads((trained.run / "captions.json").read_text())] == [
        9,
        19,
        29,
        "0012",
    ]


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("features.pool=3", "features.h5"),
        ("model.width=8", "xe.h5"),
        ("xe.epochs=1", "xe.h5"),
        ("graphs.edges=1", "xe.h5"),
    ],
)
def test_a_change_that_would_replace_expensive_work_is_refused_and_not_remembered(trained, setting, named):
    assert trained.fails(f"run --set {setting}", named, "--force").ran == []
    assert trained.capt("run").ran == []


def test_a_single_stage_guards_its_checkpoint_too(trained):
    trained.fails("train-xe --learning-rate 0.5", "xe.learning_rate", "0.02", "0.5", "--force")
    assert trained.capt("train-xe --learning-rate 0.5 --force").ran == ["train-xe"]
    assert trained.capt("decode").decoded_with[0] == f"{trained.run}/xe.h5"  # It is now the last one trained.


def test_more_epochs_continue_a_finished_run_as_if_it_had_never_ended(trained):
    assert trained.capt("train-xe --epochs 3").epochs("xe") == [3]
    assert trained.capt(f"train-xe --out {trained.run}/unbroken.h5").epochs("xe") == [1, 2, 3]
    assert trained.facts("xe.state.h5")["digest"] == trained.facts("unbroken.state.h5")["digest"]


def test_force_redoes_a_fresh_stage_but_not_a_fresh_run(trained):
    assert trained.capt("run --force").ran == []
    assert trained.capt("extract-features --force").features == (30, 0, 0)
    assert trained.capt("train-xe --force").epochs("xe") == [1, 2]
    assert trained.capt("run").ran == []


def test_vanished_images_and_captions_leave_finished_work_usable(trained):
    shutil.rmtree("scenes")
    Path("captions.json").unlink()
    states = trained.states()
    assert states["prepare"] == states["extract-features"] == "unverified"
    assert trained.capt("run --beam 2").ran[0] == "decode"


def test_a_vanished_artifact_is_made_again_without_retraining(trained):
    (trained.run / "triples.json").unlink()
    assert trained.states()["train-xe"] == "unverified"
    assert trained.capt("run").ran == ["parse-triples"]


def test_a_vanished_model_comes_back_from_its_training_state(trained):
    (trained.run / "xe.h5").unlink()
    result = trained.capt("run")
    assert result.ran == ["train-xe"] and result.epochs("xe") == []


def test_a_dataset_edited_by_hand_is_used_and_never_lost(trained):
    trained.edit(trained.run / "dataset.json", lambda d: d["images"][9].update(captions=["by hand"]))
    assert trained.capt("run").ran == ["score"]
    trained.correct_caption(19)
    trained.capt("run")
    assert "by hand" in (trained.run / "dataset.previous.json").read_text()


def test_runs_share_features_and_up_down_needs_no_parser_or_graph(trained):
    before = trained.artifacts()
    flags = f"--features {trained.run}/features.h5"
    flags += " --set model.graph=false --set model.tags=none --set scst.epochs=0"
    assert trained.capt(f"run --run-dir up-down {flags}").ran == ["prepare", "train-xe", "decode", "score"]
    assert trained.states("--run-dir up-down")["extract-features"] == "given"
    assert trained.artifacts() == before


def test_a_given_model_captions_another_dataset_without_training(trained):
    trained.capt("synthesize scenes --count 20 --seed 5 --out more")
    result = trained.capt(f"run --run-dir reuse --dataset more/dataset.json --model {trained.run}/scst.h5")
    assert result.ran == ["extract-features", "build-graphs", "decode", "score"]


def test_graphs_are_identical_with_the_captions_removed(trained):
    trained.edit("captions.json", lambda d: [image.update(sentences=[]) for image in d["images"]])
    trained.capt("run extract-features --run-dir blind")
    trained.capt(f"build-graphs --run-dir blind --mil {trained.run}/mil.h5")
    blind, sighted = trained.facts("../../blind/graphs.h5"), trained.facts("graphs.h5")
    assert trained.facts("../../blind/dataset.json")["train"].endswith(" 0 captions")
    assert blind["digest"] == sighted["digest"] and blind["edges per image"].startswith("2.0")
