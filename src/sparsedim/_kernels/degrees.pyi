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
def split_mean(degrees: NDArray[np.int64], weights: NDArray[np.float64]) -> tuple[int, float]: ...
def excesses_of(
    degrees: NDArray[np.int64], n_inputs: int, inhibition: str | float, mean: tuple[int, float]
) -> NDArray[np.float64]: ...
def are_active(
    degrees: NDArray[np.int64], excesses: NDArray[np.float64], n_inputs: int, unconnected: str
) -> NDArray[np.bool_]: ...
def dimension_of_responses(n_cells: float, share: float, mean: float) -> float: ...
