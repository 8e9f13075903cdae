"""Code the 8 × 8 patches of a photograph with a few cosine atoms each."""

import argparse
import time

import numpy as np
import pywt.data
from numpy.lib.stride_tricks import sliding_window_view

import sparsedim as sd

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("image", nargs="?", help="an image file (needs Pillow); by default a sample")
path = parser.parse_args().image
if path is None:
    image = pywt.data.camera()
else:
    from PIL import Image

    try:
        image = np.asarray(Image.open(path).convert("F"))
    except OSError as error:
        parser.error(f"cannot read the image: {error}")
if min(image.shape) < 8:
    parser.error(f"the image is {image.shape}, smaller than one patch")
peak = 255 if image.max() <= 255 else 65535

stride = max(1, round(image.size**0.5 / 512))  # About a quarter of a million patches.
patches = sliding_window_view(image, (8, 8))[::stride, ::stride].reshape(-1, 64)
dictionary = sd.bases.overcomplete_dct((8, 8), n_atoms=256)
print(f"{len(patches):,} patches of a {image.shape[0]} × {image.shape[1]} image, 256 atoms")

for coder in (sd.matching_pursuit, sd.omp, sd.ormp):
    start = time.perf_counter()
    codes = coder(patches, dictionary, max_error=8 * peak / 50)  # 2% of the range for each pixel.
    seconds = time.perf_counter() - start
    squared_error = np.mean((patches - codes @ dictionary) ** 2)
    psnr = 10 * np.log10(peak**2 / squared_error) if squared_error else np.inf
    print(
        f"{coder.__name__:>16}: {codes.nnz / len(patches):5.2f} atoms per patch, "
        f"PSNR {psnr:.1f} dB, {len(patches) / seconds:,.0f} signals a second"
    )
