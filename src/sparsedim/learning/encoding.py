"""A batch with its codes: the first half of every learning step."""

from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.rank_one import RankOneFits
from .._kernels.sparse_rows import SparseRows
from .._runtime.rows import aligned_like, row_slices
from .._runtime.runner import Runner
from ..coding.batch import collect_codes
from ..coding.job import CodingJob
from ..coding.signals import Signals
from .batches import Batch

# One multiply-add on a gathered row takes as long as this many of a matrix product.
GATHER_COST = 20


class Encoding:
    """Targets that the present atoms cannot meet are no fault, so nothing here warns."""

    def __init__(
        self, batch: Batch, atoms: Any, runner: Runner, out: NDArray[Any] | None = None
    ) -> None:
        """`out` is memory for the residuals."""
        job = CodingJob(Signals(batch.signals, batch.known), atoms, batch.options, runner)
        self.batch, self.runner = batch, runner
        self.codes = collect_codes(job).codes()
        self.by_signal = SparseRows(self.codes)
        self.work = GATHER_COST * self.codes.nnz * batch.signals.shape[1]
        self.residuals = aligned_like(batch.signals) if out is None else out
        blocks = row_slices(len(batch.signals), batch.signals.shape[1], 2**16)
        runner.run(partial(self._subtract_fit, np.asarray(atoms)), blocks, self.work, 0)

    def _subtract_fit(self, atoms: NDArray[Any], rows: slice) -> None:
        self.residuals[rows] = self.batch.signals[rows]
        self.by_signal.add_product(atoms, -1, self.residuals, rows)
        if self.batch.known is not None:
            self.residuals[rows] *= self.batch.known[rows]

    @cached_property
    def by_atom(self) -> SparseRows:
        """Each atom's users, with their coefficients."""
        return SparseRows(self.codes.tocsc())

    def usage(self) -> NDArray[np.intp]:
        return np.diff(self.by_atom.starts)

    def squared_errors(self) -> NDArray[np.float64]:
        squares: NDArray[Any] = np.vecdot(self.residuals, self.residuals)
        return squares.astype(np.float64, copy=False)

    def atom_energies(self) -> NDArray[Any]:
        """The sum of the squares of each atom's values in `by_atom`."""
        owners = np.repeat(np.arange(self.codes.shape[1]), self.usage())
        return np.bincount(owners, self.by_atom.values**2, self.codes.shape[1])

    def rank_one_fits(self) -> RankOneFits:
        """They work in place, on `residuals` and `by_atom`."""
        known = self.batch.known
        weights = None if known is None else known.astype(self.residuals.dtype)
        return RankOneFits(self.residuals, weights, self.by_atom)

    def penalties(self) -> NDArray[np.float64]:
        """Each signal's ``alpha‖z‖₁``."""
        if self.batch.options.alpha is None:
            return np.zeros(len(self.residuals))
        totals = np.concatenate([[0], np.cumsum(np.abs(self.by_signal.values))])
        sizes = np.diff(totals[self.by_signal.starts])
        return np.where(sizes, self.batch.options.alpha, 0) * sizes

    def costs(self) -> NDArray[np.float64]:
        """What the coder minimises for each signal. Under an error target, atoms count first."""
        options, squares = self.batch.options, self.squared_errors()
        costs: NDArray[np.float64] = squares / 2 + self.penalties()
        if options.has_target:
            energies = np.vecdot(self.batch.signals, self.batch.signals)
            costs = np.diff(self.codes.indptr) + squares / np.where(energies, energies, 1)
        return costs
