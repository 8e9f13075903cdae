"""Signals and a dictionary brought to one form, with the kernel that will code them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._kernels.atoms import PreparedAtoms
from .._kernels.coder import CodedChunk, Coder
from .._runtime.checks import require_memory
from .._runtime.runner import Runner
from .dictionary import Dictionary, gram_of, prepare_atoms
from .iterative import IterativeCoder, UnitAtoms
from .options import Options
from .signals import Signals


class CodingJob:
    """Use it inside the runner's context."""

    __slots__ = ("_columns", "_runner", "coder", "dtype", "n_atoms", "options", "signals")

    def __init__(self, signals: Signals, dictionary: Any, options: Options, runner: Runner) -> None:
        prepared = prepare_atoms(dictionary, runner)
        atoms = prepared.array
        if signals.length != atoms.shape[1]:
            raise shape_error(signals.shape, atoms.shape)
        self.signals, self.options, self._runner = signals, options, runner
        self.n_atoms: int = len(atoms)
        self.dtype = atoms.dtype
        self._columns = None
        if atoms.dtype is not signals.dtype:
            self.dtype = np.promote_types(atoms.dtype, signals.dtype)
            if atoms.dtype.kind != self.dtype.kind:
                atoms = atoms.astype(np.promote_types(atoms.dtype, np.complex64))
        if options.positive and self.dtype.kind == "c":
            raise ValueError("positive=True needs real signals and atoms, and these are complex")
        if signals.shared_mask is not None and signals.shared_mask.any():
            self._columns = np.flatnonzero(signals.shared_mask)
            atoms = atoms.take(self._columns, axis=1)
        if atoms is not prepared.array:
            dictionary, prepared = atoms, prepare_atoms(atoms, runner)
        self.coder = self._choose_coder(dictionary, prepared)

    def _choose_coder(self, dictionary: Any, prepared: PreparedAtoms) -> Coder | IterativeCoder:
        n_signals, runner = self.signals.n_rows, self._runner
        if self.dtype.kind == "c" and self.options.is_l1:
            runner.guard_blas()
            return IterativeCoder(UnitAtoms(prepared), self.options, n_signals, self.dtype)
        reused = isinstance(dictionary, Dictionary)
        masked = self.signals.masked and self._columns is None
        coder = Coder(prepared, self.options, n_signals, reused, masked, self.dtype.char in "fF")
        require_memory(coder.workspace_bytes, "the workspace")
        coder.share_memory(runner.spare)
        if coder.wants_gram:
            coder.gram = gram_of(dictionary, prepared, runner)
        return coder

    def _code_chunk(self, first: int) -> CodedChunk:
        block, known = self.signals.read_known(slice(first, first + self.coder.chunk_rows))
        if self._columns is not None:
            block, known = block.take(self._columns, axis=1), None
        if block.dtype is not self.dtype and block.dtype.kind != self.dtype.kind:
            block = block.astype(self.dtype)
        return self.coder.code(block, known, first, self._runner.cancel)

    def chunks(self) -> Iterator[CodedChunk]:
        """Yield the codes of consecutive signals."""
        coder = self.coder
        firsts = range(0, self.signals.n_rows, coder.chunk_rows)
        return self._runner.map(self._code_chunk, firsts, coder.most_work, coder.largest_product)


def shape_error(signals: tuple[int, ...], dictionary: tuple[int, ...]) -> ValueError:
    fits = {
        "dictionary.T": signals[-1] == dictionary[0],
        "signals.T": len(signals) == 2 and signals[0] == dictionary[1],
        "signals.T and dictionary.T": len(signals) == 2 and signals[0] == dictionary[0],
    }
    hints = [f"the transpose {name}" for name, fit in fits.items() if fit]
    return ValueError(
        f"signals of shape {signals} and a dictionary of shape {dictionary} differ in their number "
        "of features. Rows are signals and rows are atoms"
        + (f": {' or '.join(hints)} would fit" if hints else "")
    )
