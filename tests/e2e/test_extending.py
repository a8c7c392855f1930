"""The examples of docs/extending.md, written to their files and used as the page says."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

from capt.core.errors import InputError
from capt.stages.decode import decode
from capt.stages.pipeline import artifacts
from capt.stages.workspace import Workspace

ROOT = Path(__file__).parents[2]
SESSION = """
import sys
from capt.cli.main import main
for command in sys.argv[1:]:
    assert main(command.split()) == 0, command
    print(end="\\0")
"""


def write_examples(folder, under):
    page = (ROOT / "docs/extending.md").read_text()
    for name, code in re.findall(rf"```\w+\n# ({under}/\S+)\n(.*?)```", page, re.DOTALL):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(code)


def outputs(site, *commands):
    """What each command prints, in a process that finds packages in `site` first."""
    path = os.pathsep.join([str(site), os.environ.get("PYTHONPATH", "")])
    done = subprocess.run(
        [sys.executable, "-c", SESSION, *commands],
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split("\0")[:-1]


def read(path):
    return json.loads(Path(path).read_text())


@pytest.mark.slow
def test_an_installed_package_adds_to_every_command(new, tmp_path):
    write_examples(tmp_path, "example")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path / "site"]
    subprocess.run([*pip, tmp_path / "example"], check=True)
    rows = [
        [image["filename"], *(s["raw"].upper() for s in image["sentences"])]
        for image in read("captions.json")["images"]
    ]
    Path("mine.arrows").write_text("\n".join(" -> ".join(row) for row in rows))
    Path("pipeline.toml").write_text(
        """
        data = { captions = "mine.arrows", images = "scenes/images", held_out = 0.2 }
        features = { boxes = "grid", grid = 2, encoder = "tints:2" }
        model = { family = "gru", state_width = 16 }
        xe = { epochs = 2, learning_rate = 0.02 }
        scst = { epochs = 1, samples = 2, rewards = { brevity = 100.0 } }
        score = { metrics = ["cider", "colour"], resamples = 20 }
        """
    )
    *_, captioned, scored, swept, status = outputs(
        tmp_path / "site",
        "run --run-dir run",
        "export --run-dir run --out model.h5",
        "caption scenes/images --model model.h5 --json",
        "score run/captions.json --references mine.arrows --images scenes/images --metrics colour --json",
        "sweep --grid model.state_width=8,16 --reuse run --json",
        "status --run-dir run --json",
    )
    decoded = {result["image_id"]: result["caption"] for result in read("run/captions.json")}
    by_export = {Path(row["image"]).name: row["caption"] for row in map(json.loads, captioned.splitlines())}
    assert decoded and decoded.items() <= by_export.items() and all(map(str.isupper, decoded.values()))
    steps = [
        row
        for row in map(json.loads, Path("run/logs/scst.jsonl").read_text().splitlines())
        if row["kind"] == "step"
    ]
    assert steps[0]["training"]["reward"] < 0  # CIDEr alone is never negative.
    assert json.loads(scored)["metrics"] == {"Colour": read("run/scores.json")["metrics"]["Colour"]}
    assert (
        "colour:1" in read("run/scores.json")["signature"] and "Colour" in Path("run/report.html").read_text()
    )
    assert [list(row["metrics"]) for row in json.loads(swept)["rows"]] == [["CIDEr", "Colour"]] * 2
    assert {stage["state"] for stage in json.loads(status)["stages"]} == {"fresh"}


def test_a_stage_is_one_package_and_one_line(trained, tmp_path):
    source = tmp_path / "site/capt"
    for layer in ("cli", "stages", "artifacts", "core", "recipes"):
        shutil.copytree(ROOT / layer, source / layer)
    write_examples(source, "stages")
    listing = source / "stages/pipeline.py"
    listing.write_text(
        listing.read_text().replace(
            '    "score",\n', '    "score",\n    "count-words",\n    "pool-regions",\n'
        )
    )
    helped, _, status, _, inspected, *_ = outputs(
        source.parent,
        "--help",
        "run",
        "status --set words.top=1 --json",
        "count-words --top 1",
        "inspect runs/tiny/words.json --json",
        "init --out all.toml",
        "submit --dry-run --no-check --beam 2",
        *(f"pool-regions --shard {index}/2 --out sharded.h5" for index in range(2)),
    )
    assert "Count the words" in helped and "[words]" in Path("all.toml").read_text()
    assert [stage["name"] for stage in json.loads(status)["stages"] if stage["state"] != "fresh"] == [
        "count-words"
    ]
    words = [word for result in read("runs/tiny/captions.json") for word in result["caption"].split()]
    assert list(read("runs/tiny/words.json")["words"].values()) == [max(map(words.count, words))]
    assert json.loads(inspected)["settings"] == {"words.top": 1}
    assert list(trained.run.rglob("*count-words*"))
    with h5py.File(trained.run / "means.h5") as whole, h5py.File("sharded.h5") as sharded:
        assert len(whole["means"]) == 24 and whole.attrs["digest"] == sharded.attrs["digest"]


def test_an_artifact_with_no_check_of_its_own_is_refused_while_it_is_stale(trained):
    scores = artifacts()["scores"]
    scores.check(Workspace.open(), decode)
    with pytest.raises(InputError, match="capt run score"):
        scores.check(Workspace.open(overrides={"decode.beam": 2}), decode)
