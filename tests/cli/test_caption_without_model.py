"""`capt caption --charts-only`, from real files."""

import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from plotted import new_axes

from capt.cli.main import main
from capt.core.reading.reader import ChartReader, looks_drawn
from capt.stages.read_charts import ChartCaptioner

ROOT = Path(__file__).parents[2]
SALES = ROOT / "docs/sales.png"
CAPTION = (
    "Bar chart of sales by region, in million euros, with 4 categories: North, South, East and West. "
    "The highest is North, at 41, and the lowest is West, at 12."
)


@pytest.fixture
def capt(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, code=0):
        arguments = command.split()
        arguments += ["--charts-only"] * (arguments[0] == "caption" and "--model" not in arguments)
        capsys.readouterr()
        ended, (out, err) = main(arguments), capsys.readouterr()
        assert ended == code, err
        return out, err

    return run


@pytest.fixture
def blanks(tmp_path):
    (tmp_path / "blanks").mkdir()
    for number in range(9):
        Image.new("RGB", (90, 90), (number, 0, 0)).save(tmp_path / f"blanks/{number}.png")
    return sorted(f"blanks/{number}.png" for number in range(9))


def test_the_readme_shows_what_one_chart_gets_and_that_needs_no_torch():
    code = "import sys; from capt.cli.main import main; sys.exit(main() or 'torch' in sys.modules)"
    ran = subprocess.run([sys.executable, "-c", code, "caption", SALES], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, f"{CAPTION}\n", "")
    assert CAPTION in " ".join((ROOT / "README.md").read_text().replace("\n> ", " ").split())


def test_every_input_of_a_folder_gets_a_row_in_order_and_score_checks_them(capt, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(SALES, "in/a.png")
    Image.new("RGB", (300, 200), "white").save("in/b.png")
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)).save("in/c.jpg")
    Path("in/d.png").write_bytes(SALES.read_bytes()[:200])
    capt("caption in --out rows.jsonl --max-chars 160 --workers 2", code=1)
    chart, *others = rows = [json.loads(line) for line in Path("rows.jsonl").read_text().splitlines()]
    assert [row["status"] for row in rows] == ["ok", "no_chart", "no_chart", "error"]
    assert all(row["caption"] is None and row["reason"] and not row["claims"] for row in others)
    assert chart["caption"] == CAPTION
    assert (chart["chart_type"], chart["labels"]) == ("vertical_bar", ["North", "South", "East", "West"])
    assert [(claim["relation"], claim["subject"], claim["value"]) for claim in chart["claims"]] == [
        ("maximum", "North", 41),
        ("minimum", "West", 12),
    ]
    marks = chart["table"]["marks"]
    assert [mark["printed"] for mark in marks] == [41, 33, 20, 12]
    assert all(abs(mark["value"] - mark["printed"]) < 4 * mark["error"] < 1 for mark in marks)

    values = {"North": 41, "South": 33, "East": 20, "West": 13}  # One value differs from the picture's.
    data = {"type": "vertical_bar", "series": [{"label": k, "values": [v]} for k, v in values.items()]}
    images = [{"id": row["image"], "file": row["image"], "split": "test", "captions": ["x"]} for row in rows]
    dataset = {"format": "capt.dataset", "version": 1, "images": [each | {"chart": data} for each in images]}
    Path("dataset.json").write_text(json.dumps(dataset))
    metrics = json.loads(capt("score rows.jsonl --references dataset.json --json")[0])["metrics"]
    assert (metrics["Claims_true"], metrics["Claims_true_value"]) == (0.75, 0.5)


def test_one_picture_with_no_chart_is_told_so_and_a_missing_one_is_an_error(capt, blanks):
    out, err = capt(f"caption {blanks[0]}")
    assert out == "There is no chart in it.\n" and "--model" in err
    assert "lost.png has no caption: it does not exist" in capt("caption lost.png", code=2)[1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--beam 3", "decode.beam would have no effect without a model"),
        ("--n-best 2", "--n-best would have no effect without a model"),
        ("--max-chars 0", "--max-chars must be at least 1"),
        ("--workers none", "workers"),
        ("--max-minutes 1", "needs --out"),
        ("--max-chars 9 --model x.h5", "with no model"),
    ],
)
def test_flags_that_cannot_be_honoured_are_refused(capt, flags, message):
    assert message in capt(f"caption x.png {flags}", code=2)[1]


def test_shards_divide_the_inputs_and_a_time_limit_loses_none(capt, blanks):
    for shard in ("0/2", "1/2"):
        capt(f"caption blanks --out rows.txt --shard {shard} --workers 1")
    parts = [Path(f"rows-{index}-of-2.txt").read_text().splitlines() for index in (0, 1)]
    capt("caption blanks --out whole.txt --max-minutes 1e-9 --workers 1", code=75)
    assert len(Path("whole.txt").read_text().splitlines()) == 1
    capt("caption blanks --out whole.txt --workers 1")
    whole = Path("whole.txt").read_text().splitlines()
    assert all(parts) and sorted(parts[0] + parts[1]) == whole
    assert [row.split("\t")[0] for row in whole] == blanks


@pytest.mark.parametrize("size", [(1, 1), (61, 61), (3000, 64), (64, 3000)])
def test_pictures_of_odd_sizes_are_no_charts(size):
    image = Image.new("RGB", size, "white")
    image.paste("navy", (0, 0, size[0] // 2, size[1] // 2))
    assert ChartReader()(image) == []


def test_most_photographs_are_spared_the_ocr(shared):
    files = sorted((shared / "data/coco-2500").rglob("*.jpg"))[:40]
    assert np.mean([looks_drawn(Image.open(file).convert("RGB")) for file in files]) < 0.25


@pytest.mark.parametrize("ink", ["white", "black"])
def test_a_transparent_chart_is_put_on_paper_that_shows_its_lettering(capt, ink):
    axes = new_axes(frame_on=False)
    axes.bar(["Iran", "Peru", "Chad"], [3, 9, 5])
    axes.tick_params(colors=ink)
    axes.figure.savefig("clear.png", transparent=True)
    assert "The highest is Peru, at about 9" in capt("caption clear.png")[0]


def test_a_reason_is_never_printed_as_the_alt_text_of_a_chart(capt):
    out, err = capt(f"caption {SALES} --max-chars 5", code=2)
    assert not out and "no sentence fits in 5 characters" in err


def test_a_picture_on_stdin_is_not_taken_for_a_list_of_names(capt, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SALES.read_bytes())))
    assert "stdin holds a picture" in capt("caption -", code=2)[1]


def test_a_fault_of_the_reader_on_one_picture_costs_only_its_row(monkeypatch, tmp_path):
    def read(_, image):
        return [][0] if image.width == 91 else []

    monkeypatch.setattr("capt.core.reading.reader.ChartReader.__call__", read)
    for width in (90, 91, 92):
        Image.new("RGB", (width, 90)).save(tmp_path / f"{width}.png")
    rows = list(ChartCaptioner(workers=1).caption(tmp_path))
    assert [row.status for row in rows] == ["no_chart", "error", "no_chart"]
    assert "out of range" in rows[1].reason
