"""`capt score` and `capt compare` on charts."""

import csv
import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from random_charts import bars, lines

from capt.artifacts.captions import write_captions
from capt.artifacts.dataset import Dataset, Entry, write_dataset
from capt.artifacts.storage.record import Provenance
from capt.cli.tables.sweep import choose_columns
from capt.core.metrics import Scores, fact_scores
from capt.core.metrics.metric import score_names
from capt.stages.settings import ScoreSettings

OPENING = "This is a vertical bar chart with 2 bars: Blue and Red."
TRUE = f"{OPENING} Red is the maximum. Blue is less than Red."
HALF_TRUE = f"{OPENING} Blue is the maximum. Blue is less than Red."
CHART = bars(Blue=1, Red=2)
REFERENCES = ["--references", "run/dataset.json"]


def write_charts(*charts, caption=TRUE):
    entries = [Entry(id, f"{id}.png", "test", [caption], chart=chart) for id, chart in enumerate(charts)]
    write_dataset(Path("run/dataset.json"), Dataset.of(Path("run"), entries, Provenance()))


@pytest.fixture(autouse=True)
def systems(capt, write):
    write_charts(*[CHART] * 12)
    write("true.json", dict.fromkeys(range(12), TRUE))
    write("half.json", dict.fromkeys(range(12), HALF_TRUE))


def rows(said):
    assert said.code == 0, said.err
    return [" ".join(line.split()) for line in said.out.splitlines()]


def test_fact_scores_come_unasked_with_intervals_and_for_each_image(capt):
    flags = ["--json", "--intervals", "--resamples", 20, "--per-image", "each.csv"]
    document = capt("score", "half.json", *REFERENCES, *flags).json
    metrics = document["metrics"]
    assert (metrics["Claims_true"], metrics["Labels_F1"], metrics["Claims_true_roughest"]) == (0.5, 1, None)
    assert document["intervals"]["Claims_true"] == {"low": 0.5, "high": 0.5}
    first = next(csv.DictReader(Path("each.csv").read_text().splitlines()))
    assert (first["Claims_true_maximum"], first["Claims_true_roughest"]) == ("0.0", "")


def test_a_table_shows_the_claimed_relations_beside_chance_and_a_count_as_it_is(capt):
    shown = rows(capt("score", "half.json", *REFERENCES))
    assert {"Claims true 50.00", "Claims per caption (× 1) 2.00"} <= set(shown)
    start = shown.index("Claims True × 100 Chance") + 1
    assert shown[start : start + 4] == ["all 50.00 50.00", "maximum 0.00 50.00", "less 100.00 50.00", ""]
    shown = rows(capt("score", "half.json", *REFERENCES, "--intervals", "--resamples", 20))
    assert "less 100.00 [100.00, 100.00] 50.00" in shown


@pytest.mark.parametrize("style", ["markdown", "latex"])
@pytest.mark.parametrize("command", [["score"], ["compare", "true.json", "--resamples", 20]])
def test_rows_for_a_paper_leave_the_relations_out(capt, command, style):
    text = capt(*command, "half.json", *REFERENCES, "--format", style).out
    assert "Claims true" in text and "maximum" not in text and "chance" not in text.lower()


def test_compare_tells_a_truer_system(capt):
    command = ["compare", "half.json", "true.json", *REFERENCES, "--resamples", 99]
    difference = capt(*command, "--json").json["systems"][0]["metrics"]["Claims_true"]
    assert (difference["delta"], difference["p"]) == (0.5, 0.02)
    assert "maximum 0.00 (50.00) 100.00 (50.00) +100.00 [+100.00, +100.00] 0.0200" in rows(capt(*command))


def test_a_relation_that_one_system_never_claims_has_no_difference(capt, write):
    silent = write("silent.json", dict.fromkeys(range(12), OPENING))
    shown = rows(capt("compare", "true.json", silent, *REFERENCES, "--resamples", 20))
    assert "less 100.00 (50.00) n/a (n/a) n/a [n/a, n/a] n/a" in shown


