"""`capt export` and `capt caption`."""

import io
import json
import os
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import h5py
import pytest
from feature_files import made_up, write_tsv
from PIL import Image
from seeded_weights import seeded_weights

from capt.artifacts.graphs import Graphs
from capt.cli.main import main
from capt.core.errors import StoppedEarly
from capt.core.vision.encoders import FeatureMaps, PixelEncoder
from capt.core.vision.extractor import RegionExtractor
from capt.stages.caption import CaptionModel, Decoding


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


def files_by_id():
    images = json.loads(Path("captions.json").read_text())["images"]
    return {image["cocoid"]: f"scenes/images/{image['filename']}" for image in images}


def decoded(path):
    return {files_by_id()[each["image_id"]]: each["caption"] for each in json.loads(Path(path).read_text())}


def pipe(monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))


@pytest.fixture(scope="session")
def _grid_model(_originals, tmp_path_factory):
    """A graph model that needs no boxes, exported from a run that is then removed."""
    folder = shutil.copytree(_originals(False, False), tmp_path_factory.mktemp("grid") / "project")
    settings = """features.boxes=grid features.grid=2 model.train_on=train,val model.width=32
        precision=float32 xe.epochs=1 scst.epochs=0 decode.beam=2 decode.no_repeat=2"""
    with chdir(folder), seeded_weights():
        assert main(["run", "train-xe", *(f"--set={each}" for each in settings.split())]) == 0
        assert main(["decode", "--split", "train", "--out", "decoded.json"]) == 0
        assert main(["export", "--out", "model.h5"]) == 0
        shutil.rmtree("runs")
        Path("pipeline.toml").unlink()
    return folder


@pytest.fixture
def handed(new, _grid_model):
    """Somebody else's folder, with `model.h5`, what it decoded at home, and some pictures."""
    for name in ("model.h5", "decoded.json"):
        shutil.copy(_grid_model / name, name)
    Path("pipeline.toml").unlink()
    Path("few").mkdir()
    for name, id in zip("abcde", files_by_id(), strict=False):
        shutil.copy(files_by_id()[id], f"few/{name}.png")
    return new


def test_an_exported_model_gives_raw_images_the_captions_that_decode_gave(handed, _grid_model):
    expected = decoded("decoded.json")
    assert len(set(expected.values())) > len(expected) / 2
    found = rows(handed.capt("caption scenes/images --model model.h5 --json --set precision=float32").out)
    assert len(found) == 30 and {row["status"] for row in found} == {"ok"}
    assert {row["image"]: row["caption"] for row in found if row["image"] in expected} == expected
    assert str(_grid_model.parent).encode() not in Path("model.h5").read_bytes()
    assert not Path("runs").exists()


def test_a_run_directory_gives_decodes_captions_and_build_graphs_graphs(new):
    with seeded_weights():
        new.capt("run decode --set precision=float32 --set xe.epochs=1 --set scst.epochs=0")
    expected, graphs = decoded(new.run / "captions.json"), Graphs(new.run / "graphs.h5")
    assert len(set(expected.values())) > 1
    found = rows(new.capt(f"caption {' '.join(expected)} --model {new.run} --json").out)
    assert {row["image"]: row["caption"] for row in found} == expected
    ids = {file: str(id) for id, file in files_by_id().items()}
    for row in found:
        graph = graphs[ids[row["image"]]]
        assert [node["name"] for node in row["graph"]["objects"]] == [graphs.names[n] for n in graph.names]
        edges = [(edge["subject"], edge["predicate"], edge["object"]) for edge in row["graph"]["edges"]]
        assert edges == [(i, graphs.predicates[p], j) for i, p, j in graph.edges.tolist()]
        assert row["words"] == row["caption"].split() and len(row["tags"]) == len(row["words"])
        assert set(row["tags"]) <= {"none", "object", "predicate"} and row["log_probability"] < 0


def test_a_model_of_given_boxes_says_that_it_needs_them(trained):
    Image.new("RGB", (9, 9)).save("new.png")
    assert "finds no boxes" in trained.capt(f"caption new.png --run-dir {trained.run}", code=1).out
    trained.capt("export --out model.h5")
    trained.fails("caption new.png --model model.h5", "given boxes", "--dataset")


