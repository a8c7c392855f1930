import numpy as np
import plain
import pytest

from capt.core.models.configs import DetectorConfig
from capt.core.models.detector.graph import ordered_pairs
from capt.core.models.detector.model import PairNetwork
from capt.core.text.triples import Triple
from capt.core.training.bags import Bag, BagMaker
from capt.core.training.loop import RngKey
from capt.core.training.multi_instance import Example, PredicateObjective, mean_average_precision

MAKER = BagMaker(
    predicates={"in": 0, "feed": 1, "on": 2},
    nouns={"grass": 0, "woman": 1},
    lexicon={"woman": "person", "puppy": "dog"},
    classes=frozenset({"person", "hat", "giraffe", "dog"}),
)


def pairs(triple, classes, named=None):
    named = np.ones((len(classes), 2)) if named is None else np.array(named)
    (bag,) = MAKER([Triple(*triple)], classes, named)
    held = ordered_pairs(len(classes))[bag.holds(len(classes))].tolist()
    assert bag.empty == (not held)
    return held


def test_the_bags_of_the_papers_figure_3():
    classes = ["person", "person", "hat", "hat", "giraffe"]
    assert pairs(("woman", "in", "hat"), classes) == [[0, 2], [0, 3], [1, 2], [1, 3]]
    assert pairs(("woman", "feed", "giraffe"), classes) == [[0, 4], [1, 4]]


def test_a_noun_outside_the_lexicon_takes_the_regions_that_the_naming_head_favours():
    assert pairs(("puppy", "on", "grass"), ["dog", "hat", ""], [[0.01, 0], [0.02, 0], [0.3, 0]]) == [[0, 2]]


def test_regions_without_classes_are_matched_by_learned_names_alone():
    assert pairs(("woman", "on", "grass"), ["", "", ""], [[0.0, 0.2], [0.4, 0.0], [0.3, 0.05]]) == [
        [0, 1],
        [0, 2],
    ]


@pytest.mark.parametrize("triple", [("puppy", "in", "hat"), ("woman", "on", "woman"), ("woman", "in", "fog")])
def test_a_triple_may_match_no_pair(triple):
    assert pairs(triple, ["person", "hat"]) == []


def test_a_predicate_with_no_positive_bag_is_left_out_of_the_images_loss():
    regions = plain.some_regions(np.random.default_rng(0), 2)
    bags = [Bag(0, (0,), (1,)), Bag(0, (), (1,)), Bag(1, (), (1,))]
    network = PairNetwork(DetectorConfig(plain.FEATURES, plain.MAP, 4, 3, 0, 0.0))
    batch = PredicateObjective(network, lambda id: regions, [Example("a", 2, bags=bags)], [], 1).load(
        [0], RngKey(0, 0)
    )
    assert batch.bags.ignored.tolist() == [[False, True, False]]
    assert batch.bags.positive.tolist() == [[True, False, False], [False, False, False]]


def test_average_precision_on_worked_rankings():
    scores = np.float32([[4, 1, 0], [3, 1, 0], [2, 1, 0], [1, 1, 0]])
    truth = np.array([[1, 1, 0], [0, 0, 0], [1, 0, 0], [0, 0, 0]], bool)
    assert mean_average_precision(scores, truth) == pytest.approx(((1 + 2 / 3) / 2 + 1 / 4) / 2)
