"""F[K₁, K₂]: the mean of c² over the hypergeometric overlap of two randomly wired cells."""

import numpy as np

from .blas cimport quadratic_form
from .cells cimport Pair, make_cell, make_pair, respond_to_overlap
from .response cimport ResponseCurve
from .tiles cimport triangle_size


cdef double mean_square_response(const Curve* curve, const Pair* pair) noexcept nogil:
    """Probabilities come from their ratios, outward from the mode: lgamma would lose digits."""
    cdef int64_t n = pair.n_inputs, k1 = pair.first.degree, k2 = pair.second.degree
    cdef int64_t mode = (k1 + 1) * (k2 + 1) // (n + 2), free = n - k1 - k2, overlap
    # c² ≤ 1, and a layer's mean is at least a₁²/N.
    cdef double negligible = 1e-15 * curve.slope * curve.slope / n
    cdef double weight = 1, mass = 1, total = respond_to_overlap(curve, pair, mode) ** 2
    for overlap in range(mode + 1, min(k1, k2) + 1):
        weight *= <double>((k1 - overlap + 1) * (k2 - overlap + 1)) / (overlap * (free + overlap))
        if weight <= negligible:
            break
        mass += weight
        total += weight * respond_to_overlap(curve, pair, overlap) ** 2
    weight = 1
    for overlap in range(mode - 1, max(-free, 0) - 1, -1):
        weight *= <double>((overlap + 1) * (free + overlap + 1)) / ((k1 - overlap) * (k2 - overlap))
        if weight <= negligible:
            break
        mass += weight
        total += weight * respond_to_overlap(curve, pair, overlap) ** 2
    return total / mass


cdef inline double entry(
    const Curve* curve,
    int64_t n_inputs,
    const int64_t* degrees,
    const double* excesses,
    Py_ssize_t i,
    Py_ssize_t j,
) noexcept nogil:
    cdef Pair pair = make_pair(
        n_inputs,
        make_cell(n_inputs, degrees[i], excesses[i]),
        make_cell(n_inputs, degrees[j], excesses[j]),
    )
    return mean_square_response(curve, &pair)


cdef void fill_triangle(
    const Curve* curve,
    int64_t n_inputs,
    const int64_t* degrees,
    const double* excesses,
    Py_ssize_t first,
    Py_ssize_t end,
    double* out,
) noexcept nogil:
    """These rows of F up to the diagonal, end to end."""
    cdef Py_ssize_t i, j
    for i in range(first, end):
        for j in range(i + 1):
            out[j] = entry(curve, n_inputs, degrees, excesses, i, j)
        out += i + 1


cdef class PairMeans:
    """F over some degrees, none of whose cells is silent."""

    cdef ResponseCurve response
    cdef int64_t n_inputs
    cdef const int64_t[::1] degrees
    cdef const double[::1] excesses

    def __cinit__(self, ResponseCurve response not None, int64_t n_inputs, degrees, excesses):
        self.response, self.n_inputs = response, n_inputs
        self.degrees, self.excesses = degrees, excesses

    def diagonal(self, rows):
        cdef Py_ssize_t first, end, i
        first, end, _ = rows.indices(len(self.degrees))
        cdef double[::1] out = np.empty(end - first)
        with nogil:
            for i in range(first, end):
                out[i - first] = entry(
                    &self.response.curve, self.n_inputs, &self.degrees[0], &self.excesses[0], i, i
                )
        return out.base

    def triangle(self, rows):
        cdef Py_ssize_t first, end
        first, end, _ = rows.indices(len(self.degrees))
        cdef double[::1] out = np.empty(triangle_size(end) - triangle_size(first))
        cdef const Curve* curve = &self.response.curve
        with nogil:
            fill_triangle(
                curve, self.n_inputs, &self.degrees[0], &self.excesses[0], first, end, &out[0]
            )
        return out.base


def weigh_pairs(const double[::1] triangle, const double[::1] weights):
    """pᵀFp"""
    cdef double[::1] scratch = np.empty(len(weights))
    if len(triangle) != triangle_size(len(weights)):
        raise ValueError("the triangle does not match the weights")
    return quadratic_form(&triangle[0], &weights[0], len(weights), &scratch[0])
