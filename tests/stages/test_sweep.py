import errno
import itertools
import json
import os
import re
import signal
import statistics
import weakref
from contextlib import ExitStack
from pathlib import Path

import pytest

from capt.artifacts.storage.files import file_lock
from capt.core.metrics import Scorer
from capt.core.training.captioning import CrossEntropy
from capt.core.training.loop import Trainer
from capt.stages.sweep import running
from capt.stages.sweep.plan import parse_axis

pytestmark = pytest.mark.small_project

SWEEP = Path("runs/sweep")
PLAIN = "--set model.graph=false --set model.tags=none --set scst.epochs=0"
BRIEF = f"{PLAIN} --set xe.epochs=1"
ROWS = """
seeds = [0, 1]
[set]
score.resamples = 200
model = {graph = false, tags = "none"}
[rows.XE]
scst.epochs = 0
[rows."XE + RL"]
[rows.Greedy]
scst.epochs = 0
decode.beam = 1
seeds = [1]
"""


def read(path):
    return json.loads(Path(path).read_text())


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def digest(project, model):
    return project.capt(f"inspect {model} --json").json["digest"]


def test_cells_share_what_they_have_in_common_and_equal_runs_of_their_own(new, monkeypatch):
    Path("sweep.toml").write_text(ROWS)
    rising = itertools.count()  # so that SCST gives another model than it began with
    monkeypatch.setattr("capt.stages.trained.captioning.cider_d", lambda *_: float(next(rising)))
    first = new.capt("sweep sweep.toml")
    assert [first.ran.count(stage) for stage in ("train-xe", "train-scst", "decode")] == [2, 2, 5]
    assert first.extractions == [30]
    assert set(new.states(f"--run-dir {SWEEP}/XE-+-RL/seed-1").values()) == {"fresh"}

    new.capt("run --run-dir alone --seed 1 --set model.graph=false --set model.tags=none")
    assert digest(new, SWEEP / "XE-+-RL/seed-1/scst.h5") == digest(new, "alone/scst.h5")
    assert digest(new, SWEEP / "XE-+-RL/seed-0/scst.h5") != digest(new, "alone/scst.h5")

    table = read(SWEEP / "table.json")
    xe, tuned, greedy = table["rows"]
    assert [row["baseline"] for row in table["rows"]] == [None, "XE", "XE"]
    assert (greedy["seeds"], greedy["settings"]) == ([1], {"decode.beam": 1, "scst.epochs": 0})
    scores = [read(SWEEP / f"XE/seed-{seed}/scores.json")["metrics"]["ROUGE_L"] for seed in (0, 1)]
    assert xe["metrics"]["ROUGE_L"] == pytest.approx(
        {"scores": pytest.approx(scores), "mean": statistics.mean(scores), "spread": statistics.stdev(scores)}
    )
    assert f"{100 * statistics.mean(scores):.2f} ± {100 * statistics.stdev(scores):.2f}" in first.out
    rouge = tuned["metrics"]["ROUGE_L"]
    assert rouge["difference"]["delta"] == pytest.approx(rouge["mean"] - statistics.mean(scores))
    assert table["settings"]["data.captions"] == "captions.json"
    assert str(Path.cwd()) not in json.dumps(table)

    before = contents(SWEEP)
    monkeypatch.setattr(Scorer, "score", None)
    again = new.capt("sweep sweep.toml")
    assert again.up_to_date and (again.out, contents(SWEEP)) == (first.out, before)
    assert new.capt("sweep sweep.toml --table --json").json == table
    markdown = new.capt("sweep sweep.toml --table --format markdown --columns bleu-[12],cider").out
    assert markdown.startswith("| Row | Seeds | BLEU-1 | BLEU-2 | CIDEr |")
    new.fails("sweep sweep.toml --table --columns METEOR", "METEOR", "CIDEr")


def test_a_finished_run_gives_all_its_work_and_is_never_changed(trained):
    before = contents(trained.run)
    result = trained.capt(f"sweep --grid decode.beam=3,1 --reuse {trained.run}")
    assert not [stage for stage in result.ran if stage.startswith(("train", "parse"))]
    assert result.ran.count("decode") == 1
    assert result.extractions == [] and result.graphs_built == [0, 0]
    cell = SWEEP / "decode.beam=1/seed-0"
    for file in ("mil.h5", "mil.names.state.h5", "xe.h5", "xe.state.h5", "scst.h5"):
        assert (cell / file).samefile(trained.run / file)
    assert (cell / "logs/xe.jsonl").read_text() == (trained.run / "logs/xe.jsonl").read_text()

    trained.capt(f"run --run-dir {cell} --set xe.epochs=1 --set features.pool=1 --force")
    assert contents(trained.run) == before


