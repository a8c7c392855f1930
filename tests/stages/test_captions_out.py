"""`caption` as CSV, as Hugging Face's metadata, and as a text beside each picture."""

import csv
import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from command_runner import assert_refusal

from capt.artifacts.caption_formats.results import read_results
from capt.artifacts.caption_formats.sources import read_captions
from capt.artifacts.caption_rows import ChartRow
from capt.stages import read_charts

SHOWN = {
    "a.png": 'A café, with "tea"; and more.',
    "b.png": '"Stop" sign',
    "deep/c, d.png": "=1+1 is written here;@home",
    "deep/e.png": "C:\\new, or \\u0041",
}


def read(name, **_):
    """In place of the chart reader: a picture's bytes are its caption."""
    if not Path(name).is_file() or (shown := Path(name).read_text()) == "damaged":
        return ChartRow(name, "error", reason="it is not an image")
    return ChartRow(name, "ok", shown)


@pytest.fixture
def capt(run_capt, tmp_path, monkeypatch):
    (tmp_path / "pics/deep").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(read_charts, "_row", read)
    for name, shown in SHOWN.items():
        Path("pics", name).write_text(shown)
    return lambda arguments, code=0: run_capt(f"caption {arguments} --workers 1 --charts-only", code)


def table(path, **dialect):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **dialect))


def lines(path="pics/metadata.jsonl"):
    return list(map(json.loads, Path(path).read_text().splitlines()))


@pytest.mark.parametrize(
    "out",
    ["a.tsv", "a.txt", "a.csv", "a.json", "a.jsonl", "pics/metadata.jsonl", "pics/metadata.csv", "pics"],
)
def test_whatever_it_writes_score_and_prepare_read(capt, run_capt, out):
    Path("pics/bad.png").write_text("damaged")
    flags = "pics --txt" if out == "pics" else f"pics --out {out}"
    capt(flags, 1)
    again = capt(flags, 1)
    assert again.rows["error"] == 1 and not again.rows["ok"]
    for source in {out, "pics" if "/" in out else out}:
        results = {str(each.id).removeprefix("pics/"): each.caption for each in read_results(Path(source))}
        images = {each.file.removeprefix("pics/"): each.captions for each in read_captions(Path(source))}
        assert {name: text for name, text in results.items() if text} == SHOWN
        assert {name: texts for name, texts in images.items() if texts} == {n: [t] for n, t in SHOWN.items()}
    Path("references.json").write_text(json.dumps(SHOWN))
    assert run_capt(f"score {out} --references references.json --json").json["metrics"]["ROUGE_L"] == 1
    run_capt(f"prepare --captions {out} --images pics --run-dir run -c grid")
    prepared = json.loads(Path("run/dataset.json").read_text())["images"]
    assert {image["file"]: image["captions"][0] for image in prepared if image["captions"]} == SHOWN


def test_csv_is_plain_to_other_readers_and_runs_no_formula(capt):
    Path("pics/bad.png").write_text("damaged")
    capt("pics --out a.csv", 1)
    rows = {row["image"].removeprefix("pics/"): row for row in table("a.csv")}
    assert list(rows["bad.png"].values()) == ["pics/bad.png", "error", "", "it is not an image"]
    assert all(rows[name]["caption"] == SHOWN[name] for name in ("a.png", "b.png", "deep/e.png"))
    for delimiter in ",;":
        cells = [
            cell
            for row in csv.reader(Path("a.csv").read_text().splitlines(), delimiter=delimiter)
            for cell in row
        ]
        assert not [cell for cell in cells if cell.lstrip('" ').startswith(("=", "@"))]


