"""The light install, made as the README says."""

import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from PIL import Image

from capt.core.light import LEFT_OUT

ROOT = Path(__file__).parents[2]


def test_it_is_the_same_package_with_fewer_dependencies():
    whole, light = (tomllib.loads((ROOT / f"{at}/pyproject.toml").read_text()) for at in (".", "light"))
    for key in ("name", "version", "requires-python", "scripts"):
        assert light["project"][key] == whole["project"][key]
    folders = {name: f"../{folder}" for name, folder in whole["tool"]["setuptools"]["package-dir"].items()}
    assert light["tool"]["setuptools"] == whole["tool"]["setuptools"] | {"package-dir": folders}
    needs, fewer = (
        {
            each.name.replace("-", "_"): set(each.specifier)
            for each in map(Requirement, of["project"]["dependencies"])
        }
        for of in (whole, light)
    )
    assert needs.keys() - fewer.keys() == LEFT_OUT
    assert all(needs[name] <= fewer[name] for name in fewer)


@pytest.mark.slow
def test_it_scores_and_reads_charts_in_under_500_mb(tmp_path):
    def call(*command, code=0):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == code, done.stderr
        return done

    for part in ("light", "cli", "stages", "artifacts", "core", "recipes"):
        shutil.copytree(ROOT / part, tmp_path / "source" / part, ignore=shutil.ignore_patterns("build"))
    call(sys.executable, "-m", "venv", "venv")
    call("venv/bin/pip", "install", "source/light")
    assert int(call("du", "-sk", "venv").stdout.split()[0]) * 1024 < 500e6
    assert "torch" not in call("venv/bin/pip", "list").stdout

    shutil.copy(ROOT / "docs/sales.png", tmp_path)
    assert "The highest is North, at 41" in call("venv/bin/capt", "caption", "sales.png").stdout
    Image.effect_mandelbrot((300, 300), (-1, -0.5, 0, 0.5), 20).effect_spread(90).save(tmp_path / "photo.png")
    said = call("venv/bin/capt", "caption", "sales.png", "photo.png", "--out", "a.csv", code=1).stderr
    assert "1 ok" in said and "pip install ." in said
    score = ["venv/bin/capt", "score", "a.csv", "--references", "a.csv"]
    assert json.loads(call(*score, "--json").stdout)["metrics"]["ROUGE_L"] == 1
    assert "needs torch" in call(*score, "--metrics", "siglip", code=1).stderr
