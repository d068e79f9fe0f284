/* The sweep in two passes: the transfer function and the transforms down the columns, then those
 * along the rows and what is wanted of them. Rows and columns of the padding are never stored. */
#include "fft/line_fft.clh"
#include "holo/gpu_sweep_batch.h"
#include "holo/plane_bits.h"

VARIANTS(CN_FFT_LENGTHS)

enum { HOLDS_WAVES = CN_SWEEP_HOLDS_WAVES(GROUP_COLUMNS, VARIANT) };

FUNCTION uint32_t interleaved_index(cn_sweep_batch batch, uint32_t y, uint32_t kx)
{
    const uint32_t strand = y & ((1u << batch.interleave) - 1);
    return (y - strand) * batch.padded_width + (kx << batch.interleave) + strand;
}

/* From row y to the row `down` below it. Most lengths step by whole interleaved blocks. */
FUNCTION int interleaved_distance(cn_sweep_batch batch, int y, int down)
{
    if (down % (1 << CN_SWEEP_MAX_INTERLEAVE) == 0)
        return down * batch.padded_width;
    return (int)(interleaved_index(batch, y + down, 0) - interleaved_index(batch, y, 0));
}

FUNCTION void read_waves(GLOBAL const uint64_t *waves, GLOBAL const uint32_t *steps, int item,
                         float *magnitude, uint32_t *phase, uint32_t *step)
{
    UNROLL
    for (int slot = 0; slot < LINE_INPUTS; slot++) {
        const int index = line_input_index(0, slot) * GROUP_COLUMNS;
        const bool exists = line_has_input(item, slot);
        const uint64_t wave = exists ? waves[index] : 0;
        magnitude[slot] = float_from_bits((uint32_t)wave);
        phase[slot] = (uint32_t)(wave >> 32);
        step[slot] = exists ? steps[index] : 0;
    }
}

/* A plane's spectrum down one column, transformed along y. */
FUNCTION void column_field(line_place place, const float *magnitude, const uint32_t *phase,
                           const uint32_t *step, uint32_t plane, int band,
                           GLOBAL const float2 *twiddles, float *re, float *im)
{
    UNROLL
    for (int slot = 0; slot < LINE_INPUTS; slot++) {
        const float2 direction = phasor(phase[slot] + plane * step[slot]);
        const float size = line_input_in_band(place.item, slot, band) ? magnitude[slot] : 0;
        re[slot] = size * direction.x;
        im[slot] = size * direction.y;
    }
    line_transform(place, twiddles, re, im);
}

GROUP_KERNEL(GROUP_COLUMNS *LINE_ITEMS)
void sweep_columns(GLOBAL const uint64_t *restrict waves, GLOBAL const uint32_t *restrict steps,
                   GLOBAL const int *restrict bands, GLOBAL const float2 *twiddles,
                   cn_sweep_batch batch, GLOBAL float2 *between)
{
    LOCAL_POOL(line_cell, pool, GROUP_COLUMNS * LINE_PITCH);
    const line_place place = place_in_column(pool);
    const int left = GROUP_X * GROUP_COLUMNS;
    const int lowest_kx = min(left, batch.padded_width - (left + GROUP_COLUMNS - 1));
    waves += (size_t)left * VARIANT + LOCAL_ID;
    steps += (size_t)left * VARIANT + LOCAL_ID;
    between += interleaved_index(batch, place.item, left + column_in_group());

    float magnitude[LINE_INPUTS];
    uint32_t phase[LINE_INPUTS], step[LINE_INPUTS];
    if (HOLDS_WAVES)
        read_waves(waves, steps, place.item, magnitude, phase, step);
    const int begin = GROUP_Y * batch.planes_per_group;
    const int end = HOLDS_WAVES ? min(begin + batch.planes_per_group, batch.count) : begin + 1;
    for (int index = begin; index < end; index++) {
        const uint32_t plane = batch.first + index;
        if (lowest_kx > bands[2 * plane])
            continue;
        const int band = bands[2 * plane + 1];
        if (!HOLDS_WAVES)
            read_waves(waves, steps, place.item, magnitude, phase, step);
        float re[LINE_SLOTS], im[LINE_SLOTS];
        column_field(place, magnitude, phase, step, plane, band, twiddles, re, im);
        GLOBAL float2 *column = between + (size_t)index * batch.rows * batch.padded_width;
        UNROLL
        for (int slot = 0; slot < LINE_OUTPUTS; slot++) {
            const int down = line_output_index(0, slot);
            if (line_has_output(place.item, slot) && down < batch.height - place.item)
                column[interleaved_distance(batch, place.item, down)] =
                    make_float2(re[slot], im[slot]);
        }
    }
}

/* The upper halves of two floats, rounded. */
FUNCTION uint32_t packed(float re, float im)
{
    return (float_bits(re) + 0x8000u) >> 16 | ((float_bits(im) + 0x8000u) & 0xffff0000u);
}

/* Two planes in the room of one, which halves the traffic that binds both passes. The batch counts
 * pairs, but `first` is a plane. All planes have the same band. */
