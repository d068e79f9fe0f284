/* What the CPU's fused passes over a spectrum share. For *.simd.c files. */
#ifndef CN_HOLO_CPU_WAVES_H
#define CN_HOLO_CPU_WAVES_H

#include "fft/cpu_lines.h"

/* exp(2 pi i phase / 2^32) to 1e-7 in the lanes of the mask, and zero in the others. The
 * polynomials are minimax fits within a quarter turn of the nearest half turn. */
CN_INLINE cn_complexes cn_phasors(cn_uints phase, cn_uints mask)
{
    const cn_floats a = __builtin_convertvector((cn_ints)(phase << 1), cn_floats) * 0x1p-31f;
    const cn_floats s = a * a;
    const cn_floats cosine =
        1 + s * (-1.23369888f + s * (0.253653207f + s * (-0.0208139635f + s * 0.000859688193f)));
    const cn_floats sine =
        a * (1.57079629f + s * (-0.64596336f +
                                s * (0.0796884802f + s * (-0.00467222744f + s * 0.000150820321f))));
    const cn_uints sign = (phase + 0x40000000u) & 0x80000000u;
    return (cn_complexes){(cn_floats)(((cn_uints)cosine ^ sign) & mask),
                          (cn_floats)(((cn_uints)sine ^ sign) & mask)};
}

/* Turns CN_LANES values of a tile into one value for each of its lanes, `step` apart. Only the
 * first `count` are written, unless they are streamed. */
CN_INLINE void cn_transpose_places(const cn_complexes *tile, const int32_t *places,
                                   cn_complexes *target, ptrdiff_t step, int count, bool streaming)
{
    cn_floats re[CN_LANES], im[CN_LANES];
    CN_UNROLL
    for (int i = 0; i < CN_LANES; i++)
        re[i] = tile[places[i]].re;
    cn_transpose(re);
    CN_UNROLL
    for (int i = 0; i < CN_LANES; i++)
        im[i] = tile[places[i]].im;
    cn_transpose(im);
    CN_UNROLL
    for (int i = 0; i < CN_LANES; i++, target += step) {
        if (streaming) {
            cn_stream(&target->re, re[i]);
            cn_stream(&target->im, im[i]);
        } else if (i < count) {
            target->re = re[i];
            target->im = im[i];
        }
    }
}

#endif
