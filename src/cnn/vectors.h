/* The arithmetic of cells.clh on the CPU's vectors, for *.simd.c files. */
#ifndef CN_CNN_VECTORS_H
#define CN_CNN_VECTORS_H

#include "device/simd.h"

#ifdef CN_LANES

CN_INLINE cn_floats vector_multiply_add(cn_floats a, cn_floats b, cn_floats c)
{
#if CN_LANES > 4
    return CN_X86(fmadd)(a, b, c);
#elif defined __aarch64__
    return vfmaq_f32(c, a, b);
#else
    return a * b + c;
#endif
}

CN_INLINE cn_floats vector_saturate(cn_floats x, float limit)
{
    return cn_lesser(cn_greater(x, cn_splat(-limit)), cn_splat(limit));
}

CN_INLINE cn_floats output_of(cn_floats x)
{
#if CN_LANES == 16
    enum { LESSER_MAGNITUDE_WITH_FIRST_SIGN = 2 };
    return _mm512_range_ps(x, cn_splat(1), LESSER_MAGNITUDE_WITH_FIRST_SIGN);
#else
    return vector_saturate(x, 1);
#endif
}

#endif
#endif
