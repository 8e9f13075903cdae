"""The public jobs that no other suite times, each beside a peer or the obvious NumPy."""

from functools import partial

import numpy as np
import pywt.data
import scipy.fft

import sparsedim as sd

from .learning import split_patches
from .workload import Entry, Suite, Workload


def job(name, make, ours, other=None, agree=None):
    """`ours` and `other` take the data. `agree` compares their answers; by default, to rounding."""

    def check(data, result):
        if other is not None:
            (agree or partial(np.testing.assert_allclose, atol=1e-8))(result, other(data))

    entries = {"sparsedim": Entry(lambda data, _: partial(ours, data), check, ours=True)}
    if other is not None:
        entries["other"] = Entry(lambda data, _: partial(other, data))
    return Workload(name, make, entries)


def normal(*shape):
    return lambda: np.random.default_rng(0).standard_normal(shape)


def photograph():
    return pywt.data.aero().astype(float)


def sklearn_patches(image):
    from sklearn.feature_extraction.image import extract_patches_2d

    return extract_patches_2d(image, (7, 7)).reshape(-1, 49)


def sklearn_merge(patches):
    from sklearn.feature_extraction.image import reconstruct_from_patches_2d

    return reconstruct_from_patches_2d(patches.reshape(-1, 7, 7), (512, 512))


def top_cosines(signals):
    coefficients = scipy.fft.dct(signals, norm="ortho")
    np.put_along_axis(coefficients, np.argpartition(abs(coefficients), -50)[:, :-50], 0, axis=1)
    return scipy.fft.idct(coefficients, norm="ortho")


def cosine_errors(signals):
    energies = np.sort(scipy.fft.dct(signals, norm="ortho") ** 2).sum(axis=0).cumsum()[::-1]
    return np.sqrt(np.append(energies, 0) / energies[0])


def sklearn_axes(signals):
    from sklearn.decomposition import PCA

    return PCA().fit(signals).components_


def centred_walks():
    walks = normal(20_000, 300)().cumsum(axis=1)
    return walks - walks.mean(axis=0)


def sklearn_regression(data):
    from sklearn.linear_model import OrthogonalMatchingPursuit

    return OrthogonalMatchingPursuit(n_nonzero_coefs=30).fit(data[:, 1:], data[:, 0]).coef_


def standardised():
    columns = normal(2000, 1001)()
    return (columns - columns.mean(axis=0)) / columns.std(axis=0)


def complex_lasso_problem():
    return normal(30, 128)().view(complex), normal(256, 128)().view(complex)[::-1] / 11


def stream(data):
    learner = sd.OnlineLearner(128, n_nonzero=5, rng=0)
    return [learner.partial_fit(batch) for batch in np.split(data[0], 100)][-1].dictionary


def damaged():
    return photograph()[:128, :128], np.random.default_rng(0).random((128, 128)) < 0.5


def lazily(signals):
    import dask.array as da

    blocks = da.from_array(signals, chunks=(5000, -1), name=False)
    return sd.dask.decode(sd.dask.encode(blocks, signals[:256], n_nonzero=8), signals[:256])


def in_one_thread(call):
    def run(data):
        import dask

        with dask.config.set(scheduler="sync"):
            return call(data)

    return run


def fly():
    return sd.expansion.Layer(50, 2000, 7)


def same_axes(ours, theirs):
    np.testing.assert_allclose(abs(np.vecdot(ours, theirs)), 1, atol=1e-6)


camera = partial(split_patches, "camera")
JOBS = [
    job(
        "extract_patches; scikit-learn",
        photograph,
        lambda x: sd.image.extract_patches(x, 7),
        sklearn_patches,
    ),
    job(
        "merge_patches; scikit-learn",
        normal(506**2, 49),
        lambda x: sd.image.merge_patches(x, (512, 512), 7),
        sklearn_merge,
    ),
    job(
        "approximate; SciPy",
        normal(2000, 1000),
        lambda x: sd.bases.approximate(x, sd.bases.dct(1000), n_nonzero=50).signals,
        top_cosines,
    ),
    job(
        "compare; SciPy",
        normal(2000, 1000),
        lambda x: sd.bases.compare(x, {0: sd.bases.dct(1000)})[0],
        cosine_errors,
    ),
    job(
        "pca; scikit-learn",
        centred_walks,
        lambda x: sd.bases.pca(x).atoms(),
        sklearn_axes,
        same_axes,
    ),
    job(
        "sklearn.OrthogonalMatchingPursuit; scikit-learn",
        standardised,
        lambda x: (
            sd.sklearn.OrthogonalMatchingPursuit(n_nonzero_coefs=30).fit(x[:, 1:], x[:, 0]).coef_
        ),
        sklearn_regression,
    ),
    job(
        "sklearn.SparseCoder",
        normal(20_000, 64),
        lambda x: sd.sklearn.SparseCoder(x[:256]).transform(x),
    ),
    job("dask.encode and decode", normal(40_000, 64), in_one_thread(lambda x: lazily(x).compute())),
    job(
        "dask.learn_dictionary",
        camera,
        in_one_thread(lambda x: sd.dask.learn_dictionary(x[0], 64, n_nonzero=4, n_iter=2, rng=0)),
    ),
    job("lasso, complex", complex_lasso_problem, lambda x: sd.lasso(*x, alpha=1.0)),
    job("OnlineLearner", camera, stream),
    job("estimate_sigma", photograph, lambda x: sd.image.estimate_sigma(x)),
    job("inpaint", damaged, lambda x: sd.image.inpaint(*x, rng=0)),
    job("describe", normal(2000, 100), lambda x: sd.describe(x)),
    job(
        "measurement matrices",
        int,
        lambda _: [
            sd.sensing.gaussian(500, 2000),
            sd.sensing.rademacher(500, 2000),
            sd.sensing.sparse_binary(5000, 50_000, 8),
        ],
    ),
    job("phase_transition", int, lambda _: sd.sensing.phase_transition(60, n_trials=5, rng=0)),
    job("best_degree", int, lambda _: sd.expansion.best_degree(5000, n_cells=10**5)),
    job(
        "best_degree_distribution", fly, lambda layer: sd.expansion.best_degree_distribution(layer)
    ),
    job(
        "Network: sample, shuffle, respond",
        fly,
        lambda layer: layer.sample(0).shuffled("both_degrees", 0).respond(normal(2000, 50)()),
    ),
]
SUITES = [Suite("everyday", "ms a call", JOBS, [("other", "sparsedim")])]
