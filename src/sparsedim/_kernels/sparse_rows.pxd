cimport numpy as cnp
from libc.stdint cimport int32_t


cdef struct Compressed:
    const Py_ssize_t* starts
    const int32_t* indices
    double* values


cdef class SparseRows:
    cdef Compressed rows
    cdef readonly cnp.ndarray starts, indices, values


cdef inline Py_ssize_t entries_of(const Compressed* rows, Py_ssize_t row) noexcept nogil:
    return rows.starts[row + 1] - rows.starts[row]
