"""Charts through the pipeline that photographs use."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from PIL import Image

from capt.artifacts.checkpoints import read_state
from capt.cli.main import main

pytestmark = pytest.mark.small_project

RECIPE = """
name = "tiny"
[synthesize]
kind = "charts"
count = 20
val = 2
test = 3
references = 2
[features]
boxes = "grid"
encoder = "colours"
encoder_size = 64
grid = 2
map_size = 1
[model]
family = "charts"
width = 8
embedding_width = 8
attention_width = 8
cell_width = 8
relation_width = 8
min_count = 1
max_length = 12
[xe]
epochs = 1
references = 1
[scst]
epochs = 1
samples = 1
bleu = 1.0
claims = 1.0
labels = 1.0
xe_fade = 2.0
"""


@pytest.fixture(scope="module")
def _finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("charts")
    with chdir(folder):
        Path("pipeline.toml").write_text(RECIPE)
        assert main(["run"]) == 0
    return folder


@pytest.fixture
def charts(_finished, new):
    shutil.copytree(_finished, ".", dirs_exist_ok=True)
    new.edit(new.run / "run.json", lambda run: run.update(recipe=str(Path("pipeline.toml").absolute())))
    return new


def change_charts(project, split, change):
    project.edit(
        project.run / "dataset.json", lambda d: [change(e) for e in d["images"] if e["split"] == split]
    )


def test_charts_skip_the_graph_stages_and_get_fact_scores(charts):
    stages = ["synthesize", "extract-features", "train-xe", "train-scst", "decode", "score"]
    assert charts.states() == dict.fromkeys(stages, "fresh")
    scores = json.loads((charts.run / "scores.json").read_text())
    assert {"Claims_true", "Labels_F1"} <= scores["metrics"].keys()
    assert scores["settings"]["features.labels"] == "dataset"


def test_ocr_of_the_test_charts_trains_nothing_and_is_named_with_the_scores(charts):
    result = charts.capt("run --set features.labels=ocr --set features.ocr_splits=test")
    assert result.ran == ["extract-features", "decode", "score"]
    assert result.features == (3, 17, 0) and "ocr" in result.out + result.err.partition("decode")[2]
    assert json.loads((charts.run / "scores.json").read_text())["settings"]["features.labels"] == "ocr"
    assert charts.capt("run extract-features --unset features.labels").features == (0, 20, 0)


def test_a_chart_with_no_readable_label_is_captioned_with_a_warning(charts):
    change_charts(
        charts, "test", lambda e: Image.new("RGB", (99, 99)).save(charts.run / "images" / e["file"])
    )
    result = charts.capt('run --set features.labels=ocr --set features.ocr_splits=["test"]')
    assert result.warned("label", "3 charts")
    assert all(row["caption"] for row in json.loads((charts.run / "captions.json").read_text()))


def test_a_label_that_training_never_saw_is_named_and_its_chart_is_captioned(charts):
    change_charts(charts, "test", lambda entry: entry["labels"].append("Apples"))
    result = charts.capt("run")
    assert result.warned("Apples")
    assert len(json.loads((charts.run / "captions.json").read_text())) == 3


def test_a_fact_reward_and_a_blind_model_say_that_they_need_source_data(charts):
    change_charts(charts, "train", lambda entry: entry.pop("chart"))
    charts.fails("train-scst --force", "claims", "source data")
    charts.fails(
        "train-xe --force --set model.blind=true --set model.attention=labels", "blind", "source data"
    )


def test_a_chart_model_brings_the_chart_recipe_to_new_data(charts):
    Path("pipeline.toml").unlink()
    Path("pictures").mkdir()
    shutil.copy(min((charts.run / "images").iterdir()), "pictures")
    charts.capt(f"run --model {charts.run}/xe.h5 --images pictures --run-dir other")
    assert json.loads(Path("other/captions.record.json").read_text())["settings"]["features.labels"] == "ocr"
    assert "figcap-grid" in charts.capt("status --run-dir other").out


def test_settings_of_the_other_family_make_nothing_stale(charts):
    assert set(charts.states("--set model.bottom_width=3").values()) == {"fresh"}


def test_asking_for_a_graph_is_not_ignored_in_silence(charts):
    assert "model.graph" in charts.capt("run --set model.graph=true").err


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("model.blind=true", "blind"),
        ("model.attention=colours", "model.attention"),
    ],
)
def test_settings_that_do_not_fit_charts_are_refused(charts, setting, named):
    charts.fails(f"run --set {setting}", named)


def test_the_chart_model_refuses_regions_that_are_no_grid(trained):
    trained.fails("train-xe --force --set model.family=charts", "grid")


def test_photographs_can_train_by_the_hybrid_objective(trained):
    before = read_state(trained.run / "scst.state.h5").weights["top.weight"]
    trained.capt("train-scst --force --set scst.xe_floor=0.5 --set scst.bleu=1")
    assert (read_state(trained.run / "scst.state.h5").weights["top.weight"] != before).any()