GROUP_KERNEL(GROUP_COLUMNS *LINE_ITEMS)
void sweep_columns_in_pairs(GLOBAL const uint64_t *restrict waves,
                            GLOBAL const uint32_t *restrict steps, GLOBAL const int *restrict bands,
                            GLOBAL const float2 *twiddles, cn_sweep_batch batch,
                            GLOBAL uint64_t *between)
{
    LOCAL_POOL(line_cell, pool, GROUP_COLUMNS * LINE_PITCH);
    const line_place place = place_in_column(pool);
    const int left = GROUP_X * GROUP_COLUMNS;
    const int lowest_kx = min(left, batch.padded_width - (left + GROUP_COLUMNS - 1));
    waves += (size_t)left * VARIANT + LOCAL_ID;
    steps += (size_t)left * VARIANT + LOCAL_ID;
    between += interleaved_index(batch, place.item, left + column_in_group());

    float magnitude[LINE_INPUTS];
    uint32_t phase[LINE_INPUTS], step[LINE_INPUTS], earlier[LINE_OUTPUTS] = {0};
    const int begin = 2 * GROUP_Y * batch.planes_per_group;
    const int end =
        lowest_kx > bands[0] ? begin : min(begin + 2 * batch.planes_per_group, 2 * batch.count);
    if (HOLDS_WAVES && begin < end)
        read_waves(waves, steps, place.item, magnitude, phase, step);
    for (int index = begin; index < end; index++) {
        if (!HOLDS_WAVES)
            read_waves(waves, steps, place.item, magnitude, phase, step);
        float re[LINE_SLOTS], im[LINE_SLOTS];
        column_field(place, magnitude, phase, step, batch.first + index, bands[1], twiddles, re,
                     im);
        GLOBAL uint64_t *column = between + (size_t)(index / 2) * batch.rows * batch.padded_width;
        UNROLL
        for (int slot = 0; slot < LINE_OUTPUTS; slot++) {
            const int down = line_output_index(0, slot);
            const uint32_t now = packed(re[slot], im[slot]);
            if ((index & 1) && line_has_output(place.item, slot) &&
                down < batch.height - place.item)
                column[interleaved_distance(batch, place.item, down)] =
                    (uint64_t)now << 32 | earlier[slot];
            earlier[slot] = now;
        }
    }
}

/* The field along row y of a plane of the batch. */
FUNCTION void row_field(line_place place, GLOBAL const float2 *between, GLOBAL const int *bands,
                        GLOBAL const float2 *twiddles, cn_sweep_batch batch, int index, int y,
                        float *re, float *im)
{
    const int band = y < batch.height ? bands[2 * (batch.first + index)] : -1;
    GLOBAL const float2 *row =
        between + (size_t)index * batch.rows * VARIANT + interleaved_index(batch, y, place.item);
    const int spacing = 1 << batch.interleave;
    UNROLL
    for (int slot = 0; slot < LINE_INPUTS; slot++) {
        float2 wave = make_float2(0, 0);
        if (line_has_input(place.item, slot) && line_input_in_band(place.item, slot, band))
            wave = row[line_input_index(0, slot) * spacing];
        re[slot] = wave.x;
        im[slot] = wave.y;
    }
    re[0] += place.item == 0 ? 1.0f : 0.0f; /* the reference wave */
    line_transform(place, twiddles, re, im);
}

FUNCTION bool is_in_frame(cn_sweep_batch batch, int item, int slot)
{
    return line_has_output(item, slot) && line_output_index(0, slot) < batch.width - item;
}

/* Writes planes from `first_output` on. The grid has the batch's planes along y. */
GROUP_KERNEL(GROUP_ROWS *LINE_ITEMS)
void sweep_rows(GLOBAL const float2 *restrict between, GLOBAL const int *restrict bands,
                GLOBAL const float2 *restrict twiddles, cn_sweep_batch batch, int is_complex,
                int first_output, GLOBAL float *restrict planes)
{
    LOCAL_POOL(line_cell, pool, GROUP_ROWS * LINE_PITCH);
    const line_place place = place_in_row(pool);
    const int y = GROUP_X * GROUP_ROWS + row_in_group();
    float re[LINE_SLOTS], im[LINE_SLOTS];
    row_field(place, between, bands, twiddles, batch, GROUP_Y, y, re, im);
    if (y >= batch.height)
        return;
    const size_t start =
        ((size_t)(first_output + GROUP_Y) * batch.height + y) * batch.width + place.item;
    if (is_complex) {
        UNROLL
        for (int slot = 0; slot < LINE_OUTPUTS; slot++)
            if (is_in_frame(batch, place.item, slot))
                ((GLOBAL float2 *)planes + start)[line_output_index(0, slot)] =
                    make_float2(re[slot], im[slot]);
    } else {
        UNROLL
        for (int slot = 0; slot < LINE_OUTPUTS; slot++)
            if (is_in_frame(batch, place.item, slot))
                (planes + start)[line_output_index(0, slot)] =
                    fast_sqrtf(re[slot] * re[slot] + im[slot] * im[slot]);
    }
}

