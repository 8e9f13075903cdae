"""Workloads of the l1 coders, masks, groups and complex data."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pywt.data
import scipy.sparse

import sparsedim as sd

from .pursuit import DTYPES, gaussian, image_patches
from .workload import SPAMS_ENVIRONMENT, Entry, Suite, Workload


@dataclass(frozen=True)
class Problem:
    signals: np.ndarray
    atoms: np.ndarray
    options: dict = field(default_factory=dict)

    def sample(self, codes, count=20):
        """Some signals, each with its row number and its dense code."""
        codes = scipy.sparse.csr_array(codes)
        rows = np.unique(np.linspace(0, codes.shape[0] - 1, count).astype(int))
        return zip(rows, self.signals[rows], codes[rows].toarray().astype(float), strict=True)


def ours(method, check, **options):
    def prepare(problem, threads):
        return partial(getattr(sd, method), problem.signals, problem.atoms, **problem.options)

    return Entry(prepare, check, ours=True, **options)


def peer_spams(call, check, **options):
    """`call` takes the module, the problem, and its signals and atoms as columns."""

    def prepare(problem, threads):
        import spams

        return call(spams, problem, problem.signals.T, problem.atoms.T, threads)

    def check_columns(problem, codes):
        check(problem, codes.T)

    return Entry(prepare, check_columns, environment=SPAMS_ENVIRONMENT, **options)


def patch_problem(photograph, count, dtype, **options):
    patches = image_patches(getattr(pywt.data, photograph)() / 255, 8, count)
    atoms = sd.bases.overcomplete_dct((8, 8), 256)
    return Problem(patches.astype(dtype), atoms.astype(dtype), options)


def gaussian_problem(n_features, n_atoms, n_signals, dtype, **options):
    problem = gaussian((n_features, n_atoms, 0, n_signals), dtype)
    return Problem(problem.signals, problem.atoms, options)


def stains(dtype):
    """Optical densities of haematoxylin and eosin; a pixel has either, both or neither."""
    rng = np.random.default_rng(0)
    atoms = np.array([[0.65, 0.70, 0.29], [0.07, 0.99, 0.11]])
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    amounts = rng.exponential(0.5, (4_000_000, 2)) * (rng.random((4_000_000, 2)) < 0.7)
    pixels = amounts @ atoms + rng.normal(0, 0.02, (4_000_000, 3))
    return Problem(pixels.astype(dtype), atoms.astype(dtype), {"alpha": 0.01, "positive": True})


def check_lasso(problem, codes):
    from tests.oracles.l1 import violation

    atoms, allowed = problem.atoms.astype(float), 2e-3 if codes.dtype == "f" else 1e-8
    misses = [violation(x, atoms, z, **problem.options) for _, x, z in problem.sample(codes, 100)]
    assert np.quantile(misses, 0.9) <= allowed  # SPAMS strays on a few tied patches.


def spams_lasso(spams, problem, signals, atoms, threads):
    alpha, positive = problem.options["alpha"], problem.options.get("positive", False)
    return partial(spams.lasso, signals, D=atoms, lambda1=alpha, pos=positive, numThreads=threads)


def sparse_measurements(n_signals):
    rng = np.random.default_rng(1)
    atoms = gaussian((256, 1024, 0, 0), "d").atoms
    planted = rng.standard_normal((n_signals, 1024)) * (np.arange(1024) < 40)
    return Problem(rng.permuted(planted, axis=1) @ atoms, atoms)


def check_recovery(problem, codes):
    for _, signal, code in problem.sample(codes, 3):
        support = np.argsort(-np.abs(code))[:60]
        exact = np.linalg.lstsq(problem.atoms[support].T, signal)[0]
        np.testing.assert_allclose(exact @ problem.atoms[support], signal, atol=1e-10)
        np.testing.assert_allclose(np.abs(code).sum(), np.abs(exact).sum(), rtol=1e-5)
        assert np.linalg.norm(signal - code @ problem.atoms) <= 1e-5 * np.linalg.norm(signal)


def spams_pursuit(spams, problem, signals, atoms, threads):
    """Its quickest way to an exact fit is a lasso with a tiny penalty."""
    return partial(spams.lasso, signals, D=atoms, lambda1=1e-7, numThreads=threads)


def one_by_one(solve, share):
    def prepare(problem, threads):
        signals = problem.signals[: round(share * len(problem.signals))]
        return lambda: np.array([solve(problem.atoms.T, signal) for signal in signals])

    return Entry(prepare, check_recovery, share=share)


def by_spgl1(matrix, signal):
    from spgl1 import spg_bp

    return spg_bp(matrix, signal, opt_tol=1e-6, bp_tol=1e-7)[0]


def by_highs(matrix, signal):
    from scipy.optimize import linprog

    parts = linprog(np.ones(2 * matrix.shape[1]), A_eq=np.hstack([matrix, -matrix]), b_eq=signal).x
    return np.subtract(*parts.reshape(2, -1))


def masked_problem(n_features, n_atoms, n_nonzero, n_signals, dtype):
    observed = np.random.default_rng(2).random((n_signals, n_features)) < 0.5
    options = {"n_nonzero": n_nonzero, "observed": observed}
    return gaussian_problem(n_features, n_atoms, n_signals, dtype, **options)


def check_masked(problem, codes):
    from tests.oracles.greedy import omp

    for row, signal, code in problem.sample(codes, 4):
        known = problem.options["observed"][row]
        expected = omp(signal[known], problem.atoms[:, known], problem.options["n_nonzero"])
        np.testing.assert_allclose(code, expected, atol=1e-4)


def check_count(problem, codes):
    """`spams.ompMask` takes masked atoms as unit, so only its number of picks can be checked."""
    assert codes.nnz >= 0.99 * problem.options["n_nonzero"] * len(problem.signals)


def spams_masked(spams, problem, signals, atoms, threads):
    known, limit = problem.options["observed"].T, problem.options["n_nonzero"]
    return partial(spams.ompMask, signals, atoms, known, L=limit, eps=0.0, numThreads=threads)


def check_joint(problem, codes):
    from tests.oracles.greedy import somp

    best = somp(problem.signals, problem.atoms, **problem.options)
    assert len(np.unique(codes.nonzero()[1])) == problem.options["n_nonzero"]
    errors = [np.linalg.norm(problem.signals - c @ problem.atoms) for c in (codes, best)]
    np.testing.assert_allclose(*errors, rtol=0.03)  # SPAMS picks as ORMP does.


def spams_joint(spams, problem, signals, atoms, threads):
    groups, limit = np.zeros(1, np.int32), problem.options["n_nonzero"]
    return partial(spams.somp, signals, atoms, groups, L=limit, eps=0.0, numThreads=threads)


def complex_problem(shape, dtype):
    n_features, n_atoms, n_nonzero, n_signals = shape
    pairs = gaussian((2 * n_features, n_atoms, 0, n_signals), dtype)
    signals, atoms = (a.view(np.promote_types(dtype, "F")) for a in (pairs.signals, pairs.atoms))
    return Problem(signals, atoms, {"n_nonzero": n_nonzero})


def check_complex(problem, codes):
    from tests.oracles.greedy import omp

    expected = omp(problem.signals[-1], problem.atoms, **problem.options)
    np.testing.assert_allclose(codes[[-1]].toarray()[0], expected, atol=1e-4)


def real_parts(problem, threads):
    signals, atoms = problem.signals.real.copy(), problem.atoms.real.copy()
    return partial(sd.omp, signals, atoms, **problem.options)


def lasso_workloads(dtype):
    entries = {"lasso": ours("lasso", check_lasso), "SPAMS": peer_spams(spams_lasso, check_lasso)}
    cases = [
        ("camera patches, α = 0.1", partial(patch_problem, "camera", 40_000, alpha=0.1), 40_000),
        ("ascent patches, α = 0.05", partial(patch_problem, "ascent", 20_000, alpha=0.05), 20_000),
        ("256 × 1024, α = 2", partial(gaussian_problem, 256, 1024, 3000, alpha=2.0), 3000),
        ("111 × 333, α = 1", partial(gaussian_problem, 111, 333, 3000, alpha=1.0), 3000),
        ("two stains, positive", stains, 4_000_000),
    ]
    return [Workload(f"{name}, {dtype}", partial(f, dtype), entries, n) for name, f, n in cases]


def recovery_workload(n_signals):
    calls = max(20 // n_signals, 1)
    entries = {
        "basis_pursuit": ours("basis_pursuit", check_recovery, calls=calls),
        "SPAMS": peer_spams(spams_pursuit, check_recovery, calls=calls),
        "spgl1": one_by_one(by_spgl1, min(10 / n_signals, 1)),
        "HiGHS": one_by_one(by_highs, 1 / n_signals),
    }
    name = f"256 × 1024, 40 non-zeros, {n_signals} at a time"
    return Workload(name, partial(sparse_measurements, n_signals), entries, n_signals)


def masked_workload(shape, dtype):
    entries = {"omp": ours("omp", check_masked), "SPAMS": peer_spams(spams_masked, check_count)}
    name = "{} × {}, {} picks, half hidden".format(*shape) + f", {dtype}"
    return Workload(name, partial(masked_problem, *shape, dtype), entries, shape[3])


def joint_workload(n_features, n_atoms, n_nonzero, n_signals):
    entries = {
        "somp": ours("somp", check_joint, calls=20),
        "SPAMS": peer_spams(spams_joint, check_joint, calls=20),
    }
    make = partial(gaussian_problem, n_features, n_atoms, n_signals, "d", n_nonzero=n_nonzero)
    name = f"{n_features} × {n_atoms}, {n_nonzero} picks, {n_signals:,} signals"
    return Workload(name, make, entries)


def complex_workload(shape, dtype):
    entries = {"complex": ours("omp", check_complex), "real": Entry(real_parts)}
    name = "{} × {}, {} picks".format(*shape) + f", {dtype} parts"
    return Workload(name, partial(complex_problem, shape, dtype), entries, shape[3])


SHAPES = [(64, 256, 8, 20_000), (256, 1024, 32, 1000)]
GROUPS = [(64, 256, 8, 4), (64, 256, 8, 32), (256, 1024, 32, 64), (64, 256, 8, 2000)]
SUITES = [
    Suite(
        "lasso",
        "µs a signal",
        [workload for dtype in DTYPES for workload in lasso_workloads(dtype)],
        [("SPAMS", "lasso")],
    ),
    Suite(
        "basis-pursuit",
        "ms a signal",
        [recovery_workload(1), recovery_workload(100)],
        [(peer, "basis_pursuit") for peer in ("SPAMS", "spgl1", "HiGHS")],
    ),
    Suite(
        "masks",
        "µs a signal",
        [masked_workload(shape, dtype) for dtype in DTYPES for shape in SHAPES],
        [("SPAMS", "omp")],
    ),
    Suite("groups", "µs a call", [joint_workload(*group) for group in GROUPS], [("SPAMS", "somp")]),
    Suite(
        "complex",
        "µs a signal",
        [complex_workload(shape, dtype) for dtype in DTYPES for shape in SHAPES],
        [("complex", "real")],
    ),
]
