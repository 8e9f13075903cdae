from libc.stdint cimport int64_t

from .cells cimport Mean


cdef struct Moments:
    double s_ii, s_ii_sq, s_ij_sq


cdef Mean find_mean(const int64_t* degrees, const double* weights, Py_ssize_t count) noexcept nogil
cdef Moments find_moments(
    int64_t n_inputs,
    const int64_t* degrees,
    const double* excesses,
    const double* weights,
    Py_ssize_t count,
) noexcept nogil
cdef Py_ssize_t condense_into(
    int64_t n_inputs,
    const int64_t* degrees,
    const double* weights,
    Py_ssize_t count,
    double threshold,
    int64_t* nodes,
    double* masses,
) noexcept nogil
