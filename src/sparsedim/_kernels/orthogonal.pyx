"""Least squares on a growing support, by Gram–Schmidt in double precision.

It needs no Gram matrix, and stays accurate for as long as the atoms differ by more than rounding.
"""

from libc.math cimport fabs, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from .primitives cimport cpu, padded, sd_rows
from .state cimport NO_GAIN, RUNNING
from .support cimport is_dependent, load_atom, set_floors, squared_norm


cdef inline sd_rows basis_rows(
    const Round* job, const Pursuit* s, Py_ssize_t first, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t stride = padded(job.atoms.n_features)
    return sd_rows(s.orthogonal.basis + first * stride, stride, job.atoms.n_features, NULL, count)


cdef const double* newest_direction(const Round* job, const Pursuit* s) noexcept nogil:
    return <const double*>basis_rows(job, s, s.count - 1, 1).data


cdef inline double* triangle_row(const Pursuit* s, Py_ssize_t p) noexcept nogil:
    return s.orthogonal.triangle + p * (p + 1) // 2


cdef double remove_span(
    const Round* job, const Pursuit* s, double* vector, double* projections
) noexcept nogil:
    """Move the vector's part in the span to its projections; return the squared norm left."""
    cdef sd_rows basis = basis_rows(job, s, 0, s.count)
    cdef Py_ssize_t p
    cpu.f64.correlate(&basis, vector, job.correction)
    cpu.f64.subtract(&basis, job.correction, vector)
    for p in range(s.count):
        projections[p] += job.correction[p]
    return squared_norm(vector, basis.length)


cdef void back_substitute(const Pursuit* s, const double* projections, double* out) noexcept nogil:
    """out = L⁻ᵀ projections"""
    cdef sd_rows row
    cdef double coefficient
    cdef Py_ssize_t p
    memcpy(out, projections, s.count * sizeof(double))
    for p in range(s.count - 1, -1, -1):
        row = sd_rows(triangle_row(s, p), 0, p, NULL, 1)
        coefficient = out[p] / triangle_row(s, p)[p]
        out[p] = coefficient
        cpu.f64.subtract(&row, &coefficient, out)


cdef double distance_from_span(const Round* job, Pursuit* s, Py_ssize_t atom) noexcept nogil:
    """How far an atom lies from the support's span; 0 if rounding explains that.

    Leaves its projections in job.weights, and the rest of it in job.direction.
    """
    cdef double left
    load_atom(job, atom, job.direction)
    memset(job.weights, 0, s.count * sizeof(double))
    left = remove_span(job, s, job.direction, job.weights)
    if left < 0.5:  # After cancellation a second sweep is needed, and is enough.
        left = remove_span(job, s, job.direction, job.weights)
    if left < 0.01:
        back_substitute(s, job.weights, job.correction)
        if is_dependent(job, sqrt(left), job.correction, s.count):
            return 0
    return sqrt(left)


cdef Stop append(const Round* job, Pursuit* s, Py_ssize_t atom) noexcept nogil:
    """Add an atom, and bring the residual and coefficients up to date."""
    cdef sd_rows newest = basis_rows(job, s, s.count, 1)
    cdef double pivot = distance_from_span(job, s, atom), step
    if pivot == 0:
        return NO_GAIN
    cpu.f64.to_double(job.direction, newest.length, 1 / pivot, <double*>newest.data)
    cpu.f64.correlate(&newest, s.residual, &step)
    if fabs(step) <= s.least_gain:
        return NO_GAIN

    memcpy(triangle_row(s, s.count), job.weights, s.count * sizeof(double))
    triangle_row(s, s.count)[s.count] = pivot
    s.orthogonal.projections[s.count] = step
    s.support[s.count] = <int32_t>atom
    s.count += 1

    cpu.f64.subtract(&newest, &step, s.residual)
    s.energy = squared_norm(s.residual, newest.length)
    if 16 * sqrt(s.energy) < s.base:
        # Earlier rounding lies partly in the span, and has grown large beside the residual.
        s.energy = remove_span(job, s, s.residual, s.orthogonal.projections)
        s.base = sqrt(s.energy)
    back_substitute(s, s.orthogonal.projections, s.coefficients)
    set_floors(job, s, sqrt(squared_norm(s.coefficients, s.count)))
    return RUNNING
