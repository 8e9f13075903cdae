import dataclasses
import math

import numpy as np
import pytest

from sparsedim.expansion import Layer, best_degree, best_degree_distribution


@pytest.mark.parametrize(
    ("n_inputs", "options", "degree", "dimension", "digits"),
    [
        (1000, {"n_cells": math.inf, "inhibition": 0}, 9, 6577.3, 1),
        (1000, {"n_cells": math.inf}, 500, 8509.4, 1),
        (50, {"n_synapses": 14_000}, 8, 295.82, 2),
        (50, {"n_synapses": 14_000, "inhibition": 0}, 3, 205.55, 2),
        (7000, {"n_synapses": 840_000, "coding_level": 0.01, "inhibition": 0}, 4, 134_471, 0),
        (7000, {"n_synapses": 840_000, "coding_level": 0.01}, 4, 134_706, 0),
    ],
)
def test_the_published_optima(n_inputs, options, degree, dimension, digits):
    best = best_degree(n_inputs, **options)
    assert (best.degree, round(best.dimension, digits)) == (degree, dimension)


def test_with_inhibition_29_inputs_reach_95_percent():
    best = best_degree(1000, n_cells=math.inf)
    assert best.degrees[best.dimensions >= 0.95 * best.dimension][0] == 29


@pytest.mark.parametrize("inhibition", ["balanced", "per_cell", 0.2])
def test_the_curve_is_that_of_the_layers(inhibition):
    best = best_degree(20, n_synapses=15, inhibition=inhibition)
    assert best.degrees.tolist() == list(range(1, 16))
    expected = [Layer(20, 15 / k, k, inhibition=inhibition).dimension() for k in best.degrees]
    np.testing.assert_allclose(best.dimensions, expected, rtol=1e-13)
    assert best_degree(20, n_cells=9, degrees=[20, 3, 5]).degrees.tolist() == [3, 5]


@pytest.mark.parametrize(
    "layer",
    [
        Layer(50, 2000, 7),
        Layer(50, 2000, 1),
        Layer(30, math.inf, {3: 1, 4: 2}, 0.3, 0),
        Layer(60, 500, 30, 0.05, "per_cell"),
        Layer(7000, 209_000, 4, 0.01),
        Layer(2000, math.inf, 300),
    ],
)
def test_no_distribution_with_that_mean_is_better(layer, rng):
    best = best_degree_distribution(layer)
    optimum = dataclasses.replace(layer, degree=best)
    assert sum(best.values()) == pytest.approx(1, rel=1e-14)
    assert optimum.mean_degree == pytest.approx(layer.mean_degree, rel=1e-11)
    assert optimum.dimension() >= layer.dimension() * (1 - 1e-11)
    mean = layer.mean_degree
    for _ in range(20):
        low, high = rng.integers(1, mean + 1), rng.integers(mean + 1, min(3 * mean, layer.n_inputs))
        nudge = {low: 0.01 * (high - mean) / (high - low), high: 0.01 * (mean - low) / (high - low)}
        rival = {k: best.get(k, 0) + nudge.get(k, 0) for k in best | nudge}
        assert dataclasses.replace(layer, degree=rival).dimension() <= optimum.dimension() * (
            1 + 1e-8
        )


def test_impossible_searches_are_refused():
    with pytest.raises(TypeError, match="either n_synapses or n_cells"):
        best_degree(50)
    with pytest.raises(ValueError, match="n_synapses"):
        best_degree(50, n_synapses=0)
    with pytest.raises(ValueError, match="no active cell"):
        best_degree(1, n_cells=5)
    with pytest.raises(ValueError, match=r"mean degree of 0\.5 with no silent cell"):
        best_degree_distribution(Layer(50, 9, {0: 1, 1: 1}))
