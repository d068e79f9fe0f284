/* Vectors for the CPU. A file named *.simd.c is compiled once for each instruction set, at that
 * set's own width; the baseline serves every other processor, and on Arm it is NEON.
 *
 * There, define     const my_table CN_SIMD_NAME(my_table) = {...};
 * elsewhere, write  CN_SIMD_DECLARE(const my_table, my_table);
 * and choose with   CN_SIMD_CHOOSE(device->simd_level, my_table), which gives a pointer. */
#ifndef CN_DEVICE_SIMD_H
#define CN_DEVICE_SIMD_H

#include "device/device.h"

/* The widest vector of any set, in floats: pad rows to it. */
enum { CN_MAX_LANES = 16 };

#ifdef __x86_64__
#define CN_SIMD_DECLARE(type, name) extern type name##_baseline, name##_avx2, name##_avx512
#define CN_SIMD_ALL(name) name##_baseline, name##_avx2, name##_avx512
#define CN_SIMD_CHOOSE(level, name)                                                                \
    ((level) == CN_SIMD_AVX512 ? &name##_avx512                                                    \
     : (level) == CN_SIMD_AVX2 ? &name##_avx2                                                      \
                               : &name##_baseline)
#else
#define CN_SIMD_DECLARE(type, name) extern type name##_baseline
#define CN_SIMD_ALL(name) name##_baseline
#define CN_SIMD_CHOOSE(level, name) ((void)(level), &name##_baseline)
#endif

#if CN_LANES == 16
#define CN_SIMD_NAME(name) name##_avx512
#elif CN_LANES == 8
#define CN_SIMD_NAME(name) name##_avx2
#else
#define CN_SIMD_NAME(name) name##_baseline
#endif

/* Item kernels leave vectors to the compiler, and build faster without the intrinsics. */
#if defined CN_LANES && !defined CN_ITEM_KERNELS

#ifdef __x86_64__
#include <immintrin.h>
#elif defined __aarch64__
#include <arm_neon.h>
#endif
#include <string.h>

#define CN_INLINE static inline __attribute__((always_inline))

typedef float cn_floats __attribute__((vector_size(4 * CN_LANES)));
typedef int32_t cn_ints __attribute__((vector_size(4 * CN_LANES)));
typedef uint32_t cn_uints __attribute__((vector_size(4 * CN_LANES)));

CN_INLINE cn_floats cn_splat(float value)
{
    return value - (cn_floats){0};
}

/* Loads and stores need no alignment. */
CN_INLINE cn_floats cn_load(const float *source)
{
    cn_floats values;
    memcpy(&values, source, sizeof values);
    return values;
}

CN_INLINE void cn_store(float *target, cn_floats values)
{
    memcpy(target, &values, sizeof values);
}

/* The mask is the result of a comparison. */
CN_INLINE cn_floats cn_select(cn_ints mask, cn_floats if_set, cn_floats if_clear)
{
    return (cn_floats)((mask & (cn_ints)if_set) | (~mask & (cn_ints)if_clear));
}

#if CN_LANES == 16
#define CN_X86(operation) _mm512_##operation##_ps
#elif CN_LANES == 8
#define CN_X86(operation) _mm256_##operation##_ps
#elif defined __x86_64__
#define CN_X86(operation) _mm_##operation##_ps
#endif

/* Writes an aligned vector past the caches, without first reading its line. Fill whole lines in
 * quick succession, and call cn_end_streaming before the task ends. */
CN_INLINE void cn_stream(cn_floats *target, cn_floats values)
{
#ifdef CN_X86
    CN_X86(stream)((float *)target, values);
#else
    *target = values;
#endif
}

CN_INLINE void cn_end_streaming(void)
{
#ifdef CN_X86
    _mm_sfence();
#endif
}

CN_INLINE cn_floats cn_lesser(cn_floats a, cn_floats b)
{
#ifdef CN_X86
    return CN_X86(min)(a, b);
#else
    return cn_select(a < b, a, b);
#endif
}

CN_INLINE cn_floats cn_greater(cn_floats a, cn_floats b)
{
#ifdef CN_X86
    return CN_X86(max)(a, b);
#else
    return cn_select(a > b, a, b);
#endif
}

CN_INLINE cn_floats cn_square_root(cn_floats values)
{
#ifdef CN_X86
    return CN_X86(sqrt)(values);
#elif defined __aarch64__
    return vsqrtq_f32(values);
#else
    for (int lane = 0; lane < CN_LANES; lane++)
        values[lane] = __builtin_sqrtf(values[lane]);
    return values;
#endif
}

#endif
#endif
