"""Real processes, on hosts that differ in name and clock. No outcome depends on how fast they run."""

import errno
import json
import math
import multiprocessing
import os
import signal
import socket
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from capt.artifacts.storage import lease
from capt.artifacts.storage.files import atomic, discard, file_lock, in_turn, write_text
from capt.artifacts.storage.guard import previous
from capt.artifacts.storage.lease import LockLost
from capt.core.errors import Busy, CaptError

FORKS = multiprocessing.get_context("fork")
DAY = 86_400


@pytest.fixture
def file(tmp_path, monkeypatch):
    """Nobody runs out of patience unless the test says so."""
    monkeypatch.setattr(lease, "BEAT_SECONDS", 0.01)
    monkeypatch.setattr(lease, "LEASE_SECONDS", 600)
    monkeypatch.setattr(lease, "WATCH_SECONDS", 600)
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    return tmp_path / "model.h5"


@pytest.fixture
def impatient(file, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 0)
    monkeypatch.setattr(lease, "WATCH_SECONDS", 0.02)


@pytest.fixture
def never_waits(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("It waited."))


@contextmanager
def process(work, host=None, **environment):
    """Its exit code is 0, or 3 if it was ousted. `work` is given a function that says that it is ready."""
    heard, said = FORKS.Pipe(duplex=False)

    def run():
        os.environ.update(environment)
        if host:
            socket.gethostname = lambda: host
        try:
            work(lambda: said.send(None))
        except LockLost:
            os._exit(3)

    child = FORKS.Process(target=run)
    child.start()
    said.close()
    try:
        heard.recv()
        yield child
    finally:
        child.kill()
        child.join()


def holding(file):
    def work(ready):
        with file_lock(file, "capt train-xe"), atomic(file) as temporary:
            temporary.write_text("half")
            ready()
            signal.pause()

    return work


def died_holding(file, host=None, **environment):
    with process(holding(file), host, **environment):
        pass


def take_and_write(file):
    with file_lock(file, "me"):
        write_text(file, "mine")
    assert file.read_text() == "mine" and list(file.parent.iterdir()) == [file]


def card(file):
    (found,) = file.parent.glob(".*.lock/*/holder")
    return found


@pytest.mark.parametrize("host", [None, "node7"])
def test_a_second_writer_is_refused_with_the_holders_name(file, host):
    with process(holding(file), host, SLURM_JOB_ID="41") as holder, pytest.raises(Busy) as refusal:
        take_and_write(file)
    name = f"capt train-xe (process {holder.pid} on {host or socket.gethostname()}, job 41 of "
    assert name in str(refusal.value) and not file.exists()


@pytest.mark.parametrize("skew", [-DAY, DAY])
def test_a_live_holder_keeps_its_lock_whatever_the_clocks_say(file, monkeypatch, skew):
    now = time.time
    with process(holding(file), "node7"), pytest.raises(Busy):
        monkeypatch.setattr(time, "time", lambda: now() + skew)
        take_and_write(file)


@pytest.mark.parametrize("skew", [-DAY, 0, DAY])
def test_a_dead_nodes_lock_and_half_written_file_clear_themselves(file, impatient, skew):
    died_holding(file, "node7")
    os.utime(card(file), (time.time() + skew,) * 2)
    take_and_write(file)


def test_whoever_waits_for_a_silent_holder_is_told_why(file, impatient, monkeypatch):
    died_holding(file, "node7")
    monkeypatch.setattr(lease, "WATCH_SECONDS", math.inf)
    with pytest.warns(match="on node7.*no sign of life"), pytest.MonkeyPatch.context() as patch:
        warn = lease.warnings.warn
        patch.setattr(lease.warnings, "warn", lambda *a, **k: (warn(*a, **k), card(file).unlink()))
        take_and_write(file)


@pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs Linux's /proc")
class TestKnownDead:
    def test_a_killed_process_of_this_node(self, file, never_waits):
        died_holding(file)
        take_and_write(file)

    def test_one_whose_parent_has_not_asked_after_it(self, file, never_waits):
        with process(holding(file)) as holder:
            holder.kill()
            os.waitid(os.P_PID, holder.pid, os.WEXITED | os.WNOWAIT)
            take_and_write(file)

    def test_one_whose_number_another_process_has_now(self, file, never_waits):
        died_holding(file)
        card(file).write_text(json.dumps(json.loads(card(file).read_text()) | {"process": 1, "birth": "-1"}))
        take_and_write(file)

    def test_but_not_a_number_in_another_container(self, file):
        with process(holding(file)), pytest.raises(Busy):
            elsewhere = {"process": 2**22 + 1, "kernel": "another"}
            card(file).write_text(json.dumps(json.loads(card(file).read_text()) | elsewhere))
            take_and_write(file)


def test_a_requeued_job_takes_its_own_old_lock_at_once(file, monkeypatch, never_waits):
    died_holding(file, "node7", SLURM_JOB_ID="41", SLURM_RESTART_COUNT="0")
    monkeypatch.setenv("SLURM_JOB_ID", "41")
    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    take_and_write(file)


