from libc.math cimport sqrtf

from .state cimport HOMOTOPY, Chunk, Pursuit, Round


cdef void correlate_block(
    const Round* job, const Chunk* chunk, Py_ssize_t first, Py_ssize_t end
) noexcept nogil
cdef void screen_by_gram(const Round* job, Pursuit* s) noexcept nogil
cdef void refresh_if_stale(const Round* job, Pursuit* s) noexcept nogil
cdef void screen_by_residuals(
    const Round* job, const Chunk* chunk, Py_ssize_t n_live
) noexcept nogil


cdef inline bint is_behind(const Pursuit* s) noexcept nogil:
    """Whether the residual source owes ORMP's remainders an update. After an atom has left the
    support it owes one for each that is left, and pays one a step."""
    return s.orthogonalises and s.shrunk < s.count


cdef inline bint is_weighted(const Round* job, const Pursuit* s) noexcept nogil:
    return s.orthogonalises or s.known != NULL or job.request.method == HOMOTOPY


cdef inline void set_slack(const Round* job, Pursuit* s) noexcept nogil:
    """Bound the errors of a screen that is updated from the Gram matrix.

    It is exact for a Gram matrix and first correlations that are each off by the noise. That
    moves a correlation by noise·(base + distance), and the support amplifies it by √growth.
    """
    cdef double reach = s.base + s.distance
    s.energy_slack = job.noise * reach * reach
    s.screen.correlation_slack = <float>(job.noise * reach) * sqrtf(<float>s.cholesky.growth)
    s.screen.remainder_slack = <float>(2 * job.noise * s.cholesky.growth)
