"""What a call allocates. These count bytes; none is timed."""

import numpy as np
import pytest

import sparsedim as sd
from tests.helpers import peak_bytes, unit_rows


def test_memory_beyond_the_codes_does_not_grow_with_the_signals(rng):
    atoms = unit_rows(rng, 64, 16)

    def overhead(n_signals):
        signals = rng.integers(1, 255, (n_signals, 16), np.uint8)
        codes, peak = peak_bytes(lambda: sd.omp(signals, atoms, n_nonzero=3, workers=1))
        return peak - codes.data.nbytes - codes.indices.nbytes - codes.indptr.nbytes

    assert overhead(1_600_000) < overhead(200_000) + 2e6


def test_no_gram_matrix_is_made_for_a_quarter_of_a_million_atoms(coder, rng):
    atoms, signals = rng.standard_normal((250_000, 64)), rng.standard_normal((256, 64))
    codes, peak = peak_bytes(lambda: coder(signals, atoms, n_nonzero=2, workers=2))
    assert codes.nnz == 512
    assert peak < 300e6


def test_an_unreachable_cap_allocates_little(coder):
    _, peak = peak_bytes(lambda: coder(np.ones((100, 4)), np.eye(4), n_nonzero=10**12))
    assert peak < 1e6


def test_jobs_too_large_for_the_machine_are_refused_with_their_size():
    with pytest.raises(MemoryError, match=r"the codes would take [\d,.]+ GB"):
        sd.omp(np.broadcast_to(1.0, (10**13, 2)), np.eye(2), n_nonzero=1)
    with pytest.raises(MemoryError, match=r"the dictionary .* GB"):
        sd.omp(np.ones(10**6), np.broadcast_to(1.0, (10**8, 10**6)), n_nonzero=1)


def test_sizes_past_32_bits_are_refused():
    with pytest.raises(ValueError, match=r"dictionary has shape .* the limit is"):
        sd.omp([1], np.broadcast_to(1.0, (2**31, 1)), n_nonzero=1)
