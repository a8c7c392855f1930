"""No command replaces a file that it did not make, or one that it reads."""

import json
import os
import shutil
from pathlib import Path

import pytest

from capt.artifacts.features import Features
from capt.core.errors import InputError

pytestmark = pytest.mark.small_project

MINE = {
    "mine.json": '{"my": "notes"}',
    "mine.csv": "image_id,caption,CIDEr,my remark\n1,a dog,0.5,wrong\n",
    "mine.jsonl": '{"caption": "a dog", "mine": 1}\n',
    "mine.h5": "not even HDF5",
    "mine.html": "<html>mine</html>",
    "mine.toml": "seed = 1",
}
RESULTS = "runs/tiny/captions.json"
WRITERS = [
    "score --out mine.json",
    f"score {RESULTS} --out mine.json",
    "score --per-image mine.csv",
    f"score {RESULTS} --per-image mine.jsonl",
    f"compare {RESULTS} {RESULTS} --resamples 9 --out mine.json",
    "decode --out mine.json",
    "prepare --out mine.json",
    "extract-features --out mine.h5",
    "parse-triples --text pipeline.toml --out mine.jsonl",
    "export --out mine.h5",
    "report --out mine.html",
]


def test_no_command_replaces_a_users_file_and_each_replaces_its_own(trained):
    for command in WRITERS:
        out = Path(command.split()[-1])
        out.write_text(MINE[out.name])
        trained.fails(command + " --force" * (RESULTS not in command and "--text" not in command), out.name)
        assert out.read_text() == MINE[out.name]
        out.write_text("")  # as mktemp leaves it
        trained.capt(command)
        written = out.read_bytes()
        trained.capt(command + " --force" * (RESULTS not in command and "--text" not in command))
        assert written and out.read_bytes() == written
    assert not list(Path().glob("*previous*"))


@pytest.mark.parametrize("name", ["captions.json", "scores.json", "xe.previous.h5", "captions.record.json"])
def test_a_run_in_the_users_folder_is_refused_before_it_writes_anything(new, name):
    if name != "captions.json":
        Path("captions.json").rename("references.json")
        Path(name).write_text(MINE["mine.json"])
    before = {path: path.read_bytes() for path in Path().glob("[a-z]*.*")}
    new.fails(f"run --run-dir . --captions {'references.json' if name != 'captions.json' else name}", name)
    assert {path: path.read_bytes() for path in Path().glob("[a-z]*.*")} == before


def test_a_users_page_and_logs_in_the_run_directory_are_left_alone(trained):
    files = [trained.run / name for name in ("report.html", "usage.jsonl", "logs/scst.jsonl")]
    files.append(trained.run / "features.parts/my-own.h5")
    for file in files:
        file.write_text("mine")
    trained.capt("extract-features --force")
    trained.capt("run --set scst.epochs=2")
    assert {file.read_text() for file in files} == {"mine"}


@pytest.mark.parametrize(
    "command",
    [
        "extract-features --import runs/tiny/features.h5",
        "train-scst --out runs/tiny/xe.h5",
        "train-scst --model runs/tiny/scst.h5",
        "prepare --captions runs/tiny/dataset.json",
    ],
)
def test_an_input_of_the_outputs_own_format_is_not_replaced(trained, command):
    trained.fails(f"{command} --force", command.split()[-1])


def test_several_of_our_documents_in_one_file_are_a_users_collection(trained):
    Path("all.json").write_text(trained.capt("score --json").out * 2)
    trained.fails("score --out all.json", "all.json")


@pytest.mark.parametrize(
    "command", ["export --out x.onnx", "export --out x.safetensors", "decode --out x.csv"]
)
def test_no_file_gets_a_false_name(trained, command):
    trained.fails(command, command.split()[-1])
    assert not list(Path().glob("x.*"))


def test_a_device_is_no_output(trained):
    os.mkfifo("pipe")
    trained.fails("score --out pipe", "pipe")


def test_every_edit_of_an_artifact_is_kept(trained):
    for number in range(2):
        trained.edit(RESULTS, lambda results, n=number: results[0].update(caption=f"edit {n}"))
        trained.capt("decode")
    kept = [trained.run / name for name in ("captions.previous.json", "captions.previous-2.json")]
    assert [json.loads(file.read_text())[0]["caption"] for file in kept] == ["edit 0", "edit 1"]
    trained.edit(trained.run / "triples.json", lambda triples: triples["predicates"].append("mine"))
    trained.capt("parse-triples --force")
    assert "mine" in json.loads((trained.run / "triples.previous.json").read_text())["predicates"]


def test_another_metric_joins_the_scores_and_is_not_remembered(trained):
    trained.capt("run --run-dir b --model runs/tiny --set score.metrics=bleu")
    assert list(trained.capt("score --run-dir b --metrics cider --json").json["metrics"]) == ["CIDEr"]
    assert trained.capt("run --run-dir b").ran == []
    assert {"Bleu_4", "CIDEr"} <= json.loads(Path("b/scores.json").read_text())["metrics"].keys()
    assert json.loads(Path("b/run.json").read_text())["overrides"]["score.metrics"] == ["bleu"]


def test_a_part_that_is_cut_short_while_it_is_read_is_not_taken_for_zeros(trained):
    features = Features(trained.run / "features.h5")
    assert features["29"].features.any()
    part = next((trained.run / "features.parts").glob("*.h5"))
    os.truncate(shutil.copy(part, part.with_name("cut")), 5000)
    part.with_name("cut").replace(part)
    with pytest.raises(InputError, match="cut short"):
        features["29"]


def test_a_note_in_a_table_of_scores_makes_it_the_users(trained):
    trained.capt("score --per-image each.csv")
    with Path("each.csv").open("a") as table:
        table.write("# the second is wrong\r\n")
    trained.fails("score --per-image each.csv", "each.csv")


def test_an_export_does_not_keep_the_previous_one_in_place_of_its_input(trained):
    trained.capt("export --out m.previous.h5")
    trained.fails("export --model m.previous.h5 --out m.h5", "m.previous.h5")
