"""capt as users get it: installed outside the checkout, with the demo as its first run."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.slow


def call(*command, cwd=None):
    done = subprocess.run(
        command, cwd=cwd, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": ""}
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def installed(folder, requirement):
    """A new environment. It borrows our libraries, to spare gigabytes, but not our editable install."""
    call(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    python = folder / "venv/bin/python"
    call(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", requirement)
    packages = next((folder / "venv/lib").glob("python*/site-packages"))
    assert {path.name for path in packages.iterdir() if "dist-info" not in path.name} == {"capt"}
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    assert call(python, "-c", "import capt.core; print(capt.core.__file__)", cwd=folder).startswith(
        str(packages)
    )
    return folder / "venv/bin/capt"


def test_from_a_wheel_the_demo_learns_relations_by_weak_supervision(tmp_path):
    call(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", ROOT)
    capt = installed(tmp_path, next((tmp_path / "dist").glob("*.whl")))
    assert "CIDEr" in call(capt, "run", cwd=tmp_path)
    validation = json.loads(call(capt, "inspect", "runs/demo/mil.h5", "--json", cwd=tmp_path))["validation"]
    assert validation["random pair true"] <= 1 / 3 < 0.85 <= validation["top pair true"]
    assert json.loads((tmp_path / "runs/demo/scores.json").read_text())["metrics"]["Bleu_4"] > 0.8
    assert 'class="graph"' in (tmp_path / "runs/demo/report.html").read_text()


def test_from_a_git_url_the_demo_runs(tmp_path):
    capt = installed(tmp_path, f"git+{ROOT.as_uri()}")
    assert "CIDEr" in call(capt, "run", "--set", "synthesize.count=100", cwd=tmp_path)
