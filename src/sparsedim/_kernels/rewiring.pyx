"""Random wirings. Cell i has inputs[starts[i]:starts[i + 1]]; there is one uniform a synapse."""

from libc.stdint cimport int32_t, int64_t

import numpy as np


cdef inline void draw_to_front(
    int32_t* pool, Py_ssize_t size, Py_ssize_t place, double uniform
) noexcept nogil:
    """A step of the Fisher–Yates shuffle."""
    cdef Py_ssize_t chosen = min(place + <Py_ssize_t>(uniform * (size - place)), size - 1)
    pool[place], pool[chosen] = pool[chosen], pool[place]


def draw_inputs(Py_ssize_t n_inputs, const int64_t[::1] starts, const double[::1] uniforms):
    """Distinct inputs for each cell, uniformly chosen and in random order."""
    cdef int32_t[::1] pool = np.arange(n_inputs, dtype=np.int32)
    cdef int32_t[::1] inputs = np.empty(len(uniforms), np.int32)
    cdef Py_ssize_t cell, synapse
    with nogil:
        for cell in range(starts.shape[0] - 1):
            for synapse in range(starts[cell], starts[cell + 1]):
                draw_to_front(&pool[0], n_inputs, synapse - starts[cell], uniforms[synapse])
                inputs[synapse] = pool[synapse - starts[cell]]
    return inputs.base


def trade_inputs(
    Py_ssize_t n_inputs,
    const int64_t[::1] starts,
    int32_t[::1] inputs,
    const int64_t[::1] order,
    const double[::1] uniforms,
):
    """A round of Curveball trades: neighbours in `order` deal out anew the inputs that only one
    of them has. That keeps both degrees, and leaves the uniform distribution unchanged."""
    cdef unsigned char[::1] owners = np.zeros(n_inputs, np.uint8)
    cdef int32_t[::1] pool = np.empty(n_inputs, np.int32)
    cdef int64_t[::1] slots = np.empty(n_inputs, np.int64)
    cdef Py_ssize_t couple, member, synapse, size, place
    with nogil:
        for couple in range(order.shape[0] // 2):
            size = 0
            for member in range(2 * couple, 2 * couple + 2):
                for synapse in range(starts[order[member]], starts[order[member] + 1]):
                    owners[inputs[synapse]] += 1
            for member in range(2 * couple, 2 * couple + 2):
                for synapse in range(starts[order[member]], starts[order[member] + 1]):
                    if owners[inputs[synapse]] == 1:
                        slots[size], pool[size] = synapse, inputs[synapse]
                        size += 1
                    owners[inputs[synapse]] = 0
            for place in range(size):
                draw_to_front(&pool[0], size, place, uniforms[slots[place]])
                inputs[slots[place]] = pool[place]
