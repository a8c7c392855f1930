"""What every family and every reward must do, and that those of other packages need no edit to capt."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from entry_points import install
from plain_family import Brevity, LetterFamily, Letters
from specimens import CPU, ENTRIES, TRUE, specified
from torch.testing import assert_close

from capt.artifacts.checkpoints import CaptionerMetadata, write_model
from capt.artifacts.storage.record import Provenance
from capt.core.errors import CaptError, InputError
from capt.core.models.layers.layout import PackedCaptions, Rows
from capt.core.models.weights import trainable_parameters, weights_of
from capt.core.text.tokenizer import LabelTokenizer, WordTokenizer
from capt.core.training.captioning import CrossEntropy, SelfCritical
from capt.core.training.loop import RngKey
from capt.core.training.rewards import Mix, Samples
from capt.stages.families import FAMILIES, installed_families
from capt.stages.families.base import ModelSpec
from capt.stages.families.saved import open_model, stored
from capt.stages.rewards import OF_PICTURES, REWARDS, RewardData
from capt.stages.settings import Settings
from capt.stages.settings.configuration import NO_RECIPE, find_recipe, resolve, setting_fields
from capt.stages.trained.predictor import Predictor

ENTRY_POINTS = "site/plugin-1.0.dist-info/entry_points.txt"


@pytest.fixture
def plugins(monkeypatch, tmp_path):
    """Installs these families and rewards, in place of any that it installed before."""

    def forget():
        installed_families.cache_clear()
        setting_fields.cache_clear()

    def installed(families, rewards=None):
        install(monkeypatch, tmp_path, REWARDS, **rewards or {})
        of_rewards = (entries := tmp_path / ENTRY_POINTS).read_text()
        install(monkeypatch, tmp_path, FAMILIES, **families)
        entries.write_text(f"{entries.read_text()}\n{of_rewards}")
        forget()

    yield installed
    forget()


@pytest.fixture(params=[*FAMILIES.names(), "letters"])
def specimen(request, tiny_model):
    return specified(request.param, tiny_model() if request.param == "pretrained" else None)


def forced(spec, model, image, caption):
    """Log-probabilities (tokens, ids) under teacher forcing, of one caption of one image."""
    packed = PackedCaptions.of([[caption]], spec.tokenizer.bos)
    return model(spec.collate([image]), packed).words.log_softmax(1)


@torch.no_grad()
def test_steps_equal_teacher_forcing_however_the_cache_is_reordered(specimen):
    spec, model, images = specimen
    captions = [spec.tokenizer.encode(entry.captions[0])[:3] for entry in ENTRIES]
    memory, owners = model.encode(spec.collate(images)), [0, 1, 2]
    cache = model.start(memory, Rows.of(torch.tensor([0, 2, 4]), 2))
    for step, (slots, parents) in enumerate([([0, 2, 4], [0, 2, 2]), ([1, 4, 5], [2, 0]), ([4, 1], [0])]):
        tokens = torch.tensor([[spec.tokenizer.bos, *captions[owner]][step] for owner in owners])
        logits, cache = model.step(memory, Rows.of(torch.tensor(slots), 2), cache, tokens)
        expected = [forced(spec, model, images[owner], captions[owner])[step] for owner in owners]
        assert_close(logits.log_softmax(1), torch.stack(expected), atol=1e-4, rtol=1e-4)
        cache, owners = model.reorder(cache, torch.tensor(parents)), [owners[parent] for parent in parents]


def assert_sound(found, specs_and_models, images):
    """Each caption keeps the rules, and its score is its log-probability under the mean of the models."""
    for image, own in zip(images, found, strict=True):
        for ids, score in own:
            tokenizer = specs_and_models[0][0].tokenizer
            assert 0 < len(ids) <= tokenizer.max_length and not {*ids} & {tokenizer.eos, *tokenizer.banned}
            assert len(set(ids)) == len(ids)
            caption = [*ids, tokenizer.eos]
            chances = torch.stack([forced(*each, image, caption).exp() for each in specs_and_models]).mean(0)
            assert score == pytest.approx(chances[range(len(caption)), caption].log().sum().item(), abs=1e-3)


def test_beams_and_samples_keep_the_rules_and_carry_their_log_probabilities(specimen):
    spec, model, images = specimen
    predictor, uniforms = Predictor([spec], [model], CPU), torch.rand(3, 4, 7, generator=torch.manual_seed(0))
    batch = predictor.collate(images)
    assert_sound(predictor.search(batch, 3, length_penalty=2, no_repeat=1, n_best=2), [(spec, model)], images)
    assert_sound(predictor.sample(batch, uniforms, 3.0, 1.0, no_repeat=1), [(spec, model)], images)


def test_families_that_share_a_tokenizer_make_an_ensemble():
    spec, model, images = specified("photographs")
    letters = specified("letters")[0]
    other = ModelSpec(letters.family, replace(letters.config, words=spec.tokenizer.size), spec.tokenizer)
    members = [(spec, model), (other, other.build())]
    predictor = Predictor(*zip(*members, strict=True), CPU)
    assert_sound(predictor.search(predictor.collate(images), 3, 2, no_repeat=1), members, images)


def test_a_checkpoint_gives_the_model_back(specimen, plugins, tmp_path):
    plugins({"letters": LetterFamily})
    spec, model, images = specimen
    write_model(
        tmp_path / "xe.h5",
        CaptionerMetadata(*stored(spec), {}, {}, []),
        weights_of(model),
        Provenance(),
        False,
    )
    saved = open_model(tmp_path / "xe.h5")
    assert (saved.spec.family.name, saved.spec.config) == (spec.family.name, spec.config)
    assert saved.spec.tokenizer == spec.tokenizer and saved.weights().keys() == model.trainable_state().keys()
    again, caption = Predictor.load([saved], CPU, Settings()).models[0], spec.tokenizer.encode(TRUE)
    assert_close(forced(saved.spec, again, images[0], caption), forced(spec, model, images[0], caption))


@pytest.mark.parametrize("bfloat16", [False, True])
def test_self_critical_training_reaches_the_weights_that_cross_entropy_does(specimen, bfloat16):
    spec, model, images = specimen
    shared = model, spec.tokenizer, lambda examples: spec.collate([images[e] for e in examples]), dict

    class Place:
        def score(self, images, samples):
            return np.arange(len(images), dtype=float)

    def reached(objective):
        model.zero_grad()
        with torch.autocast("cpu", enabled=bfloat16):
            loss = objective.measure(objective.load([0, 1, 2], RngKey(0, 1)))["loss"]
        loss.backward()
        return {name for name, each in trainable_parameters(model).items() if each.grad is not None}

    captions = [[spec.tokenizer.encode(entry.captions[0])] for entry in ENTRIES]
    expected = reached(CrossEntropy(*shared, captions, None, 0, 0, 0, 0))
    assert reached(CrossEntropy(*shared, captions, None, 0, 0, 0.5, 0.5)) == expected
    assert reached(SelfCritical(*shared, Place(), 3, 2, "mean")) == expected


def test_a_word_has_the_probability_of_all_its_pieces():
    spec, model, images = specified("letters")
    ids = spec.tokenizer.ids("a red one")
    ((words, explained),) = Predictor([spec], [model], CPU).explain(
        spec.collate(images[:1]), [ids], [spec.tokenizer]
    )
    chosen = forced(spec, model, images[0], ids)[range(9), ids].tolist()
    assert words == [("A", 0), ("RED", 2), ("ONE", 6)]
    assert explained.log_probabilities == pytest.approx([sum(chosen[:2]), sum(chosen[2:6]), sum(chosen[6:])])


def test_declaring_the_families_imports_no_torch():
    code = "import sys, capt.stages.families as f; f.installed_families(); exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("name", [name for name in REWARDS.names() if name not in OF_PICTURES])
def test_a_reward_reads_each_sample_against_its_own_image(name):
    tokenizer = LabelTokenizer.learn_with_labels([TRUE], ["Red", "Sky Blue", "Tan"], 1, 30)
    reward = REWARDS.load(name)(RewardData(ENTRIES, Path(), tokenizer))
    other, own = reward.score([1, 0], Samples([tokenizer.encode(TRUE)] * 2, tokenizer))
    assert own > other + 0.1 and own == reward.score([0], Samples([tokenizer.encode(TRUE)], tokenizer))[0]


@pytest.mark.parametrize("name", ["cider", "bleu"])
def test_a_model_that_writes_pieces_is_rewarded_on_words(name):
    texts = ["a small slice of it", "a small slice of cake or pie", "asmall slice ofit"]

    def rewards(tokenizer):
        ids = list(map(tokenizer.encode, texts))
        reward = REWARDS.load(name)(RewardData(ENTRIES, Path(), tokenizer))
        return reward.score([2] * 4, Samples([*ids, ids[0][:-1]], tokenizer))

    assert rewards(Letters(80)) == pytest.approx(rewards(WordTokenizer.learn(texts, 1, 80)))


@pytest.mark.parametrize("scores", [[1.0], [1.0, np.nan]])
def test_a_reward_must_give_a_finite_number_for_each_sample(scores):
    class Broken:
        def score(self, images, samples):
            return scores

    with pytest.raises(CaptError, match="broken"):
        Mix({"broken": (1, Broken())}).score([0, 1], Samples([[0], [0]], Letters(1)))


def test_a_familys_keys_have_its_own_defaults_and_limits_hold_for_all(plugins):
    plugins({"letters": LetterFamily, "broken": "absent_package:Family"})
    assert resolve(NO_RECIPE, {"model.family": "letters"}).model.width == 6
    assert resolve(NO_RECIPE, {"model.gain": "2"}).model.width == 1000
    assert resolve(find_recipe("coco"), {"model.family": "letters"}).model.width == 1000
    for key, value in [("gain", "loud"), ("cell_width", -1), ("family", "broken"), ("family", "absent")]:
        with pytest.raises(InputError, match=f"model.{key}"):
            resolve(NO_RECIPE, {f"model.{key}": value})


def test_another_familys_keys_make_nothing_stale(trained, plugins):
    plugins({"letters": LetterFamily})
    result = trained.capt("run --set model.gain=3 --set model.cell_width=4")
    assert not result.ran and "model.gain has no effect" in result.err


def test_another_packages_family_and_reward_work_in_every_command(new, plugins):
    plugins({"letters": LetterFamily}, {"brevity": Brevity})
    with Path("pipeline.toml").open("a") as recipe:
        recipe.write("rewards = { brevity = 0.5 }\n")
    result = new.capt("run --set model.family=letters --set model.gain=0.5 --set model.max_length=12")
    assert result.ran == ["prepare", "extract-features", "train-xe", "train-scst", "decode", "score"]
    assert "validation reward" in result.err
    assert new.facts("xe.h5")["shape"].items() >= {"family": "letters", "gain": 0.5}.items()
    assert set(new.states("--set model.bottom_width=4").values()) == {"fresh"}
    assert new.states("--set scst.rewards.brevity=2")["train-scst"] == "stale"
    new.fails("status --set scst.rewards.absent=1", "scst.rewards.absent", "brevity")
    new.capt("init --out all.toml")
    assert "# gain = 1.0" in Path("all.toml").read_text() and "# brevity" in Path("all.toml").read_text()

    new.capt("report")
    new.capt("export --out model.h5")
    decoded = json.loads((new.run / "captions.json").read_text())
    entries = json.loads((new.run / "dataset.json").read_text())["images"]
    file = next(entry["file"] for entry in entries if entry["id"] == decoded[0]["image_id"])
    command = f"caption scenes/images/{file} --model model.h5 --dataset {new.run}/dataset.json --json"
    row = json.loads(new.capt(command).out)
    assert (row["caption"], row["words"]) == (decoded[0]["caption"], decoded[0]["caption"].split())

    tuned = new.capt("run train-xe --run-dir tuned --init-from model.h5")
    assert tuned.ran[-1] == "train-xe" and open_model(Path("tuned/xe.h5")).spec.config.gain == 0.5

    plugins({})
    new.fails("caption scenes/images --model model.h5", "model.h5", "letters", "install")
