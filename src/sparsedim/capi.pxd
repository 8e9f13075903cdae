# The C interface for Cython: `from sparsedim.capi cimport ...`. sparsedim.h documents it.

from libc.stdint cimport int32_t, int64_t, uint8_t


cdef extern from "sparsedim.h" nogil:
    enum:
        SD_ABI_VERSION
        SD_UNSET

    ctypedef enum sd_status:
        SD_OK
        SD_NULL_POINTER
        SD_BAD_SIZE
        SD_BAD_OPTION
        SD_NOT_FINITE
        SD_OUT_OF_RANGE
        SD_SHORT_BUFFER
        SD_NO_MEMORY
        SD_BAD_LAYER
        SD_NO_ACTIVE_CELL
        SD_NOT_INITIALIZED
        SD_IMPORT_FAILED
        SD_VERSION_MISMATCH

    ctypedef enum sd_dtype:
        SD_FLOAT32
        SD_FLOAT64

    ctypedef enum sd_method:
        SD_MATCHING_PURSUIT
        SD_OMP
        SD_ORMP
        SD_LASSO

    ctypedef enum sd_stop:
        SD_STOP_N_NONZERO
        SD_STOP_MAX_ERROR
        SD_STOP_REL_ERROR
        SD_STOP_EXACT_FIT
        SD_STOP_NO_GAIN
        SD_STOP_MAX_ITER
        SD_STOP_OPTIMAL

    ctypedef enum sd_inhibition:
        SD_BALANCED
        SD_PER_CELL
        SD_FIXED_INHIBITION

    ctypedef struct sd_dictionary
    ctypedef struct sd_coder

    ctypedef struct sd_options:
        sd_method method
        bint positive
        int64_t n_nonzero
        double max_error, rel_error, alpha, ridge
        int64_t max_iter

    ctypedef struct sd_codes:
        int64_t* starts
        int32_t* indices
        void* values
        int64_t capacity
        double* errors
        uint8_t* stopped_by
        int64_t n_coded, n_short, bad_row

    ctypedef struct sd_layer:
        int64_t n_inputs
        double n_cells
        int64_t n_degrees
        const int64_t* degrees
        const double* weights
        double coding_level
        sd_inhibition inhibition
        double fixed_inhibition
        bint threshold_unconnected

    ctypedef struct sd_moments:
        double s_ii, s_ii_sq, s_ij_sq

    const char* sd_message(sd_status status)
    sd_options sd_default_options(sd_method method)
    sd_status sd_init()
    void sd_finalize()
    sd_status sd_dictionary_new(
        const void* atoms, sd_dtype dtype, int64_t n_atoms, int64_t n_features, sd_dictionary** out
    )
    void sd_dictionary_free(sd_dictionary* dictionary)
    sd_status sd_coder_new(
        sd_dictionary* dictionary, const sd_options* options, int64_t batch_size, sd_coder** out
    )
    void sd_coder_free(sd_coder* coder)
    int64_t sd_coder_max_nonzero(const sd_coder* coder)
    sd_status sd_code(sd_coder* coder, const void* signals, int64_t n_signals, sd_codes* codes)
    sd_status sd_coherence(const sd_dictionary* dictionary, double* out)
    sd_status sd_layer_input_moments(const sd_layer* layer, sd_moments* out)
    sd_status sd_layer_dimension(const sd_layer* layer, double* out)
