"""Prints the PSNR of denoising, with cosine / learned atoms, for the 8-bit images in a folder."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

import sparsedim as sd

from .peers import print_row

SIGMAS = (10, 20, 25, 50)
# Elad and Aharon (2006), Table I.
PUBLISHED = {
    "barbara": ("33.97 / 34.42", "29.95 / 30.83", "28.65 / 29.60", "24.75 / 25.47"),
    "house": ("35.41 / 35.98", "32.17 / 33.20", "31.03 / 32.15", "27.41 / 27.95"),
    "peppers": ("33.93 / 34.28", "30.20 / 30.82", "29.01 / 29.73", "25.25 / 26.13"),
}


def psnr(image, sigma, dictionary, seed):
    noisy = image + np.random.default_rng(seed).normal(0, sigma, image.shape)
    denoised = sd.image.denoise(noisy, sigma, dictionary=dictionary, rng=seed)
    return 10 * np.log10(255**2 / np.mean((denoised - image) ** 2))


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.quality", description=__doc__)
    parser.add_argument("folder", type=Path)
    paths = sorted(parser.parse_args().folder.glob("*.png"))
    print_row("σ", *map(str, SIGMAS))
    print_row(*["---"] * (len(SIGMAS) + 1))
    for path in paths:
        image, cells = np.asarray(Image.open(path).convert("L")), []
        for place, sigma in enumerate(SIGMAS):
            means = [
                np.mean([psnr(image, sigma, d, s) for s in range(4)]) for d in ("dct", "learn")
            ]
            published = f" ({PUBLISHED[path.stem][place]})" if path.stem in PUBLISHED else ""
            cells.append("{:.2f} / {:.2f}".format(*means) + published)
        print_row(path.stem, *cells)


if __name__ == "__main__":
    main()
