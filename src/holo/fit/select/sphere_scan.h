/* Finds the sphere of each index that explains a site best. The cost has many minima in size, index
 * and depth, so steps alone would not. */
#ifndef CN_HOLO_FIT_SELECT_SPHERE_SCAN_H
#define CN_HOLO_FIT_SELECT_SPHERE_SCAN_H

#include "holo/fit/select/ladders.h"
#include "holo/fit/solve/solver.h"

/* Starts as {solver}. */
typedef struct cn_sphere_scan {
    cn_solver *solver;
    cn_buffer *windows, *focused, *rungs, *sines, *table, *pupil, *results, *matches;
} cn_sphere_scan;

/* A coarse ladder finds the leading minima; a fine one tells them apart. */
typedef enum cn_ladder_step { CN_FINE_LADDER = 1, CN_COARSE_LADDER = 4 } cn_ladder_step;

/* The size parameters that a sphere might have if the particle stands for it. False if none can be
 * modelled. */
bool cn_sphere_sizes(const cn_layout *layout, const cn_particle *particle, float *low, float *high);

/* The rungs between two size parameters. */
int cn_sphere_rungs(float low, float high, cn_ladder_step step);

typedef struct cn_sphere_query {
    const cn_particles *sites; /* the host's copy of the trials that were measured last */
    const float *indices;
    int index_count;
    cn_ladder_step step;
    float strength, strength_spread; /* the prior; the spread is relative */
    const float *pupil_change;       /* as in cn_material */
} cn_sphere_query;

/* `matches` gets a row of indices for each site. Where no sphere can be, the radius is 0. */
cornu_status cn_sphere_scan_run(cn_sphere_scan *scan, const cn_sphere_query *query,
                                cn_sphere_match *matches, cn_error *error);

#endif
