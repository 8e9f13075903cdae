# Cells with unit synapses on K of N inputs, and a uniform inhibitory weight α on all of them.

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t

from .response cimport Curve, at_correlation, at_half_angle, is_central


cdef struct Cell:
    int64_t degree  # K
    double excess  # e = K − Nα, the sum of the cell's weights
    double variance  # Sᵢᵢ = (K(N − K) + e²)/N, in which nothing cancels


cdef struct Pair:
    int64_t n_inputs
    Cell first, second
    double inverse_scale  # 1 / (N √(S₁₁S₂₂))


cdef inline Cell make_cell(int64_t n_inputs, int64_t degree, double excess) noexcept nogil:
    return Cell(degree, excess, (degree * (n_inputs - degree) + excess * excess) / n_inputs)


cdef inline Pair make_pair(int64_t n_inputs, Cell first, Cell second) noexcept nogil:
    return Pair(
        n_inputs, first, second, 1 / (n_inputs * sqrt(first.variance) * sqrt(second.variance))
    )


cdef inline double respond_to_overlap(
    const Curve* curve, const Pair* pair, int64_t overlap
) noexcept nogil:
    """c for two cells that share this many inputs. N·S₁₂ = N·O − K₁K₂ + e₁e₂."""
    cdef double correlation = pair.inverse_scale * (
        (pair.n_inputs * overlap - pair.first.degree * pair.second.degree)
        + pair.first.excess * pair.second.excess
    )
    if is_central(correlation):
        return at_correlation(curve, correlation)
    cdef double sine = sqrt(scaled_determinant(pair, overlap)) * pair.inverse_scale
    if correlation > 0:
        return at_half_angle(curve, sine / (1 + correlation))
    return at_half_angle(curve, (1 - correlation) / sine if sine > 0 else INFINITY)


cdef inline double scaled_determinant(const Pair* pair, int64_t overlap) noexcept nogil:
    """N²(S₁₁S₂₂ − S₁₂²) by Lagrange's identity, over the four kinds of input: no subtraction."""
    cdef int64_t n = pair.n_inputs, k1 = pair.first.degree, k2 = pair.second.degree
    cdef double e1 = pair.first.excess, e2 = pair.second.excess
    cdef double both = overlap, first = k1 - overlap, second = k2 - overlap
    cdef double neither = n - k1 - k2 + overlap
    return (
        both * first * ((n - k1) + e1) ** 2
        + both * second * ((n - k2) + e2) ** 2
        + both * neither * ((k1 - k2) - (e1 - e2)) ** 2
        + first * second * ((n - k1 - k2) + (e1 + e2)) ** 2
        + first * neither * (k2 - e2) ** 2
        + second * neither * (k1 - e1) ** 2
    )
