"""The greedy coders with non-negative codes, and with complex data."""

import numpy as np
import pytest
from scipy.optimize import nnls

import sparsedim as sd
from tests.helpers import assert_same_codes, gaussian, tolerance_for, true_errors, unit_rows
from tests.oracles import greedy

pytestmark = pytest.mark.usefixtures("source")


@pytest.mark.parametrize("offset", [0, 0.3])
def test_positive_codes_match_the_oracle(coder, rng, offset):
    atoms, signals = unit_rows(rng, 120, 25) + offset, gaussian(rng, (30, 25)) + 5 * offset
    codes = coder(signals, atoms, n_nonzero=9, positive=True).toarray()
    oracle = getattr(greedy, coder.__name__)
    assert_same_codes(codes, np.array([oracle(x, atoms, 9, positive=True) for x in signals]), 1e-10)


def test_a_positive_code_is_nnls_on_its_support(refitting_coder, dtype, rng):
    atoms, signals = rng.random((80, 20)).astype(dtype), rng.random((200, 20)).astype(dtype)
    codes = refitting_coder(signals, atoms, n_nonzero=8, positive=True).toarray()
    for signal, code in zip(signals, codes, strict=True):
        assert_same_codes(
            code[code != 0], nnls(atoms[code != 0].T, signal)[0], tolerance_for(dtype)
        )


def test_a_signal_outside_the_cone_gets_the_nearest_point(coder):
    with pytest.warns(sd.ConvergenceWarning, match="no atom lowers"):
        code = coder([2, -1], np.eye(2), max_error=0.1, positive=True)
    np.testing.assert_array_equal(code, [2, 0])


@pytest.mark.parametrize("kind", "DF")
@pytest.mark.parametrize("shape", [(7, 5, 3), (301, 40, 17)])
def test_complex_codes_match_the_oracle(coder, rng, kind, shape):
    atoms, signals = unit_rows(rng, *shape[:2], kind), gaussian(rng, (20, shape[1]), kind)
    codes, info = coder(signals, sd.Dictionary(atoms), n_nonzero=shape[2], return_info=True)
    expected = [getattr(greedy, coder.__name__)(signal, atoms, shape[2]) for signal in signals]
    assert codes.dtype == kind
    assert_same_codes(codes, np.array(expected), tolerance_for(kind))
    np.testing.assert_allclose(info.error, true_errors(signals, codes, atoms))


def test_a_real_tone_is_two_complex_atoms(coder):
    atoms = np.exp(2j * np.pi * np.outer(np.arange(16), np.arange(16)) / 16)
    code = coder(np.sin(2 * np.pi * 3 * np.arange(16) / 16), atoms, rel_error=1e-9)
    assert np.flatnonzero(code).tolist() == [3, 13]
    np.testing.assert_allclose(code[[3, 13]], [-0.5j, 0.5j], atol=1e-14)


@pytest.mark.parametrize(("signal", "atom"), [(1j, 1), (1, 1j)])
def test_positive_with_complex_data_is_refused(coder, signal, atom):
    with pytest.raises(ValueError, match="positive=True needs real"):
        coder([signal], [[atom]], n_nonzero=1, positive=True)
