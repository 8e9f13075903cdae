"""Signals, and which of their entries are known."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._runtime.rows import Rows, open_array
from .implicit import ImplicitAtoms

Block = tuple[NDArray[Any], NDArray[np.bool_] | None]


class Signals(Rows):
    """Rows that may be complex or have hidden entries, by `observed` or by a `numpy.ma` mask."""

    __slots__ = ("_hidden", "_observed", "masked", "shared_mask")

    def __init__(
        self, data: Any, observed: Any = None, name: str = "signals", *, dictionary: Any = None
    ) -> None:
        if isinstance(dictionary, ImplicitAtoms):
            data, observed = dictionary.flatten(data), dictionary.flatten(observed)
        Rows.__init__(self, data, name, allow_complex=True)
        self._hidden = self._observed = None
        self.shared_mask: NDArray[np.bool_] | None = None
        if type(data) is not np.ndarray and np.ma.is_masked(self._source):
            self._hidden, self._source = self._source.mask, self._source.data
        if observed is not None:
            self._set_observed(observed)
        self.masked = self._hidden is not None or self._observed is not None

    def _set_observed(self, observed: Any) -> None:
        source, shape, stored = open_array(observed, "observed")
        if stored.kind != "b":
            raise TypeError(f"observed must hold booleans (True for a known entry), not {stored}")
        if shape not in (self.shape, (self.length,)):
            raise ValueError(
                f"observed must have the shape of the {self.name}, {self.shape}, or be one mask "
                f"of shape ({self.length},) for all; not shape {shape}"
            )
        if len(shape) == 1:
            source = _as_flags(source)
            self.shared_mask = source if self._hidden is None else None
            source = np.broadcast_to(source, (self.n_rows, self.length))
        self._observed = source

    def read_known(self, rows: Any) -> Block:
        """Return the rows at a slice or a rising index, with 0 for hidden entries; and the mask."""
        if not self.masked:
            return self.take(rows), None
        known = True if self._observed is None else _as_flags(self._observed[rows])
        if self._hidden is not None:
            known = known & ~self._hidden[rows]
        flags = np.ascontiguousarray(known)
        return np.ascontiguousarray(np.where(flags, self.take(rows, flags), 0)), flags


def _as_flags(block: Any) -> NDArray[np.bool_]:
    """Kernels need the bytes 0 and 1, but a view of an image may hold 255 for True."""
    dense = block.toarray() if hasattr(block, "toarray") else np.ma.filled(block, False)
    flags: NDArray[np.bool_] = np.asarray(dense, bool).view(np.uint8) != 0
    return flags
