import numpy as np
from numpy.typing import NDArray

def input_moments(
    n_inputs: int,
    degrees: NDArray[np.int64],
    excesses: NDArray[np.float64],
    weights: NDArray[np.float64],
) -> tuple[float, float, float]: ...
def condense(
    n_inputs: int, degrees: NDArray[np.int64], weights: NDArray[np.float64], threshold: float
) -> tuple[NDArray[np.int64], NDArray[np.float64]]: ...
