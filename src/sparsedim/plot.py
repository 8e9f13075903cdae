"""Pictures of atoms and of results. Each function takes ``ax=`` and returns the Axes."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._runtime.checks import check_count, check_shape
from ._runtime.extras import require_extra
from ._runtime.rows import open_matrix
from .coding.implicit import ImplicitAtoms
from .expansion.design import BestDegree
from .sensing import PhaseTransition

require_extra("matplotlib", "plot")

from matplotlib import pyplot as plt  # noqa: E402
from matplotlib.axes import Axes  # noqa: E402

__all__ = ["atoms", "dimension_curve", "error_curves", "phase_transition"]


def _axes(ax: Axes | None) -> Axes:
    return plt.subplots(layout="constrained")[1] if ax is None else ax


def atoms(
    dictionary: Any,
    shape: int | tuple[int, ...] | None = None,
    *,
    max_atoms: int | None = None,
    n_columns: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the first atoms in a grid, each at its own full contrast.

    Parameters
    ----------
    dictionary : array_like, Dictionary, or one from `sparsedim.bases`
    shape : int or tuple of int, optional
        Of one atom: (h, w) or (h, w, 3) for a mosaic, a length for waveforms. By default a square,
        grey or colour, if one fits. A mosaic shows the real part of complex atoms.
    max_atoms : int, optional
        By default 1,024 in a mosaic, and 32 waveforms.
    n_columns : int, optional
    ax : matplotlib.axes.Axes, optional
    """
    if isinstance(dictionary, ImplicitAtoms):
        n_atoms, length, natural = dictionary.n_atoms, dictionary.n_features, dictionary.shape
    else:
        stored = open_matrix(dictionary, "dictionary", allow_complex=True)
        n_atoms, length, natural = stored.n_rows, stored.length, _guess_shape(stored.length)
    sides = natural if shape is None else check_shape(shape, "shape")
    if math.prod(sides) != length or sides[2:] not in ((), (1,), (3,)):
        raise ValueError(
            f"shape must be (n,), (h, w) or (h, w, 3) with {length} entries, not {sides}"
        )
    limit = (1024 if len(sides) > 1 else 32) if max_atoms is None else max_atoms
    count = min(n_atoms, check_count(limit, "max_atoms", minimum=1), max(2**24 // length, 1))
    if isinstance(dictionary, ImplicitAtoms):
        rows = dictionary.combine(np.eye(count, n_atoms))
    else:
        rows = stored.read_finite(0, count)
    peaks = np.abs(rows).max(axis=1, keepdims=True)
    rows, ax = rows / np.where(peaks, peaks, 1), _axes(ax)
    across = math.ceil(math.sqrt(count if len(sides) > 1 else count / 2))
    across = across if n_columns is None else check_count(n_columns, "n_columns", minimum=1)
    if len(sides) > 1:
        ax.imshow(
            _mosaic(rows.real.reshape(count, *sides[:2], -1), across), interpolation="nearest"
        )
    else:
        _draw_waveforms(rows, across, ax)
    ax.set_axis_off()
    return ax


def _guess_shape(length: int) -> tuple[int, ...]:
    for channels in ((), (3,)):
        side = math.isqrt(length // math.prod(channels))
        if side > 1 and side * side * math.prod(channels) == length:
            return (side, side, *channels)
    return (length,)


def _mosaic(patches: NDArray[Any], across: int) -> NDArray[Any]:
    """Zero is mid-grey, and the gaps are white."""
    count, height, width, _ = patches.shape
    down = math.ceil(count / across)
    cells = np.ones((down * across, height + 1, width + 1, 3))
    cells[:count, :height, :width] = (patches + 1) / 2
    lines = cells.reshape(down, across, height + 1, width + 1, 3).swapaxes(1, 2)
    return lines.reshape(down * (height + 1), -1, 3)[:-1, :-1]


def _draw_waveforms(rows: NDArray[Any], across: int, ax: Axes) -> None:
    down, left = np.divmod(np.arange(len(rows)), across)
    times = np.linspace(0, 0.9, rows.shape[1])[:, None] + left
    ax.plot(times, 0.42 * rows.real.T - down, color="C0", linewidth=1)
    if np.iscomplexobj(rows):
        ax.plot(times, 0.42 * rows.imag.T - down, color="C1", linewidth=1)


def error_curves(curves: Mapping[Any, ArrayLike], *, ax: Axes | None = None) -> Axes:
    """Draw error against the number of coefficients, from `sparsedim.bases.compare`.

    Any mapping from a name to the errors with 0, 1, 2... coefficients will do. A curve is drawn
    no lower than 1e-4 of its top.
    """
    if not isinstance(curves, Mapping) or not curves:
        raise TypeError("curves must map one or more names to errors, as sd.bases.compare returns")
    ax = _axes(ax)
    for name, curve in curves.items():
        errors = np.asarray(curve, float)
        # The last errors plunge to 0, and would squeeze the rest into a corner.
        shown = np.maximum(errors, 1e-4 * errors.max())
        ax.loglog(np.arange(1, len(errors)), shown[1:], label=str(name))
    ax.set(xlabel="coefficients kept", ylabel="relative error")
    ax.legend()
    return ax


def _edges(centres: NDArray[Any]) -> NDArray[Any]:
    ends = 2 * centres[[0, -1]] - (
        centres[[1, -2]] if len(centres) > 1 else centres + np.array([1, -1])
    )
    padded = np.r_[ends[0], centres, ends[1]]
    return np.asarray((padded[:-1] + padded[1:]) / 2)


def phase_transition(result: PhaseTransition, *, ax: Axes | None = None) -> Axes:
    """Draw the success rates from `sparsedim.sensing.phase_transition`, under theory's curve."""
    if not isinstance(result, PhaseTransition):
        raise TypeError("result must come from sd.sensing.phase_transition")
    ax, across, up = _axes(ax), result.n_nonzero.argsort(), result.n_measurements.argsort()
    counts, rates = result.n_nonzero[across], result.success[np.ix_(across, up)].T
    mesh = ax.pcolormesh(
        _edges(counts), _edges(result.n_measurements[up]), rates, cmap="Blues", vmin=0, vmax=1
    )
    ax.plot(counts, result.theory[across], ".-", color="C1", label="basis pursuit's 50%, in theory")
    ax.figure.colorbar(mesh, ax=ax, label="share recovered")
    ax.set(xlabel=f"non-zeros among {result.n_features}", ylabel="measurements")
    ax.legend(loc="lower right")
    return ax


def dimension_curve(
    result: BestDegree, *, label: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw dimension against degree from `sparsedim.expansion.best_degree`, and mark the best."""
    if not isinstance(result, BestDegree):
        raise TypeError("result must come from sd.expansion.best_degree")
    ax = _axes(ax)
    (line,) = ax.plot(result.degrees, result.dimensions, label=label)
    best = (result.degree, result.dimension)
    ax.plot(*best, "o", color=line.get_color())
    ax.annotate(f"K = {result.degree}", best, xytext=(4, 5), textcoords="offset points")
    ax.margins(y=0.1)
    ax.set(xlabel="inputs to a cell, K", ylabel="dimension")
    if result.degrees[-1] > 100 * max(result.degrees[0], 1):
        ax.set_xscale("log")
    if label is not None:
        ax.legend()
    return ax
