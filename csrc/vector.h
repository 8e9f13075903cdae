/* Vector types as wide as the compiler's flags allow, and the few operations that the vector
 * extensions cannot spell. No other file names an instruction set's intrinsics. */
#ifndef SD_VECTOR_H
#define SD_VECTOR_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define INTRINSIC(name) _mm512_##name
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define INTRINSIC(name) _mm256_##name
#elif defined(__SSE2__)
#define VECTOR_BYTES 16
#define INTRINSIC(name) _mm_##name
#else
#define VECTOR_BYTES 16
#endif

#ifdef INTRINSIC
#include <immintrin.h>
#endif

#define PASTE(a, b) a##_##b
#define JOIN(a, b) PASTE(a, b)

/* Sizes and flags passed as constants to such a function select its specialisation. */
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

/* Stops the compiler from loading a vector again for each of its uses. */
#ifdef INTRINSIC
#define KEEP_IN_REGISTER(vector) __asm__("" : "+v"(vector))
#else
#define KEEP_IN_REGISTER(vector)
#endif

enum { FLOATS = VECTOR_BYTES / 4, DOUBLES = VECTOR_BYTES / 8 };

typedef float vfloat __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef int32_t vint __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef double vdouble __attribute__((vector_size(VECTOR_BYTES), aligned(8), may_alias));
typedef float vnarrow __attribute__((vector_size(VECTOR_BYTES / 2), aligned(4), may_alias));

INLINE vint lane_numbers(void)
{
    static const int32_t numbers[16]
        __attribute__((aligned(64))) = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return *(const vint *)numbers;
}

INLINE vfloat splat(float value) { return value - (vfloat){0}; }

INLINE vint choose(vint mask, vint yes, vint no) { return (mask & yes) | (~mask & no); }

#ifdef INTRINSIC
INLINE vfloat larger(vfloat a, vfloat b) { return INTRINSIC(max_ps)(a, b); }
INLINE vfloat smaller(vfloat a, vfloat b) { return INTRINSIC(min_ps)(a, b); }
#else
INLINE vfloat larger(vfloat a, vfloat b) { return (vfloat)choose(a > b, (vint)a, (vint)b); }
INLINE vfloat smaller(vfloat a, vfloat b) { return (vfloat)choose(a < b, (vint)a, (vint)b); }
#endif

/* Lane i of the result is lane i ^ distance of v: the step of a butterfly reduction. */
#if VECTOR_BYTES == 64
#define FLOAT_LANES(d) DOUBLE_LANES(d), 8 ^ d, 9 ^ d, 10 ^ d, 11 ^ d, 12 ^ d, 13 ^ d, 14 ^ d, 15 ^ d
#define DOUBLE_LANES(d) 0 ^ d, 1 ^ d, 2 ^ d, 3 ^ d, 4 ^ d, 5 ^ d, 6 ^ d, 7 ^ d
#elif VECTOR_BYTES == 32
#define FLOAT_LANES(d) DOUBLE_LANES(d), 4 ^ d, 5 ^ d, 6 ^ d, 7 ^ d
#define DOUBLE_LANES(d) 0 ^ d, 1 ^ d, 2 ^ d, 3 ^ d
#else
#define FLOAT_LANES(d) DOUBLE_LANES(d), 2 ^ d, 3 ^ d
#define DOUBLE_LANES(d) 0 ^ d, 1 ^ d
#endif
#ifdef __clang__
#define SWAP_FLOATS(v, distance) __builtin_shufflevector(v, v, FLOAT_LANES((distance % FLOATS)))
#define SWAP_DOUBLES(v, distance) __builtin_shufflevector(v, v, DOUBLE_LANES((distance % DOUBLES)))
#else
typedef int64_t vlong __attribute__((vector_size(VECTOR_BYTES)));
#define SWAP_FLOATS(v, distance) __builtin_shuffle(v, (vint){FLOAT_LANES(distance)})
#define SWAP_DOUBLES(v, distance) __builtin_shuffle(v, (vlong){DOUBLE_LANES(distance)})
#endif

/* Every lane of the result is the largest lane of v. */
INLINE vfloat spread_largest(vfloat v)
{
    if (FLOATS > 8)
        v = larger(v, SWAP_FLOATS(v, 8));
    if (FLOATS > 4)
        v = larger(v, SWAP_FLOATS(v, 4));
    v = larger(v, SWAP_FLOATS(v, 2));
    return larger(v, SWAP_FLOATS(v, 1));
}

INLINE vfloat spread_sum(vfloat v)
{
    if (FLOATS > 8)
        v += SWAP_FLOATS(v, 8);
    if (FLOATS > 4)
        v += SWAP_FLOATS(v, 4);
    v += SWAP_FLOATS(v, 2);
    return v + SWAP_FLOATS(v, 1);
}

INLINE double sum_doubles(vdouble v)
{
    if (DOUBLES > 4)
        v += SWAP_DOUBLES(v, 4);
    if (DOUBLES > 2)
        v += SWAP_DOUBLES(v, 2);
    return v[0] + v[1];
}

/* load_T reads `count` ≤ DOUBLES elements of type T and no more, as doubles padded with zeros. */
#if VECTOR_BYTES == 64
INLINE vdouble load_double(const double *from, ptrdiff_t count)
{
    return count == DOUBLES ? *(const vdouble *)from
                            : (vdouble)_mm512_maskz_loadu_pd((1 << count) - 1, from);
}

INLINE vdouble load_float(const float *from, ptrdiff_t count)
{
    return _mm512_cvtps_pd(count == DOUBLES ? _mm256_loadu_ps(from)
                                            : _mm256_maskz_loadu_ps((1 << count) - 1, from));
}
#elif VECTOR_BYTES == 32
INLINE vdouble load_double(const double *from, ptrdiff_t count)
{
    return count == DOUBLES ? *(const vdouble *)from
                            : (vdouble)_mm256_maskload_pd(from, (__m256i){0, 1, 2, 3} < count);
}

INLINE vdouble load_float(const float *from, ptrdiff_t count)
{
    __m128i mask = _mm_cmpgt_epi32(_mm_set1_epi32(count), _mm_setr_epi32(0, 1, 2, 3));
    return _mm256_cvtps_pd(count == DOUBLES ? _mm_loadu_ps(from) : _mm_maskload_ps(from, mask));
}
#else
INLINE vdouble load_double(const double *from, ptrdiff_t count)
{
    return count == DOUBLES ? *(const vdouble *)from : (vdouble){from[0], 0};
}

INLINE vdouble load_float(const float *from, ptrdiff_t count)
{
    return count == DOUBLES ? __builtin_convertvector(*(const vnarrow *)from, vdouble)
                            : (vdouble){from[0], 0};
}
#endif

#endif
