"""Where the patches of an image lie."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._kernels.patches import add_patches, cut_patches
from .._runtime.checks import check_count
from .._runtime.rows import row_slices

Corners = tuple[NDArray[np.intp], NDArray[np.intp]]
TILE_ENTRIES = 2**17


class Grid(NamedTuple):
    """A patch starts at each pair of a top and a left."""

    height: int
    width: int
    tops: NDArray[np.intp]
    lefts: NDArray[np.intp]

    @property
    def n_patches(self) -> int:
        return len(self.tops) * len(self.lefts)

    @property
    def region(self) -> tuple[slice, slice]:
        return (
            slice(self.tops[0], self.tops[-1] + self.height),
            slice(self.lefts[0], self.lefts[-1] + self.width),
        )

    def corners(self, numbers: NDArray[np.intp] | None = None) -> Corners:
        """The corners of these patches, or of all, in reading order."""
        if numbers is None:
            return self.tops.repeat(len(self.lefts)), np.tile(self.lefts, len(self.tops))
        rows, columns = np.divmod(numbers, len(self.lefts))
        return self.tops[rows], self.lefts[columns]

    def sample(self, count: int, rng: np.random.Generator) -> Corners:
        chosen = rng.choice(self.n_patches, min(count, self.n_patches), replace=False)
        return self.corners(np.sort(chosen))

    def tiles(self, n_channels: int) -> list["Grid"]:
        """Smaller grids, whose patches fit in the cache."""
        count = max(TILE_ENTRIES // (self.height * self.width * n_channels), 256)
        across = row_slices(len(self.lefts), 1, 2 * math.isqrt(count))
        return [
            self._replace(tops=self.tops[rows], lefts=self.lefts[columns])
            for rows in row_slices(len(self.tops), across[0].stop, count)
            for columns in across
        ]

    def cut(self, pixels: NDArray[Any], corners: Corners) -> NDArray[Any]:
        """A copy of the patches of an (h, w, c) array, as (n, height · width, c)."""
        if not pixels[0].flags.c_contiguous:
            top, left = corners[0].min(), corners[1].min()
            part = pixels[
                top : corners[0].max() + self.height, left : corners[1].max() + self.width
            ]
            pixels, corners = np.ascontiguousarray(part), (corners[0] - top, corners[1] - left)
        patches = np.empty(
            (len(corners[0]), self.height, self.width, pixels.shape[2]), pixels.dtype
        )
        cut_patches(pixels, *corners, patches)
        return patches.reshape(len(patches), -1, pixels.shape[2])

    def paste(self, patches: NDArray[Any], corners: Corners) -> NDArray[np.float64]:
        """The sum of patches, given as `cut` gives them, over this grid's region."""
        (rows, columns), n_channels = self.region, patches.shape[2]
        sums = np.zeros((rows.stop - rows.start, columns.stop - columns.start, n_channels))
        tops, lefts = corners[0] - rows.start, (corners[1] - columns.start) * n_channels
        flat = np.ascontiguousarray(patches).reshape(len(patches), -1)
        add_patches(flat, self.height, tops, lefts, sums.reshape(len(sums), -1))
        return sums

    def coverage(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """How many patches cover a pixel is the product of a count for its row and its column."""
        down, across = (
            np.convolve(np.bincount(starts), np.ones(side))
            for starts, side in ((self.tops, self.height), (self.lefts, self.width))
        )
        return down[:, None, None], across[:, None]


def lay_grid(image_shape: tuple[int, ...], patch_shape: Any, stride: Any) -> Grid:
    """The last patch of a row or column is always flush with the image's edge."""
    sides, steps = _pair(patch_shape, "patch_shape"), _pair(stride, "stride")
    if sides[0] > image_shape[0] or sides[1] > image_shape[1]:
        hint = "; channels must be the last axis" * (len(image_shape) == 3 and image_shape[0] <= 4)
        raise ValueError(f"image of shape {image_shape} is smaller than its patch, {sides}{hint}")
    tops, lefts = (
        np.append(np.arange(0, length - side, min(step, length)), length - side)
        for length, side, step in zip(image_shape, sides, steps, strict=False)
    )
    return Grid(*sides, tops, lefts)


def require_cover(grid: Grid) -> Grid:
    if not all(counts.all() for counts in grid.coverage()):
        raise ValueError("stride is larger than the patch, so some pixels are in no patch")
    return grid


def _pair(value: Any, name: str) -> tuple[int, int]:
    values = tuple(value) if np.iterable(value) else (value, value)
    if len(values) != 2:
        raise ValueError(f"{name} must be one integer or two (down, across), not {value!r}")
    return check_count(values[0], name, minimum=1), check_count(values[1], name, minimum=1)
