import zipfile
from pathlib import Path

import pytest
from huggingface_hub import is_offline_mode

from capt.core.metrics.corenlp import CORENLP, RHINO
from capt.core.vision.hub import NotLoaded, cache_first


def test_spice_is_not_fetched_again_into_a_folder_that_has_it(capt):
    Path("jars").mkdir()
    for jar in CORENLP + RHINO:
        zipfile.ZipFile(Path("jars", jar.name), "w").close()
    said = capt("fetch", "spice", "--corenlp-dir", "jars")
    assert (said.code, said.out, said.err) == (0, f"{Path('jars').absolute()}\n", "")


def test_a_failure_of_maven_is_reported_and_leaves_nothing(capt, tmp_path, monkeypatch):
    Path("mvn").write_text("#!/bin/sh\necho '[ERROR] Could not transfer artifact'\nexit 1\n")
    Path("mvn").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    said = capt("fetch", "spice", "--corenlp-dir", "jars")
    assert said.code == 1 and "Could not transfer artifact" in said.err
    assert not list(Path("jars").iterdir())


def test_stanza_is_fetched_to_the_folder_named(capt, monkeypatch):
    monkeypatch.setattr("capt.core.text.stanza_models.fetch_models", lambda folder, package: folder / package)
    assert (
        capt("fetch", "stanza", "--model-dir", "models").out == f"{Path('models/default_fast').absolute()}\n"
    )


@pytest.fixture
def downloaded(monkeypatch, tmp_path):
    """The names of what was downloaded, on a machine that starts with nothing. All downloads are mocks."""
    names = []

    def load(name, size):
        if name not in names:
            if is_offline_mode():
                raise NotLoaded(f"{name} is not here.")
            names.append(name)

    def into_folder(name):
        return lambda *_: names.append(name) or tmp_path

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(tmp_path))
    monkeypatch.setattr("capt.core.metrics.corenlp.cache_folder", lambda: tmp_path)
    monkeypatch.setattr("torch.hub.get_dir", lambda: str(tmp_path))
    monkeypatch.setattr("capt.core.vision.encoders.load_encoder", cache_first(load))
    monkeypatch.setattr("capt.core.vision.detectors.load_detr", cache_first(load))
    monkeypatch.setattr("capt.core.vision.detectors.load_faster_rcnn", into_folder("faster-rcnn"))
    monkeypatch.setattr("capt.core.text.stanza_models.fetch_models", into_folder("stanza"))
    monkeypatch.setattr("capt.core.metrics.corenlp.fetch_jars", into_folder("spice"))
    return names


DETR, DINO = "facebook/detr-resnet-50", "transformers:facebook/dinov2-small"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", []),
        ("-c photos", [DETR, DINO, "stanza"]),
        ("-c photos --set model.graph=false --set model.tags=none", [DETR, DINO]),
        ("-c photos --set files.features=theirs.h5 --set score.metrics=spice", ["stanza", "spice"]),
        (
            "-c photos --set features.boxes=faster-rcnn --set features.encoder=detector",
            ["faster-rcnn", "stanza"],
        ),
        ("-c figcap-grid", ["resnet50.a1_in1k"]),
        ("-c figcap-d", []),
    ],
)
def test_a_pipeline_gets_what_its_stages_use_and_no_more(capt, downloaded, flags, expected):
    said = capt("fetch", *flags.split())
    assert (said.code, downloaded) == (0, expected)
    assert "can run offline" in said.err


def test_a_model_that_cannot_be_read_is_not_said_to_need_nothing(capt, downloaded):
    said = capt("fetch", "--model", "absent.h5")
    assert said.code == 2 and "absent.h5" in said.err


def test_what_is_here_is_not_fetched_again(capt, downloaded, shared):
    flags = ["-c", "photos", "--model-dir", shared / "models/stanza-en-small"]
    assert capt("fetch", *flags).err.count("Fetching") == 2
    assert "Fetching" not in capt("fetch", *flags).err
    assert downloaded == [DETR, DINO]


def test_doctor_downloads_nothing_and_is_content_after_fetch(capt, downloaded):
    before = capt("doctor", "-c", "figcap-grid")
    assert (before.code, downloaded) == (1, [])
    assert "no whole copy of resnet50.a1_in1k" in before.out and "Fix: Run `capt fetch`" in before.out
    capt("fetch", "-c", "figcap-grid")
    assert capt("doctor", "-c", "figcap-grid").code == 0
