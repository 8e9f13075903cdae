"""The level of white noise in an image."""

import math
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from .grid import lay_grid
from .pixels import Picture, open_image

MOST_PATCHES = 20_000
SIDE = 8


def estimate_sigma(image: Any) -> float:
    """Estimate the standard deviation of white Gaussian noise in an image, in its own units.

    It is measured in the high frequencies of the patches that have least in the low ones. White
    noise is independent between the two, so that choice does not bias it. Of several channels,
    the median estimate is returned.

    Examples
    --------
    >>> import numpy as np, sparsedim as sd
    >>> ramp = np.add.outer(np.arange(200), np.arange(200))
    >>> round(sd.image.estimate_sigma(ramp + np.random.default_rng(0).normal(0, 5, ramp.shape)))
    5
    """
    return noise_level(open_image(image))


def noise_level(picture: Picture) -> float:
    height, width, n_channels = picture.pixels.shape
    if height * width < 64:
        raise ValueError(f"image of shape {picture.shape} is too small to estimate sigma from")
    grid = lay_grid(picture.shape, (min(SIDE, height), min(SIDE, width)), 1)
    corners = grid.sample(MOST_PATCHES, np.random.default_rng(0))
    channels = (picture.pixels[:, :, channel, None] for channel in range(n_channels))
    stacks = (grid.cut(one, corners).reshape(-1, grid.height, grid.width) for one in channels)
    levels = [level for level in map(_level_where_flat, stacks) if level > 0]
    return float(np.median(levels or [0]))


def _level_where_flat(patches: NDArray[Any]) -> float:
    # Saturated and padded areas hold no noise.
    is_live = (patches != patches[:, :1, :1]).mean(axis=(1, 2)) > 0.5
    if not is_live.any():
        return 0.0
    live = patches[is_live].astype(np.float64, copy=False)
    sizes = np.abs(live).max(axis=(1, 2))
    peak = np.median(sizes)
    live = live[sizes / 1e100 <= peak]
    energies = scipy.fft.dctn(live / peak, axes=(1, 2), norm="ortho").reshape(len(live), -1) ** 2
    frequencies = np.add.outer(*(np.arange(side) / side for side in live.shape[1:]))
    low, high = np.array_split(frequencies.ravel().argsort(kind="stable")[1:], 2)
    flattest = energies[:, low].sum(axis=1).argsort()[: max(len(live) // 10, 1000)]
    return float(peak * math.sqrt(np.median(energies[flattest][:, high].mean(axis=0))))
