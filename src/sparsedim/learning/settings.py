"""What is to be learned, checked."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._runtime.checks import check_choice, check_count, check_flag
from .._runtime.rows import read_matrix
from ..coding.options import NO_LIMIT, Options, greedy_options, l1_options

CODERS = ("omp", "ormp", "matching_pursuit", "lasso")


class Settings(NamedTuple):
    n_atoms: int
    options: Options
    positive_atoms: bool
    init: NDArray[np.float64] | None
    batch_size: int
    dtype: np.dtype[Any] | None

    def early_cap(self, progress: float, n_features: int) -> int:
        """A limit on the picks, when this share of a fit is done.

        Poor atoms meet a tight error target only with dense codes, from which nothing is learned.
        So over the first half the limit rises to a third of the features.
        """
        if self.init is not None or not self.options.has_target or progress >= 0.5:
            return NO_LIMIT
        return 2 + int(2 * progress * n_features / 3)

    def check_features(self, n_features: int) -> None:
        if self.init is not None and self.init.shape != (self.n_atoms, n_features):
            transposed = self.init.shape == (n_features, self.n_atoms)
            raise ValueError(
                f"init must have shape (n_atoms, n_features) = {(self.n_atoms, n_features)}, "
                f"not {self.init.shape}" + "; the transpose would fit" * transposed
            )


def check_settings(
    n_atoms: Any, options: Options, positive_atoms: Any, init: Any, batch_size: Any, dtype: Any
) -> Settings:
    n_atoms = check_count(n_atoms, "n_atoms", minimum=1)
    # Each batch pays for a Gram matrix and a sweep: about 1.5 signals' products for each atom.
    if batch_size is None:
        batch_size = max(512, n_atoms * (2 if n_atoms < 2048 else 4))
    if dtype is not None and not any(np.dtype(kind) == dtype for kind in "fd"):
        raise ValueError(f"dtype must be float32 or float64, not {dtype!r}")
    return Settings(
        n_atoms,
        options,
        check_flag(positive_atoms, "positive_atoms"),
        None if init is None else read_matrix(init, "init").copy(),
        check_count(batch_size, "batch_size", minimum=1),
        None if dtype is None else np.dtype(dtype),
    )


def coder_options(coder: Any, n_signals: int | None, positive: Any, **rules: Any) -> Options:
    """`n_signals` is None where rules cannot be given for each signal."""
    check_choice(coder, "coder", CODERS)
    rules = {name: value for name, value in rules.items() if value is not None}
    for name, value in rules.items():
        if (name == "alpha") != (coder == "lasso"):
            raise ValueError(f"{name} is not a rule of coder={coder!r}")
        if n_signals is None and np.ndim(value):
            raise ValueError(f"{name} must be one number here")
    if coder == "lasso" and not rules:
        raise TypeError("coder='lasso' needs alpha")
    if "n_nonzero" in rules:
        check_count(rules["n_nonzero"], "n_nonzero", minimum=1)
    check = l1_options if coder == "lasso" else greedy_options
    return check(coder, n_signals or 1, positive=positive, **rules)
