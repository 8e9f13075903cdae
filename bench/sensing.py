"""Workloads of the bases, and of coding and recovery through operators."""

from functools import partial

import numpy as np
import pywt
import pywt.data
import scipy.fft
from scipy.sparse.linalg import LinearOperator

import sparsedim as sd
from sparsedim.sensing.sensors import Measured, in_parts

from .workload import Entry, Suite, Workload


def fourier_samples(side, n_nonzero):
    """A quarter of the spectrum, low frequencies favoured, of a photograph or its top wavelets."""
    step, basis = max(512 // side, 1), sd.bases.wavelet((side, side))
    image = np.kron(pywt.data.camera()[::step, ::step], np.ones((max(side // 512, 1),) * 2)) / 255
    if n_nonzero:
        image = sd.bases.approximate(image, basis, n_nonzero=n_nonzero).signals
    radii = np.hypot(*np.meshgrid(*[np.fft.fftfreq(side)] * 2)).ravel()
    ranks = np.argsort(np.random.default_rng(0).random(radii.size) * (radii + 0.002) ** 2)
    matrix = sd.sensing.subsampled(sd.bases.fourier(image.shape), np.sort(ranks[: side**2 // 4]))
    data = (matrix @ image.ravel(), matrix, basis)
    # A photograph is not sparse, so contestants must come near the image of least 1-norm instead.
    return (*data, image, 1e-4) if n_nonzero else (*data, by_sparsedim(data, 1e-4), 1e-2)


def relative_error(data, image):
    return np.linalg.norm(image.reshape(data[3].shape) - data[3]) / np.linalg.norm(data[3])


def check_image(data, image):
    assert relative_error(data, image) <= data[4]


def least_effort(solve, efforts):
    """The contestant's time counts at the first of its settings that is accurate enough."""

    def prepare(data, threads):
        effort = next(
            each for each in efforts if relative_error(data, solve(data, each)) <= data[4]
        )
        return partial(solve, data, effort)

    return prepare


def by_sparsedim(data, tol):
    return sd.sensing.recover(*data[:3], real=True, tol=tol)


def real_operator(data):
    """Our own transforms as a real operator, the peers' fastest form; and its measurements."""
    atoms = Measured(data[2], in_parts(data[1].samples))
    return LinearOperator(
        (atoms.n_features, atoms.n_atoms),
        lambda code: atoms.combine(code.reshape(1, -1))[0],
        lambda parts: atoms.correlate(parts.reshape(1, -1))[0],
        dtype=float,
    ), np.r_[data[0].real, data[0].imag]


def by_spgl1(data, n_iter):
    from spgl1 import spg_bp

    code = spg_bp(*real_operator(data), iter_lim=n_iter, opt_tol=1e-7)[0]
    return data[2].synthesize(code)


def by_fista(data, n_iter):
    """With the step size given, and a penalty that falls from 0.1 to 1e-5."""
    import pylops

    (operator, parts), decay = real_operator(data), np.geomspace(1, 1e-4, n_iter)
    options = {"niter": n_iter, "eps": 0.2, "alpha": 1.0, "decay": decay}
    return data[2].synthesize(pylops.fista(pylops.aslinearoperator(operator), parts, **options)[0])


ITERATIONS = [round(10 * 1.2**power) for power in range(32)]
TOLERANCES = [0.3 * 0.6**power for power in range(20)]
RECOVER = {"recover": Entry(least_effort(by_sparsedim, TOLERANCES), check_image, ours=True)}
PEERS = {
    "FISTA": Entry(least_effort(by_fista, ITERATIONS), check_image),
    "spgl1": Entry(least_effort(by_spgl1, ITERATIONS), check_image),
}


def spikes_and_tones(length=65_536):
    rng, both = (
        np.random.default_rng(0),
        sd.bases.union(sd.bases.dct(length), sd.bases.identity(length)),
    )
    planted = np.zeros(both.n_atoms)
    planted[rng.choice(both.n_atoms, 100, replace=False)] = rng.uniform(1, 2, 100)
    return both.synthesize(planted) + rng.normal(0, 1e-3, length), both, planted


def check_planted(data, code):
    np.testing.assert_array_equal(code != 0, data[2] != 0)
    np.testing.assert_allclose(code, data[2], atol=0.01)


def pylops_omp(data, threads):
    import pylops

    length = len(data[0])
    both = pylops.HStack([pylops.signalprocessing.DCT(length).H, pylops.Identity(length)])
    return lambda: pylops.omp(both, data[0], niter_outer=100, sigma=0)[0]


OMP = {
    "omp": Entry(
        lambda data, _: partial(sd.omp, *data[:2], n_nonzero=100), check_planted, ours=True
    ),
    "PyLops": Entry(pylops_omp, check_planted),
}


def transform_workload(name, count, shape):
    axes, basis = tuple(range(1, len(shape) + 1)), getattr(sd.bases, name)(shape)
    periodised = {"wavelet": "db4", "mode": "periodization", "axes": axes}
    forward, inverse = {
        "dct": [partial(f, axes=axes, norm="ortho") for f in (scipy.fft.dctn, scipy.fft.idctn)],
        "fourier": [partial(f, axes=axes, norm="ortho") for f in (scipy.fft.fftn, scipy.fft.ifftn)],
        "wavelet": [partial(f, **periodised) for f in (pywt.wavedecn, pywt.waverecn)],
    }[name]

    def check_forward(signals, coefficients):
        np.testing.assert_allclose(basis.synthesize(coefficients), signals, atol=1e-9)

    def check_inverse(signals, made):
        np.testing.assert_allclose(made, signals, atol=1e-9)

    entries = {
        "analyze": Entry(lambda x, _: partial(basis.analyze, x), check_forward, ours=True),
        "bare": Entry(lambda x, _: partial(forward, x)),
        "synthesize": Entry(
            lambda x, _: partial(basis.synthesize, basis.analyze(x)), check_inverse, ours=True
        ),
        "bare inverse": Entry(lambda x, _: partial(inverse, forward(x)), check_inverse),
    }
    label = f"{name}, {count:,} of {' × '.join(map(str, shape))}"
    return Workload(
        label, lambda: np.random.default_rng(0).standard_normal((count, *shape)), entries
    )


SUITES = [
    Suite(
        "transforms",
        "ms a batch",
        [
            transform_workload(name, *batch)
            for name in ("dct", "fourier", "wavelet")
            for batch in [(2000, (1024,)), (16, (256, 256))]
        ],
        [("analyze", "bare"), ("synthesize", "bare inverse")],
    ),
    Suite(
        "matrix-free",
        "ms a signal",
        [Workload("65,536 features, cosines and spikes, 100 picks", spikes_and_tones, OMP)],
        [("PyLops", "omp")],
    ),
    Suite(
        "recovery",
        "s an image",
        [
            Workload(
                "256 × 256, 3,000 wavelets", partial(fourier_samples, 256, 3000), RECOVER | PEERS
            ),
            Workload("256 × 256, photograph", partial(fourier_samples, 256, None), RECOVER | PEERS),
            Workload(
                "1024 × 1024, 40,000 wavelets", partial(fourier_samples, 1024, 40_000), RECOVER
            ),
        ],
        [("FISTA", "recover"), ("spgl1", "recover")],
    ),
]
