/* Moving values between the lanes of vectors. For *.simd.c files. */
#ifndef CN_FFT_CPU_LANES_H
#define CN_FFT_CPU_LANES_H

#include "device/simd.h"

enum { CN_CACHE_LINE = 64 };

/* Given a count, Clang unrolls before it inlines, and leaves arrays of vectors in memory. */
#ifdef __clang__
#define CN_UNROLL _Pragma("clang loop unroll(full)")
#else
#define CN_UNROLL _Pragma("GCC unroll 32")
#endif

#define CN_FOUR_LANES(rule, lane) rule(lane), rule((lane) + 1), rule((lane) + 2), rule((lane) + 3)
#if CN_LANES == 16
#define CN_EACH_LANE(rule)                                                                         \
    CN_FOUR_LANES(rule, 0), CN_FOUR_LANES(rule, 4), CN_FOUR_LANES(rule, 8), CN_FOUR_LANES(rule, 12)
#elif CN_LANES == 8
#define CN_EACH_LANE(rule) CN_FOUR_LANES(rule, 0), CN_FOUR_LANES(rule, 4)
#else
#define CN_EACH_LANE(rule) CN_FOUR_LANES(rule, 0)
#endif

/* Lane i of the result is lane rule(i) of a followed by b. */
#ifdef __clang__
#define CN_SHUFFLE(a, b, rule) __builtin_shufflevector(a, b, CN_EACH_LANE(rule))
#else
#define CN_SHUFFLE(a, b, rule) __builtin_shuffle(a, b, (cn_ints){CN_EACH_LANE(rule)})
#endif

/* Rules that take one instruction everywhere. The first four stay within each quartet of lanes. */
#define CN_ZIP_LOW(i) ((i) / 4 * 4 + (i) % 4 / 2 + (i) % 2 * CN_LANES)
#define CN_ZIP_HIGH(i) (CN_ZIP_LOW(i) + 2)
#define CN_UNZIP_EVEN(i) ((i) / 4 * 4 + (i) % 2 * 2 + (i) % 4 / 2 * CN_LANES)
#define CN_UNZIP_ODD(i) (CN_UNZIP_EVEN(i) + 1)
#define CN_EVEN_QUARTETS(i) ((i) / 4 * 8 + (i) % 4)
#define CN_ODD_QUARTETS(i) (CN_EVEN_QUARTETS(i) + 4)

CN_INLINE cn_ints cn_lane_numbers(void)
{
    return (cn_ints){CN_EACH_LANE(+)};
}

/* Lane j of vector i changes places with lane i of vector j. */
CN_INLINE void cn_transpose(cn_floats square[CN_LANES])
{
    CN_UNROLL
    for (int i = 0; i < CN_LANES; i += 4) {
        cn_floats *rows = square + i;
        const cn_floats even_low = CN_SHUFFLE(rows[0], rows[2], CN_ZIP_LOW);
        const cn_floats even_high = CN_SHUFFLE(rows[0], rows[2], CN_ZIP_HIGH);
        const cn_floats odd_low = CN_SHUFFLE(rows[1], rows[3], CN_ZIP_LOW);
        const cn_floats odd_high = CN_SHUFFLE(rows[1], rows[3], CN_ZIP_HIGH);
        rows[0] = CN_SHUFFLE(even_low, odd_low, CN_ZIP_LOW);
        rows[1] = CN_SHUFFLE(even_low, odd_low, CN_ZIP_HIGH);
        rows[2] = CN_SHUFFLE(even_high, odd_high, CN_ZIP_LOW);
        rows[3] = CN_SHUFFLE(even_high, odd_high, CN_ZIP_HIGH);
    }
    CN_UNROLL
    for (int apart = 4; apart < CN_LANES; apart *= 2) {
        CN_UNROLL
        for (int pair = 0; pair < CN_LANES / 2; pair++) {
            const int i = pair + pair / apart * apart;
            const cn_floats first = square[i], second = square[i + apart];
            square[i] = CN_SHUFFLE(first, second, CN_EVEN_QUARTETS);
            square[i + apart] = CN_SHUFFLE(first, second, CN_ODD_QUARTETS);
        }
    }
}

/* The first `count` lanes, for the ends of rows. The others load as zero. */
CN_INLINE cn_floats cn_load_some(const float *source, int count)
{
    if (count >= CN_LANES)
        return cn_load(source);
#if CN_LANES == 16
    return _mm512_maskz_loadu_ps(count > 0 ? (1u << count) - 1 : 0, source);
#elif CN_LANES == 8
    return _mm256_maskload_ps(source, (__m256i)(cn_lane_numbers() < count));
#else
    return (cn_floats){count > 0 ? source[0] : 0, count > 1 ? source[1] : 0,
                       count > 2 ? source[2] : 0, 0};
#endif
}

CN_INLINE void cn_store_some(float *target, cn_floats values, int count)
{
    if (count >= CN_LANES) {
        cn_store(target, values);
        return;
    }
#if CN_LANES == 16
    _mm512_mask_storeu_ps(target, count > 0 ? (1u << count) - 1 : 0, values);
#elif CN_LANES == 8
    _mm256_maskstore_ps(target, (__m256i)(cn_lane_numbers() < count), values);
#else
    for (int lane = 0; lane < count; lane++)
        target[lane] = values[lane];
#endif
}

#endif
