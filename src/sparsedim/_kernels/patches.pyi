from typing import Any

import numpy as np
from numpy.typing import NDArray

def add_patches(
    patches: NDArray[Any],
    height: int,
    tops: NDArray[np.intp],
    lefts: NDArray[np.intp],
    image: NDArray[np.float64],
) -> None: ...
def cut_patches(
    image: NDArray[Any], tops: NDArray[np.intp], lefts: NDArray[np.intp], patches: NDArray[Any]
) -> None: ...
