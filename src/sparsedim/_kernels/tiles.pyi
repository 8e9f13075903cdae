from typing import Any

from numpy.typing import NDArray

class Tiles:
    side: int
    n_bands: int
    n_tiles: int
    screen_error: float
    tile_work: float
    def __init__(
        self, array: NDArray[Any], scales: NDArray[Any], single: bool = False, widest: int = 1024
    ) -> None: ...
