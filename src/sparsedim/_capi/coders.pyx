"""Coding into the caller's buffers."""

from libc.math cimport INFINITY
from libc.stdint cimport INT64_MAX, int32_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memset

from .._kernels.chunk cimport code_chunk, describe_job, table_floats
from .._kernels.codes cimport gather_codes
from .._kernels.matrix cimport aligned, row_of
from .._kernels.plan cimport Plan, make_plan, step_limit
from .._kernels.state cimport (
    HOMOTOPY,
    Chunk,
    Method,
    Request,
    Round,
    Stop,
    Target,
    falls_short,
)
from .._kernels.status cimport NOT_FINITE, OK, Outcome
from .._kernels.workspace cimport Arena, workspace_bytes
from ..capi cimport (
    SD_BAD_OPTION,
    SD_BAD_SIZE,
    SD_LASSO,
    SD_MATCHING_PURSUIT,
    SD_NO_MEMORY,
    SD_NOT_FINITE,
    SD_NULL_POINTER,
    SD_OK,
    SD_OUT_OF_RANGE,
    SD_SHORT_BUFFER,
    SD_UNSET,
)
from .dictionaries cimport Dictionary, allocate, shared_gram


cdef struct Coder:
    sd_options options
    Round job
    Plan plan
    Chunk chunk
    Arena arena
    void* memory
    int cancelled


cdef inline bint is_amount(double value) noexcept nogil:
    return value >= 0 or value == SD_UNSET


cdef bint are_valid(const sd_options* given) noexcept nogil:
    cdef bint has_rule = given.n_nonzero >= 0 or given.max_error >= 0 or given.rel_error >= 0
    if not (
        is_amount(given.n_nonzero) and is_amount(given.max_error) and is_amount(given.rel_error)
    ):
        return False
    if given.max_iter != SD_UNSET and (given.max_iter < 1 or given.method != SD_MATCHING_PURSUIT):
        return False
    if given.method == SD_LASSO:
        return not has_rule and given.alpha >= 0 and 0 <= given.ridge < INFINITY
    if given.alpha != SD_UNSET or given.ridge != 0:
        return False
    return has_rule and <unsigned>given.method < SD_LASSO


cdef inline Target as_target(const double* amount) noexcept nogil:
    if amount[0] < 0:
        amount = NULL
    return Target(amount, 0)


cdef sd_status coder_new(
    sd_dictionary* handle, const sd_options* options, int64_t batch_size, sd_coder** out
) noexcept nogil:
    if handle == NULL or options == NULL or out == NULL:
        return SD_NULL_POINTER
    if batch_size < 1:
        return SD_BAD_SIZE
    if not are_valid(options):
        return SD_BAD_OPTION
    cdef Dictionary* dictionary = <Dictionary*>handle
    cdef Request request
    memset(&request, 0, sizeof(Request))
    request.method, request.single = <Method>options.method, dictionary.atoms.given.single
    request.n_nonzero = INT64_MAX if options.n_nonzero == SD_UNSET else options.n_nonzero
    request.max_iter = step_limit(request.method, &dictionary.atoms, max(options.max_iter, 0))
    request.has_target = options.max_error >= 0 or options.rel_error >= 0
    request.has_alpha, request.ridge = request.method == HOMOTOPY, options.ridge
    request.positive = options.positive != 0

    cdef Py_ssize_t table_bytes = table_floats(&request, &dictionary.atoms) * sizeof(float)
    cdef Coder* new = <Coder*>allocate(sizeof(Coder) + table_bytes)
    if new == NULL:
        return SD_NO_MEMORY
    memset(new, 0, sizeof(Coder))
    new.options = options[0]
    new.job = describe_job(request, &dictionary.atoms, <float*>aligned(new + 1))
    new.job.cancelled = &new.cancelled
    new.plan = make_plan(&request, &dictionary.atoms, min(batch_size, <int64_t>1 << 40), True)
    if new.plan.use_gram:
        new.job.gram = shared_gram(dictionary)
        new.plan.use_gram = new.job.gram != NULL
    if not give_workspace(new):
        free(new)
        return SD_NO_MEMORY
    out[0] = <sd_coder*>new
    return SD_OK


