# Double-precision arithmetic on unit atoms, shared by the ways of fitting a support.

from libc.math cimport sqrt
from libc.stdint cimport int32_t

from .matrix cimport Matrix, ops_for, row_of
from .primitives cimport cpu, sd_rows
from .state cimport Pursuit, Round


cdef inline sd_rows some_atoms(
    const Round* job, const int32_t* index, Py_ssize_t count
) noexcept nogil:
    return sd_rows(job.atoms.given.data, job.atoms.n_features, job.atoms.n_features, index, count)


cdef inline void correlate_atoms(
    const Round* job, const int32_t* index, Py_ssize_t count, const double* vector, double* out
) noexcept nogil:
    cdef sd_rows rows = some_atoms(job, index, count)
    cdef Py_ssize_t p
    ops_for(&job.atoms.given).correlate(&rows, vector, out)
    for p in range(count):
        out[p] *= job.atoms.inverse_norms[index[p]]


cdef inline void subtract_atoms(
    const Round* job, const int32_t* index, Py_ssize_t count, const double* weights, double* vector
) noexcept nogil:
    cdef sd_rows rows = some_atoms(job, index, count)
    cdef Py_ssize_t p
    for p in range(count):
        job.scaled[p] = weights[p] * job.atoms.inverse_norms[index[p]]
    ops_for(&job.atoms.given).subtract(&rows, job.scaled, vector)


cdef inline void load_atom(const Round* job, Py_ssize_t atom, double* out) noexcept nogil:
    cdef const Matrix* given = &job.atoms.given
    ops_for(given).to_double(row_of(given, atom), given.length, job.atoms.inverse_norms[atom], out)


cdef inline void load_signal(const Matrix* signals, const Pursuit* s, double* out) noexcept nogil:
    ops_for(signals).to_double(row_of(signals, s.row), signals.length, s.size.scale, out)


cdef inline double squared_norm(const double* vector, Py_ssize_t length) noexcept nogil:
    return cpu.f64.sum_squares(vector, length)


cdef inline void set_floors(const Round* job, Pursuit* s, double code_norm) noexcept nogil:
    """Forming a signal from k atoms rounds it by about √k ulps, and more if they cancel."""
    s.noise_floor = job.eps * ((2 + sqrt(s.count) / 2) * s.size.norm + code_norm)
    s.least_gain = job.eps * (max(s.size.norm, code_norm) / 4 + 2 * sqrt(s.energy))


cdef inline bint is_dependent(
    const Round* job, double distance, const double* combination, Py_ssize_t count
) noexcept nogil:
    """Whether rounding alone could put an atom this far from that combination of the support."""
    return distance <= 4 * job.eps * (1 + sqrt(squared_norm(combination, count)))
