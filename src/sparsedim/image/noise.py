"""The level of white noise in an image."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._runtime.runner import Runner
from .grid import lay_grid
from .pixels import Picture, open_image

MOST_PATCHES = 40_000
PATCHES_PER_DIMENSION = 40


def estimate_sigma(image: Any) -> float:
    """Estimate the standard deviation of white Gaussian noise in an image, in its own units.

    Patches of a clean image lie near a subspace, so the small eigenvalues of their covariance are
    the noise's. Those are taken to be the longest tail whose mean is not above its median.
    Of several channels, the median estimate is returned.

    Examples
    --------
    >>> import numpy as np, sparsedim as sd
    >>> ramp = np.add.outer(np.arange(200), np.arange(200))
    >>> round(sd.image.estimate_sigma(ramp + np.random.default_rng(0).normal(0, 5, ramp.shape)))
    5
    """
    with Runner() as runner:
        runner.guard_blas()
        return noise_level(open_image(image))


def noise_level(picture: Picture) -> float:
    height, width, n_channels = picture.pixels.shape
    if height * width < 64:
        raise ValueError(f"image of shape {picture.shape} is too small to estimate sigma from")
    side = min(max(math.isqrt(height * width // PATCHES_PER_DIMENSION), 3), 8)
    grid = lay_grid(picture.shape, (min(side, height), min(side, width)), 1)
    corners = grid.sample(MOST_PATCHES, np.random.default_rng(0))
    channels = (picture.pixels[:, :, channel, None] for channel in range(n_channels))
    return float(np.median([_tail_level(grid.cut(one, corners)[:, :, 0]) for one in channels]))


def _tail_level(patches: NDArray[Any]) -> float:
    # Saturated and padded areas hold no noise.
    patches = patches[(patches != patches[:, :1]).any(axis=1)].astype(np.float64, copy=False)
    if len(patches) <= patches.shape[1]:
        return 0.0
    peak = max(patches.max(), -patches.min())
    patches /= peak
    patches -= patches.mean(axis=1, keepdims=True)
    tail = np.linalg.eigvalsh(patches.T @ patches / len(patches))[1:]  # One is the means'.
    while tail.mean() > np.median(tail):
        tail = tail[:-1]
    return float(peak * math.sqrt(max(tail.mean(), 0)))
