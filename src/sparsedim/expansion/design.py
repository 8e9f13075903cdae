"""The degrees that give a layer the most dimensions."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._kernels.degrees import are_active, excesses_of
from .._kernels.response import ResponseCurve
from .._runtime.checks import require_memory
from .._runtime.runner import Runner
from . import parameters
from .ensemble import dimension_from, mean_square_responses
from .layer import Layer

_NEIGHBOURS = 32
_GRID_POINTS = 48
# Against an objective near 1, this leaves the mean degree wrong only by rounding.
_CONSTRAINT_WEIGHT = 1e7


class BestDegree(NamedTuple):
    """The best degree and its dimension, and the curve that they top."""

    degree: int
    dimension: float
    degrees: NDArray[np.int64]
    dimensions: NDArray[np.float64]


def best_degree(
    n_inputs: int,
    *,
    n_synapses: float | None = None,
    n_cells: float | None = None,
    coding_level: float = 0.1,
    inhibition: str | float = "balanced",
    degrees: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> BestDegree:
    """Find the degree, the same for all cells, that maximises a layer's dimension.

    Parameters
    ----------
    n_inputs, coding_level, inhibition
        As for `Layer`.
    n_synapses, n_cells : float
        Give one. With a budget of synapses, degree K affords ``n_synapses / K`` cells.
    degrees : array_like of int, optional
        The degrees to try; by default all. Those that leave the cells silent, or afford less
        than one, are left out.
    workers, progress
        As for `omp`.

    Examples
    --------
    >>> import sparsedim as sd
    >>> best = sd.expansion.best_degree(50, n_synapses=14_000)
    >>> best.degree, round(best.dimension, 2)
    (8, 295.82)
    """
    n_inputs = parameters.check_n_inputs(n_inputs)
    inhibition = parameters.check_inhibition(inhibition)
    curve = ResponseCurve(parameters.check_coding_level(coding_level))
    if (n_synapses is None) == (n_cells is None):
        raise TypeError("give either n_synapses or n_cells")
    if degrees is None:
        require_memory(64 * n_inputs, "the dimension of every degree")
        tried = np.arange(1, n_inputs + 1)
    else:
        tried = np.unique(parameters.check_degrees(degrees, "degrees", n_inputs)).astype(np.int64)
    # When all cells have one degree, balancing the layer balances each cell.
    excesses = excesses_of(
        tried, n_inputs, "per_cell" if inhibition == "balanced" else inhibition, (0, 0)
    )
    if n_synapses is None:
        cells = np.full(len(tried), parameters.check_at_least_one(n_cells, "n_cells"))
    else:
        cells = parameters.check_at_least_one(n_synapses, "n_synapses") / np.maximum(tried, 1)
    kept = are_active(tried, excesses, n_inputs, "silent") & (cells >= 1)
    if not kept.any():
        raise ValueError(f"at every degree that could be tried, {parameters.NO_ACTIVE_CELL}")
    tried = tried[kept]
    with Runner(workers, progress) as runner:
        shared = mean_square_responses(
            curve, n_inputs, tried, excesses[kept], runner, all_pairs=False
        )
    dimensions = dimension_from(cells[kept], 1, 1, shared)
    # K and N − K tie under balanced inhibition, and the cheaper should win whatever the rounding.
    best = int(np.argmax(dimensions >= dimensions.max() * (1 - 1e-13)))
    return BestDegree(int(tried[best]), float(dimensions[best]), tried, dimensions)


def best_degree_distribution(layer: Layer) -> dict[int, float]:
    """Return the distribution of degrees, with the layer's mean, that maximises its dimension.

    It is the best among distributions that leave no cell silent. Every degree within 32 of the
    mean, of 0 or of `n_inputs` is a candidate, and between those, where the dimension is smooth,
    a grid of them.

    Returns
    -------
    dict
        ``{degree: probability}``, as `Layer` takes it.

    Examples
    --------
    >>> import dataclasses, sparsedim as sd
    >>> fly = sd.expansion.Layer(n_inputs=50, n_cells=2000, degree=7)
    >>> best = dataclasses.replace(fly, degree=sd.expansion.best_degree_distribution(fly))
    >>> round(fly.dimension(), 2), round(best.dimension(), 2)
    (295.19, 298.18)
    """
    if not isinstance(layer, Layer):
        raise TypeError(f"layer must be a Layer, not {type(layer).__name__}")
    degrees = _candidates(layer.n_inputs, round(layer.mean_degree))
    degrees = degrees[layer._is_active(degrees)]
    if len(degrees) == 0 or not degrees[0] <= layer.mean_degree <= degrees[-1]:
        raise ValueError(
            f"layer cannot have a mean degree of {layer.mean_degree:g} with no silent cell"
        )
    curve = ResponseCurve(layer.coding_level)
    means = np.zeros((len(degrees), len(degrees)))
    with Runner(progress=None) as runner:
        means[np.tril_indices(len(degrees))] = mean_square_responses(
            curve, layer.n_inputs, degrees, layer._excesses(degrees), runner, all_pairs=True
        )
        weights = _minimise_form(means, degrees - layer.mean_degree)
    return {int(k): float(p) for k, p in zip(degrees, weights, strict=True) if p > 0}


def _candidates(n_inputs: int, mean: int) -> NDArray[np.int64]:
    grid = np.geomspace(_NEIGHBOURS, max(n_inputs, _NEIGHBOURS), _GRID_POINTS).round()
    offsets = np.concatenate([np.arange(_NEIGHBOURS), grid]).astype(np.int64)
    degrees = np.concatenate([offsets, mean - offsets, mean + offsets, n_inputs - offsets])
    return np.unique(degrees.clip(0, n_inputs))


def _minimise_form(lower: NDArray[np.float64], deviations: NDArray[Any]) -> Any:
    """The pmf p with p·deviations = 0 that minimises pᵀFp, as non-negative least squares.

    Both of those are homogeneous in p, so a penalty on Σp − 1 changes only the solution's scale.
    """
    from scipy.optimize import nnls  # noqa: PLC0415 - slow to import, and needed only here

    scales = np.sqrt(lower.diagonal()).clip(1e-150)
    eigenvalues, vectors = np.linalg.eigh(lower / np.outer(scales, scales))
    root = np.sqrt(eigenvalues.clip(0))[:, None] * vectors.T
    shares = scales[np.abs(deviations).argmin()] / scales
    system = np.vstack([_CONSTRAINT_WEIGHT * deviations * shares, shares, root])
    weights = shares * nnls(system, np.eye(len(system))[1], maxiter=100 * len(scales))[0]
    return weights / weights.sum()
