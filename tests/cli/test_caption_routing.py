"""`capt caption` with no model named: figures to the reader, and photographs to the default model."""

import io
import json
import os
import shutil
import socket
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from command_runner import assert_refusal
from huggingface_hub import HfApi
from matplotlib import cbook
from PIL import Image
from plotted import new_axes

from capt.artifacts.caption_rows import Candidate, Row
from capt.stages import read_charts
from capt.stages.caption import CaptionModel
from capt.stages.caption_io.chart_rows import no_chart
from capt.stages.caption_io.fitting import fitted
from capt.stages.route_pictures import PictureCaptioner

SALES = Path(__file__).parents[2] / "docs/sales.png"
PORTRAIT = cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)
NAME = "HuggingFaceTB/SmolVLM-256M-Instruct"
PHOTOGRAPHS = ["in/a.jpg", "in/c.jpg", "in/d.jpg"]


class Hub:
    """In place of the network. It serves a tiny model under the default one's name, into a cache."""

    def __init__(self, model, cache):
        self.model, self.cache, self.requests, self.is_up = model, cache, 0, True

    def __call__(self, name, **_):
        self.requests += 1
        if not self.is_up:
            raise ConnectionError("no route")
        repository = self.cache / f"models--{name.replace('/', '--')}"
        (repository / "refs").mkdir(parents=True, exist_ok=True)
        (repository / "refs/main").write_text("0" * 40)
        return shutil.copytree(self.model, repository / "snapshots" / ("0" * 40), dirs_exist_ok=True)


@pytest.fixture(autouse=True)
def hub(tiny_model, tmp_path, monkeypatch):
    hub = Hub(tiny_model(), tmp_path / "cache")
    monkeypatch.setattr("huggingface_hub.snapshot_download", hub)
    monkeypatch.setattr("huggingface_hub.model_info", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(hub.cache))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    return hub


@pytest.fixture
def capt(run_capt, tmp_path, monkeypatch):
    """In a folder with three photographs, and a blank second picture."""
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for turn, name in enumerate(PHOTOGRAPHS):
        Image.open(PORTRAIT).reduce(3).rotate(90 * turn, expand=True).save(name)
    Image.new("RGB", (90, 90), "white").save("in/b.png")
    return lambda line, code=0: run_capt(f"caption {line} --workers 1", code)


def rows_of(text):
    return [json.loads(line) for line in text.splitlines()]


def statuses(file):
    return dict(line.split("\t")[:2] for line in Path(file).read_text().splitlines())


def test_each_row_says_what_made_it_and_the_download_is_announced_once(capt):
    Path("bad.png").write_text("no picture")
    first = capt(f"in {SALES} bad.png --json --max-length 4", code=1)
    rows = rows_of(first.out)
    assert [row["image"] for row in rows] == [*sorted([*PHOTOGRAPHS, "in/b.png"]), str(SALES), "bad.png"]
    assert [row["model"] for row in rows] == [NAME, "reader", NAME, NAME, "reader", None]
    assert rows[0]["caption"] and (rows[0]["chart_type"], rows[0]["claims"], rows[0]["table"]) == (
        None,
        [],
        None,
    )
    assert (rows[1]["status"], rows[4]["chart_type"]) == ("no_chart", "vertical_bar")
    assert len({tuple(row) for row in rows}) == 1
    (note,) = [line for line in first.err.splitlines() if "Downloading" in line]
    assert NAME in note and "0.5 GB" in note
    assert "Downloading" not in capt("in/a.jpg --max-length 4").err


def test_a_figure_that_is_not_measured_never_reaches_the_model(capt, hub):
    axes = new_axes()
    axes.table(
        [[name, f"{place + 11}.5"] for place, name in enumerate(["Iran", "Peru", "Chad"])], loc="center"
    )
    axes.set_axis_off()
    axes.figure.savefig("table.png")
    row = capt("table.png --json").json
    assert (row["status"], row["caption"], row["model"]) == ("no_chart", None, "reader")
    assert "could not be measured" in row["reason"] and "--model" in row["reason"] and not hub.requests


