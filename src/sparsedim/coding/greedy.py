"""The greedy coders."""

from typing import Any

from numpy.typing import ArrayLike

from .._runtime.runner import Runner
from .batch import code_signals
from .options import greedy_options
from .signals import Signals


def omp(
    signals: Any,
    dictionary: Any,
    *,
    n_nonzero: int | None = None,
    max_error: ArrayLike | None = None,
    rel_error: ArrayLike | None = None,
    positive: bool = False,
    observed: Any = None,
    return_info: bool = False,
    workers: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Code signals by orthogonal matching pursuit.

    Each step picks the atom at the smallest angle to the residual, then refits all picked atoms
    by least squares. Give at least one stopping rule; the first one met stops a signal.

    Parameters
    ----------
    signals : array_like, shape (n_signals, n_features) or (n_features,)
        One signal a row.
    dictionary : array_like of shape (n_atoms, n_features), Dictionary, or one from `sd.bases`
        One atom a row, of any norm.
    n_nonzero : int, optional
        Use at most this many atoms.
    max_error : float or array_like of shape (n_signals,), optional
        Stop once the residual's norm (not squared) is at most this.
    rel_error : float or array_like of shape (n_signals,), optional
        Stop once the residual's norm is at most this times the signal's.
    positive : bool, default False
        Allow no negative coefficient. The data must be real.
    observed : array_like of bool, shape (n_signals, n_features) or (n_features,), optional
        True where an entry is known. The others, and those under a `numpy.ma` mask, may hold
        anything: signals, atoms and errors are all taken on the known entries.
    return_info : bool, default False
        Also return each signal's error and the rule that stopped it.
    workers : int, optional
        The number of threads; -1 is every core. By default, as many as BLAS is allowed.
        The result does not depend on it.
    progress : bool, optional
        Whether to show a progress bar. By default one appears after two seconds, on a terminal
        or in a notebook.

    Returns
    -------
    codes : scipy.sparse.csr_array, shape (n_signals, n_atoms)
        ``signals ≈ codes @ dictionary``. One 1-D signal gives a dense 1-D code. It is single
        precision if both inputs are single or half, and complex if either is.
    info : CodingInfo
        Only with `return_info`.

    Warns
    -----
    ConvergenceWarning
        If an error target was missed for any reason but `n_nonzero`.

    Examples
    --------
    >>> import sparsedim as sd
    >>> sd.omp([0, 1], [[1, 0], [1, 1]], n_nonzero=2).round(12)
    array([-1.,  1.])
    """
    rows = Signals(signals, observed, dictionary=dictionary)
    options = greedy_options(
        "omp", rows.n_rows, n_nonzero, max_error, rel_error, positive, return_info
    )
    return code_signals(rows, dictionary, options, Runner(workers, progress))


def ormp(
    signals: Any,
    dictionary: Any,
    *,
    n_nonzero: int | None = None,
    max_error: ArrayLike | None = None,
    rel_error: ArrayLike | None = None,
    positive: bool = False,
    observed: Any = None,
    return_info: bool = False,
    workers: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Code signals by order-recursive matching pursuit (orthogonal least squares).

    Each step picks the atom that leaves the smallest residual after the refit. On coherent
    dictionaries that reaches an error with fewer atoms than `omp`, whose parameters, results and
    warnings it shares.

    Examples
    --------
    >>> import sparsedim as sd
    >>> atoms = [[1, 0, 0], [1, 0.1, 0], [0, 1, 1]]
    >>> sd.ormp([1, -0.1, 0], atoms, n_nonzero=2).round(12)
    array([ 2., -1.,  0.])
    """
    rows = Signals(signals, observed, dictionary=dictionary)
    options = greedy_options(
        "ormp", rows.n_rows, n_nonzero, max_error, rel_error, positive, return_info
    )
    return code_signals(rows, dictionary, options, Runner(workers, progress))


def matching_pursuit(
    signals: Any,
    dictionary: Any,
    *,
    n_nonzero: int | None = None,
    max_error: ArrayLike | None = None,
    rel_error: ArrayLike | None = None,
    max_iter: int | None = None,
    positive: bool = False,
    observed: Any = None,
    return_info: bool = False,
    workers: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Code signals by matching pursuit.

    Each step subtracts from the residual its projection on the atom at the smallest angle.
    Nothing is refitted, so an atom may be picked again; `n_nonzero` counts distinct atoms.
    The other parameters and the results are those of `omp`.

    Parameters
    ----------
    max_iter : int, optional
        The most steps for one signal; by default 100 for each feature. Reaching it gives a
        `ConvergenceWarning`.

    Examples
    --------
    >>> import sparsedim as sd
    >>> sd.matching_pursuit([3, 4], [[1, 0], [0, 2]], max_error=3)
    array([0., 2.])
    """
    rows = Signals(signals, observed, dictionary=dictionary)
    options = greedy_options(
        "matching_pursuit",
        rows.n_rows,
        n_nonzero,
        max_error,
        rel_error,
        positive,
        return_info,
        max_iter,
    )
    return code_signals(rows, dictionary, options, Runner(workers, progress))


def somp(
    signals: Any,
    dictionary: Any,
    *,
    n_nonzero: int | None = None,
    max_error: ArrayLike | None = None,
    rel_error: ArrayLike | None = None,
    positive: bool = False,
    observed: Any = None,
    return_info: bool = False,
    workers: int | None = None,
    progress: bool | None = None,
) -> Any:
    """Code a group of signals on one support, by simultaneous orthogonal matching pursuit.

    Each step picks the atom whose squared correlations with the residuals have the largest sum,
    then refits every signal. `n_nonzero` limits the shared support. An error rule is met once
    every signal meets it. The parameters and results are those of `omp`.

    Examples
    --------
    >>> import sparsedim as sd
    >>> sd.somp([[3, 2], [0, 3]], [[1, 0], [0, 1]], n_nonzero=1).toarray()
    array([[0., 2.],
           [0., 3.]])
    """
    rows = Signals(signals, observed, dictionary=dictionary)
    options = greedy_options(
        "somp", rows.n_rows, n_nonzero, max_error, rel_error, positive, return_info
    )
    return code_signals(rows, dictionary, options, Runner(workers, progress))
