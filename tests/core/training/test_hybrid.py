import plain
import plain_charts
import pytest
import torch
from torch.testing import assert_close

from capt.core.charts.chart import Chart, Series
from capt.core.metrics import CiderReward
from capt.core.models.charts.model import ChartBatch
from capt.core.text.tokenizer import Codec
from capt.core.training.captioning import CrossEntropy, SelfCritical, in_turn
from capt.core.training.hybrid import Hybrid
from capt.core.training.loop import RngKey
from capt.core.training.rewards import FactReward, Mix

REFERENCES = [[[2, 3, 0], [2, 4, 5, 0]], [[3, 3, 0]], [[4, 2, 3, 0]], [[5, 0], [5, 2, 0]]]
SLICES = [(9, "Sky Blue"), (1, "Tan")]


def load(examples):
    charts = plain_charts.some_charts()
    return ChartBatch.of([charts[e] for e in examples], [plain_charts.LABELS[e] for e in examples], None)


def hybrid(fade_epochs, floor):
    scst = SelfCritical(plain_charts.a_captioner(), load, dict, CiderReward(REFERENCES), 4, 3, "greedy", 4)
    return Hybrid(scst, REFERENCES, 0, fade_epochs, floor)


def test_the_loss_is_equation_8():
    objective, key = hybrid(fade_epochs=2, floor=0.2), RngKey(0, 1, 0.5)
    model, scst = objective.model, objective.self_critical
    found = objective.measure(objective.load([3, 0], key))["loss"]

    reinforcement = scst.measure(scst.load([3, 0], key))["loss"]
    supervised = -sum(
        plain_charts.logits(model, image, caption).log_softmax(1)[range(len(caption)), caption].sum() / 4
        for image in (3, 0)
        for caption in REFERENCES[image]
    )
    expected = 0.6 * reinforcement + 0.4 * supervised
    assert reinforcement.abs() > 1e-3
    assert_close(found, expected)
    assert_close(plain.gradients(model, found), plain.gradients(model, expected), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(
    ("fade_epochs", "floor", "weights"),
    [(2, 0, [1, 0.75, 0, 0]), (2, 0.2, [1, 0.8, 0.2, 0.2]), (0, 0.1, [0.1, 0.1, 0.1, 0.1])],
)
def test_the_weight_of_cross_entropy_falls_from_one_to_its_floor(fade_epochs, floor, weights):
    objective = hybrid(fade_epochs, floor)
    assert [objective.cross_entropy_weight(epochs) for epochs in (0, 0.5, 2, 9)] == pytest.approx(weights)


def test_a_reward_is_the_weighted_sum_of_its_parts():
    cider, captions = CiderReward(REFERENCES), [[2, 3, 0], [3, 0]]
    alone = cider.score([0, 1], captions)
    assert alone.min() > 0
    assert Mix([(0.5, cider), (2, cider)]).score([0, 1], captions) == pytest.approx(2.5 * alone)


def test_references_take_turns_so_that_each_comes_once_before_any_comes_again():
    references = [[number] for number in range(5)]
    assert sorted(in_turn(references, 1, 7, epoch)[0] for epoch in range(5)) == references
    assert in_turn(references, 0, 7, 3) == in_turn(references, 9, 7, 3) == references


def test_tags_follow_the_reference_whose_turn_it_is():
    tags = [[[word + 10 for word in caption] for caption in image] for image in REFERENCES]
    objective = CrossEntropy(None, load, dict, REFERENCES, tags, 0.15, 0, 0.5, 0.5, references=1)
    for epoch in (1, 2):
        batch = objective.load([0, 3], RngKey(0, epoch))
        assert len(batch.captions.rows.slots) == 2
        assert torch.equal(batch.tags, batch.captions.targets + 10)


def test_the_fact_reward_reads_each_caption_against_its_own_chart():
    true = "This is a pie chart. It compares 2 slices: Red and Sky Blue. Red is the maximum."
    codec = Codec.learn_with_labels([true], ["Red", "Sky Blue", "Tan"], 1, 30)
    right, other = (Chart("pie", [Series("Red", [red]), Series(label, [5])]) for red, label in SLICES)
    claims, labels = (
        FactReward([right, other], codec, *weights).score([1, 0], [codec.encode(true)] * 2)
        for weights in [(1, 0), (0, 2)]
    )
    assert claims[0] == 0 < claims[1]
    assert labels.tolist() == [1, 2]