@pytest.mark.parametrize(
    "flags", ["--beam 1 --prompt dog", "--n-best 2 --batch-size 2 --device cpu", "--samples 2 --seed 7"]
)
def test_flags_act_as_they_do_when_the_model_is_named(capt, flags):
    line = f"{' '.join(PHOTOGRAPHS)} --max-length 5 {flags}"
    assert capt(line).out == capt(f"{line} --model {NAME}").out


def test_one_photograph_shows_all_its_captions(capt):
    assert len(capt("in/a.jpg --n-best 3 --max-length 3").out.split("\t")) == 5


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--beam 0", "decode.beam"),
        ("--batch-size 0", "batch_size"),
        ("--n-best 0", "--n-best"),
        ("--seed 1", "--samples"),
        ("--samples 2 --beam 2", "decode.beam"),
        ("--device tpu", "tpu"),
        ("--set xe.epochs=1", "xe.epochs"),
        ("--max-chars 0", "--max-chars"),
        ("--charts-only --model x.h5", "--charts-only"),
    ],
)
def test_a_wrong_flag_is_refused_before_any_row_or_download(capt, hub, flags, named):
    assert_refusal(result := capt(f"in/b.png in {flags}", code=2), named)
    assert not result.out and not hub.requests


def test_a_failed_download_is_tried_once_and_a_later_run_makes_its_rows(capt, hub):
    hub.is_up, line = False, "in --out alt.tsv --batch-size 1 --max-length 4"
    assert capt(line, code=1).rows == Counter(error=3, no_chart=1) and hub.requests == 1
    assert Path("alt.tsv").read_text().count("`capt fetch -c finetune`") == 3
    hub.is_up = True
    assert capt(line).rows["kept"] == 1
    assert len(statuses("alt.tsv")) == 4 and "error" not in Path("alt.tsv").read_text()


def test_a_network_that_never_answers_is_not_waited_for(capt, hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 0.2)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        client = HfApi(f"http://127.0.0.1:{silent.getsockname()[1]}", token=False)
        monkeypatch.setattr("huggingface_hub.model_info", client.model_info)
        assert capt("in", code=1).out.count("capt fetch") == 3 and not hub.requests


def test_offline_charts_are_described_and_torch_is_not_imported(tmp_path):
    code = "import sys; from capt.cli.main import main; sys.exit(main() + 10 * ('torch' in sys.modules))"
    command = [sys.executable, "-c", code, "caption", PORTRAIT, SALES, "--beam", "2"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    ran = subprocess.run(command, capture_output=True, text=True, env=offline)
    photograph, chart = (line.split("\t") for line in ran.stdout.splitlines())
    assert (ran.returncode, photograph[1], chart[1]) == (1, "error", "ok") and "Downloading" not in ran.stderr


def test_photographs_are_batched_and_no_row_waits_long(monkeypatch):
    """A name that begins with "p" is a photograph."""
    looked_at, batches = [], []

    def sort(name, **_):
        looked_at.append(name)
        return name if name.startswith("p") else no_chart(name)

    def caption(_, names, decoding):
        batches.append(names)
        return (Row(name, "ok", "A dog.") for name in names)

    monkeypatch.setattr(read_charts, "_row_of_figure", sort)
    monkeypatch.setattr(CaptionModel, "caption", caption)
    names = ["f", "p1", "f", "p2", "p3", *["f"] * 30, "p4"]
    rows = PictureCaptioner(overrides={"features.batch_size": 2, "workers": 1}).caption(names)
    waits = [(row.image, len(looked_at) - done) for done, row in enumerate(rows, 1)]
    assert [name for name, _ in waits] == names and batches == [["p1", "p2"], ["p3"], ["p4"]]
    assert waits[0] == ("f", 0) and max(wait for _, wait in waits) < 10


def test_stdin_shards_and_a_time_limit_lose_no_row(capt, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"in\n")))
    whole = capt("- --max-length 3").out
    capt("in --out alt.txt --max-length 3 --max-minutes 1e-9", code=75)
    capt("in --out alt.txt --max-length 3")
    assert Path("alt.txt").read_text() == whole
    shares = [capt(f"in --shard {index}/2 --max-length 3").out for index in (0, 1)]
    assert sorted("".join(shares).splitlines()) == whole.splitlines()


