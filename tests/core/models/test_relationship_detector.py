import math
from itertools import permutations

import numpy as np
import plain
import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.nn.functional import layer_norm
from torch.testing import assert_close

from capt.core.hardware import Hardware
from capt.core.models.configs import DetectorConfig
from capt.core.models.detector.graph import Graph
from capt.core.models.detector.graph_builder import GraphBuilder
from capt.core.models.detector.model import CrossFittedDetector, PairBatch, cell_shares, pair_geometry
from capt.core.models.detector.noisy_or import Bags, bag_loss, evidence, log_probability, starting_bias
from capt.core.models.layers.layout import to_device


def a_detector(nouns=2, folds=0):
    torch.manual_seed(0)
    return CrossFittedDetector(DetectorConfig(plain.FEATURES, plain.MAP, 16, 5, nouns, dropout=0.0), folds)


def test_noisy_or_of_a_worked_bag():
    logits = torch.tensor([[0.5], [0.2], [0.1]]).logit()
    probability = log_probability(evidence(logits, torch.zeros(3, dtype=torch.long), 1)).exp()
    assert probability.item() == pytest.approx(1 - 0.5 * 0.8 * 0.9)


def test_equation_5_on_a_worked_image():
    # Three pairs. The first predicate's bag is pairs 0 and 1, the second is not stated, the third has no bag.
    chances = torch.tensor([[0.5, 0.1, 0.9], [0.2, 0.3, 0.9], [0.4, 0.2, 0.9]])
    bags = Bags(torch.tensor([[1, 0, 0], [1, 0, 0], [0, 0, 0]]).bool(), torch.tensor([[False, False, True]]))
    loss = bag_loss(chances.logit(), torch.zeros(3, dtype=torch.long), bags)
    assert loss.item() == pytest.approx(
        -(math.log(1 - 0.5 * 0.8) + math.log(0.6) + math.log(0.9 * 0.7 * 0.8))
    )


@pytest.mark.parametrize(("logit", "positive"), [(5.0, False), (-40.0, True)])
def test_a_bag_of_1260_pairs_that_is_sure_and_wrong_still_has_a_gradient(logit, positive):
    logits = torch.full((1260, 1), logit, dtype=torch.bfloat16, requires_grad=True)
    bags = Bags(torch.full((1260, 1), positive), torch.tensor([[False]]))
    loss = bag_loss(logits, torch.zeros(1260, dtype=torch.long), bags)
    loss.backward()
    assert loss.item() == pytest.approx(
        40 - math.log(1260) if positive else 1260 * math.log1p(math.exp(5)), rel=1e-4
    )
    assert logits.grad.float().sum().item() == pytest.approx(
        -1 if positive else 1260 / (1 + math.exp(-5)), rel=1e-2
    )


def test_a_bag_starts_at_its_predicates_frequency():
    each = starting_bias(torch.tensor([0.3, 0.01]), 1260).double().sigmoid()
    assert (1 - (1 - each) ** 1260).tolist() == pytest.approx([0.3, 0.01], rel=1e-3)


def test_a_box_pools_cells_by_its_area_in_them():
    shares = cell_shares(torch.tensor([[0.25, 0.0, 1.0, 0.5]]), side=2)
    assert shares[0].tolist() == pytest.approx([1 / 3, 2 / 3, 0, 0])


def test_the_pair_network_equals_one_that_concatenates_every_pairs_features():
    network, (images, _) = a_detector().pairs, plain.some_photos()
    first = torch.cat(
        [layer.weight for layer in (network.subject, network.object, network.union, network.geometry)], 1
    )
    expected = []
    for image in images:
        features = layer_norm(torch.from_numpy(image.features).float(), [plain.FEATURES])
        cells = layer_norm(torch.from_numpy(image.map).float(), image.map.shape).flatten(0, 1)
        for i, j in permutations(range(len(features)), 2):
            both = torch.from_numpy(image.boxes[[i, j]])
            union = cell_shares(torch.cat([both[:, :2].amin(0), both[:, 2:].amax(0)])[None], 4)[0] @ cells
            inputs = torch.cat([features[i], features[j], union, pair_geometry(both[:1], both[1:])[0]])
            expected.append(network.output((first @ inputs + network.geometry.bias).relu()))
    found, expected = network(PairBatch.of(images)), torch.stack(expected)
    assert_close(found, expected)
    assert_close(*(plain.gradients(network, logits.square().mean()) for logits in (found, expected)))


def test_boxes_without_area_give_finite_logits():
    image = plain.some_regions(np.random.default_rng(0), 2)._replace(boxes=np.ones((2, 4), np.float32))
    assert a_detector().pairs(PairBatch.of([image])).isfinite().all()


