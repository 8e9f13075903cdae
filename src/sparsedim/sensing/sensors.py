"""Measurement matrices as pairs of transforms. Their "atoms" are the matrix's columns."""

from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from ..bases.transforms import Fourier
from ..coding.implicit import ImplicitAtoms


class Samples(ImplicitAtoms):
    """Some of a basis's coefficients."""

    def __init__(self, basis: ImplicitAtoms, indices: NDArray[np.intp]) -> None:
        super().__init__((len(indices),), basis.n_features, basis.least_dtype)
        self.basis, self.indices, self.norm_bound = basis, indices, basis.norm_bound

    def combine(self, coefficients: NDArray[Any]) -> NDArray[Any]:
        return self.basis.correlate(coefficients).take(self.indices, axis=1)

    def correlate(self, signals: NDArray[Any]) -> NDArray[Any]:
        spread = np.zeros((len(signals), self.basis.n_atoms), signals.dtype)
        spread[:, self.indices] = signals
        return self.basis.combine(spread)


class Measured(ImplicitAtoms):
    """The measurements of each of a basis's atoms."""

    def __init__(self, basis: ImplicitAtoms, sensor: ImplicitAtoms) -> None:
        dtype = np.promote_types(basis.least_dtype, sensor.least_dtype)
        super().__init__(sensor.shape, basis.n_atoms, dtype)
        self._basis, self._sensor = basis, sensor
        if basis.norm_bound and sensor.norm_bound:
            self.norm_bound = basis.norm_bound * sensor.norm_bound

    def correlate(self, signals: NDArray[Any]) -> NDArray[Any]:
        return self._basis.correlate(self._sensor.correlate(signals))

    def combine(self, coefficients: NDArray[Any]) -> NDArray[Any]:
        return self._sensor.combine(self._basis.combine(coefficients))


class _InParts(ImplicitAtoms):
    """A complex matrix A as the real one that stacks Re A and Im A."""

    def __init__(self, sensor: ImplicitAtoms) -> None:
        dtype = np.finfo(sensor.least_dtype).dtype
        super().__init__((2 * sensor.n_features,), sensor.n_atoms, dtype)
        self._sensor, self.norm_bound = sensor, sensor.norm_bound

    def correlate(self, signals: NDArray[Any]) -> NDArray[Any]:
        if signals.dtype.kind == "c":
            return np.asarray(self.correlate(signals.real) + 1j * self.correlate(signals.imag))
        half = self._sensor.n_features
        return self._back(signals[:, :half] + 1j * signals[:, half:])

    def combine(self, coefficients: NDArray[Any]) -> NDArray[Any]:
        if coefficients.dtype.kind == "c":
            parts = self.combine(coefficients.real), self.combine(coefficients.imag)
            return np.asarray(parts[0] + 1j * parts[1])
        measurements = self._measure(coefficients)
        return np.hstack([measurements.real, measurements.imag])

    def _measure(self, signals: NDArray[Any]) -> NDArray[Any]:
        return self._sensor.combine(signals)

    def _back(self, measurements: NDArray[Any]) -> NDArray[Any]:
        return self._sensor.correlate(measurements).real


class _FourierInParts(_InParts):
    """A real signal's coefficient at −k is the conjugate of that at k, so half an FFT will do."""

    def __init__(self, samples: Samples) -> None:
        super().__init__(samples)
        shape = self._shape = samples.basis.shape
        self._axes, self._half = range(1, len(shape) + 1), (*shape[:-1], shape[-1] // 2 + 1)
        ahead = np.array(np.unravel_index(samples.indices, shape))
        self._direct = self._locate(ahead)
        self._mirrored = self._locate(-ahead % np.array(shape)[:, None])

    def _locate(self, frequencies: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Which of the frequencies lie in the stored half, and where."""
        inside = np.flatnonzero(frequencies[-1] < self._half[-1])
        return inside, np.ravel_multi_index(tuple(frequencies[:, inside]), self._half)

    def _measure(self, signals: NDArray[Any]) -> NDArray[Any]:
        stack = signals.reshape(len(signals), *self._shape)
        spectra = scipy.fft.rfftn(stack, axes=self._axes, norm="ortho").reshape(len(signals), -1)
        measurements = np.empty((len(signals), self._sensor.n_features), spectra.dtype)
        for row, spectrum in zip(measurements, spectra, strict=True):
            row[self._mirrored[0]] = spectrum[self._mirrored[1]].conj()
            row[self._direct[0]] = spectrum[self._direct[1]]
        return measurements

    def _back(self, measurements: NDArray[Any]) -> NDArray[Any]:
        spectra = np.zeros((len(measurements), *self._half), measurements.dtype)
        for row, spectrum in zip(measurements / 2, spectra.reshape(len(spectra), -1), strict=True):
            spectrum[self._direct[1]] = row[self._direct[0]]
            spectrum[self._mirrored[1]] += row[self._mirrored[0]].conj()
        stack = scipy.fft.irfftn(spectra, self._shape, self._axes, "ortho", overwrite_x=True)
        return np.reshape(stack, (len(spectra), -1))


def in_parts(sensor: ImplicitAtoms) -> ImplicitAtoms:
    """The real matrix that gives the real parts of the measurements, then the imaginary ones."""
    if isinstance(sensor, Samples) and isinstance(sensor.basis, Fourier):
        return _FourierInParts(sensor)
    return _InParts(sensor)
