import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from command_runner import assert_refusal

from capt.artifacts.features import Features
from capt.artifacts.storage.record import Provenance
from capt.artifacts.storage.shards import ShardSet
from capt.core.errors import Busy, InputError
from capt.core.models.search import BeamSearch
from capt.core.progress import Progress
from capt.core.shard import Shard
from capt.core.text.patterns import PatternParser
from capt.core.vision.extractor import RegionExtractor
from capt.stages.caption_io.caption_file import row_file
from capt.stages.caption_io.caption_job import CaptionJob
from capt.stages.extract_features import extract_features
from capt.stages.extract_features import work as extraction
from capt.stages.parse_triples import parse_triples
from capt.stages.workspace import Workspace

pytestmark = pytest.mark.small_project

OUTPUTS = {
    "extract-features": "features.h5",
    "parse-triples": "triples.json",
    "build-graphs": "graphs.h5",
    "decode --split all --set decode.batch_size=7": "captions-all.json",
}


def in_shards(project, command, order=(2, 0, 1)):
    results = [project.capt(f"{command} --shard {index}/{len(order)}") for index in order]
    assert [bool(result.ran) for result in results] == [False] * (len(order) - 1) + [True]
    return results[-1]


def litter(folder):
    return [p for p in Path(folder).rglob("*") if p.suffix in (".shards", ".lock", ".partial")]


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


def on_call(before_each, owner, method, number, action):
    before_each(owner, method, lambda call: call == number and action())


def terminate():
    os.kill(os.getpid(), signal.SIGTERM)


@pytest.mark.parametrize("text", ["4/4", "-1/4", "0/0", "1", "a/b", "0/1000000", "/4"])
def test_a_shard_that_does_not_exist_is_refused(new, text):
    new.fails(f"extract-features --shard={text}", text)


def test_every_item_is_in_exactly_one_shard():
    shards, names = [Shard(index, 3) for index in range(3)], [f"{n}.jpg" for n in range(300)]
    assert [list(shard.take(range(8), block=2)) for shard in shards] == [[0, 1, 6, 7], [2, 3], [4, 5]]
    owned = [list(filter(shard.owns, names)) for shard in shards]
    assert sorted(name for share in owned for name in share) == sorted(names) and min(map(len, owned)) > 70


def test_shards_in_any_order_give_the_digests_of_one_job(trained):
    trained.capt("decode --split all --set decode.batch_size=7")
    for command, file in OUTPUTS.items():
        digest = trained.facts(file)["digest"]
        (trained.run / file).unlink()
        shutil.rmtree((trained.run / file).with_suffix(".parts"), ignore_errors=True)
        in_shards(trained, command)
        assert trained.facts(file)["digest"] == digest, command
        assert trained.capt(f"{command} --shard 1/3").up_to_date
    assert set(trained.states().values()) == {"fresh"} and not litter(trained.run)
    usage = [json.loads(line) for line in (trained.run / "usage.jsonl").read_text().splitlines()]
    assert [line["shard"] for line in usage[-3:]] == ["2/3", "0/3", "1/3"]


@pytest.mark.parametrize(
    "kind", ["scenes --count 11", pytest.param("charts --count 4", marks=pytest.mark.slow)]
)
def test_shards_draw_the_files_of_one_job(new, kind):
    new.capt(f"synthesize {kind} --out whole")
    in_shards(new, f"synthesize {kind} --out parts")
    assert contents("parts") == contents("whole")


def test_shards_import_the_features_of_one_job(new):
    Path("arrays").mkdir()
    for id in range(29):
        np.save(f"arrays/{id}.npy", np.full((3, 4), id % 20, np.float32))
    new.capt("prepare")
    new.capt(f"extract-features --import arrays --out {new.run}/whole.h5")
    assert in_shards(new, "extract-features --import arrays").warned(": 29")
    assert new.facts("features.h5")["digest"] == new.facts("whole.h5")["digest"]
    assert list(Features(new.run / "features.h5").left_out) == ["29"]


def test_vocabularies_are_chosen_over_all_shards(new):
    # Each of three shards sees most of its own predicate, and "above" is the commonest of all.
    def rewrite(document):
        for number, image in enumerate(document["images"]):
            own = ["below", "left of", "right of"][number % 3]
            image["sentences"] = [{"raw": f"a circle {p} a square"} for p in [own] * 3 + ["above"] * 2]

    new.edit("captions.json", rewrite)
    new.capt("prepare")
    in_shards(new, "parse-triples --set triples.predicates=1")
    assert json.loads((new.run / "triples.json").read_text())["predicates"] == ["above"]


