"""The stopping rules that coders share."""

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._runtime.checks import check_count, check_numbers

Errors = float | NDArray[np.float64] | None
NO_LIMIT = sys.maxsize


class Rules(NamedTuple):
    n_nonzero: int
    max_error: Errors
    rel_error: Errors

    @property
    def has_target(self) -> bool:
        return self.max_error is not None or self.rel_error is not None


def check_rules(n_nonzero: Any, max_error: Any, rel_error: Any, n_signals: int) -> Rules:
    if n_nonzero is None and max_error is None and rel_error is None:
        raise TypeError("give at least one stopping rule: n_nonzero, max_error or rel_error")
    return Rules(
        NO_LIMIT if n_nonzero is None else check_count(n_nonzero, "n_nonzero"),
        None if max_error is None else check_amounts(max_error, "max_error", n_signals),
        None if rel_error is None else check_amounts(rel_error, "rel_error", n_signals),
    )


def check_amounts(value: Any, name: str, n_signals: int) -> float | NDArray[np.float64]:
    """Return one non-negative number, or one for each signal."""
    if type(value) is float and value >= 0:
        return value
    amounts = check_numbers(value, name, lambda amount: amount >= 0, "zero or positive")
    if amounts.shape not in ((), (n_signals,)):
        raise ValueError(
            f"{name} must be one number or one for each of the {n_signals} signals, "
            f"not shape {amounts.shape}"
        )
    return np.require(amounts, np.float64, ["C", "A"]) if amounts.ndim else float(amounts)
