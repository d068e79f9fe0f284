/* See cropper.h. Lengths are in pixels. */
#include "holo/crop_window.h"

/* Of a pixel in a dense image of the window; -1 outside it. */
FUNCTION int index_in(cn_crop_window window, int x, int y)
{
    const int across = x - window.left, down = y - window.top;
    const bool is_inside =
        across >= 0 && across < window.width && down >= 0 && down < window.height;
    return is_inside ? down * window.width + across : -1;
}

/* The transform joins opposite sides, so the light fades out towards them. */
FUNCTION float edge_weight(int place, int length, float taper)
{
    const float t = fminf(((float)min(place, length - 1 - place) + 0.5f) / taper, 1.0f);
    return t * t * (3 - 2 * t);
}

/* The plane's field, less the beam. */
ITEM_KERNEL void crop_cut(item_id item, GLOBAL const float2 *plane, cn_crop_window frame,
                          cn_crop_window window, float taper, GLOBAL float2 *waves)
{
    const int at = index_in(frame, window.left + item.x, window.top + item.y);
    const float weight = at < 0 ? 0.0f
                                : edge_weight(item.x, window.width, taper) *
                                      edge_weight(item.y, window.height, taper);
    const float2 field = plane[max(at, 0)];
    waves[(size_t)item.y * window.width + item.x] =
        make_float2(weight * (field.x - 1), weight * field.y);
}

/* Goes `distance` further back. `excess` is the depth times cn_spherical_excess. */
ITEM_KERNEL void crop_refocus(item_id item, GLOBAL float2 *spectrum, int width, int height,
                              float wavelength, int is_fresnel, float distance, float excess)
{
    const float fx = (float)min(item.x, width - item.x) / (float)width;
    const float fy = (float)min(item.y, height - item.y) / (float)height;
    const float square = fx * fx + fy * fy, cosine2 = 1 - wavelength * wavelength * square;
    const float lag = wavelength * square / (is_fresnel ? 2.0f : 1 + sqrtf(fmaxf(cosine2, 0.0f)));
    const float cycles = lag * (distance + excess * wavelength * lag / 2);
    const float2 turn = phasor((uint32_t)(int32_t)((cycles - floorf(cycles)) * 0x1p30f) << 2);
    const float scale = cosine2 > 0 ? 1 / ((float)width * (float)height) : 0.0f;
    const size_t at = (size_t)item.y * width + item.x;
    spectrum[at] = complex_multiply(spectrum[at], make_float2(scale * turn.x, scale * turn.y));
}

ITEM_KERNEL void crop_compose(item_id item, GLOBAL const float2 *waves, cn_crop_window window,
                              GLOBAL const float2 *light, cn_crop_window lit,
                              GLOBAL const float *mask, cn_crop_window masked,
                              cn_crop_window bounds, float dark_level, cn_crop_window box,
                              GLOBAL float *crop)
{
    const int x = box.left + item.x, y = box.top + item.y;
    const int in_window = index_in(window, x, y), in_light = index_in(lit, x, y),
              in_mask = index_in(masked, x, y);
    float re = 1, im = 0, own = 0;
    if (in_window >= 0) {
        re += waves[in_window].x;
        im += waves[in_window].y;
    }
    if (in_light >= 0) {
        re -= light[in_light].x;
        im -= light[in_light].y;
    }
    if (in_mask >= 0)
        own = mask[in_mask];
    const float amplitude = sqrtf(re * re + im * im);
    GLOBAL float *pixel = crop + 3 * ((size_t)item.y * box.width + item.x);
    pixel[0] = amplitude;
    pixel[1] = atan2f(im, re);
    pixel[2] = amplitude < dark_level && index_in(bounds, x, y) >= 0 ? 1.0f : own;
}
