import numpy as np
import pytest

from capt.core.over_seeds import Sample, gap

IMAGES, RESAMPLES = 100, 1000


def exact(scores):
    """Runs that no choice of images would change."""
    return {seed: Sample(score, np.full(200_000, float(score))) for seed, score in enumerate(scores)}


def test_without_chance_in_the_images_it_is_the_paired_t_interval():
    # The differences are 1, 2 and 3, and Student's t with 2 degrees of freedom is 4.303 at 97.5%.
    found = gap(exact([11, 52, 33]), exact([10, 50, 30]), 0.95, 0)
    reach = 4.303 / 3**0.5
    assert (found.overall.low, found.overall.high) == pytest.approx((2 - reach, 2 + reach), abs=0.05)
    assert (found.images_only.low, found.images_only.high) == pytest.approx((2, 2))


def test_rows_with_other_seeds_are_not_paired_by_seed():
    found = gap(exact([35]), exact([10, 50, 30]), 0.95, 0).overall
    assert (found.delta, found.high - found.delta) == pytest.approx((5, 4.303 * 20 / 3**0.5), rel=0.02)


def test_identical_rows_do_not_differ():
    row = {seed: Sample(seed, np.random.default_rng(seed).normal(size=100)) for seed in range(3)}
    found = gap(row, row, 0.95, 0).overall
    assert (found.low, found.high, found.p) == (0, 0, 1)


@pytest.mark.parametrize(("by_seed", "by_image"), [(1, 0), (0.1, 1), (0, 1)])
def test_the_interval_covers_a_true_difference_of_zero(by_seed, by_image):
    generator = np.random.default_rng(0)
    weights = generator.multinomial(IMAGES, np.full(IMAGES, 1 / IMAGES), RESAMPLES) / IMAGES

    def row():
        runs = by_image * generator.normal(size=IMAGES) + by_seed * generator.normal(size=(3, 1))
        return {seed: Sample(run.mean(), weights @ run) for seed, run in enumerate(runs)}

    found = [gap(row(), row(), 0.95, trial).overall for trial in range(400)]
    assert 0.92 <= np.mean([each.low <= 0 <= each.high for each in found]) <= 0.99
