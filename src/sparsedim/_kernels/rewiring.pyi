import numpy as np
from numpy.typing import NDArray

def draw_inputs(
    n_inputs: int, starts: NDArray[np.int64], uniforms: NDArray[np.float64]
) -> NDArray[np.int32]: ...
def trade_inputs(
    n_inputs: int,
    starts: NDArray[np.int64],
    inputs: NDArray[np.int32],
    order: NDArray[np.int64],
    uniforms: NDArray[np.float64],
) -> None: ...
