from .state cimport Chunk, Pursuit, Round


cdef double stored_error(const Round* job, const Chunk* chunk, const Pursuit* s) noexcept nogil
cdef bint store_code(const Round* job, Chunk* chunk, const Pursuit* s) noexcept nogil
cdef void gather_codes(
    const Chunk* chunk, bint single, int* indices, void* values
) noexcept nogil
