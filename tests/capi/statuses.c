/* Misuses the C interface in every documented way, and counts allocations while coding. */
#include <sparsedim.h>

#include <locale.h>
#include <math.h>
#include <stdio.h>

static int n_failures;
#define EXPECT(condition) (n_failures += (condition) ? 0 : printf("line %d\n", __LINE__))

#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__)
static _Thread_local long n_allocations;
void *__libc_malloc(size_t);
void *malloc(size_t size)
{
    n_allocations++;
    return __libc_malloc(size);
}
#else
static const long n_allocations;
#endif

static void misuse_coding(void)
{
    double atoms[3][2] = {{1, 0}, {0, 2}, {NAN, 1}}, signals[3][2] = {{3, 4}, {5, 6}, {1, INFINITY}};
    sd_dictionary *dictionary;
    EXPECT(sd_dictionary_new(NULL, SD_FLOAT64, 2, 2, &dictionary) == SD_NULL_POINTER);
    EXPECT(sd_dictionary_new(atoms, SD_FLOAT64, 2, 2, NULL) == SD_NULL_POINTER);
    EXPECT(sd_dictionary_new(atoms, SD_FLOAT64, 0, 2, &dictionary) == SD_BAD_SIZE);
    EXPECT(sd_dictionary_new(atoms, SD_FLOAT64, 2, 1LL << 40, &dictionary) == SD_BAD_SIZE);
    EXPECT(sd_dictionary_new(atoms, SD_FLOAT64, 1 << 30, 1 << 30, &dictionary) == SD_NO_MEMORY);
    EXPECT(sd_dictionary_new(atoms, (sd_dtype)9, 2, 2, &dictionary) == SD_BAD_OPTION);
    EXPECT(sd_dictionary_new(atoms, SD_FLOAT64, 3, 2, &dictionary) == SD_NOT_FINITE && !dictionary);
    EXPECT(sd_dictionary_new(atoms, SD_FLOAT64, 2, 2, &dictionary) == SD_OK);
    EXPECT(sd_coherence(dictionary, NULL) == SD_NULL_POINTER);

    sd_coder *coder;
    sd_options options = sd_default_options(SD_OMP), lasso = sd_default_options(SD_LASSO);
    EXPECT(sd_coder_new(dictionary, &options, 1, &coder) == SD_BAD_OPTION && !coder);
    EXPECT(sd_coder_new(dictionary, &lasso, 1, &coder) == SD_BAD_OPTION);
    options.n_nonzero = 5, options.max_error = NAN;
    EXPECT(sd_coder_new(dictionary, &options, 1, &coder) == SD_BAD_OPTION);
    options.max_error = 0.1;
    EXPECT(sd_coder_new(NULL, &options, 1, &coder) == SD_NULL_POINTER);
    EXPECT(sd_coder_new(dictionary, &options, 0, &coder) == SD_BAD_SIZE);
    options.positive = 1;
    EXPECT(sd_coder_new(dictionary, &options, 2, &coder) == SD_OK);
    EXPECT(sd_coder_max_nonzero(coder) == 2);

    int64_t starts[4];
    int32_t indices[6];
    double values[6] = {0};
    sd_codes codes = {.starts = starts, .indices = indices, .values = values, .capacity = 3};
    EXPECT(sd_code(coder, signals, 2, &codes) == SD_SHORT_BUFFER && codes.n_coded == 1);
    EXPECT(starts[1] == 2 && values[0] == 3 && values[1] == 2 && values[2] == 0);
    codes.capacity = 6;
    EXPECT(sd_code(coder, signals, 3, &codes) == SD_NOT_FINITE && codes.bad_row == 2);
    EXPECT(sd_code(coder, NULL, 1, &codes) == SD_NULL_POINTER);
    EXPECT(sd_code(coder, signals, 1, NULL) == SD_NULL_POINTER);
    EXPECT(sd_code(coder, signals, -1, &codes) == SD_BAD_SIZE);
    EXPECT(sd_code(coder, NULL, 0, &codes) == SD_OK && starts[0] == 0);
    signals[1][0] = -5;
    EXPECT(sd_code(coder, signals, 2, &codes) == SD_OK && codes.n_short == 1);
    sd_coder_free(coder);
    sd_dictionary_free(dictionary);
}

static void code_without_allocating(sd_method method)
{
    enum { N = 300, D = 40 };
    static float rows[N][D], values[N * N];
    static int32_t indices[N * N];
    static int64_t starts[N + 1];
    for (int i = 0; i < N * D; i++)
        rows[i / D][i % D] = sin(0.1 * i * i);
    sd_options options = sd_default_options(method);
    *(method == SD_LASSO ? &options.alpha : &options.rel_error) = 0.3;
    sd_codes codes = {.starts = starts, .indices = indices, .values = values, .capacity = N * N};
    sd_dictionary *dictionary;
    sd_coder *coder;
    EXPECT(sd_dictionary_new(rows[100], SD_FLOAT32, N - 100, D, &dictionary) == SD_OK);
    EXPECT(sd_coder_new(dictionary, &options, 64, &coder) == SD_OK);
    EXPECT(sd_code(coder, rows, N, &codes) == SD_OK); /* BLAS sets up its own buffers once. */
    long before = n_allocations;
    EXPECT(sd_code(coder, rows, N, &codes) == SD_OK && n_allocations == before);
    sd_coder_free(coder);
    sd_dictionary_free(dictionary);
}

static void misuse_layers(void)
{
    int64_t degrees[] = {7, 51};
    double weights[] = {1, 1}, dimension;
    sd_layer layer = {50, 2000, 1, degrees, weights, 0.1, SD_BALANCED, 0, 0};
    EXPECT(sd_layer_dimension(&layer, &dimension) == SD_OK && fabs(dimension - 295.19) < 0.01);
    EXPECT(sd_layer_dimension(NULL, &dimension) == SD_NULL_POINTER);
    EXPECT(sd_layer_input_moments(&layer, NULL) == SD_NULL_POINTER);
    layer.n_degrees = 2;
    EXPECT(sd_layer_dimension(&layer, &dimension) == SD_BAD_LAYER);
    layer.n_degrees = 1, weights[0] = NAN;
    EXPECT(sd_layer_dimension(&layer, &dimension) == SD_BAD_LAYER);
    weights[0] = 1, degrees[0] = 0;
    EXPECT(sd_layer_dimension(&layer, &dimension) == SD_NO_ACTIVE_CELL);
}

int main(void)
{
    EXPECT(sd_code(NULL, NULL, 0, NULL) == SD_NOT_INITIALIZED);
    sd_status status = sd_init();
    EXPECT(strcmp(setlocale(LC_CTYPE, NULL), "C") == 0);
    if (status == SD_OK) {
        misuse_coding();
        misuse_layers();
        for (sd_method method = SD_MATCHING_PURSUIT; method <= SD_LASSO; method++)
            code_without_allocating(method);
        sd_finalize();
        EXPECT(sd_coherence(NULL, NULL) == SD_NOT_INITIALIZED);
        EXPECT(sd_init() == SD_OK && sd_coherence(NULL, NULL) == SD_NULL_POINTER);
    }
    puts(sd_message(status));
    return n_failures != 0;
}
