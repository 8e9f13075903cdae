"""The greedy coders on implicit atoms: the pursuit loop, with transforms as its source."""

import math
from concurrent.futures import CancelledError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.atoms import PreparedAtoms
from .._kernels.coder import STOP_NAMES, CodedChunk, Coder
from .._kernels.implicit import Callbacks
from .._kernels.status import Cancel
from .._runtime.checks import require_memory
from .._runtime.runner import Runner
from .implicit import ImplicitAtoms
from .options import Options
from .signals import Signals

# In entries of the matrix: the most that is ever stored, and the most that is cheap to.
MOST_STORED = 2**25
CHEAP_TO_STORE = 2**22
N_PROBES = 64
# Estimated from that many probes, a norm is this much too large less than once in 10,000 times.
OVERESTIMATE = 1.35
FIRST_CAPACITY = 128


def is_worth_storing(
    dictionary: ImplicitAtoms, signals: Signals, options: Options, dtype: np.dtype[Any]
) -> bool:
    """Whether to code against `atoms()`. Making them takes a transform for each row or column."""
    size = dictionary.n_atoms * dictionary.n_features
    if options.is_l1:
        return size <= (2**16 if dtype.kind == "c" else CHEAP_TO_STORE)
    if options.method == "somp" and signals.masked and signals.shared_mask is None:
        return True
    lacks_norms = signals.masked or dictionary.known_norms is None
    if size <= (CHEAP_TO_STORE if lacks_norms else 2**16):
        return True
    picks = min(options.n_nonzero, dictionary.n_features // 8) + N_PROBES * lacks_norms
    n_transforms = 4 * signals.n_rows * picks
    return size <= MOST_STORED and n_transforms >= min(dictionary.n_atoms, dictionary.n_features)


class _WrongNormError(Exception):
    """A norm that the caller gave is not the atom's, so the pursuit must not rely on them."""


class Source:
    """The kernels' view of implicit atoms under one mask.

    Estimated norms start too small, so that no atom is overlooked. Those of the leaders are then
    measured, and picks are almost always the ones that exact norms would give.
    """

    def __init__(
        self,
        dictionary: ImplicitAtoms,
        known: NDArray[np.bool_] | None,
        norms: NDArray[np.float64] | float,
        positive: bool,
        cancel: Cancel,
    ) -> None:
        self._dictionary, self._known, self._positive = dictionary, known, positive
        self._cancel = cancel
        self.is_exact = known is None and dictionary.known_norms is not None
        self._measured: set[int] = set()
        self._last_atom, self._last_weight, self._last_vector = -1, 1.0, np.empty(0)
        norms = np.broadcast_to(norms, dictionary.n_atoms)
        self.inverse_norms = (1 if self.is_exact else OVERESTIMATE) / np.where(norms, norms, np.inf)

    def correlate(self, vector: NDArray[Any], out: NDArray[Any]) -> None:
        if self._cancel.requested:
            raise CancelledError
        out[:] = self._dictionary.correlate(vector[None])[0]

    def combine(self, atoms: list[int], weights: list[Any], out: NDArray[Any]) -> None:
        if atoms == [self._last_atom]:
            np.multiply(self._last_vector, weights[0] / self._last_weight, out=out)
        else:
            out[:] = self._synthesize(atoms, weights)

    def _synthesize(self, atoms: list[int], weights: list[Any]) -> NDArray[Any]:
        code = np.zeros((1, self._dictionary.n_atoms), np.result_type(1.0, *weights[:1]))
        code[0, atoms] = weights
        vector: NDArray[Any] = self._dictionary.combine(code)[0]
        return vector if self._known is None else vector * self._known

    def measure(self, atom: int) -> None:
        weight = self.inverse_norms[atom]
        if atom in self._measured or weight == 0:
            return
        self._last_vector = self._synthesize([atom], [weight])
        self._last_atom, self._last_weight = atom, weight
        length = np.linalg.norm(self._last_vector)
        self.inverse_norms[atom] /= length or np.inf
        self._measured.add(atom)
        if self.is_exact and abs(length - 1) > 1e-7:
            self.is_exact = False
            raise _WrongNormError

    def sharpen(self, correlations: list[NDArray[Any]], scales: list[float]) -> None:
        """Measure the atoms that seem most correlated with some residuals, until one stays so."""
        if self.is_exact:
            return
        pulls = np.zeros(self._dictionary.n_atoms)
        for row, scale in zip(correlations, scales, strict=True):
            strengths = np.maximum(row, 0) if self._positive else np.abs(row)
            pulls += (strengths * self.inverse_norms * (min(scales) / scale)) ** 2
        for _ in range(2 * N_PROBES):
            leader = int(pulls.argmax())
            if leader in self._measured or pulls[leader] == 0 or self._cancel.requested:
                return
            before = self.inverse_norms[leader]
            self.measure(leader)
            pulls[leader] *= (self.inverse_norms[leader] / before) ** 2


class MatrixFreeCoder:
    """Has the interface of the kernels' `Coder`. A chunk is one signal, or SOMP's whole group."""

    most_work = largest_product = math.inf

    def __init__(
        self,
        dictionary: ImplicitAtoms,
        options: Options,
        signals: Signals,
        dtype: np.dtype[Any],
        runner: Runner,
    ) -> None:
        self.capacity = min(options.n_nonzero, dictionary.n_atoms)
        self.chunk_rows = max(signals.n_rows, 1) if options.method == "somp" else 1
        self._dictionary, self._options, self._dtype = dictionary, options, dtype
        self._spare = runner.spare
        self._norms = dictionary.known_norms
        if signals.masked or self._norms is None:
            shared = signals.shared_mask if signals.masked else True
            self._norms = None if shared is None else dictionary.estimate_norms(N_PROBES, shared)

    def code(
        self, signals: NDArray[Any], known: NDArray[np.bool_] | None, first_row: int, cancel: Cancel
    ) -> CodedChunk:
        """Memory goes with the picks, so a signal that outgrows its room starts again with more."""
        mask = None if known is None else known[0]
        norms = (
            self._dictionary.estimate_norms(N_PROBES, mask) if self._norms is None else self._norms
        )
        source = Source(self._dictionary, mask, norms, self._options.positive, cancel)
        wanted = self._options.n_nonzero
        is_open = self._options.has_target or wanted >= self._dictionary.n_features
        room = FIRST_CAPACITY if is_open and self._options.method != "matching_pursuit" else wanted
        while True:
            try:
                chunk = self._pursue(source, min(room, wanted), signals, first_row, cancel)
            except _WrongNormError:
                continue
            if room >= wanted or not chunk.tally[STOP_NAMES.index("n_nonzero")]:
                return chunk
            room *= 4

    def _pursue(
        self, source: Source, n_nonzero: int, signals: NDArray[Any], first_row: int, cancel: Cancel
    ) -> CodedChunk:
        callbacks, parts = Callbacks(source), 1 + (self._dtype.kind == "c")
        atoms = PreparedAtoms.implicit(callbacks, source.inverse_norms, signals.shape[1], parts)
        options = self._options._replace(n_nonzero=n_nonzero)
        # Gram rows need exact norms, and matching pursuit needs a transform less without them.
        use_gram = source.is_exact and options.method != "matching_pursuit"
        coder = Coder(
            atoms, options, len(signals), False, False, self._dtype.char in "fF", use_gram
        )
        require_memory(coder.workspace_bytes, f"a pursuit of {coder.capacity:,} atoms")
        coder.share_memory(self._spare)
        try:
            return coder.code(signals, None, first_row, cancel)
        finally:
            callbacks.raise_any_error()
