#include "holo/threshold/particle.h"

#include "core/arithmetic.h"

#include <math.h>
#include <string.h>

static float float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* How far the true outline lies outside the threshold's, in pixels. The true one is halfway down
 * the shadow's edge, which makes sizes nearly independent of the threshold. */
static double outline_shift(const cn_region *region, double threshold)
{
    const double halfway = (1 + float_of(region->darkest)) / 2;
    return (halfway - threshold) / sqrt((double)region->sharpness);
}

static void set_shape(cn_threshold_particle *particle, double pixel, double threshold)
{
    const cn_section *section = &particle->region.section;
    const double area = (double)section->area;
    const double x = (double)section->x / area, y = (double)section->y / area;
    /* A pixel is a square, with a variance of its own. */
    const double xx = (double)section->xx / area - x * x + 1.0 / 12;
    const double yy = (double)section->yy / area - y * y + 1.0 / 12;
    const double xy = (double)section->xy / area - x * y;
    const double middle = (xx + yy) / 2, difference = hypot((xx - yy) / 2, xy);
    const double major = 4 * sqrt(middle + difference), minor = 4 * sqrt(middle - difference);

    const double shift = outline_shift(&particle->region, threshold);
    const double growth = CN_CLAMP(2 * shift, -minor / 2, minor);
    const double area_gain = (1 + growth / major) * (1 + growth / minor);
    particle->diameter = pixel * sqrt(4 / CN_PI * area * area_gain);
    particle->major = pixel * (major + growth);
    particle->minor = pixel * (minor + growth);
    particle->angle = rint(atan2(2 * xy, xx - yy) * 900 / CN_PI) / 10 + 0.0; /* never -0 */
}

cn_threshold_particle cn_particle_of(const cn_region *region, const cn_geometry *geometry,
                                     double threshold)
{
    const cn_section *section = &region->section;
    const double pixel = geometry->optics.pixel;
    const double plane = (double)region->moment / (double)region->weight;
    cn_threshold_particle particle = {
        .x = pixel * (double)section->depth_x / (double)section->depth,
        .y = pixel * (double)section->depth_y / (double)section->depth,
        .z = geometry->planes.first + plane * geometry->planes.step,
        .darkest = float_of(region->darkest),
        .strength = sqrt((double)region->energy / CN_ENERGY_SCALE),
        .end_share = float_of(region->end_sharpness) / region->sharpness,
        .region = *region};
    set_shape(&particle, pixel, threshold);
    return particle;
}

void cn_region_add(cn_region *whole, const cn_region *piece)
{
    /* Each one's weights are relative to its own greatest sharpness. */
    const float sharpness = fmaxf(whole->sharpness, piece->sharpness);
    const double own = pow(whole->sharpness / sharpness, 4);
    const double added = pow(piece->sharpness / sharpness, 4);
    whole->weight = (uint64_t)(own * (double)whole->weight + added * (double)piece->weight);
    whole->moment = (uint64_t)(own * (double)whole->moment + added * (double)piece->moment);
    whole->sharpness = sharpness;
    whole->energy += piece->energy;
    whole->end_sharpness = CN_MAX(whole->end_sharpness, piece->end_sharpness);
    whole->darkest = CN_MIN(whole->darkest, piece->darkest);

    cn_section *sum = &whole->section;
    sum->area += piece->section.area;
    sum->x += piece->section.x;
    sum->y += piece->section.y;
    sum->xx += piece->section.xx;
    sum->xy += piece->section.xy;
    sum->yy += piece->section.yy;
    sum->depth += piece->section.depth;
    sum->depth_x += piece->section.depth_x;
    sum->depth_y += piece->section.depth_y;
}

/* The share of an interval of this half-width round `position` that lies on the pixels. */
static double share_inside(double position, double reach, int pixels)
{
    return (fmin(position + 0.5, reach) + fmin(pixels - 0.5 - position, reach)) / (2 * reach);
}

double cn_particle_visibility(const cn_threshold_particle *particle, const cn_geometry *geometry)
{
    const cn_optics *optics = &geometry->optics;
    /* Most of the light lies within half of the first diffraction minimum. */
    const double size = fmax(particle->diameter, 4 * optics->pixel);
    const double reach = 0.5 + 0.6 * optics->wavelength * fabs(particle->z) / size / optics->pixel;
    /* A frame that is narrower than the light dims the speckle as much as the particle. */
    const double across = fmin(reach, geometry->width / 2.0);
    const double down = fmin(reach, geometry->height / 2.0);
    return fmax(CN_LEAST_VISIBILITY,
                share_inside(particle->x / optics->pixel, across, geometry->width) *
                    share_inside(particle->y / optics->pixel, down, geometry->height));
}
