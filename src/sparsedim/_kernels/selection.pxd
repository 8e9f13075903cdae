from .primitives cimport sd_ranking, sd_screen
from .state cimport Pursuit, Round


cdef bint has_clear_leader(const Pursuit* s) noexcept nogil
cdef void hold_contest(
    const Round* job,
    Pursuit* s,
    const sd_screen* screen,
    const sd_ranking* ranking,
    Py_ssize_t first_atom,
) noexcept nogil


cdef inline void open_contest(Pursuit* s) noexcept nogil:
    s.winner = -1
    s.winning_score = 0
