cdef enum Status:
    OK
    NOT_FINITE
    NORM_OUT_OF_RANGE
    CODE_OUT_OF_RANGE
    CANCELLED


cdef struct Outcome:
    Status status
    Py_ssize_t row


cdef class Cancel:
    cdef readonly int requested


cdef int raise_for(Outcome outcome, str argument, Py_ssize_t first_row) except -1
