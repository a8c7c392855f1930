"""Every command, with a tiny pretrained model."""

import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from launched import capt, srun
from PIL import Image
from tiny_models import save_tiny_model

from capt.artifacts.checkpoints import open_captioner
from capt.core.pretrained import vision
from capt.core.training.loop import Trainer
from capt.stages import forecast

pytestmark = pytest.mark.small_project

RECIPE = """
name = "tiny"
precision = "float32"
[data]
captions = "captions.json"
images = "scenes/images"
[features]
boxes = "encoder"
encoder = "pretrained:base"
[model]
family = "pretrained"
lora_rank = 2
lora_alpha = 4
[xe]
epochs = 2
batch_size = 8
learning_rate = 0.03
[scst]
epochs = 0
samples = 2
[decode]
beam = 1
[score]
resamples = 200
[report]
examples = 1
"""
DATA = "--captions captions.json --images scenes/images"


@pytest.fixture
def project(new, tiny_model, request):
    shutil.copytree(tiny_model(getattr(request, "param", "smolvlm")), "base")
    Path("pipeline.toml").write_text(RECIPE)
    return new


def pictures():
    images = json.loads(Path("captions.json").read_text())["images"]
    return [f"scenes/images/{image['filename']}" for image in images if image["split"] == "test"]


def decoded(run):
    return [row["caption"] for row in json.loads(Path(run, "captions.json").read_text())]


def rows(project, flags):
    out = project.capt(f"caption {' '.join(pictures())} --json --set precision=float32 {flags}").out
    return [json.loads(row) for row in out.splitlines()]


def captioned(project, flags):
    return [row["caption"] for row in rows(project, flags)]


def by_the_model_card(folder, picture):
    (code,) = re.findall(r"```python\n(.*?)```", Path(folder, "README.md").read_text(), re.DOTALL)
    exec(code.replace('"."', repr(folder)).replace("picture.jpg", picture), names := {})
    return " ".join(names["caption"].split())


def test_it_is_tuned_by_both_objectives_without_its_vision_tower_and_keeps_only_what_was_trained(
    project, monkeypatch
):
    project.capt("run extract-features")
    with monkeypatch.context() as patch:
        patch.delattr(vision, "load_model")
        project.capt("train-xe")
        project.capt("train-scst --epochs 1")
        project.capt("decode --beam 3")
    assert project.capt("run").ran == ["score"]
    assert "pretrained on" in (project.run / "report.html").read_text()
    model = open_captioner(project.run / "scst.h5")
    assert all("lora_" in name or name == "projection.change" for name in model.weights())
    last = open_captioner(project.run / "xe.h5").card.history[-1].validation
    assert model.card.history[0].validation == {"CIDEr": last["CIDEr"]}
    assert captioned(project, f"--model {project.run}") == decoded(project.run)
    assert "base" in project.capt("doctor").out and project.capt("fetch").out.strip() == str(
        Path("base").absolute()
    )


@pytest.mark.parametrize("project", ["smolvlm", "llava", "paligemma"], indirect=True)
def test_plain_transformers_gives_capts_captions_from_an_adapter_and_from_a_merged_model(project):
    project.capt("run decode")
    expected = decoded(project.run)
    assert expected != captioned(project, "--model base --beam 1 --max-length 12")
    project.capt("export --run-dir runs/tiny --out adapter")
    project.capt("export --run-dir runs/tiny --out merged --format merged")
    for folder in ("adapter", "merged"):
        assert [by_the_model_card(folder, file) for file in pictures()] == [
            c.rstrip("…").strip() for c in expected
        ]
    assert captioned(project, "--model adapter") == expected
    shutil.rmtree("base")
    assert captioned(project, "--model merged") == expected


def test_export_writes_over_nothing_and_a_merged_model_remembers_what_it_learned(project):
    project.capt("run train-xe")
    for taken in ("model.safetensors", "scenes", "captions.json", "base", "."):
        project.fails(f"export --out {taken}", "--out")
    project.fails("export --model base", "as it is")
    project.capt("export --out mine")
    assert project.capt("export --out mine").up_to_date
    Path("mine/notes.txt").write_text("mine")
    project.capt("export --out mine --format merged")
    assert Path("mine.previous-1/notes.txt").exists() and not Path("mine/adapter_config.json").exists()
    assert project.capt("run decode --run-dir other --model mine --split all").warned("trained on 24 of")
    project.capt("run train-xe --run-dir again --init-from mine --train-on val")
    assert project.capt("run decode --run-dir again --split all").warned("trained on 27 of")


