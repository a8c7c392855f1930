import json
import shutil
from contextlib import chdir
from functools import cache
from itertools import count
from pathlib import Path

import pytest
from command_runner import assert_refusal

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
LESS_WORK = """[score]
resamples = 200
[report]
examples = 0
"""


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "small_project: `new` and `trained` have two short captions an image and a bare report"
    )


class Project:
    """A user's folder with 30 scenes as Karpathy JSON. Images 8, 18 and 28 are val, and 9, 19 and 29 test."""

    run = Path("runs/tiny")

    def __init__(self, run_capt):
        self.capt = run_capt

    def fails(self, command, *names, code=2):
        """The command ends with one line that has these names, and harms no artifact."""
        before = self.artifacts()
        result = self.capt(command, code)
        assert_refusal(result, *names)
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
        return {each["name"]: each["state"] for each in self.capt(f"status --json {flags}").json["stages"]}

    def facts(self, file):
        return self.capt(f"inspect {self.run / file} --json").json

    def edit(self, file, change):
        document = json.loads(Path(file).read_text())
        change(document)
        Path(file).write_text(json.dumps(document))

    def correct_caption(self, image):
        self.edit(
            "captions.json",
            lambda d: d["images"][image]["sentences"][0].update(raw="a red cross above a cross"),
        )


def _short_captions(scene):
    kinds = [box[4] for box in scene["boxes"]]
    return [f"a {kinds[one]} {relation} a {kinds[other]}" for one, relation, other in scene["relations"][:2]]


def _write_project(small):
    assert main(["synthesize", "scenes", "--count", "30", "--seed", "1", "--out", "scenes"]) == 0
    scenes = json.loads(Path("scenes/dataset.json").read_text())["images"]
    images = [
        {
            "cocoid": s["id"],
            "filename": s["file"],
            "split": s["split"],
            "sentences": [{"raw": c} for c in (_short_captions(s) if small else s["captions"])],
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
    Path("pipeline.toml").write_text(RECIPE + LESS_WORK * small)


@pytest.fixture(scope="session")
def _originals(tmp_path_factory):
    """Each kind of project is made once, when a test first needs it."""

    @cache
    def original(small, trained):
        folder = tmp_path_factory.mktemp("original")
        with chdir(folder):
            if trained:
                shutil.copytree(original(small, False), folder, dirs_exist_ok=True)
                assert main(["run"]) == 0
            else:
                _write_project(small)
        return folder

    return original


@pytest.fixture
def _enter_project(_originals, request, tmp_path, monkeypatch, run_capt):
    def enter(trained):
        small = request.node.get_closest_marker("small_project") is not None
        monkeypatch.chdir(shutil.copytree(_originals(small, trained), tmp_path / "project"))
        return Project(run_capt)

    return enter


@pytest.fixture
def new(_enter_project):
    """The project before anything has run."""
    return _enter_project(trained=False)


@pytest.fixture
def trained(_enter_project, capsys):
    """The project after `capt run`, moved as a whole to another folder."""
    project = _enter_project(trained=True)
    capsys.readouterr()
    return project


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
