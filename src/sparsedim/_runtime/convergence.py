"""The warning that a result falls short of what was asked."""

import sys
import warnings


class ConvergenceWarning(UserWarning):
    """An error target was missed, or an iteration limit was reached."""

    __module__ = "sparsedim"


def warn_caller(message: str) -> None:
    """Attribute the warning to the nearest line outside this package."""
    level = 1
    while sys._getframe(level).f_globals.get("__name__", "").startswith("sparsedim."):
        level += 1
    warnings.warn(message, ConvergenceWarning, stacklevel=level + 1)
