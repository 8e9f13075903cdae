import mpmath
import numpy as np
import pytest
import scipy.stats

from sparsedim.expansion import overlap_moments, response_covariance
from tests.oracles.expansion import exact_response


def test_overlap_moments_are_the_hypergeometric_ones():
    first, second = np.arange(1, 13)[:, None], np.arange(1, 13)
    overlaps = np.arange(13)[:, None, None]
    chances = scipy.stats.hypergeom.pmf(overlaps, 12, first, second)
    expected = [(overlaps**power * chances).sum(axis=0) for power in (1, 2)]
    np.testing.assert_allclose(overlap_moments(12, first, second), expected, rtol=1e-12)
    assert overlap_moments(1, 1, 1) == (1, 1)
    assert overlap_moments(10**9, 10**9, 10**9) == (1e9, 1e18)


@pytest.mark.parametrize("level", [0.5, 0.45, 0.9, 0.01, 1e-12, 1e-60])
def test_response_covariance_keeps_its_relative_accuracy(level):
    correlations = np.array([-1 + 1e-12, -0.9, -0.6, -0.2, -1e-9, 1e-15, 0.3, 0.6, 0.61, 1 - 1e-14])
    with mpmath.workdps(30):
        expected = [float(exact_response(mpmath.asin(rho), level)) for rho in correlations]
    for repeats in (1, 200):  # Integrated for each, and tabulated.
        covariances = response_covariance(np.tile(correlations, (repeats, 1)), level)[0]
        np.testing.assert_allclose(covariances / (level * (1 - level)), expected, rtol=2e-13)


def test_response_covariance_at_its_limits_and_broadcast():
    levels = np.array([0.1, 0.5, 0.8])
    expected = [-(np.minimum(levels, 1 - levels) ** 2), 0 * levels, levels * (1 - levels)]
    np.testing.assert_allclose(response_covariance([[-1], [0], [1]], levels), expected, rtol=1e-14)
    assert isinstance(response_covariance(0.5, 0.5), float)
    assert response_covariance([], 0.5).shape == (0,)


@pytest.mark.parametrize(
    ("function", "arguments", "name"),
    [
        (response_covariance, (1.1, 0.1), "correlation"),
        (response_covariance, (np.nan, 0.1), "correlation"),
        (response_covariance, (0.5, [0.1, 1]), "coding_level"),
        (overlap_moments, (0, 0, 0), "n_inputs"),
        (overlap_moments, (5, 6, 1), "degree_1"),
        (overlap_moments, (5, 1, [1, -1]), "degree_2"),
    ],
)
def test_impossible_arguments_are_named(function, arguments, name):
    with pytest.raises(ValueError, match=name):
        function(*arguments)
