"""Coding one chunk of signals, in a workspace that the caller provides."""

from libc.float cimport DBL_EPSILON, FLT_EPSILON
from libc.math cimport sqrt
from libc.string cimport memset

from .few_atoms cimport code_by_guessing, is_worth_guessing
from .homotopy cimport fill_penalties
from .matrix cimport measure
from .pursuit cimport pursue
from .sources cimport correlate_block
from .state cimport HOMOTOPY, PENDING
from .status cimport NOT_FINITE, OK
from .workspace cimport lay_out_chunk, lay_out_gram_round, lay_out_residual_round


cdef Py_ssize_t table_floats(const Request* request, const Atoms* atoms) noexcept nogil:
    """The size of what a call derives from the atoms: their penalties, or their squares."""
    if request.method == HOMOTOPY:
        return atoms.n_padded
    return atoms.n_padded * atoms.n_features // atoms.parts if request.masked else 0


cdef Round describe_job(Request request, const Atoms* atoms, float* table) noexcept nogil:
    cdef Round job
    cdef Py_ssize_t last = atoms.parts - 1, i
    memset(&job, 0, sizeof(Round))
    job.request = request
    job.atoms = atoms
    job.eps = FLT_EPSILON if request.single else DBL_EPSILON
    # Rounding errors add like a random walk. Over d terms with a sum near 1 their standard
    # deviation is about √d/4 half-ulps; the bounds built on this add a further margin.
    job.noise = (4 + sqrt(atoms.n_features) / 2) * FLT_EPSILON / 2
    if request.method == HOMOTOPY:
        job.least_penalty = fill_penalties(atoms, table)
        job.penalties = table
    elif request.masked:
        for i in range(table_floats(&request, atoms)):
            table[i] = atoms.unit[i << last] ** 2 + last * atoms.unit[(i << last) + last] ** 2
        job.squares = table
    return job


cdef Outcome measure_signals(Chunk* chunk, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(first, end):
        if not measure(&chunk.signals, row, &chunk.magnitudes[row]):
            return Outcome(NOT_FINITE, row)
    return Outcome(OK, 0)


cdef bint has_pending(const Chunk* chunk) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(chunk.signals.n_rows):
        if chunk.stops[row] >= PENDING:
            return True
    return False


cdef Outcome run_gram_round(const Round* job, Chunk* chunk) noexcept nogil:
    cdef Outcome outcome = Outcome(OK, 0)
    cdef Py_ssize_t first = 0, end
    while outcome.status == OK and first < chunk.signals.n_rows:
        end = min(first + job.block_rows, chunk.signals.n_rows)
        outcome = measure_signals(chunk, first, end)
        if outcome.status == OK:
            correlate_block(job, chunk, first, end)
            outcome = pursue(job, chunk, first, end)
        first = end
    return outcome


cdef Outcome code_chunk(Round job, const Plan* plan, Chunk* chunk, Arena arena) noexcept nogil:
    """Code by the Gram matrix if the job has one, and what that leaves by the residuals."""
    cdef Py_ssize_t n_rows = chunk.signals.n_rows, least_capacity = 16
    cdef Outcome outcome
    job.most_atoms = plan.capacity
    lay_out_chunk(chunk, plan, job.atoms.parts, &arena)
    memset(chunk.stops, PENDING, n_rows)
    if is_worth_guessing(&job):
        job.gram = NULL
        outcome = measure_signals(chunk, 0, n_rows)
        if outcome.status == OK:
            lay_out_residual_round(&job, plan, plan.capacity, arena)
            code_by_guessing(&job, chunk)
    elif job.gram != NULL:
        lay_out_gram_round(&job, plan, arena)
        outcome = run_gram_round(&job, chunk)
        job.gram = NULL
    else:
        outcome = measure_signals(chunk, 0, n_rows)

    while outcome.status == OK and has_pending(chunk):
        if job.request.joint:
            memset(chunk.stops, PENDING, n_rows)
            chunk.n_entries = 0
        lay_out_residual_round(&job, plan, least_capacity, arena)
        outcome = pursue(&job, chunk, 0, n_rows)
        least_capacity = min(4 * job.capacity, plan.capacity)
    return outcome
