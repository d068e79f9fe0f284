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

/* A frame of pure noise has edges at most noise_edge times as sharp as its speckle. It yields under
 * noise_yield particles a pixel, and none noise_sharpness times sharper than min_sharpness. */
static const double noise_edge = 5, noise_yield = 8e-5, noise_sharpness = 2.5;

/* There each twin image is as near to focus as its particle, which doubles the speckle. */
static bool is_at_hologram_plane(const cn_threshold_particle *particle, const cn_rules *rules)
{
    return fabs(particle->z) < 2 * rules->depth_of_focus;
}

static double speckle_at(const cn_threshold_particle *particle, const cn_rules *rules)
{
    const cn_geometry *geometry = &rules->geometry;
    const double across = (particle->x / geometry->optics.pixel + 0.5) / geometry->width;
    const double down = (particle->y / geometry->optics.pixel + 0.5) / geometry->height;
    return fmax(rules->level.speckle, cn_speckle_near(&rules->speckle_map, across, down)) *
           cn_particle_visibility(particle, geometry) *
           (is_at_hologram_plane(particle, rules) ? 2 : 1);
}

cn_true_place cn_particle_place(const cn_threshold_particle *particle, const cn_rules *rules)
{
    /* Planes reach past the range, perhaps to where no true place matches. */
    const double source = rules->geometry.optics.source_distance;
    const double nearest = source > 0 ? fmin(rules->z_first, -source / 2) : -INFINITY;
    return cn_true_place_of(&rules->geometry, particle->x, particle->y, fmax(particle->z, nearest));
}

double cn_least_strength(const cn_rules *rules)
{
    return CN_LEAST_VISIBILITY * rules->min_sharpness * rules->level.speckle;
}

double cn_particle_sharpness(const cn_threshold_particle *particle, const cn_rules *rules)
{
    return particle->strength / speckle_at(particle, rules);
}

/* Far away, the frame misses the fine fringes, and so every edge is soft. The Sobel filter sees
 * about half of the pixels' band. */
static double recorded_band(double z, const cn_geometry *geometry)
{
    const cn_optics *optics = &geometry->optics;
    const double side = fmin(geometry->width, geometry->height) * optics->pixel;
    return 1 / fmax(optics->wavelength * fabs(z) / (2 * side * optics->pixel), 1);
}

static bool has_sharp_edge(const cn_threshold_particle *particle, const cn_rules *rules)
{
    const double nearest = fmin(fmax(rules->z_first, 0), rules->z_last);
    const double visibility = cn_particle_visibility(particle, &rules->geometry) *
                              recorded_band(particle->z, &rules->geometry) /
                              recorded_band(nearest, &rules->geometry);
    const double peak = particle->region.sharpness;
    return peak >= least_peak * rules->min_sharpness * speckle_at(particle, rules) &&
           peak >= least_edge * visibility * visibility * rules->level.edge;
}

static bool is_solid_enough(const cn_threshold_particle *particle, const cn_rules *rules)
{
    if (!rules->automatic_threshold)
        return true;
    const bool opaque = particle->darkest < opaque_amplitude;
    if (is_at_hologram_plane(particle, rules))
        return opaque && particle->region.section.area > SPECK_AREA;
    return opaque || !cn_level_is_murky(&rules->level);
}

static bool is_in_range(const cn_threshold_particle *particle, const cn_rules *rules)
{
    const cn_planes *planes = &rules->geometry.planes;
    const double slack = fmax(rules->depth_of_focus, planes->step) / 2;
    if (particle->z < rules->z_first - slack || particle->z > rules->z_last + slack)
        return false;
    return particle->end_share < unfocused_end_share || planes->count == 1;
}

bool cn_particle_is_wanted(const cn_threshold_particle *particle, const cn_rules *rules)
{
    const double diameter = particle->diameter * cn_particle_place(particle, rules).across;
    return diameter >= rules->min_diameter && diameter <= rules->max_diameter &&
           has_sharp_edge(particle, rules) && is_solid_enough(particle, rules) &&
           is_in_range(particle, rules);
}

double cn_final_sharpness(size_t particles, const cn_rules *rules)
{
    const double pixels = (double)rules->geometry.width * rules->geometry.height;
    const bool looks_like_noise = rules->automatic_threshold &&
                                  rules->level.edge < noise_edge * rules->level.speckle &&
                                  (double)particles < 4 + noise_yield * pixels;
    return rules->min_sharpness * (looks_like_noise ? noise_sharpness : 1);
}
