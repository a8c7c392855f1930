import json
import sys

import pytest

from capt.core.errors import InputError
from capt.core.plugins import Registry


@pytest.fixture
def registry():
    return Registry("capt.examples", {"reader": "json:loads", "writer": "json:dumps"})


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Leaves on the path what pip would: a module, and the metadata that names its entry points."""

    def package(name, entry, code="THING = 7", group="capt.examples"):
        (metadata := tmp_path / f"{name}-1.0.dist-info").mkdir()
        (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (metadata / "entry_points.txt").write_text(f"[{group}]\n{entry} = {name}:THING\n")
        (tmp_path / f"{name}.py").write_text(code)
        monkeypatch.syspath_prepend(tmp_path)

    yield package
    for module in tmp_path.glob("*.py"):
        sys.modules.pop(module.stem, None)


def test_a_package_adds_a_name_and_is_imported_only_when_that_is_used(registry, install):
    install("extra", "abacus")
    install("unrelated", "other", group="capt.others")
    assert registry.names() == ["reader", "writer", "abacus"]
    assert registry.load("reader") is json.loads and "extra" not in sys.modules
    assert registry.load("abacus") == 7


def test_an_unknown_name_is_refused_with_the_choices(registry):
    with pytest.raises(InputError, match=r"capt\.examples.*raeder.*reader, writer"):
        registry.load("raeder")


@pytest.mark.parametrize(
    ("code", "cause"), [("import absent_library", "absent_library"), ("OTHER = 1", "THING")]
)
def test_a_plug_in_that_cannot_be_loaded_is_named_and_harms_no_other(registry, install, code, cause):
    install("broken", "mine", code)
    with pytest.raises(InputError, match=rf"mine.*broken.*{cause}"):
        registry.load("mine")
    assert registry.load("writer") is json.dumps


def test_a_package_cannot_take_a_built_in_name(registry, install):
    install("usurper", "reader")
    for _ in range(2):
        with pytest.raises(InputError, match=r"capt.*usurper.*reader"):
            registry.load("reader")


def test_two_packages_with_one_name_are_both_named(registry, install):
    install("alpha", "mine")
    install("omega", "mine")
    with pytest.raises(InputError) as refusal:
        registry.names()
    assert all(name in str(refusal.value) for name in ("alpha", "omega", "mine"))
