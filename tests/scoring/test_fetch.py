import zipfile
from pathlib import Path

from capt.core.metrics.corenlp import CORENLP, RHINO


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
    monkeypatch.setattr("capt.core.text.stanza_parser.fetch_models", lambda folder, package: folder / package)
    assert (
        capt("fetch", "stanza", "--model-dir", "models").out == f"{Path('models/default_fast').absolute()}\n"
    )
