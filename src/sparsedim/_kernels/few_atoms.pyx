"""A shortcut for the lasso on a handful of well separated atoms, as in stain separation.

The inverse Gram matrix of every support fits in a small table. So a guess at the signs costs one
small product, and what it violates gives the next guess. A guess that violates nothing is optimal.
Signals for which none is found stay pending, for the homotopy.
"""

from libc.math cimport copysign, fabs
from libc.stdint cimport int32_t
from libc.string cimport memset

from .codes cimport store_code
from .state cimport OPTIMAL, Pursuit
from .support cimport correlate_atoms, load_signal, load_unit_atom

cdef double WORST_GROWTH = 1000
cdef int32_t[FEW] ALL_ATOMS = [0, 1, 2, 3]


cdef struct Table:
    # Entries for atoms that are absent, or outside a support, are 0. A support is a set of bits.
    double[FEW][FEW] gram
    double[1 << FEW][FEW][FEW] inverses


cdef bint fill_table(const Round* job, Table* table) noexcept nogil:
    """Each inverse borders that of the support without its last atom. False if one is poor."""
    cdef Py_ssize_t n = job.atoms.n_atoms, atom, smaller, support, i, j
    cdef double[FEW] border
    cdef double pivot
    memset(table, 0, sizeof(Table))
    for atom in range(n):
        load_unit_atom(job, atom, job.direction)
        correlate_atoms(job, ALL_ATOMS, n, job.direction, table.gram[atom])
        table.gram[atom][atom] += job.request.ridge * job.atoms.inverse_norms[atom] ** 2
        for smaller in range(1 << atom):
            support, pivot = smaller | 1 << atom, table.gram[atom][atom]
            for i in range(FEW):
                border[i] = -1 if i == atom else 0
                for j in range(atom):
                    border[i] += table.inverses[smaller][i][j] * table.gram[atom][j]
            for i in range(atom):
                pivot -= border[i] * table.gram[atom][i]
            if not 1 / WORST_GROWTH < pivot < 1e100:
                return False
            for i in range(FEW):
                for j in range(FEW):
                    table.inverses[support][i][j] = (
                        table.inverses[smaller][i][j] + border[i] * border[j] / pivot
                    )
    return True


cdef inline bint guess(
    const Table* table,
    const double* correlations,
    const double* limits,
    bint positive,
    Py_ssize_t n,
    double* code,
) noexcept nogil:
    """A support and signs are optimal if the code has those signs, and no other atom's
    correlation with the residual passes its limit."""
    cdef double[FEW] signs, shrunk
    cdef double pull
    cdef Py_ssize_t support = 0, guessed, i, j
    for i in range(n):
        signs[i] = 1 if positive else copysign(1, correlations[i])
        support |= (signs[i] * correlations[i] > limits[i]) << i
    for _ in range(2 * FEW):
        guessed = 0
        for i in range(n):
            shrunk[i] = correlations[i] - signs[i] * limits[i]
        for i in range(n):
            code[i] = 0
            for j in range(n):
                code[i] += table.inverses[support][i][j] * shrunk[j]
            guessed |= (signs[i] * code[i] > 0) << i
        if guessed == support:
            for i in range(n if support != (1 << n) - 1 else 0):
                pull = correlations[i]
                for j in range(n):
                    pull -= table.gram[i][j] * code[j]
                if not support >> i & 1 and (pull if positive else fabs(pull)) > limits[i]:
                    guessed |= 1 << i
                    signs[i] = copysign(1, pull)
            if guessed == support:
                return True
        support = guessed
    return False


cdef void code_by_guessing(const Round* job, Chunk* chunk) noexcept nogil:
    """For signals that have been measured, in a round that has been laid out."""
    cdef Py_ssize_t n = job.atoms.n_atoms, row, i
    cdef double[FEW] correlations, limits
    cdef double alpha
    cdef Table table
    cdef Pursuit s = job.slots[0][0]
    if job.capacity < n or not fill_table(job, &table):
        return
    s.gains, s.count = NULL, n
    for row in range(chunk.signals.n_rows):
        s.row, s.size = row, chunk.magnitudes[row]
        s.noise_floor = 2 * job.eps * s.size.norm * (job.request.ridge == 0)
        load_signal(&chunk.signals, &s, s.residual)
        correlate_atoms(job, ALL_ATOMS, n, s.residual, correlations)
        alpha = chunk.alpha.values[row * chunk.alpha.step] * s.size.scale
        for i in range(n):
            limits[i] = min(alpha * job.atoms.inverse_norms[i], 1e100)
            s.support[i] = <int32_t>i
        if guess(&table, correlations, limits, job.request.positive, n, s.coefficients):
            if store_code(job, chunk, &s):
                chunk.stops[row] = OPTIMAL
