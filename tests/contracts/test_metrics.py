"""What holds for every metric, and what a plug-in that looks at the image can count on."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from entry_points import install
from PIL import Image
from random_charts import bars

from capt.cli.main import main
from capt.core.download import Download
from capt.core.errors import InputError
from capt.core.metrics import Measure, Metric, Scorer, intervals
from capt.core.metrics.metric import METRICS


class Redness(Metric):
    names = ("Redness",)
    needs = ("image",)
    version = "1"

    def measure(self, captions, corpus):
        reds = [corpus.image(row).getpixel((0, 0))[0] / 255 for row in range(len(captions))]
        return [Measure.mean("Redness", [red * bool(text) for red, text in zip(reds, captions, strict=True)])]


class Short(Redness):
    def measure(self, captions, corpus):
        return [Measure.mean("Redness", [1.0])]


REFERENCES = [["A red dog runs.", "A dog."], ["Two cats sleep."], ["A is the maximum."]]
CAPTIONS = ["a red dog", "", "A is the maximum."]
FILES = ["a.png", "b.png", "deep/c.png"]
SCORE = "score ours.json --references references.json --metrics cider,redness"


@pytest.fixture(autouse=True)
def _plugin(tmp_path, monkeypatch):
    install(monkeypatch, tmp_path, METRICS, redness=Redness, short=Short, broken="no_such_library:Metric")


@pytest.fixture
def capt(tmp_path, monkeypatch, capsys):
    """In a folder with two systems, and pictures whose redness is 0.2, 0.4 and 1."""
    monkeypatch.chdir(tmp_path)
    Path("pictures/deep").mkdir(parents=True)
    for file, red in zip(FILES, (51, 102, 255), strict=True):
        Image.new("RGB", (4, 4), (red, 0, 0)).save(f"pictures/{file}")
    names = [Path(file).name for file in FILES]
    for file, texts in {"references": REFERENCES, "ours": CAPTIONS, "theirs": ["a cow"] * 3}.items():
        Path(f"{file}.json").write_text(json.dumps(dict(zip(names, texts, strict=True))))

    def run(command, code=0):
        found, (out, err) = main([*command.split(), "--json"]), capsys.readouterr()
        assert found == code, err
        return err if code else json.loads(out)

    return run


def scorer_of(name, rows, **options):
    known = {
        "images": [Path("pictures", file) for file in FILES],
        "charts": [None, None, bars(A=2, B=1)],
        "objects": [["dog"], [], ["cat"]],
    }
    given = {key: [values[row] for row in rows] for key, values in known.items()}
    return Scorer([REFERENCES[row] for row in rows], name, **given | options)


def every_metric():
    for name in [*METRICS.names(), "redness"]:
        yield pytest.param(name, marks=[pytest.mark.java] * (name in ("meteor", "spice")))


@pytest.mark.parametrize("name", list(every_metric()))
def test_a_metric_gives_its_names_and_a_row_for_each_image_in_any_order(capt, name, request):
    by_model = name in ("bertscore", "clipscore", "refclipscore", "siglip")
    options = request.getfixturevalue("scoring_models") if by_model else {}
    try:
        scorer = scorer_of(name, [0, 1, 2], **options)
    except InputError as error:
        pytest.skip(str(error)) if name in ("meteor", "spice") else pytest.fail(str(error))
    scores, turned = scorer.score(CAPTIONS), scorer_of(name, [2, 1, 0], **options)
    assert scores.names == list(METRICS.load(name).names) == list(intervals(scores, 10))
    for score, values in turned.score(CAPTIONS[::-1]).per_image.items():
        np.testing.assert_allclose(values[::-1], scores.per_image[score])
    assert turned.signature() == scorer.signature()


@pytest.mark.parametrize(
    ("name", "data"), [("redness", "images"), ("facts", "charts"), ("hallucination", "objects")]
)
def test_a_metric_is_refused_without_what_it_needs(name, data):
    with pytest.raises(InputError, match=name):
        scorer_of(name, [0, 1], **{data: ()})


def test_a_misspelt_need_is_named(monkeypatch):
    monkeypatch.setattr(Redness, "needs", ("images",))
    with pytest.raises(InputError, match="'images'"):
        scorer_of("redness", [0, 1])


def test_files_are_scored_and_compared_on_the_pictures(capt):
    report = capt(f"{SCORE} --images pictures --intervals --resamples 50")
    assert report["metrics"]["Redness"] == pytest.approx((0.2 + 0 + 1) / 3)
    assert report["intervals"]["Redness"]["low"] < 0.4 < report["intervals"]["Redness"]["high"]
    assert "|redness:1|pictures:" in report["signature"]
    compared = capt(f"{SCORE.replace('score', 'compare theirs.json')} --images pictures --resamples 50")
    assert compared["systems"][0]["metrics"]["Redness"]["delta"] == pytest.approx(-0.4 / 3)
    assert compared["signature"] == report["signature"]
    shutil.copy("pictures/a.png", "pictures/b.png")
    assert capt(f"{SCORE} --intervals --resamples 50")["signature"] != report["signature"]


def test_a_file_with_a_plugins_column_is_replaced_and_one_with_a_persons_is_not(capt):
    for _ in range(2):
        capt(f"{SCORE} --per-image each.csv")
    text = Path("each.csv").read_bytes()
    assert [row["Redness"] for row in csv.DictReader(text.decode().splitlines())] == ["0.2", "0.0", "1.0"]
    Path("each.csv").write_bytes(text.replace(b"Redness", b"Rating"))
    assert "each.csv" in capt(f"{SCORE} --per-image each.csv", 2)


def test_a_missing_or_damaged_picture_is_named(capt):
    Path("pictures/b.png").write_text("no picture")
    assert "pictures/b.png" in capt(f"{SCORE} --images pictures", 2)
    Path("pictures/b.png").unlink()
    error = capt(f"{SCORE} --images pictures", 2)
    assert "b.png" in error and "--images" in error


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--metrics cider --images pictures", "--images"),
        ("--metrics short", "short"),
        ("--metrics short,redness", "Redness"),
        ("--metrics broken", "no_such_library"),
        ("--metrics rednes", "redness"),
    ],
)
def test_a_slip_is_explained(capt, flags, named):
    assert named in capt(f"score ours.json --references references.json {flags}", 2).splitlines()[-1]


def test_a_runs_scores_follow_its_pictures_and_the_metrics_version(trained, monkeypatch):
    assert trained.capt("run --set score.metrics=cider,redness").ran == ["score"]
    trained.capt("report")
    assert "Redness" in (trained.run / "report.html").read_text()
    assert "Redness" in trained.capt(f"score {trained.run}/captions.json").out
    trained.fails("score --images scenes", "--images")
    assert trained.states()["score"] == "fresh"
    with monkeypatch.context() as changed:
        changed.setattr(Redness, "version", "2")
        assert trained.states()["score"] == "stale"
    picture = Path("scenes/images", json.loads(Path("captions.json").read_text())["images"][9]["filename"])
    before = json.loads((trained.run / "scores.json").read_text())["inputs"]["the pictures"]
    Image.new("RGB", (64, 64)).save(picture)
    assert "score" in trained.capt("run").ran
    assert json.loads((trained.run / "scores.json").read_text())["inputs"]["the pictures"] != before
    picture.unlink()
    trained.fails("score --force", picture.name)


def test_a_run_goes_on_once_a_metric_that_it_was_scored_with_is_uninstalled(trained, tmp_path, monkeypatch):
    trained.capt("score --metrics redness")
    install(monkeypatch, tmp_path, METRICS)
    assert "CIDEr" in trained.capt("score").out


def test_a_plugins_download_is_fetched_only_when_the_metric_is_asked_for(new, monkeypatch):
    weights = Download("weights", lambda: Path("weights"), lambda progress: pytest.fail("They are here."))
    monkeypatch.setattr(Redness, "downloads", lambda self: [weights])
    assert "weights" not in new.capt("fetch").out
    assert "weights" in new.capt("fetch --set score.metrics=redness").out


def test_a_sweep_shows_a_plugins_scores(trained):
    flags = "--grid decode.beam=1,3 --metrics cider,redness --set score.resamples=20"
    table = trained.capt(f"sweep {flags} --reuse {trained.run}").out
    assert table.split()[:4] == ["Row", "Seeds", "CIDEr", "Redness"]
