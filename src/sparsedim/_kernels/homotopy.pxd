from .atoms cimport Atoms
from .primitives cimport sd_stretch
from .state cimport Chunk, Pursuit, Round, Stop


cdef double fill_penalties(const Atoms* atoms, float* penalties) noexcept nogil
cdef void start(const Round* job, const Chunk* chunk, Pursuit* s) noexcept nogil
cdef void screen_by_gram(const Round* job, Pursuit* s) noexcept nogil
cdef void find_entry(
    const Round* job, Pursuit* s, const sd_stretch* stretch, Py_ssize_t first_atom
) noexcept nogil
cdef Stop take_event(const Round* job, const Chunk* chunk, Pursuit* s) noexcept nogil
