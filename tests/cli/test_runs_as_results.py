"""Run directories in `score` and `compare`, and what a run does with metrics that look at pictures."""

import json
import shutil
from pathlib import Path

import pytest
from tiny_models import save_contrastive

from capt.artifacts.scores import read_scores
from capt.core.metrics import Scorer

pytestmark = pytest.mark.small_project


def test_a_run_directory_stands_for_its_captions_and_its_references(trained):
    shutil.copytree("runs/tiny", "runs/other")
    trained.fails("compare runs/tiny runs/other --split val", "captions-val.json", "--split val`")
    trained.fails("compare runs/tiny runs/typo", "runs/typo", "does not exist")
    for run, beam in (("tiny", 3), ("other", 1)):
        trained.capt(f"decode --run-dir runs/{run} --split val --beam {beam}")
    by_files = trained.capt("compare runs/tiny/captions-val.json runs/other/captions-val.json --json").json
    assert trained.capt("compare runs/tiny runs/other --split val --json").json == by_files
    assert trained.capt("compare runs/tiny runs/other").warned("other/captions.json", "decode.beam")
    assert trained.capt("score runs/tiny --json").json == trained.capt("score --json").json
    assert "| tiny |" in trained.capt("score runs/tiny --format markdown").out

    trained.correct_caption(9)
    trained.capt("prepare")
    trained.fails("compare runs/tiny runs/other", "different references", "--references")
    assert trained.capt("compare runs/tiny runs/other --references captions.json --json").json["images"] == 3


def test_a_sweep_takes_its_data_from_flags(new):
    shutil.move("pipeline.toml", "other.toml")
    flags = "--seeds 0,1 --captions captions.json --images scenes/images --dry-run"
    assert "due  prepare, extract-features" in new.capt(f"sweep {flags}").out
    shutil.move("captions.json", "mine.json")
    flags = "-c other.toml --grid decode.beam=1,2 --captions mine.json --images scenes/images"
    assert new.capt(f"sweep {flags} --set scst.epochs=0 --json").json["rows"]


def test_test_images_without_references_are_counted_or_scored_by_the_picture(trained, scoring_models):
    trained.edit("captions.json", lambda document: document["images"][9].update(sentences=[]))
    ran = trained.capt("run")
    assert "2 scored, 1 have no reference" in ran.out and "1 test image" in ran.err
    model = shutil.copytree(scoring_models["siglip_model"], "model")
    trained.capt(f"score --set score.metrics=siglip --siglip-model {model} --out alone.json")
    assert json.loads(Path("alone.json").read_text())["images"] == 3
    trained.capt(f"score --set score.metrics=siglip --siglip-model {model}")
    assert trained.states()["score"] == "fresh"
    save_contrastive(Path(model), seed=1)
    assert trained.states()["score"] == "stale"


@pytest.mark.parametrize(("reward", "name"), [("clipscore", "CLIPScore"), ("siglip", "SigLIP")])
def test_scst_is_rewarded_with_the_metric(trained, scoring_models, reward, name):
    models = {"clip": scoring_models["siglip_model"], "siglip": scoring_models["clip_model"]}
    flags = " ".join(f"--set score.{kind}_model={folder}" for kind, folder in models.items())
    trained.capt(f"train-scst --force --set scst.cider=0 --set scst.{reward}=2 {flags}")
    trained.capt("decode --split val --beam 1 --model runs/tiny/scst.h5")
    captions = [row["caption"] for row in json.loads((trained.run / "captions-val.json").read_text())]
    images = json.loads(Path("captions.json").read_text())["images"][8::10]
    files = [Path("scenes/images", image["filename"]) for image in images]
    options = {f"{kind}_model": folder for kind, folder in models.items()}
    expected = 2 * Scorer(None, reward, images=files, **options).score(captions).metrics[name]
    assert trained.facts("scst.h5")["validation"]["reward"] == pytest.approx(expected, abs=1e-3) and expected
    own = "clip" if reward == "clipscore" else "siglip"
    assert trained.states(f"--set score.{own}_model=a/b")["train-scst"] == "stale"


def test_stored_scores_of_hallucination_keep_their_values(trained):
    def stored(document):
        document["metrics"] |= {"CHAIR_s": 0.25, "CHAIR_i": 0.125}

    trained.edit(trained.run / "scores.json", stored)
    metrics = read_scores(trained.run / "scores.json")[0].metrics
    assert (metrics["Hallucinating_captions"], metrics["Hallucinated_objects"]) == (0.25, 0.125)
