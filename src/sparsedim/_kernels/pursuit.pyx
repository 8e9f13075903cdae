"""The pursuit loop: screen the atoms, pick one, fit, and test the stopping rules."""

from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport int32_t

from . cimport cholesky, orthogonal
from .codes cimport store_code, stored_error
from .gram cimport gram_stride
from .selection cimport has_clear_leader, hold_contest, open_contest
from .sources cimport refresh_if_stale, screen_by_gram, screen_by_residuals, set_slack
from .state cimport (
    EXACT_FIT,
    MATCHING_PURSUIT,
    MAX_ERROR,
    MAX_ITER,
    N_NONZERO,
    NO_GAIN,
    ORMP,
    PENDING,
    PENDING_OMP,
    REL_ERROR,
    RUNNING,
    Pursuit,
    Stop,
)
from .status cimport CANCELLED, CODE_OUT_OF_RANGE, OK
from .support cimport correlate_atoms, load_signal, set_floors, squared_norm, subtract_atoms

# Up to this ‖G⁻¹‖, a single-precision factor gives single-precision results without refinement.
cdef double BENIGN_GROWTH = 16


cdef Outcome pursue(
    const Round* job, Chunk* chunk, Py_ssize_t first, Py_ssize_t end
) noexcept nogil:
    """Code the pending signals among these rows.

    Several advance in step, which lets them share a product or hide each other's latency.
    """
    cdef Py_ssize_t n_live = 0, row = first, slot
    cdef Pursuit* s
    cdef Stop stop
    while True:
        while n_live < job.n_slots and row < end:
            if chunk.stops[row] >= PENDING:
                s = job.slots[n_live]
                start(job, chunk, s, row, row - first)
                stop = test_rules(job, chunk, s)
                if stop == RUNNING:
                    n_live += 1
                elif not finish(job, chunk, s, stop):
                    return Outcome(CODE_OUT_OF_RANGE, row)
            row += 1
        if n_live == 0:
            return Outcome(OK, 0)

        if job.gram == NULL:
            screen_by_residuals(job, n_live)
        else:
            for slot in range(n_live):
                screen_by_gram(job, job.slots[slot])

        for slot in range(n_live - 1, -1, -1):
            if job.cancelled[0]:
                return Outcome(CANCELLED, 0)
            s = job.slots[slot]
            stop = advance(job, chunk, s)
            if stop != RUNNING:
                if not finish(job, chunk, s, stop):
                    return Outcome(CODE_OUT_OF_RANGE, s.row)
                n_live -= 1
                job.slots[slot], job.slots[n_live] = job.slots[n_live], s


cdef inline void start(
    const Round* job, const Chunk* chunk, Pursuit* s, Py_ssize_t row, Py_ssize_t place_in_block
) noexcept nogil:
    cdef Py_ssize_t atom
    s.row = row
    s.size = chunk.magnitudes[row]
    s.count = s.steps = 0
    s.base = s.size.norm
    s.measured_energy = s.energy = s.base * s.base
    s.distance = 0
    s.exact = not uses_cholesky(job)
    if s.exact:
        load_signal(&chunk.signals, s, s.residual)
    set_floors(job, s, 0)
    set_target(chunk, s)

    s.screen.remainders = s.remainders if chunk.stops[row] == PENDING else NULL
    if s.remainders != NULL:
        for atom in range(job.atoms.n_padded):
            s.remainders[atom] = 1
    if job.gram != NULL:
        s.screen.correlations = job.products + place_in_block * gram_stride(job.atoms)
        s.screen_scale = 1
        s.forecast.end = 0
        s.cholesky.growth = 2
        if uses_cholesky(job):
            cholesky.start(s)
        set_slack(job, s)


cdef inline void set_target(const Chunk* chunk, Pursuit* s) noexcept nogil:
    """The looser error rule is the first to be met."""
    cdef double relative
    s.target = -1
    if chunk.max_error.values != NULL:
        s.target = chunk.max_error.values[s.row * chunk.max_error.step] * s.size.scale
        s.target_rule = MAX_ERROR
    if chunk.rel_error.values != NULL:
        relative = min(chunk.rel_error.values[s.row * chunk.rel_error.step], 1) * s.size.norm
        if relative > s.target:
            s.target = relative
            s.target_rule = REL_ERROR


cdef inline bint uses_cholesky(const Round* job) noexcept nogil:
    return job.gram != NULL and job.request.method != MATCHING_PURSUIT


cdef inline Stop advance(const Round* job, const Chunk* chunk, Pursuit* s) noexcept nogil:
    cdef Stop stop = RUNNING if job.gram == NULL else pick_from_screen(job, chunk, s)
    if stop != RUNNING:
        return stop
    if s.winner < 0:
        return NO_GAIN

    if job.request.method == MATCHING_PURSUIT:
        stop = step_along(job, s, <int32_t>s.winner)
    elif job.gram != NULL:
        stop = cholesky.append(job, s, s.winner)
    else:
        stop = orthogonal.append(job, s, s.winner)
    if stop != RUNNING:
        return stop

    s.steps += 1
    if job.gram != NULL:
        set_slack(job, s)
    if s.remainders != NULL:
        s.remainders[s.winner] = INFINITY
        if s.count == job.atoms.n_features - 1:
            # Any independent atom now completes the fit. The most correlated is the most stable.
            s.screen.remainders = NULL
    return test_rules(job, chunk, s)


