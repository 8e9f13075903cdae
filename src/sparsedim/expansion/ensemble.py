"""Means over all ways to wire cells of given degrees."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.hypergeometric import PairMeans
from .._kernels.response import ResponseCurve
from .._runtime.rows import row_slices
from .._runtime.runner import Runner

_WORK_PER_OVERLAP = 500
_OVERLAPS_PER_TASK = 2**20


def dimension_from(n_cells: Any, mean: Any, own: Any, shared: Any) -> Any:
    """M·mean² / (own + (M − 1)·shared), written so that M may be infinite."""
    with np.errstate(divide="ignore", over="ignore"):
        return mean**2 / (np.divide(own, n_cells) + (1 - 1 / n_cells) * shared)


def mean_square_responses(
    curve: ResponseCurve,
    n_inputs: int,
    degrees: NDArray[np.int64],
    excesses: NDArray[np.float64],
    runner: Runner,
    *,
    all_pairs: bool,
) -> NDArray[np.float64]:
    """F's lower triangle, by rows end to end; or only its diagonal."""
    means = PairMeans(curve, n_inputs, degrees, excesses)
    edge = int(np.minimum(degrees, n_inputs - degrees).max())
    overlaps = 10 + (16 + 2 * curve.threshold) * edge / math.sqrt(2 * n_inputs)
    per_row = overlaps * (len(degrees) if all_pairs else 1)
    parts = runner.map_with_progress(
        means.triangle if all_pairs else means.diagonal,
        row_slices(len(degrees), per_row, _OVERLAPS_PER_TASK),
        per_row * len(degrees) * _WORK_PER_OVERLAP,
        "blocks of degrees",
    )
    return np.concatenate(list(parts))
