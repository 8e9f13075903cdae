from .state cimport Chunk, Round


cdef enum:
    FEW = 4


cdef void code_by_guessing(const Round* job, Chunk* chunk) noexcept nogil


cdef inline bint is_worth_guessing(const Round* job) noexcept nogil:
    return job.request.has_alpha and job.atoms.n_atoms <= FEW and not job.request.masked
