"""The table that sd_init fetches."""

from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport int32_t, int64_t

from ..capi cimport (
    SD_ABI_VERSION,
    SD_IMPORT_FAILED,
    SD_OK,
    sd_coder,
    sd_codes,
    sd_dictionary,
    sd_dtype,
    sd_layer,
    sd_moments,
    sd_options,
    sd_status,
)
from . cimport coders, dictionaries, layers

from .._runtime import blas_guard


cdef extern from "sparsedim.h":
    ctypedef struct sd_table:
        int32_t abi_version, size
        sd_status (*hold_blas)() noexcept
        void (*release_blas)() noexcept
        sd_status (*dictionary_new)(
            const void*, sd_dtype, int64_t, int64_t, sd_dictionary**
        ) noexcept
        void (*dictionary_free)(sd_dictionary*) noexcept
        sd_status (*coder_new)(sd_dictionary*, const sd_options*, int64_t, sd_coder**) noexcept
        void (*coder_free)(sd_coder*) noexcept
        int64_t (*coder_max_nonzero)(const sd_coder*) noexcept
        sd_status (*code)(sd_coder*, const void*, int64_t, sd_codes*) noexcept
        sd_status (*coherence)(const sd_dictionary*, double*) noexcept
        sd_status (*layer_input_moments)(const sd_layer*, sd_moments*) noexcept
        sd_status (*layer_dimension)(const sd_layer*, double*) noexcept


cdef list holds = []


cdef sd_status hold_blas() noexcept with gil:
    try:
        hold = blas_guard.hold_blas()
        hold.__enter__()
    except BaseException:
        return SD_IMPORT_FAILED
    holds.append(hold)
    return SD_OK


cdef void release_blas() noexcept with gil:
    holds.pop().__exit__(None, None, None)


cdef sd_table table
table.abi_version, table.size = SD_ABI_VERSION, sizeof(sd_table)
table.hold_blas = hold_blas
table.release_blas = release_blas
table.dictionary_new = dictionaries.dictionary_new
table.dictionary_free = dictionaries.dictionary_free
table.coder_new = coders.coder_new
table.coder_free = coders.coder_free
table.coder_max_nonzero = coders.coder_max_nonzero
table.code = coders.code
table.coherence = dictionaries.coherence
table.layer_input_moments = layers.layer_input_moments
table.layer_dimension = layers.layer_dimension

CAPSULE = PyCapsule_New(&table, b"sparsedim.table", NULL)
