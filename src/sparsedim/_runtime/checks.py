"""Checks of scalar arguments and of a job's size. Each error names the argument."""

import operator
import os
import sys
from typing import Any

import numpy as np

# BLAS and the codes' indices are 32 bits wide; sizes are padded before they reach either.
LARGEST_DIMENSION = 2**31 - 1024


def check_count(value: Any, name: str, minimum: int = 0) -> int:
    """Return an integer of at least `minimum`, capped at what the kernels can hold."""
    if isinstance(value, (bool, np.bool_)) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    try:
        count = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be one integer, not {value!r}") from None
    if count < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {count}")
    return min(count, sys.maxsize)


def check_flag(value: Any, name: str) -> bool:
    if value is True or value is False or isinstance(value, np.bool_):
        return bool(value)
    raise TypeError(f"{name} must be True or False, not {value!r}")


_MACHINE_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def require_memory(n_bytes: float, purpose: str) -> None:
    """Refuse what the system would promise now and kill the process for later."""
    if n_bytes > _MACHINE_BYTES:
        raise MemoryError(
            f"{purpose} would take {n_bytes / 1e9:,.1f} GB, "
            f"and this machine has {_MACHINE_BYTES / 1e9:,.1f} GB"
        )
