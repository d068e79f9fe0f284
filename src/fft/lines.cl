/* Plain transforms of rows and of columns, in place. `sign` is that of the exponent: the forward
 * transform is the conjugate of the inverse one of the conjugate. */
#include "fft/line_fft.clh"

VARIANTS(CN_FFT_LENGTHS)

/* A spare line of the last group still has to reach the barriers. */
FUNCTION void transform_in_place(line_place place, GLOBAL float2 *line, size_t stride, bool exists,
                                 float sign, GLOBAL const float2 *twiddles)
{
    float re[LINE_SLOTS], im[LINE_SLOTS];
    UNROLL
    for (int slot = 0; slot < LINE_INPUTS; slot++) {
        float2 value = make_float2(0, 0);
        if (exists && line_has_input(place.item, slot))
            value = line[line_input_index(place.item, slot) * stride];
        re[slot] = value.x;
        im[slot] = sign * value.y;
    }
    line_transform(place, twiddles, re, im);
#ifdef ON_OPENCL
    /* Results overwrite what other work-items read, and BARRIER orders local memory only. */
    barrier(CLK_GLOBAL_MEM_FENCE);
#endif
    UNROLL
    for (int slot = 0; slot < LINE_OUTPUTS; slot++)
        if (exists && line_has_output(place.item, slot))
            line[line_output_index(place.item, slot) * stride] =
                make_float2(re[slot], sign * im[slot]);
}

GROUP_KERNEL(GROUP_ROWS *LINE_ITEMS)
void fft_rows(GLOBAL float2 *data, int rows, float sign, GLOBAL const float2 *restrict twiddles)
{
    LOCAL_POOL(line_cell, pool, GROUP_ROWS * LINE_PITCH);
    const int row = GROUP_X * GROUP_ROWS + row_in_group();
    transform_in_place(place_in_row(pool), data + (size_t)row * VARIANT, 1, row < rows, sign,
                       twiddles);
}

/* A grid has the images along y. */
GROUP_KERNEL(GROUP_COLUMNS *LINE_ITEMS)
void fft_columns(GLOBAL float2 *data, int width, float sign, GLOBAL const float2 *restrict twiddles)
{
    LOCAL_POOL(line_cell, pool, GROUP_COLUMNS * LINE_PITCH);
    const int column = GROUP_X * GROUP_COLUMNS + column_in_group();
    transform_in_place(place_in_column(pool), data + (size_t)GROUP_Y * VARIANT * width + column,
                       width, column < width, sign, twiddles);
}
