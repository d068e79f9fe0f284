/* The transfer function, fused with the transform along the rows. The width is VARIANT. */
#include "fft/line_fft.clh"
#include "holo/fit/solve/transfer.clh"

VARIANTS(CN_FFT_LENGTHS)

/* From a copy: Mesa 22 crashes where a kernel indexes its own argument. */
FUNCTION int z_of(cn_slots slots, int slot)
{
    return slots.z[slot];
}

/* A grid has the slots along y. Padded heights are whole numbers of groups. */
GROUP_KERNEL(GROUP_ROWS *LINE_ITEMS)
void fit_rows_back(GLOBAL const float2 *restrict spectrum, GLOBAL const uint32_t *restrict axial,
                   GLOBAL float2 *restrict planes, cn_slots slots, int height,
                   GLOBAL const float2 *restrict twiddles)
{
    LOCAL_POOL(line_cell, pool, GROUP_ROWS * LINE_PITCH);
    const line_place place = place_in_row(pool);
    const int y = GROUP_X * GROUP_ROWS + row_in_group();
    const int z = z_of(slots, GROUP_Y);
    const float scale = 1.0f / ((float)VARIANT * (float)height);
    float re[LINE_SLOTS], im[LINE_SLOTS];
    UNROLL
    for (int i = 0; i < LINE_INPUTS; i++) {
        const int x = line_has_input(place.item, i) ? line_input_index(place.item, i) : 0;
        const float2 wave = transfer(x, y, axial, z, VARIANT, height);
        const float2 value = spectrum[(size_t)y * VARIANT + x];
        re[i] = scale * (value.x * wave.x + value.y * wave.y);
        im[i] = scale * (value.y * wave.x - value.x * wave.y);
    }
    line_transform(place, twiddles, re, im);
    GLOBAL float2 *row = planes + ((size_t)GROUP_Y * height + y) * VARIANT;
    UNROLL
    for (int i = 0; i < LINE_OUTPUTS; i++)
        if (line_has_output(place.item, i))
            row[line_output_index(place.item, i)] = make_float2(re[i], im[i]);
}

/* The columns are transformed already. A forward transform is the conjugate of the inverse one of
 * the conjugate. */
GROUP_KERNEL(GROUP_ROWS *LINE_ITEMS)
void fit_rows_forward(GLOBAL const float2 *restrict planes, GLOBAL const uint32_t *restrict axial,
                      GLOBAL float2 *restrict spectrum, cn_slots slots, int count, int replace,
                      int height, GLOBAL const float2 *restrict twiddles)
{
    LOCAL_POOL(line_cell, pool, GROUP_ROWS * LINE_PITCH);
    const line_place place = place_in_row(pool);
    const int y = GROUP_X * GROUP_ROWS + row_in_group();
    GLOBAL float2 *target = spectrum + (size_t)y * VARIANT;
    float sum_re[LINE_OUTPUTS], sum_im[LINE_OUTPUTS];
    UNROLL
    for (int i = 0; i < LINE_OUTPUTS; i++) {
        sum_re[i] = sum_im[i] = 0;
        if (!replace && line_has_output(place.item, i)) {
            sum_re[i] = target[line_output_index(place.item, i)].x;
            sum_im[i] = target[line_output_index(place.item, i)].y;
        }
    }
    for (int slot = 0; slot < count; slot++) {
        GLOBAL const float2 *row = planes + ((size_t)slot * height + y) * VARIANT;
        const int z = z_of(slots, slot);
        float re[LINE_SLOTS], im[LINE_SLOTS];
        UNROLL
        for (int i = 0; i < LINE_INPUTS; i++) {
            const float2 value =
                row[line_has_input(place.item, i) ? line_input_index(place.item, i) : 0];
            re[i] = value.x;
            im[i] = -value.y;
        }
        line_transform(place, twiddles, re, im);
        UNROLL
        for (int i = 0; i < LINE_OUTPUTS; i++) {
            const int x = line_has_output(place.item, i) ? line_output_index(place.item, i) : 0;
            const float2 wave = transfer(x, y, axial, z, VARIANT, height);
            sum_re[i] += re[i] * wave.x + im[i] * wave.y;
            sum_im[i] += re[i] * wave.y - im[i] * wave.x;
        }
        BARRIER();
    }
    UNROLL
    for (int i = 0; i < LINE_OUTPUTS; i++)
        if (line_has_output(place.item, i))
            target[line_output_index(place.item, i)] = make_float2(sum_re[i], sum_im[i]);
}
