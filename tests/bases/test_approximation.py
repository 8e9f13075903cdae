"""Keeping the largest coefficients, and the source text's statements about it."""

import numpy as np
import pytest

import sparsedim as sd
from sparsedim import bases
from tests.helpers import assert_same_codes, gaussian

RULES = [
    {"n_nonzero": 9},
    {"max_error": np.linspace(1, 9, 6)},
    {"rel_error": 0.3},
    {"n_nonzero": 20, "rel_error": 0.45, "max_error": 3.5},
]


@pytest.mark.parametrize(
    "basis", [bases.dct((8, 8)), bases.fourier(64), bases.wavelet(64)], ids=repr
)
@pytest.mark.parametrize("rules", [*RULES, {"threshold": 1.0}], ids=" ".join)
def test_the_error_is_the_dropped_energy(rng, basis, rules):
    signals = gaussian(rng, (6, *basis.shape))
    kept = bases.approximate(signals, basis, **rules)
    dropped = basis.analyze(signals) - kept.coefficients
    np.testing.assert_allclose(kept.error, np.linalg.norm(dropped, axis=1))
    np.testing.assert_allclose(
        kept.error, np.linalg.norm((signals - kept.signals).reshape(6, -1), axis=1)
    )


@pytest.mark.parametrize("rules", RULES, ids=" ".join)
def test_it_equals_omp(rng, rules):
    signals, basis = gaussian(rng, (6, 64)), bases.dct(64)
    kept = bases.approximate(signals, basis, **rules)
    assert_same_codes(kept.coefficients, sd.omp(signals, basis, **rules), 1e-13)


@pytest.mark.parametrize("scale", [1, 2.0**-1000, 2.0**1000])
@pytest.mark.parametrize(
    ("rule", "value", "expected"),
    [
        ("threshold", 2, [0, 0, 3, 0]),
        ("n_nonzero", 2, [2, 0, 3, 0]),
        ("n_nonzero", 0, [0, 0, 0, 0]),
        ("n_nonzero", 99, [2, -2, 3, 1]),
        ("max_error", 3, [0, 0, 3, 0]),
        ("rel_error", np.inf, [0, 0, 0, 0]),
    ],
)
def test_thresholds_are_strict_and_ties_go_to_the_first(scale, rule, value, expected):
    signal, amount = np.array([2.0, -2, 3, 1]), value * scale if rule[0] in "tm" else value
    kept = bases.approximate(signal * scale, bases.identity(4), **{rule: amount})
    np.testing.assert_array_equal(kept.signals / scale, expected)
    assert kept.error / scale == pytest.approx(np.linalg.norm(signal - expected))


def test_pca_has_the_least_error_with_its_leading_coefficients(rng):
    signals = 5 + gaussian(rng, (3000, 32)).cumsum(axis=1) * rng.uniform(0.5, 2, 32)

    def errors(basis):
        return np.cumsum((np.abs(basis.analyze(signals)) ** 2).mean(axis=0)[::-1])[:-1]

    for other in (bases.dct(32), bases.fourier(32), bases.wavelet(32), bases.identity(32)):
        assert (errors(bases.pca(signals)) < errors(other)).all()


def test_smooth_signals_favour_fourier_and_piecewise_ones_wavelets():
    time, both = (
        np.arange(512) / 512,
        {"Fourier": bases.fourier(512), "Haar": bases.wavelet(512, "haar")},
    )
    smooth = bases.compare(np.exp(np.sin(2 * np.pi * time)), both)
    steps = bases.compare(np.floor(3.3 * time), both)
    assert smooth["Fourier"][30] < 1e-9 < smooth["Haar"][30]
    assert steps["Haar"][30] < 1e-9 < steps["Fourier"][30]
    assert [line.split()[0] for line in repr(steps).splitlines()] == ["n_nonzero", *both]


def test_compare_is_the_error_of_approximate(rng):
    signals, basis = gaussian(rng, (7, 20)), bases.dct(20)
    errors = [
        np.linalg.norm(bases.approximate(signals, basis, n_nonzero=k).error) for k in range(21)
    ]
    np.testing.assert_allclose(
        bases.compare(signals, {1: basis})[1], errors / np.linalg.norm(signals)
    )


def test_refusals():
    with pytest.raises(TypeError, match="give at least one rule"):
        bases.approximate([1, 2], bases.dct(2))
    with pytest.raises(TypeError, match="basis must be an orthonormal basis"):
        bases.approximate([1, 2], bases.union(bases.dct(2), bases.dct(2)), n_nonzero=1)
