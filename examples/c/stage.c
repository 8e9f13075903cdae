#include "stage.h"

enum { BATCH = 100 };

void *run_stage(void *argument)
{
    stage *self = argument;
    sd_options options = sd_default_options(SD_OMP);
    options.n_nonzero = N_NONZERO;
    sd_coder *coder;
    self->status = sd_coder_new(self->dictionary, &options, BATCH, &coder);

    /* From here on nothing is allocated. */
    int64_t starts[BATCH + 1];
    int32_t indices[BATCH * N_NONZERO];
    float values[BATCH * N_NONZERO];
    double errors[BATCH];
    sd_codes codes = {.starts = starts, .indices = indices, .values = values, .errors = errors,
                      .capacity = BATCH * N_NONZERO};
    for (int64_t done = 0; done < self->n_signals && self->status == SD_OK; done += BATCH) {
        int64_t count = self->n_signals - done < BATCH ? self->n_signals - done : BATCH;
        self->status = sd_code(coder, self->signals + done * N_FEATURES, count, &codes);
        self->n_entries += starts[codes.n_coded];
        for (int64_t row = 0; row < codes.n_coded; row++)
            self->worst_error = errors[row] > self->worst_error ? errors[row] : self->worst_error;
    }
    sd_coder_free(coder);
    return NULL;
}
