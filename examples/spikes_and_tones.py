"""Separate clicks from tones. Neither basis suits the mixture, but their union does."""

import numpy as np

import sparsedim as sd

LENGTH, SIGMA = 65_536, 0.01
rng = np.random.default_rng(0)
spikes, cosines = sd.bases.identity(LENGTH), sd.bases.dct(LENGTH)

clicks, spectrum = np.zeros((2, LENGTH))
clicks[rng.choice(LENGTH, 40, replace=False)] = rng.normal(0, 2, 40)
spectrum[rng.choice(4000, 25, replace=False)] = rng.normal(0, 30, 25)
tones = cosines.synthesize(spectrum)
recording = clicks + tones + rng.normal(0, SIGMA, LENGTH)

both = sd.bases.union(spikes, cosines)  # As a matrix it would take 69 GB.
code = sd.omp(recording, both, max_error=1.005 * SIGMA * LENGTH**0.5)

for name, truth, basis, part in zip(
    ["clicks", "tones"], [clicks, tones], both.bases, both.slices, strict=True
):
    error = np.linalg.norm(basis.synthesize(code[part]) - truth) / np.linalg.norm(truth)
    print(f"{name}: {np.count_nonzero(code[part])} atoms, off by {error:.1%}")
