from libc.math cimport sqrtf

from .state cimport Chunk, Pursuit, Round


cdef void correlate_block(
    const Round* job, const Chunk* chunk, Py_ssize_t first, Py_ssize_t end
) noexcept nogil
cdef void screen_by_gram(const Round* job, Pursuit* s) noexcept nogil
cdef void refresh_if_stale(const Round* job, Pursuit* s) noexcept nogil
cdef void screen_by_residuals(const Round* job, Py_ssize_t n_live) noexcept nogil


cdef inline void set_slack(const Round* job, Pursuit* s) noexcept nogil:
    """Bound the errors of a screen that is updated from the Gram matrix.

    It is exact for a Gram matrix and first correlations that are each off by the noise. That
    moves a correlation by noise·(base + distance), and the support amplifies it by √growth.
    """
    cdef double reach = s.base + s.distance
    s.energy_slack = job.noise * reach * reach
    s.screen.correlation_slack = <float>(job.noise * reach) * sqrtf(<float>s.cholesky.growth)
    s.screen.remainder_slack = <float>(2 * job.noise * s.cholesky.growth)