def test_a_model_of_imported_features_says_why_it_takes_no_raw_image(new):
    imports = f"--set features.imports={write_tsv(made_up(files_by_id(), 6))}"
    new.capt(f"run train-xe {imports} --set xe.epochs=1")
    assert "no raw images" in new.capt("export --out model.h5").err
    for command in ("caption scenes --model model.h5", f"caption scenes --model {new.run}"):
        new.fails(command, "imported features", "raw images", "--import")
    new.fails("run --model model.h5 --run-dir b", "imported features", "raw images")
    new.fails("run --model model.h5 --run-dir b --set features.imports=gone.tsv", "gone.tsv")
    assert "train-xe" in new.capt(f"run train-xe --init-from model.h5 --run-dir c {imports}").ran


def test_every_input_gets_a_row_and_a_bad_one_stops_nothing(handed, monkeypatch):
    Path("few/b.png").write_bytes(Path("few/b.png").read_bytes()[:80])
    Path("few/notes.txt").write_text("not an image")
    Path("empty").mkdir()
    os.mkfifo("pipe.png")
    result = handed.capt(
        "caption gone.jpg few empty pipe.png few/notes.txt few/a.png --model model.h5 --batch-size 1", code=1
    )
    table = [line.split("\t") for line in result.out.splitlines()]
    inputs = ["gone.jpg", *(f"few/{name}.png" for name in "abcde"), "empty", "pipe.png", "few/notes.txt"]
    assert [row[0] for row in table] == [*inputs, "few/a.png"]
    assert "".join(row[1][0] for row in table) == "eoeoooeeeo"
    assert table[0][2] == "it does not exist" and table[1] == table[-1]
    (row,) = rows(handed.capt("caption gone.jpg --model model.h5 --json", code=1).out)
    assert row.items() >= {"status": "error", "caption": None, "reason": "it does not exist"}.items()


def test_a_list_on_stdin_and_odd_names_stay_text(handed, monkeypatch):
    names = ["[red]a b.png", "\x1b[2J\t.png", "two\nlines.png", os.fsdecode(b"\xff.png")]
    for name in names:
        shutil.copy("few/a.png", name)
    pipe(monkeypatch, b"\0".join(map(os.fsencode, names)))
    lines = handed.capt("caption --model model.h5").out.splitlines()
    shown = ["[red]a b.png", '"\\u001b[2J\\t.png"', '"two\\nlines.png"', '"\\udcff.png"']
    assert [line.split("\t")[:2] for line in lines] == [[name, "ok"] for name in shown]
    pipe(monkeypatch, b"\xef\xbb\xbffew/b.png\r\n\r\n[red]a b.png")
    found = rows(handed.capt("caption few/a.png - --model model.h5 --json").out)
    assert [row["image"] for row in found] == ["few/a.png", "few/b.png", "[red]a b.png"]


def test_a_row_is_printed_before_the_next_name_is_read(handed, monkeypatch, capsys):
    names, printed = [b"few/a.png\n", b"few/b.png\n", b""], []

    class Slow(io.BytesIO):
        def read1(self, size):
            printed.append(capsys.readouterr().out.partition("\t")[0])
            return names.pop(0)

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Slow()))
    handed.capt("caption --model model.h5")
    assert printed == ["", "few/a.png", "few/b.png"]


@pytest.mark.parametrize("out", ["rows.jsonl", "rows.txt"])
def test_a_stopped_job_goes_on_and_does_only_what_is_left(handed, monkeypatch, out):
    command = "caption few --model model.h5 --batch-size 2 --set precision=float32"
    whole = handed.capt(command + " --json" * out.endswith("jsonl")).out
    extract, seen = RegionExtractor.__call__, []

    def stopping(extractor, pictures):
        seen.append(len(pictures))
        if len(seen) == 2:
            raise StoppedEarly("Stopped.")
        return extract(extractor, pictures)

    monkeypatch.setattr(RegionExtractor, "__call__", stopping)
    handed.capt(f"{command} --out {out}", code=75)
    with Path(out).open("a") as file:
        file.write(whole.splitlines()[2][:-3])  # as a kill in mid-write leaves it
    assert "2 rows kept" in handed.capt(f"{command} --out {out}").err
    assert seen == [2, 2, 2, 1] and Path(out).read_text() == whole


