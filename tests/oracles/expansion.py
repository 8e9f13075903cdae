"""Expansion layers by their definitions."""

import math
from fractions import Fraction

import numpy as np
from scipy.special import ndtri, owens_t


def response_correlation(correlations, coding_level):
    """By Owen's T, which cancels for very sparse codes."""
    rho = np.clip(correlations, -1, 1)
    rho = np.where(np.abs(rho) > 1 - 1e-13, np.sign(rho), rho)
    with np.errstate(divide="ignore"):
        half_angle = np.sqrt((1 - rho) / (1 + rho))
    return 1 - 2 * owens_t(ndtri(coding_level), half_angle) / (coding_level * (1 - coding_level))


def weights_of(wiring, inhibition):
    wiring = np.asarray(wiring, dtype=float)
    means = {"balanced": wiring.mean(), "per_cell": wiring.mean(axis=1, keepdims=True)}
    return wiring - means.get(inhibition, inhibition)


def participation_ratio(covariance):
    eigenvalues = np.linalg.eigvalsh(covariance)
    return eigenvalues.sum() ** 2 / (eigenvalues**2).sum()


def network_dimension(wiring, coding_level, inhibition, unconnected="silent", covariance=None):
    weights = weights_of(wiring, inhibition)
    currents = weights @ (weights.T if covariance is None else covariance @ weights.T)
    active = (currents.diagonal() > 1e-12) & (np.any(wiring, axis=1) | (unconnected != "silent"))
    deviations = np.sqrt(currents.diagonal()[active])
    correlations = currents[active][:, active] / np.outer(deviations, deviations)
    return active.sum() ** 2 / np.sum(response_correlation(correlations, coding_level) ** 2)


def exact_mean_square_response(n, weights, inhibition, coding_level):
    """<c²> for {degree: integer weight}, by exact fractions and 30-digit quadrature."""
    import mpmath  # noqa: PLC0415 - the bench uses this module without the test extra

    total = sum(weights.values())
    mean = Fraction(sum(k * weight for k, weight in weights.items()), total)

    def covariance(k1, k2, overlap):
        a1, a2 = (
            {"balanced": mean / n, "per_cell": Fraction(k, n)}.get(inhibition, inhibition)
            for k in (k1, k2)
        )
        return Fraction(overlap - a1 * k2 - a2 * k1 + n * a1 * a2)

    def term(k1, k2, overlap):
        scale, shared = covariance(k1, k1, k1) * covariance(k2, k2, k2), covariance(k1, k2, overlap)
        if 0 in (k1, k2, scale):
            return 0
        square = shared**2 / scale
        angle = mpmath.sign(shared.numerator) * mpmath.asin(
            mpmath.sqrt(mpmath.mpf(square.numerator) / square.denominator)
        )
        ways = math.comb(k1, overlap) * math.comb(n - k1, k2 - overlap)
        return mpmath.mpf(ways) / math.comb(n, k2) * exact_response(angle, coding_level) ** 2

    with mpmath.workdps(30):
        return float(
            sum(
                term(k1, k2, overlap) * w1 * w2
                for k1, w1 in weights.items()
                for k2, w2 in weights.items()
                for overlap in range(max(0, k1 + k2 - n), min(k1, k2) + 1)
            )
            / total**2
        )


def exact_response(angle, coding_level):
    """c at ρ = sin(angle), by Sheppard's integral."""
    import mpmath  # noqa: PLC0415

    f = mpmath.mpf(coding_level)
    theta = mpmath.findroot(lambda t: mpmath.log(mpmath.ncdf(t) / f), ndtri(coding_level))

    def density(t):
        rise = 1 + mpmath.sin(t)
        return mpmath.exp(theta**2 * (1 - 1 / rise)) if rise else 0

    integral = mpmath.quad(density, [0, angle / 8, angle / 2, angle])
    return integral * mpmath.exp(-(theta**2)) / (2 * mpmath.pi * f * (1 - f))
