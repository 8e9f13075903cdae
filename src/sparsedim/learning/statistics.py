"""ZᵀZ and ZᵀX, and the atom updates that need nothing else."""

import copy
from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from .._kernels.descent import Descent
from .._runtime.rows import row_slices
from .._runtime.runner import Runner
from .encoding import Encoding


class Statistics:
    """`products` is ZᵀZ, and `pulls` is Zᵀ times some rows: the signals, or their residuals."""

    def __init__(self, n_atoms: int, n_features: int, dtype: Any) -> None:
        self.products = np.zeros((n_atoms, n_atoms), dtype)
        self.pulls = np.zeros((n_atoms, n_features), dtype)

    def add(self, encoding: Encoding, rows: NDArray[Any], keep: float = 1) -> None:
        """Weigh what is there by `keep`, and add a batch."""
        users = encoding.by_atom

        def add_atoms(atoms: slice) -> None:
            if keep != 1:
                self.products[atoms] *= keep
                self.pulls[atoms] *= keep
            users.add_sparse_product(encoding.by_signal, self.products, atoms)
            users.add_product(rows, 1, self.pulls, atoms)

        work = encoding.work + 20 * self.products.size
        bands = row_slices(len(self.products), work / len(self.products), 2 * 10**7)
        encoding.runner.run(add_atoms, bands, work, largest_product=0)

    def __add__(self, other: "Statistics") -> "Statistics":
        total = copy.copy(self)
        total.products, total.pulls = self.products + other.products, self.pulls + other.pulls
        return total

    def anchor(self, atoms: NDArray[Any], factor: float) -> None:
        """Hold each atom in place with that many times the mean weight of an atom."""
        weight = factor * self.products.diagonal().mean()
        self.products[np.diag_indices(len(atoms))] += weight
        self.pulls += weight * atoms

    def forget(self, chosen: NDArray[np.intp], atoms: NDArray[Any]) -> None:
        """Go on as if the signals had never held these atoms."""
        self.pulls -= self.products[:, chosen] @ atoms[chosen]
        self.pulls[chosen] = self.products[chosen] = self.products[:, chosen] = 0

    def descend(self, atoms: NDArray[Any], positive: bool, runner: Runner) -> None:
        """One sweep of block-coordinate descent over unit atoms, in place. `pulls` is ZᵀX."""
        n_atoms, n_features = atoms.shape
        size = min(max(n_atoms // 16, 32), 256)
        work = 2 * size * atoms.size
        strips = row_slices(n_features, work / n_features, 2 * 10**8)
        for first in range(0, n_atoms, size):
            block = slice(first, first + size)
            descent = Descent(self.products[block], self.pulls[block].copy(), atoms, first)
            runner.run(descent.subtract_fit, strips, work)
            descent.move_atoms(positive)

    def least_squares_move(self) -> NDArray[np.float64]:
        """The change of all atoms that best fits the residuals. `pulls` is ZᵀR."""
        lengths = np.sqrt(self.products.diagonal())[:, None]
        lengths[lengths == 0] = 1
        cosines = self.products / lengths
        cosines /= lengths.T
        # The damping leaves atoms where they are along directions that the codes do not determine.
        np.fill_diagonal(cosines, 1 + 1e-9)
        factor = scipy.linalg.cho_factor(cosines.T, overwrite_a=True, check_finite=False)
        move: NDArray[np.float64] = scipy.linalg.cho_solve(factor, self.pulls / lengths) / lengths
        return move
