"""Geometry and scales that break sparse coders."""

import warnings
from functools import partial

import numpy as np
import pytest

import sparsedim as sd
from tests.helpers import (
    assert_same_codes,
    bumps,
    planted_codes,
    tolerance_for,
    true_errors,
    unit_rows,
)

pytestmark = pytest.mark.usefixtures("source")


def test_coefficients_refer_to_the_atoms_as_given(coder):
    np.testing.assert_array_equal(coder([2, 0], [[2, 0], [0, 1]], n_nonzero=2), [1, 0])


def test_angle_decides_not_length(coder):
    np.testing.assert_array_equal(coder([1, 0], [[1, 0], [10, 10]], n_nonzero=1), [1, 0])


def test_an_atom_orthogonal_to_the_signal_is_still_used(refitting_coder):
    code = refitting_coder([0, 1], [[1, 0], [0.5**0.5, 0.5**0.5]], n_nonzero=2)
    np.testing.assert_allclose(code, [-1, 2**0.5], rtol=1e-15)


@pytest.mark.parametrize(
    ("precision", "scale"),
    [("d", s) for s in (1e-300, 1e-160, 1e-9, 1e150, 1e300)]
    + [("f", s) for s in (1e-30, 1e-4, 1e15, 1e30)],
)
def test_scaling_a_signal_scales_its_code(coder, rng, precision, scale):
    atoms, signals = unit_rows(rng, 50, 20, precision), rng.standard_normal((9, 20))
    plain, info = coder(signals.astype(precision), atoms, max_error=1.5, return_info=True)
    scaled, scaled_info = coder(
        (signals * scale).astype(precision), atoms, max_error=1.5 * scale, return_info=True
    )
    assert_same_codes(scaled.astype(float) / scale, plain, tolerance_for(atoms.dtype))
    np.testing.assert_allclose(scaled_info.error / scale, info.error, tolerance_for(atoms.dtype))


@pytest.mark.parametrize(("precision", "exponent"), [("d", 270), ("f", 30)])
def test_scaling_an_atom_scales_its_coefficient(coder, rng, precision, exponent):
    atoms, signals = unit_rows(rng, 50, 20), rng.standard_normal((9, 20)).astype(precision)
    norms = 10 ** rng.uniform(-exponent, exponent, 50)
    codes = coder(signals, (atoms * norms[:, None]).astype(precision), n_nonzero=5)
    expected = coder(signals, atoms.astype(precision), n_nonzero=5)
    assert_same_codes(codes.toarray() * norms, expected, tolerance_for(signals.dtype))


def test_signals_at_the_ends_of_the_range_are_coded(coder):
    signals = np.array([[1.7e308, -1.7e308], [5e-324, 0], [3e-310, 4e-310]])
    np.testing.assert_array_equal(coder(signals, np.eye(2), n_nonzero=2).toarray(), signals)


@pytest.mark.parametrize(("signal", "atom"), [(1e30, 1e-30), (1e-30, 1e30)])
def test_a_coefficient_that_the_dtype_cannot_hold_is_refused(coder, signal, atom):
    with pytest.raises(
        ValueError, match="signals: row 1 needs a coefficient too large or too small"
    ):
        coder(np.float32([[1], [signal]]), np.float32([[atom]]), n_nonzero=1)


def test_rules_are_tested_before_the_first_atom(coder):
    codes, info = coder([[3, 4], [0, 0]], np.eye(2), max_error=5, return_info=True)
    assert codes.nnz == 0
    assert info.error.tolist() == [5, 0]
    assert coder([[3, 4]], np.eye(2), rel_error=1).nnz == 0
    assert coder([[3, 4]], np.eye(2), n_nonzero=0).nnz == 0
    assert coder([[0, 0]], np.eye(2), n_nonzero=2).nnz == 0
    assert coder([[0, 0]], np.eye(2), rel_error=np.inf).nnz == 0
    assert coder([[0, 0]], np.eye(2), rel_error=0).nnz == 0


def test_a_target_met_exactly_stops(coder, dtype):
    code = coder(np.array([3, 4], dtype), np.eye(2, dtype=dtype), max_error=3)
    np.testing.assert_array_equal(code, [0, 4])


def test_a_sparse_signal_gets_no_junk(refitting_coder, dtype, rng):
    atoms, planted = unit_rows(rng, 128, 64, dtype), planted_codes(rng, 300, 128, 3)
    codes, info = refitting_coder(
        planted.astype(dtype) @ atoms, atoms, n_nonzero=10, return_info=True
    )
    assert_same_codes(codes, planted, tolerance_for(dtype))
    assert (info.stopped_by == "exact_fit").all()


def test_matching_pursuit_gets_no_junk_in_a_basis(dtype, rng):
    atoms = np.linalg.qr(rng.standard_normal((64, 64)))[0].astype(dtype)
    planted = planted_codes(rng, 100, 64, 3)
    codes = sd.matching_pursuit(planted.astype(dtype) @ atoms, atoms, n_nonzero=10)
    assert_same_codes(codes, planted, tolerance_for(dtype))


