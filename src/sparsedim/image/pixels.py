"""Images as users hold them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._runtime.rows import row_slices, working_dtype


class Picture(NamedTuple):
    """`pixels` is the caller's array, seen as (h, w, c); `shape` is how they gave it."""

    pixels: NDArray[Any]
    known: NDArray[np.bool_] | None
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def bands(self) -> list[slice]:
        return row_slices(len(self.pixels), self.pixels[0].size)

    def read(self, band: slice) -> NDArray[np.float64]:
        """Hidden entries are 0."""
        lines = self.pixels[band].astype(np.float64)
        return lines if self.known is None else np.where(self.known[band], lines, 0)

    def spread(self) -> float:
        """The standard deviation of the known pixels about each channel's mean, at any scale."""
        peak = max(np.abs(self.read(band)).max() for band in self.bands()) or 1
        counts = np.full(1, len(self.pixels) * self.shape[1])
        if self.known is not None:
            counts = self.known.sum(axis=(0, 1))
        means = sum((self.read(band) / peak).sum(axis=(0, 1)) for band in self.bands()) / counts
        squares = sum(
            np.sum(
                (self.read(band) / peak - means) ** 2,
                where=True if self.known is None else self.known[band],
            )
            for band in self.bands()
        )
        return float(peak * np.sqrt(squares / np.broadcast_to(counts, means.shape).sum()))


def open_image(image: Any) -> Picture:
    """An image whose every pixel is known."""
    if np.ma.is_masked(image):
        raise ValueError("image has masked entries; sd.image.inpaint fills them")
    return _finite(_open(image))


def open_damaged_image(image: Any, observed: Any) -> Picture:
    picture = _open(image)
    known = ~np.ma.getmaskarray(image) if np.ma.isMaskedArray(image) else None
    if observed is None and known is None:
        raise TypeError("give observed, or an image that is a numpy.ma array")
    known = np.broadcast_to(True, picture.shape) if known is None else known
    known = known.reshape(picture.pixels.shape)
    if observed is not None:
        flags = np.ma.filled(observed, False)
        if flags.dtype != bool:
            raise TypeError(f"observed must hold booleans (True if known), not {flags.dtype}")
        if flags.shape not in (picture.shape, picture.shape[:2]):
            raise ValueError(f"observed has shape {flags.shape}, and the image {picture.shape}")
        known = known & (np.atleast_3d(flags).view(np.uint8) != 0)
    if not known.any(axis=(0, 1)).all():
        raise ValueError("observed must leave a known pixel in every channel")
    return _finite(picture._replace(known=known))


def _open(image: Any) -> Picture:
    if getattr(image, "mode", None) in ("P", "PA"):
        raise ValueError("image is a Pillow image of palette indices; convert it to 'RGB' or 'L'")
    try:
        pixels = np.asarray(image)
    except ValueError as error:
        raise ValueError(f"image is not a rectangular array: {error}") from None
    if pixels.dtype == object:
        raise TypeError(f"image must be an array of numbers, not {type(image).__name__}")
    dtype = working_dtype(pixels.dtype, "image", allow_complex=False)
    if pixels.ndim not in (2, 3) or pixels.size == 0:
        raise ValueError(f"image must have shape (h, w) or (h, w, channels), not {pixels.shape}")
    return Picture(np.atleast_3d(pixels), None, pixels.shape, dtype)


def _finite(picture: Picture) -> Picture:
    for band in picture.bands() if picture.pixels.dtype.kind == "f" else []:
        bad = ~np.isfinite(picture.read(band))
        if bad.any():
            y, x, _ = np.unravel_index(bad.argmax(), bad.shape)
            raise ValueError(f"image holds NaN or infinity at row {band.start + y}, column {x}")
    return picture