@pytest.mark.parametrize("delimiter", ",;")
def test_csv_goes_on_after_a_spreadsheet(capt, delimiter):
    capt("pics --out a.csv")
    rows = [{"checked": "yes"} | row | {"split": "test"} for row in table("a.csv")]
    rows[0]["caption"] = 'Mine,\n"all" mine'
    with Path("a.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    Path("pics/f.png").write_text("New; one")
    assert capt("pics --out a.csv").rows == {"ok": 1, "kept": 4}
    new = {
        "checked": "",
        "image": "pics/f.png",
        "status": "ok",
        "caption": "New; one",
        "reason": "",
        "split": "",
    }
    assert table("a.csv", delimiter=delimiter) == [*rows, new]


def test_metadata_names_pictures_from_its_own_folder_wherever_the_command_runs(capt):
    capt("pics/deep --out pics/metadata.jsonl")
    Path("pics/deep/e.png").rename("pics/g.png")
    with chdir("pics/deep"):
        assert capt(f".. --out {Path('../metadata.jsonl').resolve()}").rows == {"ok": 2, "kept": 2}
    expected = {name.replace("deep/e", "g"): text for name, text in SHOWN.items()}
    assert {row["file_name"]: row["text"] for row in lines()} == expected and len(lines()[0]) == 2
    Path("pics/a.png").write_text("Another")
    capt("pics --out pics/metadata.jsonl --force")
    assert lines()[0] == {"file_name": "a.png", "text": "Another"}
    assert_refusal(capt("pics --out elsewhere/metadata.jsonl", 2), "pics/a.png", "DIR/metadata.jsonl")


def test_metadata_is_only_what_hugging_face_can_load(capt):
    Path("pics/-1.png").write_text("Minus")
    capt("pics --out pics/metadata.csv")
    Path("pics/b.png").unlink()
    assert capt("pics --out pics/metadata.csv").rows["kept"] == 4
    assert [Path("pics", row["file_name"]).is_file() for row in table("pics/metadata.csv")] == [True] * 4
    Path("pics/deep").rename("pics/train")
    assert_refusal(capt("pics --out pics/metadata.jsonl", 2), "split")
    assert not Path("pics/metadata.jsonl").exists()


def test_a_folder_is_scored_only_on_the_captions_that_are_meant(capt, run_capt):
    Path("pics/a.png.txt").write_text("Mine")
    assert "1 left alone" in capt("pics --txt").err and "a.txt" not in texts()
    capt("pics --out pics/metadata.jsonl")
    assert_refusal(run_capt("score pics --references pics", 2), "metadata.jsonl", ".txt")


def test_a_metadata_file_of_whole_rows_goes_on_as_it_began(capt):
    capt("pics/a.png --json --out metadata.jsonl")
    capt("pics --out metadata.jsonl")
    assert [row["image"] for row in lines("metadata.jsonl")] == [f"pics/{name}" for name in SHOWN]


def test_somebody_elses_metadata_is_not_touched(capt):
    Path("pics/metadata.jsonl").write_text('{"file_name": "a.png", "text": "Mine"}\n')
    assert_refusal(capt("pics --out pics/metadata.jsonl --force", 2), "metadata.jsonl")
    assert lines() == [{"file_name": "a.png", "text": "Mine"}]


def texts():
    return {
        path.relative_to("pics").as_posix(): path.read_text() for path in Path("pics").rglob("*.[tT][xX][tT]")
    }


def test_only_a_text_that_capt_wrote_is_ever_replaced(capt):
    Path("pics/a.TXT").write_text("")
    capt("pics --txt")
    Path("pics/b.txt").write_text("Edited")
    for name in SHOWN:
        Path("pics", name).write_text("Two\nlines")
    Path("pics/deep/e.png").write_text(SHOWN["deep/e.png"])
    assert capt("pics --txt").rows["ok"] == 1
    expected = {
        "a.TXT": "",
        "b.txt": "Edited",
        "deep/c, d.txt": "Two lines\n",
        "deep/e.txt": SHOWN["deep/e.png"] + "\n",
    }
    assert texts() == expected
    shutil.move("pics", "moved")
    assert_refusal(capt("moved --txt --max-chars 100", 2), "2 pictures", "--force")
    assert capt("moved --txt --max-chars 100 --force").rows["ok"] == 2
    assert not capt("moved --txt --max-chars 100 --force").rows["ok"]
    shutil.move("moved", "pics")
    assert texts() == expected
    Path("pics/deep/.capt-texts.jsonl").write_text("damaged")
    assert "4 left alone" in capt("pics --txt --force").err


def test_a_text_that_appears_during_the_work_stays(capt, monkeypatch):
    def slowly(name, **_):
        Path("pics/a.txt").write_text("Mine")
        return read(name)

    monkeypatch.setattr(read_charts, "_row", slowly)
    capt("pics/a.png --txt")
    assert texts() == {"a.txt": "Mine"}


def test_shards_write_every_text_once(capt):
    assert sum(capt(f"pics --txt --shard {index}/2").rows["ok"] for index in (0, 1)) == len(texts()) == 4


@pytest.mark.parametrize(
    ("flags", "named"), [("--txt", "a.jpg"), ("--txt --out a.tsv", "--out"), ("--json --out a.csv", ".jsonl")]
)
def test_what_cannot_be_written_so_is_refused(capt, flags, named):
    Path("pics/a.jpg").write_text("A namesake")
    assert_refusal(capt(f"pics/a.png {flags}", 2), named)
    assert not texts()
