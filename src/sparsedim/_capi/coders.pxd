from libc.stdint cimport int64_t

from ..capi cimport sd_coder, sd_codes, sd_dictionary, sd_options, sd_status


cdef sd_status coder_new(
    sd_dictionary* handle, const sd_options* options, int64_t batch_size, sd_coder** out
) noexcept nogil
cdef void coder_free(sd_coder* handle) noexcept nogil
cdef int64_t coder_max_nonzero(const sd_coder* handle) noexcept nogil
cdef sd_status code(
    sd_coder* handle, const void* signals, int64_t n_signals, sd_codes* codes
) noexcept nogil
