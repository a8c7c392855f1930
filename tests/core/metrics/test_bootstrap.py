import numpy as np
import pytest
from random_captions import random_corpus

from capt.core.metrics import Difference, Measure, Scorer, Scores, differences, intervals


def means(values):
    return Scores([Measure.mean("x", np.array(values, float))])


def test_identical_systems_get_p_of_one():
    captions, references = random_corpus(0, images=30)
    first, second = (Scorer(references).score(captions) for _ in range(2))
    assert set(differences(first, [second], 200)[0].values()) == {Difference(0, 0, 0, 1)}


def test_a_gain_on_one_image_is_not_significant():
    # The image is missing from 1 / e of the resamples, and those ties count against the gain on both sides.
    gain = differences(means([0] * 200), [means([1] + [0] * 199)], 4000)[0]["x"]
    assert gain.p == pytest.approx(2 / np.e, abs=0.04)


def test_intervals_and_p_values_follow_the_normal_approximation():
    rng = np.random.default_rng(0)
    shared_difficulty, noise = 10 * rng.normal(size=900), rng.normal(size=900)
    gain = (noise - noise.mean()) / noise.std() + 1.96 / 30  # 1.96 standard errors

    found = differences(means(shared_difficulty), [means(shared_difficulty + gain)], 5000)[0]["x"]
    alone = intervals(means(gain), 5000)["x"]

    assert found.delta == pytest.approx(1.96 / 30)
    assert found.p == pytest.approx(0.05, abs=0.015)
    assert (found.low, found.high) == pytest.approx((0, 2 * 1.96 / 30), abs=0.005)
    assert (alone.low, alone.high) == pytest.approx((found.low, found.high))


def test_a_resample_of_bleu_is_bleu_of_the_images_drawn():
    captions, references = random_corpus(1, images=6)
    drawn = [0, 0, 0, 2, 5, 5]
    resample = Scorer(references, ["bleu"]).score(captions).weighted(np.bincount(drawn)[None].astype(float))
    direct = Scorer([references[i] for i in drawn], ["bleu"]).score([captions[i] for i in drawn])
    assert resample[0].tolist() == pytest.approx(list(direct.metrics.values()))


def test_the_seed_decides_the_resamples():
    scores = means(np.random.default_rng(0).random(50))
    assert intervals(scores, 100, seed=1) == intervals(scores, 100, seed=1) != intervals(scores, 100, seed=2)


def test_undefined_scores_are_left_out_and_never_significant():
    assert means([1, np.nan, 3]).metrics == {"x": 2}
    undefined = means([np.nan] * 3)
    assert differences(undefined, [undefined], 50)[0]["x"].p == 1
