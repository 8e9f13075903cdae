from .state cimport Chunk, Round
from .status cimport Outcome


cdef Outcome pursue(
    const Round* job, Chunk* chunk, Py_ssize_t first, Py_ssize_t end
) noexcept nogil
