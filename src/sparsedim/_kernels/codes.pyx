"""From a pursuit's coefficients to the code that the caller gets."""

from libc.float cimport DBL_MAX, DBL_MIN, FLT_MAX, FLT_MIN
from libc.math cimport fabs, sqrt
from libc.stdint cimport int32_t

from .matrix cimport ops_for
from .primitives cimport cpu, sd_rows
from .support cimport load_signal, some_atoms, squared_norm


cdef bint underflow_is_harmless(const Round* job, const Pursuit* s, Py_ssize_t p) noexcept nogil:
    """Whether a subnormal coefficient loses only rounding noise, or belongs to a signal so small
    that any arithmetic would lose digits."""
    cdef double smallest = (FLT_MIN if job.request.single else DBL_MIN) * s.size.scale
    return smallest <= job.atoms.inverse_norms[s.support[p]] or smallest > job.eps


cdef bint round_code(const Round* job, const Pursuit* s) noexcept nogil:
    """Fill job.rounded with the coefficients in the caller's units and precision.

    Those that are rounding noise become 0: an exact fit leaves one on each wrong early pick.
    False if the dtype cannot hold the code.
    """
    cdef double largest = FLT_MAX if job.request.single else DBL_MAX
    cdef double smallest = FLT_MIN if job.request.single else DBL_MIN
    cdef double spare = s.noise_floor * s.noise_floor, unscale = 1 / s.size.scale, z, value
    cdef Py_ssize_t p
    for p in range(s.count):
        z = s.coefficients[p]
        if z * z <= spare:
            spare -= z * z
            job.rounded[p] = 0
            continue
        value = z * job.atoms.inverse_norms[s.support[p]] * unscale
        if fabs(value) > largest or fabs(value) < smallest and not underflow_is_harmless(job, s, p):
            return False
        job.rounded[p] = <float>value if job.request.single else value
    return True


cdef double rounded_error(const Round* job, const Chunk* chunk, const Pursuit* s) noexcept nogil:
    cdef sd_rows rows = some_atoms(job, s.support, s.count)
    cdef Py_ssize_t p
    for p in range(s.count):
        job.scaled[p] = job.rounded[p] * s.size.scale
    load_signal(&chunk.signals, s, job.direction)
    ops_for(&job.atoms.given).subtract(&rows, job.scaled, job.direction)
    return sqrt(squared_norm(job.direction, job.atoms.n_features))


cdef double stored_error(const Round* job, const Chunk* chunk, const Pursuit* s) noexcept nogil:
    """The error that the code will have once stored. One that cannot be is left to store_code."""
    return rounded_error(job, chunk, s) if round_code(job, s) else 0


cdef bint store_code(const Round* job, Chunk* chunk, const Pursuit* s) noexcept nogil:
    """Add the code to the chunk, sorted and without zeros. False if the dtype cannot hold it."""
    cdef int32_t* indices = chunk.indices + chunk.n_entries
    cdef double* values = chunk.values + chunk.n_entries
    cdef Py_ssize_t p, kept = 0
    if not round_code(job, s):
        return False
    if job.request.wants_errors:
        chunk.errors[s.row] = rounded_error(job, chunk, s) / s.size.scale

    for p in range(s.count):
        s.support[kept] = s.support[p]
        job.rounded[kept] = job.rounded[p]
        kept += job.rounded[p] != 0
    cpu.screen.find_places(s.support, kept, job.places)
    for p in range(kept):
        indices[job.places[p]] = s.support[p]
        values[job.places[p]] = job.rounded[p]
    chunk.starts[s.row] = chunk.n_entries
    chunk.counts[s.row] = <int32_t>kept
    chunk.n_entries += kept
    return True


cdef void gather_codes(
    const Chunk* chunk, bint single, int* indices, void* values
) noexcept nogil:
    """Write the chunk's entries out in the order of its rows."""
    cdef Py_ssize_t row, entry, written = 0
    for row in range(chunk.signals.n_rows):
        for entry in range(chunk.starts[row], chunk.starts[row] + chunk.counts[row]):
            indices[written] = chunk.indices[entry]
            if single:
                (<float*>values)[written] = <float>chunk.values[entry]
            else:
                (<double*>values)[written] = chunk.values[entry]
            written += 1