cdef inline Stop pick_from_screen(const Round* job, const Chunk* chunk, Pursuit* s) noexcept nogil:
    if has_clear_leader(s):
        s.winner = s.ranking.atom
        return RUNNING
    if not s.exact and not cholesky.settle(job, &chunk.signals, s, True):
        return PENDING
    refresh_if_stale(job, s)
    open_contest(s)
    hold_contest(job, s, &s.screen, &s.ranking, 0)
    if uses_cholesky(job) and s.winning_score <= s.noise_floor * s.noise_floor:
        return PENDING  # Only Gram–Schmidt can tell whether such a small correlation is a gain.
    return RUNNING


cdef inline Stop step_along(const Round* job, Pursuit* s, int32_t atom) noexcept nogil:
    """Matching pursuit's fit: z[atom] += c and residual −= c·atom, with no other atom refitted."""
    cdef Py_ssize_t place = s.count, p
    cdef double step
    correlate_atoms(job, &atom, 1, s.residual, &step)
    if fabs(step) <= s.least_gain:
        return NO_GAIN
    for p in range(s.count):
        if s.support[p] == atom:
            place = p
    if place == s.count:
        s.support[place] = atom
        s.coefficients[place] = 0
        s.count += 1
    s.coefficients[place] += step
    subtract_atoms(job, &atom, 1, &step, s.residual)
    s.distance += fabs(step)
    s.update.step = <float>step
    s.energy -= step * step
    if 8 * s.energy < s.measured_energy:  # The subtractions have begun to cancel.
        s.measured_energy = s.energy = squared_norm(s.residual, job.atoms.n_features)
        set_floors(job, s, 0)
    return RUNNING


cdef inline Stop test_rules(const Round* job, const Chunk* chunk, Pursuit* s) noexcept nogil:
    """The first rule that is met. An estimated energy decides only where its slack allows."""
    cdef bint full = s.count == job.request.n_nonzero
    cdef double bar = s.target if full else max(s.target, s.noise_floor)
    cdef double error
    if s.steps == 0:
        if s.size.norm <= s.target:
            return s.target_rule
        return N_NONZERO if full else EXACT_FIT if s.size.norm == 0 else RUNNING

    if not s.exact and bar >= 0 and s.energy - s.energy_slack <= bar * bar:
        if s.target >= 0 and fabs(s.energy) + s.energy_slack + s.noise_floor**2 <= s.target**2:
            return s.target_rule
        if not cholesky.settle(job, &chunk.signals, s, True):
            return PENDING
    if s.exact and s.energy <= 2 * bar * bar:
        error = sqrt(s.energy)
        if error <= s.target and (
            error + 4 * s.noise_floor <= s.target and job.request.method != MATCHING_PURSUIT
            or stored_error(job, chunk, s) <= s.target
        ):
            return s.target_rule
        if error <= s.noise_floor and not full:
            return EXACT_FIT

    if full:
        return N_NONZERO
    if job.request.method == MATCHING_PURSUIT:
        return MAX_ITER if s.steps == job.request.max_iter else RUNNING
    if s.count == min(job.atoms.n_atoms, job.atoms.n_features):
        return NO_GAIN
    return PENDING if s.count == job.capacity else RUNNING


cdef inline bint finish(const Round* job, Chunk* chunk, Pursuit* s, Stop stop) noexcept nogil:
    """Store the code, unless the signal is left to the next round. False if it is out of range."""
    if stop != PENDING and not s.exact and s.count > 0:
        if job.request.single and s.cholesky.growth <= BENIGN_GROWTH:
            cholesky.estimate_coefficients(s)
        elif not cholesky.settle(job, &chunk.signals, s, False):
            stop = PENDING
    if stop == PENDING:
        return True
    if stop in (EXACT_FIT, NO_GAIN) and chunk.stops[s.row] == PENDING and was_cancelled_out(job, s):
        chunk.stops[s.row] = PENDING_OMP
        return True
    chunk.stops[s.row] = stop
    return store_code(job, chunk, s)


cdef inline bint was_cancelled_out(const Round* job, const Pursuit* s) noexcept nogil:
    """Whether ORMP stopped only because its coefficients are too large for their precision.

    It favours nearly dependent atoms, whose coefficients cancel. OMP's picks then get further.
    """
    cdef double plain_floor = job.eps * (3 + sqrt(s.count) / 2) * s.size.norm
    return (
        job.request.method == ORMP
        and s.noise_floor > 4 * plain_floor
        and sqrt(s.energy) < 16 * s.noise_floor
    )
