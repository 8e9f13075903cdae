"""One support for a group of signals."""

import numpy as np
import pytest

import sparsedim as sd
from tests.helpers import assert_same_codes, gaussian, tolerance_for, true_errors, unit_rows
from tests.oracles import greedy

pytestmark = pytest.mark.usefixtures("source")


@pytest.mark.parametrize("kind", "dfDF")
@pytest.mark.parametrize("n_signals", [1, 5, 300])
def test_it_matches_the_oracle(rng, kind, n_signals):
    atoms = unit_rows(rng, 90, 24, kind)
    signals = (gaussian(rng, (n_signals, 24), kind) * rng.uniform(0, 3, (n_signals, 1))).astype(
        kind
    )
    expected = greedy.somp(signals, atoms, n_nonzero=7)
    assert_same_codes(sd.somp(signals, atoms, n_nonzero=7), expected, tolerance_for(kind))


@pytest.mark.parametrize("positive", [False, True])
def test_masks_and_signs_match_the_oracle(rng, positive):
    atoms, signals = unit_rows(rng, 90, 24), gaussian(rng, (6, 24))
    rules = {"n_nonzero": 7, "positive": positive, "observed": rng.random((6, 24)) < 0.7}
    assert_same_codes(sd.somp(signals, atoms, **rules), greedy.somp(signals, atoms, **rules), 1e-11)


def test_it_goes_on_until_every_signal_meets_its_target(rng):
    atoms, signals, targets = unit_rows(rng, 90, 24), gaussian(rng, (4, 24)), [9, 3, 1, 2]
    codes = sd.somp(signals, atoms, max_error=targets)
    assert (true_errors(signals, codes, atoms) <= targets).all()
    assert_same_codes(codes, greedy.somp(signals, atoms, max_error=np.array(targets)), 1e-11)


def test_a_shared_support_is_recovered_without_junk(dtype, rng):
    atoms, planted = unit_rows(rng, 128, 32, dtype), np.zeros((20, 128), dtype)
    planted[1:, rng.choice(128, 9, replace=False)] = rng.uniform(-2, 2, (19, 9))
    codes, info = sd.somp(planted @ atoms, atoms, n_nonzero=20, return_info=True)
    assert_same_codes(codes, planted, tolerance_for(dtype))
    assert (info.stopped_by == "exact_fit").all()


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_scale_does_not_matter(rng, scale):
    atoms, signals = unit_rows(rng, 90, 24), gaussian(rng, (4, 24))
    expected = sd.somp(signals, atoms, n_nonzero=5)
    assert_same_codes(sd.somp(signals * scale, atoms, n_nonzero=5) / scale, expected, 1e-12)


def test_no_signals():
    assert sd.somp(np.empty((0, 3)), np.eye(3), n_nonzero=1).shape == (0, 3)
