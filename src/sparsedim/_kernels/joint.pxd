from .state cimport Chunk, Pursuit, Round, Stop


cdef void agree_on_stop(const Round* job) noexcept nogil
cdef void open_joint_contest(const Round* job) noexcept nogil
cdef void hold_joint_contest(const Round* job, const Chunk* chunk, Py_ssize_t first) noexcept nogil
cdef void announce_winner(const Round* job) noexcept nogil
cdef Stop refit_among_picks(const Round* job, Pursuit* s) noexcept nogil
