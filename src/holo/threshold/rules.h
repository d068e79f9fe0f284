/* What tells a particle from speckle, and from an object that the user did not ask for. */
#ifndef CN_HOLO_THRESHOLD_RULES_H
#define CN_HOLO_THRESHOLD_RULES_H

#include "holo/threshold/level.h"
#include "holo/threshold/particle.h"

/* Lengths are in um, and of the equivalent scene but for the last three, which are true. */
typedef struct cn_rules {
    cn_geometry geometry;
    double z_first, z_last; /* what was asked for; the planes reach further */
    cn_threshold_level level;
    cn_speckle_map speckle_map;
    bool automatic_threshold;
    double min_sharpness;
    double depth_of_focus;
    double merge_radius;
    double min_diameter, max_diameter;
} cn_rules;

cn_true_place cn_particle_place(const cn_threshold_particle *particle, const cn_rules *rules);

/* No region with less strength than this reaches min_sharpness. */
double cn_least_strength(const cn_rules *rules);

/* The particle's strength over that of the speckle where it lies. */
double cn_particle_sharpness(const cn_threshold_particle *particle, const cn_rules *rules);

/* All other tests of a single particle: its edge, its depth and its size. */
bool cn_particle_is_wanted(const cn_threshold_particle *particle, const cn_rules *rules);

/* The least sharpness to keep, in a frame where this many particles passed the tests above. */
double cn_final_sharpness(size_t particles, const cn_rules *rules);

#endif
