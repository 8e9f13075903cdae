from libc.stdint cimport int64_t

from .response cimport Curve


cdef void fill_triangle(
    const Curve* curve,
    int64_t n_inputs,
    const int64_t* degrees,
    const double* excesses,
    Py_ssize_t first,
    Py_ssize_t end,
    double* out,
) noexcept nogil
