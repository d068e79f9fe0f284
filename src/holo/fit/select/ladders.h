/* The sizes and depths that scans try. */
#ifndef CN_HOLO_FIT_SELECT_LADDERS_H
#define CN_HOLO_FIT_SELECT_LADDERS_H

#include "holo/fit/types.h"

enum { CN_SCAN_DEPTHS = 16, CN_SCAN_RADII = 16, CN_LADDERS = 4, CN_LADDER_RUNGS = 64 };

/* A disc's radii are CN_LADDER_FOOT * CN_LADDER_RATIO^n. Each further ladder has twice as many
 * rungs over the same span, and follows the last in one table. */
#define CN_LADDER_START(ladder) ((CN_LADDER_RUNGS << (ladder)) - CN_LADDER_RUNGS)
#define CN_LADDER_FOOT 0.5f
#define CN_LADDER_RATIO 1.11f

/* After them comes a ladder with even steps, for wide scans. */
#define CN_EVEN_RUNG 0.4f
#define CN_EVEN_RUNGS 336
#define CN_LADDER_COLUMNS (CN_LADDER_START(CN_LADDERS) + CN_EVEN_RUNGS)

/* A disc's scan has tiles of CN_SCAN_DEPTHS by CN_SCAN_RADII trials. */
#define CN_DEPTH_TILES(disc)                                                                       \
    ((disc)->scanning == CN_SCAN_AXIS || (disc)->radius >= 4 ? 5 : (disc)->radius >= 2.2f ? 2 : 1)
#define CN_RADIUS_TILES(disc)                                                                      \
    ((disc)->scanning == CN_SCAN_AXIS ? 7 : (disc)->radius >= 8 ? 4 : (disc)->radius >= 4 ? 2 : 1)
#define CN_SCAN_TILES(disc)                                                                        \
    ((disc)->scanning > CN_SCAN_NEAR ? CN_DEPTH_TILES(disc) * CN_RADIUS_TILES(disc) : 1)

enum { CN_SPHERE_DEPTHS = 24 };

/* What is tried at one site: these rungs of the ladder of spheres, at depths so far apart. */
typedef struct cn_sphere_window {
    int site, first_rung, rungs;
    float depth_step, magnification, noise;
} cn_sphere_window;

/* A table of spheres: `rungs` from `first_rung` on, for each of `indices`. */
typedef struct cn_sphere_table {
    int first_rung, rungs, indices;
    int columns;
    float columns_per_sample; /* at a magnification of 1 */
} cn_sphere_table;

/* The best sphere of one index at one site. */
typedef struct cn_sphere_match {
    float saving, radius, z, strength;
    float ambiguity[2]; /* as in cn_particle */
} cn_sphere_match;

#endif
