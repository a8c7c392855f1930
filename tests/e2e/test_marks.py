"""The model of a chart's marks, from pictures to captions that name what it never saw."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from PIL import Image
from plotted import new_axes

from capt.artifacts.features import Features
from capt.cli.main import main
from capt.core.reading import reader
from capt.stages.families.saved import open_model

TRAINING = [
    {"North": 30, "South": 70},
    {"Coal": 80, "Wind": 25},
    {"Tea": 15, "Milk": 60},
    {"May": 90, "June": 45},
]
UNSEEN = {"Oslo": 20, "Buenos Aires": 75}
QUICK = "--set xe.epochs=2 --set xe.min_epoch_steps=25 --set xe.learning_rate=0.01 --set xe.warmup=0"


def draw(path, values):
    axes = new_axes()
    axes.bar(list(values), list(values.values()))
    axes.set_ylim(min(0, *values.values()), 100)
    axes.figure.savefig(path)


def write_captions(wording):
    rows = [
        f"{number}.png,{split},{wording.format(max(values, key=values.get))}"
        for number, (values, split) in enumerate(zip(CHARTS, SPLITS, strict=True))
    ]
    Path("captions.csv").write_text("\n".join(["image,split,caption", *rows]))


CHARTS = [*TRAINING, {"Red": 65, "Tan": 35}, UNSEEN]
SPLITS = ["train"] * len(TRAINING) + ["val", "test"]


@pytest.fixture(scope="module")
def _finished(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("marks")):
        for number, values in enumerate(CHARTS):
            draw(f"{number}.png", values)
        write_captions("{} is the largest.")
        assert main(f"run -c charts --captions captions.csv --images . {QUICK}".split()) == 0
        assert main(["export", "--run-dir", "runs/charts", "--out", "model.h5"]) == 0
    return folder


@pytest.fixture
def capt(_finished, run_capt, tmp_path, monkeypatch):
    shutil.copytree(_finished, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return run_capt


def caption_in(run):
    return json.loads(Path(run, "captions.json").read_text())[0]["caption"]


def test_it_names_the_largest_bar_by_a_label_that_it_never_saw(capt):
    assert caption_in("runs/charts") == "Buenos Aires is the largest."
    assert open_model(Path("model.h5")).spec.tokenizer.vocabulary[-4:] == [".", "is", "largest", "the"]
    assert "Buenos Aires" in Path("runs/charts/report.html").read_text()
    row = capt("caption 5.png --model model.h5 --json").json
    assert (row["status"], row["caption"]) == ("ok", "Buenos Aires is the largest.")
    assert (row["labels"], row["labels_read"]) == (["Buenos Aires"], list(UNSEEN))
    assert [(claim["relation"], claim["subject"]) for claim in row["claims"]] == [("maximum", "Buenos Aires")]


def test_fine_tuning_learns_another_wording(capt):
    write_captions("Nothing tops {}!")
    flags = f"--captions captions.csv --images . --features runs/charts/features.h5 {QUICK}"
    capt(f"run decode --init-from model.h5 --run-dir tuned {flags}")
    assert caption_in("tuned") == "Nothing tops Buenos Aires!"


def test_what_it_cannot_know_is_partial(capt):
    axes = new_axes()
    axes.pie([30, 70], labels=["North", "South"])
    axes.figure.savefig("pie.png")
    Image.new("RGB", (300, 200), "white").save("blank.png")
    draw("signed.png", {"Gain": 60, "Loss": -40})
    result = capt("caption pie.png signed.png blank.png --model model.h5 --json")
    rows = list(map(json.loads, result.out.splitlines()))
    assert [bool(row["caption"]) for row in rows] == [True, True, False]
    assert [(row["status"], row["reason"]) for row in rows] == [
        ("partial", "the model was trained on no pie chart of single values"),
        ("partial", "the model was trained on no vertical bar chart of single values with some below zero"),
        ("no_chart", "no single chart could be measured"),
    ]


def test_the_names_in_a_picture_that_was_not_read_become_no_words(capt):
    Image.new("RGB", (300, 200), "white").save("0.png")
    result = capt(
        "run train-xe -c charts --captions captions.csv --images . --run-dir blank "
        "--set xe.epochs=1 --set xe.min_epoch_steps=1 --set model.min_count=1"
    )
    assert "1 training picture, which will teach the model little: 0.png" in result.err
    assert "South" not in open_model(Path("runs/charts/xe.h5")).spec.tokenizer.vocabulary


def test_a_picture_that_breaks_the_reader_stops_no_other(capt, monkeypatch):
    def read(image):
        return [1 / (image.width - 99)][1:]

    monkeypatch.setattr(reader, "shared_reader", lambda threads: read)
    Image.new("RGB", (99, 99)).save("0.png")
    result = capt("run train-xe -c charts --captions captions.csv --images . --run-dir other", code=2)
    assert list(Features(Path("other/features.h5")).left_out) == ["0.png"]
    assert "reader failed on it" in result.err and "In 3 of the 3 training pictures" in result.err


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--set model.attention=features", "labels"),
        ("--set model.family=charts", "marks"),
        ("--set model.blind=true --set model.attention=labels", "figcap-grid"),
        ("--set features.encoder=colours --set features.boxes=grid", "figcap-grid"),
    ],
)
def test_settings_for_a_grid_are_refused_before_anything_is_drawn(capt, flags, named):
    assert named in capt(f"run -c figcap-d {flags}", code=2).err
    assert not Path("runs/figcap-d/images").exists()
