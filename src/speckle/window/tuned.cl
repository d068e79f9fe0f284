/* Windows of 5 and 7, on widths that are a multiple of four. A work-item keeps the sums of its own
 * columns and of those beside them in registers, so there is no local memory and no barrier, and
 * the cache serves all but the first read of a pixel. */
#include "speckle/window/quads.clh"

#define WINDOWS 5, 7
VARIANTS(WINDOWS)

#define RADIUS (VARIANT / 2)
#define COLUMNS (4 + 2 * RADIUS)
#define ROWS_AHEAD 4
#define RESIDENT 6

typedef struct three_quads {
    uint64_t left, own, right;
} three_quads;

FUNCTION three_quads load_row(GLOBAL const uint8_t *own, int pixel_bytes, bool inside,
                              bool has_left, bool has_right)
{
    three_quads row;
    row.left = load_quad(own - 4 * pixel_bytes, pixel_bytes, inside && has_left);
    row.own = load_quad(own, pixel_bytes, inside);
    row.right = load_quad(own + 4 * pixel_bytes, pixel_bytes, inside && has_right);
    return row;
}

FUNCTION int row_pixel(three_quads row, int pixel_bytes, int column)
{
    const int place = column + 4 - RADIUS;
    return quad_pixel(place < 4   ? row.left
                      : place < 8 ? row.own
                                  : row.right,
                      pixel_bytes, place % 4);
}

FUNCTION void sum_across(cn_recipe recipe, cn_strips strips, int x, int y, const uint32_t *sums,
                         const uint64_t *squares, float *values)
{
    const int rows = places_inside(y, RADIUS, strips.height);
    uint32_t sum = 0;
    uint64_t square = 0;
    UNROLL
    for (int column = 0; column < 2 * RADIUS; column++) {
        sum += sums[column];
        square += squares[column];
    }
    UNROLL
    for (int i = 0; i < 4; i++) {
        sum += sums[i + 2 * RADIUS];
        square += squares[i + 2 * RADIUS];
        const int count = rows * places_inside(x + i, RADIUS, strips.width);
        values[i] = exact_contrast_squared(recipe, count, sum, square);
        sum -= sums[i];
        square -= squares[i];
    }
}

FUNCTION void walk_band(GLOBAL const uint8_t *pixels, int pixel_bytes, cn_strips strips,
                        cn_recipe recipe, GLOBAL float *results)
{
    const int index = GROUP_X * CN_TUNED_GROUP + LOCAL_ID, quads = strips.width / 4;
    const int band = index / quads, x = 4 * index - band * strips.width,
              top = band * strips.band_rows;
    const int bottom = min(top + strips.band_rows, strips.height);
    if (top >= bottom)
        return;
    const bool has_left = x > 0, has_right = x + 4 < strips.width;
    const int pitch = strips.width * pixel_bytes;
    const size_t first = ((size_t)GROUP_Y * strips.height + top) * strips.width + x;
    GLOBAL const uint8_t *source = pixels + first * pixel_bytes - RADIUS * pitch;
    GLOBAL float *target = results + first;

    uint32_t sums[COLUMNS] = {0};
    uint64_t squares[COLUMNS] = {0};
    UNROLL
    for (int i = -RADIUS; i < RADIUS; i++, source += pitch) {
        const bool inside = top + i >= 0 && top + i < strips.height;
        const three_quads row = load_row(source, pixel_bytes, inside, has_left, has_right);
        UNROLL
        for (int column = 0; column < COLUMNS; column++)
            slide_column(&sums[column], &squares[column], row_pixel(row, pixel_bytes, column), 0);
    }
    three_quads entering =
        load_row(source, pixel_bytes, top + RADIUS < strips.height, has_left, has_right);
    three_quads leaving = load_row(source, pixel_bytes, false, false, false);
    for (int y = top; y < bottom; y++, target += strips.width) {
        UNROLL
        for (int column = 0; column < COLUMNS; column++)
            slide_column(&sums[column], &squares[column], row_pixel(entering, pixel_bytes, column),
                         row_pixel(leaving, pixel_bytes, column));
        /* The next rows travel while this one is worked out. */
        source += pitch;
        entering =
            load_row(source, pixel_bytes, y + RADIUS + 1 < strips.height, has_left, has_right);
        leaving = load_row(source - VARIANT * pitch, pixel_bytes, y >= RADIUS, has_left, has_right);
        if (y + ROWS_AHEAD + 1 < min(bottom, strips.height - RADIUS))
            fetch_ahead(source + ROWS_AHEAD * pitch);

        float values[4];
        sum_across(recipe, strips, x, y, sums, squares, values);
        finish_quad(recipe, values);
        store_quad(target, values);
    }
}

GROUP_KERNEL_RESIDENT(CN_TUNED_GROUP, RESIDENT)
void tuned_window_8(GLOBAL const uint8_t *pixels, cn_strips strips, cn_recipe recipe,
                    GLOBAL float *results)
{
    walk_band(pixels, 1, strips, recipe, results);
}

GROUP_KERNEL_RESIDENT(CN_TUNED_GROUP, RESIDENT)
void tuned_window_16(GLOBAL const uint8_t *pixels, cn_strips strips, cn_recipe recipe,
                     GLOBAL float *results)
{
    walk_band(pixels, 2, strips, recipe, results);
}
