"""Coding signals with a few atoms of a dictionary."""

from .dictionary import Dictionary
from .greedy import matching_pursuit, omp, ormp, somp
from .l1 import basis_pursuit, lasso
from .results import CodingInfo

__all__ = [
    "CodingInfo",
    "Dictionary",
    "basis_pursuit",
    "lasso",
    "matching_pursuit",
    "omp",
    "ormp",
    "somp",
]
