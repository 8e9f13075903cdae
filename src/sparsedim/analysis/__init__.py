"""Sums and maxima over all pairs of rows: coherence, its relatives, and the participation ratio."""

from .coherence import babel, coherence, guaranteed_sparsity, welch_bound
from .participation import participation_ratio
from .report import DictionaryReport, describe

__all__ = [
    "DictionaryReport",
    "babel",
    "coherence",
    "describe",
    "guaranteed_sparsity",
    "participation_ratio",
    "welch_bound",
]
