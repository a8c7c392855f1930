import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from feature_files import HEIGHT, WIDTH, made_up, write_hdf5, write_tsv

from capt.artifacts.checkpoints import open_detector
from capt.core.download import Download
from capt.core.models.configs import DetectorConfig
from capt.core.models.detector.model import PairBatch, RelationshipDetector, region_shares
from capt.core.vision.regions import Regions

pytestmark = pytest.mark.small_project

STAGES = ["prepare", "extract-features", "parse-triples", "train-mil-detector", "build-graphs"]
STAGES += ["train-xe", "train-scst", "decode", "score"]
BRIEF = "--set xe.epochs=1 --set xe.batch_size=24"


def features_of_scenes():
    """Each region's features say only which class it has."""
    scenes = json.loads(Path("scenes/dataset.json").read_text())["images"]
    kinds = sorted({box[4] for scene in scenes for box in scene["boxes"]})
    return {
        scene["id"]: (
            np.eye(len(kinds), dtype=np.float32)[[kinds.index(box[4]) for box in scene["boxes"]]],
            np.array([box[:4] for box in scene["boxes"]]) * [WIDTH, HEIGHT, WIDTH, HEIGHT],
        )
        for scene in scenes
    }


def test_the_graph_model_trains_through_every_stage_with_no_image_file(new):
    images = features_of_scenes()
    shutil.rmtree("scenes/images")
    assert new.capt(f"run --set features.imports={write_tsv(images)} --set report.examples=1").ran == STAGES
    assert set(new.states().values()) == {"fresh"}
    detector = open_detector(new.run / "mil.h5").card
    assert detector.classes == [] and "cross" in detector.nouns
    assert (
        new.facts("xe.h5")["shape"]["graph"]
        and new.facts("xe.h5")["features"]["features.boxes"] == "imported"
    )
    assert new.facts("graphs.h5")["edges per image"].startswith("2.0")
    assert len(json.loads((new.run / "captions.json").read_text())) == 3

    # The model fits other files of its width, and no others.
    width = images[0][0].shape[1]
    elsewhere = f"run --model {new.run}/xe.h5 --set features.imports="
    assert "decode" in new.capt(f"{elsewhere}{write_hdf5(made_up(images, width))} --run-dir same").ran
    new.fails(f"{elsewhere}{write_hdf5(made_up(images, width + 1))} --run-dir other", "features.width")


def test_with_lexicon_nouns_only_those_become_the_learned_names(new):
    Path("lexicon.txt").write_text("cross:\ncircle:\nsquare:\n")
    lexicon = "--set triples.lexicon_only=true --set triples.lexicon=lexicon.txt"
    new.capt(f"run train-mil-detector --set features.imports={write_tsv(features_of_scenes())} {lexicon}")
    assert sorted(open_detector(new.run / "mil.h5").card.nouns) == ["circle", "cross", "square"]


def test_regions_weigh_by_their_overlap_with_a_box():
    regions = torch.tensor([[0, 0, 0.25, 1], [0, 0, 1, 1], [0.6, 0, 1, 1], [0.25, 0, 0.75, 1], [0, 0, 0, 0]])
    overlaps = np.array([1 / 2, 1 / 2, 0, 1 / 3, 0])
    shares = region_shares(torch.tensor([[0, 0, 0.5, 1]]), regions)
    assert shares[0].tolist() == pytest.approx(overlaps / overlaps.sum())


def test_without_a_map_a_pair_sees_what_lies_between_and_nothing_outside():
    torch.manual_seed(0)
    network = RelationshipDetector(DetectorConfig(4, 4, 8, 3, 0, dropout=0.0)).pairs
    boxes = np.array([[left, 0, left + 0.1, 1] for left in (0, 0.5, 0.2, 0.8)], np.float32)

    def first_pair(changed):
        features = np.eye(4, dtype=np.float16)
        features[changed] = features[changed, ::-1]
        regions = Regions(features, boxes, [""] * 4, np.ones(4), np.zeros((0, 0, 4), np.float16))
        return network(PairBatch.of([regions]))[0]

    assert first_pair([]).equal(first_pair([3])) and not first_pair([]).allclose(first_pair([2]))


def test_an_imported_model_needs_no_network_and_is_exported_tuned_and_reported(new, monkeypatch):
    monkeypatch.setattr(Download, "fetch", lambda self, progress: pytest.fail(f"{self.name} was fetched"))
    imports = f"--import {write_tsv(features_of_scenes())}"
    assert "no download" in new.capt(f"fetch -c grid {imports}").err
    new.capt(f"run train-xe {imports} {BRIEF}")
    new.capt("export --out model.h5")
    assert "no download" in new.capt("fetch -c photos --model model.h5").err
    assert "no download" in new.capt("fetch -c photos --init-from model.h5 --set triples.parser=patterns").err

    tuned = new.capt(
        f"run decode --run-dir b --init-from {new.run} {imports} --split val --set scst.epochs=0 {BRIEF}"
    )
    assert f"{new.run}/xe.h5" in tuned.err and Path("b/init.h5").exists()
    new.fails("report --run-dir b", "--split val")
    assert new.capt("report --run-dir b --split val --examples 1").out.strip() == "b/report-val.html"