@pytest.mark.parametrize(("job", "restarts"), [("41", "1"), ("42", "2")])
def test_but_not_that_of_its_other_tasks_or_of_another_job(file, monkeypatch, job, restarts):
    with process(holding(file), "node7", SLURM_JOB_ID="41", SLURM_RESTART_COUNT="1"), pytest.raises(Busy):
        monkeypatch.setenv("SLURM_JOB_ID", job)
        monkeypatch.setenv("SLURM_RESTART_COUNT", restarts)
        take_and_write(file)


@pytest.mark.parametrize("host", [None, "node7"])
@pytest.mark.parametrize("pause", ["before writing", "in the rename", "in the removal", "after writing"])
def test_a_holder_that_wakes_after_its_lease_changes_nothing_and_fails(file, impatient, host, pause):
    """In the rename it has passed every check of its own, so only the file system can stop it."""

    def work(ready):
        def stand_still(at):
            if at == pause:
                os.kill(os.getpid(), signal.SIGSTOP)

        with file_lock(file, "sleeper"):
            ready()
            replace, rename = Path.replace, Path.rename
            Path.replace = lambda *paths: stand_still("in the rename") or replace(*paths)
            Path.rename = lambda *paths: stand_still("in the removal") or rename(*paths)
            stand_still("before writing")
            if pause == "in the removal":
                discard(file)
            else:
                write_text(file, "the sleeper's")
            stand_still("after writing")

    with process(work, host) as sleeper:
        os.waitid(os.P_PID, sleeper.pid, os.WSTOPPED)
        with file_lock(file, "me"):
            write_text(file, "mine")
            os.kill(sleeper.pid, signal.SIGCONT)
            sleeper.join()
    assert (sleeper.exitcode, file.read_text(), list(file.parent.iterdir())) == (3, "mine", [file])


@pytest.mark.parametrize("lease_seconds", [600, 0])
def test_no_change_is_lost_among_many_hosts_even_if_they_oust_the_living(file, monkeypatch, lease_seconds):
    """With no lease at all the lock keeps nobody out, and the fence alone must keep the count right."""
    monkeypatch.setattr(lease, "LEASE_SECONDS", lease_seconds)
    monkeypatch.setattr(lease, "WATCH_SECONDS", lease_seconds)
    monkeypatch.setattr(lease, "BEAT_SECONDS", 600)
    file.write_text("")

    def work(ready):
        ready()
        for turn in range(10):
            line, done = f"{os.getpid()}-{turn}\n", False
            while not done:
                try:
                    with in_turn(file):
                        text = file.read_text()
                        time.sleep(0.002)
                        write_text(file, text if line in text else text + line)
                    done = True
                except CaptError:
                    if lease_seconds:
                        raise
                    time.sleep(os.urandom(1)[0] / 2000)

    with ExitStack() as stack:
        children = [stack.enter_context(process(work, f"node{number}")) for number in range(4)]
        assert [child.join() or child.exitcode for child in children] == [0] * 4
    assert len(set(file.read_text().split())) == 40


def test_the_loss_of_an_outer_lock_stops_writes_under_an_inner_one(file):
    with pytest.raises(LockLost, match=r"model\.h5"), file_lock(file, "me"):
        card(file).unlink()
        with file_lock(other := file.with_name("run.json"), "me"):
            write_text(other, "mine")
    assert list(file.parent.iterdir()) == []


def test_a_rename_whose_reply_was_lost_still_takes_the_lock(file, monkeypatch, never_waits):
    rename = Path.rename
    monkeypatch.setattr(Path, "rename", lambda *paths: rename(*paths) and rename(*paths))
    take_and_write(file)


@pytest.mark.parametrize("litter", ["", "/.DS_Store", "/desk/holder", "/desk/.half.partial"])
def test_a_damaged_lock_is_cleared(file, impatient, litter):
    path = file.parent / f".model.h5.lock{litter}"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    take_and_write(file)


def test_colleagues_who_may_write_in_the_folder_may_clear_the_lock(file):
    file.parent.chmod(0o775)
    with file_lock(file, "me"):
        assert [folder.stat().st_mode & 0o070 for folder in card(file).parents[:2]] == [0o070] * 2


def test_two_writers_with_one_process_number_have_their_own_temporary_files(file):
    with atomic(file) as first, atomic(file) as second:
        first.write_text("first")
        second.write_text("second")
    assert file.read_text() == "first"


@pytest.mark.parametrize("hard_links", [True, False])
def test_a_file_that_is_kept_as_the_previous_is_never_absent(file, monkeypatch, hard_links):
    def refuse(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    file.write_text("old")
    replace, seen = Path.replace, []
    monkeypatch.setattr(Path, "replace", lambda *paths: replace(*paths) and seen.append(file.read_text()))
    if not hard_links:
        monkeypatch.setattr(os, "link", refuse)
    write_text(file, "new", keep_previous=True)
    assert seen == ["old", "new"] and previous(file).read_text() == "old"


def test_a_folder_that_no_rename_can_reach_is_written_all_the_same(file, monkeypatch):
    def within_a_folder(source, target):
        if source.parent != target.parent:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        os.replace(source, target)  # noqa: PTH105

    monkeypatch.setattr(Path, "replace", within_a_folder)
    take_and_write(file)