def test_an_incomplete_set_is_refused_until_the_plain_command_does_the_rest(new):
    new.capt("prepare")
    new.capt("parse-triples")
    new.capt("extract-features --shard 1/3")
    assert "0/3, 2/3" in new.capt("status").out
    for command in ("train-mil-detector", "build-graphs", "run"):
        new.fails(command, "features.h5", "0/3, 2/3", "extract-features --shard 0/3")
    assert (result := new.capt("extract-features")).features == (30, 0, 0)
    assert len(result.extractions) == 2 and not litter(new.run)


def test_an_earlier_artifact_is_not_read_while_shards_replace_it(trained):
    trained.capt("decode --beam 2 --shard 0/2")
    assert trained.states()["decode"] == "stale"
    trained.fails("score", "captions.json", "1/2")
    trained.capt("decode --shard 1/2")
    assert trained.facts("captions.json")["settings"]["decode.beam"] == 2


def test_a_shard_of_another_set_is_refused_and_changes_nothing(trained):
    trained.capt("decode --beam 2 --shard 0/2")
    trained.fails("decode --shard 1/3", "1/3", "0/2", "--force")
    trained.fails("decode --beam 4 --shard 1/2", "decode.beam")
    trained.edit(trained.run / "dataset.json", lambda dataset: dataset["images"].reverse())
    trained.fails("decode --shard 1/2", "list of images")
    in_shards(trained, "decode --beam 4 --force")
    assert len(json.loads((trained.run / "captions.json").read_text())) == 3


def test_rows_that_are_damaged_or_of_another_set_are_not_joined(trained):
    trained.capt("decode --beam 1 --shard 0/2 --out other.json")
    trained.capt("decode --beam 2 --shard 0/2")
    shutil.copy("other.json.shards/0-of-2.last.jsonl", trained.run / "captions.json.shards")
    trained.fails("decode --shard 1/2", "0-of-2.last.jsonl", "0/2", code=1)
    assert trained.capt("decode --shard 0/2").ran == ["decode"]


def test_a_part_that_was_lost_before_the_join_is_made_again(new):
    new.capt("prepare")
    new.capt("extract-features --shard 0/2")
    next((new.run / "features.parts").glob("*.h5")).write_text("cut short")
    assert_refusal(new.capt("extract-features --shard 1/2", code=2), "features", "0, 1, 2")
    assert new.capt("extract-features").features == (16, 14, 0)


def test_force_is_needed_to_begin_replacing_features_and_not_to_go_on(trained):
    old = contents(trained.run / "features.parts")
    trained.fails("extract-features --set features.pool=3 --shard 0/2", "--force")
    trained.capt("extract-features --set features.pool=3 --shard 0/2 --force")
    assert {name for name in old if name.endswith(".h5")} < contents(trained.run / "features.parts").keys()
    trained.capt("extract-features --shard 1/2")
    parts = {path.name for path in (trained.run / "features.parts").glob("*.h5")}
    assert parts == Features(trained.run / "features.h5").part_sizes.keys() and not parts & old.keys()


@pytest.mark.slow
def test_forced_shards_redo_fresh_work_once_even_if_it_comes_out_the_same(trained, before_each):
    calls = []
    before_each(RegionExtractor, "__call__", calls.append)
    for _ in range(2):
        assert in_shards(trained, "extract-features --force").features == (30, 0, 0)
    assert len(calls) == 2 * 4 and set(trained.states().values()) == {"fresh"}


@pytest.mark.slow
def test_images_left_out_are_counted_over_the_whole_set(new):
    new.capt("prepare")
    images = sorted(Path("scenes/images").iterdir())
    sound = {image: image.read_bytes() for image in images[:17]}
    for number, image in enumerate(sound):
        image.write_text(f"damaged {number}")
    new.capt("extract-features --shard 0/2")
    assert_refusal(new.capt("extract-features --shard 1/2", code=2), "30", "data.images")
    for image in images[1:17]:
        image.write_bytes(sound[image])
    assert in_shards(new, "extract-features").features == (16, 13, 1)


def test_a_shard_with_other_weights_is_refused_before_any_part_is_there(new, monkeypatch, before_each):
    new.capt("prepare")
    on_call(before_each, RegionExtractor, "__call__", 1, terminate)
    monkeypatch.setattr(extraction, "probe", lambda _: {"encoder": [1.0]})
    new.capt("extract-features --shard 0/2", code=75)
    monkeypatch.setattr(extraction, "probe", lambda _: {"encoder": [2.0]})
    assert_refusal(new.capt("extract-features --shard 1/2", code=2), "weights")


def test_a_shard_that_fails_at_once_leaves_no_set_and_no_setting(trained):
    trained.fails("parse-triples --lexicon nowhere.tsv --set triples.nouns=1 --shard 0/2", "nowhere.tsv")
    assert set(trained.states().values()) == {"fresh"} and not litter(trained.run)


