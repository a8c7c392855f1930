import json
import shutil
from contextlib import chdir
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest

from capt.artifacts.run_file import read_run_file
from capt.cli.main import main

RECIPE = """
name = "tiny"
[data]
captions = "captions.json"
images = "scenes/images"
boxes = "instances.json"
[features]
boxes = "dataset"
encoder = "pixels"
encoder_size = 32
pool = 2
map_size = 2
[triples]
parser = "patterns"
[mil]
epochs = 1
name_epochs = 1
width = 8
[graphs]
edges = 2
[model]
width = 16
bottom_width = 8
embedding_width = 8
attention_width = 8
min_count = 1
[xe]
epochs = 2
batch_size = 8
learning_rate = 0.02
scheduled_sampling = 0.2
[scst]
epochs = 1
samples = 2
"""


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def ran(self):
        return [line.partition(":")[0] for line in self.err.splitlines() if ": wrote " in line]


class Project:
    """A user's folder with 30 scenes as Karpathy JSON. Images 8, 18 and 28 are val, and 9, 19 and 29 test."""

    run = Path("runs/tiny")

    def __init__(self, capsys):
        self._capsys = capsys

    def capt(self, command, code=0):
        self._capsys.readouterr()
        result = Result(main(command.split()), *self._capsys.readouterr())
        assert result.code == code, result.err
        return result

    def fails(self, command, *phrases, code=2):
        """The command ends with one line that has these phrases, and harms no artifact."""
        before = self.artifacts()
        result = self.capt(command, code)
        last = result.err.splitlines()[-1]
        assert last.startswith("error: ") and all(phrase in last for phrase in phrases), last
        assert "Traceback" not in result.err
        assert before.items() <= self.artifacts().items()
        return result

    def artifacts(self):
        files = [path for path in self.run.rglob("*") if path.suffix in (".h5", ".json")]
        kept = {str(f): f.read_bytes() for f in files if f.name != "images.json" and f.name[0] != "."}
        return {
            name: read_run_file(Path(name).parent) if name.endswith("run.json") else data
            for name, data in kept.items()
        }

    def states(self, flags=""):
        rows = self.capt(f"status {flags}").out.partition("\n\n")[2].splitlines()
        return {row.split()[0]: row.split()[1] for row in rows}

    def facts(self, file):
        return json.loads(self.capt(f"inspect {self.run / file} --json").out)

    def edit(self, file, change):
        document = json.loads(Path(file).read_text())
        change(document)
        Path(file).write_text(json.dumps(document))

    def correct_caption(self, image):
        self.edit(
            "captions.json",
            lambda d: d["images"][image]["sentences"][0].update(raw="a red cross above a cross"),
        )


@pytest.fixture(scope="session")
def _folders(tmp_path_factory):
    new, trained = tmp_path_factory.mktemp("new"), tmp_path_factory.mktemp("trained") / "project"
    with chdir(new):
        assert main(["synthesize", "scenes", "--count", "30", "--seed", "1", "--out", "scenes"]) == 0
        scenes = json.loads(Path("scenes/dataset.json").read_text())["images"]
        images = [
            {
                "cocoid": s["id"],
                "filename": s["file"],
                "split": s["split"],
                "sentences": [{"raw": c} for c in s["captions"]],
            }
            for s in scenes
        ]
        kinds = sorted({box[4] for scene in scenes for box in scene["boxes"]})
        instances = {
            "images": [{"id": scene["id"], "width": 1, "height": 1} for scene in scenes],
            "categories": [{"id": id, "name": name} for id, name in enumerate(kinds)],
            "annotations": [
                {
                    "image_id": scene["id"],
                    "category_id": kinds.index(kind),
                    "bbox": [x, y, right - x, bottom - y],
                }
                for scene in scenes
                for x, y, right, bottom, kind in scene["boxes"]
            ],
        }
        Path("captions.json").write_text(json.dumps({"images": images}))
        Path("instances.json").write_text(json.dumps(instances))
        Path("pipeline.toml").write_text(RECIPE)
    shutil.copytree(new, trained)
    with chdir(trained):
        assert main(["run"]) == 0
    return new, trained


@pytest.fixture
def new(_folders, tmp_path, monkeypatch, capsys):
    """The project before anything has run."""
    monkeypatch.chdir(shutil.copytree(_folders[0], tmp_path / "project"))
    return Project(capsys)


@pytest.fixture
def trained(_folders, tmp_path, monkeypatch, capsys):
    """The project after `capt run`, moved as a whole to another folder."""
    monkeypatch.chdir(shutil.copytree(_folders[1], tmp_path / "project"))
    return Project(capsys)


@pytest.fixture
def before_each(monkeypatch):
    """Has every call of a method first call `action` with its number."""

    def hook(owner, method, action):
        original, calls = getattr(owner, method), count(1)

        def hooked(*arguments):
            action(next(calls))
            return original(*arguments)

        monkeypatch.setattr(owner, method, hooked)

    return hook
