"""Each trick for speed against its plain version, and the benchmark's baselines against capt."""

from functools import partial
from itertools import chain

import plain
import plain_batched
import plain_charts
import pytest
import torch
from plain_family import LetterConfig, LetterModel
from torch.nn.functional import cross_entropy, linear
from torch.testing import assert_close
from torch.utils.flop_counter import FlopCounterMode

from capt.core.models.configs import DetectorConfig
from capt.core.models.detector.model import PairBatch, PairNetwork
from capt.core.models.layers import additive
from capt.core.models.layers.layout import PackedCaptions
from capt.core.models.layers.linear import TokenLinear
from capt.core.models.photographs.graph_encoder import PhotoBatch
from capt.core.models.replay import Recorded
from capt.core.models.search import BeamSearch, sample
from capt.core.text.tokenizer import END
from capt.core.training.captioning import SelfCritical, multi_task_loss
from capt.core.training.loop import RngKey

CAPTIONS = [
    [[3, 4, 0], [5, 6, 7, 8, 0]],
    [[9, 0], [2, 0]],
    [[2, 2, 1, 0], [10, 3, 3, 3]],
    [[7, 8, 0], [4, 0]],
]
both_photo_models = pytest.mark.parametrize("variant", [(False, False, "none"), (True, True, "I")])


def photos():
    return PhotoBatch.of(*plain.some_photos())


