from libc.stdint cimport int64_t

from .._kernels.atoms cimport Atoms
from ..capi cimport sd_dictionary, sd_dtype, sd_status


cdef extern from "<pthread.h>":
    ctypedef struct pthread_mutex_t:
        pass


cdef struct Dictionary:
    Atoms atoms
    pthread_mutex_t gram_lock
    void* gram_memory  # NULL until a coder wants the Gram matrix


cdef void* allocate(double n_bytes) noexcept nogil
cdef bint is_size(int64_t size) noexcept nogil
cdef const float* shared_gram(Dictionary* dictionary) noexcept nogil
cdef sd_status dictionary_new(
    const void* atoms, sd_dtype dtype, int64_t n_atoms, int64_t n_features, sd_dictionary** out
) noexcept nogil
cdef void dictionary_free(sd_dictionary* handle) noexcept nogil
cdef sd_status coherence(const sd_dictionary* handle, double* out) noexcept nogil
