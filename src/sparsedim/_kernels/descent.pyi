from typing import Any

from numpy.typing import NDArray

class Descent:
    def __init__(
        self, products: NDArray[Any], pulls: NDArray[Any], atoms: NDArray[Any], first: int
    ) -> None: ...
    def subtract_fit(self, features: slice) -> None: ...
    def move_atoms(self, positive: bool) -> None: ...
