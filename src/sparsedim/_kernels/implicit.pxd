from libc.stdint cimport int32_t

from .state cimport Pursuit, Round


cdef class Callbacks:
    cdef object source, error
    cdef int failed


cdef void correlate_atoms(
    const Round* job, const int32_t* index, Py_ssize_t count, const double* vector, double* out
) noexcept nogil
cdef void correlate_residual(const Round* job, Pursuit* s, int32_t atom, double* out) noexcept nogil
cdef void subtract_scaled(
    const Round* job, const int32_t* index, Py_ssize_t count, double* vector
) noexcept nogil
cdef void measure_atom(const Round* job, Py_ssize_t atom) noexcept nogil
cdef void load_unit_atom(const Round* job, Py_ssize_t atom, double* out) noexcept nogil
cdef void screen_vector(const Round* job, const double* vector, float* out) noexcept nogil
cdef void screen_residuals(const Round* job, Py_ssize_t n_live) noexcept nogil
