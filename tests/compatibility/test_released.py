"""What a release stored opens, stays fresh, decodes alike and trains on. `make.sh` made it."""

import json
import shutil
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image

from capt.artifacts.storage.record import REVISION
from capt.core.training.loop import Trainer
from capt.stages.engine.stage import Revision
from capt.stages.pipeline import stages
from capt.stages.workspace import Workspace

RELEASED = Path(__file__).with_name("7a2f90c")
RUNS = {"photographs": "run", "charts": "run", "table": "runs/grid"}


@pytest.fixture
def capt(tmp_path, monkeypatch, run_capt):
    """In a copy of one released project, which was made in a folder that no longer exists."""

    def call(project, command, code=0):
        if not (tmp_path / project).exists():
            monkeypatch.chdir(shutil.copytree(RELEASED / project, tmp_path / project))
        return run_capt(command, code)

    return call


def read(path):
    return json.loads(Path(path).read_text())


def states(capt, project, flags=""):
    stages = capt(project, f"status --json --run-dir {RUNS[project]} {flags}").json["stages"]
    return {stage["name"]: stage["state"] for stage in stages}


@pytest.mark.parametrize("project", RUNS)
def test_a_released_run_is_fresh_and_each_artifact_opens(capt, project):
    assert set(states(capt, project).values()) == {"fresh"}
    files = [path for path in Path(RUNS[project]).iterdir() if path.suffix in (".h5", ".json")]
    for file in [file for file in files if file.name != "run.json" and ".record." not in file.name]:
        if not file.name.startswith("."):
            assert capt(project, f"inspect {file} --json").json["format"].startswith("capt.")


@pytest.mark.parametrize("project", RUNS)
def test_a_released_run_decodes_and_scores_as_it_did(capt, project):
    run, then = RUNS[project], RELEASED / project / RUNS[project]
    capt(project, f"decode --force --run-dir {run}")
    scores = capt(project, f"score --force --json --run-dir {run}").json
    assert read(f"{run}/captions.json") == read(then / "captions.json")
    assert scores["metrics"] == pytest.approx(read(then / "scores.json")["metrics"])
    assert (scores["signature"], scores["trained_on"]) == (read(then / "scores.json")["signature"], 0)
    assert set(states(capt, project).values()) == {"fresh"}


@pytest.mark.parametrize("project", RUNS)
def test_a_released_run_trains_on(capt, project):
    result = capt(project, f"train-xe --epochs 13 --run-dir {RUNS[project]}")
    assert result.resumed_after == (12, None) and result.epochs("xe") == [13]


def test_released_self_critical_training_and_shards_go_on(capt):
    assert capt("photographs", "decode --run-dir run --split val --shard 1/2").ran == ["decode"]
    assert capt("photographs", "train-scst --epochs 2 --run-dir run").resumed_after == (1, None)


def test_the_command_that_made_a_released_run_finds_nothing_to_do(capt):
    assert capt("table", "run -c grid --captions captions.csv --images pictures").up_to_date


def test_a_released_sweep_is_finished_and_a_new_seed_gets_its_split(capt, before_each):
    capt("table", "status --run-dir sweep/grid/seed-0")
    overrides = read("sweep/grid/seed-0/run.json")["overrides"]
    overrides |= {"data.captions": "captions.csv", "data.images": "pictures"}
    flags = " ".join(f"--set {key}={value}" for key, value in overrides.items() if key != "seed")
    table = capt("table", f"sweep -c grid --run-dir sweep --seeds 0 --table --json {flags}").json
    assert table["rows"][0]["metrics"] == read(RELEASED / "table/sweep/table.json")["rows"][0]["metrics"]
    # It stops in the new seed's training, by when that has its dataset.
    before_each(Trainer, "train", lambda _: signal.raise_signal(signal.SIGTERM))
    capt("table", f"sweep -c grid --run-dir sweep --seeds 0,1 {flags}", code=75)
    assert (
        read("sweep/grid/seed-1/dataset.json")["images"] == read("sweep/grid/seed-0/dataset.json")["images"]
    )


def test_a_released_run_keeps_its_split_when_its_table_grows(capt):
    capt("table", "status --run-dir runs/grid")
    before = {image["file"]: image["split"] for image in read("runs/grid/dataset.json")["images"]}
    with Path("captions.csv").open("a") as table:
        table.write("7,new.png,a new picture\n")
    capt("table", "prepare --run-dir runs/grid")
    after = {image["file"]: image["split"] for image in read("runs/grid/dataset.json")["images"]}
    assert after == before | {"new.png": after["new.png"]}


def test_a_released_export_captions_as_it_did(capt):
    then = [line.split("\t")[2] for line in (RELEASED / "table/alt.tsv").read_text().splitlines()]
    now = capt("table", "caption pictures --model model.h5 --set precision=float32").out
    assert [line.split("\t")[2] for line in now.splitlines()] == then


