"""A disk that is really full, inputs that are really read-only, and readers beside a writer."""

import ctypes
import json
import multiprocessing
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from command_runner import assert_refusal

from capt.artifacts.checkpoints import open_captioner, read_state
from capt.artifacts.features import Features
from capt.artifacts.storage import files, hdf5, parts
from capt.artifacts.storage.lease import Lease, LockLost
from capt.artifacts.storage.record import Format, Provenance
from capt.artifacts.training_log import LinesWriter, read_rows
from capt.core.errors import CaptError
from capt.core.training.captioning import CrossEntropy
from capt.stages.extract_features import extract_features
from capt.stages.parse_triples import parse_triples
from capt.stages.runner import run
from capt.stages.workspace import Workspace

pytestmark = pytest.mark.small_project

FORMAT = Format("capt.test", 1, "run")
NEW_MOUNT_NAMESPACE = 0x20000


def mount(*arguments):
    subprocess.run(["mount", *map(str, arguments)], check=True, capture_output=True)


@pytest.fixture
def with_mounts():
    """Runs a function in a thread that has a mount namespace of its own, which ends with the thread."""

    def inside(function):
        if not hasattr(libc := ctypes.CDLL(None), "unshare") or libc.unshare(NEW_MOUNT_NAMESPACE):
            pytest.skip("needs the right to mount, as under `unshare -r`")
        mount("--make-rprivate", "/")
        function()

    with ThreadPoolExecutor(1) as pool:
        yield lambda function: pool.submit(inside, function).result()


def move_to_a_small_disk(folder):
    folder.rename(aside := folder.with_name("aside"))
    folder.mkdir()
    mount("-t", "tmpfs", "-o", "size=4m", "small", folder)
    shutil.copytree(aside, folder, dirs_exist_ok=True)


def fill(folder, but=0):
    """Another user's file takes all the room but so many bytes."""
    with (folder / "ballast").open("ab") as ballast:
        if room := max(shutil.disk_usage(folder).free - but, 0):
            os.posix_fallocate(ballast.fileno(), 0, ballast.tell() + room)


@contextmanager
def full_during(pattern, run_dir, share):
    """From the first save of such a file, there is room for only this share of it."""
    original, filled = hdf5.write, []

    def write(path, format, provenance, about, arrays, **options):
        if re.fullmatch(pattern, path.name) and not filled:
            filled.append(fill(run_dir, but=int(share * sum(array.nbytes for array in arrays.values()))))
        return original(path, format, provenance, about, arrays, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hdf5, "write", write)
        yield
    (run_dir / "ballast").unlink()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "pattern", "named"),
    [
        ("train-xe --epochs 3", r"xe\.state\.h5", "xe.state.h5"),
        ("train-xe --learning-rate 0.01 --force", r"xe\.state\.h5", "xe.state.h5"),
        ("train-xe --epochs 3", r"xe\.h5", "xe.h5"),
        ("train-scst --learning-rate 0.01 --force", r"scst\.h5", "scst.h5"),
        ("extract-features --set features.pool=9 --force", r"\w+-\w+\.h5", "features.parts"),
    ],
)
def test_a_disk_that_fills_in_a_save_leaves_the_last_checkpoint(
    trained, with_mounts, command, pattern, named
):
    def saved():
        return {f.name: f.read_bytes() for f in trained.run.rglob("*.h5") if re.fullmatch(pattern, f.name)}

    def test():
        move_to_a_small_disk(trained.run)
        before = saved()
        with full_during(pattern, trained.run, share=0.7):
            last = trained.capt(command, code=1).err.splitlines()[-1]
        assert named in last and "No space left on device" in last
        assert saved() == before and not list(trained.run.rglob(".*.partial"))
        assert read_state(trained.run / "xe.state.h5").weights
        assert open_captioner(trained.run / "xe.h5").weights()
        assert trained.capt(command).ran
        assert all(map(json.loads, (trained.run / "usage.jsonl").read_text().splitlines()))

    with_mounts(test)


def test_hdf5_survives_a_disk_that_fills_at_any_page_of_a_file(tmp_path, with_mounts):
    disk, arrays = tmp_path / "disk", {f"group/{n}": np.arange(700 * n) for n in range(6)}

    def test():
        disk.mkdir()
        move_to_a_small_disk(disk)
        hdf5.write(path := disk / "file.h5", FORMAT, Provenance(), "old", arrays)
        for room in range(0, path.stat().st_size - 8192, 4096):
            fill(disk, but=room)
            with pytest.raises(CaptError, match=r"file\.h5 .*No space left"), files.file_lock(path, "me"):
                hdf5.write(path, FORMAT, Provenance(), "new", arrays, keep_previous=True)
            (disk / "ballast").unlink()
            assert list(disk.iterdir()) == [path] and hdf5.read(path, FORMAT).about == "old"

    with_mounts(test)


