cimport numpy as cnp

from .matrix cimport Matrix
from .status cimport Outcome


cdef struct Atoms:
    # Exact arithmetic reads the given rows and scales them by their inverse norms (0 for a zero
    # atom). Screens read single-precision unit atoms, padded with zero atoms to n_padded.
    # n_features counts real numbers, of which an entry has `parts`.
    Matrix given
    double* inverse_norms
    float* unit
    Py_ssize_t n_atoms, n_padded, n_features
    int parts
    void* callbacks  # If not NULL there are no rows, and implicit.pyx stands in for them.


cdef class PreparedAtoms:
    cdef Atoms atoms
    cdef readonly cnp.ndarray array
    cdef cnp.ndarray memory
    cdef object callbacks


cdef Py_ssize_t atoms_bytes(Py_ssize_t n_atoms, Py_ssize_t n_features) noexcept nogil
cdef Atoms lay_out_atoms(Matrix given, char* memory) noexcept nogil
cdef Outcome normalise_atoms(Atoms* atoms, Py_ssize_t first, Py_ssize_t end) noexcept nogil
