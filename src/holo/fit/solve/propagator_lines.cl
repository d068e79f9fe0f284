/* The propagator in two passes each way, with lines of VARIANT points. A forward transform is the
 * conjugate of the inverse one of the conjugate.
 *
 * Between the passes, 2^interleave rows are interleaved so that the first pass writes whole
 * sectors: in runs of four waves on the way forward, and wave by wave on the way back. */
#include "fft/line_fft.clh"
#include "holo/fit/solve/transfer.clh"

VARIANTS(CN_FFT_LENGTHS)

enum { FORWARD_INTERLEAVE = 2, FORWARD_RUN = 4, BACK_RUN = 1 };

/* The slots of a work-item lie a multiple of four apart, which is a whole number of runs and of
 * interleaved blocks. */
FUNCTION size_t between_index(int slot, int y, int kx, int width, int height, int interleave,
                              int run)
{
    const int strand = y & ((1 << interleave) - 1), within = kx & (run - 1);
    return ((size_t)slot * height + (y - strand)) * width +
           (((kx - within) << interleave) + strand * run + within);
}

/* The grid runs over the rows of all windows. */
typedef struct window_row {
    int slot, y, left, width;
    bool exists;
} window_row;

FUNCTION window_row row_of_group(cn_slots slots, int height)
{
    int slot = 0, row = GROUP_X * GROUP_ROWS + row_in_group();
    for (; slot + 1 < slots.count && row >= slots.windows[slot].height; slot++)
        row -= slots.windows[slot].height;
    const cn_window window = slots.windows[slot];
    const bool exists = row < window.height;
    const window_row found = {slot, wrapped(window.top + row, height), window.left,
                              exists ? window.width : 0, exists};
    return found;
}

GROUP_KERNEL(GROUP_ROWS *LINE_ITEMS)
void fit_rows_forward(GLOBAL const float2 *restrict planes, GLOBAL float2 *restrict between,
                      cn_slots slots, int height, GLOBAL const float2 *restrict twiddles)
{
    LOCAL_POOL(line_cell, pool, GROUP_ROWS * LINE_PITCH);
    const line_place place = place_in_row(pool);
    const window_row row = row_of_group(slots, height);
    planes += ((size_t)row.slot * height + row.y) * VARIANT + place.item;
    float re[LINE_SLOTS], im[LINE_SLOTS];
    UNROLL
    for (int i = 0; i < LINE_INPUTS; i++) {
        float2 value = make_float2(0, 0);
        if (line_has_input(place.item, i) &&
            is_within(line_input_index(place.item, i), row.left, row.width, VARIANT))
            value = planes[line_input_index(0, i)];
        re[i] = value.x;
        im[i] = -value.y;
    }
    line_transform(place, twiddles, re, im);
    between += between_index(row.slot, row.y, place.item, VARIANT, height, FORWARD_INTERLEAVE,
                             FORWARD_RUN);
    UNROLL
    for (int i = 0; i < LINE_OUTPUTS; i++)
        if (row.exists && line_has_output(place.item, i))
            between[line_output_index(0, i) << FORWARD_INTERLEAVE] = make_float2(re[i], im[i]);
}

GROUP_KERNEL(GROUP_COLUMNS *LINE_ITEMS)
void fit_columns_forward(GLOBAL const float2 *restrict between,
                         GLOBAL const uint32_t *restrict axial, GLOBAL float2 *restrict spectrum,
                         cn_slots slots, int replace, int width,
                         GLOBAL const float2 *restrict twiddles)
{
    LOCAL_POOL(line_cell, pool, GROUP_COLUMNS * LINE_PITCH);
    const line_place place = place_in_column(pool);
    const int kx = GROUP_X * GROUP_COLUMNS + column_in_group();
    spectrum += (size_t)kx * VARIANT + place.item;
    float sum_re[LINE_OUTPUTS], sum_im[LINE_OUTPUTS];
    UNROLL
    for (int i = 0; i < LINE_OUTPUTS; i++) {
        float2 before = make_float2(0, 0);
        if (!replace && line_has_output(place.item, i))
            before = spectrum[line_output_index(0, i)];
        sum_re[i] = before.x;
        sum_im[i] = before.y;
    }
    for (int slot = 0; slot < slots.count; slot++) {
        const cn_window window = window_of(slots, slot);
        GLOBAL const float2 *column = between + between_index(slot, place.item, kx, width, VARIANT,
                                                              FORWARD_INTERLEAVE, FORWARD_RUN);
        float re[LINE_SLOTS], im[LINE_SLOTS];
        UNROLL
        for (int i = 0; i < LINE_INPUTS; i++) {
            float2 value = make_float2(0, 0);
            if (line_has_input(place.item, i) &&
                is_within(line_input_index(place.item, i), window.top, window.height, VARIANT))
                value = column[line_input_index(0, i) * width];
            re[i] = value.x;
            im[i] = value.y;
        }
        line_transform(place, twiddles, re, im);
        UNROLL
        for (int i = 0; i < LINE_OUTPUTS; i++) {
            const int ky = line_has_output(place.item, i) ? line_output_index(place.item, i) : 0;
            const float2 wave = transfer(axial, kx, ky, window.z, VARIANT);
            sum_re[i] += re[i] * wave.x + im[i] * wave.y;
            sum_im[i] += re[i] * wave.y - im[i] * wave.x;
        }
    }
    UNROLL
    for (int i = 0; i < LINE_OUTPUTS; i++)
        if (line_has_output(place.item, i))
            spectrum[line_output_index(0, i)] = make_float2(sum_re[i], sum_im[i]);
}

