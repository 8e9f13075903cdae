"""Add noise to a photograph, learn a dictionary from the noisy image, and denoise it."""

import argparse
import time

import numpy as np
import pywt.data

import sparsedim as sd

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("image", nargs="?", help="an image file (needs Pillow); by default a sample")
path = parser.parse_args().image
if path is None:
    image = pywt.data.camera()
else:
    from PIL import Image

    try:
        opened = Image.open(path)
        image = np.asarray(opened.convert("F" if Image.getmodebase(opened.mode) == "L" else "RGB"))
    except OSError as error:
        parser.error(f"cannot read the image: {error}")
if min(image.shape[:2]) < 8:
    parser.error(f"the image is {image.shape}, smaller than one patch")
peak = 255 if image.max() <= 255 else 65535


def psnr(estimate):
    return 10 * np.log10(peak**2 / np.mean((estimate - image) ** 2))


sigma = 20 / 255 * peak
noisy = image + np.random.default_rng(0).normal(0, sigma, image.shape)
print(f"{'noisy':>13}: PSNR {psnr(noisy):.2f} dB, shape {image.shape}, sigma {sigma:g}")
for name, dictionary in [("cosine atoms", "dct"), ("learned atoms", "learn")]:
    start = time.perf_counter()
    denoised = sd.image.denoise(noisy, sigma, dictionary=dictionary, rng=0)
    seconds = time.perf_counter() - start
    print(f"{name:>13}: PSNR {psnr(denoised):.2f} dB, in {seconds:.2f} s")
