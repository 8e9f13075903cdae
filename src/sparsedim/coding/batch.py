"""One call of a coder, from checked arguments to its result."""

from typing import Any

from .._kernels.coder import STOP_NAMES, shortfalls
from .._runtime.convergence import warn_caller
from .._runtime.progress import Progress
from .._runtime.runner import Runner
from .job import CodingJob
from .options import Options
from .results import CodeCollector, single_info
from .signals import Signals

_CAUSES = {
    "exact_fit": "missed the error target because it is below rounding noise",
    "no_gain": "missed the error target because no atom lowers the residual further",
    "max_iter": "stopped at max_iter",
}
_UNSOLVED = {
    "basis_pursuit": "have no exact fit, because no atom lowers the residual further",
    "lasso": "stopped at a larger alpha, because only rounding tells their atoms apart",
}


def code_signals(signals: Signals, dictionary: Any, options: Options, runner: Runner) -> Any:
    """The whole of a public coder, after its checks."""
    with runner:
        job = CodingJob(signals, dictionary, options, runner)
        if signals.one_row:
            chunk = next(job.chunks())
            codes: Any = chunk.dense_code(job.n_atoms)
            info, tally = single_info(chunk) if options.return_info else None, chunk.tally
        else:
            collector = collect_codes(job, runner.track(signals.n_rows, "signals"))
            codes = collector.codes()
            info, tally = collector.info() if options.return_info else None, collector.tally
    if tally[0] != signals.n_rows:
        warn_of_shortfalls(tally, options)
    return (codes, info) if options.return_info else codes


def collect_codes(job: CodingJob, progress: Progress | None = None) -> CodeCollector:
    shape = (job.signals.n_rows, job.n_atoms)
    collector = CodeCollector(shape, job.coder.capacity, job.dtype, job.options.return_info)
    for chunk in job.chunks():
        collector.add(chunk)
        if progress is not None:
            progress.advance(len(chunk.counts))
    return collector


def warn_of_shortfalls(tally: list[int], options: Options) -> None:
    causes = _CAUSES
    if options.is_l1 and not options.has_target:
        causes = causes | {"no_gain": _UNSOLVED[options.method]}
    lines = [
        f"{tally[stop]} of {sum(tally)} signals {causes[STOP_NAMES[stop]]}"
        for stop in shortfalls(options)
        if tally[stop]
    ]
    if lines:
        warn_caller("; ".join(lines))