def assert_same_loss(model, found, expected):
    assert_close(found, expected)
    gradients = plain.gradients(model, found)
    assert max(each.abs().max() for each in gradients.values()) > 1e-3
    assert_close(gradients, plain.gradients(model, expected), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("rows_at_once", [1, 2, 99])
@pytest.mark.parametrize(("key_scale", "query_scale"), [(1, 1), (100, 1), (1, 100), (8, 30), (100, 100)])
def test_additive_attention_is_that_of_autograd_in_any_portions_and_when_saturated(
    monkeypatch, rows_at_once, key_scale, query_scale
):
    monkeypatch.setattr(additive, "_AT_ONCE", rows_at_once * 6 * 4)
    torch.manual_seed(0)
    keys, queries, w = inputs = [
        values.requires_grad_()
        for values in (key_scale * torch.randn(3, 6, 4), query_scale * torch.randn(5, 4), torch.randn(4))
    ]
    fast, images, weighing = additive.Keys(keys, w), torch.tensor([2, 0, 2, 2, 0]), torch.randn(8, 6)
    assert (fast._powers is not None) == (rows_at_once == 1 and key_scale < 100)
    steps = [slice(5), slice(3)]
    found = torch.cat([fast.scores(images[step], queries[step]) for step in steps]).softmax(1)
    expected = torch.cat([(keys[images[step]] + queries[step, None]).tanh() @ w for step in steps]).softmax(1)
    assert_close(found, expected)
    assert_close(*(torch.autograd.grad(each, inputs, weighing) for each in (found, expected)))


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("count", [1, 7, 30])
def test_a_large_layer_in_search_gives_what_torch_gives(bias, count):
    torch.manual_seed(0)
    layer, rows = TokenLinear(512, 1025, bias), torch.randn(count, 1024)[:, ::2]
    with torch.no_grad():
        assert_close(layer(rows), linear(rows, layer.weight, layer.bias))
    assert layer(rows).requires_grad


REPLAYED = {
    "Up-Down": lambda: (plain.a_captioner(False, False, "none"), photos()),
    "MT-II": lambda: (plain.a_captioner(tags="II"), photos()),
    "charts": lambda: (plain_charts.a_captioner(), plain_charts.a_batch()),
}


def recorded_samples(model, images):
    """Three captions of each image are drawn, and two are kept."""
    recorded, uniforms = (
        Recorded(model.eval()),
        torch.rand(4, 3, 5, generator=torch.Generator().manual_seed(0)),
    )
    drawn = sample(recorded, images, uniforms, plain.tokenizer()).tolist()
    return recorded, PackedCaptions.of(
        [[plain.tokenizer(4).as_caption(tokens) for tokens in image[:2]] for image in drawn], END
    )


@pytest.mark.parametrize("make", REPLAYED.values(), ids=REPLAYED)
def test_a_replay_is_a_second_pass(make):
    model, images = make()
    model.word_layer.bias.data[END] += 1.5
    recorded, packed = recorded_samples(model, images)
    assert packed.sizes[-1] < packed.sizes[0]
    found, expected = recorded.replay(packed).words, model(images, packed).words
    assert_close(found, expected)
    assert_same_loss(model, *(cross_entropy(logits, packed.targets) for logits in (found, expected)))


def test_a_replay_runs_torchs_recurrent_layers_in_training_mode_as_cudnn_needs_but_with_no_dropout():
    _, images = REPLAYED["MT-II"]()
    model = LetterModel(LetterConfig(images.features.shape[1], 11, 6, 1.0))
    recorded, packed = recorded_samples(model, images)
    model.gru.dropout, modes = 0.5, []
    model.gru.register_forward_hook(lambda gru, *_: modes.append((gru.training, gru.dropout)))
    recorded.replay(packed)
    assert modes == [(True, 0.0)] and (model.gru.training, model.gru.dropout) == (False, 0.5)


def test_a_replay_multiplies_by_no_weight_again():
    recorded, packed = recorded_samples(*REPLAYED["MT-II"]())
    with FlopCounterMode(display=False) as counter:
        recorded.replay(packed)
    assert set(counter.get_flop_counts()["Global"]) == {torch.ops.aten.bmm}  # attention's weighted means


@both_photo_models
def test_cross_entropy_is_that_of_the_batched_plain_model(variant):
    model, packed, captions = (
        plain.a_captioner(*variant),
        PackedCaptions.of(CAPTIONS, END),
        list(chain(*CAPTIONS)),
    )
    tags = [[word % 3 for word in caption] for caption in captions]
    found = multi_task_loss(model(photos(), packed), packed.targets, packed.alongside(tags), 0.15, 0.0)
    decoder = plain_batched.photo_decoder(model, photos(), 2)
    assert_same_loss(model, found, plain_batched.teaching_loss(decoder, captions, tags, 0.15))


@both_photo_models
def test_self_critical_training_is_that_of_the_batched_plain_model(variant):
    model, reward = plain.a_captioner(*variant), plain.CiderOfIds(CAPTIONS)
    objective = SelfCritical(model, plain.tokenizer(), lambda _: photos(), dict, reward, 4, 3, "greedy")
    batch, decoder_with = objective.load(range(4), RngKey(0, 0)), partial(plain_batched.photo_decoder, model)
    expected = plain_batched.reinforce_loss(
        partial(decoder_with, photos()), batch.uniforms[:, :3], reward.metric, 4
    )
    assert_same_loss(model, objective.measure(batch)["loss"], expected)


@both_photo_models
@torch.no_grad()
def test_beam_search_is_that_of_the_batched_plain_model(variant):
    model = plain.a_captioner(*variant, seed=4, spread=0.9)
    model.word_layer.bias[END] -= 3
    found = [best.words for (best,) in BeamSearch(3, plain.tokenizer(5))(model, photos())]
    assert max(map(len, found)) > 2
    assert found == plain_batched.beam_search(plain_batched.photo_decoder(model, photos(), 3), 3, 5)


def test_the_chart_model_is_the_batched_plain_one():
    model, charts, packed = (
        plain_charts.a_captioner(),
        plain_charts.a_batch(),
        PackedCaptions.of(CAPTIONS, END),
    )
    expected = plain_batched.teaching_loss(plain_batched.chart_decoder(model, charts, 2), [*chain(*CAPTIONS)])
    assert_same_loss(model, cross_entropy(model(charts, packed).words, packed.targets), expected)


@pytest.mark.parametrize("with_maps", [True, False])
def test_the_pair_network_is_the_batched_plain_one(with_maps):
    torch.manual_seed(0)
    images = [
        image if with_maps else image._replace(map=image.map[:0, :0]) for image in plain.some_photos()[0]
    ]
    network = PairNetwork(
        DetectorConfig(plain.FEATURES, plain.MAP if with_maps else plain.FEATURES, 16, 5, 0, 0)
    )
    found, expected = network(batch := PairBatch.of(images)), plain_batched.pair_logits(network, batch)
    assert_close(found, expected)
    assert_same_loss(network, found.square().mean(), expected.square().mean())
