import ast
import subprocess
import sys
from collections import defaultdict
from functools import cache
from itertools import chain
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = ["cli", "stages", "artifacts", "core"]


@cache
def nodes(layer):
    """The imports, classes and calls of a layer, each with its file."""
    trees = {path.relative_to(ROOT): ast.parse(path.read_text()) for path in (ROOT / layer).rglob("*.py")}
    kinds = (ast.Import, ast.ImportFrom, ast.ClassDef, ast.Call)
    return [
        (path, node) for path in sorted(trees) for node in ast.walk(trees[path]) if isinstance(node, kinds)
    ]


def imports(layer):
    """The layer or the library that each import starts from."""
    for path, node in nodes(layer):
        if isinstance(node, ast.Import):
            yield from ((path, alias.name.partition(".")[0]) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = path.parts[: len(path.parts) - node.level] if node.level else ()
            yield path, [*base, *(node.module or node.names[0].name).split(".")][0]


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_imports_run_one_way_and_only_the_command_line_draws(layer):
    forbidden = {
        *LAYERS[: LAYERS.index(layer)],
        "capt",
        "typer",
        "rich",
        *(["h5py"] if layer == "core" else []),
    }
    found = list(imports(layer))
    assert "core" in {name for _, name in found}
    assert [(path, name) for path, name in found if name in forbidden] == []


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_only_the_command_line_prints_or_exits(layer):
    called = [(path, node.func) for path, node in nodes(layer) if isinstance(node, ast.Call)]
    names = [(path, getattr(function, "id", getattr(function, "attr", ""))) for path, function in called]
    assert [(path, name) for path, name in names if name in ("print", "exit", "SystemExit")] == []


def test_no_class_name_is_defined_twice():
    places = defaultdict(list)
    for path, node in chain.from_iterable(map(nodes, LAYERS)):
        if isinstance(node, ast.ClassDef) and node.col_offset == 0:  # A nested one has its owner's name too.
            places[node.name].append(str(path))
    assert "Workspace" in places
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}


WITHOUT_TORCH = """
import sys
from capt.cli.main import main
for command in ("--help", "status", "score --force", "run"):
    assert main(command.split()) == 0 and "torch" not in sys.modules, command

from PIL import Image
from capt.stages.read_charts import ChartCaptioner
Image.new("RGB", (90, 90)).save("blank.png")
assert [row.status for row in ChartCaptioner().caption("blank.png")] == ["no_chart"]
assert "torch" not in sys.modules
"""


@pytest.mark.small_project
def test_help_status_score_an_idle_run_and_the_chart_reader_import_no_torch(trained):
    done = subprocess.run([sys.executable, "-c", WITHOUT_TORCH], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
