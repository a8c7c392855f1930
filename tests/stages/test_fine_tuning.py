"""`--init-from`, and training on several splits."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from capt.artifacts.checkpoints import open_detector, read_state
from capt.artifacts.graphs import Graphs
from capt.core.errors import StoppedEarly
from capt.core.training.loop import Trainer
from capt.stages.families.saved import open_model

STILL = "--set xe.learning_rate=1e-12 --set mil.learning_rate=1e-12 --set xe.epochs=1 --set scst.epochs=0"


def add_pictures(project, first_id=100, caption="a zebra chasing a red circle"):
    """Three training pictures. "zebra" is a new word and a new name, and "chase" a new predicate."""

    def add(document):
        for id, old in enumerate(document["images"][:3], first_id):
            picture = Image.open(f"scenes/images/{old['filename']}").convert("RGB")
            ImageOps.expand(picture, id).save(f"scenes/images/new{id}.png")
            document["images"].append(
                old | {"cocoid": id, "filename": f"new{id}.png", "sentences": [{"raw": caption}]}
            )

    def add_boxes(instances):
        for id in range(first_id, first_id + 3):
            instances["images"].append({"id": id, "width": 1, "height": 1})
            instances["annotations"] += [box | {"image_id": id} for box in instances["annotations"][:2]]

    project.edit("captions.json", add)
    project.edit("instances.json", add_boxes)


def rows_by_word(weights, vocabularies):
    """Each array, or for those with a row a word, each row under its word."""
    return {
        (name, word): row
        for name, array in weights.items()
        for words in [next((words for layer, words in vocabularies.items() if layer in name), None)]
        for word, row in (zip(words, array, strict=True) if words else [(None, array)])
    }


def all_weights(run):
    captioner, detector = open_model(run / "xe.h5"), open_detector(run / "mil.h5")
    words, graphs = captioner.spec.tokenizer.vocabulary, Graphs(run / "graphs.h5")
    layers = {"word_embedding": words, "f_word.3": words, "name_embedding": graphs.names}
    layers |= {"predicate_embedding": graphs.predicates, "pairs.output": graphs.predicates}
    return rows_by_word(
        captioner.weights() | detector.weights(), layers | {"names.output": detector.card.nouns}
    )


def test_fine_tuning_keeps_every_weight_and_adds_words_names_and_predicates(trained):
    trained.capt(f"export --model {trained.run}/xe.h5 --out model.h5")
    before = all_weights(trained.run)
    add_pictures(trained)
    trained.edit(
        "instances.json", lambda d: d["categories"][0].update(name="aardvark")
    )  # renumbers the names
    Path("pipeline.toml").write_text(Path("pipeline.toml").read_text().replace("width = ", "width = 1"))
    trained.capt(f"run train-xe --run-dir b --init-from model.h5 {STILL}")

    after = all_weights(Path("b"))
    assert all(np.allclose(after[key], row, atol=1e-7) for key, row in before.items())
    new = {(name.split(".")[-2], word) for name, word in after.keys() - before.keys()}
    assert new >= {("word_embedding", "zebra"), ("3", "chasing"), ("name_embedding", "aardvark")}
    assert new >= {("predicate_embedding", "chase"), ("output", "chase"), ("output", "zebra")}
    steps = {
        int(value) for name, value in read_state(Path("b/xe.state.h5")).optimiser.items() if "/step" in name
    }
    assert steps == {4}  # 27 images in batches of 8


def test_a_run_is_tuned_from_its_own_model_once_for_each_new_lot_of_pictures(trained):
    command, first = f"run --init-from {trained.run}/scst.h5", trained.facts("scst.h5")["digest"]
    add_pictures(trained)
    trained.fails(command, "--force")
    assert "3 images extracted, 30 kept" in trained.capt(f"{command} --force").err
    second = trained.facts("scst.h5")["digest"]
    assert trained.facts("xe.h5")["inputs"]["the starting model"] == first != second
    assert trained.capt(f"{command} --force").ran == trained.capt("run").ran == []
    assert open_model(trained.run / "init.h5").record.digest == first

    # Another rate starts from the same model, and other pictures from the one that the name now means.
    trained.capt(f"{command} --force --set scst.learning_rate=1e-3")
    assert trained.facts("xe.h5")["inputs"]["the starting model"] == first
    second = trained.facts("scst.h5")["digest"]
    add_pictures(trained, 110, "a yak above a cross")
    trained.capt(f"{command} --force")
    assert trained.facts("xe.h5")["inputs"]["the starting model"] == second
    assert {"zebra", "yak"} <= set(open_model(trained.run / "scst.h5").spec.tokenizer.vocabulary)
    assert set(trained.states().values()) == {"fresh"}


@pytest.mark.slow
@pytest.mark.parametrize("source", ["", "/xe.h5"])
def test_a_stopped_tuning_of_a_runs_own_model_goes_on_from_the_same_start(
    trained, before_each, monkeypatch, source
):
    monkeypatch.setattr(
        "capt.stages.trained.captioning.cider_d", lambda *_: 0.0
    )  # so that the tuned weights are kept

    def stop_in_scst(call):
        if call == 5:  # names, predicates, and two epochs of cross-entropy come first
            raise StoppedEarly("Stopped.")

    command = f"run --init-from {trained.run}{source} --force"
    first = trained.facts(source[1:] or "scst.h5")["digest"]
    before_each(Trainer, "_train_epoch", stop_in_scst)
    trained.capt(command, code=75)
    assert trained.capt(command).ran[0] == "train-scst"
    assert trained.facts("xe.h5")["inputs"]["the starting model"] == first


def test_a_tuned_run_outlives_its_source_and_notices_another(trained):
    trained.capt("export --out model.h5")
    trained.capt(f"run train-xe --run-dir b --init-from model.h5 {STILL}")
    Path("model.h5").unlink()
    assert trained.states("--run-dir b")["train-xe"] == "fresh"
    trained.capt("train-xe --force --seed 5 --epochs 1")
    trained.capt(f"export --model {trained.run}/xe.h5 --out model.h5")
    trained.fails("run --run-dir b", "the starting model changed")


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--init-from gone.h5", "gone.h5 does not exist"),
        ("--init-from b/init.previous.h5", "Copy it elsewhere"),
        ("--init-from runs/tiny/mil.h5", "capt.captioner"),
        ("--init-from runs/tiny --set model.width=9", "model.width was 16 and is 9"),
        ("--init-from runs/tiny --set features.pool=1", "features.pool was 2 and is 1"),
        ("--init-from runs/tiny --model runs/tiny", "only one"),
    ],
)
def test_what_cannot_be_tuned_is_refused_before_any_extraction(trained, flags, phrase):
    trained.fails(f"run --run-dir b {flags}", phrase)
    assert not Path("b/features.h5").exists()


def test_a_model_is_not_tuned_onto_itself(trained):
    trained.capt("train-xe --out other.h5 --epochs 1")
    other = Path("other.h5").read_bytes()
    trained.fails(
        f"train-xe --init-from other.h5 --mil {trained.run}/mil.h5 --out other.h5 --force", "written over"
    )
    assert Path("other.h5").read_bytes() == other


@pytest.mark.slow
def test_training_on_two_splits_is_training_on_their_union(new):
    def say_zebra(document):
        document["images"][9]["sentences"][0]["raw"] = "a zebra chasing a cross"

    new.edit("captions.json", say_zebra)
    result = new.capt("run --train-on test,train")
    assert "trained on 3 of these 3 images" in result.err
    assert "zebra" in open_model(new.run / "scst.h5").spec.tokenizer.vocabulary

    document = json.loads(Path("captions.json").read_text())
    for image in document["images"]:
        image["split"] = image["split"].replace("test", "train")
    Path("merged.json").write_text(json.dumps(document))
    new.capt("run train-scst --run-dir b --captions merged.json")
    assert open_model(Path("b/scst.h5")).record.digest == new.facts("scst.h5")["digest"]

    new.correct_caption(19)
    assert new.states()["train-xe"] == "stale"


def test_with_no_recipe_named_a_grid_model_is_reused_as_it_was_trained(new):
    Path("pipeline.toml").unlink()
    data = "--captions captions.json --images scenes/images"
    small = "features.encoder=pixels features.encoder_size=32 model.width=8 model.max_length=33 xe.epochs=1"
    new.capt(f"run train-xe -c grid {data} " + " ".join(f"--set {each}" for each in small.split()))
    new.capt("export -c grid --no-repeat 2 --out model.h5")
    add_pictures(new)

    tuned = new.capt(f"run decode --init-from model.h5 {data} --run-dir b --set xe.epochs=1")
    tokenizer = open_model(Path("b/xe.h5")).spec.tokenizer
    assert "zebra" in tokenizer.vocabulary and tokenizer.max_length == 33 and "train-scst" not in tuned.ran
    assert json.loads(Path("b/captions.record.json").read_text())["settings"]["decode.no_repeat"] == 2
    assert new.capt("run decode --run-dir b").ran == []
    new.fails(f"run --model model.h5 {data}", "runs/grid holds a trained run", "--run-dir")


def test_learning_from_the_validation_split_too_makes_all_that_learns_stale(trained):
    stages = json.loads(trained.capt("status --json --set model.train_on=train,val").out)["stages"]
    named = {each["name"] for each in stages if "model.train_on" in " ".join(each["reasons"])}
    assert named == {"parse-triples", "train-mil-detector", "train-xe", "train-scst"}
