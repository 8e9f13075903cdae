# Cells with unit synapses on K of N inputs, and a uniform inhibitory weight α on all of them.

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t

from .response cimport Curve, at_correlation, at_half_angle, is_central


cdef struct Cell:
    int64_t degree  # K
    double excess  # e = K − Nα, the sum of the cell's weights
    double variance  # Sᵢᵢ = (K(N − K) + e²)/N, in which nothing cancels


cdef enum Spread:
    # How inhibition is spread over the cells, in the order of sd_inhibition.
    BALANCED
    PER_CELL
    FIXED


cdef struct Mean:
    # The mean degree. One float would lose the digits of K − μ when it is large.
    int64_t whole
    double remainder


cdef struct Inhibition:
    Spread spread
    double fixed
    Mean mean


cdef struct Pair:
    int64_t n_inputs
    Cell first, second
    double inverse_scale  # 1 / (N √(S₁₁S₂₂))


cdef inline double excess_of(int64_t degree, int64_t n_inputs, Inhibition given) noexcept nogil:
    if given.spread == BALANCED:
        return (degree - given.mean.whole) - given.mean.remainder
    return degree - n_inputs * given.fixed if given.spread == FIXED else 0


cdef inline bint is_active(
    int64_t degree, double excess, int64_t n_inputs, bint threshold_unconnected
) noexcept nogil:
    return (0 < degree < n_inputs or excess != 0) and (degree > 0 or threshold_unconnected)


cdef inline double response_dimension(double n_cells, double share, double mean) noexcept nogil:
    """From the share of cells that are active, and the mean of c² over pairs of them."""
    return 1 / (1 / (n_cells * share) + mean * (1 - 1 / n_cells))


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
