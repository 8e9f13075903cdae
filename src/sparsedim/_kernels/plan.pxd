from .atoms cimport Atoms
from .state cimport Request


cdef struct Plan:
    bint use_gram
    Py_ssize_t capacity  # the most atoms that a code can have
    Py_ssize_t expected_picks, chunk_rows
    double most_work  # multiply-adds at the speed of a product, if every signal runs to its limit


cdef Plan make_plan(
    const Request* request, const Atoms* atoms, Py_ssize_t n_signals, bint reused
) noexcept nogil
