/* sd_row_primitives, compiled once for each ELEMENT type and ISA. */
#include "primitives.h"
#include "vector.h"

#define load JOIN(load, ELEMENT)

enum { ROWS_AT_ONCE = 4, ROWS_AHEAD = 6 };

INLINE const ELEMENT *row_at(const sd_rows *rows, ptrdiff_t p)
{
    return (const ELEMENT *)rows->data + rows->stride * (rows->index ? rows->index[p] : p);
}

static double sum_squares(const void *data, ptrdiff_t length)
{
    const ELEMENT *row = data;
    vdouble sums[4] = {0};
    ptrdiff_t i = 0;
    for (; i + 4 * DOUBLES <= length; i += 4 * DOUBLES)
        UNROLL for (int v = 0; v < 4; v++) {
            vdouble x = load(row + i + v * DOUBLES, DOUBLES);
            sums[v] += x * x;
        }
    for (; i < length; i += DOUBLES) {
        vdouble x = load(row + i, length - i < DOUBLES ? length - i : DOUBLES);
        sums[0] += x * x;
    }
    return sum_doubles((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

static void to_double(const void *data, ptrdiff_t length, double scale, double *out)
{
    const ELEMENT *row = data;
    ptrdiff_t i = 0;
    for (; i + DOUBLES <= length; i += DOUBLES)
        *(vdouble *)(out + i) = scale * load(row + i, DOUBLES);
    if (i < length)
        *(vdouble *)(out + i) = scale * load(row + i, length - i);
}

/* Adding and removing this rounds entries below 2⁻⁴⁴ to zero: far under what a screen can see,
 * and their products would be subnormal, which is slow. */
#define FLUSH 0x1.8p9

static void to_float(const void *data, ptrdiff_t length, double scale, float *restrict out)
{
    const ELEMENT *row = data;
    for (ptrdiff_t i = 0; i < length; i++)
        out[i] = (float)(scale * row[i] + FLUSH - FLUSH);
}

INLINE void correlate_some(const sd_rows *rows, ptrdiff_t first, int count, const double *vector,
                           double *out)
{
    const ELEMENT *row[ROWS_AT_ONCE];
    vdouble even[ROWS_AT_ONCE], odd[ROWS_AT_ONCE];
    ptrdiff_t i = 0, length = rows->length;
    UNROLL for (int p = 0; p < count; p++) {
        row[p] = row_at(rows, first + p);
        even[p] = odd[p] = (vdouble){0};
    }
    for (; i + 2 * DOUBLES <= length; i += 2 * DOUBLES)
        UNROLL for (int p = 0; p < count; p++) {
            even[p] += load(row[p] + i, DOUBLES) * load_double(vector + i, DOUBLES);
            odd[p] += load(row[p] + i + DOUBLES, DOUBLES) * load_double(vector + i + DOUBLES, DOUBLES);
        }
    for (; i < length; i += DOUBLES) {
        ptrdiff_t left = length - i < DOUBLES ? length - i : DOUBLES;
        UNROLL for (int p = 0; p < count; p++)
            even[p] += load(row[p] + i, left) * load_double(vector + i, left);
    }
    UNROLL for (int p = 0; p < count; p++)
        out[first + p] = sum_doubles(even[p] + odd[p]);
}

static void correlate(const sd_rows *rows, const double *vector, double *out)
{
    ptrdiff_t p = 0;
    for (; p + ROWS_AT_ONCE <= rows->count; p += ROWS_AT_ONCE)
        correlate_some(rows, p, ROWS_AT_ONCE, vector, out);
    for (; p < rows->count; p++)
        correlate_some(rows, p, 1, vector, out);
}

INLINE void subtract_piece(const ELEMENT *const *row, const double *weight, int count, ptrdiff_t i,
                           ptrdiff_t width, double *vector)
{
    vdouble x = *(vdouble *)(vector + i);
    UNROLL for (int p = 0; p < count; p++)
        x -= weight[p] * load(row[p] + i, width);
    *(vdouble *)(vector + i) = x;
}

INLINE void subtract_some(const sd_rows *rows, ptrdiff_t first, int count, const double *weights,
                          double *vector)
{
    const ELEMENT *row[ROWS_AT_ONCE];
    double weight[ROWS_AT_ONCE];
    ptrdiff_t i = 0, length = rows->length;
    UNROLL for (int p = 0; p < count; p++) {
        row[p] = row_at(rows, first + p);
        weight[p] = weights[first + p];
    }
    for (; i + DOUBLES <= length; i += DOUBLES)
        subtract_piece(row, weight, count, i, DOUBLES, vector);
    if (i < length)
        subtract_piece(row, weight, count, i, length - i, vector);
}

static void subtract(const sd_rows *rows, const double *weights, double *vector)
{
    ptrdiff_t p = 0;
    for (; p + ROWS_AT_ONCE <= rows->count; p += ROWS_AT_ONCE)
        subtract_some(rows, p, ROWS_AT_ONCE, weights, vector);
    for (; p < rows->count; p++)
        subtract_some(rows, p, 1, weights, vector);
}

static void add_outer(const sd_rows *rows, const void *masks, const double *weights, double scale,
                      const double *restrict vector)
{
    for (ptrdiff_t p = 0; p < rows->count; p++) {
        ELEMENT *restrict row = (ELEMENT *)row_at(rows, p);
        double weight = scale * weights[p];
        if (p + ROWS_AHEAD < rows->count)
            for (ptrdiff_t i = 0; i < rows->length && i < 128; i += 64 / sizeof(ELEMENT))
                __builtin_prefetch(row_at(rows, p + ROWS_AHEAD) + i, 1);
        if (masks) {
            const ELEMENT *mask = (const ELEMENT *)masks + (row - (const ELEMENT *)rows->data);
            for (ptrdiff_t i = 0; i < rows->length; i++)
                row[i] += weight * vector[i] * mask[i];
        } else {
            for (ptrdiff_t i = 0; i < rows->length; i++)
                row[i] += weight * vector[i];
        }
    }
}

static void rotate(void *first, void *second, ptrdiff_t length, double cosine, double sine)
{
    ELEMENT *restrict a = first, *restrict b = second;
    for (ptrdiff_t i = 0; i < length; i++) {
        double x = a[i], y = b[i];
        a[i] = cosine * x + sine * y;
        b[i] = cosine * y - sine * x;
    }
}

const sd_row_primitives JOIN(JOIN(sd_rows, ELEMENT), ISA) = {
    sum_squares, to_double, to_float, correlate, subtract, add_outer, rotate,
};
