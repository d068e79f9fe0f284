/* Carries lines of interleaved pairs into a tile, through its transform and back. */
#include "fft/cpu_fft_passes.h"

#include "core/arithmetic.h"

/* A square of floats holds this many complex values of each line. */
enum { PAIRS = CN_LANES / 2 };

/* Columns lie too far apart for the processor to foresee. */
enum { ROWS_AHEAD = 12 };

/* Where the real part goes in the tile; the imaginary part goes in the other half. */
CN_INLINE cn_floats *part(cn_complexes *value, bool imaginary)
{
    return imaginary ? &value->im : &value->re;
}

CN_INLINE void read_square(const cn_fft_pass *pass, const float *rows, int lines, int first,
                           int count, cn_complexes *tile)
{
    const ptrdiff_t stride = (ptrdiff_t)2 * pass->plan->length;
    const int32_t *places = pass->plan->input_place + first;
    const bool swap = pass->forward;
    cn_floats square[CN_LANES];
    CN_UNROLL
    for (int line = 0; line < CN_LANES; line++)
        square[line] = line < lines ? cn_load_some(rows + line * stride, 2 * count) : cn_splat(0);
    cn_transpose(square);
    CN_UNROLL
    for (int i = 0; i < CN_LANES; i++)
        if (i / 2 < count)
            *part(tile + places[i / 2], i % 2 != swap) = square[i];
}

CN_INLINE void write_square(const cn_fft_pass *pass, float *rows, int lines, int first, int count,
                            cn_complexes *tile)
{
    const ptrdiff_t stride = (ptrdiff_t)2 * pass->plan->length;
    const int32_t *places = pass->plan->output_place + first;
    const bool swap = pass->forward;
    cn_floats square[CN_LANES];
    CN_UNROLL
    for (int i = 0; i < CN_LANES; i++)
        square[i] = i / 2 < count ? *part(tile + places[i / 2], i % 2 != swap) : cn_splat(0);
    cn_transpose(square);
    CN_UNROLL
    for (int line = 0; line < CN_LANES; line++)
        if (line < lines)
            cn_store_some(rows + line * stride, square[line], 2 * count);
}

static void transform_rows(void *argument, size_t index, int worker)
{
    const cn_fft_pass *pass = argument;
    const int length = pass->plan->length;
    const int lines = CN_MIN(CN_LANES, pass->outer - (int)index * CN_LANES);
    const int whole = lines == CN_LANES ? length / PAIRS * PAIRS : 0;
    cn_complexes *tile = (cn_complexes *)(pass->scratch + (size_t)worker * pass->tile_bytes);
    float *rows = pass->data + index * CN_LANES * 2 * (size_t)length;

    for (int n = 0; n < whole; n += PAIRS)
        read_square(pass, rows + (ptrdiff_t)2 * n, CN_LANES, n, PAIRS, tile);
    for (int n = whole; n < length; n += PAIRS)
        read_square(pass, rows + (ptrdiff_t)2 * n, lines, n, length - n, tile);
    cn_lines_transform(pass->plan, tile);
    for (int k = 0; k < whole; k += PAIRS)
        write_square(pass, rows + (ptrdiff_t)2 * k, CN_LANES, k, PAIRS, tile);
    for (int k = whole; k < length; k += PAIRS)
        write_square(pass, rows + (ptrdiff_t)2 * k, lines, k, length - k, tile);
}

CN_INLINE void prefetch_pairs(const float *pairs)
{
    __builtin_prefetch(pairs);
    __builtin_prefetch(pairs + CN_LANES);
}

/* The columns reach the lanes out of order, and return the same way. */
CN_INLINE void transform_strip(const cn_fft_pass *pass, float *strip, int lines, cn_complexes *tile)
{
    const cn_line_plan plan = *pass->plan;
    const ptrdiff_t stride = (ptrdiff_t)2 * pass->inner;
    const bool swap = pass->forward;
    for (int n = 0; n < plan.length; n++) {
        const float *row = strip + n * stride;
        prefetch_pairs(strip + CN_MIN(n + ROWS_AHEAD, plan.length - 1) * stride);
        const cn_floats left = cn_load_some(row, 2 * lines);
        const cn_floats right = cn_load_some(row + CN_LANES, 2 * lines - CN_LANES);
        cn_complexes *value = tile + plan.input_place[n];
        *part(value, swap) = CN_SHUFFLE(left, right, CN_UNZIP_EVEN);
        *part(value, !swap) = CN_SHUFFLE(left, right, CN_UNZIP_ODD);
    }
    cn_lines_transform(&plan, tile);
    for (int k = 0; k < plan.length; k++) {
        float *row = strip + k * stride;
        prefetch_pairs(strip + CN_MIN(k + ROWS_AHEAD, plan.length - 1) * stride);
        cn_complexes *value = tile + plan.output_place[k];
        const cn_floats re = *part(value, swap), im = *part(value, !swap);
        cn_store_some(row, CN_SHUFFLE(re, im, CN_ZIP_LOW), 2 * lines);
        cn_store_some(row + CN_LANES, CN_SHUFFLE(re, im, CN_ZIP_HIGH), 2 * lines - CN_LANES);
    }
}

static void transform_columns(void *argument, size_t index, int worker)
{
    const cn_fft_pass *pass = argument;
    const size_t inner = (size_t)pass->inner, strips = CN_DIVIDE_UP(inner, CN_LANES);
    const size_t column = index % strips * CN_LANES;
    cn_complexes *tile = (cn_complexes *)(pass->scratch + (size_t)worker * pass->tile_bytes);
    float *strip = pass->data + 2 * (index / strips * (size_t)pass->plan->length * inner + column);
    if (column + CN_LANES <= inner)
        transform_strip(pass, strip, CN_LANES, tile);
    else
        transform_strip(pass, strip, (int)(inner - column), tile);
}

const cn_fft_passes CN_SIMD_NAME(cn_fft_passes) = {transform_rows, transform_columns};
