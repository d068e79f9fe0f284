/* The CPU's twin of the window kernels. A task is one band of one frame. */
#ifndef CN_SPECKLE_WINDOW_CPU_BANDS_H
#define CN_SPECKLE_WINDOW_CPU_BANDS_H

#include "core/arithmetic.h"
#include "device/simd.h"
#include "speckle/window/exact.h"

typedef struct cn_bands {
    cn_strips strips;
    cn_recipe recipe;
    const uint8_t *pixels;
    float *results;
    uint32_t *scratch;
} cn_bands;

/* A thread's scratch memory is CN_BAND_LINES lines, each a row of words with this margin at both
 * ends. */
enum { CN_BAND_LINES = 6, CN_BAND_MARGIN = CN_EXACT_MAX_WINDOW / 2 + 1 };

static inline size_t cn_band_line_words(int width)
{
    return (size_t)CN_ROUND_UP(width, CN_MAX_LANES) + (size_t)2 * CN_BAND_MARGIN;
}

CN_SIMD_DECLARE(const cn_task, cn_band_task);

#endif
