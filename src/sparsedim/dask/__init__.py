"""Coding and learning on Dask arrays, a block of rows to a task."""

from .._runtime.extras import require_extra

require_extra("dask.array", "dask")

from .coding import decode, encode  # noqa: E402
from .learning import learn_dictionary  # noqa: E402

__all__ = ["decode", "encode", "learn_dictionary"]
