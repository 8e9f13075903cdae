"""Compressive sensing: ``measurements = signals @ matrix.T``, and the way back."""

from .matrices import gaussian, rademacher, sparse_binary, subsampled
from .recovery import recover
from .transition import PhaseTransition, phase_transition, required_measurements

__all__ = [
    "PhaseTransition",
    "gaussian",
    "phase_transition",
    "rademacher",
    "recover",
    "required_measurements",
    "sparse_binary",
    "subsampled",
]
