"""Signals with hidden entries."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import sparsedim as sd
from tests.helpers import GREEDY, assert_identical, assert_same_codes, gaussian, unit_rows

CODERS = {name: partial(getattr(sd, name), n_nonzero=5, rel_error=0.3) for name in GREEDY} | {
    "lasso": partial(sd.lasso, alpha=0.3, tol=1e-12),
    "elastic net": partial(sd.lasso, alpha=0.3, ridge=0.2, tol=1e-12),
    "basis_pursuit": partial(sd.basis_pursuit, rel_error=0.1, tol=1e-12),
}


@pytest.fixture(params=CODERS)
def any_coder(request):
    return CODERS[request.param]


@pytest.fixture
def problem(rng):
    return gaussian(rng, (12, 30)), unit_rows(rng, 150, 30), rng.random((12, 30)) < 0.6


@pytest.mark.parametrize("positive", [False, True])
def test_a_masked_code_is_that_of_the_known_entries(any_coder, problem, positive):
    signals, atoms, observed = problem
    code = partial(any_coder, positive=positive, return_info=True)
    codes, info = code(np.where(observed, signals, np.nan), atoms, observed=observed)
    for row, known in enumerate(observed):
        expected, alone = code(signals[row, known], atoms[:, known])
        assert_same_codes(codes.toarray()[row], expected, 1e-11)
        assert info.error[row] == pytest.approx(alone.error, rel=1e-11)


def test_complex_signals_may_be_masked(any_coder, rng):
    signals, atoms = gaussian(rng, (2, 30), "D"), unit_rows(rng, 80, 30, "D")
    observed = rng.random((2, 30)) < 0.6
    codes = any_coder(np.where(observed, signals, np.nan), atoms, observed=observed).toarray()
    known = observed[1]
    np.testing.assert_allclose(codes[1], any_coder(signals[1, known], atoms[:, known]), atol=1e-5)


def test_one_mask_serves_all_signals(any_coder, problem):
    signals, atoms, observed = problem
    known = observed[0]
    codes = any_coder(np.where(known, signals, np.inf), sd.Dictionary(atoms), observed=known)
    assert_identical(codes, any_coder(signals[:, known], atoms[:, known]))


def test_atoms_are_judged_on_the_known_entries(coder):
    atoms, observed = [[1, 1, 50, 50], [1, 0.8, 0, 0]], [[True, True, False, False]]
    code = coder([[3, 3, np.nan, np.nan]], atoms, n_nonzero=1, observed=observed).toarray()
    np.testing.assert_allclose(code, [[3, 0]])


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        pd.DataFrame,
        scipy.sparse.csr_array,
        lambda mask: (mask * np.uint8(255)).view(bool),
    ],
)
def test_masks_in_every_form(problem, form):
    signals, atoms, observed = problem
    expected = sd.omp(signals, atoms, n_nonzero=4, observed=observed)
    assert_identical(sd.omp(signals, atoms, n_nonzero=4, observed=form(observed)), expected)


@pytest.mark.parametrize("observed", [[False, True], [[False, True]]])
def test_what_a_mask_leaves_of_an_atom_may_be_rounding(coder, observed):
    atoms = [[1, np.cos(np.pi / 2)], [1, 0.5]]
    np.testing.assert_allclose(
        coder([[0, 1]], atoms, n_nonzero=1, observed=observed).toarray(), [[0, 2]]
    )


def test_a_list_of_masked_images_keeps_its_masks():
    image = np.ma.array(np.ones((4, 4)) + 99 * np.eye(4), mask=np.eye(4))
    np.testing.assert_allclose(sd.omp([image, image], sd.bases.dct((4, 4)), n_nonzero=1).data, 4)


def test_masked_arrays_and_missing_values(problem):
    signals, atoms, observed = problem
    code = partial(sd.omp, dictionary=atoms, n_nonzero=4)
    masked, expected = np.ma.array(signals, mask=~observed), code(signals, observed=observed)
    assert_identical(code(masked), expected)
    assert_identical(code(list(masked)), expected)
    assert_same_codes(code(masked[3]), expected.toarray()[3], 1e-13)
    frame = pd.DataFrame(masked).astype("Float64")
    assert_identical(code(frame, observed=frame.notna()), expected)
    both = code(signals, observed=observed & observed[0])
    assert_identical(code(masked, observed=observed[0]), both)


@pytest.mark.parametrize("kind", "dD")
@pytest.mark.parametrize("shape", [(3,), (2, 3)])
def test_no_known_entry_gives_an_empty_code(any_coder, kind, shape):
    signals = np.full((2, 3), np.nan, kind)
    codes, info = any_coder(signals, np.eye(3), observed=np.zeros(shape, bool), return_info=True)
    assert codes.nnz == 0
    assert info.error.tolist() == [0, 0]


@pytest.mark.parametrize(
    ("observed", "error", "message"),
    [
        (np.ones((2, 3)), TypeError, "observed must hold booleans"),
        ([0, 2], TypeError, "observed must hold booleans"),
        (np.ones((3, 2), bool), ValueError, "observed must have the shape"),
        (True, ValueError, "observed must have the shape"),
        (np.ones((2, 3), bool), ValueError, "signals: row 1 holds NaN"),
    ],
)
def test_bad_masks_are_refused(observed, error, message):
    with pytest.raises(error, match=message):
        sd.omp([[1, 2, 3], [1, np.nan, 3]], np.eye(3), n_nonzero=1, observed=observed)
