/* Steps in what a frame's particles share, from a sample of them. */
#ifndef CN_HOLO_FIT_SOLVE_LEARNER_H
#define CN_HOLO_FIT_SOLVE_LEARNER_H

#include "holo/fit/optics/calibration.h"

/* More would cut the shared errors, which are then a sixteenth of one particle's, by little. */
enum { CN_MOST_SAMPLED = 256 };

typedef enum cn_learning {
    CN_LEARN_MEANS,    /* the optics are calibrated */
    CN_LEARN_APERTURE, /* and the terms that are not round: the others wait for the choice of model
                        */
    CN_LEARN_ALL
} cn_learning;

typedef struct cn_learner {
    const cn_fit_setup *setup;
    cn_learning scope;
    const cn_calibration *before; /* this frame */
    cn_calibration now;
    cn_population population;
    double saving; /* that the last step promised */
    double change; /* the same over the particles' energy */

    float lit_band; /* see cn_lit_band; 0 if the aperture is given */

    /* In rims. Where an aberration turns the phase by radians, a step falls far short. So the band
     * starts narrow, and widens with each step. */
    float term_band;
    double last_steps[CN_PUPIL_TERMS], haste;

    cn_equations equations[CN_MOST_SAMPLED];
    cn_lobes lobes[CN_MOST_SAMPLED];
} cn_learner;

/* Sends the pupil and the materials to the solver. */
void cn_learner_send(cn_learner *learner, cn_solver *solver);

/* Two steps from a model that is set, of which the second is in the shared parameters too. `model`
 * is brought up to date, and must then be set again. */
cornu_status cn_learner_refine(cn_learner *learner, cn_solver *solver, cn_particles *model,
                               cn_error *error);

/* The problem as it stands before any particle is added. */
void cn_learner_pose(const cn_learner *learner, const cn_material *materials, int count,
                     cn_shared_problem *problem);

/* Takes a solved problem's step in the materials, which then hold the pupil's change. */
void cn_take_shared_step(const cn_shared_problem *problem, cn_material *materials, int count);

#endif
