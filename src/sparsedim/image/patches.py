"""Cutting an image into patches, and putting it together again."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._runtime.checks import check_count, require_memory
from .._runtime.rows import Rows, row_slices
from .grid import lay_grid, require_cover
from .pixels import open_image


def extract_patches(
    image: Any, patch_shape: int | tuple[int, int], *, stride: int | tuple[int, int] = 1
) -> NDArray[Any]:
    """Return the patches of an image as rows, in reading order.

    Parameters
    ----------
    image : array_like, shape (h, w) or (h, w, channels)
        A patch holds all channels.
    patch_shape, stride : int or (int, int)
        If the stride does not divide the image, a last patch is set flush with the edge.

    Returns
    -------
    ndarray, shape (n_patches, patch height · patch width · channels)
        float32 if the image is single or half precision, and otherwise float64.

    Examples
    --------
    >>> import sparsedim as sd
    >>> sd.image.extract_patches([[1, 2, 3], [4, 5, 6]], 2)
    array([[1., 2., 4., 5.],
           [2., 3., 5., 6.]])
    """
    picture = open_image(image)
    grid = lay_grid(picture.shape, patch_shape, stride)
    n_entries = grid.n_patches * grid.height * grid.width * picture.pixels.shape[2]
    require_memory(n_entries * picture.dtype.itemsize + 32 * grid.n_patches, "the patches")
    pixels = np.ascontiguousarray(picture.pixels, picture.dtype)
    return grid.cut(pixels, grid.corners()).reshape(grid.n_patches, -1)


def merge_patches(
    patches: Any,
    image_shape: tuple[int, ...],
    patch_shape: int | tuple[int, int],
    *,
    stride: int | tuple[int, int] = 1,
) -> NDArray[Any]:
    """Undo `extract_patches`: each pixel is the mean of the patches that cover it.

    Examples
    --------
    >>> import sparsedim as sd
    >>> sd.image.merge_patches([[1, 2], [4, 5]], (1, 3), (1, 2))
    array([[1., 3., 5.]])
    """
    if not np.iterable(image_shape) or len(image_shape) not in (2, 3):
        raise ValueError(f"image_shape must be (h, w) or (h, w, channels), not {image_shape!r}")
    shape = tuple(check_count(length, "image_shape", minimum=1) for length in image_shape)
    require_memory(12 * math.prod(shape), "the image")
    grid, rows = require_cover(lay_grid(shape, patch_shape, stride)), Rows(patches, "patches")
    area, n_channels = grid.height * grid.width, math.prod(shape[2:])
    if rows.shape != (grid.n_patches, area * n_channels):
        raise ValueError(
            f"patches must have shape {(grid.n_patches, area * n_channels)} for that image_shape, "
            f"patch_shape and stride, not {rows.shape}"
        )
    sums, across = np.zeros((*shape[:2], n_channels)), len(grid.lefts)
    for band in row_slices(len(grid.tops), across * rows.length, 2**19):
        strip = grid._replace(tops=grid.tops[band])
        block = rows.read_finite(band.start * across, band.stop * across)
        sums[strip.region] += strip.paste(block.reshape(-1, area, n_channels), strip.corners())
    for counts in grid.coverage():
        sums /= counts
    return sums.reshape(shape).astype(rows.dtype, copy=False)
