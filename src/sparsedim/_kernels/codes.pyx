"""From a pursuit's coefficients to the code that the caller gets."""

from libc.float cimport DBL_MAX, DBL_MIN, FLT_MAX, FLT_MIN
from libc.math cimport fabs, sqrt
from libc.stdint cimport int32_t

from .primitives cimport cpu
from .support cimport hide, load_signal, squared_norm, subtract_scaled


cdef bint underflow_is_harmless(const Round* job, const Pursuit* s, double factor) noexcept nogil:
    """Whether a subnormal coefficient loses only rounding noise, or belongs to a signal so small
    that any arithmetic would lose digits."""
    cdef double smallest = (FLT_MIN if job.request.single else DBL_MIN) * s.size.scale
    return smallest <= factor or smallest > job.eps


cdef bint round_code(const Round* job, const Pursuit* s) noexcept nogil:
    """Fill job.rounded with the coefficients in the caller's units and precision.

    Those that are rounding noise become 0: an exact fit leaves one on each wrong early pick.
    False if the dtype cannot hold the code.
    """
    cdef double largest = FLT_MAX if job.request.single else DBL_MAX
    cdef double smallest = FLT_MIN if job.request.single else DBL_MIN
    cdef double spare = s.noise_floor * s.noise_floor, unscale = 1 / s.size.scale
    cdef double squared, factor, value
    cdef Py_ssize_t parts = job.atoms.parts, p, i
    for p in range(s.count):
        squared = 0
        for i in range(p * parts, (p + 1) * parts):
            squared += s.coefficients[i] ** 2
        factor = job.atoms.inverse_norms[s.support[p]]
        if s.gains != NULL:
            factor *= s.gains[p]
        if squared <= spare:
            spare -= squared
            factor = 0
        for i in range(p * parts, (p + 1) * parts):
            value = s.coefficients[i] * factor * unscale
            if fabs(value) > largest:
                return False
            if fabs(value) < smallest and factor > 0 and not underflow_is_harmless(job, s, factor):
                return False
            job.rounded[i] = <float>value if job.request.single else value
    return True


cdef double rounded_error(const Round* job, const Chunk* chunk, const Pursuit* s) noexcept nogil:
    cdef Py_ssize_t parts = job.atoms.parts, part, p
    for part in range(parts):
        for p in range(s.count):
            job.scaled[part * s.count + p] = job.rounded[p * parts + part] * s.size.scale
    load_signal(&chunk.signals, s, job.direction)
    subtract_scaled(job, s.support, s.count, job.direction)
    hide(job, s, job.direction)
    return sqrt(squared_norm(job.direction, job.atoms.n_features))


cdef double stored_error(const Round* job, const Chunk* chunk, const Pursuit* s) noexcept nogil:
    """The error that the code will have once stored. One that cannot be is left to store_code."""
    return rounded_error(job, chunk, s) if round_code(job, s) else 0


cdef bint store_code(const Round* job, Chunk* chunk, const Pursuit* s) noexcept nogil:
    """Add the code to the chunk, sorted and without zeros. False if the dtype cannot hold it."""
    cdef int32_t* indices = chunk.indices + chunk.n_entries
    cdef Py_ssize_t parts = job.atoms.parts, last = parts - 1, kept = 0, p
    cdef double* values = chunk.values + chunk.n_entries * parts
    if not round_code(job, s):
        return False
    if job.request.wants_errors:
        chunk.errors[s.row] = rounded_error(job, chunk, s) / s.size.scale

    for p in range(s.count):
        s.support[kept] = s.support[p]
        job.rounded[kept * parts] = job.rounded[p * parts]
        job.rounded[kept * parts + last] = job.rounded[p * parts + last]
        kept += (job.rounded[p * parts] != 0) | (job.rounded[p * parts + last] != 0)
    cpu.screen.find_places(s.support, kept, job.places)
    for p in range(kept):
        indices[job.places[p]] = s.support[p]
        values[job.places[p] * parts] = job.rounded[p * parts]
        values[job.places[p] * parts + last] = job.rounded[p * parts + last]
    chunk.starts[s.row] = chunk.n_entries
    chunk.counts[s.row] = <int32_t>kept
    chunk.n_entries += kept
    return True


cdef void gather_codes(
    const Chunk* chunk, bint single, int* indices, void* values
) noexcept nogil:
    """Write the chunk's entries out in the order of its rows."""
    cdef Py_ssize_t parts = chunk.signals.parts, row, entry, part, written = 0
    cdef double value
    for row in range(chunk.signals.n_rows):
        for entry in range(chunk.starts[row], chunk.starts[row] + chunk.counts[row]):
            indices[written] = chunk.indices[entry]
            for part in range(parts):
                value = chunk.values[entry * parts + part]
                if single:
                    (<float*>values)[written * parts + part] = <float>value
                else:
                    (<double*>values)[written * parts + part] = value
            written += 1
