"""Checks of the parameters that layers and networks share."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._runtime.checks import (
    LARGEST_DIMENSION,
    check_choice,
    check_count,
    check_number,
    check_numbers,
    require_memory,
)

NEGLIGIBLE_MASS = 1e-9
NO_ACTIVE_CELL = "there is no active cell: each is unconnected, or its inhibition cancels its input"


def check_n_inputs(n_inputs: Any) -> int:
    count = check_count(n_inputs, "n_inputs", minimum=1)
    if count > LARGEST_DIMENSION:
        raise ValueError(f"n_inputs is {count}; the limit is {LARGEST_DIMENSION}")
    return count


def check_at_least_one(value: Any, name: str) -> float:
    number = check_number(value, name)
    if number < 1:
        raise ValueError(f"{name} must be at least 1, not {number:g}")
    return number


def check_coding_levels(levels: Any) -> NDArray[np.float64]:
    return check_numbers(
        levels, "coding_level", lambda f: (f > 0) & (f < 1), "strictly between 0 and 1"
    )


def check_coding_level(level: Any) -> float:
    return float(check_coding_levels(check_number(level, "coding_level")))


def check_inhibition(inhibition: Any) -> str | float:
    if isinstance(inhibition, str):
        if inhibition not in ("balanced", "per_cell"):
            raise ValueError(
                f"inhibition must be 'balanced', 'per_cell' or a number (0 for none), "
                f"not {inhibition!r}"
            )
        return inhibition
    strength = check_number(inhibition, "inhibition")
    if abs(strength) > 1e50:
        raise ValueError(f"inhibition must be finite and at most 1e50 in size, not {strength}")
    return strength


def check_unconnected(unconnected: Any) -> str:
    return str(check_choice(unconnected, "unconnected", ("silent", "threshold")))


def check_degrees(values: Any, name: str, n_inputs: Any = math.inf) -> NDArray[np.float64]:
    degrees = check_numbers(
        values, name, lambda k: np.isfinite(k) & (k == np.floor(k)), "a whole number"
    )
    if np.any(degrees > n_inputs) or (n_inputs is not math.inf and np.any(degrees < 0)):
        raise ValueError(f"{name} must lie from 0 to n_inputs ({n_inputs}), not {values!r}")
    return degrees


def read_distribution(degree: Any, n_inputs: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Return the degrees that occur, in order, and their probabilities."""
    if hasattr(degree, "pmf"):
        degrees, weights, outside = _tabulate(degree, n_inputs)
    elif isinstance(degree, Mapping):
        degrees, weights, outside = _read_mapping(degree, n_inputs)
    elif np.ndim(degree) == 0 and np.asarray(degree).dtype.kind in "iuf":
        degrees, weights, outside = check_degrees(degree, "degree", n_inputs)[None], np.ones(1), 0
    else:
        raise TypeError(
            "degree must be an integer, a {degree: weight} mapping or a discrete scipy.stats "
            f"distribution, not {degree!r}"
        )
    if outside > NEGLIGIBLE_MASS:
        raise ValueError(
            f"degree has probability {outside:.3g} outside 0..n_inputs ({n_inputs}); "
            f"only up to {NEGLIGIBLE_MASS:g} is truncated"
        )
    occurs = weights > 0
    return degrees[occurs].astype(np.int64), weights[occurs] / weights.sum()


def _read_mapping(mapping: Mapping[Any, Any], n_inputs: int) -> tuple[Any, Any, float]:
    degrees = check_degrees(list(mapping), "each degree")
    weights = np.array([check_number(weight, "a weight in degree") for weight in mapping.values()])
    if (weights < 0).any() or np.isinf(weights).any():
        raise ValueError("degree has a negative or infinite weight")
    if not weights.any():
        raise ValueError("degree must give some degree a positive weight")
    order = degrees.argsort()
    degrees, weights = degrees[order], weights[order] / weights.max()
    inside = (degrees >= 0) & (degrees <= n_inputs)
    return degrees[inside], weights[inside], weights[~inside].sum() / weights.sum()


def _tabulate(distribution: Any, n_inputs: int) -> tuple[Any, Any, float]:
    try:
        outside = float(distribution.cdf(-1) + (1 - distribution.cdf(n_inputs)))
    except TypeError:
        raise TypeError("degree must be a frozen distribution, such as poisson(4)") from None
    if math.isnan(outside):
        raise ValueError("degree is a distribution with invalid parameters")
    if outside > NEGLIGIBLE_MASS:
        return None, None, outside
    centre, reach = int(distribution.median()), 32
    while reach < n_inputs and (
        distribution.cdf(centre - reach) > 1e-15 or distribution.cdf(centre + reach) < 1 - 1e-15
    ):
        reach *= 2
    # Twice as far as the cdf can resolve, since rare degrees weigh more in the higher moments.
    low, high = max(centre - 2 * reach, 0), min(centre + 2 * reach, n_inputs)
    require_memory(64 * (high - low), "the distribution of degrees")
    degrees = np.arange(low, high + 1)
    weights = distribution.pmf(degrees)
    if abs(weights.sum() - 1) > 1e-5:
        raise ValueError("degree must be a distribution over whole numbers")
    return degrees, weights, outside
