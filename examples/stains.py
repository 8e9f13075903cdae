"""Separate haematoxylin from eosin in a simulated slide, by learning two non-negative atoms."""

import numpy as np
from scipy.ndimage import gaussian_filter

import sparsedim as sd

STAINS = {"haematoxylin": [0.65, 0.70, 0.29], "eosin": [0.07, 0.99, 0.11]}
colours = np.array([colour / np.linalg.norm(colour) for colour in STAINS.values()])

# Blobs of each stain absorb light by Beer and Lambert's law, and a camera rounds it to 8 bits.
rng = np.random.default_rng(0)
blobs = gaussian_filter(rng.standard_normal((512, 512, 2)), (4, 4, 0))
amounts = np.maximum(blobs / blobs.std(), 0).reshape(-1, 2) / 2
slide = (255 * np.exp(-amounts @ colours) + rng.normal(0, 1, (512 * 512, 3))).round().clip(1, 255)

densities = -np.log(slide / 255)
fit = sd.learn_dictionary(
    densities, 2, coder="lasso", alpha=0.02, positive=True, positive_atoms=True, rng=0
)
found = sd.lasso(densities, fit.dictionary, alpha=0, positive=True).toarray()

for name, colour, amount in zip(STAINS, colours, amounts.T, strict=True):
    atom = np.argmax(fit.dictionary @ colour)
    angle = np.degrees(np.arccos(min(fit.dictionary[atom] @ colour, 1)))
    error = np.linalg.norm(found[:, atom] - amount) / np.linalg.norm(amount)
    print(f"{name}: colour {angle:.1f}° from the true one, amounts off by {error:.0%}")
