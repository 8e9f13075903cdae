"""What a pursuit needs of its atoms, from a dictionary that is only a pair of transforms.

The transforms are Python, so these take the GIL. If one raises, the pursuit is cancelled and its
coder raises that error.
"""

cimport numpy as cnp
from libc.math cimport fabs
from libc.string cimport memset

from .primitives cimport cpu, sd_rows

cnp.import_array()


cdef class Callbacks:
    """`source` has `correlate`, `combine`, `measure` and `sharpen`; see coding/matrix_free.py."""

    def __cinit__(self, source):
        self.source = source

    def raise_any_error(self):
        if self.error is not None:
            raise self.error


cdef cnp.ndarray view(const Round* job, const double* data, Py_ssize_t n_doubles):
    cdef cnp.npy_intp size = n_doubles // job.atoms.parts
    cdef int dtype = cnp.NPY_DOUBLE if job.atoms.parts == 1 else cnp.NPY_CDOUBLE
    return cnp.PyArray_SimpleNewFromData(1, &size, dtype, <void*>data)


cdef void call(const Round* job, str method, tuple arguments) noexcept:
    cdef Callbacks callbacks = <Callbacks>job.atoms.callbacks
    try:
        if not callbacks.failed:
            getattr(callbacks.source, method)(*arguments)
    except BaseException as error:
        callbacks.error, callbacks.failed = error, True


cdef void correlate_all(const Round* job, const double* vector, double* out) noexcept with gil:
    """With the atoms as given."""
    cdef Py_ssize_t length = job.atoms.n_atoms * job.atoms.parts
    call(job, "correlate", (view(job, vector, job.atoms.n_features), view(job, out, length)))


cdef void pick_out(
    const Round* job, const double* everything, const int32_t* index, Py_ssize_t count, double* out
) noexcept nogil:
    cdef Py_ssize_t parts = job.atoms.parts, p, i
    for p in range(count):
        for i in range(parts):
            out[p * parts + i] = everything[index[p] * parts + i]
            out[p * parts + i] *= job.atoms.inverse_norms[index[p]]


cdef void correlate_atoms(
    const Round* job, const int32_t* index, Py_ssize_t count, const double* vector, double* out
) noexcept nogil:
    correlate_all(job, vector, job.transformed)
    pick_out(job, job.transformed, index, count, out)


cdef void transform_residual(const Round* job, Pursuit* s) noexcept nogil:
    if s.transformed_at != s.steps:
        correlate_all(job, s.residual, s.transformed)
        s.transformed_at = s.steps


cdef void correlate_residual(
    const Round* job, Pursuit* s, int32_t atom, double* out
) noexcept nogil:
    """All of a step's contenders share one transform."""
    transform_residual(job, s)
    pick_out(job, s.transformed, &atom, 1, out)


cdef void combine(
    const Round* job, const int32_t* index, Py_ssize_t count, const double* weights, double* out
) noexcept with gil:
    """out = Σ weights[p]·atom p. The real weights come first, then any imaginary ones."""
    cdef Py_ssize_t d = job.atoms.n_features, p
    atoms, values = [index[p] for p in range(count)], [weights[p] for p in range(count)]
    if job.atoms.parts == 2:
        values = [complex(weights[p], weights[count + p]) for p in range(count)]
    call(job, "combine", (atoms, values, view(job, out, d)))


cdef void subtract_scaled(
    const Round* job, const int32_t* index, Py_ssize_t count, double* vector
) noexcept nogil:
    cdef sd_rows row = sd_rows(job.turned, 0, job.atoms.n_features, NULL, 1)
    cdef double one = 1
    combine(job, index, count, job.scaled, job.turned)
    cpu.f64.subtract(&row, &one, vector)


cdef void measure_atom(const Round* job, Py_ssize_t atom) noexcept nogil:
    """Make the atom's inverse norm exact."""
    with gil:
        call(job, "measure", (atom,))


cdef void load_unit_atom(const Round* job, Py_ssize_t atom, double* out) noexcept nogil:
    cdef int32_t index = <int32_t>atom
    measure_atom(job, atom)
    cdef double[2] weight = [job.atoms.inverse_norms[atom], 0]
    combine(job, &index, 1, weight, out)


cdef void to_screen(
    const Round* job, const double* everything, double scale, float* out
) noexcept nogil:
    cdef Py_ssize_t shift = job.atoms.parts - 1, length = job.atoms.n_atoms << shift, i
    cdef const double* inverse_norms = job.atoms.inverse_norms
    cdef double value
    for i in range(length):
        value = everything[i] * inverse_norms[i >> shift] * scale
        out[i] = <float>(value * (fabs(value) > 1e-18))  # Products of less would be subnormal.
    memset(out + length, 0, ((job.atoms.n_padded << shift) - length) * sizeof(float))


cdef void screen_vector(const Round* job, const double* vector, float* out) noexcept nogil:
    """Its correlations with all unit atoms."""
    correlate_all(job, vector, job.transformed)
    to_screen(job, job.transformed, 1, out)


cdef void screen_residuals(const Round* job, Py_ssize_t n_live) noexcept nogil:
    """Fill a row of job.products for each signal, once the norms that matter are exact."""
    cdef Py_ssize_t length = job.atoms.n_atoms * job.atoms.parts, slot
    cdef Py_ssize_t stride = job.atoms.n_padded * job.atoms.parts
    cdef Pursuit* s
    for slot in range(n_live):
        transform_residual(job, job.slots[slot])
    with gil:
        rows = [view(job, job.slots[slot].transformed, length) for slot in range(n_live)]
        call(job, "sharpen", (rows, [job.slots[slot].size.scale for slot in range(n_live)]))
    for slot in range(n_live):
        s = job.slots[slot]
        to_screen(job, s.transformed, s.screen_scale, job.products + slot * stride)
