from typing import Any

import numpy as np
from numpy.typing import NDArray

class SparseRows:
    starts: NDArray[np.intp]
    indices: NDArray[np.int32]
    values: NDArray[np.float64]
    def __init__(self, matrix: Any) -> None: ...
    def add_product(
        self, dense: NDArray[Any], factor: float, out: NDArray[Any], part: slice
    ) -> None: ...
    def add_sparse_product(self, other: SparseRows, out: NDArray[Any], part: slice) -> None: ...
