/* Carries lines of interleaved pairs into a tile, through its transform and back. */
#include "fft/cpu_fft_passes.h"

#include "core/arithmetic.h"

/* A square of floats holds this many complex values of each line. */
enum { PAIRS = CN_LANES / 2 };

enum { STRIPS = CN_BAND_COLUMNS / CN_LANES };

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

CN_INLINE cn_complexes *tile_of(const cn_fft_pass *pass, int worker, int strip)
{
    return (cn_complexes *)(pass->scratch + (size_t)(worker * STRIPS + strip) * pass->tile_bytes);
}

static void transform_group(const cn_fft_pass *pass, float *rows, int lines, cn_complexes *tile,
                            cn_upcoming upcoming)
{
    const int length = pass->plan->length;
    const int whole = lines == CN_LANES ? length / PAIRS * PAIRS : 0;
    for (int n = 0; n < whole; n += PAIRS)
        read_square(pass, rows + (ptrdiff_t)2 * n, CN_LANES, n, PAIRS, tile);
    for (int n = whole; n < length; n += PAIRS)
        read_square(pass, rows + (ptrdiff_t)2 * n, lines, n, length - n, tile);
    cn_lines_transform(pass->plan, tile, &upcoming);
    for (int k = 0; k < whole; k += PAIRS)
        write_square(pass, rows + (ptrdiff_t)2 * k, CN_LANES, k, PAIRS, tile);
    for (int k = whole; k < length; k += PAIRS)
        write_square(pass, rows + (ptrdiff_t)2 * k, lines, k, length - k, tile);
}

static void transform_rows(void *argument, size_t band, int worker)
{
    const cn_fft_pass *pass = argument;
    const size_t row_floats = 2 * (size_t)pass->plan->length;
    const size_t end = CN_MIN((band + 1) * CN_BAND_ROWS, (size_t)pass->outer);
    for (size_t row = band * CN_BAND_ROWS; row < end; row += CN_LANES) {
        const size_t lines = CN_MIN(CN_LANES, end - row),
                     later = CN_MIN(CN_LANES, end - row - lines);
        float *rows = pass->data + row * row_floats;
        transform_group(
            pass, rows, (int)lines, tile_of(pass, worker, 0),
            cn_upcoming_of(rows + lines * row_floats, later * row_floats * sizeof(float)));
    }
}

CN_INLINE void fetch_band_row(const float *row)
{
    CN_UNROLL
    for (int i = 0; i < 2 * CN_BAND_COLUMNS; i += CN_CACHE_LINE / (int)sizeof(float))
        __builtin_prefetch(row + i, 0, 2);
}

/* The columns reach the lanes out of order, and return the same way. */
CN_INLINE void transform_band(const cn_fft_pass *shared, float *band, int columns, int worker)
{
    const cn_fft_pass pass = *shared;
    const cn_line_plan plan = *pass.plan;
    const ptrdiff_t stride = (ptrdiff_t)2 * pass.inner;
    const int strips = CN_DIVIDE_UP(columns, CN_LANES);
    for (int n = 0; n < plan.length; n++) {
        fetch_band_row(band + CN_MIN(n + ROWS_AHEAD, plan.length - 1) * stride);
        const float *pairs = band + n * stride;
        for (int strip = 0, left = 2 * columns; strip < strips;
             strip++, left -= 2 * CN_LANES, pairs += (ptrdiff_t)2 * CN_LANES) {
            const cn_floats low = cn_load_some(pairs, left);
            const cn_floats high = cn_load_some(pairs + CN_LANES, left - CN_LANES);
            cn_complexes *value = tile_of(&pass, worker, strip) + plan.input_place[n];
            *part(value, pass.forward) = CN_SHUFFLE(low, high, CN_UNZIP_EVEN);
            *part(value, !pass.forward) = CN_SHUFFLE(low, high, CN_UNZIP_ODD);
        }
    }
    for (int strip = 0; strip < strips; strip++)
        cn_lines_transform(&plan, tile_of(&pass, worker, strip), &(cn_upcoming){0});

    for (int k = 0; k < plan.length; k++) {

        fetch_band_row(band + CN_MIN(k + ROWS_AHEAD, plan.length - 1) * stride);
        float *pairs = band + k * stride;
        for (int strip = 0, left = 2 * columns; strip < strips;
             strip++, left -= 2 * CN_LANES, pairs += (ptrdiff_t)2 * CN_LANES) {
            cn_complexes *value = tile_of(&pass, worker, strip) + plan.output_place[k];
            const cn_floats re = *part(value, pass.forward), im = *part(value, !pass.forward);
            cn_store_some(pairs, CN_SHUFFLE(re, im, CN_ZIP_LOW), left);
            cn_store_some(pairs + CN_LANES, CN_SHUFFLE(re, im, CN_ZIP_HIGH), left - CN_LANES);
        }
    }
}

static void transform_columns(void *argument, size_t index, int worker)
{
    const cn_fft_pass *pass = argument;
    const size_t inner = (size_t)pass->inner, bands = CN_DIVIDE_UP(inner, CN_BAND_COLUMNS);
    const size_t column = index % bands * CN_BAND_COLUMNS;
    float *band = pass->data + 2 * (index / bands * (size_t)pass->plan->length * inner + column);
    if (column + CN_BAND_COLUMNS <= inner)
        transform_band(pass, band, CN_BAND_COLUMNS, worker);
    else
        transform_band(pass, band, (int)(inner - column), worker);
}

const cn_fft_passes CN_SIMD_NAME(cn_fft_passes) = {transform_rows, transform_columns};
