"""The overcomplete cosine dictionary for patches."""

import math
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from .._runtime.checks import check_count, check_shape, require_memory


def overcomplete_dct(patch_shape: int | tuple[int, ...], n_atoms: int) -> NDArray[np.float64]:
    """Return unit cosine atoms for patches, with finer frequencies than a DCT has.

    Along an axis with m frequencies, atom k is ``cos(i k π / m)``, less its mean if k > 0. Atoms
    are the products of those over the axes, so the first is constant and the others have mean 0.
    Frequencies are shared among the axes in proportion to their lengths. If that grid has more
    than `n_atoms` points, the highest frequencies are left out.

    Parameters
    ----------
    patch_shape : int or tuple of int
        The length of a 1-D patch, or the shape of one with more dimensions.
    n_atoms : int
        How many atoms to return.

    Returns
    -------
    ndarray, shape (n_atoms, prod(patch_shape))

    Examples
    --------
    >>> import sparsedim as sd
    >>> sd.bases.overcomplete_dct((8, 8), 256).shape
    (256, 64)
    """
    shape = list(check_shape(patch_shape, "patch_shape"))
    n_atoms = check_count(n_atoms, "n_atoms", minimum=1)
    require_memory(16 * n_atoms * math.prod(shape), "the atoms")
    counts = _share_frequencies(shape, n_atoms)
    frequencies = np.indices(counts).reshape(len(counts), -1)
    heights = ((frequencies.T / counts) ** 2).sum(axis=1)
    kept = frequencies[:, np.sort(heights.argsort(kind="stable")[:n_atoms])]
    factors = [_cosines(*axis) for axis in zip(shape, counts, kept, strict=True)]
    return reduce(lambda a, b: (a[:, :, None] * b[:, None, :]).reshape(n_atoms, -1), factors)


def _share_frequencies(shape: list[int], n_atoms: int) -> list[int]:
    # Without their means, all cosines of two samples are the same atom.
    limits = [length if length <= 2 else math.inf for length in shape]
    if math.prod(limits) < n_atoms:
        raise ValueError(
            f"n_atoms is {n_atoms}, but a patch_shape of {tuple(shape)} has only "
            f"{math.prod(shape)} distinct cosine atoms"
        )
    counts = [1] * len(shape)
    while math.prod(counts) < n_atoms:
        open_axes = [axis for axis, limit in enumerate(limits) if counts[axis] < limit]
        counts[min(open_axes, key=lambda axis: counts[axis] / shape[axis])] += 1
    return counts


def _cosines(length: int, count: int, frequencies: NDArray[np.intp]) -> NDArray[np.float64]:
    atoms: NDArray[np.float64] = np.cos(np.outer(frequencies, np.arange(length)) * (np.pi / count))
    atoms -= atoms.mean(axis=1, keepdims=True) * (frequencies > 0)[:, None]
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    return atoms
