from itertools import combinations

import numpy as np
import pytest

from capt.core.metrics.kendall import kendall_taus


def plain(x, y):
    signs = np.array(
        [(np.sign(a - b), np.sign(c - d)) for (a, c), (b, d) in combinations(zip(x, y, strict=True), 2)]
    )
    surplus, levels = signs.prod(1).sum(), min(len(set(x)), len(set(y)))
    return surplus / np.sqrt(np.count_nonzero(signs, axis=0).prod()), 2 * surplus * levels / (
        len(x) ** 2 * (levels - 1)
    )


def test_a_worked_example():
    """Of ten pairs, two agree and six do not."""
    x, y = np.array([12, 2, 1, 12, 2.0]), np.array([1, 4, 7, 1, 0.0])
    assert np.ravel(kendall_taus(x, y, np.ones((1, 5)))) == pytest.approx([-4 / 72**0.5, -0.48])


@pytest.mark.parametrize("levels", [2, 4, 7, 1000])
def test_weights_count_as_repeated_observations(levels):
    draws = np.random.default_rng(levels)
    x, y, weights = (
        draws.integers(9, size=40) / 3,
        draws.integers(levels, size=40) / 2,
        draws.integers(3, size=(4, 40)),
    )
    expected = [plain(np.repeat(x, row), np.repeat(y, row)) for row in weights]
    assert np.transpose(kendall_taus(x, y, weights.astype(float))) == pytest.approx(np.array(expected))


def test_a_constant_has_no_tau():
    assert np.isnan(kendall_taus(np.zeros(3), np.arange(3.0), np.ones((1, 3)))).all()
