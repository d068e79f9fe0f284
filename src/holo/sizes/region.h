/* The part of the searched volume in which particles are counted. A particle must lie in it whole,
 * so it shrinks with the extent. In a diverging beam it narrows towards the source. Lengths are
 * true ones, in um, in the coordinates of the table. */
#ifndef CN_HOLO_SIZES_REGION_H
#define CN_HOLO_SIZES_REGION_H

#include "core/points.h"
#include "core/rectangle.h"
#include "holo/optics.h"

typedef struct cn_interval {
    double low, high;
} cn_interval;

typedef struct cn_count_region {
    cn_optics optics;
    double centre[2], half[2]; /* of the sensor, less the margin */
    cn_interval searched;      /* in z */
    cn_interval limits[3];     /* the user's, for a particle's centre */
} cn_count_region;

/* How far a particle reaches from its centre: along z, half its diameter. */
typedef struct cn_extent {
    double diameter;
    double sides[2][2]; /* along x and y, downwards and upwards */
} cn_extent;

cn_extent cn_ball_extent(double diameter);

/* `detection` has CN_OPTICS_PARAMETERS. `choices` may have x, y, z and margin, or be NULL. `frame`
 * is in the recording's pixels. */
cn_count_region cn_count_region_of(const cn_step *detection, const cn_step *choices,
                                   cn_rectangle frame);

bool cn_count_region_holds(const cn_count_region *region, const double at[3], cn_extent extent);

/* Where the centre of such a particle may lie along z. It is empty unless low < high. */
cn_interval cn_count_region_depths(const cn_count_region *region, double diameter);

/* Of the box around it, along x, y or z. */
cn_interval cn_count_region_bounds(const cn_count_region *region, int axis);

/* In cm^3. */
double cn_count_region_volume(const cn_count_region *region, cn_extent extent);

/* A random place, evenly over a volume that must not be 0. */
void cn_count_region_draw(const cn_count_region *region, double diameter, uint64_t seed,
                          double at[3]);

#endif
