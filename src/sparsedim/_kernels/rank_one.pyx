"""K-SVD's atom update: the best rank-one fit g·d to what an atom's users need it to explain.

That is E, their residuals with the atom's part put back. Alternating least squares,
d ∝ Eᵀg and g = E·d, is the power iteration. Clipping either factor at 0, or dividing by sums over
the known entries, is still an exact minimisation, so no step raises the error.
"""

cimport numpy as cnp
from libc.math cimport sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from .matrix cimport Matrix, aligned, as_matrix, new_memory, ops_for, row_of
from .primitives cimport cpu, padded, sd_rows
from .sparse_rows cimport SparseRows, entries_of
from .status cimport Cancel

cnp.import_array()

cdef Py_ssize_t BLOCK_ENTRIES = 4096  # Both uses of a block of users find it in the L1 cache.


cdef struct Fit:
    Matrix residuals
    const char* known  # 0 or 1, laid out as the residuals; or NULL
    bint positive_codes, positive_atom
    const int32_t* users
    Py_ssize_t n_users
    double* atom
    double* squares  # of the atom's entries
    double* pull  # Eᵀg
    double* weight  # Σ g², over each feature's known entries
    double* scratch


cdef inline sd_rows users_rows(const Fit* fit, const char* data, Py_ssize_t first) noexcept nogil:
    cdef Py_ssize_t d = fit.residuals.length
    cdef Py_ssize_t count = min(max(BLOCK_ENTRIES // d, 4), fit.n_users - first)
    return sd_rows(data, d, d, fit.users + first, count)


cdef void fit_codes(const Fit* fit, Py_ssize_t first, double* g) noexcept nogil:
    """g = E·d for a block of users."""
    cdef sd_rows rows = users_rows(fit, fit.residuals.data, first)
    cdef Py_ssize_t p
    ops_for(&fit.residuals).correlate(&rows, fit.atom, g)
    if fit.known != NULL:
        rows.data = fit.known
        ops_for(&fit.residuals).correlate(&rows, fit.squares, fit.scratch)
        for p in range(rows.count):
            g[p] = g[p] / fit.scratch[p] if fit.scratch[p] > 1e-12 else 0
    for p in range(rows.count if fit.positive_codes else 0):
        g[p] = max(g[p], 0)


cdef void add_pull(const Fit* fit, Py_ssize_t first, const double* g) noexcept nogil:
    cdef sd_rows rows = users_rows(fit, fit.residuals.data, first)
    cdef Py_ssize_t p
    for p in range(rows.count):
        fit.scratch[p] = -g[p]
    ops_for(&fit.residuals).subtract(&rows, fit.scratch, fit.pull)
    if fit.known != NULL:
        rows.data = fit.known
        for p in range(rows.count):
            fit.scratch[p] *= g[p]
        ops_for(&fit.residuals).subtract(&rows, fit.scratch, fit.weight)


cdef void add_part(const Fit* fit, Py_ssize_t first, const double* g, double sign) noexcept nogil:
    cdef sd_rows rows = users_rows(fit, fit.residuals.data, first)
    ops_for(&fit.residuals).add_outer(&rows, fit.known, g, sign, fit.atom)


cdef double move_atom(const Fit* fit) noexcept nogil:
    """Make the pull the atom, and clear it. Returns the squared distance moved."""
    cdef Py_ssize_t d = fit.residuals.length, i
    cdef double moved = 0, entry
    for i in range(d if fit.known != NULL else 0):
        fit.pull[i] = fit.pull[i] / fit.weight[i] if fit.weight[i] > 0 else fit.atom[i]
    for i in range(d if fit.positive_atom else 0):
        fit.pull[i] = max(fit.pull[i], 0)
    cdef double norm = sqrt(cpu.f64.sum_squares(fit.pull, d))
    for i in range(d):
        entry = fit.pull[i] / norm if norm > 0 else fit.atom[i]
        moved += (entry - fit.atom[i]) ** 2
        fit.atom[i], fit.squares[i] = entry, entry * entry
    memset(fit.pull, 0, d * sizeof(double))
    memset(fit.weight, 0, d * sizeof(double))
    return moved


cdef void iterate(const Fit* fit, double* g, int n_steps, double tolerance) noexcept nogil:
    cdef Py_ssize_t first, step = users_rows(fit, NULL, 0).count
    for _ in range(n_steps):
        first = 0
        while first < fit.n_users:
            fit_codes(fit, first, g + first)
            add_pull(fit, first, g + first)
            first += step
        if move_atom(fit) <= tolerance**2:
            return


cdef void refit_atom(const Fit* fit, double* g, int n_steps, double tolerance) noexcept nogil:
    cdef Py_ssize_t first = 0, step = users_rows(fit, NULL, 0).count
    while first < fit.n_users:
        add_part(fit, first, g + first, 1)
        add_pull(fit, first, g + first)
        first += step
    move_atom(fit)
    iterate(fit, g, n_steps - 1, tolerance)
    while first > 0:
        first -= step
        fit_codes(fit, first, g + first)
        add_part(fit, first, g + first, -1)


cdef class RankOneFits:
    """Residuals, a mask of their dtype or None, and each atom's users as the codes' columns."""

    cdef Fit fit
    cdef SparseRows users
    cdef object held

    def __cinit__(
        self, cnp.ndarray residuals not None, cnp.ndarray known, SparseRows users not None
    ):
        self.fit.residuals = as_matrix(residuals)
        cdef Py_ssize_t length = padded(self.fit.residuals.length)
        cdef cnp.ndarray memory = new_memory((4 * length + BLOCK_ENTRIES) * sizeof(double))
        memory.fill(0)
        self.users, self.held = users, (residuals, known, memory)
        if known is not None:
            self.fit.known = as_matrix(known).data
        self.fit.atom = <double*>aligned(cnp.PyArray_DATA(memory))
        self.fit.squares, self.fit.pull = self.fit.atom + length, self.fit.atom + 2 * length
        self.fit.weight, self.fit.scratch = self.fit.atom + 3 * length, self.fit.atom + 4 * length

    cdef double* open_atom(self, const Matrix* atoms, Py_ssize_t atom) noexcept nogil:
        cdef Py_ssize_t start = self.users.rows.starts[atom]
        self.fit.users = self.users.rows.indices + start
        self.fit.n_users = entries_of(&self.users.rows, atom)
        ops_for(atoms).to_double(row_of(atoms, atom), atoms.length, 1, self.fit.atom)
        return self.users.rows.values + start

    cdef void store_atom(self, const Matrix* atoms, Py_ssize_t atom) noexcept nogil:
        if atoms.single:
            cpu.f64.to_float(self.fit.atom, atoms.length, 1, <float*>row_of(atoms, atom))
        else:
            memcpy(<double*>row_of(atoms, atom), self.fit.atom, atoms.length * sizeof(double))

    def refit(
        self,
        cnp.ndarray unit_atoms not None,
        int n_steps,
        bint positive_codes,
        bint positive_atoms,
        Cancel cancel not None,
    ):
        """Update each atom in turn, with its coefficients and the residuals."""
        cdef Matrix atoms = as_matrix(unit_atoms)
        cdef Py_ssize_t atom
        cdef double* g
        self.fit.positive_codes, self.fit.positive_atom = positive_codes, positive_atoms
        with nogil:
            for atom in range(atoms.n_rows):
                g = self.open_atom(&atoms, atom)
                if self.fit.n_users > 0 and not cancel.requested:
                    refit_atom(&self.fit, g, n_steps, 1e-4 if atoms.single else 1e-7)
                    self.store_atom(&atoms, atom)

    def find_leftovers(self, cnp.ndarray directions not None, int n_steps, Cancel cancel not None):
        """Turn each atom's row of `directions` towards the leading one of its users' residuals.

        The users' coefficients become the residuals' components along it.
        """
        cdef Matrix rows = as_matrix(directions)
        cdef Py_ssize_t atom
        cdef double* g
        self.fit.positive_codes = self.fit.positive_atom = False
        with nogil:
            for atom in range(rows.n_rows):
                g = self.open_atom(&rows, atom)
                if not cancel.requested:
                    iterate(&self.fit, g, n_steps, 1e-2)
                    self.store_atom(&rows, atom)
