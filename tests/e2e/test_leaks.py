"""A picture that a model has learned from is never taken for a test of it."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.small_project

NAMES = [f"scene-{number:06}.png" for number in range(30)]
LEARNED = {name for name in NAMES if name[-5] not in "89"}
"""By the `trained` project."""
LEAK = re.compile(r"\b24\b.*trained|trained.*\b24\b")


def write_table(names, ids=False):
    rows = [[number] * ids + [name, "a red cross"] for number, name in enumerate(names)]
    with Path("table.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["image_id"] * ids + ["file", "caption"], *rows])


def splits(project, flags, run):
    project.capt(f"prepare -c grid --run-dir {run} {flags}")
    images = json.loads(Path(run, "dataset.json").read_text())["images"]
    return {Path(image["file"]).name: image["split"] for image in images}


TABLE = "--captions table.csv --images scenes/images --held-out 0.25"


def test_a_drawn_split_depends_on_no_id_order_format_or_root(new):
    write_table(NAMES)
    first = splits(new, TABLE, "a")
    assert set(first.values()) == {"train", "val", "test"}
    write_table(NAMES[::-1], ids=True)
    assert splits(new, TABLE, "b") == first
    coco = {
        "images": [{"id": 500 + n, "file_name": f"images/{name}"} for n, name in enumerate(NAMES)],
        "annotations": [{"id": n, "image_id": 500 + n, "caption": "a cross"} for n in range(30)],
    }
    Path("coco.json").write_text(json.dumps(coco))
    assert splits(new, "--captions coco.json --images scenes --held-out 0.25", "c") == first


def test_identical_files_share_a_split_and_move_no_original(new):
    write_table(NAMES)
    first = splits(new, TABLE, "a")
    for name in NAMES:
        shutil.copy(f"scenes/images/{name}", f"scenes/images/a-copy-of-{name}")
    write_table([*(f"a-copy-of-{name}" for name in NAMES), *NAMES])
    assert splits(new, TABLE, "b") == first | {f"a-copy-of-{name}": first[name] for name in NAMES}


def test_a_run_keeps_its_split_until_it_is_told_to_draw_another(new):
    given = splits(new, "--captions captions.json --images scenes/images --held-out 0.25", "a")
    write_table(NAMES)
    assert splits(new, TABLE, "a") == given != splits(new, TABLE, "b")
    assert splits(new, "--split-seed 1", "a") == splits(new, "--split-seed 1", "b") != given


@pytest.mark.parametrize("setting", ["files.model", "files.init_from"])
def test_what_a_reused_model_has_learned_is_kept_out_of_a_drawn_split(trained, setting):
    trained.capt("export --out model.h5")
    shutil.rmtree(trained.run)
    for name in NAMES:
        Path(f"scenes/images/{name}").rename(f"scenes/images/renamed-{name}")
    write_table([f"renamed-{name}" for name in NAMES])

    def held_out(flags):
        found = splits(trained, flags, "b")
        return {name.removeprefix("renamed-") for name in found if found[name] != "train"}

    assert held_out(TABLE) & LEARNED
    after = held_out(f"--set {setting}=model.h5")
    assert after and not after & LEARNED


def test_scores_say_how_many_of_their_pictures_were_learned(trained):
    assert json.loads((trained.run / "scores.json").read_text())["trained_on"] == 0
    table = trained.capt("run --split all").out
    assert json.loads((trained.run / "scores-all.json").read_text())["trained_on"] == 24
    assert LEAK.search(table)
    assert LEAK.search((trained.run / "report-all.html").read_text())
    said = trained.capt(f"score {trained.run}/captions-all.json --references captions.json --json")
    assert said.json["trained_on"] == 24
    both = f"{trained.run}/captions-all.json " * 2
    assert LEAK.search(trained.capt(f"compare {both} --resamples 9").out)
    assert LEAK.search(trained.capt(f"sweep --seeds 0 --split all --reuse {trained.run}").out)


def test_a_tuned_model_remembers_what_its_start_learned_and_a_given_split_stays(trained):
    def swap(document):
        for image in document["images"]:
            image["split"] = {"train": "test", "test": "train", "val": "val"}[image["split"]]

    trained.edit("captions.json", swap)
    trained.capt("run --run-dir b --init-from runs/tiny --set scst.epochs=0 --set xe.epochs=1")
    scores = json.loads(Path("b/scores.json").read_text())
    assert (scores["images"], scores["trained_on"]) == (24, 24)
