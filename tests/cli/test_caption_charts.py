"""A chart model is exported, captions raw charts and is fine-tuned as a model of photographs is."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from seeded_weights import seeded_weights

from capt.artifacts.caption_rows import Assertion, Row
from capt.cli.main import main
from capt.core.reading.ocr import labels as ocr
from capt.core.text.tokenizer import LabelTokenizer
from capt.core.vision.regions import Regions
from capt.stages.families import load_family
from capt.stages.families.base import ModelSpec
from capt.stages.families.saved import open_model
from capt.stages.trained.caption_details import as_chart_row

RECIPE = """
name = "tiny"
precision = "float32"
[files]
dataset = "dataset.json"
[features]
boxes = "grid"
grid = 2
encoder = "pixels"
encoder_size = 32
[model]
family = "charts"
width = 32
embedding_width = 16
attention_width = 8
relation_width = 8
dropout = 0.0
min_count = 1
max_length = 30
[xe]
epochs = 1
[scst]
epochs = 0
"""
LABELS = [["Sky Blue", "Red"], ["Gold", "Dark Cyan"], ["Tan", "Red"], ["Tan", "Teal"]]


def write_dataset(labels):
    """Each picture's shade of grey is the number of its labels, which `read_labels` goes by."""
    images = []
    for shade, (first, second) in enumerate(labels):
        Image.new("RGB", (8, 8), (shade,) * 3).save(f"{shade}.png")
        captions = [f"This is a pie chart. {first} is less than {second}."]
        for split in ("train", "val", "test"):
            fields = {"file": f"{shade}.png", "split": split, "captions": captions, "labels": [first, second]}
            images.append({"id": f"{split}{shade}", **fields})
    Path("dataset.json").write_text(json.dumps({"format": "capt.dataset", "version": 1, "images": images}))


def read_labels(image):
    read = [*LABELS, ["Navy", "Red"], []][image.getpixel((0, 0))[0]]
    return [ocr.Label(text, (0, 0, 1, 1), 1.0) for text in read]


@pytest.fixture(scope="session")
def _chart_run(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("charts")), seeded_weights():
        write_dataset(LABELS)
        Path("pipeline.toml").write_text(RECIPE)
        assert main(["run", "decode"]) == main(["export", "--out", "model.h5"]) == 0
        return Path.cwd()


@pytest.fixture
def charts(new, _chart_run, monkeypatch):
    shutil.copytree(_chart_run, ".", dirs_exist_ok=True)
    monkeypatch.setattr(ocr, "LabelReader", lambda: read_labels)
    return new


def test_a_raw_chart_gets_decodes_caption_and_its_own_labels(charts):
    command = "caption 0.png 1.png 2.png 3.png gone.png --model model.h5 --json --set precision=float32"
    *rows, gone = map(json.loads, charts.capt(command, code=1).out.splitlines())
    decoded = [each["caption"] for each in json.loads((charts.run / "captions.json").read_text())]
    assert [row["caption"] for row in rows] == decoded and len(set(decoded)) > 1
    for row, labels in zip(rows, LABELS, strict=True):
        assert (row["status"], row["labels_read"]) == ("ok", labels)
        assert set(row["labels"]) == set(row["words"]) & {label for pair in LABELS for label in pair}
    assert gone.items() >= {"status": "error", "chart_type": None, "labels": [], "claims": []}.items()


@pytest.mark.parametrize(("shade", "reason"), [(4, "never saw: Navy"), (5, "no label could be read")])
def test_a_chart_with_unknown_labels_or_none_is_partial(charts, shade, reason):
    Image.new("RGB", (8, 8), (shade,) * 3).save("odd.png")
    result = charts.capt("caption odd.png --model model.h5 --json")
    row = json.loads(result.out)
    assert row["status"] == "partial" and row["caption"] and reason in row["reason"]
    assert f"warning: odd.png: {row['reason']}" in result.err


def test_fine_tuning_adds_a_label_and_keeps_what_the_model_knew(charts):
    write_dataset([*LABELS, ["Navy", "Red"]])
    flags = "--set xe.epochs=1 --set xe.learning_rate=1e-12 --set model.min_count=1"
    charts.capt(f"run train-xe -c photos --run-dir b --dataset dataset.json --init-from model.h5 {flags}")
    old, new = open_model(Path("model.h5")), open_model(Path("b/xe.h5"))
    assert new.spec.tokenizer.vocabulary == [*old.spec.tokenizer.vocabulary, "Navy"]
    after = new.weights()
    assert all(np.allclose(after[name][: len(array)], array) for name, array in old.weights().items())
    assert json.loads(charts.capt("caption 4.png --model b --json").out)["status"] == "ok"


def test_a_row_has_the_captions_type_labels_and_claims_with_the_probability_of_their_labels():
    caption, labels = (
        "Sky Blue is less than Red. Red is the maximum. Red is the maximum. This is a pie chart.",
        ["Red", "Sky Blue"],
    )
    tokenizer = LabelTokenizer.learn_with_labels([caption], labels, 1, 30)
    words = tokenizer.tokens(caption)
    chances = np.full(len(words), 0.1, np.float32)
    chances[[0, 4, 6]] = 0.5, 0.4, 0.9
    spec, regions = ModelSpec(load_family("charts"), None, tokenizer), Regions(*[None] * 5, labels)
    row = as_chart_row(Row("a.png", "ok", caption, words=words), spec, regions, np.log(chances))
    assert (row.chart_type, row.labels) == ("pie", ["Sky Blue", "Red"])
    assert row.claims == [
        Assertion("less", "Sky Blue", "Red", None, 0.2),
        Assertion("maximum", "Red", None, None, 0.9),
    ]
