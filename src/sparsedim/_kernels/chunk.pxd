from .atoms cimport Atoms
from .plan cimport Plan
from .state cimport Chunk, Request, Round
from .status cimport Outcome
from .workspace cimport Arena


cdef Py_ssize_t table_floats(const Request* request, const Atoms* atoms) noexcept nogil
cdef Round describe_job(Request request, const Atoms* atoms, float* table) noexcept nogil
cdef Outcome code_chunk(Round job, const Plan* plan, Chunk* chunk, Arena arena) noexcept nogil
