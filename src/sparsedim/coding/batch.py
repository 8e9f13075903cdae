"""One call of a coder, from checked arguments to its result."""

import warnings
from typing import Any

from .._kernels.coder import STOP_NAMES, CodedChunk, Coder
from .._runtime.checks import check_count, check_flag, require_memory
from .._runtime.convergence import ConvergenceWarning
from .._runtime.rows import Rows
from .._runtime.runner import Runner
from .dictionary import Dictionary, gram_of, prepare_atoms
from .results import CodeCollector, dense_code, single_info
from .rules import Rules

ITERATIONS_PER_FEATURE = 100

_MISSED_TARGET = {
    "exact_fit": "missed the error target because it is below rounding noise",
    "no_gain": "missed the error target because no atom lowers the residual further",
}
_OUT_OF_ITERATIONS = {"max_iter": "stopped at max_iter"}


def code_signals(
    method: str,
    signals: Rows,
    dictionary: Any,
    rules: Rules,
    max_iter: Any,
    return_info: Any,
    runner: Runner,
) -> Any:
    wants_info = check_flag(return_info, "return_info")
    with runner:
        prepared = prepare_atoms(dictionary, runner)
        atoms = prepared.array
        n_atoms, n_features = atoms.shape
        if signals.length != n_features:
            raise _shape_error(signals.shape, atoms.shape)
        dtype = atoms.dtype if signals.dtype.itemsize == 4 else signals.dtype
        coder = Coder(
            method,
            prepared,
            isinstance(dictionary, Dictionary),
            signals.n_rows,
            dtype.itemsize == 4,
            *rules,
            ITERATIONS_PER_FEATURE * n_features
            if max_iter is None
            else check_count(max_iter, "max_iter", minimum=1),
            wants_info,
        )
        require_memory(coder.workspace_bytes, "the workspace")
        if coder.wants_gram:
            coder.gram = gram_of(dictionary, prepared, runner)
        step = coder.chunk_rows

        def code_chunk(first: int) -> CodedChunk:
            return coder.code(signals.read(first, first + step), first, runner.cancel)

        chunks = runner.map(
            code_chunk, range(0, signals.n_rows, step), coder.most_work, coder.largest_product
        )
        if signals.one_row:
            chunk = next(chunks)
            codes: Any = dense_code(chunk, n_atoms)
            info, tally = single_info(chunk) if wants_info else None, chunk.tally
        else:
            collector = CodeCollector((signals.n_rows, n_atoms), coder.capacity, dtype, wants_info)
            progress = runner.track(signals.n_rows, "signals")
            for chunk in chunks:
                collector.add(chunk)
                progress.advance(len(chunk.counts))
            codes = collector.codes()
            info, tally = collector.info() if wants_info else None, collector.tally
    if tally[0] != signals.n_rows:
        _warn_of_shortfalls(tally, rules.has_target)
    return (codes, info) if wants_info else codes


def _shape_error(signals: tuple[int, ...], dictionary: tuple[int, ...]) -> ValueError:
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


def _warn_of_shortfalls(tally: list[int], has_target: bool) -> None:
    causes = _MISSED_TARGET | _OUT_OF_ITERATIONS if has_target else _OUT_OF_ITERATIONS
    shortfalls = [
        f"{count} of {sum(tally)} signals {causes[name]}"
        for name, count in zip(STOP_NAMES, tally, strict=True)
        if count and name in causes
    ]
    if shortfalls:
        warnings.warn("; ".join(shortfalls), ConvergenceWarning, stacklevel=4)
