"""How accelerators run every built-in family. It is held to the packed way, here on the CPU."""

import math
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
import torch
from specimens import CPU, specified
from torch._subclasses import FakeTensorMode
from torch.testing import assert_close

from capt.core.models.execution import PACKED, Execution
from capt.core.models.layers.layout import bucket, to_device
from capt.core.models.layers.plain import plain_layers
from capt.core.models.search import BeamSearch, sample
from capt.core.models.weights import trainable_parameters
from capt.core.progress import QUIET
from capt.core.training.captioning import CrossEntropy, SelfCritical
from capt.core.training.hybrid import Hybrid
from capt.core.training.loop import Diverged, RngKey, Schedule, Trainer
from capt.stages.families import FAMILIES
from capt.stages.trained.device_cache import DeviceCache
from capt.stages.trained.predictor import Predictor

STATIC = Execution(static=True)
UNEVEN = {"sizes": [(4, 3), (2, 0), (3, 1)]}
VARIANTS = {
    "photographs": UNEVEN | {"tags": "II"},
    "transformer": UNEVEN | {"layers": 1, "encoder_layers": 1, "heads": 2},
}


class ByLength:
    def score(self, images, samples):
        return np.array(
            [len(ids) + ids[0] / 7 + image for image, ids in zip(images, samples.ids, strict=True)]
        )


class Specimen:
    def __init__(self, name, base=None, **chosen):
        self.spec, self.model, self.images = specified(name, base, **VARIANTS.get(name, {}) | chosen)
        self.tokenizer = tokenizer = self.spec.tokenizer
        texts = [
            ["Red is the maximum", "Red"],
            ["Tan is large"],
            ["a small slice of it and more of it", "a", "it"],
        ]
        self.captions = [list(map(tokenizer.encode, own)) for own in texts]

    def load(self, examples):
        return self.spec.collate([self.images[example] for example in examples])

    def objective(self, kind, execution):
        shared = self.model, self.tokenizer, self.load, lambda: {"none": 0.0}
        if kind in ("xe", "scheduled sampling"):
            tags = [[[id % 3 for id in caption] for caption in image] for image in self.captions]
            chance = 0.5 * (kind != "xe")
            return CrossEntropy(*shared, self.captions, tags, 0.3, 0.1, chance, chance, 0, execution)
        scst = SelfCritical(*shared, ByLength(), 3, 2, "greedy", (), execution)
        return scst if kind == "scst" else Hybrid(scst, self.captions, 0, 0, 0.5)

    def loss_and_gradients(self, kind, execution):
        objective = self.objective(kind, execution)
        self.model.eval().zero_grad()
        measures = objective.measure(objective.load([2, 0, 1], RngKey(0, 1)))
        measures["loss"].backward()
        return measures | {name: each.grad for name, each in trainable_parameters(self.model).items()}

    def found(self, execution):
        predictor = Predictor([self.spec], [self.model.eval()], CPU, execution=execution)
        batch, uniforms = predictor.collate(self.images), torch.rand(3, 2, 7, generator=torch.manual_seed(0))
        found = [*predictor.search(batch, 3, 1.0, no_repeat=2, n_best=2), *predictor.search(batch, 1)]
        found += predictor.sample(batch, uniforms, 2.0, 0.9, no_repeat=1)
        return [[(each.words, pytest.approx(each.score, abs=1e-3)) for each in own] for own in found]


@pytest.fixture(params=FAMILIES.builtins)
def specimen(request, tiny_model):
    return Specimen(request.param, tiny_model() if request.param == "pretrained" else None, dropout=0.0)


def assert_same(found, expected):
    assert_close(found, expected, atol=2e-4, rtol=2e-3)


@pytest.mark.parametrize("kind", ["xe", "scheduled sampling", "scst", "hybrid"])
def test_padding_changes_no_loss_and_no_gradient(specimen, kind):
    expected = specimen.loss_and_gradients(kind, PACKED)
    assert_same(specimen.loss_and_gradients(kind, STATIC), expected)
    with plain_layers():
        assert_same(specimen.loss_and_gradients(kind, STATIC), expected)


def test_padding_changes_no_caption(specimen):
    assert specimen.found(STATIC) == specimen.found(PACKED)


@pytest.mark.parametrize("kind", ["llava", "paligemma", "gemma", "internvl"])
def test_nor_does_it_for_other_pretrained_architectures(tiny_model, kind):
    specimen = Specimen("pretrained", tiny_model(kind), dropout=0.0)
    tokens = int(specimen.model.image_places.numel())
    rows = np.random.default_rng(0).normal(size=(3, tokens, 16)).astype(np.float16)
    specimen.images = [
        i._replace(regions=i.regions._replace(features=own))
        for i, own in zip(specimen.images, rows, strict=True)
    ]
    assert specimen.found(STATIC) == specimen.found(PACKED)
    assert_same(specimen.loss_and_gradients("xe", STATIC), specimen.loss_and_gradients("xe", PACKED))


