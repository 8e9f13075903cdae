"""The warning that a result falls short of what was asked."""


class ConvergenceWarning(UserWarning):
    """An error target was missed, or an iteration limit was reached."""

    __module__ = "sparsedim"