def test_with_one_seed_the_interval_is_that_of_compare(trained):
    # The ids 9, 19 and 29 are resampled in their order as text.
    trained.edit("captions.json", lambda file: file["images"].sort(key=lambda image: str(image["cocoid"])))
    flags = f"--reuse {trained.run} --set score.confidence=0.5 --set score.resamples=200"
    table = trained.capt(f"sweep --grid decode.length_penalty=0,5 {flags} --json").json
    captions = " ".join(f"{SWEEP}/decode.length_penalty={n}/seed-0/captions.json" for n in (0.0, 5.0))
    alike = "--references captions.json --confidence 0.5 --resamples 200"
    expected = trained.capt(f"compare {captions} {alike} --json").json["systems"][0]["metrics"]["ROUGE_L"]
    del expected["score"]
    assert expected["low"] < expected["high"]
    assert table["rows"][1]["metrics"]["ROUGE_L"]["difference"] == pytest.approx(expected)


def test_more_epochs_go_on_from_the_row_with_fewer(new):
    result = new.capt(f"sweep --grid xe.epochs=1,2 {PLAIN}")
    assert result.epochs("xe") == [1, 2]
    new.capt(f"run --run-dir alone {PLAIN}")
    assert digest(new, SWEEP / "xe.epochs=2/seed-0/xe.h5") == digest(new, "alone/xe.h5")


def test_other_test_images_retrain_nothing_and_are_paired_only_among_themselves(new):
    recipe = Path("pipeline.toml").read_text()
    scenes = '[synthesize]\nkind = "scenes"\n' + recipe[recipe.index("[features]") :]
    Path("pipeline.toml").write_text(scenes)
    Path("sweep.toml").write_text(
        "[rows.three]\nsynthesize = {count = 22, val = 3, test = 3}\n"
        "[rows.five]\nsynthesize = {count = 24, val = 3, test = 5}\n"
    )
    result = new.capt(f"sweep sweep.toml --grid decode.beam=3,1 {BRIEF}")
    assert [result.ran.count(stage) for stage in ("synthesize", "train-xe")] == [2, 1]
    assert (2, 22, 0) in result.all_features
    assert {row["name"]: row["baseline"] for row in read(SWEEP / "table.json")["rows"]} == {
        "three, decode.beam=3": None,
        "three, decode.beam=1": None,
        "five, decode.beam=3": None,
        "five, decode.beam=1": "five, decode.beam=3",
    }
    assert "paired" in result.out

    SWEEP.rename("moved")
    assert set(new.states("--run-dir moved/five,decode.beam=1/seed-0").values()) == {"fresh"}


@pytest.mark.slow
def test_swapped_colours_draw_and_extract_only_the_test_charts(new):
    Path("sweep.toml").write_text(
        'recipe = "figcap-grid"\n[set]\nsynthesize = {count = 7, val = 2, test = 2}\nxe.epochs = 1\n'
        'features = {encoder = "pixels", encoder_size = 32, grid = 4}\nmodel.max_length = 10\n'
    )
    result = new.capt("sweep sweep.toml --grid synthesize.swapped=false,true")
    assert result.ran.count("train-xe") == 1 and (2, 5, 0) in result.all_features
    pictures = SWEEP.rglob("*.png")
    assert len({file.stat().st_ino for file in pictures}) == 9
    assert "Claims true" in result.out and "Claims chance" in result.out and "less" not in result.out
    assert "Claims_chance_less" in read(SWEEP / "table.json")["rows"][0]["metrics"]


def test_a_stopped_sweep_goes_on(new, before_each):
    before_each(CrossEntropy, "measure", lambda call: call == 10 and os.kill(os.getpid(), signal.SIGTERM))
    new.capt(f"sweep --seeds 0,1,2 {PLAIN}", code=75)
    partial = new.capt(f"sweep --seeds 0,1,2 {PLAIN} --table")
    assert "1 of 3" in partial.out and "pipeline/seed-1, pipeline/seed-2" in partial.out
    result = new.capt(f"sweep --seeds 0,1,2 {PLAIN}")
    assert result.ran.count("train-xe") == 2 and result.resumed_after[0] == 2


def test_a_failing_cell_loses_no_other_and_is_neither_repeated_nor_kept_in_memory(new, monkeypatch):
    trainers, alive, train = [], [], Trainer.train

    def watched(trainer):
        alive.extend(earlier() for earlier in trainers if earlier())
        trainers.append(weakref.ref(trainer))
        return train(trainer)

    monkeypatch.setattr(Trainer, "train", watched)
    command = f"sweep --grid xe.learning_rate=1e30,0.02,0.01 --grid decode.beam=1,3 {BRIEF}"
    result = new.fails(command, "2 cells", "NaN", code=1)
    assert (len(trainers), alive) == (3, [])
    table = read(SWEEP / "table.json")
    assert (len(table["rows"]), len(table["unfinished"])) == (4, 2)
    assert [row["baseline"] for row in table["rows"]] == [None] * 4
    assert "xe.learning_rate=0.02, decode.beam=3" in result.out