def test_no_step_asks_the_device_or_mixes_in_a_tensor_of_the_host(specimen, monkeypatch):
    """Fake tensors have no values to ask for. The features are on the device before they are collated."""
    device, execution = torch.device("meta"), replace(STATIC, look_every=100)
    monkeypatch.setattr("torch.autocast", lambda *_, **__: nullcontext())  # It knows no such device.
    kept = DeviceCache(specimen.images.__getitem__, device, math.inf)
    specimen.images, specimen.model = list(map(kept, range(3))), specimen.model.to(device)
    objective = specimen.objective("scheduled sampling", execution)
    batch = to_device(objective.load([0, 1, 2], RngKey(0, 1)), device)
    with FakeTensorMode(allow_non_fake_inputs=True):
        loss = objective.measure(batch)["loss"]
        gradients = torch.autograd.grad(
            loss, [*trainable_parameters(specimen.model).values()], allow_unused=True
        )
        words, _ = BeamSearch(2, specimen.tokenizer, 1, 2, execution).best(specimen.model, batch.images)
        drawn = sample(
            specimen.model, batch.images, torch.rand(3, 2, 2, device=device), specimen.tokenizer, execution
        )
    assert {each.device for each in (*gradients, words, drawn) if each is not None} == {device}


class Counting:
    """A backend of torch.compile, which hears of every graph."""

    def __init__(self):
        torch.compiler.reset()
        self.graphs = Counter()

    def __call__(self, graph, _):
        self.graphs[torch._guards.TracingContext.get_traced_code()[0].co_name] += 1
        return graph.forward


def train(objective, execution, log=lambda event: None, save=lambda state: None, **options):
    schedule = Schedule(2, 2, 1e-3, 0, 0.5, 1, 0, 5, min_epoch_steps=options.pop("steps", 6))
    return Trainer(
        "", objective, schedule, 0, CPU, 1, save, QUIET, log, execution=execution, **options
    ).train()


@pytest.mark.slow
def test_each_step_is_one_graph_that_is_compiled_once_for_each_size_of_batch(specimen):
    """The images differ in their regions, edges and labels, and in their captions' lengths."""
    compiled = Execution(True, counting := Counting())
    specimen.captions = [[image[0], image[-1]] for image in specimen.captions]
    for kind in ("xe", "scst"):
        assert_same(specimen.loss_and_gradients(kind, compiled), specimen.loss_and_gradients(kind, PACKED))
    once = {"_teaching_loss": 1, "_sampling_step": 1, "_surprise_anew": 1}
    assert counting.graphs == once

    for kind in ("xe", "scst"):
        objective = specimen.objective(kind, compiled)
        train(objective, compiled, micro_batch_size=1)
    assert counting.graphs == dict.fromkeys(once, 2)

    search = BeamSearch(3, specimen.tokenizer, 1.0, 2)
    for images in ([0, 1], [2, 1], [1, 1]):
        found = replace(search, execution=compiled)(specimen.model, specimen.load(images).padded())
        assert [own[0].words for own in found] == [
            own[0].words for own in search(specimen.model, specimen.load(images))
        ]
    assert counting.graphs["_beam_step"] == 1


def test_a_beam_wider_than_the_words_that_fit_harms_nothing(specimen):
    search = BeamSearch(60, specimen.tokenizer)
    found = replace(search, execution=STATIC)(specimen.model, specimen.load([0, 1]).padded())
    assert [own[0].words for own in found] == [
        own[0].words for own in search(specimen.model, specimen.load([0, 1]))
    ]


def test_buckets_are_few():
    assert sorted(set(map(bucket, range(101)))) == [8, 12, 16, 24, 32, 48, 64, 96, 128]
    assert all(bucket(size) >= size for size in range(999))


def test_deferred_measures_give_the_same_log(monkeypatch):
    def log_of(execution):
        monkeypatch.setattr(
            "capt.core.training.loop.steps_ahead", lambda device: 16 if execution.static else 1
        )
        rows = []
        train(
            Specimen("photographs", dropout=0.0).objective("xe", execution), execution, rows.append, steps=20
        )
        return [(type(row), row.number, getattr(row, "measures", None) or row.training) for row in rows]

    assert log_of(STATIC) == [(*row[:2], pytest.approx(row[2], rel=1e-3)) for row in log_of(PACKED)]


@pytest.mark.parametrize("save_minutes", [0, 10])
def test_deferred_measures_never_let_harmed_weights_be_saved(save_minutes, before_each, monkeypatch):
    monkeypatch.setattr("capt.core.training.loop.steps_ahead", lambda device: 16)
    specimen, saved = Specimen("photographs"), []
    before_each(Trainer, "_step", lambda call: call == 8 and specimen.model.top_bias.data.fill_(math.nan))
    with pytest.raises(Diverged, match="step 2 of epoch 2"):
        train(specimen.objective("xe", STATIC), STATIC, save=saved.append, save_minutes=save_minutes)
    assert saved and all(np.isfinite(array).all() for state in saved for array in state.weights.values())


def test_the_device_keeps_as_many_features_as_fit():
    images, reads = Specimen("photographs", sizes=[(4, 0)] * 3).images, []
    kept = DeviceCache(
        lambda n: reads.append(n) or images[n], CPU.device, 2.5 * images[0].regions.features.nbytes
    )
    found = [kept(number).regions.features for number in (0, 1, 2, 0, 1, 2)]
    assert reads == [0, 1, 2, 2] and all(
        map(np.array_equal, found, [each.regions.features for each in images] * 2)
    )


@pytest.mark.small_project
def test_a_run_with_static_shapes_is_the_same_run(trained):
    captions = (trained.run / "captions.json").read_text()
    assert set(trained.states("--set static_shapes=true").values()) == {"fresh"}
    trained.capt("decode --force --set static_shapes=true")
    assert (trained.run / "captions.json").read_text() == captions
    assert "static shapes" in trained.capt("train-xe --force").err
    assert trained.capt("train-scst --force").epochs("scst") == [1]
    trained.fails("decode --force --set static_shapes=false --set compile=true", "static")
