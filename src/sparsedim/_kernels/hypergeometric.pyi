import numpy as np
from numpy.typing import NDArray

from .response import ResponseCurve

class PairMeans:
    def __init__(
        self,
        response: ResponseCurve,
        n_inputs: int,
        degrees: NDArray[np.int64],
        excesses: NDArray[np.float64],
    ) -> None: ...
    def diagonal(self, rows: slice) -> NDArray[np.float64]: ...
    def triangle(self, rows: slice) -> NDArray[np.float64]: ...

def weigh_pairs(triangle: NDArray[np.float64], weights: NDArray[np.float64]) -> float: ...