def test_stopped_training_resumes_exactly(project, before_each):
    project.capt("run train-xe --set model.dropout=0.2")
    before_each(Trainer, "_step", lambda call: call == 4 and os.kill(os.getpid(), signal.SIGUSR1))
    project.capt("train-xe --out broken.h5", code=75)
    assert project.capt("train-xe --out broken.h5").resumed_after == (2, 1)
    assert (
        open_captioner(Path("broken.h5")).record.digest == open_captioner(project.run / "xe.h5").record.digest
    )


@pytest.mark.slow
def test_two_processes_train_the_model_that_one_does(project):
    project.capt("run train-xe")
    assert [task.code for task in srun(2, capt, "train-xe --out two.h5")] == [0, 0]
    one, two = (open_captioner(path).card.history for path in (project.run / "xe.h5", Path("two.h5")))
    assert [e.training["loss"] for e in two] == pytest.approx([e.training["loss"] for e in one], rel=1e-3)


def test_a_model_is_scored_as_it_is_and_again_when_its_folder_holds_other_weights(project):
    Path("pipeline.toml").unlink()
    result = project.capt(f"run {DATA} --model base --set decode.max_length=5 --set precision=float32")
    assert result.ran == ["prepare", "extract-features", "decode", "score"] and result.warned(
        "cut", "3 captions"
    )
    before, run = decoded("runs/finetune"), "--run-dir runs/finetune"
    assert before == captioned(project, "--model base --max-length 5")
    assert project.capt(["run", *run.split(), "--prompt", "What is it?"]).ran == ["decode", "score"]
    assert decoded("runs/finetune") != before
    save_tiny_model("base", seed=1)
    assert project.states(run)["extract-features"] == project.states(run)["decode"] == "stale"


def test_a_row_says_when_its_caption_was_cut_and_samples_follow_the_seed(project):
    cut = rows(project, "--model base --max-length 2 --n-best 2")
    assert all(row["status"] == "partial" and "--max-length" in row["reason"] for row in cut)
    assert all(each["caption"].endswith("…") for row in cut for each in [row, *row["alternatives"]])
    one, again, other = (
        captioned(project, f"--model base --max-length 4 --samples 2 --seed {n}") for n in "112"
    )
    assert one == again != other


def test_a_tuned_model_follows_its_base_to_another_folder_and_is_tuned_further(project):
    project.capt("run decode")
    project.capt("export --out model.h5")
    Path("base").rename("moved")
    project.fails("caption scenes/images --model model.h5", "features.encoder=pretrained:DIR")
    moved = "--set features.encoder=pretrained:moved"
    assert captioned(project, f"--model model.h5 {moved}") == decoded(project.run)
    for place in ("moved", "again"):
        Path("moved").rename(place)
        assert project.capt(
            f"export --model model.h5 --out mine --set features.encoder=pretrained:{place}"
        ).ran
    Path("again").rename("moved")
    assert project.states()["extract-features"] == "unverified"
    project.capt(f"run train-xe --run-dir more --init-from model.h5 {moved} --set xe.learning_rate=1e-9")
    before, after = (open_captioner(Path(file)).weights() for file in ("model.h5", "more/xe.h5"))
    assert all(after[name] == pytest.approx(before[name], abs=1e-6) for name in before)


def test_what_cannot_work_is_refused_before_any_work(project):
    project.fails("run --set features.encoder=pixels --set features.boxes=grid", "image tokens")
    project.fails("run --set model.lora_rank=0 --set model.tune_projection=false", "nothing to train")
    project.fails("caption scenes/images --model runs/absent", "does not exist")
    assert not project.run.exists()


def test_a_model_of_another_family_takes_a_length_limit_but_no_prompt(trained):
    trained.fails("decode --prompt Hello", "--prompt")
    trained.capt("decode --max-length 2")
    assert all(len(caption.split()) <= 2 for caption in decoded(trained.run))


def test_a_sweep_extracts_once_and_submit_plans_the_jobs(project):
    assert project.capt("sweep -c pipeline.toml --grid model.lora_rank=1,2 --seeds 0").extractions == [30]
    for flags, trains in [("", True), ("--model base", False)]:
        planned = project.capt(f"submit --dry-run {flags}").out
        assert "extract-features" in planned and ("train-xe" in planned) == trains


