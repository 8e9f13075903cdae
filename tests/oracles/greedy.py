"""The greedy coders in double precision: for one signal, or for SOMP a group."""

import numpy as np
from scipy.optimize import nnls


def unit_atoms(dictionary):
    atoms = np.asarray(dictionary)
    atoms = atoms.astype(np.promote_types(atoms.dtype, float))
    norms = np.linalg.norm(atoms, axis=1)
    norms[norms == 0] = np.inf
    return atoms / norms[:, None], norms


def strength(correlations, positive):
    return np.maximum(correlations, 0) if positive else np.abs(correlations)


def fit(atoms, signal, positive):
    return nnls(atoms.T, signal)[0] if positive else np.linalg.lstsq(atoms.T, signal)[0]


def matching_pursuit(signal, dictionary, n_nonzero=np.inf, max_error=0.0, positive=False):
    atoms, norms = unit_atoms(dictionary)
    residual = np.array(signal, np.result_type(signal, atoms))
    code, noise = np.zeros(len(atoms), residual.dtype), 1e-14 * np.linalg.norm(residual)
    for _ in range(100 * len(residual)):
        if np.count_nonzero(code) >= n_nonzero or np.linalg.norm(residual) <= max(max_error, noise):
            break
        correlations = atoms.conj() @ residual
        best = strength(correlations, positive).argmax()
        if strength(correlations[best], positive) <= noise / 100:
            break
        code[best] += correlations[best]
        residual -= correlations[best] * atoms[best]
    return code / norms


def _refitting(lengths_of, signal, dictionary, n_nonzero, max_error, positive):
    atoms, norms = unit_atoms(dictionary)
    signal = np.asarray(signal, np.result_type(signal, atoms))
    code, residual, support = np.zeros(len(atoms), signal.dtype), signal, []
    max_error = max(max_error, 1e-13 * np.linalg.norm(signal))
    while len(support) < min(n_nonzero, *atoms.shape) and np.linalg.norm(residual) > max_error:
        scores = strength(atoms.conj() @ residual, positive) / lengths_of(atoms, support)
        scores[support] = 0
        if scores.max() <= 1e-13 * np.linalg.norm(signal):
            break
        support.append(scores.argmax())
        code[support] = fit(atoms[support], signal, positive)
        support = [atom for atom in support if code[atom] != 0 or not positive]
        residual = signal - code[support] @ atoms[support]
    return code / norms


def _distances_from_span(atoms, support):
    span = np.linalg.qr(atoms[support].T)[0]
    lengths = np.linalg.norm(atoms - atoms @ span.conj() @ span.T, axis=1)
    return np.where(lengths > 1e-10, lengths, np.inf)


def omp(signal, dictionary, n_nonzero=np.inf, max_error=0.0, positive=False):
    return _refitting(lambda *_: 1, signal, dictionary, n_nonzero, max_error, positive)


def ormp(signal, dictionary, n_nonzero=np.inf, max_error=0.0, positive=False):
    return _refitting(_distances_from_span, signal, dictionary, n_nonzero, max_error, positive)


def somp(signals, dictionary, n_nonzero=np.inf, max_error=0.0, positive=False, observed=True):
    known = np.broadcast_to(observed, signals.shape)
    views = [unit_atoms(np.asarray(dictionary) * mask) for mask in known]
    signals = np.where(known, signals, 0).astype(np.result_type(signals, views[0][0]))
    codes = np.zeros((len(signals), len(dictionary)), signals.dtype)
    residuals, support, noise = signals.copy(), [], 1e-13 * np.linalg.norm(signals)
    while len(support) < n_nonzero and (np.linalg.norm(residuals, axis=1) > max_error).any():
        scores = sum(
            strength(atoms.conj() @ residual, positive) ** 2
            for (atoms, _), residual in zip(views, residuals, strict=True)
        )
        scores[support] = 0
        if scores.max() <= noise**2:
            break
        support.append(scores.argmax())
        for row, (atoms, norms) in enumerate(views):
            weights = fit(atoms[support], signals[row], positive)
            codes[row, support] = weights / norms[support]
            residuals[row] = signals[row] - weights @ atoms[support]
    return codes
