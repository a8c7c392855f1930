import plain
import plain_charts
import pytest
import torch
from torch.testing import assert_close

from capt.core.models.charts.model import ChartBatch
from capt.core.training.captioning import CrossEntropy, SelfCritical, in_turn
from capt.core.training.hybrid import Hybrid
from capt.core.training.loop import RngKey
from capt.core.training.rewards import Mix, Samples

REFERENCES = [[[2, 3, 0], [2, 4, 5, 0]], [[3, 3, 0]], [[4, 2, 3, 0]], [[5, 0], [5, 2, 0]]]


def load(examples):
    charts = plain_charts.some_charts()
    return ChartBatch.of([charts[e] for e in examples], [plain_charts.LABELS[e] for e in examples], None)


def hybrid(fade_epochs, floor):
    scst = SelfCritical(
        plain_charts.a_captioner(),
        plain.tokenizer(),
        load,
        dict,
        plain.CiderOfIds(REFERENCES),
        4,
        3,
        "greedy",
    )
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
    cider, captions = plain.CiderOfIds(REFERENCES), Samples([[2, 3, 0], [3, 0]], plain.tokenizer())
    alone = cider.score([0, 1], captions)
    assert alone.min() > 0
    assert Mix({"a": (0.5, cider), "b": (2, cider)}).score([0, 1], captions) == pytest.approx(2.5 * alone)


def test_references_take_turns_so_that_each_comes_once_before_any_comes_again():
    references = [[number] for number in range(5)]
    assert sorted(in_turn(references, 1, 7, epoch)[0] for epoch in range(5)) == references
    assert in_turn(references, 0, 7, 3) == in_turn(references, 9, 7, 3) == references


def test_tags_follow_the_reference_whose_turn_it_is():
    tags = [[[word + 10 for word in caption] for caption in image] for image in REFERENCES]
    objective = CrossEntropy(
        None, plain.tokenizer(), load, dict, REFERENCES, tags, 0.15, 0, 0.5, 0.5, references=1
    )
    for epoch in (1, 2):
        batch = objective.load([0, 3], RngKey(0, epoch))
        assert len(batch.captions.rows.slots) == 2
        assert torch.equal(batch.tags, batch.captions.targets + 10)
