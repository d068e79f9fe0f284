/* See volume_retrieval.h. Images are periodic, and a slope is the difference to the next pixel. */
#include "holo/retrieval.clh"

FUNCTION int after(int place, int length)
{
    return place + 1 < length ? place + 1 : 0;
}

FUNCTION int before(int place, int length)
{
    return place > 0 ? place - 1 : length - 1;
}

FUNCTION float squared(float re, float im)
{
    return re * re + im * im;
}

ITEM_KERNEL void volume_take_amplitude(item_id item, GLOBAL const float *contrast, int frame_width,
                                       int frame_height, int width, GLOBAL float *amplitude)
{
    float value = -1;
    if (item.x < frame_width && item.y < frame_height)
        value = sqrtf(fmaxf(1 + contrast[(size_t)item.y * frame_width + item.x], 0.0f));
    amplitude[(size_t)item.y * width + item.x] = value;
}

/* Goes on by this share of the last step. */
ITEM_KERNEL void volume_look_ahead(item_id item, GLOBAL const float2 *sum, GLOBAL float2 *former,
                                   float momentum, float scale, GLOBAL float2 *wanted,
                                   GLOBAL float2 *waves)
{
    const float2 now = sum[item.x];
    const float re = now.x + momentum * (now.x - former[item.x].x);
    const float im = now.y + momentum * (now.y - former[item.x].y);
    former[item.x] = now;
    wanted[item.x] = make_float2(re, im);
    waves[item.x] = make_float2(scale * re, scale * im);
}

/* Dark objects lower the mean that the frame was divided by. The first wave of the changes'
 * spectrum tells how much too bright it therefore is. */
ITEM_KERNEL void volume_level_beam(item_id item, GLOBAL const float2 *changes, float share,
                                   GLOBAL float *amplitude)
{
    amplitude[item.x] /= fmaxf(1 + share * changes[0].x, 0.5f);
}

ITEM_KERNEL void volume_add(item_id item, GLOBAL const float *values, float gain, GLOBAL float *sum)
{
    sum[item.x] += gain * values[item.x];
}

/* The spectrum of the mask that would make up for all that the others lack. */
ITEM_KERNEL void volume_aim(item_id item, GLOBAL const float2 *wanted, GLOBAL const float2 *sum,
                            GLOBAL const float2 *light, int width, int height, float wavelength,
                            float depth, GLOBAL float2 *waves)
{
    const size_t at = (size_t)item.y * width + item.x;
    waves[at] = complex_multiply(
        make_float2(wanted[at].x - sum[at].x + light[at].x, wanted[at].y - sum[at].y + light[at].y),
        transfer_of(item, width, height, wavelength, -depth));
}

/* The transmission is at most 1, and 0 where it would be under `least`. */
ITEM_KERNEL void volume_make_passive(item_id item, float least, GLOBAL float2 *mask)
{
    const float re = 1 + mask[item.x].x, im = mask[item.x].y, power = squared(re, im);
    const float kept = power < least * least ? 0.0f : 1 / sqrtf(fmaxf(power, 1.0f));
    mask[item.x] = make_float2(kept * re - 1, kept * im);
}

/* Of the slopes, and of the mask itself. */
ITEM_KERNEL void volume_powers(item_id item, GLOBAL const float2 *mask, int width, int height,
                               GLOBAL float2 *powers)
{
    const size_t row = (size_t)item.y * width;
    const float2 own = mask[row + item.x], right = mask[row + after(item.x, width)];
    const float2 below = mask[(size_t)after(item.y, height) * width + item.x];
    powers[row + item.x] = make_float2(squared(right.x - own.x, right.y - own.y) +
                                           squared(below.x - own.x, below.y - own.y),
                                       squared(own.x, own.y));
}

FUNCTION float2 smoothed_powers(GLOBAL const float2 *powers, item_id item, int width, int height)
{
    const int left = before(item.x, width), right = after(item.x, width);
    float slopes = 0, values = 0;
    UNROLL
    for (int i = 0; i < 3; i++) {
        const int y = i == 0 ? before(item.y, height) : i == 1 ? item.y : after(item.y, height);
        GLOBAL const float2 *row = powers + (size_t)y * width;
        const float weight = i == 1 ? 0.125f : 0.0625f;
        slopes += weight * (row[left].x + 2 * row[item.x].x + row[right].x);
        values += weight * (row[left].y + 2 * row[item.x].y + row[right].y);
    }
    return make_float2(slopes, values);
}

/* Raises the two peaks, which are floats' bits, to those of a row. */
ITEM_KERNEL void volume_find_peaks(item_id item, GLOBAL const float2 *powers, int width, int height,
                                   GLOBAL uint32_t *peaks)
{
    item_id pixel = item;
    float slopes = 0, values = 0;
    pixel.y = item.x;
    for (pixel.x = 0; pixel.x < width; pixel.x++) {
        const float2 near = smoothed_powers(powers, pixel, width, height);
        slopes = fmaxf(slopes, near.x);
        values = fmaxf(values, near.y);
    }
    atomic_max_u32(peaks, float_bits(slopes));
    atomic_max_u32(peaks + 1, float_bits(values));
}

/* Along a row of the frame, the sums of the powers, each cut off at its threshold. */
ITEM_KERNEL void volume_sum_weak(item_id item, GLOBAL const float2 *powers, int width,
                                 int frame_width, GLOBAL const float2 *thresholds,
                                 GLOBAL float2 *sums)
{
    GLOBAL const float2 *row = powers + (size_t)item.x * width;
    float slopes = 0, values = 0;
    for (int x = 0; x < frame_width; x++) {
        slopes += fminf(row[x].x, thresholds[0].x);
        values += fminf(row[x].y, thresholds[0].y);
    }
    sums[item.x] = make_float2(slopes, values);
}

