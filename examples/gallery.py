"""Draw one picture of each kind in sparsedim.plot, into the file that is named."""

import argparse

import matplotlib.pyplot as plt
import pywt.data

import sparsedim as sd

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("path", nargs="?", default="gallery.png")
path = parser.parse_args().path
figure, axes = plt.subplots(2, 2, figsize=(10, 8), layout="constrained")

patches = sd.image.extract_patches(pywt.data.ascent() / 255, 12, stride=2)
patches -= patches.mean(axis=1, keepdims=True)
fit = sd.learn_dictionary(patches, 192, coder="lasso", alpha=0.3, rng=0)
sd.plot.atoms(fit.dictionary, n_columns=16, ax=axes[0, 0]).set_title(
    "Atoms learned from a photograph"
)

bases = {"Fourier": sd.bases.fourier(1024), "Haar": sd.bases.wavelet(1024, "haar")}
errors = sd.bases.compare(pywt.data.ecg(), bases | {"db4": sd.bases.wavelet(1024)})
sd.plot.error_curves(errors, ax=axes[0, 1]).set_title("An ECG in three bases")

trials = sd.sensing.phase_transition(100, rng=0)
sd.plot.phase_transition(trials, ax=axes[1, 0]).set_title("Recovery from few measurements")

for label, inhibition in [("balanced inhibition", "balanced"), ("no inhibition", 0)]:
    best = sd.expansion.best_degree(
        50, n_synapses=14_000, inhibition=inhibition, degrees=range(1, 31)
    )
    sd.plot.dimension_curve(best, label=label, ax=axes[1, 1])
axes[1, 1].set_title("The fly's mushroom body")
figure.savefig(path, dpi=90)
