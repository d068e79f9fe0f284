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
    /* An odd number of cache lines, so that the lines do not compete for the same sets. */
    return ((size_t)CN_ROUND_UP(width, CN_MAX_LANES) + (size_t)4 * CN_BAND_MARGIN) | CN_MAX_LANES;
}

typedef struct cn_band_lines {
    uint32_t *sums, *squares, *high_squares; /* over the rows of the window */
    ptrdiff_t odd;                           /* a little past the middle of a line */
    float *columns;                          /* of each window, that lie inside the frame */
    float *values;
} cn_band_lines;

/* Moving the window down a row, and turning the sums into a row of values: K or the mean if
 * that is the result, else K^2. */
typedef struct cn_band_passes {
    void (*slide)(cn_band_lines lines, cn_strips strips, const uint8_t *entering,
                  const uint8_t *leaving);
    void (*sum_across)(cn_band_lines lines, cn_strips strips, float rows, cn_recipe recipe);
} cn_band_passes;

CN_SIMD_DECLARE(const cn_band_passes, cn_tuned_passes);
CN_SIMD_DECLARE(const cn_task, cn_band_task);

#endif
