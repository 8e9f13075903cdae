"""Runs a reduction over the tiles of a sweep, or the bands of a sparse product."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._kernels import pairs
from .._kernels.tiles import Tiles
from .._runtime.rows import row_slices
from .._runtime.runner import Runner

Result = TypeVar("Result")

# One multiply-add of a sparse product takes as long as this many of a dense one.
SPARSE_COST = 500


def over_tiles(
    reduce: Callable[[int], Result],
    tiles: Tiles,
    runner: Runner,
    numbers: Sequence[int] | None = None,
) -> Iterator[Result]:
    numbers = range(tiles.n_tiles) if numbers is None else numbers
    return runner.map_with_progress(reduce, numbers, tiles.tile_work * len(numbers), "tiles")


def gram_squares(rows: NDArray[np.float64], runner: Runner) -> float:
    """The sum of the squares of ``rows @ rows.T``."""
    tiles = Tiles(rows, np.ones(len(rows)))
    below = math.fsum(over_tiles(partial(pairs.sum_squares, tiles, runner.cancel), tiles, runner))
    return 2 * below + float(np.sum(np.einsum("ij,ij->i", rows, rows) ** 2))


def sparse_products(rows: Any) -> float:
    """How many multiply-adds ``rows @ rows.T`` takes, for a CSR array."""
    return float(np.sum(np.bincount(rows.indices).astype(float) ** 2))


def over_sparse_bands(reduce: Callable[[slice, Any], float], rows: Any, runner: Runner) -> float:
    """Sum ``reduce(band, rows[band] @ rows.T)`` over bands of a CSR array."""
    columns, products = rows.T.tocsr(), sparse_products(rows)
    # SciPy clears a vector as long as the rows for each product, so bands must not be too thin.
    bands = row_slices(rows.shape[0], products / rows.shape[0], max(2**19, rows.shape[0]))
    sums = runner.map_with_progress(
        lambda band: reduce(band, rows[band] @ columns), bands, SPARSE_COST * products, "bands"
    )
    return math.fsum(sums)


def sparse_gram_squares(matrix: Any, runner: Runner) -> float:
    """Like `gram_squares` for a CSR array, through the cheaper of its two Gram matrices."""
    rows = min(matrix, matrix.T.tocsr(), key=sparse_products)
    return over_sparse_bands(lambda _, band: float(band.data @ band.data), rows, runner)


def sparse_is_cheaper(matrix: Any) -> bool:
    by_rows = float(np.sum(np.diff(matrix.indptr).astype(float) ** 2))
    dense = min(matrix.shape) * math.prod(matrix.shape)
    return bool(SPARSE_COST * min(by_rows, sparse_products(matrix)) < dense)