def test_a_wrong_early_pick_is_dropped_from_an_exact_fit(dtype):
    atoms = np.array([[1, 0, 0], [0, 1, 0], [0.7, 0.7, 0.1]], dtype)
    code = sd.omp(np.array([1, 0.9, 0], dtype), atoms, n_nonzero=3)
    assert_same_codes(code, np.array([1, 0.9, 0]), tolerance_for(dtype))


@pytest.mark.parametrize("shape", [(100, 30), (20, 50), (256, 64)])
def test_a_tiny_target_is_truly_met(coder, dtype, rng, shape):
    target = 1e-12 if dtype == np.float64 else 1e-5
    atoms = unit_rows(rng, *shape, dtype)
    signals = rng.standard_normal((50, shape[0])).astype(dtype) @ atoms
    codes = coder(signals, atoms, rel_error=target)
    assert (true_errors(signals, codes, atoms) <= target * np.linalg.norm(signals, axis=1)).all()


@pytest.mark.parametrize("width", [0.03, 0.1, 0.3])
def test_a_tiny_target_is_met_on_nearly_parallel_atoms(refitting_coder, dtype, rng, width):
    target = 1e-12 if dtype == np.float64 else 1e-5
    atoms = bumps(200, 60, width).astype(dtype)
    signals = rng.uniform(0, 1, (30, 200)).astype(dtype) @ atoms
    codes = refitting_coder(signals, atoms, rel_error=target)
    assert (true_errors(signals, codes, atoms) <= target * np.linalg.norm(signals, axis=1)).all()


@pytest.mark.parametrize("n_atoms", [4, 60])
def test_a_signal_outside_the_span_gets_its_projection(coder, dtype, rng, n_atoms):
    span = np.linalg.qr(rng.standard_normal((20, 6)))[0].T[: min(n_atoms, 6)]
    atoms = (rng.standard_normal((n_atoms, len(span))) @ span).astype(dtype)
    signals = rng.standard_normal((7, 20)).astype(dtype)
    if coder is sd.matching_pursuit:
        coder = partial(coder, max_iter=10**6)
    with pytest.warns(sd.ConvergenceWarning, match="7 of 7 signals missed .* no atom") as caught:
        codes, info = coder(signals, atoms, rel_error=0.01, return_info=True)
    assert [warning.filename for warning in caught] == [__file__]
    assert (info.stopped_by == "no_gain").all()
    np.testing.assert_allclose(codes @ atoms, signals @ span.T @ span, atol=tolerance_for(dtype))


def test_degenerate_atoms_give_finite_codes_and_true_reports(coder, dtype, rng):
    base = rng.integers(-2, 3, (12, 8)).astype(float)
    atoms = np.vstack([np.zeros((2, 8)), base, base, -base, base + 1e-9, base * 3]).astype(dtype)
    signals = rng.integers(-3, 4, (60, 8)).astype(dtype)
    for n_nonzero in (3, 8, 30):
        with warnings.catch_warnings(action="ignore", category=sd.ConvergenceWarning):
            codes, info = coder(signals, atoms, n_nonzero=n_nonzero, return_info=True)
        assert np.isfinite(codes.data).all()
        assert codes[:, :2].nnz == 0
        np.testing.assert_allclose(info.error, true_errors(signals, codes, atoms), atol=1e-6)
        assert (info.error <= np.linalg.norm(signals, axis=1)).all()


def test_the_first_of_equal_atoms_is_picked(coder, rng):
    atoms = unit_rows(rng, 150, 30)
    signals = rng.standard_normal((20, 30))
    codes = coder(signals, np.vstack([atoms, -atoms, atoms]), n_nonzero=5)
    assert_same_codes(codes[:, :150], coder(signals, atoms, n_nonzero=5), 1e-13)


def test_only_zero_atoms_give_empty_codes(coder):
    codes, info = coder(np.ones((3, 4)), np.zeros((5, 4)), n_nonzero=2, return_info=True)
    assert codes.nnz == 0
    assert (info.stopped_by == "no_gain").all()


def test_reordering_atoms_permutes_the_code(coder, dtype, rng):
    atoms, order = unit_rows(rng, 301, 40, dtype), rng.permutation(301)
    signals = rng.standard_normal((500, 40)).astype(dtype)
    expected = coder(signals, atoms, n_nonzero=9)[:, order]
    assert_same_codes(coder(signals, atoms[order], n_nonzero=9), expected, tolerance_for(dtype))


@pytest.mark.parametrize("n_nonzero", [50, 10**9, 10**30])
def test_a_cap_that_cannot_be_reached_is_harmless(coder, rng, n_nonzero):
    atoms, signals = unit_rows(rng, 40, 6), rng.standard_normal((5, 6))
    np.testing.assert_allclose(
        coder(signals, atoms, n_nonzero=n_nonzero) @ atoms, signals, atol=1e-13
    )


def test_one_feature_and_one_atom(coder):
    np.testing.assert_array_equal(coder([[6], [0]], [[-3]], n_nonzero=1).toarray(), [[-2], [0]])


def test_no_signals(coder):
    codes, info = coder(np.empty((0, 3)), np.ones((5, 3)), rel_error=0.1, return_info=True)
    assert codes.shape == (0, 5)
    assert info.error.shape == info.stopped_by.shape == (0,)
