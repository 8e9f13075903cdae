"""Σ c(ρᵢⱼ)² over all ordered pairs of active cells, a cell with itself included."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import binom

from .._kernels import pairs
from .._kernels.response import ResponseCurve
from .._kernels.shared_inputs import BinaryWiring
from .._kernels.tiles import Tiles
from .._runtime.rows import row_slices
from .._runtime.runner import Runner
from ..analysis.sweep import SPARSE_COST, over_sparse_bands, over_tiles, sparse_products
from .currents import Currents

# Costs, in dense multiply-adds, of a response and of counting a shared input.
_RESPONSE_COST = 400
_COUNT_COST = 100
_COUNTS_PER_TASK = 2**22
# Correlations below this make the series of c² exact to 1e-20 in this many terms.
_SMALL, _TERMS = 0.1, 20


def sum_responses(cells: Currents, curve: ResponseCurve, runner: Runner) -> float:
    """For independent unit inputs, by the cheapest way."""
    n_cells, n_inputs = cells.wiring.shape
    binary = bool((cells.wiring.data == 1).all())
    sparse_cost = _COUNT_COST if binary else SPARSE_COST + 8 * _RESPONSE_COST
    if sparse_products(cells.wiring) * sparse_cost > n_cells**2 * (n_inputs + _RESPONSE_COST / 2):
        return sum_dense(cells.dense(), curve, runner)
    return (_sum_binary if binary else _sum_weighted)(cells, curve, runner)


def sum_dense(weights: NDArray[np.float64], curve: ResponseCurve, runner: Runner) -> float:
    tiles = Tiles(weights, np.einsum("ij,ij->i", weights, weights) ** -0.5)
    reduce = partial(pairs.sum_squared_responses, tiles, curve, runner.cancel)
    return len(weights) + 2 * math.fsum(over_tiles(reduce, tiles, runner))


def _sum_binary(cells: Currents, curve: ResponseCurve, runner: Runner) -> float:
    n_cells, n_inputs = cells.wiring.shape
    if (np.diff(cells.degrees) < 0).any():
        cells = cells.select(cells.degrees.argsort(kind="stable"))
    firsts = np.flatnonzero(np.diff(cells.degrees, prepend=-1))
    degrees, starts = cells.degrees[firsts], np.append(firsts, n_cells)
    excesses = degrees - n_inputs * cells.inhibition[firsts]
    wiring = BinaryWiring(curve, cells.wiring, starts, excesses)

    counts = sparse_products(cells.wiring) / 2
    per_synapse = 1 + counts / max(cells.wiring.nnz, 1)
    tasks = [
        (group, first + part.start, first + part.stop)
        for group, (first, degree) in enumerate(zip(firsts.tolist(), degrees.tolist(), strict=True))
        for part in row_slices(
            starts[group + 1] - first, (degree + 1) * per_synapse, _COUNTS_PER_TASK
        )
    ]
    sums = runner.map_with_progress(
        wiring.sum_squared_responses, tasks, counts * _COUNT_COST, "blocks"
    )
    return len(cells.degrees) + 2 * math.fsum(sums)


def _sum_weighted(cells: Currents, curve: ResponseCurve, runner: Runner) -> float:
    """Sum as if no two cells shared an input, then correct the pairs that do."""
    scales = cells.variances**-0.5
    a, b = (term * scales for term in cells.shared_terms())
    unit = cells.wiring.copy()
    unit.data *= scales.repeat(cells.degrees)

    def correct(band: slice, shared: Any) -> float:
        counts = np.diff(shared.indptr)
        apart = b[band].repeat(counts) * b[shared.indices]
        apart -= a[band].repeat(counts) * a[shared.indices]
        return float(
            np.sum(_squared_response(curve, apart + shared.data) - _squared_response(curve, apart))
        )

    return _sum_apart(a, b, curve, runner) + over_sparse_bands(correct, unit, runner)


def _squared_response(curve: ResponseCurve, correlations: Any) -> Any:
    # An ulp below ρ = 1 would cost 1e-8, so what rounding explains counts as 1.
    return curve.at(np.where(correlations > 1 - 2e-14, 1, correlations)) ** 2


def _sum_apart(
    a: NDArray[np.float64], b: NDArray[np.float64], curve: ResponseCurve, runner: Runner
) -> float:
    """Σ c(bᵢbⱼ − aᵢaⱼ)². Where the terms are small, powers of that sum factorise by cell."""
    small = a**2 + b**2 <= _SMALL
    series = _squared_response_series(curve)
    a_powers, b_powers = (np.vander(term[small], _TERMS + 1, increasing=True) for term in (a, b))
    moments = a_powers.T @ b_powers
    total = math.fsum(
        series[n] * binom(n, k) * (-1) ** k * moments[k, n - k] ** 2
        for n in range(_TERMS + 1)
        for k in range(n + 1)
    )

    large, counts = np.unique(a[~small] + 1j * b[~small], return_counts=True)
    times = 1 + small  # A large cell and a small one make two ordered pairs.

    def sum_block(part: slice) -> float:
        apart = np.outer(large[part].imag, b) - np.outer(large[part].real, a)
        return float(counts[part] @ _squared_response(curve, apart) @ times)

    work = len(large) * len(a) * 4 * _RESPONSE_COST
    return total + math.fsum(runner.map(sum_block, row_slices(len(large), len(a)), work))


def _squared_response_series(curve: ResponseCurve) -> NDArray[np.float64]:
    """By Mehler's formula, c(ρ) = a₁ Σ He_{n−1}(θ)² ρⁿ / n! over n ≥ 1."""
    hermite = np.polynomial.hermite_e.hermevander(curve.threshold, _TERMS - 1)[0]
    factorials = np.cumprod(np.arange(1.0, _TERMS + 1))
    terms = np.concatenate([[0], curve.slope * hermite**2 / factorials])
    return np.convolve(terms, terms)