/* The grid has the slots along x, so that they find the spectrum in the cache. */
GROUP_KERNEL(GROUP_COLUMNS *LINE_ITEMS)
void fit_columns_back(GLOBAL const float2 *restrict spectrum, GLOBAL const uint32_t *restrict axial,
                      GLOBAL float2 *restrict between, cn_slots slots, int width, int interleave,
                      GLOBAL const float2 *restrict twiddles)
{
    LOCAL_POOL(line_cell, pool, GROUP_COLUMNS * LINE_PITCH);
    const line_place place = place_in_column(pool);
    const int kx = GROUP_Y * GROUP_COLUMNS + column_in_group();
    const cn_window window = window_of(slots, GROUP_X);
    float re[LINE_SLOTS], im[LINE_SLOTS];
    UNROLL
    for (int i = 0; i < LINE_INPUTS; i++) {
        const int ky = line_has_input(place.item, i) ? line_input_index(place.item, i) : 0;
        const float2 wave = transfer(axial, kx, ky, window.z, VARIANT);
        const float2 value = (spectrum + (size_t)kx * VARIANT)[ky];
        re[i] = value.x * wave.x + value.y * wave.y;
        im[i] = value.y * wave.x - value.x * wave.y;
    }
    line_transform(place, twiddles, re, im);
    between += between_index(GROUP_X, place.item, kx, width, VARIANT, interleave, BACK_RUN);
    UNROLL
    for (int i = 0; i < LINE_OUTPUTS; i++)
        if (line_has_output(place.item, i) &&
            is_within(line_output_index(place.item, i), window.top, window.height, VARIANT))
            between[line_output_index(0, i) * width] = make_float2(re[i], im[i]);
}

GROUP_KERNEL(GROUP_ROWS *LINE_ITEMS)
void fit_rows_back(GLOBAL const float2 *restrict between, GLOBAL float2 *restrict planes,
                   cn_slots slots, int height, int interleave,
                   GLOBAL const float2 *restrict twiddles)
{
    LOCAL_POOL(line_cell, pool, GROUP_ROWS * LINE_PITCH);
    const line_place place = place_in_row(pool);
    const window_row row = row_of_group(slots, height);
    between += between_index(row.slot, row.y, place.item, VARIANT, height, interleave, BACK_RUN);
    float re[LINE_SLOTS], im[LINE_SLOTS];
    UNROLL
    for (int i = 0; i < LINE_INPUTS; i++) {
        float2 value = make_float2(0, 0);
        if (row.exists && line_has_input(place.item, i))
            value = between[line_input_index(0, i) << interleave];
        re[i] = value.x;
        im[i] = value.y;
    }
    line_transform(place, twiddles, re, im);
    const float scale = 1.0f / ((float)VARIANT * (float)height);
    planes += ((size_t)row.slot * height + row.y) * VARIANT + place.item;
    UNROLL
    for (int i = 0; i < LINE_OUTPUTS; i++)
        if (line_has_output(place.item, i) &&
            is_within(line_output_index(place.item, i), row.left, row.width, VARIANT))
            planes[line_output_index(0, i)] = make_float2(scale * re[i], scale * im[i]);
}
