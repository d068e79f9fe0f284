#include "holo/threshold/rules.h"

#include <math.h>

/* A wide patch of speckle can be as strong as a particle. But its sharpest voxel has less than
 * these shares of the least strength, or of the sharpness of the frame's typical edge. */
static const double least_peak = 0.6, least_edge = 0.6;

/* An object that keeps this share of its sharpness on an end plane has its focus beyond it. */
static const double unfocused_end_share = 0.8;

/* Where the speckle is deceptive, only objects as dark as this count, and only above this area in
 * pixels. */
static const double opaque_amplitude = 0.25;
enum { SPECK_AREA = 2 };

/* Pure noise yields fewer particles for each pixel than this, and none this many times sharper
 * than min_sharpness. */
static const double noise_yield = 8e-5, noise_sharpness = 3;

/* There each twin image is as near to focus as its particle, which doubles the speckle. */
static bool is_at_hologram_plane(const cn_particle *particle, const cn_rules *rules)
{
    return fabs(particle->z) < 2 * rules->depth_of_focus;
}

static double speckle_at(const cn_particle *particle, const cn_rules *rules)
{
    const cn_geometry *geometry = &rules->geometry;
    const double across = (particle->x / geometry->optics.pixel + 0.5) / geometry->width;
    const double down = (particle->y / geometry->optics.pixel + 0.5) / geometry->height;
    return fmax(rules->level.speckle, cn_speckle_near(&rules->speckle_map, across, down)) *
           cn_particle_visibility(particle, geometry) *
           (is_at_hologram_plane(particle, rules) ? 2 : 1);
}

double cn_least_strength(const cn_rules *rules)
{
    return CN_LEAST_VISIBILITY * rules->min_sharpness * rules->level.speckle;
}

double cn_particle_sharpness(const cn_particle *particle, const cn_rules *rules)
{
    return particle->strength / speckle_at(particle, rules);
}

static bool has_sharp_edge(const cn_particle *particle, const cn_rules *rules)
{
    const double visibility = cn_particle_visibility(particle, &rules->geometry);
    const double peak = particle->region.sharpness;
    return peak >= least_peak * rules->min_sharpness * speckle_at(particle, rules) &&
           peak >= least_edge * visibility * visibility * rules->level.edge;
}

static bool may_be_only_noise(const cn_rules *rules)
{
    return rules->automatic_threshold && cn_level_is_murky(&rules->level);
}

static bool is_solid_enough(const cn_particle *particle, const cn_rules *rules)
{
    if (is_at_hologram_plane(particle, rules) && rules->automatic_threshold)
        return particle->darkest < opaque_amplitude && particle->region.section.area > SPECK_AREA;
    return !may_be_only_noise(rules) || particle->darkest < opaque_amplitude;
}

static bool is_in_range(const cn_particle *particle, const cn_rules *rules)
{
    const cn_planes *planes = &rules->geometry.planes;
    const double slack = fmax(rules->depth_of_focus, planes->step) / 2;
    if (particle->z < rules->z_first - slack || particle->z > rules->z_last + slack)
        return false;
    /* The sweep stops at the hologram plane, but a particle may lie there. */
    return particle->end_share < unfocused_end_share || planes->count == 1 ||
           is_at_hologram_plane(particle, rules);
}

bool cn_particle_is_wanted(const cn_particle *particle, const cn_rules *rules)
{
    return particle->diameter >= rules->min_diameter && particle->diameter <= rules->max_diameter &&
           has_sharp_edge(particle, rules) && is_solid_enough(particle, rules) &&
           is_in_range(particle, rules);
}

double cn_final_sharpness(size_t particles, const cn_rules *rules)
{
    /* So few particles cannot have made so much speckle. */
    const bool few =
        (double)particles < 2 + noise_yield * rules->geometry.width * rules->geometry.height;
    return rules->min_sharpness * (few && may_be_only_noise(rules) ? noise_sharpness : 1);
}
