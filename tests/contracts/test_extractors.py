"""A package of someone else's adds an extractor, and every command uses it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from capt.artifacts.features import Features
from capt.core.errors import InputError
from capt.stages.extract_features.extractors import EXTRACTORS, FeatureExtractor, extractor_of, regions_of
from capt.stages.settings import FeatureSettings

PLUGIN = """
from pathlib import Path

import numpy as np

from capt.core.errors import InputError
from capt.stages.extract_features.extractors import FeatureExtractor, regions_of
from capt.core.download import Download


class Tints(FeatureExtractor):
    def provenance(self):
        return super().provenance() | {"tints.notes": Path(self.argument).absolute()}

    def downloads(self):
        def find():
            if not Path("gain.txt").exists():
                raise InputError("gain.txt is missing. Run `capt fetch`.")
            return Path.cwd()

        return [Download("gain", find, lambda progress: Path("gain.txt").write_text("1") and find())]

    def load(self):
        self.gain = float(Path("gain.txt").read_text())

    def extract(self, pictures):
        return [regions_of([self.tint(p.pixels, box) for box in p.boxes], p.boxes) for p in pictures]

    def tint(self, pixels, box):
        left, top, right, bottom = (round(share * len(pixels)) for share in box[:4])
        return pixels[top : bottom + 1, left : right + 1].mean((0, 1)) * self.gain / 255


class Halves(FeatureExtractor):
    box_sources = ("encoder",)

    def extract(self, pictures):
        halves = [(0, 0, 1, 0.5, "top"), (0, 0.5, 1, 1, "bottom")]
        return [regions_of(p.pixels.reshape(2, -1, 3).mean(1), halves) for p in pictures]


class Forgetful(FeatureExtractor):
    def extract(self, pictures):
        return [regions_of(np.ones((len(pictures[0].boxes), 3)), pictures[0].boxes)]
"""
TINTS = "--set features.encoder=tints:notes.txt"


@pytest.fixture
def project(new, tmp_path, monkeypatch):
    (record := tmp_path / "site" / "tinted-1.dist-info").mkdir(parents=True)
    (record / "METADATA").write_text("Name: tinted\nVersion: 1\n")
    points = [f"{name.lower()} = tinted:{name}" for name in ("Tints", "Halves", "Forgetful")]
    (record / "entry_points.txt").write_text("\n".join(["[capt.extractors]", *points]))
    (record.parent / "tinted.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(record.parent)
    monkeypatch.setenv("PYTHONPATH", str(record.parent), prepend=os.pathsep)
    monkeypatch.setattr(EXTRACTORS, "_found", None)
    Path("gain.txt").write_text("1")
    Path("notes.txt").write_text("first")
    new.capt("prepare")
    return new


def stored(run):
    features = Features(Path(run, "features.h5"))
    return {id: features[id].features.tolist() for id in features.rows}


@pytest.mark.parametrize("name", EXTRACTORS.builtins)
def test_a_built_in_prefix_gives_an_extractor_that_records_the_whole_name(name):
    boxes = "encoder" if name in ("pretrained", "reader") else "detr"
    encoder = "reader:marks" if name == "reader" else f"{name}:some/model"
    extractor = extractor_of(FeatureSettings(encoder=encoder, boxes=boxes))
    assert isinstance(extractor, FeatureExtractor)
    assert extractor.provenance()["features.encoder"] == encoder


def test_a_model_is_trained_exported_and_captions_with_a_plug_ins_features(project):
    project.capt(f"run {TINTS} --set features.boxes=grid --set features.grid=2 --set scst.epochs=0")
    project.capt("export --out model.h5")
    image = min(Path("scenes/images").iterdir())
    assert json.loads(project.capt(f"caption --json --model model.h5 {image}").out.splitlines()[0])["caption"]
    assert project.capt("doctor --model model.h5").out.count("weights") == 1

    Path("gain.txt").write_text("2")
    project.fails(f"caption --model model.h5 {image}", "tints:notes.txt", "other features")
    assert "other features" in project.capt("doctor --model model.h5", code=1).out


def test_shards_give_the_same_features_and_refuse_other_weights(project):
    project.capt(f"extract-features {TINTS}")
    project.capt(f"prepare --run-dir shared {TINTS}")
    project.capt("extract-features --run-dir shared --shard 0/2")
    Path("gain.txt").write_text("2")
    project.fails("extract-features --run-dir shared --shard 1/2", "weights")
    Path("gain.txt").write_text("1")
    project.capt("extract-features --run-dir shared --shard 1/2")
    project.capt("extract-features --run-dir shared")
    assert stored("shared") == stored(project.run)


def test_features_are_stale_when_a_file_of_their_provenance_changes(project):
    project.capt(f"extract-features {TINTS}")
    assert not project.capt("extract-features").ran
    Path("notes.txt").write_text("second")
    assert project.states()["extract-features"] == "stale"


def test_status_imports_no_torch_for_a_plug_in(project):
    project.capt(f"extract-features {TINTS}")
    code = "import sys; from capt.cli.main import main; sys.exit(main(['status']) or 'torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=False).returncode == 0


def test_fetch_gets_what_doctor_finds_lacking(project):
    Path("gain.txt").unlink()
    assert "gain.txt" in project.capt(f"doctor {TINTS}", code=1).out
    project.capt(f"fetch {TINTS}")
    project.capt(f"doctor {TINTS}")


def test_a_grid_and_the_whole_image_are_handed_over_as_boxes(project):
    project.capt(
        f"extract-features {TINTS} --boxes grid --set features.grid=2 --set features.whole_image=true"
    )
    features = Features(project.run / "features.h5")
    assert features[min(features.rows)].boxes[3:].tolist() == [[0.5, 0.5, 1, 1], [0, 0, 1, 1]]


def test_an_extractor_may_find_its_own_boxes(project):
    project.fails("extract-features --encoder halves:", "features.boxes", "encoder")
    project.fails("extract-features --encoder pixels --boxes encoder", "features.boxes", "grid")
    project.capt("extract-features --encoder halves: --boxes encoder")
    features = Features(project.run / "features.h5")
    assert features[min(features.rows)].classes == ["top", "bottom"]


def test_an_unknown_prefix_and_a_faulty_extractor_are_named(project):
    project.fails("extract-features --encoder tinst:x", "tinst", "tints")
    project.fails("extract-features --encoder reader:bars --boxes encoder", "reader:bars", "reader:marks")
    assert "forgetful:" in project.capt("extract-features --encoder forgetful:", code=2).err


@pytest.mark.parametrize("features", [np.ones((2, 3)), np.full((1, 3), np.nan), np.ones((1, 0))])
def test_features_that_do_not_fit_their_boxes_are_refused(features):
    with pytest.raises(InputError, match=r"features\.encoder"):
        regions_of(features, [(0, 0, 1, 1, "")])
