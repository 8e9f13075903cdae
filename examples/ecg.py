"""Which basis suits an electrocardiogram? Print its relative error with K coefficients in each."""

import pywt.data

import sparsedim as sd

ecg = pywt.data.ecg()
length = len(ecg)
bases = {
    "samples": sd.bases.identity(length),
    "Fourier": sd.bases.fourier(length),
    "cosines": sd.bases.dct(length),
    "Haar": sd.bases.wavelet(length, "haar"),
    "sym8": sd.bases.wavelet(length, "sym8"),
}
print(sd.bases.compare(ecg, bases))
