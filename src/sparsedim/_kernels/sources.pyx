"""The two sources of a pursuit's correlations.

From the Gram matrix: one product with the signals, then an update per pick. From the residuals:
a product per pick, shared by the signals in flight, in tiles of atoms that stay in the cache.
"""

from libc.math cimport sqrt

from . cimport cholesky, orthogonal
from .blas cimport dot_rows
from .forecast cimport is_worth_forecasting, look_ahead
from .gram cimport gram_stride
from .matrix cimport ops_for, row_of
from .primitives cimport cpu, sd_ranking, sd_screen, sd_update
from .selection cimport hold_contest, open_contest
from .state cimport MATCHING_PURSUIT, ORMP

# A refresh costs a product with every atom, so it waits until the residual has shrunk this much.
cdef double STALE_RATIO = 256


cdef inline void correlate_probes(
    const Round* job,
    Py_ssize_t n_probes,
    Py_ssize_t first_atom,
    Py_ssize_t n_atoms,
    float scale,
    float* out,
    Py_ssize_t out_stride,
) noexcept nogil:
    cdef Py_ssize_t d = job.atoms.n_features
    cdef const float* atoms = job.atoms.unit + first_atom * d
    dot_rows(job.probes, n_probes, atoms, n_atoms, d, scale, 0, out, out_stride)


cdef void correlate_block(
    const Round* job, const Chunk* chunk, Py_ssize_t first, Py_ssize_t end
) noexcept nogil:
    """Fill job.products with these signals' correlations, a Gram row's stride apart."""
    cdef Py_ssize_t d = job.atoms.n_features, n = job.atoms.n_padded, row, atom = 0
    cdef float* probe = job.probes
    for row in range(first, end):
        ops_for(&chunk.signals).to_float(
            row_of(&chunk.signals, row), d, chunk.magnitudes[row].scale, probe
        )
        probe += d
    while atom < n and not job.cancelled[0]:
        correlate_probes(
            job,
            end - first,
            atom,
            min(job.tile_atoms, n - atom),
            1,
            job.products + atom,
            gram_stride(job.atoms),
        )
        atom += job.tile_atoms


cdef void screen_by_gram(const Round* job, Pursuit* s) noexcept nogil:
    """Apply the last pick to the correlations, and rank them."""
    if s.steps == 0:
        cpu.screen.rank(&s.screen, NULL, &s.ranking)
        return
    if is_worth_forecasting(job, s) and look_ahead(job, s):
        s.update.row = NULL
    else:
        s.update.row = job.gram + s.winner * gram_stride(job.atoms)
    cpu.screen.rank(&s.screen, &s.update, &s.ranking)


cdef void refresh_if_stale(const Round* job, Pursuit* s) noexcept nogil:
    """Recompute the correlations from an exact residual that their errors have come close to."""
    cdef double error = sqrt(s.energy)
    if s.base + s.distance < STALE_RATIO * error:
        return
    cpu.f64.to_float(s.residual, job.atoms.n_features, 1 / error, job.probes)
    correlate_probes(job, 1, 0, job.atoms.n_padded, <float>error, s.screen.correlations, 0)
    if job.request.method != MATCHING_PURSUIT:
        cholesky.move_anchor(s)
    s.base = error
    s.distance = 0
    set_slack(job, s)
    cpu.screen.rank(&s.screen, NULL, &s.ranking)


cdef Py_ssize_t load_probes(const Round* job, Py_ssize_t n_live) noexcept nogil:
    """Each unit residual, followed for ORMP by the direction that the last pick added."""
    cdef Py_ssize_t d = job.atoms.n_features, n_probes = 0, slot
    cdef Pursuit* s
    for slot in range(n_live):
        s = job.slots[slot]
        open_contest(s)
        s.screen_scale = 1 / sqrt(s.energy)
        s.screen.correlation_slack = <float>job.noise
        s.screen.remainder_slack = <float>(2 * job.noise * (1 + sqrt(s.count)))
        cpu.f64.to_float(s.residual, d, s.screen_scale, job.probes + n_probes * d)
        n_probes += 1
        if job.request.method == ORMP and s.count > 0:
            cpu.f64.to_float(orthogonal.newest_direction(job, s), d, 1, job.probes + n_probes * d)
            n_probes += 1
    return n_probes


cdef void screen_by_residuals(const Round* job, Py_ssize_t n_live) noexcept nogil:
    """Find each live signal's winner."""
    cdef Py_ssize_t n_probes = load_probes(job, n_live), first = 0, slot
    cdef sd_update shrink = sd_update(NULL, NULL, 0, NULL, 0, 1, 0)
    cdef sd_ranking ranking
    cdef sd_screen tile
    cdef float* products
    cdef Py_ssize_t width
    cdef Pursuit* s
    while first < job.atoms.n_padded and not job.cancelled[0]:
        width = min(job.tile_atoms, job.atoms.n_padded - first)
        correlate_probes(job, n_probes, first, width, 1, job.products, width)
        products = job.products
        for slot in range(n_live):
            s = job.slots[slot]
            tile = s.screen
            tile.n_atoms = width
            tile.correlations = products
            products += width
            if tile.remainders != NULL:
                tile.remainders += first
            if job.request.method == ORMP and s.count > 0:
                shrink.row = products
                products += width
                cpu.screen.rank(&tile, &shrink, &ranking)
            else:
                cpu.screen.rank(&tile, NULL, &ranking)
            hold_contest(job, s, &tile, &ranking, first)
        first += width
