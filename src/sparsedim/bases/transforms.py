"""The orthonormal bases of `scipy.fft`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from .._runtime.checks import LARGEST_DIMENSION, check_shape
from ..coding.implicit import ImplicitAtoms

Shape = int | tuple[int, ...]


class Basis(ImplicitAtoms):
    """An orthonormal basis: `synthesize` undoes `analyze`, and both keep norms."""

    def __init__(self, name: str, shape: Any, least_dtype: Any = np.float32) -> None:
        lengths = check_shape(shape, "shape")
        if math.prod(lengths) > LARGEST_DIMENSION:
            raise ValueError(
                f"shape {lengths} has more than the limit of {LARGEST_DIMENSION} entries"
            )
        super().__init__(lengths, math.prod(lengths), least_dtype, norms=1.0)
        self._name, self.norm_bound = name, 1.0

    def __repr__(self) -> str:
        return f"<{self._name} basis of shape {self.shape}>"


class _Transformed(Basis):
    def __init__(
        self, name: str, shape: Any, forward: Any, inverse: Any, least_dtype: Any = np.float32
    ) -> None:
        super().__init__(name, shape, least_dtype)
        self._forward, self._inverse = forward, inverse

    def _transform(self, function: Callable[..., Any], rows: NDArray[Any]) -> NDArray[Any]:
        stack = rows.reshape(len(rows), *self.shape)
        return np.reshape(function(stack, axes=range(1, stack.ndim), norm="ortho"), rows.shape)

    def correlate(self, signals: NDArray[Any]) -> NDArray[Any]:
        return self._transform(self._forward, signals)

    def combine(self, coefficients: NDArray[Any]) -> NDArray[Any]:
        return self._transform(self._inverse, coefficients)


class Fourier(_Transformed):
    def __init__(self, shape: Shape) -> None:
        super().__init__("Fourier", shape, scipy.fft.fftn, scipy.fft.ifftn, np.complex64)


class _Identity(Basis):
    def correlate(self, signals: NDArray[Any]) -> NDArray[Any]:
        return signals

    def combine(self, coefficients: NDArray[Any]) -> NDArray[Any]:
        return coefficients


def dct(shape: Shape) -> Basis:
    """Return the cosine basis (DCT-II) for signals of this length or shape.

    Examples
    --------
    >>> import sparsedim as sd
    >>> sd.bases.dct(4).analyze([1, 1, 1, 1]).round(12)
    array([2., 0., 0., 0.])
    """
    return _Transformed("cosine", shape, scipy.fft.dctn, scipy.fft.idctn)


def fourier(shape: Shape) -> Basis:
    """Return the complex Fourier basis. Coefficients are in the order of `scipy.fft.fftn`.

    Examples
    --------
    >>> import sparsedim as sd
    >>> abs(sd.bases.fourier(4).analyze([1, 0, -1, 0]))
    array([0., 1., 0., 1.])
    """
    return Fourier(shape)


def identity(shape: Shape) -> Basis:
    """Return the basis of spikes, in which a signal's coefficients are its samples."""
    return _Identity("identity", shape)
