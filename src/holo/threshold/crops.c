#include "holo/threshold/crops.h"

#include "core/arithmetic.h"

#include <math.h>

/* The ellipse of an object's moments ends short of its arms and corners. A region's own box holds
 * those, and the rings round it in other planes too. */
static const double LONGEST_ARM = 1.5;

static double reach_of(double place, uint32_t first, uint32_t last)
{
    return fmax(place - first, last - place);
}

static cn_rectangle bounds_of(const cn_threshold_particle *particle, double pixel)
{
    const cn_box *box = &particle->region.box;
    const double x = particle->x / pixel, y = particle->y / pixel;
    const double half = particle->major / (2 * pixel), angle = particle->angle * CN_PI / 180;
    const double least = particle->minor / (2 * pixel);
    const double across = hypot(half * cos(angle), least * sin(angle));
    const double down = hypot(half * sin(angle), least * cos(angle));
    const cn_rectangle wide = cn_box_round(
        x, y, 1 + CN_CLAMP(reach_of(x, box->left, box->right), across, LONGEST_ARM * half));
    const cn_rectangle tall = cn_box_round(
        x, y, 1 + CN_CLAMP(reach_of(y, box->top, box->bottom), down, LONGEST_ARM * half));
    return (cn_rectangle){wide.x, tall.y, wide.width, tall.height};
}

/* As for its size, the outline is halfway down the shadow's edge. */
cornu_status cn_threshold_crop(cn_cropper *cropper, const cn_threshold_particle *particle,
                               const cn_rules *rules, size_t row)
{
    return cn_cropper_give(
        cropper, &(cn_crop_subject){.row = row,
                                    .bounds = bounds_of(particle, rules->geometry.optics.pixel),
                                    .z = particle->z,
                                    .place = cn_particle_place(particle, rules),
                                    .dark_level = (float)(1 + particle->darkest) / 2});
}
