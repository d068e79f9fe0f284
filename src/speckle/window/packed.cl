/* Windows of 5 to 15, on widths that are a multiple of four. A work-item slides sums down its quad
 * of columns and shares those with its neighbours. A group covers a strip, with a margin on each
 * side that only supplies sums.
 *
 * One word holds both sums: 225 squares fit in its low 40 bits, and 225 pixels in the other 24.
 * What overflows on the way to a window's word cancels. */
#define WINDOWS 5, 7, 9, 11, 13, 15
VARIANTS(WINDOWS)

#include "speckle/window/quads.clh"

#define RADIUS (VARIANT / 2)
#define SQUARE_BITS 40
#define ROWS_AHEAD 4
#define RESIDENT 8

/* Two sets alternate, which saves a second barrier for each row. */
#define SET_SIZE (4 * CN_PACKED_GROUP)

FUNCTION void slide_quad(uint64_t *columns, uint64_t entering, uint64_t leaving, int pixel_bytes)
{
    UNROLL
    for (int i = 0; i < 4; i++) {
        const int in = quad_pixel(entering, pixel_bytes, i);
        const int out = quad_pixel(leaving, pixel_bytes, i);
        const uint64_t word = add_product(columns[i], in - out, in + out);
        const uint32_t high = (uint32_t)(word >> 32) + ((uint32_t)(in - out) << (SQUARE_BITS - 32));
        columns[i] = (uint64_t)high << 32 | (uint32_t)word;
    }
}

/* The sum of the first `count` columns of the quad that is `offset` to the right. */
FUNCTION uint64_t prefix_of(const uint64_t *own, LOCAL const uint64_t *shared, int offset,
                            int count)
{
    if (count == 0)
        return 0;
    return offset == 0 ? own[count - 1] : shared[(count - 1) * CN_PACKED_GROUP + offset];
}

FUNCTION void sum_across(const uint64_t *own, LOCAL const uint64_t *shared, uint64_t *windows)
{
    /* Where each quad starts, counted from the first that a window reaches. */
    uint64_t starts[5] = {0};
    UNROLL
    for (int quad = -RADIUS >> 2; quad < 2; quad++)
        starts[quad + 3] = starts[quad + 2] + prefix_of(own, shared, quad, 4);
    UNROLL
    for (int i = 0; i < 4; i++) {
        const int first = i - RADIUS, end = i + RADIUS + 1;
        windows[i] = starts[(end >> 2) + 2] - starts[(first >> 2) + 2] +
                     prefix_of(own, shared, end >> 2, end & 3) -
                     prefix_of(own, shared, first >> 2, first & 3);
    }
}

FUNCTION void store_windows(const uint64_t *windows, const int *counts, cn_recipe recipe,
                            bool is_plain, GLOBAL float *target)
{
    float values[4];
    UNROLL
    for (int i = 0; i < 4; i++)
        values[i] = exact_contrast_squared(recipe, is_plain, counts[i],
                                           (uint32_t)(windows[i] >> SQUARE_BITS),
                                           windows[i] & (((uint64_t)1 << SQUARE_BITS) - 1));
    finish_quad(recipe, values);
    store_quad(target, values);
}

