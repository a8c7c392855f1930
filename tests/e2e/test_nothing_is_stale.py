"""What is called fresh is fresh, wherever the project goes, and what does not count makes nothing stale."""

import json
import os
import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from capt.artifacts.storage.hashes import hash_files
from capt.artifacts.storage.relocation import relocated
from capt.stages.settings.recorded import setting_differences

pytestmark = pytest.mark.small_project

OWN = "--captions captions.json --images scenes/images"


def test_a_copied_project_is_fresh_and_reads_its_own_files(trained, tmp_path):
    trained.capt(f"prepare {OWN}")
    with chdir(shutil.copytree(".", tmp_path / "deeper/copy")):
        assert set(trained.states("--run-dir runs/tiny").values()) == {"fresh"}
        trained.correct_caption(9)
        assert trained.states("--run-dir runs/tiny")["prepare"] == "stale"
        Path("pipeline.toml").write_text(Path("pipeline.toml").read_text() + "[decode]\nbeam = 2")
        assert trained.states("--run-dir runs/tiny")["decode"] == "stale"
        shutil.copy("scenes/images/scene-000000.png", "scenes/images/scene-000019.png")
        assert trained.states("--run-dir runs/tiny")["extract-features"] == "stale"
    assert set(trained.states("--run-dir runs/tiny").values()) == {"fresh"}


def test_a_run_directory_that_is_moved_alone_still_finds_its_data(trained, tmp_path):
    trained.capt(f"prepare --force {OWN}")
    moved = shutil.move(trained.run, tmp_path / "archive/of/tiny")
    assert set(trained.states(f"--run-dir {moved}").values()) == {"fresh"}


def test_a_file_replaced_by_one_of_its_size_and_time_is_seen(tmp_path):
    one, other = tmp_path / "one", tmp_path / "other"
    for file in (one, other):
        file.write_text(file.name[:3])
        os.utime(file, (1, 1))
    before = hash_files({"one": one, "other": other}, tmp_path / "cache")
    other.replace(one)
    assert hash_files({"one": one}, tmp_path / "cache")["one"] == before["other"] != before["one"]


def test_edited_references_are_not_scored_as_they_were(trained):
    old = trained.capt("score --json").out
    trained.correct_caption(9)
    for command in ("score", "report", "score runs/tiny/captions.json"):
        trained.fails(command, "data.captions", "capt prepare")
    assert trained.capt("train-xe").up_to_date  # which reads no test caption
    trained.capt("prepare")
    assert trained.capt("score --json").json["signature"] != json.loads(old)["signature"]


def test_a_stage_is_not_up_to_date_while_status_says_stale(trained):
    Path("pipeline.toml").write_text(Path("pipeline.toml").read_text() + "[decode]\nbeam = 2")
    for command in ("score", "report"):
        result = trained.capt(command)
        assert "stale" in result.err and "decode.beam" in result.err and not result.up_to_date


def test_a_setting_that_a_record_lacks_is_its_default():
    assert setting_differences({"seed": 1}, {"seed": 1, "model.dropout": 0.5}) == []
    (difference,) = setting_differences({}, {"model.dropout": 0.1})
    assert re.search(r"model\.dropout.*0\.5.*0\.1", difference)


def test_a_setting_that_the_model_does_not_use_makes_nothing_stale(trained):
    trained.capt("train-xe --no-graph --tags none --epochs 1 --force")
    flags = (
        "--set model.residual=true --set model.convolution=false --set xe.gamma=0.9 --set model.blind=true"
    )
    assert trained.states(flags)["train-xe"] == "fresh"
    assert re.search(r"xe\.gamma.*tags", trained.capt(f"train-xe {flags}").err)
    assert trained.states("--set model.dropout=0.1")["train-xe"] == "stale"


def test_file_times_do_not_choose_the_model(trained):
    trained.capt("train-xe --seed 4 --epochs 1 --force")
    os.utime(trained.run / "xe.h5", (1, 1))
    assert trained.capt("decode").decoded_with[0] == "runs/tiny/xe.h5"


def test_a_run_that_is_given_as_the_model_brings_its_search(trained):
    trained.capt("decode --beam 5")
    assert trained.capt("run decode --model runs/tiny --run-dir b").decoded_with[1] == 5
    assert trained.capt("run decode --run-dir b --beam 2").decoded_with[1] == 2


def test_the_shell_loop_passes_over_the_stages_that_a_recipe_does_not_use(new):
    new.capt("prepare --set model.graph=false --set model.tags=none --set scst.epochs=0")
    for stage in ("synthesize", "parse-triples", "train-mil-detector", "build-graphs", "train-scst"):
        assert new.capt(stage).unused
    assert {path.name for path in new.run.glob("[a-z]*")} == {"dataset.json", "run.json", "usage.jsonl"}


def test_suggested_commands_run_as_printed(new):
    Path("pipeline.toml").rename("my recipe.toml")
    command = ["train-xe", "-c", "my recipe.toml", "--run-dir", "my run", "--no-graph", "--tags", "none"]
    for stage in ("prepare", "extract-features"):
        suggested = shlex.split(re.search("`capt (.*?)`", new.capt(command, code=2).err)[1])
        assert new.capt(suggested).ran == [stage]
    assert new.capt(command).ran == ["train-xe"] and not Path("runs").exists()


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("score r.json --out a.json --out b.json", "--out"),
        ("decode --beam 2 --set decode.beam=3", "decode.beam"),
        ("parse-triples --parser patterns --model-dir models", "--model-dir"),
        ("parse-triples --text pipeline.toml --model-dir nowhere", "nowhere"),
        ("score r.json --references a.json --features f.h5", "files.features"),
        ("score --name mine", "--name"),
    ],
)
def test_no_flag_is_ignored(new, command, named):
    new.fails(command, named)


def test_a_run_that_was_moved_within_its_project_goes_along_with_a_copy(trained, tmp_path):
    trained.capt(f"prepare {OWN}")
    trained.run.rename("best")
    trained.capt("score --run-dir best")
    with chdir(shutil.copytree(".", tmp_path / "copy")):
        assert f"data.captions={Path.cwd()}/captions.json" in trained.capt("status --run-dir best").out


def test_shared_data_do_not_show_that_a_project_has_moved():
    pictures, captions = Path(__file__).parent, Path(__file__).parent / "project/captions.csv"
    found = relocated([pictures, captions], pictures / "project/runs/a", pictures / "archive/runs/a")
    assert found == {pictures: pictures, captions: captions}


def test_a_project_whose_runs_lie_behind_a_link_can_be_moved(new, tmp_path):
    (tmp_path / "scratch").mkdir()
    Path("runs").symlink_to(tmp_path / "scratch")
    new.capt(f"prepare {OWN}")
    os.chdir(Path.cwd().rename(tmp_path / "moved"))
    assert f"data.captions={Path.cwd()}/captions.json" in new.capt("status").out


def test_captions_of_a_picture_that_was_replaced_are_not_scored(trained):
    shutil.copy("scenes/images/scene-000000.png", "scenes/images/scene-000009.png")
    for _ in range(2):
        trained.fails("score", "captions.json", "capt run")
        trained.capt("extract-features")


def test_a_setting_of_a_stage_whose_result_is_given_gets_a_note(trained):
    said = trained.capt("status --run-dir b --model runs/tiny --set xe.epochs=4").err
    assert re.search(r"xe\.epochs.*model", said)