/* One item. The thresholds are powers: a share of the peaks, or if that is more, `factor` times the
 * total of `count` sums. */
ITEM_KERNEL void volume_set_thresholds(item_id item, GLOBAL const float *peaks, float share,
                                       GLOBAL const float2 *sums, int count, float factor,
                                       GLOBAL float2 *thresholds)
{
    float slopes = 0, values = 0;
    for (int i = 0; i < count; i++) {
        slopes += sums[i].x;
        values += sums[i].y;
    }
    thresholds[item.x] = make_float2(fmaxf(share * peaks[0], factor * slopes),
                                     fmaxf(share * peaks[1], factor * values));
}

/* What Breiman's garrote keeps of each. */
ITEM_KERNEL void volume_shares(item_id item, GLOBAL const float2 *powers, int width, int height,
                               GLOBAL const float2 *thresholds, GLOBAL float2 *shares)
{
    const float2 near = smoothed_powers(powers, item, width, height);
    shares[(size_t)item.y * width + item.x] =
        make_float2(fmaxf(1 - thresholds[0].x / (near.x + 1e-20f), 0.0f),
                    fmaxf(1 - thresholds[0].y / (near.y + 1e-20f), 0.0f));
}

/* The new mask m is nearest to the kept slopes g and, by the small weight `anchor`, to the kept
 * values v. This is the right side of (anchor - laplacian) m = anchor v - div g. */
ITEM_KERNEL void volume_sources(item_id item, GLOBAL const float2 *mask,
                                GLOBAL const float2 *shares, int width, int height, float anchor,
                                GLOBAL float2 *sources)
{
    const size_t row = (size_t)item.y * width, at = row + item.x;
    const size_t left = row + before(item.x, width), right = row + after(item.x, width);
    const size_t above = (size_t)before(item.y, height) * width + item.x;
    const size_t below = (size_t)after(item.y, height) * width + item.x;
    const float own = shares[at].x, from_left = shares[left].x, from_above = shares[above].x;
    const float centre = 2 * own + from_left + from_above + anchor * shares[at].y;
    sources[at] = make_float2(centre * mask[at].x - own * (mask[right].x + mask[below].x) -
                                  from_left * mask[left].x - from_above * mask[above].x,
                              centre * mask[at].y - own * (mask[right].y + mask[below].y) -
                                  from_left * mask[left].y - from_above * mask[above].y);
}

/* Of a wave along one axis: 2 - 2 cos, without the cancellation. */
FUNCTION float bend_of(int k, int length)
{
    const float sine =
        phasor((uint32_t)(int32_t)((float)min(k, length - k) / (float)length * 0x1p31f)).y;
    return 4 * sine * sine;
}

/* Solves that, and puts the mask's light in the place of its last. */
ITEM_KERNEL void volume_renew(item_id item, GLOBAL const float2 *sources, int width, int height,
                              float wavelength, float depth, float anchor, GLOBAL float2 *light,
                              GLOBAL float2 *sum)
{
    const size_t at = (size_t)item.y * width + item.x;
    const float gain =
        (float)width * (float)height / (anchor + bend_of(item.x, width) + bend_of(item.y, height));
    const float2 wave =
        complex_multiply(sources[at], transfer_of(item, width, height, wavelength, depth));
    const float re = gain * wave.x, im = gain * wave.y;
    sum[at] = make_float2(sum[at].x + re - light[at].x, sum[at].y + im - light[at].y);
    light[at] = make_float2(re, im);
}

/* Along a row, the power of the change that the hologram still asks for. */
ITEM_KERNEL void volume_sum_misfit(item_id item, GLOBAL const float2 *change, int width,
                                   GLOBAL float *sums)
{
    GLOBAL const float2 *row = change + (size_t)item.x * width;
    float sum = 0;
    for (int x = 0; x < width; x++)
        sum += squared(row[x].x, row[x].y);
    sums[item.x] = sum;
}

/* One item. */
ITEM_KERNEL void volume_total_misfit(item_id item, GLOBAL const float *sums, int count, int attempt,
                                     GLOBAL float *misfits)
{
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += sums[i];
    misfits[attempt + item.x] = sum;
}

/* Unless the first attempt fitted better. Half of the change belongs to the twin, so twice it gives
 * what is left its true strength. */
ITEM_KERNEL void volume_give_field(item_id item, GLOBAL const float2 *light,
                                   GLOBAL const float2 *change, int width, int frame_width,
                                   GLOBAL const float *misfits, int attempt, GLOBAL float *real,
                                   GLOBAL float *imaginary)
{
    if (misfits[attempt] > misfits[0])
        return;
    const size_t at = (size_t)item.y * width + item.x;
    const size_t pixel = (size_t)item.y * frame_width + item.x;
    real[pixel] = light[at].x + 2 * change[at].x;
    imaginary[pixel] = light[at].y + 2 * change[at].y;
}

/* From the planes of the field's two parts, each with a beam, to its own without. */
ITEM_KERNEL void volume_join_parts(item_id item, GLOBAL const float2 *of_imaginary,
                                   GLOBAL float2 *field)
{
    field[item.x] = make_float2(field[item.x].x - 1 - of_imaginary[item.x].y,
                                field[item.x].y + of_imaginary[item.x].x - 1);
}
