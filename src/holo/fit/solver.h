/* Moves discs so that they explain the residual. */
#ifndef CN_HOLO_FIT_SOLVER_H
#define CN_HOLO_FIT_SOLVER_H

#include "holo/fit/lens.h"
#include "holo/fit/patches.h"
#include "holo/fit/residual.h"

typedef struct cn_solver {
    cn_prior prior;

    cn_patches *patches;
    const cn_residual *residual;
    cn_buffer *ladders, *views, *terms, *trials, *evidence;
} cn_solver;

cornu_status cn_solver_create(cn_solver *solver, cn_patches *patches, const cn_residual *residual,
                              cn_error *error);

/* Works out what the sensor sees of the placed discs. Needed after placing and after learning. */
void cn_solver_look(cn_solver *solver);

/* Fits each candidate alone to the residual, and scans the doubted discs. Reorders the list. */
cornu_status cn_solver_probe(cn_solver *solver, cn_discs *candidates, cn_error *error);

/* One step for all placed discs, which gave the residual. If asked, it also adds to `outline`. */
void cn_solver_step(const cn_solver *solver, bool judge_outlines);

/* After a step that judged no outlines: what it showed of the lens, for each node. */
cornu_status cn_solver_lens_evidence(const cn_solver *solver, cn_lens_evidence *evidence,
                                     cn_error *error);

#endif
