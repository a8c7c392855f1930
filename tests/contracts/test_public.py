"""What the release's docs showed is still there. `released.json` lists its flags and settings."""

import inspect
import json
import re
from dataclasses import fields
from pathlib import Path
from pkgutil import resolve_name

import pytest

from capt.core import errors
from capt.stages.caption import CaptionModel, Decoding
from capt.stages.decode import decode
from capt.stages.runner import run, status
from capt.stages.settings.configuration import Recipe, resolve
from capt.stages.workspace import Workspace

pytestmark = pytest.mark.small_project

RELEASED = json.loads(Path(__file__).with_name("released.json").read_text())
SALES = Path(__file__).parents[2] / "docs/sales.png"

SHARDED = ["synthesize", "extract_features", "parse_triples", "build_graphs", "decode"]
UNSHARDED = ["prepare", "train_mil_detector", "train_xe", "train_scst", "score", "report", "export"]
# Those before the star may be given by position. Those with "=" may be left out.
PARAMETERS = {
    **{f"stages.{name}:{name}": "workspace * out= force= shard= progress=" for name in SHARDED},
    **{f"stages.{name}:{name}": "workspace * out= force= progress=" for name in UNSHARDED},
    "stages.workspace:Workspace.open": "config= run_dir= overrides= * once= forget= progress=",
    "stages.runner:run": "workspace until= * force= progress=",
    "stages.runner:status": "workspace until=",
    "stages.fetch:fetch": "workspace * progress=",
    "stages.evaluation:evaluate": "results references settings= * progress=",
    "stages.compare:compare": "results references settings= * progress=",
    "stages.caption:CaptionModel.open": "models= * overrides= progress=",
    "stages.caption:CaptionModel.caption": "self images decoding=",
    "stages.caption:Decoding": "n_best= samples= temperature= top_p=",
    "stages.read_charts:ChartCaptioner": "max_chars= workers=",
    "stages.read_charts:ChartCaptioner.caption": "self images",
    "stages.route_pictures:PictureCaptioner": "max_chars= * overrides= decoding= progress=",
    "stages.route_pictures:PictureCaptioner.caption": "self images",
    "core.progress:Progress.note": "self message",
    "core.progress:Progress.warn": "self message",
    "core.progress:Progress.task": "self title total unit done=",
    "core.shard:Shard": "index count",
    "core.metrics:Scorer": "references metrics= * corpus= engine=",
    "core.metrics:Scorer.score": "self captions",
    "core.metrics:Scores": "measures",
    "core.metrics:intervals": "scores resamples= seed= confidence=",
    "core.metrics:differences": "baseline systems resamples= seed= confidence=",
    "core.metrics:CiderReward": "references",
    "core.metrics:CiderReward.score": "self images captions",
    "core.metrics:BleuReward": "references",
    "core.metrics:BleuReward.score": "self images captions",
    "core.metrics:fact_scores": "captions charts",
    "core.metrics:fact_rewards": "captions charts",
    "core.charts.chart:Chart": "type series",
    "core.charts.chart:Series": "label values",
    "core.charts.facts:true_facts": "chart",
    "core.charts.facts:clear_facts": "chart",
    "core.charts.parser:parse": "caption labels",
}


def assert_has(document, keys):
    assert set(keys.split()) - set(document) == set()


@pytest.mark.parametrize("name", PARAMETERS)
def test_a_documented_name_imports_from_where_it_was_shown_and_takes_its_parameters(name):
    signature = inspect.signature(resolve_name(f"capt.{name}"))
    by_position, _, by_name = (part.split() for part in PARAMETERS[name].partition("*"))
    every = [each.rstrip("=") for each in by_position + by_name]
    assert list(signature.parameters)[: len(by_position)] == every[: len(by_position)]
    signature.bind(*by_position, **dict.fromkeys(every[len(by_position) :]))
    signature.bind(*[each for each in by_position if not each.endswith("=")])


def test_the_errors_keep_their_exit_codes():
    codes = {"CaptError": 1, "InputError": 2, "Busy": 1, "StoppedEarly": 75}
    assert {name: getattr(errors, name).exit_code for name in codes} == codes
    assert all(issubclass(getattr(errors, name), errors.CaptError) for name in codes)


