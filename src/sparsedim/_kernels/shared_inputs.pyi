from typing import Any

import numpy as np
from numpy.typing import NDArray

from .response import ResponseCurve

class BinaryWiring:
    def __init__(
        self,
        response: ResponseCurve,
        by_cell: Any,
        class_starts: NDArray[np.int64],
        excesses: NDArray[np.float64],
    ) -> None: ...
    def sum_squared_responses(self, task: tuple[int, int, int]) -> float: ...