def test_errors_and_changed_images_are_done_again(handed):
    command = "caption few late.png --model model.h5 --out rows.jsonl"
    handed.capt(command, code=1)
    handed.capt(command, code=1)
    shutil.copy("few/a.png", "late.png")
    shutil.copy(files_by_id()[7], "few/c.png")
    assert "2 ok, 4 rows kept" in handed.capt(command).err
    images = [Path(row["image"]).stem for row in rows(Path("rows.jsonl").read_text())]
    assert images == ["a", "b", "d", "e", "c", "late"]


def test_rows_of_another_job_are_not_added_to_or_lost(handed):
    command = "caption few --model model.h5 --out"
    handed.capt(f"{command} rows.txt")
    before = Path("rows.txt").read_text()
    handed.fails(f"{command} rows.txt --beam 1", "decode.beam was 2 and is 1", "--force")
    handed.fails(f"{command} rows.txt --json", "--json was false")
    handed.fails(f"{command} captions.json --force", "captions.json", "not written by capt")
    handed.fails(f"{command} model.h5 --force", "model.h5", "would destroy")
    handed.capt(f"{command} rows.txt --beam 1 --force")
    assert Path("rows.previous.txt").read_text() == before


def test_n_best_sampling_and_repeat_blocking(handed):
    def captions(flags, images="few"):
        found = rows(
            handed.capt(f"caption {images} --model model.h5 --json --set precision=float32 {flags}").out
        )
        return [
            [(each["caption"], each["log_probability"]) for each in [r, *r["alternatives"]]] for r in found
        ]

    for best in captions("--n-best 4"):
        assert len(dict(best)) == 4 and best == sorted(best, key=lambda each: -each[1])
    drawn = [[text for text, _ in image] for image in captions("--samples 5 --temperature 3")]
    assert all(len(set(image)) > 1 for image in drawn)
    assert [text for text, _ in captions("--samples 5 --temperature 3", "few/d.png")[0]] == drawn[3]
    assert [text for text, _ in captions("--samples 5 --temperature 3 --seed 1", "few/d.png")[0]] != drawn[3]
    for (likeliest,), (greedy,) in zip(
        captions("--samples 1 --top-p 0.001"), captions("--beam 1"), strict=True
    ):
        assert likeliest == (greedy[0], pytest.approx(greedy[1], abs=1e-3))
    for flags, repeats in (("--no-repeat 0", True), ("--no-repeat 1", False)):
        texts = [text.split() for image in captions(f"--samples 3 {flags}") for text, _ in image]
        assert any(len(set(words)) < len(words) for words in texts) == repeats


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--charts-only --samples 2", "--charts-only"),
        ("--model gone.h5", "does not exist"),
        ("--model few/a.png", "not an HDF5 file"),
        ("--model model.h5 --n-best 0", "--n-best"),
        ("--model model.h5 --samples 2 --temperature nan", "--temperature"),
        ("--model model.h5 --top-p 0.5", "--samples"),
        ("--model model.h5 --samples 2 --beam 2", "decode.beam would have no effect"),
        ("--model model.h5 --samples 2 --length-penalty 1", "decode.length_penalty would have no effect"),
        ("--model model.h5 --seed 1", "--seed would have no effect"),
        ("--model model.h5 --dataset scenes/dataset.json", "files.dataset would have no effect"),
        ("--model model.h5 --set xe.epochs=3", "xe.epochs would have no effect"),
        ("--model model.h5 --mil gone.h5", "gone.h5"),
        ("--model model.h5 --force", "--force needs --out"),
        ("--model model.h5 --set features.grid=3", "features.grid was 2 and is 3"),
    ],
)
def test_wrong_usage_is_explained(handed, flags, phrase):
    handed.fails(f"caption few {flags}", phrase)


def test_three_lines_of_python(handed):
    image, expected = next(iter(decoded("decoded.json").items()))
    model = CaptionModel.open("model.h5", overrides={"precision": "float32"})
    assert [row.caption for row in model.caption(image)] == [expected]
    assert [len(row.alternatives) for row in model.caption([Path("few")], Decoding(n_best=2))] == [1] * 5


