/* Any window on any width. A group covers a strip of columns, with a margin on each side that only
 * supplies sums. Each work-item shares the running totals across its quad, so a window costs one
 * read at each end and one for every four columns between. */
#ifdef ON_GPU
#include "speckle/window/quads.clh"

/* Two sets alternate, which saves a second barrier for each row. */
#define SET_SIZE (4 * CN_ANY_GROUP)

/* Gives 16-bit pixels whatever the frame holds. */
FUNCTION uint64_t load_any_quad(GLOBAL const uint8_t *frame, cn_strips strips, int x, int y)
{
    const bool inside = x >= 0 && x < strips.width && y >= 0 && y < strips.height;
    GLOBAL const uint8_t *address = frame + ((int64_t)y * strips.width + x) * strips.pixel_bytes;
    if (strips.pixel_bytes == 2 && strips.width % 4 == 0)
        return load_quad(address, 2, inside);
    uint32_t values[4] = {0};
    UNROLL
    for (int i = 0; i < 4; i++)
        if (inside && x + i < strips.width)
            values[i] =
                strips.pixel_bytes == 2 ? ((GLOBAL const uint16_t *)address)[i] : address[i];
    return (values[0] | values[1] << 16) | (uint64_t)(values[2] | values[3] << 16) << 32;
}

/* Neighbouring work-items use neighbouring banks. */
FUNCTION int slot_of(int column)
{
    return (column & 3) * CN_ANY_GROUP + (column >> 2);
}

FUNCTION void sum_across(cn_recipe recipe, cn_strips strips, int x, int y,
                         LOCAL const uint32_t *sums, LOCAL const uint64_t *squares, float *values)
{
    const int rows = places_inside(y, strips.radius, strips.height);
    const int before = -strips.radius - 1, last = strips.radius;
    uint32_t sum = 0;
    uint64_t square = 0;
    for (int quad = before >> 2; quad < last >> 2; quad++) {
        sum += sums[LOCAL_ID + slot_of(4 * quad + 3)];
        square += squares[LOCAL_ID + slot_of(4 * quad + 3)];
    }
    UNROLL
    for (int i = 0; i < 4; i++) {
        const int left = LOCAL_ID + slot_of(before + i), right = LOCAL_ID + slot_of(last + i);
        const uint32_t whole_sum = sum + sums[right] - sums[left];
        const uint64_t whole_square = square + squares[right] - squares[left];
        const int count = rows * places_inside(x + i, strips.radius, strips.width);
        values[i] = exact_contrast_squared(recipe, false, count, whole_sum, whole_square);
        /* An end that leaves its quad takes the total of that quad along. */
        if (((last + i) & 3) == 3) {
            sum += sums[right];
            square += squares[right];
        }
        if (((before + i) & 3) == 3) {
            sum -= sums[left];
            square -= squares[left];
        }
    }
}

FUNCTION void store_any_quad(GLOBAL float *row, int width, int x, const float *values)
{
    if (width % 4 == 0) {
        store_quad(row + x, values);
        return;
    }
    UNROLL
    for (int i = 0; i < 4; i++)
        if (x + i < width)
            row[x + i] = values[i];
}

GROUP_KERNEL_RESIDENT(CN_ANY_GROUP, 4)
void any_window(GLOBAL const uint8_t *pixels, cn_strips strips, int margin, cn_recipe recipe,
                GLOBAL float *results)
{
    LOCAL_ARRAY(uint32_t, shared_sums, 2 * SET_SIZE);
    LOCAL_ARRAY(uint64_t, shared_squares, 2 * SET_SIZE);
    const int x = 4 * (GROUP_X * (CN_ANY_GROUP - 2 * margin) + LOCAL_ID - margin);
    const bool has_results =
        LOCAL_ID >= margin && LOCAL_ID < CN_ANY_GROUP - margin && x < strips.width;
    const int top = GROUP_Y * strips.band_rows, bottom = min(top + strips.band_rows, strips.height);
    const size_t first = (size_t)GROUP_Z * strips.height * strips.width;
    GLOBAL const uint8_t *frame = pixels + first * strips.pixel_bytes;

    uint32_t sums[4] = {0};
    uint64_t squares[4] = {0};
    for (int y = top - strips.radius; y < top + strips.radius; y++) {
        const uint64_t quad = load_any_quad(frame, strips, x, y);
        UNROLL
        for (int i = 0; i < 4; i++)
            slide_column(&sums[i], &squares[i], quad_pixel(quad, 2, i), 0);
    }
    uint64_t entering = load_any_quad(frame, strips, x, top + strips.radius);
    uint64_t leaving = load_quad(frame, 2, false);
    for (int y = top; y < bottom; y++) {
        const int set = (y & 1) * SET_SIZE;
        uint32_t sum = 0;
        uint64_t square = 0;
        UNROLL
        for (int i = 0; i < 4; i++) {
            slide_column(&sums[i], &squares[i], quad_pixel(entering, 2, i),
                         quad_pixel(leaving, 2, i));
            shared_sums[set + LOCAL_ID + slot_of(i)] = sum += sums[i];
            shared_squares[set + LOCAL_ID + slot_of(i)] = square += squares[i];
        }
        entering = load_any_quad(frame, strips, x, y + strips.radius + 1);
        leaving = load_any_quad(frame, strips, x, y - strips.radius);
        BARRIER();
        if (has_results) {
            float values[4];
            sum_across(recipe, strips, x, y, shared_sums + set, shared_squares + set, values);
            finish_quad(recipe, values);
            store_any_quad(results + first + (size_t)y * strips.width, strips.width, x, values);
        }
    }
}
#endif
