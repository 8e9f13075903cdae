from ..capi cimport sd_layer, sd_moments, sd_status


cdef sd_status layer_input_moments(const sd_layer* layer, sd_moments* out) noexcept nogil
cdef sd_status layer_dimension(const sd_layer* layer, double* out) noexcept nogil
