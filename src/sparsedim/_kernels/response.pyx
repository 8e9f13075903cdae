"""How thresholding turns the correlation ρ of two Gaussian currents into that of the responses.

C(ρ) = (1/π) ∫ exp(−θ²(1 + x²)/2) / (1 + x²) dx, from a = √((1 − ρ)/(1 + ρ)) to 1, and
c = C / (f(1 − f)). The closed form through Owen's T cancels for small f; this does not.
"""

from libc.math cimport M_PI, exp, log
from scipy.special.cython_special cimport ndtri

import numpy as np

from .matrix cimport new_vector

cnp.import_array()

cdef enum:
    N_NODES = 32

cdef double[N_NODES] NODES, WEIGHTS
cdef tuple rule = np.polynomial.legendre.leggauss(N_NODES)
NODES = rule[0]
WEIGHTS = rule[1]

# Values at Chebyshev points of [−½, ½] give a Chebyshev series, and that gives powers. Two steps,
# so that the large entries of the second meet only the small terms of the series.
cdef double[TERMS] POINTS
cdef double[TERMS][TERMS] TO_SERIES, TO_POWERS
cdef object points = np.polynomial.chebyshev.chebpts1(TERMS)
POINTS = points / 2
TO_SERIES = np.linalg.inv(np.polynomial.chebyshev.chebvander(points, TERMS - 1))
TO_POWERS = np.transpose([
    np.pad(np.polynomial.chebyshev.cheb2poly([0] * n + [1]), (0, TERMS - 1 - n))
    * 2.0 ** np.arange(TERMS)
    for n in range(TERMS)
])


cdef Curve describe_curve(double coding_level) noexcept nogil:
    """A curve without tables."""
    cdef Curve curve
    curve.rarer = min(coding_level, 1 - coding_level)
    curve.threshold = -ndtri(curve.rarer)
    curve.gain = exp(-curve.threshold**2 / 2 - log(curve.rarer)) / (M_PI * (1 - curve.rarer))
    curve.slope = curve.gain * exp(-curve.threshold**2 / 2) / 2
    curve.central = curve.aligned = Piecewise(0, 0, 0, NULL)
    return curve


cdef double integrate(const Curve* curve, double low, double width) noexcept nogil:
    cdef double half_square = curve.threshold**2 / 2, total = 0, x
    cdef int i
    if half_square * width * (2 * low + width) > 40:  # The integrand has fallen by e⁴⁰.
        width = sqrt(low * low + 40 / half_square) - low
    for i in range(N_NODES):
        x = low + width * (1 + NODES[i]) / 2
        total += WEIGHTS[i] * exp(-half_square * x * x) / (1 + x * x)
    return curve.gain * total * width / 2


cdef double integrate_from(const Curve* curve, double a, double one_minus_a) noexcept nogil:
    cdef double low = 1, width = -one_minus_a, total = 0
    if one_minus_a >= 0:
        return integrate(curve, a, one_minus_a)
    if a == INFINITY:
        return -curve.rarer / (1 - curve.rarer)
    # Panels that double in width keep their distance from the poles at ±i.
    while width > 0 and curve.threshold**2 * (low * low - 1) < 80:
        total += integrate(curve, low, min(low, width))
        width -= low
        low *= 2
    return -total


cdef double integrate_correlation(const Curve* curve, double correlation) noexcept nogil:
    cdef double a = half_angle(correlation)
    if a == INFINITY:
        return integrate_from(curve, a, -a)
    return integrate_from(curve, a, 2 * correlation / ((1 + correlation) * (1 + a)))


cdef double at_half_angle(const Curve* curve, double a) noexcept nogil:
    """For |ρ| that is not small, since 1 − a cancels there."""
    if a == 0:
        return 1
    if a <= 0.5 and curve.aligned.coefficients != NULL:
        return (1 - a) * evaluate(&curve.aligned, a)
    return integrate_from(curve, a, 1 - a)


