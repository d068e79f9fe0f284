#include "speckle/warnings.h"

#include "core/arithmetic.h"

#include <math.h>
#include <stdlib.h>

enum { MAP_ROWS = 16, FRAME_ROWS = 32 };

#define MOST_CLIPPED 1e-3
#define MOST_NAN 0.9
#define MOST_AT_REST 0.5

/* The first pixel of one of `count` rows that are spread evenly. */
static size_t row_start(int index, int count, int width, int height)
{
    return (size_t)(2 * index + 1) * (size_t)height / (size_t)(2 * count) * (size_t)width;
}

cornu_status cn_glance_at(cn_step *step, const cn_buffer *map, int width, int height,
                          cn_glance *glance)
{
    float *row = malloc((size_t)width * sizeof *row);
    cornu_status status = row ? CORNU_OK : cn_out_of_memory(step->error);
    const int rows = CN_MIN(height, MAP_ROWS);
    double nans = 0, zeros = 0, logarithms = 0;
    for (int i = 0; row && status == CORNU_OK && i < rows; i++) {
        status = cn_buffer_read(step->device, map, row_start(i, rows, width, height) * sizeof *row,
                                row, (size_t)width * sizeof *row, step->error);
        for (int x = 0; status == CORNU_OK && x < width; x++) {
            nans += isnan(row[x]) ? 1 : 0;
            zeros += row[x] == 0;
            logarithms += row[x] > 0 ? logf(row[x]) : 0;
        }
    }
    free(row);
    const double count = (double)rows * width;
    *glance = (cn_glance){nans / count, zeros / count, exp(logarithms / (count - nans - zeros))};
    return status;
}

/* The top of 8, 10, 12, 14 or 16 bits. Cameras that fill the high bits stop a little short. */
static bool is_full_scale(unsigned level)
{
    return level == 255 || level == 1023 || level == 4095 || level == 16383 || level >= 65472;
}

/* The greatest value in some rows of a frame, and the share of their pixels that have it. */
static double share_at_peak(cn_image_format format, const uint8_t *frame, unsigned *peak)
{
    const bool is_narrow = format.dtype == CORNU_UINT8;
    const int rows = CN_MIN(format.height, FRAME_ROWS);
    unsigned greatest = 0, count = 0;
    for (int pass = 0; pass < 2 && (pass == 0 || is_full_scale(greatest)); pass++)
        for (int i = 0; i < rows; i++) {
            const size_t start = row_start(i, rows, format.width, format.height);
            const uint16_t *wide = (const void *)frame;
            for (size_t at = start; at < start + (size_t)format.width; at++) {
                const unsigned level = is_narrow ? frame[at] : wide[at];
                count += pass == 1 && level == *peak;
                greatest = CN_MAX(greatest, level);
            }
            *peak = greatest;
        }
    return count > 1 ? count / ((double)rows * format.width) : 0;
}

cornu_status cn_warn_of_clipping(cn_step *step, int first, int frames, bool *has_warned)
{
    const cn_image_format format = cn_step_format(step, 0);
    if (format.channels != 1 || !(format.dtype == CORNU_UINT8 || format.dtype == CORNU_UINT16))
        return CORNU_OK;
    const void *pixels = NULL;
    CN_TRY(cn_step_input_host(step, 0, &pixels));
    const size_t bytes = (size_t)format.width * (size_t)format.height * cn_dtype_size(format.dtype);
    for (int i = first; i < first + frames && !*has_warned; i++) {
        unsigned peak = 0;
        const double share = share_at_peak(format, (const uint8_t *)pixels + i * bytes, &peak);
        *has_warned = share > MOST_CLIPPED;
        if (*has_warned)
            cn_step_warn(
                step,
                "repair: about %.1f%% of frame %.0f is clipped at %u, where the contrast is "
                "too low; give this flag to correct every frame",
                100 * share, step->metadata.frame + i, peak);
    }
    return CORNU_OK;
}

cornu_status cn_warn_of_map(cn_step *step, const cn_buffer *map, int width, int height,
                            bool is_flow)
{
    cn_glance glance;
    CN_TRY(cn_glance_at(step, map, width, height, &glance));
    if (glance.nan_share > MOST_NAN)
        cn_step_warn(step, "nearly all of the first map is NaN: the frames are black or flat, or "
                           "the dark frame, the masks or the noise correction take everything");
    else if (is_flow && glance.zero_share > MOST_AT_REST)
        cn_step_warn(step, "beta: K squared reaches it in most of the first map, so flow is 0 "
                           "there; either nothing moves or beta is too low");
    return CORNU_OK;
}
