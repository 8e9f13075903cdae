"""The input moments and the dimension of a random layer."""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int64_t
from libc.stdlib cimport free

from .._kernels.blas cimport quadratic_form
from .._kernels.cells cimport Inhibition, Spread, excess_of, is_active, response_dimension
from .._kernels.degrees cimport Moments, condense_into, find_mean, find_moments
from .._kernels.hypergeometric cimport fill_triangle
from .._kernels.response cimport Curve, describe_curve, table_length, tabulate
from .._kernels.tiles cimport triangle_size
from ..capi cimport (
    SD_BAD_LAYER,
    SD_BAD_SIZE,
    SD_FIXED_INHIBITION,
    SD_NO_ACTIVE_CELL,
    SD_NO_MEMORY,
    SD_NULL_POINTER,
    SD_OK,
)
from .dictionaries cimport allocate, is_size


cdef struct Degrees:
    # Our own copy, in one allocation that starts at `degrees`.
    Py_ssize_t count
    int64_t* degrees
    double* weights
    double* excesses


cdef bint make_room(Degrees* out, Py_ssize_t count) noexcept nogil:
    out.count, out.degrees = count, <int64_t*>allocate(24.0 * count)
    if out.degrees != NULL:
        out.weights, out.excesses = <double*>out.degrees + count, <double*>out.degrees + 2 * count
    return out.degrees != NULL


cdef sd_status read_layer(
    const sd_layer* layer, Degrees* out, Inhibition* inhibition
) noexcept nogil:
    """Check it, and copy its degrees with their probabilities and excesses."""
    cdef double total = 0
    cdef Py_ssize_t i
    if layer == NULL or layer.degrees == NULL or layer.weights == NULL:
        return SD_NULL_POINTER
    if not (is_size(layer.n_inputs) and is_size(layer.n_degrees)):
        return SD_BAD_SIZE
    for i in range(layer.n_degrees):
        if not ((layer.degrees[i - 1] if i else -1) < layer.degrees[i] <= layer.n_inputs):
            return SD_BAD_LAYER
        total += layer.weights[i] if layer.weights[i] >= 0 else INFINITY
    if not (
        0 < total < INFINITY
        and layer.n_cells >= 1
        and 0 < layer.coding_level < 1
        and <unsigned>layer.inhibition <= SD_FIXED_INHIBITION
        and fabs(layer.fixed_inhibition) <= 1e50
    ):
        return SD_BAD_LAYER
    if not make_room(out, layer.n_degrees):
        return SD_NO_MEMORY
    for i in range(out.count):
        out.degrees[i], out.weights[i] = layer.degrees[i], layer.weights[i] / total
    inhibition.spread, inhibition.fixed = <Spread>layer.inhibition, layer.fixed_inhibition
    inhibition.mean = find_mean(out.degrees, out.weights, out.count)
    find_excesses(out, layer.n_inputs, inhibition)
    return SD_OK


cdef void find_excesses(Degrees* some, int64_t n_inputs, const Inhibition* given) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(some.count):
        some.excesses[i] = excess_of(some.degrees[i], n_inputs, given[0])


cdef sd_status layer_input_moments(const sd_layer* layer, sd_moments* out) noexcept nogil:
    cdef Degrees own
    cdef Inhibition inhibition
    cdef sd_status status = SD_NULL_POINTER if out == NULL else read_layer(layer, &own, &inhibition)
    if status != SD_OK:
        return status
    cdef Moments found = find_moments(
        layer.n_inputs, own.degrees, own.excesses, own.weights, own.count
    )
    free(own.degrees)
    out[0] = sd_moments(found.s_ii, found.s_ii_sq, found.s_ij_sq)
    return SD_OK


cdef double keep_active(const sd_layer* layer, Degrees* own) noexcept nogil:
    """Returns the active cells' share, and leaves their distribution."""
    cdef Py_ssize_t kept = 0, i
    cdef double share = 0
    for i in range(own.count):
        if own.weights[i] > 0 and is_active(
            own.degrees[i], own.excesses[i], layer.n_inputs, layer.threshold_unconnected
        ):
            own.degrees[kept], own.weights[kept] = own.degrees[i], own.weights[i]
            share += own.weights[i]
            kept += 1
    own.count = kept
    for i in range(kept):
        own.weights[i] /= share
    return share


cdef double mean_square_response(
    const sd_layer* layer, const Degrees* active, const Inhibition* inhibition
) noexcept nogil:
    """Negative if there is no memory."""
    cdef Curve curve = describe_curve(layer.coding_level)
    cdef Degrees nodes
    cdef double mean = -1
    if not make_room(&nodes, active.count):
        return mean
    nodes.count = condense_into(
        layer.n_inputs,
        active.degrees,
        active.weights,
        active.count,
        curve.threshold,
        nodes.degrees,
        nodes.weights,
    )
    find_excesses(&nodes, layer.n_inputs, inhibition)
    cdef Py_ssize_t n_pairs = triangle_size(nodes.count)
    cdef double* triangle = <double*>allocate(8.0 * (n_pairs + table_length(&curve)))
    if triangle != NULL:
        tabulate(&curve, triangle + n_pairs)
        fill_triangle(
            &curve, layer.n_inputs, nodes.degrees, nodes.excesses, 0, nodes.count, triangle
        )
        mean = max(quadratic_form(triangle, nodes.weights, nodes.count, nodes.excesses), 0)
    free(triangle)
    free(nodes.degrees)
    return mean


cdef sd_status layer_dimension(const sd_layer* layer, double* out) noexcept nogil:
    cdef Degrees own
    cdef Inhibition inhibition
    cdef sd_status status = SD_NULL_POINTER if out == NULL else read_layer(layer, &own, &inhibition)
    if status != SD_OK:
        return status
    cdef double share = keep_active(layer, &own)
    cdef double mean = mean_square_response(layer, &own, &inhibition) if share > 0 else 0
    free(own.degrees)
    if share == 0 or mean < 0:
        return SD_NO_ACTIVE_CELL if share == 0 else SD_NO_MEMORY
    out[0] = response_dimension(layer.n_cells, share, mean)
    return SD_OK
