/* A region in physical terms. Lengths are in um, in the equivalent scene of optics.h. */
#ifndef CN_HOLO_THRESHOLD_PARTICLE_H
#define CN_HOLO_THRESHOLD_PARTICLE_H

#include "holo/optics.h"
#include "holo/threshold/records.h"

typedef struct cn_threshold_particle {
    double x, y, z;
    double diameter;     /* of the circle with the same area */
    double major, minor; /* full axes of the ellipse with the same second moments */
    double angle;        /* of the major axis, in degrees from x towards y */
    double darkest;      /* amplitude */
    double strength;     /* the root of the sum of its streaks' sharpness^2 */
    double end_share;    /* its sharpness on the sweep's end planes over that at its sharpest */
    double sharpness;    /* strength over that of the speckle where it lies; the sifter sets it */
    cn_region region;
} cn_threshold_particle;

/* The region must have a section. */
cn_threshold_particle cn_particle_of(const cn_region *region, const cn_geometry *geometry,
                                     double threshold);

/* Makes two pieces one, as if they had been connected. */
void cn_region_add(cn_region *whole, const cn_region *piece);

/* The share of the particle's light that the frame catches, up to 1. A corner counts as an edge. */
#define CN_LEAST_VISIBILITY 0.5
double cn_particle_visibility(const cn_threshold_particle *particle, const cn_geometry *geometry);

#endif
