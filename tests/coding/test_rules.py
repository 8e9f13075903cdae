"""Stopping rules, what is reported of them, and the form of the result."""

import numpy as np
import pytest
from scipy.sparse import csr_array

import sparsedim as sd
from tests.helpers import assert_identical, assert_same_codes, planted_codes, true_errors, unit_rows


def test_the_first_rule_met_stops(coder, source):
    signals = [[8, 4, 2, 1]] * 3
    codes, info = coder(
        signals,
        np.eye(4),
        n_nonzero=3,
        max_error=[5, 0, 0],
        rel_error=[0, 0.25, 0],
        return_info=True,
    )
    assert np.diff(codes.indptr).tolist() == [1, 2, 3]
    assert info.stopped_by.tolist() == ["max_error", "rel_error", "n_nonzero"]
    np.testing.assert_allclose(info.error, np.sqrt([21, 5, 1]))


def test_targets_follow_their_signals_across_chunks(coder, dtype, rng):
    atoms, signals = unit_rows(rng, 64, 16, dtype), rng.standard_normal((60_000, 16)).astype(dtype)
    targets = np.linspace(4, 0.2, len(signals))
    codes = coder(signals, atoms, max_error=targets)
    assert (true_errors(signals, codes, atoms) <= targets).all()
    assert_same_codes(codes[-50:], coder(signals[-50:], atoms, max_error=targets[-50:]), 1e-4)


def test_codes_that_outgrow_the_first_round_are_finished(refitting_coder, source, rng):
    atoms = unit_rows(rng, 300, 2000)
    planted = np.vstack([planted_codes(rng, 125, 300, 2), planted_codes(rng, 3, 300, 200)])
    assert_same_codes(refitting_coder(planted @ atoms, atoms, rel_error=1e-9), planted, 1e-12)


def test_codes_are_canonical(coder, rng):
    codes = coder(rng.standard_normal((50, 30)), unit_rows(rng, 90, 30), n_nonzero=20)
    assert type(codes) is csr_array
    assert codes.indices.dtype == codes.indptr.dtype == np.int32
    assert csr_array((codes.data, codes.indices, codes.indptr)).has_canonical_format
    assert codes.data.all()


def test_one_signal_gives_a_dense_code_and_scalar_info(coder):
    code, info = coder([3, 4], np.eye(2), n_nonzero=1, return_info=True)
    assert type(code) is np.ndarray
    assert code.tolist() == [0, 4]
    assert info == sd.CodingInfo(3.0, "n_nonzero")


def test_asking_for_info_changes_no_bit(coder, dtype, rng):
    atoms, signals = unit_rows(rng, 90, 30, dtype), rng.standard_normal((200, 30)).astype(dtype)
    codes, _ = coder(signals, atoms, n_nonzero=7, return_info=True)
    assert_identical(codes, coder(signals, atoms, n_nonzero=7))


def test_a_target_missed_for_n_nonzero_does_not_warn(coder):
    _, info = coder([1, 2, 3], np.eye(3), n_nonzero=1, rel_error=1e-3, return_info=True)
    assert info.stopped_by == "n_nonzero"


def test_a_target_below_rounding_warns(refitting_coder, rng):
    atoms, signals = unit_rows(rng, 40, 10, "f"), rng.standard_normal((4, 10)).astype("f")
    with pytest.warns(sd.ConvergenceWarning, match="4 of 4 signals .* below rounding noise"):
        refitting_coder(signals, atoms, rel_error=1e-12)


def test_max_iter_warns_once_with_the_count(source):
    atoms = [[1, 0], [1, 0.01]]
    with pytest.warns(sd.ConvergenceWarning, match="^2 of 3 signals stopped at max_iter$"):
        _, info = sd.matching_pursuit(
            [[0, 1], [1, 0], [0, 2]], atoms, rel_error=0.01, return_info=True
        )
    assert info.stopped_by.tolist() == ["max_iter", "rel_error", "max_iter"]
    code = sd.matching_pursuit([0, 1], atoms, rel_error=0.01, max_iter=10**6)
    assert np.linalg.norm(code @ atoms - [0, 1]) <= 0.01


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, TypeError, "n_nonzero, max_error or rel_error"),
        ({"n_nonzero": -1}, ValueError, "n_nonzero must be at least 0"),
        ({"n_nonzero": 2.5}, TypeError, "n_nonzero must be an integer"),
        ({"n_nonzero": True}, TypeError, "n_nonzero must be an integer"),
        ({"n_nonzero": np.array([1, 2])}, TypeError, "n_nonzero must be one integer"),
        ({"max_error": np.nan}, ValueError, "max_error must be zero or positive, not nan"),
        ({"max_error": "1"}, TypeError, "max_error must be a real number"),
        ({"max_error": 1j}, TypeError, "max_error must be a real number"),
        ({"rel_error": [0.1, -1]}, ValueError, r"rel_error .* \(row 1\)"),
        ({"rel_error": [0.1] * 3}, ValueError, "rel_error .* each of the 2 signals"),
        ({"n_nonzero": 1, "workers": 0}, ValueError, "workers"),
        ({"n_nonzero": 1, "workers": -2}, ValueError, "workers"),
        ({"n_nonzero": 1, "workers": 1.0}, TypeError, "workers"),
        ({"n_nonzero": 1, "progress": "no"}, TypeError, "progress"),
        ({"n_nonzero": 1, "return_info": "no"}, TypeError, "return_info"),
        ({"n_nonzeros": 1}, TypeError, "n_nonzeros"),
    ],
)
def test_bad_options_are_named(coder, options, error, message):
    with pytest.raises(error, match=message):
        coder(np.eye(2), np.eye(2), **options)


def test_max_iter_must_be_positive():
    with pytest.raises(ValueError, match="max_iter must be at least 1"):
        sd.matching_pursuit([1], [[1]], n_nonzero=1, max_iter=0)
