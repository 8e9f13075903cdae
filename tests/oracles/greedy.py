"""The greedy coders for one signal, in double precision."""

import numpy as np


def unit_atoms(dictionary):
    atoms = np.asarray(dictionary, dtype=float)
    norms = np.linalg.norm(atoms, axis=1)
    norms[norms == 0] = np.inf
    return atoms / norms[:, None], norms


def matching_pursuit(signal, dictionary, n_nonzero=np.inf, max_error=0.0):
    atoms, norms = unit_atoms(dictionary)
    code, residual = np.zeros(len(atoms)), np.array(signal, dtype=float)
    max_error = max(max_error, 1e-14 * np.linalg.norm(residual))
    for _ in range(100 * len(residual)):
        if np.count_nonzero(code) >= n_nonzero or np.linalg.norm(residual) <= max_error:
            break
        correlations = atoms @ residual
        best = np.abs(correlations).argmax()
        code[best] += correlations[best]
        residual -= correlations[best] * atoms[best]
    return code / norms


def _refitting(score, signal, dictionary, n_nonzero, max_error):
    atoms, norms = unit_atoms(dictionary)
    signal = np.asarray(signal, dtype=float)
    code, residual, support = np.zeros(len(atoms)), signal, []
    max_error = max(max_error, 1e-13 * np.linalg.norm(signal))
    while len(support) < min(n_nonzero, *atoms.shape) and np.linalg.norm(residual) > max_error:
        scores = score(atoms, support, residual)
        scores[support] = 0
        if scores.max() <= 1e-13 * np.linalg.norm(signal):
            break
        support.append(scores.argmax())
        code[support] = np.linalg.lstsq(atoms[support].T, signal)[0]
        residual = signal - code[support] @ atoms[support]
    return code / norms


def _correlation(atoms, support, residual):
    return np.abs(atoms @ residual)


def _fall_in_error(atoms, support, residual):
    span = np.linalg.qr(atoms[support].T)[0]
    lengths = np.linalg.norm(atoms - atoms @ span @ span.T, axis=1)
    return np.abs(atoms @ residual) / np.where(lengths > 1e-10, lengths, np.inf)


def omp(signal, dictionary, n_nonzero=np.inf, max_error=0.0):
    return _refitting(_correlation, signal, dictionary, n_nonzero, max_error)


def ormp(signal, dictionary, n_nonzero=np.inf, max_error=0.0):
    return _refitting(_fall_in_error, signal, dictionary, n_nonzero, max_error)
