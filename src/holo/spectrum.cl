/* The steps round a plain transform of the padded frame. */
#include "holo/plane_bits.h"

ITEM_KERNEL void spectrum_pad(item_id item, GLOBAL const float *contrast, int width, int height,
                              int padded_width, float scale, GLOBAL float2 *padded)
{
    float value = 0;
    if (item.x < width && item.y < height)
        value = scale * contrast[(size_t)item.y * width + item.x];
    padded[(size_t)item.y * padded_width + item.x] = make_float2(value, 0);
}

FUNCTION int folded(int k, int length)
{
    return min(k, length - k);
}

FUNCTION size_t table_index(item_id item, int padded_width, int padded_height)
{
    return (size_t)folded(item.y, padded_height) * (padded_width / 2 + 1) +
           folded(item.x, padded_width);
}

/* An odd first phase marks an evanescent wave. */
FUNCTION bool propagates(uint32_t first_phase)
{
    return (first_phase & 1) == 0;
}

/* The grid's z counts planes from `first`. `bands` holds two limits for each plane. */
ITEM_KERNEL void spectrum_propagate(item_id item, GLOBAL const float2 *spectrum,
                                    GLOBAL const uint32_t *first_phases,
                                    GLOBAL const uint32_t *phase_steps, GLOBAL const int *bands,
                                    int padded_width, int padded_height, int first,
                                    GLOBAL float2 *planes)
{
    const int plane = first + item.z;
    const size_t entry = table_index(item, padded_width, padded_height);
    const size_t index = (size_t)item.y * padded_width + item.x;
    const bool kept = propagates(first_phases[entry]) &&
                      folded(item.x, padded_width) <= bands[2 * plane] &&
                      folded(item.y, padded_height) <= bands[2 * plane + 1];
    const float2 wave = complex_multiply(
        spectrum[index], phasor(first_phases[entry] + (uint32_t)plane * phase_steps[entry]));
    /* A product, as Oclgrind takes the result of a choice between vectors for unset. */
    const float gain = kept ? 1.0f : 0.0f;
    planes[(size_t)item.z * padded_height * padded_width + index] =
        make_float2(gain * wave.x, gain * wave.y);
}

/* Crops fields, adds the reference wave, and writes planes from `first` on. `kind` is a
 * cn_plane_kind. */
ITEM_KERNEL void field_to_planes(item_id item, GLOBAL const float2 *fields, int field_width,
                                 int field_height, float reference, int kind, int width, int height,
                                 int first, GLOBAL float *planes)
{
    const float2 field = fields[((size_t)item.z * field_height + item.y) * field_width + item.x];
    const float re = field.x + reference;
    const size_t index = ((size_t)(first + item.z) * height + item.y) * width + item.x;
    if (kind == 2) {
        planes[2 * index] = re;
        planes[2 * index + 1] = field.y;
    } else {
        planes[index] = kind == 1 ? atan2f(field.y, re) : sqrtf(re * re + field.y * field.y);
    }
}

/* Lowers the squared amplitudes in `least`. */
ITEM_KERNEL void field_to_least(item_id item, GLOBAL const float2 *fields, int field_width,
                                int field_height, int count, int width, GLOBAL float *least)
{
    float power = least[(size_t)item.y * width + item.x];
    for (int plane = 0; plane < count; plane++) {
        const float2 field = fields[((size_t)plane * field_height + item.y) * field_width + item.x];
        power = fminf((field.x + 1) * (field.x + 1) + field.y * field.y, power);
    }
    least[(size_t)item.y * width + item.x] = power;
}

/* Takes plane `number` of a bundle into its image of cn_sweep_brightest. */
ITEM_KERNEL void field_to_brightest(item_id item, GLOBAL const float2 *field, int field_width,
                                    int width, int height, int image, int number,
                                    GLOBAL uint32_t *brightest)
{
    const float2 value = field[(size_t)item.y * field_width + item.x];
    const float amplitude = sqrtf((value.x + 1) * (value.x + 1) + value.y * value.y);
    const uint32_t marked = (float_bits(amplitude) & ~CN_SWEEP_PLANE_BITS) | (uint32_t)number;
    GLOBAL uint32_t *kept = brightest + ((size_t)image * height + item.y) * width + item.x;
    if (number == 0 || marked > *kept)
        *kept = marked;
}

ITEM_KERNEL void power_to_amplitude(item_id item, int width, GLOBAL float *image)
{
    const size_t index = (size_t)item.y * width + item.x;
    image[index] = sqrtf(image[index]);
}

/* The spectrum for the fused sweep, where a wave at plane k is magnitude * phasor(phase + k step).
 * `waves` holds the magnitude's bits and the phase. Runs of `columns` neighbouring columns lie
 * together from top to bottom, as a group reads them. */
ITEM_KERNEL void spectrum_to_polar(item_id item, GLOBAL const float2 *spectrum,
                                   GLOBAL const uint32_t *first_phases,
                                   GLOBAL const uint32_t *phase_steps, int padded_width,
                                   int padded_height, int columns, GLOBAL uint64_t *waves,
                                   GLOBAL uint32_t *steps)
{
    const size_t entry = table_index(item, padded_width, padded_height);
    const float2 wave = spectrum[(size_t)item.y * padded_width + item.x];
    const float magnitude =
        propagates(first_phases[entry]) ? sqrtf(wave.x * wave.x + wave.y * wave.y) : 0;
    /* In half steps first, as half a turn would overflow a signed word. */
    const uint32_t phase = 2 * (uint32_t)(int32_t)(atan2f(wave.y, wave.x) * (0x1p31f / TWO_PI));
    const int column = item.x & (columns - 1);
    const size_t index =
        (size_t)(item.x - column) * padded_height + (size_t)item.y * columns + column;
    waves[index] = (uint64_t)(phase + first_phases[entry]) << 32 | float_bits(magnitude);
    steps[index] = phase_steps[entry];
}
