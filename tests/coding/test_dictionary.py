import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sparsedim as sd
from tests.helpers import assert_identical, assert_same_codes, unit_rows


def test_it_codes_as_its_array_does(coder, rng):
    atoms, signals = unit_rows(rng, 70, 20), rng.standard_normal((3, 20))
    expected = coder(signals, atoms, n_nonzero=4)
    assert_same_codes(coder(signals, sd.Dictionary(atoms), n_nonzero=4), expected, 1e-13)


def test_a_kept_plan_serves_only_the_same_request(rng):
    atoms, signal = unit_rows(rng, 70, 20, "f"), rng.standard_normal(20)
    shared = sd.Dictionary(atoms)
    for given in (signal, signal, signal.astype("f"), signal * 1j, signal):
        for rules in ({"n_nonzero": 3}, {"n_nonzero": 3}, {"max_error": [2]}, {"max_error": [3]}):
            assert_identical(
                sd.omp(given, shared, **rules), sd.omp(given, sd.Dictionary(atoms), **rules)
            )
    with pytest.raises(ValueError, match="differ in their number of features"):
        sd.omp(signal[1:], shared, max_error=[3])


def test_it_is_immutable_and_independent_of_its_source():
    atoms = np.eye(3)
    dictionary = sd.Dictionary(atoms)
    atoms[0, 0] = 5
    np.testing.assert_array_equal(dictionary, np.eye(3))
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(dictionary)[0, 0] = 2
    with pytest.raises(ValueError, match="WRITEABLE"):
        dictionary.atoms.flags.writeable = True
    with pytest.raises(AttributeError):
        dictionary.atoms = atoms
    assert np.array(dictionary).flags.writeable


def test_it_describes_itself():
    dictionary = sd.Dictionary(sd.Dictionary(np.ones((5, 3), np.float16)))
    assert (len(dictionary), dictionary.shape, dictionary.dtype) == (5, (5, 3), np.float32)
    assert repr(dictionary) == "<Dictionary of 5 atoms of 3 features, float32>"


def test_codes_multiply_it(rng):
    dictionary, signals = sd.Dictionary(unit_rows(rng, 9, 4)), rng.standard_normal((3, 4))
    np.testing.assert_allclose(sd.omp(signals, dictionary, n_nonzero=4) @ dictionary, signals)
    np.testing.assert_allclose(sd.omp(signals[0], dictionary, n_nonzero=4) @ dictionary, signals[0])


def test_a_pickle_holds_only_the_atoms(rng):
    atoms, signals = unit_rows(rng, 500, 8), rng.standard_normal((50, 8))
    dictionary = sd.Dictionary(atoms)
    codes = sd.omp(signals, dictionary, n_nonzero=3)
    stored = pickle.dumps(dictionary)
    assert len(stored) < atoms.nbytes + 500
    assert_identical(sd.omp(signals, pickle.loads(stored), n_nonzero=3), codes)


def test_threads_share_it_from_the_first_call(rng):
    atoms, signals = unit_rows(rng, 1500, 64), rng.standard_normal((40, 64))
    expected = sd.omp(signals, sd.Dictionary(atoms), n_nonzero=5)
    shared = sd.Dictionary(atoms)
    with ThreadPoolExecutor(4) as pool:
        for codes in pool.map(lambda _: sd.omp(signals, shared, n_nonzero=5), range(8)):
            assert_identical(codes, expected)


@pytest.mark.parametrize("atoms", [[1, 2], np.empty((0, 2)), np.empty((2, 0)), np.ones((2, 2, 2))])
def test_it_must_be_a_matrix_with_entries(atoms):
    with pytest.raises(ValueError, match="dictionary must have"):
        sd.Dictionary(atoms)


@pytest.mark.parametrize("norm", [1e-300, 1e300])
def test_norms_past_the_limit_are_refused(norm):
    with pytest.raises(ValueError, match="dictionary: row 1 has a norm outside"):
        sd.Dictionary([[1, 0], [0, norm]])
