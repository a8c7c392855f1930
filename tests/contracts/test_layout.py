import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = ["cli", "stages", "artifacts", "core"]


def nodes(layer):
    for path in sorted((ROOT / layer).rglob("*.py")):
        yield from ((path.relative_to(ROOT), node) for node in ast.walk(ast.parse(path.read_text())))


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
    calls = [(path, ast.unparse(node.func)) for path, node in nodes(layer) if isinstance(node, ast.Call)]
    assert [call for call in calls if call[1] in ("print", "exit", "sys.exit", "SystemExit")] == []
