"""Sums over a distribution of degrees: its input moments, and a short one that stands for it."""

from libc.math cimport M_PI, cos, llround
from libc.string cimport memset

import numpy as np

from .cells cimport (
    BALANCED,
    FIXED,
    PER_CELL,
    Inhibition,
    excess_of,
    is_active,
    make_cell,
    response_dimension,
)

cdef enum:
    PANEL_NODES = 16


cdef Mean find_mean(const int64_t* degrees, const double* weights, Py_ssize_t count) noexcept nogil:
    cdef long double total = 0, rough = 0, remainder = 0
    cdef Py_ssize_t i
    for i in range(count):
        total += weights[i]
        rough += degrees[i] * weights[i]
    cdef int64_t whole = llround(<double>(rough / total))
    for i in range(count):
        remainder += (degrees[i] - whole) * weights[i]
    return Mean(whole, <double>(remainder / total))


cdef Moments find_moments(
    int64_t n_inputs,
    const int64_t* degrees,
    const double* excesses,
    const double* weights,
    Py_ssize_t count,
) noexcept nogil:
    """From q = E[K(N − K)]/N and r = E[e²]/N, each a sum of non-negative terms."""
    cdef double q = 0, r = 0, square = 0
    cdef Py_ssize_t i
    for i in range(count):
        q += weights[i] * (degrees[i] * (n_inputs - degrees[i]))
        r += weights[i] * excesses[i] ** 2
        square += weights[i] * make_cell(n_inputs, degrees[i], excesses[i]).variance ** 2
    q, r = q / n_inputs, r / n_inputs
    return Moments(q + r, square, q * q / max(n_inputs - 1, 1) + r * r)


cdef Py_ssize_t condense_into(
    int64_t n_inputs,
    const int64_t* degrees,
    const double* weights,
    Py_ssize_t count,
    double threshold,
    int64_t* nodes,
    double* masses,
) noexcept nogil:
    """Fewer degrees, with signed weights, over which any function as smooth as F sums the same.

    F is smooth in K away from 0 and N, so a panel's mass can move onto its Chebyshev nodes.
    """
    cdef Py_ssize_t first = 0, used = 0, end, i
    cdef int64_t last
    memset(masses, 0, count * sizeof(double))
    while first < count:
        last = degrees[first] + panel_width(n_inputs, degrees[first], threshold)
        end = first + 1
        while end < count and degrees[end] <= last:
            end += 1
        if end - first > PANEL_NODES:
            move_onto_nodes(
                &degrees[first], &weights[first], end - first, &nodes[used], &masses[used]
            )
            used += PANEL_NODES
        else:
            for i in range(first, end):
                nodes[used], masses[used] = degrees[i], weights[i]
                used += 1
        first = end
    return used


cdef int64_t panel_width(int64_t n_inputs, int64_t degree, double threshold) noexcept nogil:
    """At most the panel's distance from either end. Sparse codes vary like exp(θ²ρ): narrower."""
    cdef double narrowing = 1 + threshold**2 / 16
    cdef int64_t margin = <int64_t>(30 + threshold**2)
    if min(degree, n_inputs - degree) < margin:
        return 0
    return <int64_t>min(
        degree / narrowing,
        (n_inputs - degree) / (1 + narrowing),
        n_inputs / (1 + threshold**2),
        n_inputs - margin - degree,
    )


cdef void move_onto_nodes(
    const int64_t* degrees, const double* weights, Py_ssize_t count, int64_t* nodes, double* masses
) noexcept nogil:
    """Share each degree's weight among the nodes, as Lagrange interpolation would."""
    cdef int64_t low = degrees[0], span = degrees[count - 1] - low, offset
    cdef double[PANEL_NODES] barycentric, shares
    cdef double total
    cdef Py_ssize_t i, j, k
    for j in range(PANEL_NODES):
        offset = llround(span * (1 - cos(M_PI * j / (PANEL_NODES - 1))) / 2)
        nodes[j] = low + min(max(offset, j), span - (PANEL_NODES - 1 - j))
    for j in range(PANEL_NODES):
        barycentric[j] = 1
        for k in range(PANEL_NODES):
            if k != j:
                barycentric[j] /= nodes[j] - nodes[k]
    k = 0
    for i in range(count):
        while nodes[k] < degrees[i]:
            k += 1
        if nodes[k] == degrees[i]:
            masses[k] += weights[i]
            continue
        total = 0
        for j in range(PANEL_NODES):
            shares[j] = barycentric[j] / (degrees[i] - nodes[j])
            total += shares[j]
        for j in range(PANEL_NODES):
            masses[j] += weights[i] * shares[j] / total


def split_mean(const int64_t[::1] degrees, const double[::1] weights):
    cdef Mean mean = find_mean(&degrees[0], &weights[0], len(degrees))
    return mean.whole, mean.remainder


def excesses_of(const int64_t[::1] degrees, int64_t n_inputs, inhibition, mean):
    """K − Nα: the sum of a cell's weights."""
    cdef Inhibition given = Inhibition(BALANCED, 0, Mean(mean[0], mean[1]))
    cdef double[::1] excesses = np.empty(len(degrees))
    cdef Py_ssize_t i
    if inhibition == "per_cell":
        given.spread = PER_CELL
    elif inhibition != "balanced":
        given.spread, given.fixed = FIXED, inhibition
    for i in range(len(degrees)):
        excesses[i] = excess_of(degrees[i], n_inputs, given)
    return excesses.base


def are_active(
    const int64_t[::1] degrees, const double[::1] excesses, int64_t n_inputs, str unconnected
):
    cdef bint threshold_unconnected = unconnected == "threshold"
    cdef unsigned char[::1] active = np.empty(len(degrees), np.uint8)
    cdef Py_ssize_t i
    for i in range(len(degrees)):
        active[i] = is_active(degrees[i], excesses[i], n_inputs, threshold_unconnected)
    return active.base.view(bool)


def input_moments(
    int64_t n_inputs,
    const int64_t[::1] degrees,
    const double[::1] excesses,
    const double[::1] weights,
):
    cdef Moments found = find_moments(
        n_inputs, &degrees[0], &excesses[0], &weights[0], len(degrees)
    )
    return found.s_ii, found.s_ii_sq, found.s_ij_sq


def condense(
    int64_t n_inputs, const int64_t[::1] degrees, const double[::1] weights, double threshold
):
    cdef int64_t[::1] nodes = np.empty(len(degrees), np.int64)
    cdef double[::1] masses = np.empty(len(degrees))
    cdef Py_ssize_t used = condense_into(
        n_inputs, &degrees[0], &weights[0], len(degrees), threshold, &nodes[0], &masses[0]
    )
    return nodes.base[:used], masses.base[:used]


def dimension_of_responses(double n_cells, double share, double mean):
    return response_dimension(n_cells, share, mean)
