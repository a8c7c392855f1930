import numpy as np
import plain
import pytest
import torch

from capt.core.models.configs import DetectorConfig
from capt.core.models.detector.model import PairBatch, RelationshipDetector
from capt.core.models.detector.naming import noun_probabilities
from capt.core.training.bags import Bag
from capt.core.training.name_baseline import NameBaseline
from capt.core.training.recall import RecallEstimate, recalled, share

MAN, HORSE, HAT, GIRL = range(4)
RIDE, FEED, WEAR = range(3)


def guess(baseline, names, count):
    return baseline.edges(np.int32(names), count).tolist()


@pytest.fixture
def baseline():
    """Of ten men with a horse and a hat, six ride, three feed and two wear."""
    baseline = NameBaseline(4, 3)
    for image in range(10):
        bags = [Bag(RIDE, (0,), (1,))] * (image < 6) + [Bag(FEED, (0,), (1,))] * (image < 3)
        baseline.learn(np.int32([MAN, HORSE, HAT]), bags + [Bag(WEAR, (0,), (2,))] * (image < 2))
    return baseline


@pytest.mark.parametrize(
    ("edges", "count"),
    [
        ([[1, RIDE, 2]], 1),
        ([[0, RIDE, 2], [1, RIDE, 2]], 1),
        ([[0, RIDE, 2], [1, FEED, 2]], 2),
        ([[2, RIDE, 1]], 0),
        ([[0, FEED, 2]], 0),
        ([], 0),
    ],
)
def test_a_triple_is_recalled_once_by_its_predicate_on_any_pair_of_its_bag(edges, count):
    assert recalled([Bag(RIDE, (0, 1), (2,)), Bag(FEED, (1,), (2,))], np.int32(edges)) == count


def test_the_baseline_gives_the_likeliest_edges_first_though_they_share_a_pair(baseline):
    assert guess(baseline, [HAT, HORSE, MAN], 3) == [[2, RIDE, 1], [2, FEED, 1], [2, WEAR, 0]]


def test_the_baseline_wastes_no_edge_on_saying_the_same_of_a_look_alike(baseline):
    assert guess(baseline, [MAN, MAN, HORSE, HAT], 3) == [[0, RIDE, 2], [0, FEED, 2], [0, WEAR, 3]]


def test_names_never_seen_together_are_judged_by_each_alone(baseline):
    assert guess(baseline, [HAT, GIRL], 1) == [[1, WEAR, 0]]


def test_the_baseline_goes_by_rates_and_not_by_how_common_the_names_are(baseline):
    for _ in range(4):
        baseline.learn(np.int32([GIRL, HAT]), [Bag(WEAR, (0,), (1,))])
    assert guess(baseline, [MAN, HORSE, GIRL, HAT], 1) == [[2, WEAR, 3]]


@pytest.mark.parametrize(("regions", "count", "edges"), [(1, 2, 0), (3, 0, 0), (3, 2, 2), (3, 9, 3)])
def test_the_baseline_uses_its_edges_while_it_has_anything_new_to_say(baseline, regions, count, edges):
    assert len({said for i, said, j in guess(baseline, [MAN] * regions, count) if i != j}) == edges


def test_intervals_on_worked_values():
    # Two images of two triples with recalls 1 and 0: a standard error of 0.5.
    assert share([2, 0, 0], [2, 2, 0]) == pytest.approx((0.5, 1.96 * 0.5))
    assert share([1], [4]) == (0.25, None)
    assert RecallEstimate(0.9, 0.03).minus(RecallEstimate(0.7, 0.04)) == pytest.approx((0.2, 0.05))
    assert RecallEstimate(1.0, 0.03).minus(RecallEstimate(0.5, None)) == (0.5, None)


@pytest.mark.parametrize("nouns", [0, 5])
def test_the_naming_head_in_numpy_is_the_one_that_training_uses(nouns):
    regions = plain.some_regions(np.random.default_rng(0), 3)
    detector = RelationshipDetector(DetectorConfig(plain.FEATURES, plain.MAP, 8, 3, nouns, 0.5)).eval()
    weights = {name: each.numpy() for name, each in detector.state_dict().items()}
    with torch.no_grad():
        (expected,) = detector.noun_probabilities(PairBatch.of([regions]))
    np.testing.assert_allclose(noun_probabilities(weights, regions.features), expected, atol=1e-6)
