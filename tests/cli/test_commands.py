import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from capt.artifacts.checkpoints import open_captioner, read_state
from capt.stages.decode import decode
from capt.stages.settings.configuration import explained, find_recipe, recipe_names, resolve, setting_fields
from capt.stages.train_xe import train_xe
from capt.stages.workspace import Workspace

pytestmark = pytest.mark.small_project

ROOT = Path(__file__).parents[2]


def ids(path):
    return [row["image_id"] for row in json.loads(Path(path).read_text())]


def test_other_splits_and_chosen_images_get_their_own_files(trained):
    Path("few.txt").write_text("3\nscene-000008.png\n")
    for command in ("decode --split val", "score --split val", "decode --ids few.txt"):
        trained.capt(command)
    assert ids(trained.run / "captions-val.json") == [8, 18, 28]
    assert ids(trained.run / "captions-ids-few.json") == [3, 8]
    assert (trained.run / "scores-val.json").exists()
    assert trained.capt("run").ran == []


def test_several_models_decode_as_an_ensemble(trained):
    result = trained.capt(f"decode --model {trained.run}/xe.h5 --model {trained.run}/scst.h5 --out both.json")
    assert ids("both.json") == [9, 19, 29]
    assert result.out == ""


@pytest.mark.parametrize(
    "settings",
    [
        "model.tags=II scst.baseline=mean xe.label_smoothing=0.1",
        "model.convolution=false model.tags=none",
        "model.residual=true graphs.choice=predicates",
        "model.graph=false",
        "features.boxes=grid features.grid=2",
        "graphs.edges=0 precision=bfloat16 mil.width=4",
    ],
)
def test_every_kind_of_model_goes_through_the_pipeline(trained, settings):
    for file in [*trained.run.glob("xe.*"), *trained.run.glob("scst.*"), trained.run / "captions.json"]:
        file.unlink()
    flags = "".join(
        f" --set {each}"
        for each in f"{settings} xe.batch_size=24 scst.batch_size=24 report.examples=1".split()
    )
    assert {"train-xe", "train-scst", "decode"} <= set(trained.capt(f"run --force {flags}").ran)
    assert ids(trained.run / "captions.json") == [9, 19, 29]


def test_lexicon_only_learns_no_names_and_keeps_only_the_lexicons_triples(new):
    Path("shapes.txt").write_text("circle: disc\nsquare: box\n")
    new.capt("run train-mil-detector --set triples.lexicon_only=true --set triples.lexicon=shapes.txt")
    assert new.facts("mil.h5")["nouns"] == ""
    new.fails("run --force --set triples.lexicon= --run-dir none --set triples.lexicon_only=true", "triples")


def test_vocabularies_come_from_the_training_split_alone(new):
    held_out = [{"raw": "a zebra behind a zebra"}] * 9
    new.edit("captions.json", lambda d: [d["images"][image].update(sentences=held_out) for image in (8, 9)])
    new.capt("run train-xe --set xe.epochs=1")
    triples = json.loads((new.run / "triples.json").read_text())
    assert (
        "behind" not in triples["predicates"]
        and "zebra" not in triples["nouns"]
        and "9" not in triples["images"]
    )
    assert b"zebra" not in (new.run / "xe.h5").read_bytes()


def test_scst_starts_its_own_optimiser_at_its_own_rate(trained):
    before = open_captioner(trained.run / "xe.h5").weights()["top.weight"]
    after = read_state(trained.run / "scst.state.h5").weights["top.weight"]
    assert 0 < abs(after - before).max() < 3 * 5e-5  # Two steps of Adam, each about as long as its rate.


def test_text_is_parsed_a_line_for_a_line(new):
    Path("text.txt").write_text("A man riding a horse.\n\nsunset\u2028glow\n")
    rows = [json.loads(line) for line in new.capt("parse-triples --text text.txt").out.splitlines()]
    assert rows[0] == {"caption": "A man riding a horse.", "triples": [["man", "ride", "horse"]]}
    assert [row["triples"] for row in rows[1:]] == [[], []]


@pytest.mark.parametrize(
    "file",
    [
        "dataset.json",
        "features.h5",
        "triples.json",
        "mil.h5",
        "graphs.h5",
        "xe.h5",
        "xe.state.h5",
        "captions.json",
        "scores.json",
    ],
)
def test_every_artifact_tells_its_format_settings_and_digest(trained, file):
    facts = trained.facts(file)
    assert facts["format"].startswith("capt.") and facts["settings"]
    assert facts["digest"] in trained.capt(f"inspect {trained.run / file}").out


def test_an_artifact_from_a_later_release_is_refused_and_kept(trained):
    trained.edit(trained.run / "triples.json", lambda document: document.update(version=99))
    trained.fails("run", "triples.json", "99")