def test_other_weights_under_the_encoders_name_are_noticed(handed, monkeypatch):
    run = "run --model model.h5 --captions captions.json --images scenes/images"
    monkeypatch.setattr(PixelEncoder, "forward", lambda _, pixels: FeatureMaps(pixels * 1.1))
    for command in ("caption few --model model.h5", run):
        handed.fails(command, "model.h5", "the weights here give other features")


def test_new_images_are_not_extracted_with_other_weights_than_the_old(trained, monkeypatch):
    monkeypatch.setattr(PixelEncoder, "forward", lambda _, pixels: FeatureMaps(pixels * 1.1))
    Image.new("RGB", (9, 9)).save(files_by_id()[9])
    trained.fails("run", "have changed since")
    trained.fails(f"caption {files_by_id()[0]} --model {trained.run}", "other features")


def test_run_takes_its_settings_from_the_model_and_outlives_it(handed):
    data = "--captions captions.json --images scenes/images"
    result = handed.capt(f"run --model model.h5 {data} --run-dir b --set precision=float32")
    assert result.ran == ["prepare", "extract-features", "build-graphs", "decode", "score"]
    assert handed.capt("run --run-dir b --split all").ran == ["decode", "score"]
    everything = decoded("b/captions-all.json")
    assert len(everything) == 30 and everything.items() >= decoded("decoded.json").items()
    Path("model.h5").unlink()
    assert handed.states("--run-dir b")["extract-features"] == "fresh"


def test_an_exported_model_stands_for_its_checkpoint(trained):
    trained.capt("export")
    assert trained.capt(f"decode --model {trained.run}/model.h5").ran == []
    assert trained.facts("model.h5")["predicates"] == trained.facts("mil.h5")["predicates"]


def test_export_replaces_nothing_else_and_needs_the_models_own_detector(trained):
    trained.fails(f"export --out {trained.run}/xe.h5 --force", "would destroy")
    trained.fails("export --out captions.json --force", "would destroy")
    Path(trained.run / "mil.h5").rename("moved.h5")
    trained.fails("export", "needs the detector", "--mil")
    trained.capt("export --mil moved.h5")


def test_exporting_again_keeps_the_other_model_that_was_there(trained, _grid_model):
    for model in (trained.run / "xe.h5", _grid_model / "model.h5", _grid_model / "model.h5"):
        trained.capt(f"export --model {model} --out {trained.run}/model.h5")
    assert trained.facts("model.previous.h5")["inputs"]["capt.captioner"] == trained.facts("xe.h5")["digest"]


def test_a_damaged_export_is_refused(handed):
    with h5py.File("model.h5", "r+") as file:
        file["capt.detector/pairs.output.bias"][0] += 1
    handed.fails("caption few --model model.h5", "damaged")


def test_a_changed_image_keeps_a_row_when_other_inputs_are_added(handed):
    handed.capt("caption few/a.png few/b.png --model model.h5 --out rows.jsonl")
    shutil.copy(files_by_id()[7], "few/a.png")
    handed.capt("caption few/c.png --model model.h5 --out rows.jsonl")
    assert [Path(row["image"]).stem for row in rows(Path("rows.jsonl").read_text())] == ["b", "c", "a"]


def test_a_tsv_file_holds_no_formula_and_spells_ordinary_names_as_they_are(handed, monkeypatch):
    names = ["=1+1.png", "Écran 9.41\u202fAM.png", "عکس\u200cها.png"]
    for name in names:
        shutil.copy("few/a.png", name)
    for expected in ("3 ok", "3 rows kept"):
        pipe(monkeypatch, "\n".join(names).encode())
        assert expected in handed.capt("caption --model model.h5 --out rows.tsv").err
    formula, *others = (line.split("\t")[0] for line in Path("rows.tsv").read_text().splitlines())
    assert "=" not in formula and [json.loads(formula), *others] == names


def test_export_with_no_model_named_points_to_the_runs_at_hand(trained):
    Path("pipeline.toml").unlink()
    trained.fails("export", "--model", "runs/tiny")


def test_a_model_of_images_says_why_it_takes_no_import(handed):
    tsv = write_tsv(made_up(files_by_id()))
    handed.fails(f"run --model model.h5 --captions captions.json --import {tsv}", "in place of --import")
