"""Fetching without Maven, from a server of the test's own. The SPICE tests fetch through Maven."""

import hashlib
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from capt.core.errors import CaptError, InputError
from capt.core.metrics import corenlp
from capt.core.metrics.corenlp import fetch_jars, find_jars

ARCHIVE = "stanford-corenlp-full-2015-12-09"
NAMES = [jar.name for jar in corenlp.CORENLP + corenlp.RHINO]


def write_jars(folder, names):
    folder.mkdir(exist_ok=True)
    for name in names:
        with zipfile.ZipFile(folder / name, "w") as jar:
            jar.writestr("name", name)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(corenlp, "cache_folder", lambda: tmp_path / "the cache")
    monkeypatch.setenv("PATH", str(tmp_path))  # no Maven
    return tmp_path / "the cache"


@pytest.fixture
def site(tmp_path, monkeypatch):
    folder = tmp_path / "site"
    write_jars(folder, NAMES)
    with zipfile.ZipFile(folder / f"{ARCHIVE}.zip", "w") as archive:
        for name in NAMES[:2]:
            archive.write(folder / name, f"{ARCHIVE}/{name}")
    sums = {file.name: f"sha256:{hashlib.sha256(file.read_bytes()).hexdigest()}" for file in folder.iterdir()}
    monkeypatch.setattr(corenlp, "CHECKSUMS", sums, raising=False)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        here = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for group in ("CORENLP", "RHINO"):
            jars = [
                replace(jar, address=here + jar.address.split("/")[-1]) for jar in getattr(corenlp, group)
            ]
            monkeypatch.setattr(corenlp, group, jars)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield folder
        server.shutdown()


def test_the_jars_reach_the_cache_and_nothing_else_stays(site, cache):
    assert fetch_jars() == cache
    assert find_jars(None) == [cache / name for name in NAMES]
    assert sorted(path.name for path in cache.iterdir()) == sorted(NAMES)


def test_only_what_is_missing_or_damaged_is_fetched(site, tmp_path):
    mine = tmp_path / "mine"
    write_jars(mine, NAMES)
    (mine / NAMES[2]).write_text("<html>")
    (site / f"{ARCHIVE}.zip").unlink()
    fetch_jars(mine)
    assert find_jars(mine) == [mine / name for name in NAMES]


@pytest.mark.parametrize("served", [f"{ARCHIVE}.zip", NAMES[2]])
def test_an_error_page_is_not_kept_as_a_jar(site, cache, served):
    (site / served).write_text("<html>Please sign in</html>")
    with pytest.raises(CaptError, match="could not be fetched"):
        fetch_jars()
    assert all(zipfile.is_zipfile(path) for path in cache.iterdir())


@pytest.mark.parametrize(("served", "jar"), [(f"{ARCHIVE}.zip", NAMES[0]), (NAMES[2], NAMES[2])])
def test_a_whole_jar_with_another_checksum_is_not_kept(site, cache, served, jar):
    with zipfile.ZipFile(site / served, "a") as archive:
        archive.writestr("Added.class", "")
    with pytest.raises(CaptError, match=f"checksum of {served}"):
        fetch_jars()
    assert not (cache / jar).exists()


def test_what_maven_brings_is_checked_too(cache, tmp_path):
    write_jars(tmp_path / "mirror", NAMES)
    copy = f'/bin/cp "{tmp_path}"/mirror/* "${{5#-DoutputDirectory=}}"'
    (tmp_path / "mvn").write_text(f"#!/bin/sh\n{copy}\n")
    (tmp_path / "mvn").chmod(0o755)
    with pytest.raises(CaptError, match=f"sha256 checksum of {NAMES[0]}"):
        fetch_jars()
    assert not list(cache.iterdir())


def test_every_download_has_a_checksum():
    jars = corenlp.CORENLP + corenlp.RHINO
    assert corenlp.CHECKSUMS.keys() == {*NAMES, *(jar.address.split("/")[-1] for jar in jars)}


def test_a_named_folder_without_corenlp_does_not_fall_back_to_the_cache(cache, tmp_path):
    write_jars(cache, NAMES)
    with pytest.raises(InputError, match=r"stanford-corenlp-3\.6\.0\.jar.*capt fetch spice"):
        find_jars(tmp_path / "elsewhere")


def test_only_a_recent_java_needs_rhino(cache, tmp_path, monkeypatch):
    mine = tmp_path / "mine"
    write_jars(mine, NAMES[:2])
    monkeypatch.setattr(corenlp, "java_version", lambda needed_by: 11)
    assert len(find_jars(mine)) == 2
    monkeypatch.setattr(corenlp, "java_version", lambda needed_by: 17)
    with pytest.raises(InputError, match=r"Rhino.*capt fetch spice"):
        find_jars(mine)
    write_jars(cache, NAMES[2:])
    assert [jar.parent for jar in find_jars(mine)] == [mine, mine, cache, cache]
