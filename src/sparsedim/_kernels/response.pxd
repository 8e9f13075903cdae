cimport numpy as cnp
from libc.math cimport INFINITY, fabs, sqrt


cdef enum:
    TERMS = 10  # of each polynomial


cdef struct Piecewise:
    # One polynomial for each of n_pieces equal intervals from `start` on.
    double start, pieces_per_unit
    Py_ssize_t n_pieces
    double* coefficients


cdef struct Curve:
    # c(ρ): the correlation of two cells' responses, given that of their currents.
    double rarer  # min(f, 1 − f)
    double threshold  # θ
    double gain  # exp(−θ²/2) / (π f (1 − f))
    double slope  # a₁ = c′(0)
    # With a = √((1 − ρ)/(1 + ρ)), the tangent of half the angle between the cells:
    Piecewise central  # c/ρ as a function of ρ, for |ρ| ≤ 0.6
    Piecewise aligned  # c/(1 − a) as a function of a, for ρ ≥ 0.6


cdef class ResponseCurve:
    cdef Curve curve
    cdef cnp.ndarray memory


cdef Curve describe_curve(double coding_level) noexcept nogil
cdef Py_ssize_t table_length(const Curve* curve) noexcept nogil
cdef void tabulate(Curve* curve, double* memory) noexcept nogil
cdef double at_half_angle(const Curve* curve, double a) noexcept nogil


cdef inline double evaluate(const Piecewise* table, double x) noexcept nogil:
    cdef double place = (x - table.start) * table.pieces_per_unit
    cdef Py_ssize_t piece = <Py_ssize_t>place
    cdef const double* c = table.coefficients + piece * TERMS
    cdef double s = place - piece - 0.5, s2 = s * s
    # Even and odd terms apart, which halves the chain of dependent operations.
    return (
        c[0] + s2 * (c[2] + s2 * (c[4] + s2 * (c[6] + s2 * c[8])))
        + s * (c[1] + s2 * (c[3] + s2 * (c[5] + s2 * (c[7] + s2 * c[9]))))
    )


cdef inline bint is_central(double correlation) noexcept nogil:
    return fabs(correlation) <= 0.6


cdef inline double half_angle(double correlation) noexcept nogil:
    return sqrt(max(1 - correlation, 0) / (1 + correlation)) if correlation > -1 else INFINITY


cdef inline double at_correlation(const Curve* curve, double correlation) noexcept nogil:
    """Needs the tables."""
    if is_central(correlation):
        return correlation * evaluate(&curve.central, correlation)
    return at_half_angle(curve, half_angle(correlation))