def test_replacing_a_checkpoint_needs_force_and_keeps_the_previous_one(new):
    command, cell = f"sweep --grid decode.beam=1,3 {BRIEF}", SWEEP / "decode.beam=3/seed-0"
    new.capt(command)
    before, model = contents(SWEEP), (cell / "xe.h5").read_bytes()
    new.fails(f"{command} --set model.width=8", "model.width", "--force", "1 more")
    assert re.search("train-xe.*--force", new.capt(f"{command} --set model.width=8 --dry-run").out)
    assert contents(SWEEP) == before
    assert new.capt(f"{command} --set model.width=8 --force").ran.count("train-xe") == 1
    assert (cell / "xe.previous.h5").read_bytes() == model != (cell / "xe.h5").read_bytes()
    new.fails(command, "model.width")  # The cells do not remember it against the sweep.


def test_processes_share_a_sweep(trained, monkeypatch):
    command = f"sweep --grid decode.beam=1,2,3 --reuse {trained.run}"
    assert "[1/1] decode.beam=2" in trained.capt(f"{command} --only decode.beam=2/seed-*").err
    waits = []
    with ExitStack() as other_process, file_lock(SWEEP / "decode.beam=1/seed-0", "capt sweep"):
        other_process.enter_context(file_lock(SWEEP / "shared", "capt sweep"))
        monkeypatch.setattr(running, "_name_of_work", lambda *_: "shared")
        monkeypatch.setattr(running.time, "sleep", lambda _: waits.append(other_process.close()))
        result = trained.capt(command)
    assert result.ran.count("decode") == 0 and waits
    assert read(SWEEP / "table.json")["unfinished"] == [{"row": "decode.beam=1", "seed": 0}]


def test_files_are_copied_with_a_warning_where_they_cannot_be_linked(trained, monkeypatch):
    def across_disks(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr(os, "link", across_disks)
    result = trained.capt(f"sweep --seeds 0 --reuse {trained.run}")
    assert "train-xe" not in result.ran and result.warned("copied")


def test_a_damaged_artifact_of_another_run_is_not_taken(trained):
    (trained.run / "scst.h5").write_bytes((trained.run / "scst.h5").read_bytes()[:500])
    result = trained.capt(f"sweep --seeds 0 --reuse {trained.run}")
    assert "train-scst" in result.ran and "train-xe" not in result.ran


@pytest.mark.parametrize(
    ("flags", "file", "named"),
    [
        ("", "", "--grid"),
        ("--grid decode.beem=1,3", "", "decode.beam"),
        ("--grid decode.beam=1,0", "", "decode.beam"),
        ("--grid decode.beam", "", "--grid decode.beam"),
        ("--grid model.attention=[],[labels]", "", "--grid model.attention=[],[labels]"),
        ("--seeds 0 --columns CIDEr,Blue_4", "", "Blue_4"),
        ("--seeds 0 --metrics bleu", "columns = ['CIDEr']", "CIDEr"),
        ("--seeds 0 --dry-run --json", "", "--dry-run"),
        ("--grid decode.beam=1,1", "", "decode.beam=1"),
        ("--grid decode.beam=1 --grid decode.beam=2", "", "--grid"),
        ("--grid decode.beam=1,2 --set decode.beam=3", "", "decode.beam"),
        ("--grid seed=1,2", "", "--seeds"),
        ("--grid precision=float32,bfloat16", "", "precision"),
        ("--grid score.seed=1,2", "", "score"),
        ("--seeds 0,x", "", "--seeds"),
        ("--seeds 0,0", "", "seeds"),
        ("--seeds 0 --set seed=1", "", "seeds"),
        ("--seeds 0 --reuse scenes/images", "", "scenes/images"),
        ("--seeds 0 --out sweep.toml", "", "sweep.toml"),
        ("--only b", "[rows.a]", '"a"'),
        ("", "baseline = 'b'\n[rows.a]", "baseline b"),
        ("", "[rows.a]\n[rows.b]\nxe.epoch = 3", "row b"),
        ("", "[rows.'a b']\n[rows.'A/b']", "A/b"),
        ("", "[row.a]", "rows"),
        ("", "[[rows]]\nname = 'a'", "rows"),
        ("", "[grid]\ndecode.beam = 3", "grid.decode.beam"),
        ("", "[rows.a", "TOML"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(new, flags, file, named):
    Path("sweep.toml").write_text(file)
    new.fails(f"sweep sweep.toml {flags}", named)
    assert not Path("runs").exists()


def test_a_dry_run_writes_nothing_and_no_name_leaves_the_sweeps_folder(new):
    Path("sweep.toml").write_text(f"[rows.'../../up']\n[rows.'{'é' * 300}']")
    cells = [line.split()[0] for line in new.capt("sweep sweep.toml --dry-run").out.splitlines()]
    assert cells[0] == "up/seed-0" and len(cells[1].encode()) < 128
    assert not Path("runs").exists()


def test_a_grids_values_may_hold_commas():
    assert parse_axis('k=[],["a"], ["a","b"],"c,d",e') == ("k", [[], ["a"], ["a", "b"], "c,d", "e"])
