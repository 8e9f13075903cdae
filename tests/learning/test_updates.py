"""The atom updates, with the codes' supports held fixed."""

import numpy as np
import pytest

from sparsedim._runtime.runner import Runner
from sparsedim.learning.batches import Batch
from sparsedim.learning.encoding import Encoding
from sparsedim.learning.settings import check_settings, coder_options
from sparsedim.learning.statistics import Statistics
from sparsedim.learning.updates import POWER_STEPS, mod_update
from tests.helpers import gaussian, unit_rows


@pytest.fixture
def runner():
    with Runner() as runner:
        yield runner


def encode(rng, runner, masked=False, positive=False):
    signals, atoms = gaussian(rng, (700, 13)) + positive, unit_rows(rng, 40, 13)
    known = rng.random(signals.shape) < 0.7 if masked else None
    atoms, options = (
        np.abs(atoms) if positive else atoms,
        coder_options("omp", 1, positive, n_nonzero=3),
    )
    return Encoding(
        Batch(signals * known if masked else signals, known, options), atoms, runner
    ), atoms


def squared_error(encoding, codes, atoms):
    known = True if encoding.batch.known is None else encoding.batch.known
    return np.sum((encoding.batch.signals - codes @ atoms) ** 2, where=known)


def test_ksvd_takes_each_leading_singular_pair(rng, runner):
    encoding, atoms = encode(rng, runner)
    codes, expected = encoding.codes.toarray(), atoms.copy()
    for j in range(len(atoms)):
        users = codes[:, j] != 0
        codes[:, j] = 0
        left, values, right = np.linalg.svd(
            (encoding.batch.signals - codes @ expected)[users], False
        )
        sign = np.sign(right[0] @ atoms[j])
        codes[users, j], expected[j] = sign * values[0] * left[:, 0], sign * right[0]

    encoding.rank_one_fits().refit(atoms, POWER_STEPS["ksvd"], False, False, runner.cancel)

    np.testing.assert_allclose(atoms, expected, atol=1e-6)
    np.testing.assert_allclose(encoding.by_atom.values, codes.T[codes.T != 0], atol=1e-5)


@pytest.mark.parametrize("method", POWER_STEPS)
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("positive", [False, True])
def test_no_ksvd_update_raises_the_error(rng, runner, method, masked, positive):
    encoding, atoms = encode(rng, runner, masked, positive)
    fits, codes = encoding.rank_one_fits(), encoding.codes.tocsc()
    errors = [squared_error(encoding, codes, atoms)]
    for count in range(1, len(atoms) + 1):
        fits.refit(atoms[:count], POWER_STEPS[method], positive, positive, runner.cancel)
        codes.data = encoding.by_atom.values
        errors.append(squared_error(encoding, codes, atoms))
    assert (np.diff(errors) <= 1e-12 * errors[0]).all()
    assert errors[-1] < 0.95 * errors[0]
    assert encoding.squared_errors().sum() == pytest.approx(errors[-1], rel=1e-12)
    assert not positive or min(atoms.min(), codes.min()) >= 0


@pytest.mark.parametrize("positive", [False, True])
def test_an_online_sweep_is_coordinate_descent(rng, runner, positive):
    encoding, atoms = encode(rng, runner, positive=positive)
    codes, expected = encoding.codes.toarray(), atoms.copy()
    errors = [squared_error(encoding, codes, atoms)]
    for j in np.flatnonzero(codes.any(axis=0)):
        expected[j] = 0
        pull = codes[:, j] @ (encoding.batch.signals - codes @ expected)
        pull = np.maximum(pull, 0) if positive else pull
        expected[j] = pull / np.linalg.norm(pull)
        errors.append(squared_error(encoding, codes, expected))
    statistics = Statistics(*atoms.shape, float)
    statistics.add(encoding, encoding.batch.signals)

    statistics.descend(atoms, positive, runner)

    np.testing.assert_allclose(atoms, expected, atol=1e-12)
    assert (np.diff(errors) <= 0).all()


@pytest.mark.parametrize("masked", [False, True])
def test_mod_is_least_squares(rng, runner, masked):
    encoding, atoms = encode(rng, runner, masked)
    codes, statistics = encoding.codes.toarray(), Statistics(*atoms.shape, float)
    statistics.add(encoding, encoding.residuals)
    settings = check_settings(40, encoding.batch.options, False, None, None, None)

    new, gain = mod_update(statistics, atoms, settings, runner)

    best = np.linalg.lstsq(codes, codes @ atoms + encoding.residuals)[0]
    np.testing.assert_allclose(new, best / np.linalg.norm(best, axis=1, keepdims=True), atol=1e-8)
    fall = squared_error(encoding, codes, atoms) - squared_error(encoding, codes, best)
    assert 0 < gain <= fall if masked else gain == pytest.approx(fall)
