"""The same jobs through C, scikit-learn and Dask."""

import atexit
import ctypes
import subprocess
import sysconfig
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

import sparsedim as sd

from .learning import split_patches
from .pursuit import DTYPES, check_codes, gaussian, one_signal, ours, spams_omp
from .workload import Entry, Suite, Workload

check_omp = partial(check_codes, "omp")


@cache
def c_caller():
    with tempfile.TemporaryDirectory() as folder:
        headers = [f"-I{sd.get_include()}", f"-I{sysconfig.get_path('include')}"]
        source, library = Path(__file__).with_name("caller.c"), f"{folder}/caller.so"
        subprocess.run(
            ["cc", "-O2", "-shared", "-fPIC", *headers, source, "-o", library], check=True
        )
        caller = ctypes.CDLL(library)
    caller.prepare.restype = ctypes.c_void_p
    return caller


def through_c(n_calls):
    """A batch includes preparing the dictionary. One signal is coded again and again without."""

    def prepare(problem, threads):
        caller, signals, atoms = c_caller(), np.atleast_2d(problem.signals), problem.atoms
        size, dictionary = len(signals) * problem.n_nonzero, ctypes.c_void_p()
        n_atoms, n_features, limit, count, calls = map(
            ctypes.c_int64, (*atoms.shape, problem.n_nonzero, len(signals), n_calls)
        )
        options = (atoms.ctypes, n_atoms, n_features, atoms.itemsize == 4, limit, count)

        def new_coder():
            return ctypes.c_void_p(caller.prepare(*options, ctypes.byref(dictionary)))

        def call(kept=new_coder() if n_calls > 1 else None):  # noqa: B008
            coder = kept or new_coder()
            parts = (
                np.empty(size, atoms.dtype),
                np.empty(size, "i4"),
                np.empty(len(signals) + 1, "i8"),
            )
            assert not caller.code(
                coder, signals.ctypes, count, calls, *(p.ctypes for p in parts[::-1])
            )
            if kept is None:
                caller.release(coder, dictionary)
            return parts

        return call

    def check(problem, parts):
        check_omp(problem, csr_array(parts, shape=(len(parts[2]) - 1, len(problem.atoms))))

    return Entry(prepare, check, ours=True, share=n_calls)


def through_sklearn(problem, threads):
    coder = sd.sklearn.SparseCoder(problem.atoms, transform_n_nonzero_coefs=problem.n_nonzero)
    return partial(coder.transform, problem.signals)


def made_dense(problem, threads):
    return lambda: sd.omp(problem.signals, problem.atoms, **problem.rules).toarray()


def through_dask(problem, threads):
    """The signals are on the workers already, and the codes come back to the client."""
    import dask.array as da
    from distributed import Client

    client = Client(
        n_workers=threads, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    )
    atexit.register(client.close)
    parts = client.scatter(np.split(problem.signals, 20))
    shape, dtype = (len(problem.signals) // 20, problem.signals.shape[1]), problem.signals.dtype
    blocks = da.concatenate([da.from_delayed(part, shape, dtype) for part in parts]).persist()
    return lambda: sd.dask.encode(blocks, problem.atoms, **problem.rules).compute()


# The held-out objective of scikit-learn's default fit, which its own entry verifies.
SKLEARN_OBJECTIVE = 0.05539
LEARNING = {"n_components": 256, "alpha": 0.1, "random_state": 0}


def objective(data, atoms):
    codes = sd.lasso(data[1], atoms, alpha=0.1)
    return (np.sum((data[1] - codes @ atoms) ** 2) / 2 + 0.1 * abs(codes).sum()) / len(data[1])


def adapter_learning(max_iter):
    def prepare(data, threads):
        return lambda: sd.sklearn.DictionaryLearning(**LEARNING, max_iter=max_iter).fit(data[0])

    def check(data, model):
        assert objective(data, model.components_) <= SKLEARN_OBJECTIVE

    return Entry(prepare, check, ours=True)


def sklearn_learning(data, threads):
    from sklearn.decomposition import MiniBatchDictionaryLearning

    return lambda: MiniBatchDictionaryLearning(**LEARNING).fit(data[0])


def check_is_objective(data, model):
    np.testing.assert_allclose(objective(data, model.components_), SKLEARN_OBJECTIVE, rtol=2e-3)


BATCH = (256, 1024, 32, 120_000)
ONE_THREAD = {
    "Python": ours("omp"),
    "C": through_c(1),
    "Python, dense": Entry(made_dense, check_omp),
    "scikit-learn adapter": Entry(through_sklearn, check_omp),
}
TWO_WORKERS = {"Python": ours("omp"), "Dask": Entry(through_dask, check_omp)}
ONE_SIGNAL = {"C": through_c(20_000), "SPAMS": spams_omp(calls=2000)}
FITS = {
    "one pass": adapter_learning(1),
    "by default": adapter_learning(1000),
    "scikit-learn": Entry(sklearn_learning, check_is_objective),
}
SUITES = [
    Suite(
        "c-one-signal",
        "µs a call",
        [Workload(f"64 × 256, 8 picks, {d}", partial(one_signal, d), ONE_SIGNAL) for d in DTYPES],
        [("SPAMS", "C")],
    ),
    Suite(
        "interfaces",
        "s a batch",
        [
            Workload("one thread", partial(gaussian, BATCH, "d"), ONE_THREAD),
            Workload(
                "two workers", partial(gaussian, (*BATCH[:3], 240_000), "d"), TWO_WORKERS, 1, 2
            ),
        ],
        [("C", "Python"), ("scikit-learn adapter", "Python, dense"), ("Dask", "Python")],
    ),
    Suite(
        "sklearn-learning",
        "s a fit",
        [Workload("camera", partial(split_patches, "camera"), FITS)],
        [("scikit-learn", "one pass"), ("scikit-learn", "by default")],
    ),
]
