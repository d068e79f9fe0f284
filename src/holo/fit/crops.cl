/* A round particle's light in focus, and its mask. */
#include "holo/crop_window.h"
#include "holo/fit/common.clh"

/* As fit_series_terms, in the plane at z, with the aperture, and in the true scene: a negative z
 * conjugates the field. */
ITEM_KERNEL void fit_crop_terms(item_id item, GLOBAL const cn_particle *parts,
                                GLOBAL const cn_radial_samples *samples, GLOBAL const float *shapes,
                                cn_fit_limits limits, float z, GLOBAL float2 *terms)
{
    const int k = item.x;
    const size_t stride = limits.sample_stride;
    GLOBAL const cn_particle *part = parts + item.y;
    const float2 light = light_at(part, shapes + item.y * stride * SHAPE_ROWS, k,
                                  (part->z - z) * samples->axial[k], limits);
    const float size = samples->area[k] * samples->response[k] * samples->aperture[k] *
                       drawn_share(part, samples->frequency[k], limits);
    terms[item.y * stride + k] = make_float2(size * light.x, limits.handedness * size * light.y);
}

/* `basis` is J0, a row of samples for each ring. The series ends at the largest patch. */
ITEM_KERNEL void fit_crop_light(item_id item, GLOBAL const cn_particle *parts, int count,
                                GLOBAL const float2 *terms, GLOBAL const float *basis,
                                cn_fit_limits limits, cn_crop_window box, GLOBAL float2 *light)
{
    const size_t stride = limits.sample_stride;
    float re = 0, im = 0;
    for (int part = 0; part < count; part++) {
        const float dx = (float)(box.left + item.x) - parts[part].x;
        const float dy = (float)(box.top + item.y) - parts[part].y;
        const float distance = sqrtf(dx * dx + dy * dy);
        if (distance >= limits.max_patch)
            continue;
        const int ring = (int)(distance * CN_RINGS_PER_PIXEL);
        const float share = distance * CN_RINGS_PER_PIXEL - (float)ring;
        GLOBAL const float *inner = basis + ring * stride;
        for (int k = 0; k < limits.samples; k++) {
            const float j0 = inner[k] + share * (inner[stride + k] - inner[k]);
            re += j0 * terms[part * stride + k].x;
            im += j0 * terms[part * stride + k].y;
        }
    }
    light[(size_t)item.y * box.width + item.x] = make_float2(re, im);
}

/* The pixels whose centres lie in a disc, and at least the one nearest to its own. */
ITEM_KERNEL void fit_crop_disc(item_id item, float x, float y, float radius, cn_crop_window box,
                               GLOBAL float *mask)
{
    const float dx = fabsf((float)(box.left + item.x) - x),
                dy = fabsf((float)(box.top + item.y) - y);
    const bool is_inside = dx * dx + dy * dy <= radius * radius || fmaxf(dx, dy) <= 0.5f;
    mask[(size_t)item.y * box.width + item.x] = is_inside ? 1.0f : 0.0f;
}
