import numpy as np
import pytest

from capt.core.metrics import CiderReward
from capt.core.text.id_lists import IdLists


def test_they_give_back_the_lists_that_they_were_given():
    images = [[[3, 4, 0], []], [], [[7]]]
    assert list(IdLists(images)) == images and IdLists(images)[-1] == [[7]]


@pytest.mark.parametrize("at_once", [7, 100])
def test_a_reward_is_the_same_from_them_and_however_its_n_grams_are_counted(monkeypatch, at_once):
    draws = np.random.default_rng(0)
    images = [[[*draws.integers(1, 9, draws.integers(8)).tolist(), 0] for _ in range(3)] for _ in range(40)]
    samples = [own[0][:3] + own[1] if len(own[0]) > 3 else own[1] for own in images]
    expected = CiderReward(images).score(range(40), samples)
    monkeypatch.setattr("capt.core.metrics.cider._TOKENS_AT_ONCE", at_once)
    assert CiderReward(IdLists(images)).score(range(40), samples) == pytest.approx(expected)
    assert expected.mean() > 1
