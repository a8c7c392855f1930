"""Java's processes, with a shell script in Java's place."""

import fcntl
import subprocess
import sys
import time

import pytest

from capt.core.errors import CaptError, InputError
from capt.core.metrics import Scorer
from capt.core.metrics.java import run_java


@pytest.fixture
def install_java(tmp_path, monkeypatch):
    def install(script):
        (tmp_path / "java").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "java").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=":")

    return install


@pytest.fixture
def stuck_java(tmp_path, install_java):
    """A wrapper whose child hangs while holding a lock. Returns a way to ask whether that child lives."""
    lock = tmp_path / "lock"
    lock.touch()
    hang = f"import fcntl, time; file = open('{lock}'); fcntl.flock(file, fcntl.LOCK_EX); time.sleep(100)"
    install_java(f'"{sys.executable}" -S -c "{hang}" &\nwait')

    def is_running():
        with lock.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    return is_running


def eventually(condition):
    return any(condition() or time.sleep(0.02) for _ in range(1500))


def test_the_time_limit_ends_java_and_its_children(stuck_java):
    with pytest.raises(CaptError, match=r"METEOR was stopped after 1 seconds.*--time-limit"):
        run_java("METEOR", [], time_limit=1)
    assert eventually(lambda: not stuck_java())


def test_java_does_not_outlive_a_killed_capt(stuck_java):
    script = "from capt.core.metrics.java import run_java; run_java('METEOR', [], 100)"
    with subprocess.Popen([sys.executable, "-c", script]) as capt:
        try:
            assert eventually(stuck_java)
        finally:
            capt.kill()
    assert eventually(lambda: not stuck_java())


def test_a_talkative_java_does_not_block(install_java):
    install_java("head -c 1000000 /dev/zero >&2; cat")
    assert run_java("METEOR", [], 60, ["a line"] * 50_000) == "a line\n" * 50_000


def test_a_crash_is_reported_with_its_cause(install_java):
    install_java("echo 'java.lang.OutOfMemoryError: Java heap space' >&2; echo '  at Parser' >&2; exit 1")
    with pytest.raises(CaptError, match=r"METEOR failed.*OutOfMemoryError"):
        Scorer([["a dog"]], ["meteor"]).score(["a dog"])


def test_missing_answers_are_an_error_and_not_a_shift(install_java):
    install_java("echo")
    with pytest.raises(CaptError, match="answered for 0 of 1"):
        Scorer([["a dog"]], ["meteor"]).score(["a dog"])


@pytest.mark.parametrize(
    "asked", [{"metrics": ["meteor"]}, {"metrics": ["spice"]}, {"engine": "pycocoevalcap"}]
)
def test_without_java_the_error_says_what_to_install(asked, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    with pytest.raises(InputError, match=r"needs Java.*apt install"):
        Scorer([["a dog"]], **asked)
