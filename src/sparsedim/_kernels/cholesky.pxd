from .matrix cimport Matrix
from .state cimport Pursuit, Round, Stop


cdef void start(const Round* job, Pursuit* s) noexcept nogil
cdef Stop append(const Round* job, Pursuit* s, Py_ssize_t atom) noexcept nogil
cdef void estimate_coefficients(Pursuit* s) noexcept nogil
cdef bint settle(const Round* job, const Matrix* signals, Pursuit* s, bint with_residual) noexcept nogil
cdef void move_anchor(Pursuit* s) noexcept nogil
cdef double distance_from_span(const Round* job, Pursuit* s, Py_ssize_t atom) noexcept nogil
