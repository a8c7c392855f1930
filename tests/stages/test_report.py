import base64
import html
import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from capt.artifacts.features import Features
from capt.artifacts.graphs import Graphs

PAGE = Path("runs/tiny/report.html")


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def found(pattern, markup=None):
    return re.findall(pattern, PAGE.read_text() if markup is None else markup, re.DOTALL)


def notes():
    return text_of("".join(found(r'<ul class="notes">(.*?)</ul>')))


def examples(gallery):
    """Each one's markup, by its image's id."""
    cards = found(rf'<article[^>]*id="{gallery}\d+">(.*?)</article>')
    return {found(r'title="image (.*?)"', card)[0]: card for card in cards}


def test_run_ends_with_a_page_of_its_scores_and_ranked_examples(trained):
    assert trained.capt("run").out.splitlines()[-1].split() == ["report", str(PAGE)]
    metrics = json.loads(Path("runs/tiny/scores.json").read_text())["metrics"]
    tiles = dict(found(r'<div class="card"><dt>(.*?)</dt><dd>(.*?)</dd>'))
    assert (tiles["BLEU-4"], tiles["CIDEr"]) == tuple(f"{100 * metrics[m]:.1f}" for m in ("Bleu_4", "CIDEr"))

    trained.capt("score --force --per-image each.json")
    rows = {str(row["image_id"]): row for row in json.loads(Path("each.json").read_text())}
    ranked = [*examples("best"), *examples("worst")]
    assert [rows[id]["CIDEr"] for id in ranked] == sorted(
        (row["CIDEr"] for row in rows.values()), reverse=True
    )
    for id, card in examples("random").items():
        assert " ".join(map(text_of, found("<button.*?</button>", card))) == rows[id]["caption"]
        assert f"CIDEr {100 * rows[id]['CIDEr']:.1f}" in card
    assert found(r"<h3>([\w -]+)</h3>") == ["Relationship detector", "Cross-entropy", "Self-critical"]
    assert notes() == ""


def test_an_example_has_its_own_picture_boxes_and_graph(trained):
    features, graphs = Features(trained.run / "features.h5"), Graphs(trained.run / "graphs.h5")
    assert len(examples("random")) == 3
    for id, card in examples("random").items():
        shown = Image.open(io.BytesIO(base64.b64decode(found('base64,(.*?)"', card)[0])))
        original = Image.open(Path("scenes/images", text_of(found("<bdi.*?</bdi>", card)[0])))
        assert shown.convert("RGB").tobytes() == original.convert("RGB").tobytes()
        corners = found(r'<rect data-node="r(\d+)" x="(.*?)" y="(.*?)"', card)
        assert {int(region): [float(x), float(y)] for region, x, y in corners} == {
            region: pytest.approx(box[:2].tolist(), abs=1e-4) for region, box in enumerate(features[id].boxes)
        }
        edges = found(r'data-shows="e\d+ r(\d+) r(\d+)"[^>]*><span>(.*?)<', card)
        assert sorted(edges) == sorted((str(s), str(o), graphs.predicates[p]) for s, p, o in graphs[id].edges)


def test_a_photograph_is_shown_upright_and_small_and_without_its_metadata(trained):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Artist: "a private name"})
    file = text_of(found("<bdi.*?</bdi>", examples("random")["9"])[0])
    Image.effect_noise((1440, 80), 60).save(Path("scenes/images", file), "JPEG", exif=exif)
    trained.capt("run")
    data = base64.b64decode(found('base64,(.*?)"', examples("random")["9"])[0])
    assert Image.open(io.BytesIO(data)).size == (40, 720) and b"private" not in data


def test_the_page_is_written_again_only_when_what_it_shows_has_changed(trained):
    assert "up to date" in trained.capt("report").err
    script = "import sys, capt.cli.main as m; m.main(['run']); print({'torch', 'jinja2'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("report.html\nset()\n")

    trained.correct_caption(9)
    trained.capt("run")
    assert "a red cross above a cross" in examples("random")["9"]
    assert trained.capt("report --examples 1").ran == ["report"]
    trained.capt("run")
    assert [len(examples(gallery)) for gallery in ("best", "worst", "random")] == [1, 1, 1]
    PAGE.write_text(PAGE.read_text()[:-100])
    assert trained.capt("report").ran == ["report"]


def test_a_fault_in_the_report_does_not_hide_the_scores(trained, monkeypatch):
    PAGE.unlink()
    monkeypatch.setattr("capt.stages.report.page.build_page", lambda *_: 1 / 0)
    said = trained.capt("run")
    assert "CIDEr" in said.out and "report.html" not in said.out
    assert "warning: The report was not written" in said.err


def test_vanished_images_spare_a_finished_page_and_a_new_one_says_that_it_lacks_them(trained):
    shutil.move("scenes/images", "elsewhere")
    assert trained.capt("report").ran == []
    trained.capt("report --force")
    assert "no readable image file for 3 of the 3" in notes()
    assert not found("<img") and found('class="box outlined')
    shutil.move("elsewhere", "scenes/images")
    trained.capt("report")
    assert found("<img") and notes() == ""


