"""Coding signals with a few atoms of a dictionary."""

from .dictionary import Dictionary
from .greedy import matching_pursuit, omp, ormp
from .results import CodingInfo

__all__ = ["CodingInfo", "Dictionary", "matching_pursuit", "omp", "ormp"]
