"""Retrieving triples from like pictures, and grounding them in regions."""

import math

import numpy as np
import pytest

from capt.core.models.detector.grounding import NO_NOUN, ground
from capt.core.models.detector.retrieval import Retrieved, TripleIndex

DOG, BALL, GRASS = range(3)
CHASE, ON = range(2)
CHASING, LYING, ROLLING = (DOG, CHASE, BALL), (DOG, ON, GRASS), (BALL, ON, GRASS)


def at(angle):
    return np.array([math.cos(angle), math.sin(angle)], np.float32)


def index_of(angles, stated, texts=None):
    return TripleIndex.of(
        list(map(at, angles)),
        stated,
        lambda kept: np.array([(texts or {}).get(each, (0, 0)) for each in kept]),
    )


def as_dict(retrieved):
    return dict(zip(map(tuple, retrieved.triples.tolist()), retrieved.probabilities.tolist(), strict=True))


def test_a_worked_retrieval_joins_the_neighbours_votes_and_the_texts_logits():
    stated = [{CHASING, LYING}, {CHASING, ROLLING}, {LYING}]
    near, middle, far = (math.exp(10 * math.cos(angle)) for angle in (0.2, 0.4, 0.9))
    chasing, lying = near + middle, (near + far) * math.exp(0.25 * 4)
    found = as_dict(index_of([0.2, 0.4, 0.9], stated, {LYING: (4, 7)})(at(0)))
    assert list(found) == [LYING, CHASING]  # ROLLING is stated only once.
    assert found[LYING] == pytest.approx(lying / (lying + chasing), abs=1e-3)


def test_only_the_hundred_nearest_pictures_vote():
    index = index_of(np.linspace(0.1, 1, 102), [{CHASING}] * 100 + [{LYING}] * 2)
    assert as_dict(index(at(0))) == {CHASING: 1.0}
    assert LYING in as_dict(index(at(1.1)))


@pytest.mark.parametrize("seed", range(3))
def test_a_picture_retrieves_what_it_would_if_it_and_its_copies_had_no_captions(seed):
    random = np.random.default_rng(seed)
    pictures = random.normal(size=(130, 16)).astype(np.float32)
    pictures /= np.linalg.norm(pictures, axis=1, keepdims=True)
    pictures[1] = pictures[0]
    stated = [set(map(tuple, random.integers(5, size=(3, 3)).tolist())) for _ in pictures]
    texts = random.normal(size=(5, 5, 5, 16))

    def index(rows):
        return TripleIndex.of(
            pictures[rows], [stated[n] for n in rows], lambda kept: texts[*zip(*kept, strict=True)]
        )

    whole = index(list(range(130)))
    for own in ({0, 1}, *({n} for n in range(2, 20))):
        without = index([n for n in range(130) if n not in own])
        assert as_dict(whole(pictures[min(own)])) == pytest.approx(
            as_dict(without(pictures[min(own)])), rel=1e-4
        )


def test_a_triple_of_only_one_other_picture_is_not_retrieved_and_nothing_is_grounded():
    retrieved = index_of([0.2, 0.4], [{CHASING}, {CHASING}])(at(0.2))
    grounded = ground(retrieved, np.zeros((2, 3)), np.zeros((2, 2)), 5)
    assert (grounded.nouns.tolist(), grounded.edges.shape) == ([NO_NOUN] * 2, (0, 3))


def grounded(triples, nouns, most=5, predicates=None):
    retrieved = Retrieved(np.array(triples), np.array([0.5, 0.25, 0.125][: len(triples)]))
    predicates = np.zeros((len(nouns) * (len(nouns) - 1), 2)) if predicates is None else predicates
    return [field.tolist() for field in ground(retrieved, np.log(nouns), predicates, most)]


def test_a_noun_takes_its_likeliest_free_region_and_keeps_it():
    nouns = [[0.1, 0.1, 0.3], [0.9, 0.8, 0.9], [0.2, 0.7, 0.1], [0.1, 0.1, 0.1]]
    names, edges, _ = grounded([CHASING, LYING, ROLLING], nouns)
    assert names == [GRASS, DOG, BALL, NO_NOUN]
    assert edges == [[1, CHASE, 2], [1, ON, 0], [2, ON, 0]]
    assert grounded([CHASING, LYING, ROLLING], nouns, most=1)[0] == [NO_NOUN, DOG, BALL, NO_NOUN]


def test_the_pair_network_decides_between_regions_of_like_nouns():
    predicates = np.full((6, 2), -5.0)
    predicates[4, CHASE] = 0  # The fifth pair is (2, 0).
    assert grounded([CHASING], np.full((3, 3), 0.5), predicates=predicates)[1] == [[2, CHASE, 0]]


def test_a_triple_with_no_free_region_is_passed_over_for_a_later_one():
    found = grounded([CHASING, LYING, (BALL, ON, DOG)], [[0.9, 0.1, 0.1], [0.1, 0.9, 0.9]])
    assert found == [[DOG, BALL], [[0, CHASE, 1], [1, ON, 0]], [0.5, 0.125]]
    assert grounded([CHASING], [[0.5, 0.5, 0.5]])[1] == []


def test_a_noun_on_both_sides_takes_two_regions():
    names, edges, _ = grounded(
        [LYING, (DOG, CHASE, DOG)], [[0.9, 0.1, 0.1], [0.1, 0.1, 0.9], [0.2, 0.1, 0.1]]
    )
    assert (names, edges) == ([DOG, GRASS, DOG], [[0, ON, 1], [0, CHASE, 2]])
