"""The coders that minimise the 1-norm."""

from typing import Any

from numpy.typing import ArrayLike

from .._runtime.runner import Runner
from .batch import code_signals
from .options import DEFAULT_TOL, l1_options
from .signals import Signals


def lasso(
    signals: Any,
    dictionary: Any,
    *,
    alpha: ArrayLike,
    ridge: float = 0.0,
    positive: bool = False,
    observed: Any = None,
    tol: float = DEFAULT_TOL,
    max_iter: int | None = None,
    return_info: bool = False,
    workers: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Code each signal x by the z that minimises ``½‖x − zD‖² + alpha‖z‖₁ + ½ ridge‖z‖²``.

    Real atoms are solved exactly, by following the solution's path. Complex data is solved
    iteratively. The parameters not listed, and the results, are those of `omp`.

    Parameters
    ----------
    alpha : float or array_like of shape (n_signals,)
        The weight of the 1-norm. It is not divided by the number of features. With 0, the exact
        solver gives the least-squares fit of least 1-norm.
    ridge : float, default 0
        The weight of the squared 2-norm, which makes this the elastic net.
    tol : float, default 1e-6
        The iterative solver stops at this relative duality gap; in single precision, at no less
        than 1e-4.
    max_iter : int, optional
        The iterative solver's limit; by default 20,000. Reaching it gives a `ConvergenceWarning`.

    Examples
    --------
    >>> import sparsedim as sd
    >>> sd.lasso([3, -2, 0.5], [[1, 0, 0], [0, 1, 0], [0, 0, 1]], alpha=1)
    array([ 2., -1.,  0.])
    """
    rows = Signals(signals, observed, dictionary=dictionary)
    options = l1_options(
        "lasso",
        rows.n_rows,
        alpha=alpha,
        ridge=ridge,
        positive=positive,
        return_info=return_info,
        max_iter=max_iter,
        tol=tol,
    )
    return code_signals(rows, dictionary, options, Runner(workers, progress))


def basis_pursuit(
    signals: Any,
    dictionary: Any,
    *,
    max_error: ArrayLike | None = None,
    rel_error: ArrayLike | None = None,
    positive: bool = False,
    observed: Any = None,
    tol: float = DEFAULT_TOL,
    max_iter: int | None = None,
    return_info: bool = False,
    workers: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Find for each signal the code of least 1-norm that fits it, exactly or to an error.

    If no code fits, the closest is returned with a `ConvergenceWarning`. `tol` and `max_iter` are
    those of `lasso`; for the iterative solver, an exact fit is a relative error of at most `tol`.
    The other parameters and the results are those of `omp`.

    Examples
    --------
    >>> import sparsedim as sd
    >>> sd.basis_pursuit([1, 1], [[1, 0], [0, 1], [0.8, 0.8]]).round(12)
    array([0.  , 0.  , 1.25])
    """
    rows = Signals(signals, observed, dictionary=dictionary)
    options = l1_options(
        "basis_pursuit",
        rows.n_rows,
        max_error=max_error,
        rel_error=rel_error,
        positive=positive,
        return_info=return_info,
        max_iter=max_iter,
        tol=tol,
    )
    return code_signals(rows, dictionary, options, Runner(workers, progress))
