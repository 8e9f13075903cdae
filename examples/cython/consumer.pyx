"""A Cython extension that calls sparsedim without the GIL.

    cython -3 -I "$(python -c 'import sparsedim as s; print(s.__path__[0])')/.." consumer.pyx
    cc -shared -fPIC $(python -m sparsedim --cflags) consumer.c -o consumer.so
"""

from cython cimport boundscheck, floating
from libc.stdint cimport int32_t, int64_t, uint8_t
from sparsedim cimport capi

import numpy as np


cdef int check(capi.sd_status status) except -1 nogil:
    if status != capi.SD_OK:
        with gil:
            raise ValueError(capi.sd_message(status).decode())
    return 0


@boundscheck(False)  # With no signals, the first entries' addresses are never read.
def encode(floating[:, ::1] signals, floating[:, ::1] atoms, int method, **rules):
    """Return the CSR parts of the codes, their errors and stops, and the atoms' coherence."""
    cdef capi.sd_options options = capi.sd_default_options(<capi.sd_method>method)
    if unknown := rules.keys() - dict(options).keys():
        raise TypeError(f"unknown options: {unknown}")
    options = dict(options) | rules
    cdef capi.sd_dtype dtype = capi.SD_FLOAT32 if floating is float else capi.SD_FLOAT64
    cdef Py_ssize_t n_signals = len(signals), n_atoms = len(atoms), n_features = atoms.shape[1]
    cdef int64_t[::1] starts = np.empty(n_signals + 1, np.int64)
    cdef int32_t[::1] indices = np.empty(n_signals * n_atoms, np.int32)
    cdef floating[::1] values = np.empty(n_signals * n_atoms, np.asarray(atoms).dtype)
    cdef double[::1] errors = np.empty(n_signals)
    cdef uint8_t[::1] stops = np.empty(n_signals, np.uint8)
    cdef capi.sd_codes codes
    codes.starts, codes.indices, codes.values = &starts[0], &indices[0], &values[0]
    codes.capacity, codes.errors, codes.stopped_by = len(values), &errors[0], &stops[0]
    cdef capi.sd_dictionary* dictionary = NULL
    cdef capi.sd_coder* coder = NULL
    cdef double coherence
    if signals.shape[1] != n_features:
        raise ValueError("signals and atoms differ in their number of features")

    with nogil:
        check(capi.sd_init())
        try:
            check(capi.sd_dictionary_new(&atoms[0, 0], dtype, n_atoms, n_features, &dictionary))
            check(capi.sd_coherence(dictionary, &coherence))
            check(capi.sd_coder_new(dictionary, &options, max(n_signals, 1), &coder))
            check(capi.sd_code(coder, &signals[0, 0], n_signals, &codes))
        finally:
            capi.sd_coder_free(coder)
            capi.sd_dictionary_free(dictionary)
            capi.sd_finalize()
    end = starts[n_signals]
    parts = values.base[:end], indices.base[:end], starts.base
    return parts, errors.base, stops.base, coherence


def layer(n_inputs, n_cells, int64_t[::1] degrees, double[::1] weights, coding_level, inhibition):
    """Return the input moments and the dimension. `inhibition` is an sd_inhibition and a weight."""
    cdef capi.sd_layer given
    cdef capi.sd_moments moments
    cdef double dimension
    given.n_inputs, given.n_cells, given.coding_level = n_inputs, n_cells, coding_level
    given.n_degrees, given.degrees, given.weights = len(degrees), &degrees[0], &weights[0]
    given.inhibition, given.fixed_inhibition = inhibition
    given.threshold_unconnected = False
    with nogil:
        check(capi.sd_init())
        try:
            check(capi.sd_layer_input_moments(&given, &moments))
            check(capi.sd_layer_dimension(&given, &dimension))
        finally:
            capi.sd_finalize()
    return (moments.s_ii, moments.s_ii_sq, moments.s_ij_sq), dimension