@pytest.mark.parametrize("model", ["model.h5", "runs/grid"])
def test_a_released_model_is_not_tested_on_what_it_learned(capt, model):
    capt(
        "table",
        f"prepare --set files.model={model} --run-dir b --captions captions.csv --held-out 0.2",
    )
    learned, now = (
        {
            Path(image["file"]).name
            for image in read(f"{run}/dataset.json")["images"]
            if image["split"] == "train"
        }
        for run in ("runs/grid", "b")
    )
    assert learned <= now and len(now) < 20


def test_a_script_writes_its_released_outputs_again(capt):
    capt("photographs", "score --run-dir run --out scores.json --per-image per-image.csv")
    capt("photographs", "export --run-dir run --out model.h5")
    assert Path("per-image.csv").read_bytes() == (RELEASED / "photographs/per-image.csv").read_bytes()
    assert capt("photographs", "inspect model.h5 --json").json["format"] == "capt.model"


def test_a_released_project_that_is_copied_reads_its_own_files(capt, tmp_path):
    capt("table", "status --run-dir runs/grid")
    for name in ("run.json", "dataset.json"):  # as if it had been made here
        file = Path("runs/grid", name)
        file.write_text(file.read_text().replace("/released", str(tmp_path)))
    copy = shutil.copytree(".", tmp_path / "copy")
    shutil.copy(copy / "pictures/scene-000000.png", copy / "pictures/scene-000001.png")
    (copy / "captions.csv").write_text(Path("captions.csv").read_text().replace("circle", "disc"))
    assert set(states(capt, "table").values()) == {"fresh"}
    stages = capt("table", f"status --json --run-dir {copy}/runs/grid").json["stages"]
    assert [stage["state"] for stage in stages[:2]] == ["stale", "stale"]


def test_the_worse_of_a_released_runs_two_models_is_not_used(capt):
    capt("photographs", "status --run-dir run")
    with h5py.File("run/scst.h5", "r+") as file:
        about = json.loads(file["about"][()].tobytes())
        about["history"][0]["validation"]["CIDEr"] = 0.006
        del file["about"]
        file["about"] = np.frombuffer(json.dumps(about).encode(), np.uint8)
    assert capt("photographs", "decode --force --run-dir run").decoded_with[0] == "run/xe.h5"
    assert "run/xe.h5" in capt("photographs", "export --run-dir run --out best.h5").err


def test_a_fix_is_named_and_retrains_nothing_unasked(capt, monkeypatch):
    for stage in ("parse-triples", "score"):
        monkeypatch.setattr(type(stages()[stage]), "revisions", [Revision(2, "it is mended", lambda _: True)])
    found = states(capt, "photographs")
    assert [found[stage] for stage in ("parse-triples", "train-xe", "score")] == [
        "outdated",
        "fresh",
        "stale",
    ]
    assert "it is mended" in capt("photographs", "status --run-dir run").out
    assert capt("photographs", "run --run-dir run").ran == ["score"]
    capt("photographs", "parse-triples --force --run-dir run")
    assert set(states(capt, "photographs").values()) == {"fresh"}


def test_records_hold_the_latest_revision():
    assert max(revision.number for stage in stages().values() for revision in stage.revisions) == REVISION


def test_released_scores_of_another_script_and_features_of_a_dark_scan_are_not_fresh(capt):
    capt("table", "score --run-dir runs/grid")
    workspace = Workspace.open(run_dir="runs/grid")
    touches = {name: revision.touches for name, stage in stages().items() for revision in stage.revisions}
    assert not any(touches[stage](workspace) for stage in ("extract-features", "parse-triples", "score"))
    Image.fromarray(np.full((8, 8), 4000, np.uint16)).save("pictures/scene-000000.png")
    for entry in workspace.dataset().entries:
        entry.captions = [
            "एक कुत्ता दौड़ रहा है।" if entry.split == "test" else "a man smiles while holding a cup"
        ]
    assert all(touches[stage](workspace) for stage in ("extract-features", "parse-triples", "score"))


def test_a_model_tuned_from_an_unknown_start_does_not_claim_a_clean_test(capt):
    capt("table", "status --run-dir runs/grid")
    Path("captions.csv").write_text(
        "".join(line.partition(",")[2] for line in Path("captions.csv").read_text().splitlines(True))
    )
    capt("table", "run --init-from model.h5 --captions captions.csv --run-dir b --set xe.epochs=1")
    assert read("b/scores.json")["trained_on"] is None


def test_a_released_run_still_knows_its_pictures_after_its_table_is_replaced(capt):
    capt("table", "status --run-dir runs/grid")
    learned = [image for image in read("runs/grid/dataset.json")["images"] if image["split"] == "train"]
    shutil.copy("captions.csv", "all.csv")
    Path("captions.csv").write_text("file,caption\nscene-000000.png,a shape")
    capt("table", "prepare --run-dir runs/grid")
    Path("all.csv").write_text(Path("all.csv").read_text().replace("circle", "disc"))
    capt("table", "run score --model runs/grid --captions all.csv --run-dir b --split all")
    assert read("b/scores-all.json")["trained_on"] == len(learned)
