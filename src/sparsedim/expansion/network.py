"""One explicit wiring: a sampled layer, or a connectome."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import ndtri

from .._kernels.response import ResponseCurve
from .._runtime.checks import check_choice, check_rng, require_memory
from .._runtime.rows import Rows, read_matrix, read_sparse_matrix, row_slices
from .._runtime.runner import Runner
from ..analysis.participation import read_covariance
from . import parameters
from .currents import Currents
from .nulls import random_wiring, traded_wiring
from .pair_sums import sum_dense, sum_responses

_WORK_PER_SYNAPSE = 100
# Currents closer than this, relative to a cell's largest, are equal but for rounding.
_TIED = 1e-10


class Network:
    """Cells with given weights on their inputs, less inhibition, that fire above a threshold.

    Parameters
    ----------
    wiring : array_like or sparse array, shape (n_cells, n_inputs)
        Binary or weighted. It is copied.
    coding_level : float, default 0.1
        The fraction of patterns to which each cell responds.
    inhibition : {"balanced", "per_cell"} or float, default "balanced"
        The weight subtracted from every input: the mean entry of the wiring, that of the cell's
        row, or this number (0 for none).
    unconnected : {"silent", "threshold"}, default "silent"
        Whether a cell without inputs never fires, or is thresholded on its inhibition alone.

    Examples
    --------
    >>> import sparsedim as sd
    >>> network = sd.expansion.Network([[1, 0, 0], [0, 1, 0], [0, 1, 0]], inhibition=0)
    >>> network.dimension()
    1.8
    >>> network.respond([2.0, 0.5, 0.0])
    array([ True, False, False])
    """

    def __init__(
        self,
        wiring: Any,
        coding_level: float = 0.1,
        inhibition: str | float = "balanced",
        unconnected: str = "silent",
    ) -> None:
        self._coding_level = parameters.check_coding_level(coding_level)
        self._inhibition = parameters.check_inhibition(inhibition)
        self._unconnected = parameters.check_unconnected(unconnected)
        self._wiring = read_sparse_matrix(wiring, "wiring")

        # Weights are held relative to the largest: equal ones count as binary, and none overflows.
        self._scale = float(np.abs(self._wiring.data).max(initial=0)) or 1.0
        relative = self._wiring.copy() if self._scale != 1 else self._wiring
        relative.data /= self._scale
        if isinstance(self._inhibition, float):
            subtracted = np.full(self.n_cells, self._inhibition / self._scale)
        else:
            subtracted = relative.sum(axis=1) / self.n_inputs
            if self._inhibition == "balanced":
                subtracted[:] = relative.data.sum() / (self.n_cells * self.n_inputs)
        self._currents = Currents(relative, subtracted)
        variances = self._currents.variances
        self._active = (variances > 0) & ((self._currents.degrees > 0) | (unconnected != "silent"))
        self._thresholds = np.where(
            self._active, -ndtri(self._coding_level) * variances**0.5, np.inf
        )

    @property
    def n_cells(self) -> int:
        return int(self._wiring.shape[0])

    @property
    def n_inputs(self) -> int:
        return int(self._wiring.shape[1])

    @property
    def coding_level(self) -> float:
        return self._coding_level

    @property
    def wiring(self) -> csr_array:
        """A copy of the wiring, without the inhibition."""
        return self._wiring.copy()

    @property
    def thresholds(self) -> NDArray[np.float64]:
        """The current above which each cell fires; infinite for a silent one."""
        return self._thresholds * self._scale

    def __repr__(self) -> str:
        return (
            f"<Network of {self.n_cells} cells, {self.n_inputs} inputs and {self._wiring.nnz} "
            f"synapses; coding_level={self._coding_level}, inhibition={self._inhibition!r}>"
        )

    def respond(
        self, inputs: Any, *, workers: int | None = None, progress: bool | None = None
    ) -> NDArray[np.bool_]:
        """Return which cells fire, ``(n_patterns, n_cells)``, for patterns in the rows of `inputs`.

        Thresholds are set for independent standard Gaussian inputs, unless `calibrated`.
        """
        rows = Rows(inputs, "inputs")
        self._check_patterns(rows.shape)
        require_memory(rows.n_rows * self.n_cells, "the responses")
        responses = np.empty((rows.n_rows, self.n_cells), bool)

        def respond_to(part: slice) -> None:
            patterns = rows.read_finite(part.start, part.stop).astype(np.float64, copy=False)
            responses[part] = (self._currents.driven_by(patterns) > self._thresholds[:, None]).T

        parts = row_slices(rows.n_rows, min(self.n_cells + self.n_inputs, 2**14), 2**17)
        with Runner(workers, progress) as runner:
            for _ in runner.map_with_progress(respond_to, parts, self._work(rows.n_rows), "blocks"):
                pass
        return responses[0] if rows.one_row else responses

    def calibrated(
        self, inputs: Any, *, workers: int | None = None, progress: bool | None = None
    ) -> "Network":
        """Return a copy whose cells each fire for `coding_level` of these patterns.

        Where currents tie, as for binary inputs, a cell gets the nearest level that it can have.
        """
        patterns = np.asfortranarray(read_matrix(inputs, "inputs"))
        self._check_patterns(patterns.shape)
        n_firing = round(self._coding_level * len(patterns))
        if not 0 < n_firing < len(patterns):
            raise ValueError(
                f"inputs has {len(patterns)} patterns, too few for a coding level of "
                f"{self._coding_level}"
            )

        def calibrate(cells: slice) -> NDArray[np.float64]:
            return _cut_at(self._currents.select(cells).driven_by(patterns), n_firing)

        parts = row_slices(self.n_cells, min(len(patterns), 2**16), 2**19)
        with Runner(workers, progress) as runner:
            cuts = list(
                runner.map_with_progress(calibrate, parts, self._work(len(patterns)), "blocks")
            )
        network = copy.copy(self)
        network._thresholds = np.where(self._active, np.concatenate(cuts), np.inf)
        return network

    def input_dimension(
        self,
        input_covariance: Any = None,
        *,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> float:
        """Return the dimension of the currents, for inputs that are independent or as given."""
        with Runner(workers, progress) as runner:
            if input_covariance is None:
                runner.guard_blas()
                trace = float(self._currents.variances.sum())
                squares = self._currents.covariance_squares(runner)
            else:
                root = self._covariance_root(input_covariance)
                gram = self._currents.input_gram()
                reduced = root.T @ gram @ root
                trace, squares = float(reduced.trace()), float(np.vdot(reduced, reduced))
                trace *= trace > 1e-14 * gram.trace()
        if trace == 0:
            raise ValueError(parameters.NO_ACTIVE_CELL)
        return trace**2 / squares

    def dimension(
        self,
        input_covariance: Any = None,
        *,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> float:
        """Return the exact dimension of the responses to Gaussian inputs.

        The inputs are independent, or have `input_covariance`. Either way each cell's threshold
        is taken to give it `coding_level`.
        """
        cells = self._currents if self._active.all() else self._currents.select(self._active)
        curve, n_active = ResponseCurve(self._coding_level), len(cells.inhibition)
        if input_covariance is not None:
            root = self._covariance_root(input_covariance)
            require_memory(16 * n_active * root.shape[1], "the weights on the inputs' components")
            weights = cells.driven_by(root.T)
            weights = weights[np.einsum("ij,ij->i", weights, weights) > 1e-14 * cells.variances]
            n_active = len(weights)
        if n_active == 0:
            raise ValueError(parameters.NO_ACTIVE_CELL)
        with Runner(workers, progress) as runner:
            if input_covariance is None:
                return n_active**2 / sum_responses(cells, curve, runner)
            return n_active**2 / sum_dense(weights, curve, runner)

    def shuffled(self, keep: str = "in_degree", rng: Any = None) -> "Network":
        """Return a null model: the same cells, each with its own weights, on random inputs.

        With ``keep="both_degrees"`` each input also keeps its number of cells. The result is not
        calibrated.
        """
        check_choice(keep, "keep", ("in_degree", "both_degrees"))
        rng = check_rng(rng)
        if keep == "in_degree":
            wiring = random_wiring(self._currents.degrees, self.n_inputs, rng, self._wiring.data)
        else:
            wiring = traded_wiring(self._wiring, rng)
        return Network(wiring, self._coding_level, self._inhibition, self._unconnected)

    def _work(self, n_patterns: int) -> float:
        return float(n_patterns * (self._wiring.nnz + 4 * self.n_cells) * _WORK_PER_SYNAPSE)

    def _check_patterns(self, shape: tuple[int, ...]) -> None:
        if shape[-1] != self.n_inputs:
            hint = "; inputs.T would fit" if shape[0] == self.n_inputs else ""
            raise ValueError(f"inputs of shape {shape} need {self.n_inputs} entries a row{hint}")

    def _covariance_root(self, input_covariance: Any) -> NDArray[np.float64]:
        """L with LLᵀ = Σ, up to scale."""
        covariance = read_covariance(input_covariance, "input_covariance")
        if len(covariance) != self.n_inputs:
            raise ValueError(
                f"input_covariance has shape {covariance.shape}, for {self.n_inputs} inputs"
            )
        variances, components = np.linalg.eigh(covariance)
        if variances[0] < -1e-5 * variances[-1]:
            raise ValueError("input_covariance is not positive semidefinite")
        kept = variances > 4e-16 * self.n_inputs**0.5 * variances[-1]
        root: NDArray[np.float64] = components[:, kept] * np.sqrt(variances[kept])
        return root


def _cut_at(currents: NDArray[np.float64], n_firing: int) -> NDArray[np.float64]:
    """For each row, a threshold that as nearly as possible `n_firing` entries exceed."""
    margin = _TIED * np.abs(currents).max(axis=1)
    weakest = np.partition(currents, -n_firing, axis=1)[:, -n_firing]
    low, high = weakest - margin, weakest + margin
    with_ties, without = (np.count_nonzero(currents > cut[:, None], axis=1) for cut in (low, high))
    takes_ties = (with_ties - n_firing <= n_firing - without) & (with_ties < currents.shape[1])
    cuts: NDArray[np.float64] = np.where(takes_ties, low, high)
    return cuts
