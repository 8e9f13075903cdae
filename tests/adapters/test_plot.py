import matplotlib.pyplot as plt
import numpy as np
import pytest

import sparsedim as sd


@pytest.fixture(autouse=True)
def offscreen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_a_mosaic_has_each_atom_at_full_contrast():
    ax = sd.plot.atoms([[2, 0, 0, -2], [0, 0, 0, 0], [0, 9, 0, 0]], n_columns=3)
    expected = [[1, 0.5, 1, 0.5, 0.5, 1, 0.5, 1], [0.5, 0, 1, 0.5, 0.5, 1, 0.5, 0.5]]
    np.testing.assert_array_equal(ax.images[0].get_array()[:, :, 0], expected)


def test_colour_and_waveforms_are_told_apart(rng):
    assert sd.plot.atoms(rng.random((4, 48))).images[0].get_array().shape == (9, 9, 3)
    assert len(sd.plot.atoms(rng.random((5, 50))).lines) == 5
    assert len(sd.plot.atoms(rng.random((5, 64)), shape=64).lines) == 5
    assert len(sd.plot.atoms(sd.bases.fourier(100_000), max_atoms=3).lines) == 6
    with pytest.raises(ValueError, match="shape must be"):
        sd.plot.atoms(np.eye(6), (2, 2))


def test_curves_hold_their_results(rng):
    _, given = plt.subplots(1, 3)
    errors = sd.bases.compare(rng.random(16), {"dct": sd.bases.dct(16)})
    assert sd.plot.error_curves(errors, ax=given[0]) is given[0]
    np.testing.assert_array_equal(given[0].lines[0].get_ydata(), errors["dct"][1:].clip(1e-4))
    trials = sd.sensing.phase_transition(20, n_nonzero=[5, 2], n_trials=2, rng=0)
    ax = sd.plot.phase_transition(trials, ax=given[1])
    np.testing.assert_array_equal(ax.collections[0].get_array(), trials.success[::-1].T)
    best = sd.expansion.best_degree(50, n_synapses=14_000)
    assert sd.plot.dimension_curve(best, ax=given[2]).texts[0].get_text() == "K = 8"
    plt.gcf().canvas.draw()


def test_later_curves_and_one_row_of_trials_are_visible():
    ax = sd.plot.error_curves(
        {"b": [0.01, 0.005, 0]}, ax=sd.plot.error_curves({"a": [1, 0.8, 0.5]})
    )
    assert ax.get_ylim()[0] < 0.005 < 0.8 < ax.get_ylim()[1]
    trials = sd.sensing.phase_transition(20, n_nonzero=[3], n_measurements=[5, 10], n_trials=2)
    assert sd.plot.phase_transition(trials).get_xlim() == (2.5, 3.5)
