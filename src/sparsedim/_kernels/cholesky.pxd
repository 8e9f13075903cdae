from .matrix cimport Matrix
from .primitives cimport sd_screen, sd_update
from .state cimport Pursuit, Round, Stop


cdef void start(Pursuit* s) noexcept nogil
cdef bint describe_pick(
    const Round* job, const sd_screen* screen, Py_ssize_t atom, sd_update* update
) noexcept nogil
cdef Stop append(const Round* job, Pursuit* s, Py_ssize_t atom) noexcept nogil
cdef void estimate_coefficients(const Round* job, Pursuit* s) noexcept nogil
cdef bint settle(
    const Round* job, const Matrix* signals, Pursuit* s, bint with_residual
) noexcept nogil
cdef void move_anchor(const Round* job, Pursuit* s) noexcept nogil
cdef double distance_from_span(const Round* job, Pursuit* s, Py_ssize_t atom) noexcept nogil
