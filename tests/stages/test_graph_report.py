"""`capt inspect graphs.h5` on a run that is written by hand. Every image has a man, a horse and a hat."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from capt.artifacts.checkpoints import DetectorMetadata, open_detector, write_model
from capt.artifacts.dataset import Entry, write_entries
from capt.artifacts.features import FEATURES, Features, regions_as_arrays
from capt.artifacts.graphs import GRAPHS
from capt.artifacts.run_file import RunFile, change_run_file
from capt.artifacts.storage.parts import PartWriter
from capt.artifacts.storage.record import Provenance, digest_of
from capt.artifacts.storage.shards import ShardSet, Terms
from capt.artifacts.triples import Triples, read_triples_record, write_triples
from capt.cli.main import main
from capt.core.models.configs import DetectorConfig
from capt.core.text.triples import Parse, Triple
from capt.core.vision.regions import Regions

RUN = Path("run")
CLASSES, PREDICATES = ["person", "horse", "hat"], ["ride", "feed", "wear"]
RIDES, FEEDS, WEARS = [0, 0, 1], [0, 1, 1], [0, 2, 2]
IMAGES = {  # split, captions, edges
    "a": ("train", ["man ride horse", "man ride horse"], [RIDES]),
    "b": ("train", ["man ride horse", "man wear hat"], [RIDES, WEARS]),
    "c": ("train", ["man feed horse"], [FEEDS]),
    "d": ("val", ["man feed horse", "man ride bicycle", "man pat horse"], [FEEDS]),
    "e": ("val", ["man feed horse"], [FEEDS]),
    "f": ("val", ["man ride horse", "man wear hat"], [FEEDS]),
    "g": ("test", ["man ride horse"], []),
}


def write_dataset(images):
    entries = [Entry(id, f"{id}.png", split, captions) for id, (split, captions, _) in images.items()]
    write_entries(RUN / "dataset.json", RUN, entries, Provenance())


def write_features(changed=""):
    writer = PartWriter(RUN / "features.h5", FEATURES, Provenance({"changed": changed}))
    for number, id in enumerate(IMAGES):
        features = np.full((3, 2), -1 if id == changed else number, np.float16)
        regions = Regions(features, np.zeros((3, 4)), CLASSES, np.ones(3), np.zeros((0, 0, 2)))
        writer.add(id, regions_as_arrays(regions))
    writer.finish({id: id for id in IMAGES}, {"left_out": {}, "splits_by_ocr": []})


def write_detector(width=1):
    card = DetectorMetadata(DetectorConfig(2, 2, width, 3, 0, 0.0), PREDICATES, [], CLASSES, {}, [])
    provenance = Provenance({}, {"triples": read_triples_record(RUN / "triples.json").digest})
    write_model(RUN / "mil.h5", card, {}, provenance, False)


def write_run(images=IMAGES):
    write_dataset(images)
    write_features()
    captions = {s: {id: each[1] for id, each in images.items() if each[0] == s} for s in ("train", "val")}
    parses = {
        id: [Parse([Triple(*caption.split())], [], []) for caption in own]
        for id, own in (captions["train"] | captions["val"]).items()
    }
    provenance = Provenance({}, {f"dataset.{split}": digest_of(own) for split, own in captions.items()})
    write_triples(RUN / "triples.json", Triples(PREDICATES, [], {"man": "person"}, parses), provenance)
    write_detector()
    keys = {id: row.digest for id, row in Features(RUN / "features.h5").rows.items()}
    provenance = Provenance({}, {"mil": open_detector(RUN / "mil.h5").record.digest})
    writer = PartWriter(RUN / "graphs.h5", GRAPHS, provenance)
    for id, (_, _, edges) in images.items():
        arrays = {"names": np.int32([1, 2, 3]), "edges": np.int32(edges).reshape(-1, 3)}
        writer.add(keys[id], arrays | {"probabilities": np.ones(len(edges))})
        if id == "c":
            writer.flush()  # Shards leave several parts.
    writer.finish(keys, {"names": ["", *CLASSES], "predicates": PREDICATES})


def remember(overrides):
    change_run_file(RUN, lambda _: RunFile("demo", "", overrides))


@pytest.fixture(scope="module")
def _written(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("graphs"))
        RUN.mkdir()
        write_run()
    return folder


@pytest.fixture
def report(_written, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(_written, tmp_path / "project"))

    def report():
        assert main(["inspect", "run/graphs.h5", "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return report


def test_each_split_has_its_worked_figures(report):
    facts = report()
    train, val, test = facts["splits"].values()
    assert (train["edges per image"], train["predicates in use"], train["triples"]) == (4 / 3, 3, 4)
    assert (train["recall"], train["baseline recall"]) == (1, 2 / 4)  # For b it says `ride` and `feed`.
    assert val == {
        "images": 3,
        "edges per image": 1,
        "predicates in use": 1,
        "predicates known": 3,
        "edges by predicate": {"feed": 3},
        "triples": 6,
        "with an unknown predicate": 1,
        "matching no pair": 1,
        "matching a pair": 4,
        "recall": 2 / 4,
        "baseline recall": 1 / 4,  # It says `ride`. Had it learned from val, it would say `feed`.
        "recall of all triples": 2 / 6,
    }
    assert test["edges per image"] == 0 and "recall" not in test
    assert [each["value"] for each in facts["differences"].values()] == [0.25, 0.5, 0.25]
    assert facts["notes"] == ["No recall for test: its captions are not parsed."]


def test_the_text_has_a_column_for_each_split_and_needs_no_torch(report):
    script = (
        "import sys, capt.cli.main as m; m.main(['inspect', 'run/graphs.h5']); print('torch' in sys.modules)"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert {"train val test", "recall 100.0% 50.0% -", "baseline recall 50.0% 25.0% -"} <= {*lines}
    assert any(line.startswith("train minus val, graphs +50.0 (") for line in lines)
    assert lines[-1] == "False"


def edit_triples():
    path = RUN / "triples.json"
    path.write_text(path.read_text().replace('"pat"', '"feed"'))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ((RUN / "mil.h5").unlink, "mil.h5 does not exist"),
        ((RUN / "triples.json").unlink, "triples.json does not exist"),
        (lambda: shutil.rmtree(RUN / "features.parts"), "missing or cut short"),
        (lambda: write_detector(width=2), "not the detector that built"),
        (edit_triples, "does not hold the triples"),
        (lambda: write_dataset(IMAGES | {"e": ("val", ["a man"], [])}), "the val captions are not those"),
        (lambda: write_features(changed="e"), "the features that 1 graph came from (e)"),
    ],
)
def test_a_source_that_is_absent_or_changed_costs_only_the_recall(report, change, reason):
    change()
    facts = report()
    assert facts["splits"]["val"]["edges per image"] == 1 and "recall" not in facts["splits"]["val"]
    assert reason in facts["notes"][0] and not facts["differences"]


def test_changes_to_test_images_cost_nothing(report):
    write_features(changed="g")
    write_dataset({id: each for id, each in IMAGES.items() if id != "g"} | {"new": ("test", [], [])})
    facts = report()
    assert list(facts["splits"]) == ["train", "val", "unlisted"] and facts["splits"]["val"]["recall"] == 0.5
    assert "1 image" in facts["notes"][0]


def test_without_the_dataset_all_images_are_one_split(report):
    (RUN / "dataset.json").unlink()
    facts = report()
    assert facts["splits"]["all"]["edges per image"] == 1
    assert "dataset.json does not exist" in facts["notes"][0]


def test_a_split_without_captions_has_no_recall_and_there_is_no_gap(report):
    write_run(IMAGES | {id: ("val", [], [FEEDS]) for id in "def"})
    facts = report()
    assert facts["splits"]["train"]["recall"] == 1 and not facts["differences"]
    assert "No recall for val: it has no captions." in facts["notes"]


def test_given_artifacts_are_found_where_the_run_remembers_them(report):
    expected = report()
    RUN.rename("other")
    RUN.mkdir()
    for name in ("graphs.h5", "graphs.parts"):
        Path("other", name).rename(RUN / name)
    files = [Path("other", name) for name in ("dataset.json", "features.h5", "triples.json", "mil.h5")]
    remember({f"files.{file.stem}": str(file.absolute()) for file in files})
    assert report() == expected


def test_training_on_val_leaves_no_gap_to_measure(report):
    remember({"model.train_on": ["train", "val"]})
    facts = report()
    assert not facts["differences"] and "nothing is held out" in facts["notes"][-1]


def test_unfinished_shards_are_named(report):
    ShardSet.begin(RUN / "graphs.h5", Terms("build-graphs", 2, 16, {}, {}))
    assert "shards 0/2, 1/2 have not finished" in report()["notes"][0]