def test_what_the_functions_return_keeps_its_attributes(trained):
    workspace = Workspace.open("pipeline.toml", trained.run, {"decode.beam": 2})
    assert [outcome.stage for outcome in run(workspace, until="train-xe")][-1] == "train-xe"
    assert [each.state for each in status(workspace)][-3:] == ["fresh", "stale", "stale"]
    outcome = decode(workspace)
    assert (outcome.path, outcome.ran, outcome.whole) == (trained.run / "captions.json", True, True)
    assert outcome.summary

    model = CaptionModel.open(trained.run, overrides={"decode.beam": 5, "device": "cpu"})
    (row,) = model.caption(["scenes/images/scene-000009.png"], Decoding(n_best=3))
    assert_has([field.name for field in fields(row)], CAPTION_ROW)


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_a_command_keeps_every_flag(run_capt, monkeypatch, command):
    monkeypatch.setattr("typer.rich_utils.MAX_WIDTH", 200)  # so that no flag is cut short
    # A flag stands at the start of its line. One in the middle is only mentioned.
    lines = re.findall(r"^\W*?((?:--?[a-z][\w-]* +)+)", run_capt(f"{command} --help").out, re.MULTILINE)
    assert_has(" ".join(lines).split(), RELEASED["flags"][command])


def test_every_setting_is_accepted_with_its_old_default_and_each_of_its_choices():
    for key, values in RELEASED["settings"].items():
        for value in values:
            section, _, name = key.rpartition(".")
            settings = resolve(Recipe("empty", ""), {"features.encoder": "pixels", key: value})
            assert getattr(getattr(settings, section) if section else settings, name) == value, key


RECORD = "format version settings inputs digest"
CAPTION_ROW = "image status caption reason log_probability words tags graph alternatives model"


def test_the_json_of_a_run_keeps_its_keys(trained):
    told = trained.capt("status --json").json
    assert_has(told, "run recipe overrides stages jobs")
    assert_has(told["stages"][0], "name state reasons needs_force")
    for file, keys in {
        "dataset.json": "root images",
        "triples.json": "predicates nouns lexicon images",
        "captions.record.json": "",
        "scores.json": "metrics images signature",
    }.items():
        assert_has(json.loads((trained.run / file).read_text()), f"{RECORD} {keys}")
    assert_has(json.loads((trained.run / "captions.json").read_text())[0], "image_id caption")
    then = Path(__file__).parents[1] / "compatibility/7a2f90c/photographs/run/scores.json"
    assert_has(trained.capt("score --json").json, " ".join(json.loads(then.read_text())))


def test_the_json_of_doctor_keeps_its_keys(new):
    told = json.loads(new.capt("doctor --json", code=None).out)
    assert_has(told, "ready checks")
    assert_has(told["checks"][0], "name state detail fix")


def test_the_json_of_a_comparison_and_of_a_sweep_keeps_its_keys(trained):
    both = f"{trained.run}/captions.json " * 2
    compared = trained.capt(f"compare {both} --resamples 9 --json").json
    assert_has(compared, "baseline baseline_metrics images signature systems")
    assert_has(compared["systems"][0], "results metrics")
    assert_has(compared["systems"][0]["metrics"]["CIDEr"], "score delta low high p")

    flags = f"--grid decode.beam=3,1 --reuse {trained.run}"
    table = trained.capt(f"sweep {flags} --json").json
    assert_has(table, "recipe settings baseline bootstrap rows unfinished")
    assert_has(row := table["rows"][1], "name folder settings seeds images signature baseline metrics")
    assert_has(row["metrics"]["CIDEr"], "mean spread scores difference")
    assert_has(row["metrics"]["CIDEr"]["difference"], "delta low high p")


def test_the_json_of_a_models_caption_keeps_its_keys(trained):
    row = trained.capt(f"caption scenes/images/scene-000009.png --model {trained.run} --n-best 2 --json").json
    assert_has(row, CAPTION_ROW)
    assert_has(row["alternatives"][0], "caption log_probability")
    assert_has(row["graph"]["objects"][0], "name box")
    assert_has(row["graph"]["edges"][0], "subject object predicate probability")


def test_the_json_of_a_chart_that_is_read_keeps_its_keys(run_capt, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    row = run_capt(["caption", SALES, "--json"]).json
    assert_has(row, "image status caption reason chart_type labels claims table")
    assert_has(row["claims"][0], "relation subject object series confidence value share exact")
    assert_has(row["table"], "title value_name category_name arrangement confidence complete marks")
    keys = "label label_confidence label_printed series value error printed size size_error"
    assert_has(row["table"]["marks"][0], keys)
