/* One stage of a pipeline: it codes a share of the signals on a thread of its own. */
#include <sparsedim.h>

enum { N_FEATURES = 64, N_NONZERO = 4 };

typedef struct {
    sd_dictionary *dictionary;
    const float *signals;
    int64_t n_signals;
    /* Results. */
    sd_status status;
    int64_t n_entries;
    double worst_error;
} stage;

void *run_stage(void *argument);
