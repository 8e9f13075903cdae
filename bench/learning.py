"""Workloads of dictionary learning and of denoising."""

from functools import partial

import numpy as np
import pywt.data
import scipy.sparse.linalg
from numpy.lib.stride_tricks import sliding_window_view

import sparsedim as sd

from .pursuit import image_patches
from .workload import SPAMS_ENVIRONMENT, Entry, Suite, Workload

# The held-out error of `spams.trainDL` after 300 batches of 512, which its own entry verifies.
ONLINE_TARGETS = {"camera": 0.2604, "ascent": 0.1595}


def split_patches(photograph):
    patches = image_patches(getattr(pywt.data, photograph)() / 255, 8, 50_000)
    return patches[:40_000], patches[40_000:], ONLINE_TARGETS[photograph]


def held_out_error(data, atoms):
    codes = sd.ormp(data[1], atoms, n_nonzero=8)
    return np.linalg.norm(data[1] - codes @ atoms) / np.linalg.norm(data[1])


def online_until_target(data, threads):
    """A first run counts the signals that reach the target, for each of five seeds."""
    learn = partial(sd.learn_dictionary, data[0], 256, coder="lasso", alpha=0.1, n_iter=50)

    def is_good(fit):
        return held_out_error(data, fit.dictionary) <= data[2]

    needed = {learn(rng=seed, callback=is_good).n_seen: seed for seed in range(5)}
    n_signals, seed = sorted(needed.items())[len(needed) // 2]
    return lambda: learn(rng=seed, callback=lambda fit: fit.n_seen >= n_signals).dictionary


def spams_online(data, threads):
    import spams

    options = {"K": 256, "lambda1": 0.1, "batchsize": 512, "iter": 300, "verbose": False}
    return lambda: spams.trainDL(data[0].T, numThreads=threads, **options).T


def check_reached(data, atoms):
    assert held_out_error(data, atoms) <= data[2]


def check_is_target(data, atoms):
    np.testing.assert_allclose(held_out_error(data, atoms), data[2], rtol=5e-3)


def passes(method):
    def prepare(data, threads):
        options = {"method": method, "n_nonzero": 8, "n_iter": 5, "init": data[0][:256], "rng": 0}
        return lambda: sd.learn_dictionary(data[0], 256, **options).dictionary

    return Entry(prepare, check_improved, ours=True)


def dictlearn_passes(data, threads):
    from dictlearn import DictionaryLearning

    init = data[0][:256] / np.linalg.norm(data[0][:256], axis=1, keepdims=True)
    model = DictionaryLearning(256, n_nonzero_coefs=8, max_iter=5, dict_init=init, random_state=0)
    return lambda: model.fit(data[0]).components_


def check_improved(data, atoms):
    assert held_out_error(data, atoms) < 0.9 * held_out_error(data, data[0][:256])


def activations():
    """Sums of 20 of 4,096 directions, with noise."""
    rng = np.random.default_rng(0)
    codes = scipy.sparse.random_array((100_000, 4096), density=20 / 4096, dtype="f", rng=rng)
    directions = rng.standard_normal((4096, 768), "f")
    return codes @ directions + rng.standard_normal((100_000, 768), "f"), directions


def large_pass(data, threads):
    return partial(
        sd.learn_dictionary, data[0], 4096, method="online", n_nonzero=20, n_iter=1, rng=0
    )


def check_large_pass(data, fit):
    np.testing.assert_allclose(np.linalg.norm(fit.dictionary, axis=1), 1, rtol=1e-5)
    assert fit.n_seen == len(data[0])
    assert fit.errors[0] < 0.9


def large_product(data, threads):
    out = np.zeros((2000, 4096), "f")
    return lambda: [np.matmul(block, data[1].T, out=out) for block in np.split(data[0], 50)]


SIGMA = 20


def noisy_photograph(side):
    clean = np.tile(pywt.data.camera(), (8, 8))[:side, :side]
    return clean + np.random.default_rng(0).normal(0, SIGMA, clean.shape), clean


def check_denoised(data, image):
    assert 10 * np.log10(255**2 / np.mean((image - data[1]) ** 2)) > 29.8


def numpy_denoise(data, threads):
    """The same passes and the same one-step atom update, with NumPy and `spams.omp`."""
    import spams

    def code(patches, atoms):
        return spams.omp(patches.T, atoms.T, eps=(1.15 * 8 * SIGMA) ** 2, numThreads=threads).T

    def update(atoms, codes, residuals):
        for atom, (start, end) in enumerate(sliding_window_view(codes.indptr, 2)):
            users, weights = codes.indices[start:end], codes.data[start:end]
            if end > start:
                wanted = residuals[users] + np.outer(weights, atoms[atom])
                atoms[atom] = weights @ wanted / np.linalg.norm(weights @ wanted)
                residuals[users] = wanted - np.outer(wanted @ atoms[atom], atoms[atom])

    def denoise(noisy):
        windows = sliding_window_view(noisy, (8, 8))
        patches = windows.reshape(-1, 64)
        means = patches.mean(axis=1, keepdims=True)
        patches -= means
        sample = patches[np.random.default_rng(0).choice(len(patches), 62_001, replace=False)]
        atoms = sd.bases.overcomplete_dct((8, 8), 256)
        for _ in range(10):
            codes = code(sample, atoms)
            update(atoms, codes.tocsc(), sample - codes @ atoms)
        fits = (code(patches, atoms) @ atoms + means).reshape(windows.shape)
        sums, counts = 30 / SIGMA * noisy, np.full(noisy.shape, 30 / SIGMA)
        for y, x in np.ndindex(8, 8):
            region = np.s_[y : y + fits.shape[0], x : x + fits.shape[1]]
            sums[region] += fits[:, :, y, x]
            counts[region] += 1
        return sums / counts

    return partial(denoise, data[0])


ONLINE = {
    "online": Entry(online_until_target, check_reached, ours=True),
    "SPAMS": Entry(spams_online, check_is_target, environment=SPAMS_ENVIRONMENT),
}
PASSES = {method: passes(method) for method in ("approx_ksvd", "ksvd", "mod")}
PASSES["dictlearn"] = Entry(dictlearn_passes, check_improved)
LARGE = {"online": Entry(large_pass, check_large_pass, ours=True), "GEMM": Entry(large_product)}
DENOISE = {
    "denoise": Entry(
        lambda data, _: partial(sd.image.denoise, data[0], SIGMA, rng=0), check_denoised, ours=True
    )
}
NUMPY = {"NumPy and SPAMS": Entry(numpy_denoise, check_denoised, environment=SPAMS_ENVIRONMENT)}

SUITES = [
    Suite(
        "online",
        "ms a fit",
        [
            Workload(
                f"{name}, {threads} thread(s)", partial(split_patches, name), ONLINE, 1, threads
            )
            for threads in (1, 2)
            for name in ONLINE_TARGETS
        ],
        [("SPAMS", "online")],
    ),
    Suite(
        "passes",
        "ms a pass",
        [Workload("camera", partial(split_patches, "camera"), PASSES, 5)],
        [("dictlearn", "approx_ksvd"), ("ksvd", "approx_ksvd")],
    ),
    Suite(
        "large-pass",
        "s a pass",
        [Workload("100,000 × 768, float32, 4,096 atoms, 20 picks", activations, LARGE)],
        [("online", "GEMM")],
    ),
    Suite(
        "denoising",
        "s an image",
        [
            Workload("512 × 512", partial(noisy_photograph, 512), DENOISE | NUMPY),
            Workload("512 × 512, 2 threads", partial(noisy_photograph, 512), DENOISE | NUMPY, 1, 2),
            Workload("4000 × 4000, 2 threads", partial(noisy_photograph, 4000), DENOISE, 1, 2),
        ],
        [("NumPy and SPAMS", "denoise")],
    ),
]
