from .plan cimport Plan
from .state cimport Chunk, Round


cdef struct Arena:
    # Hands out aligned pieces of `memory`. With none, it only counts their size.
    char* memory
    Py_ssize_t used, size


cdef Py_ssize_t workspace_bytes(Round job, const Plan* plan) noexcept nogil
cdef void lay_out_chunk(Chunk* chunk, const Plan* plan, int parts, Arena* arena) noexcept nogil
cdef void lay_out_gram_round(Round* job, const Plan* plan, Arena arena) noexcept nogil
cdef void lay_out_residual_round(
    Round* job, const Plan* plan, Py_ssize_t least_capacity, Arena arena
) noexcept nogil
