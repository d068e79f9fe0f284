/* A clear sphere is a lens. Near its focus, its own light outshines the beam, and no site, which is
 * linear in that light, can find it. So a table of spheres is compared with the rings of the
 * hologram itself. */
#ifndef CN_HOLO_FIT_SELECT_LENS_SCAN_H
#define CN_HOLO_FIT_SELECT_LENS_SCAN_H

#include "holo/fit/solve/solver.h"

enum { CN_MOST_LENSES = 5 };

/* Starts as {solver}. */
typedef struct cn_lens_scan {
    cn_solver *solver;
    cn_buffer *spheres, *sines, *table, *waves, *rings, *costs;
} cn_lens_scan;

/* The residual's round part about one place. */
typedef struct cn_rings {
    float x, y;
    float profile[2][CN_LENS_RINGS]; /* amplitudes, and their weights */
    double variance;                 /* that it adds to the frame's */
} cn_rings;

/* If it `centres`, it first moves to the middle of the pattern there. */
cornu_status cn_measure_rings(const cn_solver *solver, float x, float y, bool centres,
                              cn_rings *rings, cn_error *error);

/* Gives CN_MOST_LENSES spheres that differ, the likeliest first. */
cornu_status cn_lens_scan_run(cn_lens_scan *scan, const cn_rings *rings, float strength,
                              cn_particle *lenses, cn_error *error);

#endif
