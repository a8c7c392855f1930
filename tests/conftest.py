import gc
import os
from pathlib import Path

import pytest

pytest_plugins = ["command_runner", "project", "tiny_models", "user"]


@pytest.fixture(scope="module", autouse=True)
def _quick_collections():
    """Or every search for cycles, such as a sweep's after each cell, goes through torch and pytest."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _no_downloads(request, monkeypatch, tmp_path_factory):
    """A quick test must not pass only because this machine has a model in its cache, or a network."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(
            "huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path_factory.getbasetemp() / "hub")
        )
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and the small stanza model. CI must have it."""
    folder = Path(os.environ.get("CAPT_TEST_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        reason = f"no test data in {folder}: set CAPT_TEST_DATA"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return folder
