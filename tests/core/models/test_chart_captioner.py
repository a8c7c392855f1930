import math
from itertools import combinations

import plain
import plain_charts
import pytest
import torch
from torch.nn.functional import adaptive_avg_pool2d, cross_entropy
from torch.testing import assert_close

from capt.core.models.charts.attending import RelationMap
from capt.core.models.charts.model import ChartBatch, ChartModel, FeatureMap, coarser
from capt.core.models.configs import ChartConfig
from capt.core.models.layers.attention import Attention, Nodes
from capt.core.models.layers.layout import PackedCaptions, Rows
from capt.core.models.layers.recurrent import maxout_lstm
from capt.core.models.search import BeamSearch
from capt.core.text.tokenizer import END

VARIANTS = {
    "+".join(names) or "none": {"attention": names}
    for size in range(4)
    for names in combinations(["features", "relations", "labels"], size)
} | {"blind": {"attention": ["labels"], "blind": True}, "whole cells": {"cell_width": 0}}
every_variant = pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)
CAPTIONS = [[[3, 7, 0], [5, 6, 7, 8, 0]], [[9, 0]], [[2, 2, 1, 0], [10, 3, 3, 3, 3, 3]], [[7, 8, 0]]]


@every_variant
def test_loss_and_gradients_are_those_of_equations_1_to_6(variant):
    model, packed = plain_charts.a_captioner(**variant), PackedCaptions.of(CAPTIONS, END)
    expected = -sum(
        plain_charts.logits(model, image, caption).log_softmax(1)[range(len(caption)), caption].sum()
        for image, captions in enumerate(CAPTIONS)
        for caption in captions
    )
    loss = cross_entropy(model(plain_charts.a_batch(), packed).words, packed.targets, reduction="sum")
    assert_close(loss, expected)
    assert_close(plain.gradients(model, loss), plain.gradients(model, expected), atol=1e-5, rtol=1e-4)


@every_variant
def test_stepping_gives_the_plain_logits(variant):
    model = plain_charts.a_captioner(**variant)
    memory, rows = model.encode(plain_charts.a_batch()), Rows.of(torch.tensor([5, 0, 2]), per_image=2)
    state = model.start(memory, rows)
    for t, word in enumerate([0, 3, 4]):
        logits, state = model.step(memory, rows, state, torch.full((3,), word))
        for row, image in enumerate([2, 0, 1]):
            assert_close(logits[row], plain_charts.logits(model, image, [3, 4, 0])[t])


def test_attention_on_a_worked_example():
    attention = Attention(1, 1, 1)
    weights = {"key.weight": [[1.0]], "key.bias": [0.0], "query.weight": [[2.0]], "score.weight": [[3.0]]}
    attention.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    bank = attention.bank(Nodes(torch.tensor([[[1.0], [-2.0], [9.0]]]), torch.tensor([[True, True, False]])))
    first, second = math.exp(3 * math.tanh(1 + 1)), math.exp(3 * math.tanh(-2 + 1))
    context = attention(bank, Rows.of(torch.tensor([0]), 1), torch.tensor([[0.5]]))
    assert context.item() == pytest.approx((first - 2 * second) / (first + second))


def test_the_maxout_cell_on_a_worked_example():
    hidden, cell = maxout_lstm(
        torch.tensor([[0.0, math.log(3), -math.log(3), -1, 4]]), torch.tensor([[-2.0]])
    )
    assert cell.item() == pytest.approx(0.5 * 4 + 0.75 * -2)
    assert hidden.item() == pytest.approx(0.25 * math.tanh(0.5))


def test_relations_of_the_papers_grid_are_those_of_the_concatenating_mlp():
    torch.manual_seed(0)
    relations, cells = RelationMap(6, 5), torch.randn(1, 49, 6)
    found, expected = relations(cells)[0], torch.stack(plain_charts.relation_map(relations, cells[0]))
    assert found.shape == (49**2, 5)
    assert_close(found, expected)
    gradients = [plain.gradients(relations, maps.square().mean()) for maps in (found, expected)]
    assert_close(*gradients)


