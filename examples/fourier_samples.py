"""Recover a photograph from a quarter of its Fourier samples, as an MRI scanner would."""

import time

import numpy as np
import pywt.data

import sparsedim as sd

image = pywt.data.camera()


def psnr(estimate):
    return 10 * np.log10(255**2 / np.mean((estimate.reshape(image.shape) - image) ** 2))


# Most of an image's energy is in its low frequencies, so those are sampled most densely.
radii = np.hypot(*np.meshgrid(*map(np.fft.fftfreq, image.shape))).ravel()
ranks = np.argsort(np.random.default_rng(0).random(image.size) * (radii + 0.002) ** 2)
matrix = sd.sensing.subsampled(sd.bases.fourier(image.shape), ranks[: image.size // 4])
samples = matrix @ image.ravel()
print(f"missing samples as zeros: PSNR {psnr((matrix.H @ samples).real):.2f} dB")

start = time.perf_counter()
recovered = sd.sensing.recover(samples, matrix, sd.bases.wavelet(image.shape), real=True, tol=0.02)
print(f"basis pursuit: PSNR {psnr(recovered):.2f} dB, in {time.perf_counter() - start:.1f} s")
