/* The loop of a C caller, for ctypes: prepare, then code a batch or one signal many times. */
#include <sparsedim.h>

sd_coder *prepare(const double *atoms, int64_t n_atoms, int64_t n_features, int single,
                  int64_t n_nonzero, int64_t batch_size, sd_dictionary **dictionary)
{
    sd_options options = sd_default_options(SD_OMP);
    options.n_nonzero = n_nonzero;
    sd_coder *coder = NULL;
    if (sd_init() == SD_OK &&
        sd_dictionary_new(atoms, single ? SD_FLOAT32 : SD_FLOAT64, n_atoms, n_features, dictionary) == SD_OK)
        sd_coder_new(*dictionary, &options, batch_size, &coder);
    return coder;
}

int code(sd_coder *coder, const void *signals, int64_t n_signals, int64_t n_calls, int64_t *starts,
         int32_t *indices, void *values)
{
    sd_codes codes = {.starts = starts, .indices = indices, .values = values,
                      .capacity = n_signals * sd_coder_max_nonzero(coder)};
    sd_status status = SD_OK;
    while (n_calls-- > 0 && status == SD_OK)
        status = sd_code(coder, signals, n_signals, &codes);
    return status;
}

void release(sd_coder *coder, sd_dictionary *dictionary)
{
    sd_coder_free(coder);
    sd_dictionary_free(dictionary);
    sd_finalize();
}