cdef bint give_workspace(Coder* coder) noexcept nogil:
    cdef Py_ssize_t size = workspace_bytes(coder.job, &coder.plan), n_rows = coder.plan.chunk_rows
    coder.memory = allocate(size + n_rows * (sizeof(int32_t) + sizeof(uint8_t)))
    if coder.memory == NULL:
        return False
    coder.arena = Arena(aligned(coder.memory), 0, size)
    coder.chunk.counts = <int32_t*>(coder.arena.memory + size)
    coder.chunk.stops = <uint8_t*>(coder.chunk.counts + n_rows)
    coder.chunk.signals = coder.job.atoms.given
    coder.chunk.max_error = as_target(&coder.options.max_error)
    coder.chunk.rel_error = as_target(&coder.options.rel_error)
    coder.chunk.alpha = as_target(&coder.options.alpha)
    return True


cdef void coder_free(sd_coder* handle) noexcept nogil:
    free((<Coder*>handle).memory)
    free(handle)


cdef int64_t coder_max_nonzero(const sd_coder* handle) noexcept nogil:
    return (<const Coder*>handle).plan.capacity


cdef bint hand_over(const Round* job, Chunk* chunk, sd_codes* codes) noexcept nogil:
    """Append as many of the chunk's codes as fit. False if that is not all."""
    cdef int64_t first = codes.starts[codes.n_coded], end = first
    cdef Py_ssize_t n_rows = chunk.signals.n_rows, row = 0
    while row < n_rows and end + chunk.counts[row] <= codes.capacity:
        end += chunk.counts[row]
        if codes.stopped_by != NULL:
            codes.stopped_by[codes.n_coded] = chunk.stops[row]
        codes.n_short += falls_short(&job.request, <Stop>chunk.stops[row])
        codes.n_coded += 1
        codes.starts[codes.n_coded] = end
        row += 1
    chunk.signals.n_rows = row
    cdef char* values = <char*>codes.values + first * (4 if job.request.single else 8)
    gather_codes(chunk, job.request.single, <int*>codes.indices + first, values)
    return row == n_rows


cdef sd_status code(
    sd_coder* handle, const void* signals, int64_t n_signals, sd_codes* codes
) noexcept nogil:
    if codes == NULL:
        return SD_NULL_POINTER
    codes.n_coded = 0
    if handle == NULL or codes.starts == NULL or signals == NULL and n_signals > 0:
        return SD_NULL_POINTER
    if codes.capacity > 0 and (codes.indices == NULL or codes.values == NULL):
        return SD_NULL_POINTER
    if n_signals < 0 or codes.capacity < 0:
        return SD_BAD_SIZE
    cdef Coder* coder = <Coder*>handle
    cdef Chunk* chunk = &coder.chunk
    cdef Outcome outcome
    coder.job.request.wants_errors = codes.errors != NULL
    codes.starts[0] = 0
    while codes.n_coded < n_signals:
        chunk.signals.data = <const char*>signals
        chunk.signals.data = <const char*>row_of(&chunk.signals, codes.n_coded)
        chunk.signals.n_rows = min(coder.plan.chunk_rows, n_signals - codes.n_coded)
        chunk.errors = NULL if codes.errors == NULL else codes.errors + codes.n_coded
        outcome = code_chunk(coder.job, &coder.plan, chunk, coder.arena)
        if outcome.status != OK:
            codes.bad_row = codes.n_coded + outcome.row
            return SD_NOT_FINITE if outcome.status == NOT_FINITE else SD_OUT_OF_RANGE
        if not hand_over(&coder.job, chunk, codes):
            return SD_SHORT_BUFFER
    return SD_OK
