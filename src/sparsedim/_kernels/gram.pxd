cimport numpy as cnp

from .atoms cimport Atoms, PreparedAtoms


cdef class Gram:
    cdef PreparedAtoms prepared
    cdef cnp.ndarray memory
    cdef float* entries


cdef inline Py_ssize_t gram_stride(const Atoms* atoms) noexcept nogil:
    # An odd number of cache lines, or a column would fall into one cache set.
    return (atoms.n_padded * atoms.parts) | 16


cdef Py_ssize_t gram_tile_count(const Atoms* atoms) noexcept nogil
cdef void fill_gram_tile(const Atoms* atoms, Py_ssize_t tile, float* gram) noexcept nogil