def test_the_recipe_tunes_the_model_that_is_named_and_ends_when_validation_stops_gaining(project):
    Path("pipeline.toml").unlink()
    frozen = "--set xe.learning_rate=1e-30 --set xe.min_epoch_steps=1 --set scst.epochs=0"
    result = project.capt(f"run train-xe {DATA} --init-from base {frozen}")
    assert result.epochs("xe") == [1, 2, 3]
    assert open_captioner(Path("runs/finetune/xe.h5")).card.shape["base"] == str(Path("base").absolute())
    assert project.capt("train-xe --run-dir runs/finetune --force").epochs("xe") == [1, 2, 3]


def test_validation_on_a_part_has_the_loss_that_training_has_on_it(project):
    def alike(document):
        for image in [image for image in document["images"] if image["split"] != "test"]:
            shutil.copy(pictures()[0], Path("scenes/images", image["filename"]))
            image["sentences"] = [{"raw": "a red circle"}, {"raw": "A dog runs."}]

    project.edit("captions.json", alike)
    flags = "--set xe.learning_rate=1e-30 --set xe.epochs=1 --set xe.patience=1 --set xe.val_images=1"
    project.capt(f"run train-xe {flags}")
    (epoch,) = open_captioner(project.run / "xe.h5").card.history
    assert epoch.validation == pytest.approx({"CIDEr": 0, "loss": epoch.training["loss"]}, rel=1e-4)


def test_a_run_says_how_long_what_is_left_will_take_before_it_starts(project, monkeypatch):
    """Each trial is made to take two minutes, for 2 pictures in extraction and 8 in training."""
    monkeypatch.setattr(forecast, "_seconds", lambda work: (work(), 120)[1])
    monkeypatch.setattr(forecast._Trial, "search", lambda *_: 20)
    said = project.capt("run decode --device cpu").err.partition("Extracting")[0]
    # 30 pictures at a minute; two epochs of 24 at 15 seconds, each with 3 validated; 3 decoded
    assert "45 minutes here (extract-features 30 minutes, train-xe 14 minutes, decode 1 minute)" in said
    assert "(train-xe 7 minutes)" in project.capt("run train-xe --device cpu --set xe.epochs=3").err
    assert "will take" not in project.capt("run").err


@pytest.fixture
def cache(project, monkeypatch):
    """`cache(seed)` makes another revision the one that `me/tiny` means, as a newer download does."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(Path("cache").absolute()))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)

    def point_at(seed):
        repository, commit = Path("cache/models--me--tiny"), str(seed) * 40
        save_tiny_model(repository / "snapshots" / commit, seed=seed)
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs/main").write_text(commit)

    return point_at


def test_a_newer_revision_in_the_cache_is_never_mixed_with_the_one_before(project, cache):
    cache(0)
    Path("me").mkdir()  # A folder of the owner's name does not hide the model.
    project.capt("run extract-features --init-from me/tiny")
    project.capt("run decode --model me/tiny --run-dir untuned --set decode.max_length=3")
    caption = f"caption {pictures()[0]} --model me/tiny --max-length 3 --out rows.jsonl"
    project.capt(caption)
    cache(1)
    project.fails("train-xe", "features")
    project.fails("run", "features.h5", "--force")
    project.fails("decode --run-dir untuned --split val", "features")
    project.fails(caption, "--force")


def test_an_adapters_card_loads_the_revision_that_it_was_tuned_from(project, cache):
    cache(0)
    project.capt("run decode --init-from me/tiny")
    project.capt("export --out adapter")
    cache(1)
    sideways, turned = Image.open(pictures()[0]).rotate(90), Image.Exif()
    turned[0x0112] = 6
    sideways.save("turned.png", exif=turned)
    assert by_the_model_card("adapter", "turned.png") == decoded(project.run)[0].rstrip("…").strip()


def test_the_features_of_another_model_than_the_start_are_refused(project):
    project.capt("run extract-features")
    save_tiny_model("other", seed=1)
    project.fails(f"run --run-dir mixed --init-from other --features {project.run}/features.h5", "features")


@pytest.mark.parametrize(("least", "kept"), [(6, 1), (7, 2)])
def test_on_few_validation_captions_the_loss_chooses_the_epoch(project, monkeypatch, least, kept):
    """There are six. CIDEr falls, and so does the loss."""
    ciders = iter([0.9, 0.1])
    monkeypatch.setattr("capt.stages.trained.captioning.cider_d", lambda *_: next(ciders))
    assert f"best at epoch {kept} of 2" in project.capt(f"run train-xe --set xe.min_val_captions={least}").err
