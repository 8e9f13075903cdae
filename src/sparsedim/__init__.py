"""Sparse representations: code signals with a few atoms of a dictionary.

Rows are signals and rows are atoms: ``signals ≈ codes @ dictionary``.
"""

import importlib
import importlib.metadata
from typing import TYPE_CHECKING, Any

from ._runtime.config import get_include, show_config
from ._runtime.convergence import ConvergenceWarning
from .analysis import (
    DictionaryReport,
    babel,
    coherence,
    describe,
    guaranteed_sparsity,
    participation_ratio,
    welch_bound,
)
from .coding import CodingInfo, Dictionary, basis_pursuit, lasso, matching_pursuit, omp, ormp, somp
from .learning import LearningResult, OnlineLearner, learn_dictionary

if TYPE_CHECKING:
    from . import bases, expansion, image, sensing
    from . import plot as plot

__all__ = [
    "CodingInfo",
    "ConvergenceWarning",
    "Dictionary",
    "DictionaryReport",
    "LearningResult",
    "OnlineLearner",
    "babel",
    "bases",
    "basis_pursuit",
    "coherence",
    "describe",
    "expansion",
    "get_include",
    "guaranteed_sparsity",
    "image",
    "lasso",
    "learn_dictionary",
    "matching_pursuit",
    "omp",
    "ormp",
    "participation_ratio",
    "sensing",
    "show_config",
    "somp",
    "welch_bound",
]

_LOADED_ON_FIRST_USE = ("bases", "expansion", "dask", "image", "plot", "sensing", "sklearn")


def __getattr__(name: str) -> Any:
    if name in _LOADED_ON_FIRST_USE:
        return importlib.import_module(f"{__name__}.{name}")
    if name == "__version__":
        return importlib.metadata.version(__name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
