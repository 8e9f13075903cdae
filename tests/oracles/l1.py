"""Certificates of the l1 problems, for one signal."""

import numpy as np
from scipy.optimize import linprog

from tests.oracles.greedy import strength


def objective(signal, atoms, code, alpha, ridge=0.0):
    error, size = np.linalg.norm(signal - code @ atoms), np.linalg.norm(code)
    return error**2 / 2 + alpha * np.abs(code).sum() + ridge * size**2 / 2


def violation(signal, atoms, code, alpha, ridge=0.0, positive=False):
    """How far a code is from the lasso's optimality conditions, in units of the signal's norm.

    Each atom's condition is divided by the atom's norm.
    """
    pulls = atoms.conj() @ (signal - code @ atoms) - ridge * code
    misses = np.where(
        code != 0, np.abs(pulls - alpha * np.sign(code)), strength(pulls, positive) - alpha
    )
    lengths = np.sqrt(np.linalg.norm(atoms, axis=1) ** 2 + ridge)
    return (misses / np.where(lengths, lengths, 1)).max() / (np.linalg.norm(signal) or 1)


def least_norm(signal, atoms, positive=False):
    """The least 1-norm of an exact real fit, by HiGHS; None if there is no fit."""
    columns = atoms.T if positive else np.hstack([atoms.T, -atoms.T])
    tight = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    return linprog(np.ones(columns.shape[1]), A_eq=columns, b_eq=signal, options=tight).fun


def norm_bound(signal, atoms, code, max_error, positive=False):
    """A lower bound on the 1-norm of any code within that error, from this one's residual."""
    residual = signal - code @ atoms
    reach = np.vdot(residual, signal).real - max_error * np.linalg.norm(residual)
    return reach / strength(atoms.conj() @ residual, positive).max()