def test_users_text_is_neither_markup_nor_a_control_code(trained):
    text = "[red]a[/red] \x1b[2J:smile:"
    trained.edit("captions.json", lambda d: d["images"][9]["sentences"][0].update(raw=text))
    assert r"[red]a[/red] \x1b[2J:smile:" in trained.capt("run").out


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("--set xe.epoch=3", ["xe.epoch", "xe.epochs"]),
        ("--set beam=3", ["decode.beam"]),
        ("--set xe.epochs=many", ["xe.epochs", "many"]),
        ("--beam 0", ["decode.beam", "0"]),
        ("--set xe.epochs", ["KEY=VALUE"]),
        ("--set xe.learning_rate=nan", ["xe.learning_rate"]),
        ("--set scst.baseline=mean --set scst.samples=1", ["[scst]", "samples"]),
        ("-c flikr8k", ["flikr8k", "flickr8k"]),
        ("decod", ["decod"]),
    ],
)
def test_a_wrong_setting_is_explained(new, flags, names):
    new.fails(f"run {flags}", *names)
    assert not new.run.exists()


def test_a_wrong_pipeline_file_is_named(new):
    Path("typo.toml").write_text("[decode]\nbeem = 3\n")
    new.fails("run -c typo.toml", "typo.toml", "decode.beam")
    Path("typo.toml").write_text("[decode\n")
    new.fails("run -c typo.toml", "typo.toml", "line 1")


def test_debug_adds_the_traceback(new):
    assert "Traceback" in new.capt("run --beam 0 --debug", code=2).err


def test_a_run_directory_remembers_its_recipe_in_any_working_directory(trained, monkeypatch, tmp_path):
    run_dir = trained.run.absolute()
    trained.capt("prepare --captions captions.json")
    monkeypatch.chdir(tmp_path)
    assert trained.capt(f"run --run-dir {run_dir} --beam 2").ran[0] == "decode"


@pytest.mark.parametrize("name", recipe_names())
def test_init_writes_a_file_that_means_what_the_recipe_means(new, name):
    new.capt(f"init {name} --out mine.toml")
    assert resolve(find_recipe("mine.toml"), {}) == resolve(find_recipe(name), {})
    new.fails(f"init {name} --out mine.toml", "mine.toml", "--force")


def test_the_root_pipeline_file_is_the_demo_with_every_setting_explained():
    text = (ROOT / "pipeline.toml").read_text()
    assert text == explained(find_recipe("demo")), "run `capt init --force`"
    assert len(re.findall(r"^(?:# )?\w+ = (?:\S+(?:, \S+)*|\".*\")$", text, re.MULTILINE)) == len(
        setting_fields()
    )


def test_the_coco_recipe_has_the_papers_settings():
    coco = resolve(find_recipe("coco"), {})
    assert (coco.model.bottom_width, coco.model.width, coco.model.embedding_width, coco.mil.width) == (
        512,
        1000,
        1000,
        1000,
    )
    assert (coco.xe.gamma, coco.xe.learning_rate, coco.xe.batch_size * 5) == (0.15, 5e-4, 100)
    assert (coco.xe.epochs, coco.scst.epochs, coco.decode.beam, coco.triples.predicates) == (30, 30, 3, 200)


def test_a_stage_is_a_plain_function_that_prints_nothing(trained, capsys):
    outcome = decode(Workspace.open(overrides={"decode.beam": 1}), out=Path("mine.json"))
    assert outcome.ran and ids(outcome.path) == [9, 19, 29]
    assert capsys.readouterr() == ("", "")


def test_the_help_of_init_names_every_recipe(new):
    said = new.capt("init --help").out
    assert all(name in said for name in ("demo", "photos", "grid", "figcap-d", "flickr8k", "coco"))


def test_a_process_that_used_torch_ends_with_its_usual_clean_up():
    check = "atexit.register(lambda: print(gc.get_freeze_count() > before))"
    command = "from capt.cli.main import main; main(['--unknown'])"
    script = f"import atexit, gc, sys; before = gc.get_freeze_count(); {check}; {command}"
    said = [
        subprocess.run([sys.executable, "-c", script + more], capture_output=True, text=True).stdout
        for more in ("", "; sys.modules['torch'] = sys")
    ]
    assert said == ["True\n", "False\n"]


def test_the_list_of_commands_loads_none_of_them():
    script = "import sys; from capt.cli.main import main; main(['--help']); print(*sys.modules)"
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "train-xe" in said and train_xe.__doc__ in said
    assert not {"numpy", "pydantic", "capt.stages.workspace"} & set(said.splitlines()[-1].split())


def test_a_command_after_two_dashes_is_the_real_one(new):
    assert new.capt("-- status --json").json["stages"]
