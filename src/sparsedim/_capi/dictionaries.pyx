"""Prepared dictionaries, and their coherence."""

from libc.math cimport fabs
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from .._kernels.atoms cimport atoms_bytes, lay_out_atoms, normalise_atoms
from .._kernels.gram cimport fill_gram_tile, gram_stride, gram_tile_count
from .._kernels.matrix cimport Matrix, aligned
from .._kernels.primitives cimport ceil_div, rank_bounds
from .._kernels.status cimport NOT_FINITE, OK, Status
from .._kernels.tiles cimport (
    Sweep,
    Tile,
    compute_tile,
    place_of_largest,
    screen_error,
    sweep_bytes,
    tile_side,
)
from ..capi cimport (
    SD_BAD_OPTION,
    SD_BAD_SIZE,
    SD_FLOAT32,
    SD_FLOAT64,
    SD_NO_MEMORY,
    SD_NOT_FINITE,
    SD_NULL_POINTER,
    SD_OK,
    SD_OUT_OF_RANGE,
)

from .._runtime import checks


cdef extern from "<pthread.h>" nogil:
    int pthread_mutex_init(pthread_mutex_t*, void*)
    int pthread_mutex_destroy(pthread_mutex_t*)
    int pthread_mutex_lock(pthread_mutex_t*)
    int pthread_mutex_unlock(pthread_mutex_t*)


cdef extern from "huge_pages.h" nogil:
    void sd_prefer_huge_pages(void* memory, size_t n_bytes)


cdef double MACHINE_BYTES = checks.MACHINE_BYTES
cdef int64_t LARGEST_DIMENSION = checks.LARGEST_DIMENSION


cdef void* allocate(double n_bytes) noexcept nogil:
    """Room for n_bytes from `aligned(it)` on; NULL if the system could only promise them."""
    cdef void* memory = malloc(<size_t>n_bytes + 64) if n_bytes < MACHINE_BYTES else NULL
    if memory != NULL:
        sd_prefer_huge_pages(memory, <size_t>n_bytes)
    return memory


cdef bint is_size(int64_t size) noexcept nogil:
    return 1 <= size <= LARGEST_DIMENSION


cdef sd_status dictionary_new(
    const void* atoms, sd_dtype dtype, int64_t n_atoms, int64_t n_features, sd_dictionary** out
) noexcept nogil:
    if atoms == NULL or out == NULL:
        return SD_NULL_POINTER
    if not (is_size(n_atoms) and is_size(n_features)):
        return SD_BAD_SIZE
    if dtype != SD_FLOAT32 and dtype != SD_FLOAT64:
        return SD_BAD_OPTION
    cdef double given_bytes = (4.0 if dtype == SD_FLOAT32 else 8.0) * n_atoms * n_features
    if given_bytes > MACHINE_BYTES:
        return SD_NO_MEMORY
    cdef Py_ssize_t own_bytes = atoms_bytes(n_atoms, n_features)
    cdef Dictionary* new = <Dictionary*>allocate(sizeof(Dictionary) + own_bytes + given_bytes)
    if new == NULL:
        return SD_NO_MEMORY
    cdef char* copy = aligned(new + 1) + own_bytes
    memcpy(copy, atoms, <size_t>given_bytes)
    cdef Matrix given = Matrix(copy, n_atoms, n_features, dtype == SD_FLOAT32, 1)
    new.atoms, new.gram_memory = lay_out_atoms(given, aligned(new + 1)), NULL
    cdef Status status = normalise_atoms(&new.atoms, 0, n_atoms).status
    if status != OK:
        free(new)
        return SD_NOT_FINITE if status == NOT_FINITE else SD_OUT_OF_RANGE
    pthread_mutex_init(&new.gram_lock, NULL)
    out[0] = <sd_dictionary*>new
    return SD_OK


cdef void dictionary_free(sd_dictionary* handle) noexcept nogil:
    pthread_mutex_destroy(&(<Dictionary*>handle).gram_lock)
    free((<Dictionary*>handle).gram_memory)
    free(handle)


cdef const float* shared_gram(Dictionary* dictionary) noexcept nogil:
    """NULL if there is no memory for it."""
    cdef const Atoms* atoms = &dictionary.atoms
    cdef Py_ssize_t tile
    pthread_mutex_lock(&dictionary.gram_lock)
    if dictionary.gram_memory == NULL:
        dictionary.gram_memory = allocate(4.0 * atoms.n_padded * gram_stride(atoms))
        for tile in range(gram_tile_count(atoms) if dictionary.gram_memory != NULL else 0):
            fill_gram_tile(atoms, tile, <float*>aligned(dictionary.gram_memory))
    cdef const float* gram = <float*>aligned(dictionary.gram_memory)
    pthread_mutex_unlock(&dictionary.gram_lock)
    return gram


cdef sd_status coherence(const sd_dictionary* handle, double* out) noexcept nogil:
    """Screen each tile in single precision, and settle in double any that could be the best."""
    if handle == NULL or out == NULL:
        return SD_NULL_POINTER
    cdef const Atoms* atoms = &(<const Dictionary*>handle).atoms
    cdef Sweep exact = Sweep(atoms.given, atoms.inverse_norms, False, tile_side(atoms.n_atoms))
    cdef Sweep rough = Sweep(atoms.given, atoms.inverse_norms, True, exact.side)
    cdef void* memory = allocate(sweep_bytes(&exact))
    cdef double best = 0, screened
    cdef int cancelled = False
    cdef Py_ssize_t down, across
    cdef Tile tile
    if memory == NULL:
        return SD_NO_MEMORY
    for down in range(ceil_div(atoms.n_atoms, exact.side)):
        for across in range(down + 1):
            tile = compute_tile(&rough, down, across, aligned(memory), &cancelled)
            screened = rank_bounds(<float*>tile.entries, tile.height * tile.width).best
            if screened + screen_error(&rough) > best:
                tile = compute_tile(&exact, down, across, aligned(memory), &cancelled)
                best = max(best, fabs((<double*>tile.entries)[place_of_largest(&tile)]))
    free(memory)
    out[0] = min(best, 1)
    return SD_OK
