import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from capt.artifacts.features import Features
from capt.artifacts.storage.files import file_lock
from capt.core.training.captioning import CrossEntropy
from capt.core.vision.extractor import RegionExtractor

pytestmark = pytest.mark.small_project


def image(index):
    return Path(f"scenes/images/scene-{index:06}.png")


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def test_damaged_and_missing_images_are_named_counted_and_tried_again_once_mended(new):
    whole = image(9).read_bytes()
    truncate(image(9))
    image(1).unlink()
    result = new.capt("run")
    assert result.warned("scene-000009.png") and result.warned("scene-000001.png")
    assert result.features == (28, 0, 2)
    assert json.loads((new.run / "scores.json").read_text())["uncaptioned"] == 1
    assert len(new.facts("features.h5")["left out"]) == 2
    assert new.capt("run").ran == []
    new.fails("extract-features --strict", "scene-000001.png")
    image(9).write_bytes(whole)
    assert new.capt("run extract-features").features == (1, 28, 1)


def test_strictness_ends_the_extraction_at_a_damaged_image(new):
    truncate(image(20))
    new.fails("run --set features.strict=true", "scene-000020.png", "truncated")
    assert not (new.run / "features.h5").exists()


def test_extraction_fails_when_most_images_do(new):
    for index in range(16):
        image(index).write_text(f"not image {index}")
    new.fails("run", "30", "data.images")


def test_an_io_error_fails_the_stage_and_leaves_no_image_out(new, before_each):
    def fail(call):
        raise OSError(errno.EIO, "Input/output error", "scene.png")

    before_each(RegionExtractor, "decode", fail)
    new.fails("run", "scene.png: Input/output error", code=1)
    assert not (new.run / "features.h5").exists()


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("dataset.json", "parse-triples"),
        ("features.h5", "train-xe"),
        ("triples.json", "train-mil-detector"),
        ("mil.h5", "build-graphs"),
        ("graphs.h5", "decode"),
        ("xe.h5", "train-scst"),
        ("scst.h5", "decode"),
        ("captions.json", "score"),
    ],
)
def test_a_truncated_artifact_is_named_and_run_makes_it_again(trained, file, command):
    truncate(trained.run / file)
    trained.fails(command, file, "cut short")
    trained.fails(f"inspect {trained.run / file}", file, "cut short")
    assert "stale" in trained.states().values()
    assert len(trained.capt("run").ran) == 1


def test_a_truncated_or_altered_part_is_found(trained):
    (part,) = (trained.run / "features.parts").glob("*.h5")
    whole = part.read_bytes()
    truncate(part)
    trained.fails("decode", part.name, "cut short")
    part.write_bytes(whole)
    row = Features(trained.run / "features.h5")["9"].features.tobytes()
    part.write_bytes(whole.replace(row, bytes(len(row))))
    trained.fails("decode --beam 2", part.name, "damaged")


def test_a_download_that_is_a_web_page_says_so(trained):
    Path("model.h5").write_text("<!DOCTYPE html><title>403</title>")
    trained.fails("decode --model model.h5", "model.h5", "web page")


@pytest.mark.parametrize(
    "command", ["decode --model gone.h5", "run --model gone.h5", "run --features gone.h5"]
)
def test_a_missing_model_or_artifact_is_named(trained, command):
    trained.fails(command, "gone.h5")


def test_a_missing_parser_model_is_found_before_anything_is_extracted(new):
    assert (
        new.fails("run --set triples.parser=stanza --model-dir nowhere", "nowhere", "--model-dir").ran == []
    )


def test_an_artifact_of_another_kind_is_refused(trained):
    trained.fails(f"decode --model {trained.run}/mil.h5", "capt.detector", "capt.captioner")


def test_inputs_that_do_not_belong_together_are_both_named_with_the_stage_to_rerun(trained):
    trained.capt("synthesize scenes --count 30 --seed 2 --out other")
    trained.fails(
        "train-xe --dataset other/dataset.json", "features.h5", "other/dataset.json", "extract-features"
    )
    trained.capt("extract-features --set features.pool=3 --out wide.h5")
    trained.fails("build-graphs --features wide.h5", "mil.h5", "wide.h5", "features.pool")
    trained.capt("train-mil-detector --seed 7 --out second.h5")
    trained.capt("build-graphs --mil second.h5 --out graphs2.h5")
    trained.fails("decode --graphs graphs2.h5", "scst.h5", "graphs2.h5", "build-graphs")
    trained.correct_caption(0)
    trained.capt("prepare")
    trained.fails("train-xe --force", "triples.json", "dataset.json", "parse-triples")


def test_captions_changed_by_hand_are_not_scored_as_the_models(trained):
    trained.edit(trained.run / "captions.json", lambda rows: rows[0].update(caption="mine"))
    trained.fails("score", "captions.json", "capt decode")


@pytest.mark.parametrize("split", ["train", "val", "test"])
def test_an_empty_split_is_named_before_anything_is_extracted(new, split):
    new.edit("captions.json", lambda d: d.update(images=[i for i in d["images"] if i["split"] != split]))
    assert new.fails("run", split, "dataset.json").ran == []


def test_a_loss_gone_to_nan_leaves_the_earlier_checkpoint(trained):
    trained.fails("train-xe --learning-rate 1e30 --force", "NaN", "xe.learning_rate", code=1)
    assert trained.capt("run").ran == []


def test_running_out_of_memory_names_the_setting_to_lower(trained, before_each):
    before_each(CrossEntropy, "measure", lambda call: torch.empty(1 << 60, dtype=torch.uint8))
    trained.fails("train-xe --force", "memory", "xe.batch_size", code=1)


def test_a_full_disk_leaves_the_previous_checkpoint(trained, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    trained.fails("train-xe --force", "xe.state.h5", "No space left", code=1)
    assert not list(trained.run.glob(".*.partial"))


def test_a_second_writer_is_refused_with_the_holders_name(trained):
    with file_lock(trained.run / "xe.h5", "capt train-xe"):
        trained.fails("train-xe --force", "capt train-xe", f"process {os.getpid()}", code=1)


def test_features_copied_without_their_parts_say_what_is_missing(trained):
    shutil.copy(trained.run / "features.h5", "copy.h5")
    trained.fails("decode --features copy.h5", "features.parts")


def test_models_with_different_vocabularies_are_no_ensemble(trained):
    trained.capt("train-xe --set model.min_count=30 --epochs 1 --out small.h5")
    trained.fails(f"decode --model small.h5 --model {trained.run}/xe.h5", "small.h5", "xe.h5", "vocabulary")


def test_a_metric_that_cannot_run_is_found_before_training(new):
    assert new.fails("run --set score.metrics=spice --set score.corenlp_dir=nowhere", "SPICE").ran == []


def test_an_ascii_locale_does_not_end_a_command(trained):
    command = [sys.executable, "-m", "capt.cli", "score"]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert done.returncode == 0 and "CIDEr" in done.stdout
