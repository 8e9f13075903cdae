"""Random wirings with given degrees."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .._kernels.rewiring import draw_inputs, trade_inputs


def random_wiring(
    degrees: NDArray[Any], n_inputs: int, rng: np.random.Generator, weights: Any = None
) -> csr_array:
    """Place each cell's synapses on distinct inputs, uniformly."""
    starts = np.concatenate([[0], np.cumsum(degrees, dtype=np.int64)])
    inputs = draw_inputs(n_inputs, starts, rng.random(starts[-1]))
    weights = np.ones(len(inputs)) if weights is None else weights
    return _assemble(weights, inputs, starts, n_inputs)


def traded_wiring(wiring: csr_array, rng: np.random.Generator) -> csr_array:
    """Mix a wiring, keeping the degree of every cell and of every input."""
    n_cells, n_inputs = wiring.shape
    starts, inputs = wiring.indptr.astype(np.int64), wiring.indices.astype(np.int32)
    # A synapse changes cell about every other round; the logarithm lets the last of them move.
    for _ in range(20 + 2 * math.ceil(math.log2(len(inputs) + 1))):
        trade_inputs(n_inputs, starts, inputs, rng.permutation(n_cells), rng.random(len(inputs)))
    return _assemble(wiring.data, inputs, starts, n_inputs)


def _assemble(weights: Any, inputs: Any, starts: Any, n_inputs: int) -> csr_array:
    starts = starts.astype(np.int32 if len(inputs) < 2**31 else np.int64)
    return csr_array((weights, inputs, starts), shape=(len(starts) - 1, n_inputs))
