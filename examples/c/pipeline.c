/* Codes signals of two atoms each, on several threads that share one dictionary.
 *
 *     cc pipeline.c stage.c -pthread $(python -m sparsedim --cflags --embed) -o pipeline
 */
#include "stage.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { N_ATOMS = 128, N_THREADS = 4, PER_THREAD = 2550 };

static float atoms[N_ATOMS][N_FEATURES], signals[N_THREADS * PER_THREAD][N_FEATURES];

static void check(sd_status status)
{
    if (status != SD_OK) {
        fprintf(stderr, "sparsedim: %s\n", sd_message(status));
        exit(1);
    }
}

int main(void)
{
    for (int atom = 0; atom < N_ATOMS; atom++)
        for (int i = 0; i < N_FEATURES; i++)
            atoms[atom][i] = rand() / (float)RAND_MAX - 0.5f;
    for (int row = 0; row < N_THREADS * PER_THREAD; row++)
        for (int i = 0; i < N_FEATURES; i++)
            signals[row][i] = 2 * atoms[row % N_ATOMS][i] - atoms[(row + 5) % N_ATOMS][i];

    sd_dictionary *dictionary;
    double coherence;
    check(sd_init());
    check(sd_dictionary_new(atoms, SD_FLOAT32, N_ATOMS, N_FEATURES, &dictionary));
    check(sd_coherence(dictionary, &coherence));
    printf("coherence %.3f\n", coherence);

    pthread_t threads[N_THREADS];
    stage stages[N_THREADS];
    for (int t = 0; t < N_THREADS; t++) {
        stages[t] = (stage){
            .dictionary = dictionary, .signals = signals[t * PER_THREAD], .n_signals = PER_THREAD};
        if (pthread_create(&threads[t], NULL, run_stage, &stages[t]))
            return 1;
    }
    for (int t = 0; t < N_THREADS; t++) {
        pthread_join(threads[t], NULL);
        check(stages[t].status);
        printf("thread %d: %.2f atoms a signal, worst error %.1e\n", t,
               (double)stages[t].n_entries / PER_THREAD, stages[t].worst_error);
    }
    sd_dictionary_free(dictionary);
    sd_finalize();
}