cdef double central_ratio(const Curve* curve, double correlation) noexcept nogil:
    return integrate_correlation(curve, correlation) / correlation


cdef double aligned_ratio(const Curve* curve, double a) noexcept nogil:
    return integrate_from(curve, a, 1 - a) / (1 - a)


cdef void fit(
    const Curve* curve, double (*function)(const Curve*, double) noexcept nogil, Piecewise* table
) noexcept nogil:
    cdef double[TERMS] values, series
    cdef double* coefficients
    cdef Py_ssize_t piece, i, j
    for piece in range(table.n_pieces):
        coefficients = table.coefficients + piece * TERMS
        for i in range(TERMS):
            values[i] = function(
                curve, table.start + (piece + 0.5 + POINTS[i]) / table.pieces_per_unit
            )
        for i in range(TERMS):
            series[i] = values[0] if i == 0 else 0
            for j in range(TERMS):
                series[i] += TO_SERIES[i][j] * (values[j] - values[0])
        for i in range(TERMS):
            coefficients[i] = 0
            for j in range(TERMS):
                coefficients[i] += TO_POWERS[i][j] * series[j]


cdef inline Py_ssize_t central_pieces(const Curve* curve) noexcept nogil:
    """c varies like exp(θ²ρ), and has branch points at ±1. Even, so that no point is at 0."""
    return 2 * <Py_ssize_t>(16 + 2 * curve.threshold**2)


cdef Py_ssize_t table_length(const Curve* curve) noexcept nogil:
    return TERMS * (central_pieces(curve) + central_pieces(curve) // 4)


cdef void tabulate(Curve* curve, double* memory) noexcept nogil:
    """Each table reaches a little past its range, so that rounding cannot leave it."""
    cdef Py_ssize_t n = central_pieces(curve)
    curve.central = Piecewise(-0.625, n / 1.25, n, memory)
    curve.aligned = Piecewise(0, (n // 4) / 0.51, n // 4, memory + TERMS * n)
    fit(curve, central_ratio, &curve.central)
    fit(curve, aligned_ratio, &curve.aligned)


cdef class ResponseCurve:
    """c for one coding level, tabulated."""

    def __cinit__(self, double coding_level):
        if not 0 < coding_level < 1:
            raise ValueError("coding_level must be between 0 and 1")
        self.curve = describe_curve(coding_level)
        self.memory = new_vector(table_length(&self.curve), cnp.NPY_DOUBLE)
        tabulate(&self.curve, <double*>cnp.PyArray_DATA(self.memory))

    @property
    def threshold(self):
        return self.curve.threshold

    @property
    def slope(self):
        return self.curve.slope

    def at(self, correlations):
        """c at each correlation. Those past ±1 count as ±1."""
        cdef cnp.ndarray result = np.array(correlations, np.float64, order="C")
        cdef double* values = <double*>cnp.PyArray_DATA(result)
        cdef Py_ssize_t size = result.size, i
        with nogil:
            for i in range(size):
                values[i] = at_correlation(&self.curve, values[i])
        return result

    def at_tangent(self, tangents):
        """c for currents at an angle with each of these tangents, which are ≥ 0."""
        cdef cnp.ndarray result = np.array(tangents, np.float64, order="C")
        cdef double* values = <double*>cnp.PyArray_DATA(result)
        cdef double secant
        for i in range(result.size):
            secant = sqrt(1 + values[i] ** 2)
            if is_central(1 / secant):
                values[i] = at_correlation(&self.curve, 1 / secant)
            else:
                values[i] = at_half_angle(&self.curve, values[i] / (1 + secant))
        return result


def respond_untabulated(const double[::1] coding_levels, double[::1] correlations):
    """Replace each correlation by its c at its own coding level."""
    cdef Curve curve
    cdef Py_ssize_t i
    with nogil:
        for i in range(min(coding_levels.shape[0], correlations.shape[0])):
            curve = describe_curve(coding_levels[i])
            correlations[i] = integrate_correlation(&curve, correlations[i])
