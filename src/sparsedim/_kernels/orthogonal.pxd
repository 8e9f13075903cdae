from .state cimport Pursuit, Round, Stop


cdef Stop append(const Round* job, Pursuit* s, Py_ssize_t atom) noexcept nogil
cdef double distance_from_span(const Round* job, Pursuit* s, Py_ssize_t atom) noexcept nogil
cdef const double* newest_direction(const Round* job, const Pursuit* s) noexcept nogil