def test_shards_that_finish_together_join_once_and_keep_each_others_notes(new, monkeypatch):
    new.capt("prepare")
    count, save = 4, ShardSet.save
    together = threading.Barrier(count, timeout=60)

    def save_and_wait(self, shard, rows, last=False):
        save(self, shard, rows, last)
        together.wait()

    def work(index):
        workspace = Workspace.open(overrides={keys[index]: 7})
        return extract_features(workspace, shard=Shard(index, count))

    keys = ["xe.epochs", "mil.epochs", "scst.epochs", "decode.beam"]
    monkeypatch.setattr(ShardSet, "save", save_and_wait)
    with ThreadPoolExecutor(count) as pool:
        assert sum(outcome.whole for outcome in pool.map(work, range(count))) == 1
    assert new.facts("features.h5")["images"] == 30 and not litter(new.run)
    assert json.loads((new.run / "run.json").read_text())["overrides"] == dict.fromkeys(keys, 7)
    assert len(json.loads((new.run / "features.parts/images.json").read_text())) == 30
    assert len((new.run / "usage.jsonl").read_text().splitlines()) == 1 + count


def test_nothing_takes_over_from_a_running_shard(new, before_each):
    new.capt("prepare")
    refusals = []

    def intrude():
        for shard in (None, Shard(0, 2), Shard(0, 3)):
            with pytest.raises((Busy, InputError)) as refusal:
                parse_triples(Workspace.open(), shard=shard, force=True)
            refusals.append(str(refusal.value))

    on_call(before_each, PatternParser, "parse", 1, intrude)
    new.capt("parse-triples --shard 0/2")
    assert len(refusals) == 3 and all("0/2" in refusal for refusal in refusals)


def test_one_shards_failure_does_not_undo_the_settings_of_those_that_run(new, before_each):
    new.capt("prepare")

    def parse(call):
        if call == 1:
            assert not parse_triples(Workspace.open(), shard=Shard(1, 2)).whole
            raise InputError("A fault on one node.")

    before_each(PatternParser, "parse", parse)
    new.capt("parse-triples --set triples.predicates=1 --shard 0/2", code=2)
    assert new.capt("parse-triples --shard 0/2").ran == ["parse-triples"]
    assert new.facts("triples.json")["settings"]["triples.predicates"] == 1


def test_a_set_whose_last_shard_died_while_joining_is_joined_by_run(new, before_each):
    new.capt("prepare")
    new.capt("parse-triples --shard 0/2")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("capt.stages.parse_triples.work.write_triples", lambda *_: terminate())
        new.capt("parse-triples --shard 1/2", code=75)
    before_each(PatternParser, "parse", lambda _: pytest.fail("Nothing is left to parse."))
    assert "joined" in new.capt("status").out
    assert new.capt("run parse-triples").ran[-1] == "parse-triples"


@pytest.mark.parametrize("shard", ["", "--shard 0/2"])
def test_a_stopped_decode_searches_no_batch_twice(trained, before_each, shard):
    command, calls = "decode --split all --set decode.batch_size=4", []
    trained.capt(f"{command} --out whole.json")
    before_each(BeamSearch, "__call__", lambda call: calls.append(call) or (call == 2 and terminate()))
    trained.capt(f"{command} {shard}", code=75)
    trained.capt(command)
    assert len(calls) == 8
    assert (trained.run / "captions-all.json").read_text() == Path("whole.json").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "synthesize scenes --count 5 --out more",
        "extract-features --batch-size 4 --out more.h5",
        "parse-triples --out more.json",
        "build-graphs --out more.h5",
        "decode --split all --set decode.batch_size=8 --out more.json",
    ],
)
def test_a_command_that_runs_out_of_time_gets_further_each_time(trained, monkeypatch, command):
    monkeypatch.setattr("capt.stages.parse_triples.work._IMAGES_AT_ONCE", 8)
    for image in sorted(Path("scenes/images").iterdir())[:12] if "extract" in command else []:
        image.write_text(image.name)
    codes = [trained.capt(f"{command} --max-minutes 1e-9", code=None).code for _ in range(5)]
    assert codes[0] == 75 and codes[-1] == 0 and set(codes) == {75, 0}