def test_the_signature_follows_the_charts_data(capt):
    before = capt("score", "true.json", *REFERENCES, "--json").json
    write_charts(*[bars(Blue=2, Red=1)] * 12)
    after = capt("score", "true.json", *REFERENCES, "--json").json
    assert (before["metrics"]["Claims_true"], after["metrics"]["Claims_true"]) == (1, 0)
    assert before["signature"] != after["signature"]


def test_a_run_is_scored_again_when_a_charts_data_is_corrected(capt):
    write_captions(Path("run/captions.json"), [(id, TRUE) for id in range(12)], Provenance())
    assert capt("score", "--run-dir", "run", "--json").json["metrics"]["Claims_true"] == 1
    write_charts(*[bars(Blue=2, Red=1)] * 12)
    assert capt("score", "--run-dir", "run", "--json").json["metrics"]["Claims_true"] == 0


def test_images_without_data_are_named_and_left_out_of_the_fact_scores(capt, write):
    write_charts(CHART, None)
    said = capt("score", write("a.json", {0: TRUE, 1: "A dog."}), *REFERENCES, "--json")
    assert said.json["metrics"]["Nothing_false"] == said.json["metrics"]["Claims_true"] == 1
    assert "1 of 2 images have no chart data, and get no fact scores: 1." in said.err


def test_broken_chart_data_is_an_error_that_names_the_image(capt, write):
    write_charts(CHART, lines([0, 1], A=[1, 2], B=[1, 2, 3]))
    said = capt("score", write("a.json", {0: TRUE, 1: TRUE}), *REFERENCES)
    assert said.code == 2 and "image 1" in said.err and "one value for each x" in said.err


def test_photographs_get_no_fact_scores_and_load_no_grammar(write, perfect):
    script = "import sys; from capt.cli.main import main; main(); "
    script += "assert 'capt.core.charts.grammar' not in sys.modules"
    command = ["score", write("a.json", perfect), "--references", "references.json", "--json"]
    done = subprocess.run([sys.executable, "-c", script, *command], capture_output=True, check=True)
    assert "Claims_true" not in json.loads(done.stdout)["metrics"]


@pytest.mark.parametrize(("reference", "claims_true"), [(TRUE, 1), (OPENING, None)])
def test_a_second_caption_is_true_and_as_detailed_as_the_references(capt, write, reference, claims_true):
    write_charts(*[CHART] * 12, caption=reference)
    script = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "second_caption.py"))
    results = write("second.json", script["second_captions"](Path("run/dataset.json"), "test", 0))
    metrics = capt("score", results, *REFERENCES, "--json").json["metrics"]
    assert (metrics["Nothing_false"], metrics["Claims_true"]) == (1, claims_true) and metrics["Bleu_4"] < 1


@pytest.mark.parametrize("command", [["score"], ["compare", "true.json", "--resamples", 20]])
def test_captions_that_the_parser_cannot_read_get_a_warning(capt, write, command):
    tokenised = TRUE.lower().replace(".", "").replace(":", "")
    write("most.json", {id: tokenised if id < 7 else TRUE for id in range(12)})
    write("some.json", {id: tokenised if id < 6 else TRUE for id in range(12)})
    assert "In 7 of 12 captions no sentence is worded" in capt(*command, "most.json", *REFERENCES).err
    assert "worded" not in capt(*command, "some.json", *REFERENCES).err


def test_a_sweep_foresees_the_names_of_the_scores_and_shows_claims_beside_chance(capt):
    names = list(capt("score", "half.json", *REFERENCES, "--json").json["metrics"])
    assert score_names(ScoreSettings().metrics, objects=False) == names
    assert choose_columns(names, [])[-2:] == ["Claims_true", "Claims_chance"]


@pytest.mark.parametrize(("chart", "claims"), [(bars(A=1, B=2, C=3), 1), (bars(A=1, B=2, C=2, D=3), 2)])
def test_the_two_medians_of_an_odd_number_are_one_claim(chart, claims):
    metrics = Scores(fact_scores(["B is the low median. B is the upper median."], [chart])).metrics
    assert (metrics["Claims_per_caption"], metrics["Claims_true"]) == (claims, 1)
