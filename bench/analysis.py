"""Workloads of coherence, the participation ratio and expansion layers."""

from functools import partial

import numpy as np
from scipy.special import gammaln

import sparsedim as sd

from .workload import Entry, Suite, Workload


def gaussian_rows(*shape):
    return np.random.default_rng(0).standard_normal(shape)


def calling(function, **options):
    return lambda data, threads: partial(function, data, **options)


def agreeing(name, make, ours, baseline, tolerance=1e-10, floor=None, calls=1, threads=1):
    """Two ways to one result, each checked against the other."""

    def entry(function, other, **options):
        def check(data, result):
            np.testing.assert_allclose(result, other(data), rtol=tolerance)

        return Entry(calling(function), check, **options)

    entries = {
        "sparsedim": entry(ours, baseline, ours=True, calls=calls),
        "baseline": entry(baseline, ours),
    }
    if floor:
        entries["GEMM"] = Entry(calling(floor))
    return Workload(name, make, entries, threads=threads)


class NumpyGram:
    """NumPy's way, into memory that stays warm between calls."""

    gram = None

    def moduli(self, atoms):
        unit = atoms / np.linalg.norm(atoms, axis=1, keepdims=True)
        self.gram = np.matmul(unit, unit.T, out=self.gram)
        np.fill_diagonal(self.gram, 0)
        return np.abs(self.gram, out=self.gram)

    def coherence(self, atoms):
        return self.moduli(atoms).max()

    def babel(self, atoms, count=10):
        gram = self.moduli(atoms)
        gram.partition(-count)
        return np.sort(gram[:, -count:])[:, ::-1].cumsum(axis=1).max(axis=0)


def uniform_degrees():
    return {"n_inputs": 1000, "n_cells": 10_000, "degree": dict.fromkeys(range(1, 301), 1)}


def scipy_dimension(layer):
    """Every overlap of every unordered pair of degrees, by gammaln and Owen's T."""
    from tests.oracles.expansion import response_correlation

    n, degrees = layer["n_inputs"], np.array(list(layer["degree"]))
    log_factorial, alpha, total = gammaln(np.arange(n + 1) + 1), degrees.mean() / n, 0

    def log_choose(whole, part):
        return log_factorial[whole] - log_factorial[part] - log_factorial[whole - part]

    def covariance(first, second, overlap):
        return overlap - alpha * (first + second) + n * alpha**2

    for k1 in degrees:
        k2, overlap = degrees[degrees >= k1, None], np.arange(k1 + 1)
        chances = np.exp(
            log_choose(k1, overlap) + log_choose(n - k1, k2 - overlap) - log_choose(n, k2)
        )
        rho = covariance(k1, k2, overlap) / np.sqrt(covariance(k1, k1, k1) * covariance(k2, k2, k2))
        total += np.sum(chances * response_correlation(rho, 0.1) ** 2 * (1 + (k2 > k1)))
    return layer["n_cells"] / (1 + (layer["n_cells"] - 1) * total / len(degrees) ** 2)


def cerebellum():
    return sd.expansion.Layer(7000, 209_000, 4).sample(0).wiring


def check_cerebellum(wiring, dimension):
    from tests.oracles.expansion import response_correlation

    n_cells, n_inputs = wiring.shape
    counts = np.bincount((wiring @ wiring.T).data.astype(int))
    counts[0] = n_cells**2 - counts.sum()
    rho = (np.arange(5) - 16 / n_inputs) / (4 - 16 / n_inputs)
    expected = n_cells**2 / (counts @ response_correlation(rho, 0.01) ** 2)
    np.testing.assert_allclose(dimension, expected, rtol=1e-9)


def mixed_activity(side):
    rng = np.random.default_rng(0)
    return rng.standard_normal((side, 100)) @ rng.standard_normal((100, side))


def peer_ratio(activity):
    import dimensionality

    return dimensionality.participation_ratio(activity)


def one_gemm(square):
    return square @ square


SUITES = [
    Suite(
        "analysis",
        "ms",
        [
            agreeing(
                "coherence, 16,384 atoms of 256; NumPy",
                partial(gaussian_rows, 16_384, 256),
                sd.coherence,
                NumpyGram().coherence,
            ),
            agreeing(
                "coherence, 3,001 atoms of 1,111; NumPy",
                partial(gaussian_rows, 3001, 1111),
                sd.coherence,
                NumpyGram().coherence,
            ),
            agreeing(
                "coherence, 256 atoms of 64; NumPy",
                partial(gaussian_rows, 256, 64),
                sd.coherence,
                NumpyGram().coherence,
                calls=20,
            ),
            agreeing(
                "Babel to 10, 8,000 atoms of 128; NumPy",
                partial(gaussian_rows, 8000, 128),
                partial(sd.babel, n_nonzero=10),
                NumpyGram().babel,
            ),
            agreeing(
                "`Layer`, 1,000 inputs, degrees 1 to 300; SciPy",
                uniform_degrees,
                lambda layer: sd.expansion.Layer(**layer).dimension(),
                scipy_dimension,
                calls=20,
            ),
            Workload(
                "`Network`, 209,000 × 7,000, degree 4; SciPy's `A @ A.T` alone",
                cerebellum,
                {
                    "sparsedim": Entry(
                        calling(lambda a: sd.expansion.Network(a, 0.01).dimension()),
                        check_cerebellum,
                        ours=True,
                    ),
                    "baseline": Entry(calling(lambda a: a @ a.T)),
                },
            ),
            agreeing(
                "corrected participation ratio, 2,000 × 2,000; `dimensionality`",
                partial(mixed_activity, 2000),
                partial(sd.participation_ratio, correct="both"),
                peer_ratio,
                floor=one_gemm,
            ),
        ],
        [("baseline", "sparsedim"), ("sparsedim", "GEMM")],
    )
]