@pytest.mark.parametrize(("side", "grid"), [(7, 4), (5, 3), (14, 7)])
def test_a_grid_is_pooled_as_torch_pools_it(side, grid):
    square = torch.randn(2, 3, side, side)
    assert_close(coarser(square.flatten(2).mT, grid), adaptive_avg_pool2d(square, grid).flatten(2).mT)


def test_a_pooled_grid_pairs_the_means_of_its_blocks():
    model, batch = plain_charts.a_captioner(["relations"], grid=2), plain_charts.a_batch(side=4)
    cells, paired = model.feature_map(batch.features)[0], []
    model.relation_map.register_forward_pre_hook(lambda _, inputs: paired.append(inputs[0][0]))
    model.encode(batch)
    blocks = [cells[[first, first + 1, first + 4, first + 5]].mean(0) for first in (0, 2, 8, 10)]
    assert_close(paired, [torch.stack(blocks)])


def test_the_order_of_the_labels_tells_the_model_nothing():
    backwards = [labels[::-1] for labels in plain_charts.LABELS]
    batch = ChartBatch.of(plain_charts.some_charts(), backwards, None)
    assert batch.labels.equal(plain_charts.a_batch().labels)


def test_a_blind_model_writes_the_same_whatever_the_picture():
    batch, search = plain_charts.a_batch(), BeamSearch(2, plain.tokenizer(4))
    other = batch._replace(features=-batch.features)
    blind, sighted = plain_charts.a_captioner(["labels"], blind=True), plain_charts.a_captioner(["labels"])
    assert search(blind, batch) == search(blind, other)
    assert search(sighted, batch) != search(sighted, other)


def test_standardising_removes_what_all_charts_share_and_survives_a_dead_channel():
    torch.manual_seed(0)
    features, feature_map = 100 + torch.randn(8, 4, 3) * torch.tensor([1.0, 5.0, 0.0]), FeatureMap(3, 0)
    feature_map.standardise_by(features)
    cells = feature_map(features).flatten(0, 1)[:, :3]
    assert_close(cells.mean(0), torch.zeros(3), atol=1e-4, rtol=0)
    assert 0.3 < cells[:, 0].std() < cells[:, 1].std() < 1


def test_bfloat16_training_stays_near_float32():
    model, packed = plain_charts.a_captioner(), PackedCaptions.of(CAPTIONS, END)

    def gradient(bfloat16):
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            loss = cross_entropy(model(plain_charts.a_batch(), packed).words.float(), packed.targets)
        return torch.cat([values.flatten() for values in plain.gradients(model, loss).values()])

    assert torch.cosine_similarity(gradient(True), gradient(False), dim=0) > 0.98


def test_att_r_at_the_papers_size_keeps_no_map_of_pairs_for_each_word():
    widths = dict.fromkeys(["relation_width", "width", "embedding_width", "attention_width"], 256)
    attention = ["features", "relations", "labels"]
    model = ChartModel(
        ChartConfig(2048, 200, attention, blind=False, cell_width=0, relation_grid=7, dropout=0, **widths)
    )
    chart = ChartBatch(torch.zeros(1, 49, 2048), torch.tensor([[2]]), torch.tensor([[True]]), None)

    def bytes_kept(tokens):
        kept = []
        with torch.autograd.graph.saved_tensors_hooks(kept.append, lambda _: None):
            model(chart, PackedCaptions.of([[[2] * tokens]], END))
        storages = [tensor.untyped_storage() for tensor in kept]
        return sum({storage.data_ptr(): storage.nbytes() for storage in storages}.values())

    one_map = 2401 * 256 * 4
    assert 0 < bytes_kept(2) - bytes_kept(1) < one_map / 20