@pytest.mark.slow
def test_inputs_are_neither_written_nor_locked(trained):
    source, before = trained.run, contents(trained.run) | contents("scenes")
    given = f"--dataset {source}/dataset.json --mil {source}/mil.h5 --run-dir b"
    Path("scenes/images/scene-000009.png").touch()  # which is then hashed again
    folders = [folder for top in (source, Path("scenes")) for folder in top.glob("**/")]
    with ExitStack() as stack:
        for path in source.rglob("*.h5"):  # With its own locking, HDF5 could not open these.
            fcntl.flock(stack.enter_context(path.open("rb")), fcntl.LOCK_EX)
        for folder in folders:
            folder.chmod(0o555)
            stack.callback(folder.chmod, 0o755)
        times = [folder.stat().st_mtime_ns for folder in folders]  # for root, whom no mode stops
        in_shards(trained, f"extract-features {given}")
        in_shards(trained, f"build-graphs --features {source}/features.h5 {given}")
        in_shards(trained, f"decode --model {source}/scst.h5 --run-dir b")
        assert [folder.stat().st_mtime_ns for folder in folders] == times
    assert contents(source) | contents("scenes") == before
    assert Path("b/captions.json").read_text() == (source / "captions.json").read_text()


def test_status_and_run_see_that_given_features_lack_a_changed_image(trained):
    trained.capt(f"run --run-dir b --features {trained.run}/features.h5 --model {trained.run}/scst.h5")
    shutil.copy("scenes/images/scene-000000.png", "scenes/images/scene-000009.png")
    states = trained.states("--run-dir b")
    assert (states["build-graphs"], states["decode"], states["score"]) == ("fresh", "stale", "stale")
    for command in ("decode", "run"):
        trained.fails(f"{command} --run-dir b", "(9)", "extract-features --run-dir /")
    trained.capt("extract-features")
    assert trained.capt("run --run-dir b").ran[:2] == ["build-graphs", "decode"]


def test_extraction_holds_no_captions(new):
    new.capt("prepare")
    new.edit(
        new.run / "dataset.json", lambda d: [image.update(captions=["x" * 50_000]) for image in d["images"]]
    )
    held = []

    class Watching(Progress):
        def note(self, message):
            held.append(tracemalloc.get_traced_memory()[0])

    tracemalloc.start()
    try:
        extract_features(Workspace.open(), progress=Watching())
    finally:
        tracemalloc.stop()
    assert held[0] < 30 * 50_000 / 2


def test_shards_of_caption_have_their_own_files_and_refuse_strangers(tmp_path):
    def begin(shard, beam):
        with row_file(tmp_path / "rows.jsonl", CaptionJob(Provenance({"beam": beam})), False, False, shard):
            pass

    begin(Shard(0, 2), 1)
    with pytest.raises(InputError, match=r"rows-0-of-2\.jsonl.*beam"):
        begin(Shard(1, 2), 2)
    with pytest.raises(InputError, match=r"rows-0-of-2\.jsonl"):
        begin(Shard(1, 3), 1)
    begin(Shard(1, 2), 1)
    assert sorted(path.name for path in tmp_path.glob("*.jsonl")) == [
        "rows-0-of-2.jsonl",
        "rows-1-of-2.jsonl",
    ]


KILLED_IN_ITS_SECOND_PART = """
import os, pathlib, re, signal, sys
from capt.artifacts.storage import parts
from capt.cli.main import main
parts._PART_BYTES, fsync, written = 0, os.fsync, []
def sync(descriptor):
    names = (path.name for path in pathlib.Path("runs").rglob("*.partial"))
    written.extend(name for name in names if re.match(r"[.]\\w+-\\w+[.]h5[.]", name) and name not in written)
    if len(written) == 2:
        os.kill(os.getpid(), signal.SIGKILL)
    fsync(descriptor)
os.fsync = sync
main(sys.argv[1:])
"""


@pytest.mark.slow
def test_a_killed_shard_goes_on_from_its_last_part(new):
    new.capt("prepare")
    new.capt(f"extract-features --out {new.run}/whole.h5")
    command = [sys.executable, "-c", KILLED_IN_ITS_SECOND_PART, "extract-features", "--shard", "0/2"]
    assert subprocess.run(command, check=False).returncode == -signal.SIGKILL
    assert any(path.suffix == ".partial" for path in litter(new.run))
    new.capt("extract-features --shard 1/2")
    assert new.capt("extract-features --shard 0/2").extractions == [8]
    assert new.facts("features.h5")["digest"] == new.facts("whole.h5")["digest"]
    assert not litter(new.run)


@pytest.mark.slow
def test_processes_that_start_together_in_a_new_directory_make_one_dataset(new):
    drawing = "synthesize -c demo --count 40"
    new.capt(f"{drawing} --out whole")
    command = [sys.executable, "-m", "capt.cli", *drawing.split(), "--run-dir", "b"]
    shards = [subprocess.Popen([*command, "--shard", f"{index}/4"]) for index in range(4)]
    assert [shard.wait() for shard in shards] == [0] * 4
    assert contents("whole").items() < contents("b").items() and not litter("b")
