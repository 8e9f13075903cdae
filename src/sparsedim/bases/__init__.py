"""Orthonormal bases, unions of them, and other dictionaries that need no learning."""

from ..coding.implicit import ImplicitAtoms
from .approximation import Approximation, Comparison, approximate, compare
from .cosine import overcomplete_dct
from .explicit import from_atoms, pca
from .operators import from_operator, union
from .transforms import Basis, dct, fourier, identity
from .wavelets import wavelet

__all__ = [
    "Approximation",
    "Basis",
    "Comparison",
    "ImplicitAtoms",
    "approximate",
    "compare",
    "dct",
    "fourier",
    "from_atoms",
    "from_operator",
    "identity",
    "overcomplete_dct",
    "pca",
    "union",
    "wavelet",
]
