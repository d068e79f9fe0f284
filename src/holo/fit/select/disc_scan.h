/* Finds the disc that explains a site best. A sharp edge has many false foci, so steps alone would
 * not. */
#ifndef CN_HOLO_FIT_SELECT_DISC_SCAN_H
#define CN_HOLO_FIT_SELECT_DISC_SCAN_H

#include "holo/fit/solve/solver.h"

typedef struct cn_disc_scan {
    cn_solver *solver;
    cn_buffer *ladders, *results;
} cn_disc_scan;

cornu_status cn_disc_scan_create(cn_disc_scan *scan, cn_solver *solver, cn_error *error);

/* Moves those of the list's discs that are `scanning`. `discs` is the host's copy. */
void cn_disc_scan_trials(cn_disc_scan *scan, const cn_resident_list *list,
                         const cn_particles *discs);

/* Fits each candidate alone to the residual, at ever higher frequencies. Reorders them. */
cornu_status cn_disc_scan_probe(cn_disc_scan *scan, cn_particles *candidates,
                                cn_resident_list *list, cn_error *error);

#endif
