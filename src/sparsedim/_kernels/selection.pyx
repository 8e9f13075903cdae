"""Choosing the next atom: a single-precision screen names the candidates, and exact scores decide.

An atom scores c², c being its correlation with the residual. Where the screen has remainders it
scores c²/n, n being its squared distance from the support's span: the energy that it removes.
"""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t

from . cimport cholesky, orthogonal
from .primitives cimport SD_RANK_ERROR
from .support cimport correlate_atoms


cdef inline double least_score(const sd_screen* screen, Py_ssize_t atom) noexcept nogil:
    cdef double c = max(fabs(screen.correlations[atom]) - screen.correlation_slack, 0)
    if screen.remainders == NULL:
        return c * c
    return c * c / (max(screen.remainders[atom], 0) + screen.remainder_slack)


cdef inline double most_score(const sd_screen* screen, double ranked) noexcept nogil:
    """The most that an atom can score, given its score in a ranking."""
    ranked *= 1 + 2 * SD_RANK_ERROR
    return ranked if screen.remainders != NULL else (ranked + screen.correlation_slack) ** 2


cdef inline bint may_reach(
    const sd_screen* screen, Py_ssize_t atom, double correlation, double score
) noexcept nogil:
    if screen.remainders == NULL:
        return correlation * correlation >= score
    return correlation * correlation >= score * (screen.remainders[atom] - screen.remainder_slack)


cdef bint has_clear_leader(const Pursuit* s) noexcept nogil:
    """Whether the screen's best atom is the best whatever its rounding errors, and worth a pick."""
    return least_score(&s.screen, s.ranking.atom) > max(
        most_score(&s.screen, s.ranking.second), s.noise_floor * s.noise_floor
    )


cdef void challenge(
    const Round* job, Pursuit* s, const sd_screen* screen, Py_ssize_t place, int32_t atom
) noexcept nogil:
    """Score one atom exactly, and make it the winner if it beats the present one."""
    cdef double correlation, distance = 1, score
    correlate_atoms(job, &atom, 1, s.residual, &correlation)
    correlation = fabs(correlation)
    if screen.remainders != NULL:
        if not may_reach(screen, place, correlation * s.screen_scale, s.winning_score):
            return
        if job.gram != NULL:
            distance = cholesky.distance_from_span(job, s, atom)
        else:
            distance = orthogonal.distance_from_span(job, s, atom)
        if distance == 0:
            screen.remainders[place] = INFINITY
            return
        # Rounding must not favour an atom that is barely independent.
        distance += 4 * job.eps
    score = (correlation * s.screen_scale / distance) ** 2
    if score > s.winning_score:
        s.winner = atom
        s.winning_score = score


cdef void hold_contest(
    const Round* job,
    Pursuit* s,
    const sd_screen* screen,
    const sd_ranking* ranking,
    Py_ssize_t first_atom,
) noexcept nogil:
    """Let each screened atom that might win challenge the winner. The first of equals wins."""
    cdef double bar = max(s.winning_score, least_score(screen, ranking.atom))
    cdef Py_ssize_t place
    if most_score(screen, ranking.best) < bar:
        return
    if most_score(screen, ranking.second) < bar:
        challenge(job, s, screen, ranking.atom, <int32_t>(first_atom + ranking.atom))
        return
    for place in range(min(screen.n_atoms, job.atoms.n_atoms - first_atom)):
        if may_reach(
            screen, place, fabs(screen.correlations[place]) + screen.correlation_slack, bar
        ):
            if job.cancelled[0]:
                return
            challenge(job, s, screen, place, <int32_t>(first_atom + place))
            bar = max(bar, s.winning_score)
