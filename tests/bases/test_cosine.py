import numpy as np
import pytest

import sparsedim as sd


def test_the_classic_dictionary_for_8_by_8_patches():
    cosines = np.cos(np.outer(np.arange(16), np.arange(8)) * np.pi / 16)
    cosines[1:] -= cosines[1:].mean(axis=1, keepdims=True)
    cosines /= np.linalg.norm(cosines, axis=1, keepdims=True)
    atoms = sd.bases.overcomplete_dct((8, 8), 256)
    np.testing.assert_allclose(atoms, np.kron(cosines, cosines), atol=1e-15)


@pytest.mark.parametrize(
    ("shape", "n_atoms"),
    [(16, 40), ((8, 8), 200), ((4, 10), 97), ((5, 5, 3), 300), ((1, 9), 20), ((2, 6), 30), (8, 3)],
)
def test_any_count_gives_distinct_unit_atoms_of_full_rank(shape, n_atoms):
    atoms = sd.bases.overcomplete_dct(shape, n_atoms)
    assert atoms.shape == (n_atoms, np.prod(shape))
    np.testing.assert_allclose(np.linalg.norm(atoms, axis=1), 1)
    np.testing.assert_allclose(atoms[1:].mean(axis=1), 0, atol=1e-15)
    assert np.abs(np.triu(atoms @ atoms.T, 1)).max() < 1 - 1e-6
    assert np.linalg.matrix_rank(atoms) == min(atoms.shape)


@pytest.mark.parametrize(
    ("shape", "n_atoms", "name"),
    [((8, 0), 4, "patch_shape"), ((), 4, "patch_shape"), (8, 0, "n_atoms"), ((2, 2), 5, "n_atoms")],
)
def test_impossible_sizes_are_named(shape, n_atoms, name):
    with pytest.raises(ValueError, match=name):
        sd.bases.overcomplete_dct(shape, n_atoms)