/* Lowers the squared amplitudes in `least`, whose bits order as they do, being never negative. */
GROUP_KERNEL(GROUP_ROWS *LINE_ITEMS)
void sweep_rows_least(GLOBAL const float2 *restrict between, GLOBAL const int *restrict bands,
                      GLOBAL const float2 *twiddles, cn_sweep_batch batch, GLOBAL uint32_t *least)
{
    LOCAL_POOL(line_cell, pool, GROUP_ROWS * LINE_PITCH);
    const bool across = CN_SWEEP_READS_ACROSS(GROUP_ROWS);
    if (across) /* so it is already, but as a constant it saves address arithmetic */
        batch.interleave = CN_SWEEP_MAX_INTERLEAVE;
    const line_place place = across ? place_across(pool, GROUP_ROWS) : place_in_row(pool);
    const int y = GROUP_X * GROUP_ROWS + (across ? LOCAL_ID % GROUP_ROWS : row_in_group());
    float power[LINE_OUTPUTS];
    UNROLL
    for (int slot = 0; slot < LINE_OUTPUTS; slot++)
        power[slot] = float_from_bits(0x7f800000u);
    const int begin = GROUP_Y * batch.planes_per_group;
    const int end = min(begin + batch.planes_per_group, batch.count);
    for (int index = begin; index < end; index++) {
        float re[LINE_SLOTS], im[LINE_SLOTS];
        row_field(place, between, bands, twiddles, batch, index, y, re, im);
        UNROLL
        for (int slot = 0; slot < LINE_OUTPUTS; slot++)
            power[slot] = fminf(power[slot], re[slot] * re[slot] + im[slot] * im[slot]);
    }
    if (y >= batch.height)
        return;
    least += (size_t)y * batch.width + place.item;
    UNROLL
    for (int slot = 0; slot < LINE_OUTPUTS; slot++)
        if (is_in_frame(batch, place.item, slot))
            atomic_min_u32(least + line_output_index(0, slot), float_bits(power[slot]));
}

/* The grid has images along y, from `first_image` on, and each takes planes_per_group pairs. Unless
 * the first of those is plane 0 of its bundle, but `number`, the image holds the planes before. */
GROUP_KERNEL(GROUP_ROWS *LINE_ITEMS)
void sweep_rows_brightest(GLOBAL const uint32_t *restrict between, GLOBAL const int *restrict bands,
                          GLOBAL const float2 *twiddles, cn_sweep_batch batch, int first_image,
                          int number, GLOBAL uint32_t *brightest)
{
    LOCAL_POOL(line_cell, pool, GROUP_ROWS * LINE_PITCH);
    const bool across = CN_SWEEP_READS_ACROSS(GROUP_ROWS);
    if (across)
        batch.interleave = CN_SWEEP_MAX_INTERLEAVE;
    const line_place place = across ? place_across(pool, GROUP_ROWS) : place_in_row(pool);
    const int y = GROUP_X * GROUP_ROWS + (across ? LOCAL_ID % GROUP_ROWS : row_in_group());
    uint32_t best[LINE_OUTPUTS] = {0};
    for (int index = 0; index < 2 * batch.planes_per_group; index++) {
        const int pair = GROUP_Y * batch.planes_per_group + index / 2;
        const int band = y < batch.height ? bands[0] : -1;
        GLOBAL const uint32_t *row =
            between +
            2 * ((size_t)pair * batch.rows * VARIANT + interleaved_index(batch, y, place.item)) +
            (index & 1);
        float re[LINE_SLOTS], im[LINE_SLOTS];
        UNROLL
        for (int slot = 0; slot < LINE_INPUTS; slot++) {
            uint32_t wave = 0;
            if (line_has_input(place.item, slot) && line_input_in_band(place.item, slot, band))
                wave = row[2 * line_input_index(0, slot) << batch.interleave];
            re[slot] = float_from_bits(wave << 16);
            im[slot] = float_from_bits(wave & 0xffff0000u);
        }
        re[0] += place.item == 0 ? 1.0f : 0.0f; /* the reference wave */
        line_transform(place, twiddles, re, im);
        UNROLL
        for (int slot = 0; slot < LINE_OUTPUTS; slot++) {
            const uint32_t marked =
                (float_bits(re[slot] * re[slot] + im[slot] * im[slot]) & ~CN_SWEEP_PLANE_BITS) |
                (uint32_t)(number + index);
            best[slot] = marked > best[slot] ? marked : best[slot];
        }
    }
    if (y >= batch.height)
        return;
    brightest += ((size_t)(first_image + GROUP_Y) * batch.height + y) * batch.width + place.item;
    UNROLL
    for (int slot = 0; slot < LINE_OUTPUTS; slot++) {
        const float amplitude = fast_sqrtf(float_from_bits(best[slot]));
        const uint32_t marked =
            (float_bits(amplitude) & ~CN_SWEEP_PLANE_BITS) | (best[slot] & CN_SWEEP_PLANE_BITS);
        if (is_in_frame(batch, place.item, slot) &&
            (number == 0 || marked > brightest[line_output_index(0, slot)]))
            brightest[line_output_index(0, slot)] = marked;
    }
}