def test_the_detector_makes_no_tensor_on_the_host():
    device = torch.device("meta")
    detector, batch = a_detector().to(device), to_device(PairBatch.of(plain.some_photos()[0]), device)
    bags = to_device(Bags(torch.ones(len(batch.subjects), 5).bool(), torch.zeros(4, 5).bool()), device)
    with FakeTensorMode(allow_non_fake_inputs=True):
        results = bag_loss(detector.pairs(batch), batch.image_of_pair, bags), detector.names(batch)
    assert {result.device for result in results} == {device}


def builder(detector, nouns=("grass", "dog"), edges=3, threshold=0.0, choice="pairs"):
    hardware = Hardware(torch.device("cpu"), False)
    return GraphBuilder(detector, ["dog"], nouns, choice, edges, threshold, 0.5, hardware)


def test_a_graph_has_the_likeliest_pairs_each_with_its_best_predicate():
    detector, (images, _) = a_detector(), plain.some_photos()
    for image, graph in zip(images, builder(detector)(images), strict=True):
        chances = detector.pairs(PairBatch.of([image])).sigmoid().tolist()
        pairs = zip(chances, permutations(range(len(image.boxes)), 2), strict=True)
        ranked = sorted(((max(row), [i, row.index(max(row)), j]) for row, (i, j) in pairs), reverse=True)
        assert graph.edges.tolist() == [edge for _, edge in ranked[:3]]
    above = float(builder(detector)(images)[0].probabilities[:2].mean())
    assert len(builder(detector, threshold=above)(images)[0].edges) == 1


def test_a_graph_of_predicates_has_the_likeliest_by_noisy_or_each_once_at_its_best_pair():
    detector, (images, _) = a_detector(), plain.some_photos()
    graphs = builder(detector, edges=2, choice="predicates")(images)
    assert [len(graph.edges) for graph in graphs] == [2, 0, 2, 2]
    for image, graph in zip(images, graphs, strict=True):
        chances = detector.pairs(PairBatch.of([image])).detach().double().sigmoid().numpy()
        pairs, nowhere = list(permutations(range(len(image.boxes)), 2)), (1 - chances).prod(0)
        likeliest = np.argsort(nowhere)[: len(graph.edges)]
        assert graph.edges[:, 1].tolist() == likeliest.tolist()
        assert [(i, j) for i, _, j in graph.edges] == [pairs[chances[:, r].argmax()] for r in likeliest]
        np.testing.assert_allclose(graph.probabilities, 1 - nowhere[likeliest], rtol=1e-5)


def test_an_image_of_a_fold_gets_its_graph_from_that_folds_detector():
    detector, (images, _) = a_detector(folds=2), plain.some_photos()
    for predicate, member in enumerate([detector, *detector.folds]):
        member.pairs.output.bias.data[predicate] = 9.0
    images = [image for image in images if len(image.boxes) > 1][:2] * 2
    graphs = builder(detector)(images, [1, None, 0, 1])
    assert [set(graph.edges[:, 1].tolist()) for graph in graphs] == [{2}, {0}, {1}, {2}]
    assert [len(graph.names) for graph in graphs] == [len(image.boxes) for image in images]


@pytest.mark.parametrize(
    ("lent", "edges"),
    [
        ([7, 8, 9, 6], [[0, 7, 1], [1, 8, 0], [0, 9, 2]]),
        ([7, 8], [[0, 7, 1], [1, 8, 0], [0, 7, 2]]),
        ([], []),
    ],
)
def test_a_control_keeps_its_names_and_pairs_and_has_no_predicate_of_its_own(lent, edges):
    own = Graph(np.int32([3, 4, 5]), np.int32([[0, 1, 1], [1, 2, 0], [0, 3, 2]]), np.float32([0.3, 0.2, 0.1]))
    theirs = np.int32([[5, predicate, 4] for predicate in lent]).reshape(-1, 3)
    control = own.with_predicates_of(Graph(np.zeros(6, np.int32), theirs, np.ones(len(lent), np.float32)))
    assert (control.names.tolist(), control.edges.tolist()) == ([3, 4, 5], edges)
    assert len(control.probabilities) == len(edges) and own.edges[0, 1] == 1


def test_a_region_without_a_sure_class_gets_a_learned_name_if_there_are_any():
    image = plain.some_regions(np.random.default_rng(0), 4)
    image = image._replace(classes=["dog", "dog", "", "never seen"], confidences=np.float32([0.9, 0.2, 1, 1]))
    detector = a_detector()
    detector.names.output.bias.data = torch.tensor([9.0, -9.0])
    for made, expected in [
        (builder(detector), ["dog", "grass", "grass", "grass"]),
        (builder(a_detector(nouns=0), nouns=()), ["dog", "dog", "", ""]),
    ]:
        assert [list(made.names)[name] for name in made([image])[0].names] == expected
