/* Windows of 5 and 7, on widths that are a multiple of four. A work-item walks down a quad of
 * columns with the sums of the window's rows in registers, so there is no local memory and no
 * barrier, and it reads a row once.
 *
 * Instructions are as scarce as bandwidth. So the first groups take the rim, where windows are cut
 * short, and the others have no bounds to test and a constant count. */
#define WINDOWS 5, 7
VARIANTS(WINDOWS)

#define RADIUS (VARIANT / 2)
#include "speckle/window/row_sums.clh"

#define ROWS_AHEAD 4
#define RESIDENT 3

/* Unrolled by the window, the rows' sums need not move from register to register. */
#if defined ON_CUDA || defined ON_NVIDIA
#define UNROLL_BY(count) PRAGMA(unroll count)
#define PRAGMA(text) _Pragma(#text)
#else
#define UNROLL_BY(count)
#endif

FUNCTION three_quads load_row(GLOBAL const uint8_t *own, int pixel_bytes, bool has_left,
                              bool has_right)
{
    three_quads row;
    row.left = load_quad(own - 4 * pixel_bytes, pixel_bytes, has_left);
    row.own = load_quad(own, pixel_bytes, true);
    row.right = load_quad(own + 4 * pixel_bytes, pixel_bytes, has_right);
    return row;
}

FUNCTION void store_windows(quad_sums sums, const int *counts, int pixel_bytes, cn_recipe recipe,
                            GLOBAL float *target)
{
    float values[4];
    UNROLL
    for (int i = 0; i < 4; i++) {
        const int sum = (int)sums.plain[i], count = counts[i];
        float spread = (float)(count * (int)sums.by_low[i] - sum * sum);
        if (pixel_bytes == 2) {
            const uint64_t part = add_product(add_product(0, sum, sum), sums.by_low[i], -count);
            spread = -(float)(int64_t)add_product(part, sums.by_high[i], -256 * count);
        }
        values[i] = contrast_squared(recipe, (float)count, (float)sum, spread);
    }
    finish_quad(recipe, values);
    store_quad(target, values);
}

/* First come the top and bottom rows, then both ends of each row between. */
FUNCTION void map_rim_quad(GLOBAL const uint8_t *frame, int pixel_bytes, cn_strips strips,
                           cn_recipe recipe, int index, GLOBAL float *map)
{
    if (index >= CN_RIM_QUADS(strips))
        return;
    const int quads = strips.width / 4, line = index / quads, end = index - 2 * RADIUS * quads;
    const int x = end < 0 ? 4 * index - line * strips.width : (end & 1) * (strips.width - 4);
    const int y = end >= 0        ? RADIUS + end / 2
                  : line < RADIUS ? line
                                  : strips.height - 2 * RADIUS + line;
    quad_sums total = no_sums();
    for (int row = max(y - RADIUS, 0); row < min(y + RADIUS + 1, strips.height); row++) {
        GLOBAL const uint8_t *own = frame + ((size_t)row * strips.width + x) * pixel_bytes;
        const three_quads pixels = load_row(own, pixel_bytes, x > 0, x + 4 < strips.width);
        slide_sums(&total, sums_of_row(pixels, pixel_bytes), no_sums());
    }
    int counts[4];
    UNROLL
    for (int i = 0; i < 4; i++)
        counts[i] =
            places_inside(y, RADIUS, strips.height) * places_inside(x + i, RADIUS, strips.width);
    store_windows(total, counts, pixel_bytes, recipe, map + (size_t)y * strips.width + x);
}

/* The work-items of a row's two ends idle, which keeps the stores of the others aligned. */
FUNCTION void walk_band(GLOBAL const uint8_t *frame, int pixel_bytes, cn_strips strips,
                        cn_recipe recipe, int index, GLOBAL float *map)
{
    const int band = index / (strips.width / 4), x = 4 * index - band * strips.width;
    const int top = RADIUS + band * strips.band_rows, pitch = strips.width * pixel_bytes;
    const int rows = min(strips.band_rows, strips.height - RADIUS - top);
    if (rows <= 0 || x == 0 || x + 4 == strips.width)
        return;
    const int whole = VARIANT * VARIANT, counts[4] = {whole, whole, whole, whole};
    const size_t first = (size_t)top * strips.width + x;
    GLOBAL const uint8_t *source = frame + first * pixel_bytes - RADIUS * pitch;
    GLOBAL float *target = map + first;
    UNROLL
    for (int i = 1; i <= ROWS_AHEAD; i++)
        if (i < rows)
            fetch_ahead(source + (2 * RADIUS + i) * pitch);

    quad_sums total = no_sums(), held[VARIANT];
    held[0] = total;
    UNROLL
    for (int i = 1; i < VARIANT; i++, source += pitch) {
        held[i] = sums_of_row(load_row(source, pixel_bytes, true, true), pixel_bytes);
        slide_sums(&total, held[i], no_sums());
    }
    three_quads next = load_row(source, pixel_bytes, true, true);
    UNROLL_BY(VARIANT)
    for (int left = rows; left > 0; left--, target += strips.width) {
        const quad_sums entering = sums_of_row(next, pixel_bytes);
        /* The next row travels while this one is worked out. */
        source += (uint32_t)(left > 1 ? pitch : 0);
        next = load_row(source, pixel_bytes, true, true);
        if (left > ROWS_AHEAD + 1)
            fetch_ahead(source + ROWS_AHEAD * pitch);
        slide_sums(&total, entering, held[0]);
        UNROLL
        for (int i = 1; i < VARIANT; i++)
            held[i - 1] = held[i];
        held[VARIANT - 1] = entering;
        store_windows(total, counts, pixel_bytes, recipe, target);
    }
}

FUNCTION void map_frames(GLOBAL const uint8_t *pixels, int pixel_bytes, cn_strips strips,
                         cn_recipe recipe, GLOBAL float *results)
{
    const size_t first = (size_t)GROUP_Y * strips.height * strips.width;
    GLOBAL const uint8_t *frame = pixels + first * pixel_bytes;
    GLOBAL float *map = results + first;
    const int index = GROUP_X * CN_TUNED_GROUP + LOCAL_ID;
    const int inner = index - CN_RIM_GROUPS(strips) * CN_TUNED_GROUP;
    if (inner < 0)
        map_rim_quad(frame, pixel_bytes, strips, recipe, index, map);
#ifdef ON_CUDA /* the usual results get loops without a branch */
    else if (recipe.result == CN_CONTRAST)
        walk_band(frame, pixel_bytes, strips, with_result(recipe, CN_CONTRAST), inner, map);
    else if (recipe.result == CN_BANDYOPADHYAY)
        walk_band(frame, pixel_bytes, strips, with_result(recipe, CN_BANDYOPADHYAY), inner, map);
#endif
    else
        walk_band(frame, pixel_bytes, strips, recipe, inner, map);
}

GROUP_KERNEL_RESIDENT(CN_TUNED_GROUP, RESIDENT)
void tuned_window_8(GLOBAL const uint8_t *pixels, cn_strips strips, cn_recipe recipe,
                    GLOBAL float *results)
{
    map_frames(pixels, 1, strips, recipe, results);
}

GROUP_KERNEL_RESIDENT(CN_TUNED_GROUP, RESIDENT)
void tuned_window_16(GLOBAL const uint8_t *pixels, cn_strips strips, cn_recipe recipe,
                     GLOBAL float *results)
{
    map_frames(pixels, 2, strips, recipe, results);
}
