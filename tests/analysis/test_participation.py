import math

import dimensionality
import numpy as np
import pytest
import scipy.sparse

import sparsedim as sd
from tests.helpers import peak_bytes
from tests.oracles.expansion import participation_ratio as by_eigenvalues

PEER_NAMES = {None: "naive", "samples": "row", "cells": "col", "both": "both"}


def low_rank(rng, n_samples, n_cells, rank=6):
    mixed = rng.standard_normal((n_samples, rank)) @ rng.standard_normal((rank, n_cells))
    return mixed + rng.standard_normal((n_samples, n_cells))


@pytest.mark.parametrize("shape", [(2, 1), (30, 700), (700, 30), (1100, 1030), (5000, 300)])
def test_it_is_the_ratio_of_the_eigenvalues(rng, shape):
    activity = low_rank(rng, *shape)
    covariance = np.atleast_2d(np.cov(activity.T))
    expected = pytest.approx(by_eigenvalues(covariance), rel=1e-12)
    assert sd.participation_ratio(activity) == expected
    assert sd.participation_ratio(covariance=covariance) == expected


@pytest.mark.parametrize("form", ["dense", "boolean", "sparse"])
@pytest.mark.parametrize("shape", [(90, 40), (40, 150)])
def test_corrections_equal_the_dimensionality_package(monkeypatch, rng, shape, form):
    monkeypatch.setattr("sparsedim.analysis.sweep.SPARSE_COST", 0)
    values = low_rank(rng, *shape)
    values = {"dense": values + 2, "boolean": values > 1, "sparse": values * (values > 2)}[form]
    expected = dimensionality.participation_ratio(values.astype(float), return_all=True)
    activity = scipy.sparse.coo_array(values) if form == "sparse" else values
    for correct, name in PEER_NAMES.items():
        assert sd.participation_ratio(activity, correct=correct) == pytest.approx(
            expected[name], rel=1e-10
        )


def test_corrections_remove_the_bias(rng):
    samples = [rng.standard_normal((60, 40)) @ rng.standard_normal((40, 80)) for _ in range(40)]
    assert np.mean([sd.participation_ratio(x) for x in samples]) < 20
    assert np.mean([sd.participation_ratio(x, correct="both") for x in samples]) == pytest.approx(
        40, rel=0.05
    )


@pytest.mark.parametrize("correct", PEER_NAMES)
def test_scale_and_offset_do_not_matter(rng, correct):
    activity = (low_rank(rng, 400, 300) > 6) * 1.0
    expected = pytest.approx(sd.participation_ratio(activity, correct=correct), rel=1e-12)
    shifted = activity + 1e9 * (np.arange(300) == 4)
    for form in (activity * 1e200, activity * 1e-200, activity + 1e12, shifted):
        assert sd.participation_ratio(form, correct=correct) == expected
        assert sd.participation_ratio(scipy.sparse.csr_array(form), correct=correct) == expected


def test_a_covariance_can_be_corrected_for_cells(rng):
    activity = low_rank(rng, 50, 20)
    expected = pytest.approx(sd.participation_ratio(activity, correct="cells"))
    assert sd.participation_ratio(covariance=np.cov(activity.T), correct="cells") == expected
    assert sd.participation_ratio(covariance=np.eye(5), correct="cells") == math.inf


def test_large_sparse_and_tall_activity_is_not_made_dense(rng):
    entries = rng.integers(0, 100_000, (2, 300_000))
    sparse = scipy.sparse.coo_array((np.ones(300_000), entries), shape=(100_000, 100_000))
    tall = rng.integers(0, 2, (1_000_000, 50), bool)
    for activity in (sparse, tall):
        ratio, peak = peak_bytes(lambda a=activity: sd.participation_ratio(a, workers=2))
        assert peak < 100e6
        assert ratio == sd.participation_ratio(activity, workers=1) > 49


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either activity or covariance"),
        ({"activity": np.eye(3), "covariance": np.eye(3)}, "either activity or covariance"),
        ({"activity": np.full((7, 3), 0.1)}, "activity has no variance"),
        ({"activity": scipy.sparse.csr_array((9, 4))}, "activity has no variance"),
        ({"activity": [[1, 2]]}, "at least 2 samples"),
        ({"activity": np.eye(3), "correct": "samples"}, "at least 4 samples"),
        ({"activity": np.eye(9, 1), "correct": "samples"}, "too few samples"),
        ({"activity": np.eye(9, 1), "correct": "cells"}, "two cells that vary"),
        ({"activity": np.eye(5), "correct": "row"}, "correct must be one of"),
        ({"activity": [[1, 2], [np.nan, 0]]}, "activity: row 1 holds NaN"),
        ({"activity": np.eye(3) * 1j}, "activity is complex"),
        ({"covariance": np.ones((2, 3))}, "covariance must be square"),
        ({"covariance": [[1, 2], [2, 1]]}, "not positive semidefinite"),
        ({"covariance": np.eye(3), "correct": "both"}, "needs the activity"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sd.participation_ratio(**options)