/* `held` is a ring of the window's rows, so that a row is read once. */
FUNCTION void walk_band(GLOBAL const uint8_t *pixels, int pixel_bytes, cn_strips strips,
                        cn_recipe recipe, bool is_plain, LOCAL uint64_t *shared,
                        LOCAL uint64_t *held, GLOBAL float *results)
{
    const int x = 4 * (GROUP_X * CN_PACKED_STRIP + LOCAL_ID - CN_PACKED_MARGIN);
    const bool inside = x >= 0 && x < strips.width;
    const bool has_results =
        inside && LOCAL_ID >= CN_PACKED_MARGIN && LOCAL_ID < CN_PACKED_GROUP - CN_PACKED_MARGIN;
    const int top = GROUP_Y * strips.band_rows, bottom = min(top + strips.band_rows, strips.height);
    const int rows_end = inside ? min(bottom + RADIUS, strips.height) : 0;
    const int64_t first = ((int64_t)GROUP_Z * strips.height + top) * strips.width + x;
    const int64_t pitch = (int64_t)strips.width * pixel_bytes;
    GLOBAL const uint8_t *source = pixels + first * pixel_bytes - RADIUS * pitch;
    GLOBAL float *target = results + first;

    uint64_t columns[4] = {0};
    UNROLL
    for (int i = 0; i < VARIANT - 1; i++, source += pitch) {
        const int y = top - RADIUS + i;
        const uint64_t quad = load_quad(source, pixel_bytes, y >= 0 && y < rows_end);
        slide_quad(columns, quad, 0, pixel_bytes);
        held[i * CN_PACKED_GROUP] = quad;
    }
    uint64_t entering = load_quad(source, pixel_bytes, top + RADIUS < rows_end), leaving = 0;
    int slot = (VARIANT - 1) * CN_PACKED_GROUP, set = 0;
    for (int y = top; y < bottom;) {
        /* Rows with equal counts run together, so that what follows from those is found once. */
        const int rows = places_inside(y, RADIUS, strips.height);
        const int end = rows == VARIANT ? min(bottom, strips.height - RADIUS) : y + 1;
        int counts[4];
        UNROLL
        for (int i = 0; i < 4; i++)
            counts[i] = rows * places_inside(x + i, RADIUS, strips.width);
        for (; y < end; y++, target += strips.width) {
            slide_quad(columns, entering, leaving, pixel_bytes);
            source += pitch;
            held[slot] = entering;
            slot = slot == (VARIANT - 1) * CN_PACKED_GROUP ? 0 : slot + CN_PACKED_GROUP;
            leaving = held[slot];
            entering = load_quad(source, pixel_bytes, y + RADIUS + 1 < rows_end);
            if (y + RADIUS + 1 + ROWS_AHEAD < rows_end)
                fetch_ahead(source + ROWS_AHEAD * pitch);

            uint64_t own[4], windows[4], sum = 0;
            UNROLL
            for (int i = 0; i < 4; i++)
                own[i] = sum += columns[i];
            set ^= SET_SIZE;
            UNROLL
            for (int i = 0; i < 4; i++)
                shared[set + i * CN_PACKED_GROUP] = own[i];
            BARRIER();
            if (has_results) {
                sum_across(own, shared + set, windows);
                store_windows(windows, counts, recipe, is_plain, target);
            }
        }
    }
}

FUNCTION void map_strip(GLOBAL const uint8_t *pixels, int pixel_bytes, cn_strips strips,
                        cn_recipe recipe, LOCAL uint64_t *shared, LOCAL uint64_t *held,
                        GLOBAL float *results)
{
#if defined ON_CUDA || defined ON_NVIDIA /* the usual results get loops without a branch */
    const bool is_plain = recipe.gain == 0 && recipe.dark_variance == 0 && recipe.least_mean == 0;
    if (is_plain && recipe.result == CN_CONTRAST)
        walk_band(pixels, pixel_bytes, strips, with_result(recipe, CN_CONTRAST), true, shared, held,
                  results);
    else if (is_plain && recipe.result == CN_BANDYOPADHYAY)
        walk_band(pixels, pixel_bytes, strips, with_result(recipe, CN_BANDYOPADHYAY), true, shared,
                  held, results);
    else
#endif
        walk_band(pixels, pixel_bytes, strips, recipe, false, shared, held, results);
}

GROUP_KERNEL_RESIDENT(CN_PACKED_GROUP, RESIDENT)
void packed_window_8(GLOBAL const uint8_t *pixels, cn_strips strips, cn_recipe recipe,
                     GLOBAL float *results)
{
    LOCAL_ARRAY(uint64_t, shared, 2 * SET_SIZE);
    LOCAL_ARRAY(uint64_t, held, VARIANT * CN_PACKED_GROUP);
    map_strip(pixels, 1, strips, recipe, shared + LOCAL_ID, held + LOCAL_ID, results);
}

GROUP_KERNEL_RESIDENT(CN_PACKED_GROUP, RESIDENT)
void packed_window_16(GLOBAL const uint8_t *pixels, cn_strips strips, cn_recipe recipe,
                      GLOBAL float *results)
{
    LOCAL_ARRAY(uint64_t, shared, 2 * SET_SIZE);
    LOCAL_ARRAY(uint64_t, held, VARIANT * CN_PACKED_GROUP);
    map_strip(pixels, 2, strips, recipe, shared + LOCAL_ID, held + LOCAL_ID, results);
}