@pytest.mark.slow
def test_a_log_that_meets_a_full_disk_is_given_up_and_training_goes_on(trained, with_mounts, before_each):
    def test():
        move_to_a_small_disk(logs := trained.run / "logs")
        before_each(LinesWriter, "add", lambda call: call == 2 and fill(logs))
        result = trained.capt("train-xe --epochs 3 --set xe.batch_size=1 --force")
        assert result.ran and result.warned("xe.jsonl", "No space left")
        steps = [row["step"] for row in read_rows(logs / "xe.jsonl") if row["kind"] == "step"]
        assert steps[1:] and steps == list(range(1, len(steps) + 1))

    with_mounts(test)


def test_what_a_dead_writer_has_filled_the_disk_with_makes_room_for_the_next(tmp_path, with_mounts):
    def test():
        (disk := tmp_path / "disk").mkdir()
        move_to_a_small_disk(disk)
        (desk := disk / ".file.lock/desk").mkdir(parents=True)
        fill(desk)
        with files.file_lock(disk / "file", "me"):
            files.write_text(disk / "file", "whole")
        assert (disk / "file").read_text() == "whole"

    with_mounts(test)


@pytest.mark.slow
def test_every_stage_reads_from_a_read_only_mount(trained, with_mounts):
    source = trained.run

    def test():
        Path("scenes/images/scene-000009.png").touch()  # which is then hashed again
        for folder in (source, "scenes"):
            mount("--bind", "-o", "ro", folder, folder)
        assert set(trained.states().values()) == {"fresh"}
        assert trained.capt("run decode").ran == []
        assert "Read-only file system" in trained.capt("train-xe --force", code=1).err
        trained.capt(f"run --run-dir b --dataset {source}/dataset.json --features {source}/features.h5")
        trained.capt(f"run --run-dir c --model {source}/scst.h5")
        trained.capt(f"score {source}/captions.json --references {source}/dataset.json")
        captions = {Path(run, "captions.json").read_text() for run in (source, "b", "c")}
        assert len(captions) == 1

    with_mounts(test)


def test_readers_see_one_whole_version_while_a_writer_replaces_it(tmp_path):
    forks, path = multiprocessing.get_context("fork"), tmp_path / "model.h5"
    seen = forks.Array("i", [-1] * 4, lock=False)

    def write(version):
        with files.file_lock(path, "me"):
            arrays = {"weights": np.full(5000 + version, version)}
            hdf5.write(path, FORMAT, Provenance(), version, arrays, keep_previous=True)

    def read(reader):
        while seen[reader] < 10:
            _, version, arrays = hdf5.read(path, FORMAT)
            assert version >= seen[reader] and set(arrays["weights"]) == {version}
            seen[reader] = version

    write(0)
    readers = [forks.Process(target=read, args=(reader,), daemon=True) for reader in range(4)]
    for reader in readers:
        reader.start()
    for version in range(1, 11):
        while min(seen) < version - 1 and all(reader.is_alive() for reader in readers):
            readers[0].join(0.002)
        write(version)
    assert [reader.join() or reader.exitcode for reader in readers] == [0] * 4


def test_a_model_replaced_after_its_card_was_read_gives_no_weights(trained):
    model = open_captioner(trained.run / "xe.h5")
    trained.capt("train-xe --force --epochs 1 --seed 5")
    with pytest.raises(CaptError, match=r"xe\.h5.*replaced"):
        model.weights()


def test_a_reader_of_features_that_have_been_replaced_is_told_so(trained):
    reader = Features(trained.run / "features.h5")
    reader["0"]
    trained.capt("extract-features --set features.pool=3 --force")
    with pytest.raises(CaptError, match=r"features\.h5.*replaced"):
        reader["1"]


def oust(folder):
    for lock in list(Path(folder).glob(".*.lock")):
        shutil.rmtree(lock)


def test_a_trainer_that_has_lost_its_lock_saves_nothing(trained, before_each):
    before = (trained.run / "xe.state.h5").read_bytes()
    before_each(CrossEntropy, "measure", lambda _: oust(trained.run))
    assert_refusal(trained.capt("train-xe --epochs 3", code=1), "lock", "runs/tiny/xe.h5")
    assert (trained.run / "xe.state.h5").read_bytes() == before


def test_an_extraction_ousted_after_its_index_removes_no_part(trained, monkeypatch):
    write, theirs = hdf5.write, trained.run / "features.parts/next-holders.h5"

    def write_and_stand_still(path, *arguments, **options):
        record = write(path, *arguments, **options)
        if path.name == "features.h5":
            oust(trained.run)
            theirs.touch()
        return record

    monkeypatch.setattr(parts.hdf5, "write", write_and_stand_still)
    with pytest.raises(LockLost):
        extract_features(Workspace.open(), force=True)
    assert theirs.exists()


def test_a_stage_that_waited_for_the_lock_does_not_redo_the_holders_work(new, before_each):
    run(Workspace.open(), until="prepare")
    before_each(Lease, "take", lambda call: call == 1 and parse_triples(Workspace.open()))
    assert not parse_triples(Workspace.open()).ran
