from typing import Any

from numpy.typing import NDArray

from .sparse_rows import SparseRows
from .status import Cancel

class RankOneFits:
    def __init__(
        self, residuals: NDArray[Any], known: NDArray[Any] | None, users: SparseRows
    ) -> None: ...
    def refit(
        self,
        unit_atoms: NDArray[Any],
        n_steps: int,
        positive_codes: bool,
        positive_atoms: bool,
        cancel: Cancel,
    ) -> None: ...
    def find_leftovers(self, directions: NDArray[Any], n_steps: int, cancel: Cancel) -> None: ...
