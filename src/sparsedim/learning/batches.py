"""Training signals, read a batch at a time in the working precision and at a scale near 1."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._runtime.rows import require_finite, row_slices
from ..coding.options import Options
from ..coding.signals import Signals

# Above this many entries, signals are neither held whole nor read one by one.
LARGE_DATA = 2**24
RUN_ENTRIES = 4096


class Batch(NamedTuple):
    """Signals that are 0 where they are not known, and the rules to code them by."""

    signals: NDArray[Any]
    known: NDArray[np.bool_] | None
    options: Options

    def take(self, rows: Any) -> "Batch":
        known = None if self.known is None else self.known[rows]
        return Batch(self.signals[rows], known, self.options.for_rows(rows))

    def scaled(self, scale: float, dtype: np.dtype[Any]) -> "Batch":
        if scale == 1:
            return self._replace(signals=self.signals.astype(dtype, copy=False))
        amounts = {name: getattr(self.options, name) for name in ("max_error", "alpha")}
        scaled = {name: value * scale for name, value in amounts.items() if value is not None}
        signals = (self.signals * np.float64(scale)).astype(dtype, copy=False)
        return Batch(signals, self.known, self.options._replace(**scaled))

    def capped(self, n_nonzero: int) -> "Batch":
        limit = min(n_nonzero, self.options.n_nonzero)
        return self._replace(options=self.options._replace(n_nonzero=limit))

    def energy(self) -> float:
        return float(np.vecdot(self.signals, self.signals).sum(dtype=np.float64))


def open_signals(data: Any, observed: Any, name: str) -> Signals:
    signals = Signals(data, observed, name)
    if signals.dtype.kind == "c":
        raise TypeError(f"{name} is complex, and only real atoms can be learned")
    if signals.length == 0:
        raise ValueError(f"{name} has no features: its shape is {signals.shape}")
    return signals


def find_peaks(signals: Signals) -> NDArray[Any]:
    """Each signal's largest magnitude. This is also the check that all are finite."""
    peaks = np.empty(signals.n_rows, signals.dtype)
    for rows in row_slices(signals.n_rows, signals.length, 2**17):
        peaks[rows] = np.abs(signals.read_known(rows)[0]).max(axis=1)
    require_finite(peaks[:, None], signals.name)
    return peaks


def safe_scale(peak: float) -> float:
    """A power of two that keeps sums of squares far inside the range of single precision."""
    exponent = math.frexp(peak)[1]
    return 1.0 if abs(exponent) <= 16 else math.ldexp(1, min(-exponent, 1022))


class TrainingSet:
    def __init__(self, signals: Signals, options: Options, dtype: np.dtype[Any] | None) -> None:
        if signals.one_row or signals.n_rows == 0:
            raise ValueError(f"signals must have a row for each signal, not shape {signals.shape}")
        peaks = find_peaks(signals)
        if not peaks.any():
            raise ValueError("signals are all zero or hidden, so there is nothing to learn")
        self._signals, self._options, self._nonzero = signals, options, peaks > 0
        self.n_signals, self.n_features = signals.shape
        self.scale = safe_scale(peaks.max())
        self.dtype = signals.dtype if dtype is None else dtype
        self.is_large = self.n_signals * self.n_features > LARGE_DATA

    def read(self, rows: Any) -> Batch:
        """The batch at a slice or a rising index."""
        batch = Batch(*self._signals.read_known(rows), self._options.for_rows(rows))
        return batch.scaled(self.scale, self.dtype)

    def read_unsorted(self, rows: NDArray[np.intp]) -> NDArray[Any]:
        rising, places = np.unique(rows, return_inverse=True)
        return self.read(rising).signals[places]

    @cached_property
    def energy(self) -> float:
        blocks = row_slices(self.n_signals, self.n_features)
        return math.fsum(self.read(rows).energy() for rows in blocks)

    def sample(self, count: int, rng: np.random.Generator) -> Batch:
        """At most that many of the signals that are not zero."""
        rows = np.flatnonzero(self._nonzero)
        return self.read(np.sort(rng.choice(rows, min(count, len(rows)), replace=False)))

    def shuffled(self, batch_size: int, rng: np.random.Generator) -> Iterator[Batch]:
        """One pass, in nearly equal batches. Large data is shuffled in runs of a few pages."""
        run = min(RUN_ENTRIES // self.n_features, batch_size // 32) if self.is_large else 1
        run = max(run, 1)
        runs = rng.permutation(math.ceil(self.n_signals / run))
        for chosen in np.array_split(runs, min(math.ceil(self.n_signals / batch_size), len(runs))):
            rows = (np.sort(chosen)[:, None] * run + np.arange(run)).ravel()
            yield self.read(rows[rows < self.n_signals])