def test_charts_only_needs_no_model(capt, hub):
    said = {line.split("\t", 1)[1] for line in capt("in --charts-only").out.splitlines()}
    assert said == {"no_chart\tthere is no chart in it"} and not hub.requests


def as_released(file, version):
    """Rows of the reader as capt wrote them before they named a model, with either version of record."""
    fields = '"caption": null, "reason": "there is no chart in it", "log_probability": null, "words": []'
    shape = "%s\tno_chart\tthere is no chart in it\n"
    if is_json := file.endswith(".jsonl"):
        shape = f'{{"image": "%s", "status": "no_chart", {fields}, "claims": [], "table": null}}\n'
    Path(file).write_text("".join(shape % name for name in PHOTOGRAPHS))
    record = {"format": "capt.caption-rows", "version": version, "digest": ""}
    record |= {"settings": {"--max-chars": None, "--json": is_json}, "inputs": {"model": "reader-0.1.0"}}
    if version == 2:
        record["pictures"] = {name: [".", name, None, "whole"] for name in PHOTOGRAPHS}
    Path(f"{file}.record.json").write_text(json.dumps(record))


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("file", ["alt.tsv", "alt.jsonl"])
def test_an_earlier_file_keeps_its_edits_and_its_photographs_get_captions(capt, file, version):
    as_released(file, version)
    before = Path(file).read_text().replace("there is no chart in it", "My aunt", 1)
    Path(file).write_text(before)
    photographs = " ".join(PHOTOGRAPHS)
    assert capt(f"{photographs} --out {file} --charts-only").rows == Counter(kept=3)
    capt(f"in/c.jpg --out {file} --max-length 3")  # The next command still finds the one that this leaves.
    assert capt(f"{photographs} --out {file} --max-length 3").rows["kept"] == 2
    edited, *others = Path(file).read_text().splitlines()
    assert edited == before.splitlines()[0] and len(others) == 2 and "no_chart" not in "".join(others)
    assert not list(Path().glob("*.previous*"))


def test_a_shard_goes_on_beside_one_that_has_only_charts_so_far(capt):
    for index in (0, 1):
        capt(f"in --out alt.tsv --shard {index}/2 --charts-only")
    for index in (0, 1):
        capt(f"in --out alt.tsv --shard {index}/2 --max-length 3")
    both = statuses("alt-0-of-2.tsv") | statuses("alt-1-of-2.tsv")
    assert len(both) == 4 and [name for name in both if both[name] == "no_chart"] == ["in/b.png"]


@pytest.mark.parametrize(
    ("flags", "named"), [("--max-length 4", "max_length"), ("--charts-only", "model for photographs")]
)
def test_rows_that_were_made_in_another_way_are_not_added_to(capt, flags, named):
    capt("in/b.png --out alt.tsv")
    assert_refusal(capt(f"in --out alt.tsv {flags}", code=2), named)


@pytest.mark.parametrize(
    ("most", "status", "caption", "others"),
    [(30, "ok", "A dog. It is 2.5 years old.", 1), (20, "ok", "A dog.", 1), (5, "partial", None, 0)],
)
def test_max_chars_keeps_whole_sentences(most, status, caption, others):
    row = fitted(Row("a", "ok", "A dog. It is 2.5 years old.", alternatives=[Candidate("A cat.", -1)]), most)
    assert (row.status, row.caption, len(row.alternatives)) == (status, caption, others)
