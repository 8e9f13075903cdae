from threading import Lock

import numpy as np
from numpy.typing import NDArray

from .response import ResponseCurve
from .status import Cancel
from .tiles import Tiles

def screen_largest(tiles: Tiles, cancel: Cancel, number: int) -> float: ...
def find_largest(
    tiles: Tiles, cancel: Cancel, twin_level: float, number: int
) -> tuple[float, tuple[int, int], list[tuple[int, int]]]: ...
def sum_squares(tiles: Tiles, cancel: Cancel, number: int) -> float: ...
def sum_squared_responses(
    tiles: Tiles, response: ResponseCurve, cancel: Cancel, number: int
) -> float: ...
def keep_largest(
    tiles: Tiles, heaps: dict[int, tuple[Lock, NDArray[np.float64]]], cancel: Cancel, number: int
) -> None: ...
