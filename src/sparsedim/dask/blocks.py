"""Dask arrays as blocks of whole rows."""

from typing import Any

import dask.array as da
import numpy as np
import scipy.sparse


def in_row_blocks(array: Any, name: str) -> Any:
    blocks = array
    if scipy.sparse.issparse(array):
        blocks = da.from_array(scipy.sparse.csr_array(array), chunks=("auto", -1), asarray=False)
    elif not isinstance(array, da.Array):
        blocks = da.from_array(np.asanyarray(array))
    if blocks.ndim != 2:
        raise ValueError(f"{name} must have a row for each signal, not shape {blocks.shape}")
    return blocks if blocks.numblocks[1] == 1 else blocks.rechunk({1: -1})


def alongside(value: Any, name: str, signals: Any, ndim: int) -> Any:
    """Cut an argument that has an entry for each signal as the signals are cut."""
    array = value if isinstance(value, da.Array) else da.from_array(np.asarray(value))
    if array.chunks != signals.chunks[:ndim] and array.shape != signals.shape[:ndim]:
        raise ValueError(f"{name} must have shape {signals.shape[:ndim]}, not {array.shape}")
    return array if array.chunks == signals.chunks[:ndim] else array.rechunk(signals.chunks[:ndim])