def test_without_references_there_are_only_random_examples(trained):
    trained.edit("captions.json", lambda d: [image.update(sentences=[]) for image in d["images"][9::10]])
    trained.capt("run")
    assert "no reference captions" in notes()
    assert found('<section id="(.*?)"') == ["training", "random", "settings"]


def test_another_models_attention_is_never_shown(trained):
    trained.capt("train-xe --epochs 1 --seed 5 --out runs/tiny/other.h5")
    trained.capt("decode --model runs/tiny/other.h5")
    assert "the model changed" in trained.capt("report").err
    assert "--model" in notes() and not found("<button")
    trained.capt("report --model runs/tiny/other.h5")
    assert "given as other.h5" in notes() and found("<button")


def test_up_down_on_a_grid_has_cells_and_says_that_it_has_no_graph(new):
    new.capt(
        "run --set model.graph=false --set model.tags=none --set features.boxes=grid --set features.grid=2"
    )
    assert notes() == "This model has no graph and no word tags."
    card = examples("random")["9"]
    assert found("row [12] column [12]", card) and not found('class="(?:box|graph|tags)', card)


@pytest.mark.parametrize("boxes", [True, False])
def test_imported_features_show_what_boxes_they_have_and_no_picture(new, boxes):
    shutil.rmtree("scenes/images")
    for folder in ("x_att", "x_box")[: 1 + boxes]:
        Path(folder).mkdir()
        for id in range(30):
            np.save(f"{folder}/{id}.npy", np.float32([[0, 0, 0.5, 0.5], [0.1, 0.2, 0.9, 1], [0.5, 0, 1, 1]]))
    new.capt("run --set features.imports=x_att --set scst.epochs=0")
    card = examples("random")["9"]
    assert "no readable image file" in notes() and 'class="graph"' in card and "<img" not in card
    assert ('class="box' in card, "came without boxes" in card) == (boxes, not boxes)


def test_an_exported_model_brings_its_curves_to_another_run(trained):
    trained.capt("export --out model.h5")
    trained.capt("run --model model.h5 --run-dir other")
    shutil.copy("other/report.html", PAGE)
    assert "given as model.h5" in notes() and found("<polyline") and found('class="graph"')


def test_other_files_are_not_written_over(trained):
    Path("mine.html").write_text("<html>my own</html>")
    trained.fails("report --out mine.html --force", "was not written by capt")
    trained.fails("report --out runs/tiny/scores.json --force", "must end in .html")
    trained.fails("report --split val", "captions-val.json does not exist")
    trained.capt("decode --split val")
    assert trained.capt("report --split val").out == "runs/tiny/report-val.html\n"


def test_the_page_stays_small_whatever_the_references(trained):
    size = PAGE.stat().st_size
    trained.edit("captions.json", lambda d: d["images"][9].update(sentences=[{"raw": "long " * 400}] * 100))
    trained.capt("run")
    assert "95 more references" in examples("random")["9"] and PAGE.stat().st_size < size + 12_000


CHARTS = """
name = "tiny"
[synthesize]
kind = "charts"
count = 10
[features]
boxes = "grid"
grid = 2
encoder = "pixels"
encoder_size = 32
[model]
family = "charts"
width = 8
embedding_width = 8
attention_width = 8
relation_width = 8
min_count = 1
max_length = 60
[xe]
epochs = 1
[scst]
epochs = 0
"""


def test_a_chart_shows_each_claim_as_true_or_false(new, monkeypatch):
    Path("pipeline.toml").write_text(CHARTS)
    new.capt("run train-xe")
    charts = [
        e for e in json.loads(Path("runs/tiny/dataset.json").read_text())["images"] if e["split"] == "test"
    ]
    written = {}
    for entry in charts:
        top = max(entry["chart"]["series"], key=lambda series: max(series["values"]))["label"]
        written[str(entry["id"])] = [f"{top} has the highest value.", "It has 1 categories.", "is is."]
    monkeypatch.setattr(
        "capt.stages.decode.work._captions_by_batch", lambda *_: [[" ".join(s) for s in written.values()]]
    )
    new.capt("run")

    assert examples("random").keys() <= written.keys() and examples("random")
    for id, card in examples("random").items():
        marked = found(r'class="claim (\w+)">.*?<span class="words">(.*?)(?:<span class="why">|</p>)', card)
        assert [(mark, text_of(words)) for mark, words in marked] == list(
            zip(["true", "false", "false"], written[id], strict=True)
        )
        looks = json.loads(html.unescape(found('data-looks="(.*?)"', card)[0]))
        assert {node[0] for node in looks} == set("rpl") and all(f'data-node="{n}"' in card for n in looks)
        assert "33% true" in card
