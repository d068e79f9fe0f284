/* What the moves' proposals are made from. */
#ifndef CN_HOLO_FIT_SELECT_TRIALS_H
#define CN_HOLO_FIT_SELECT_TRIALS_H

#include "holo/fit/select/selector.h"

/* A trial that stands where the model's particle of this number does. */
cn_particle cn_trial_for(const cn_particles *model, int number);

/* Places the selector's sites, which reorders them, and takes their data. */
cornu_status cn_measure_sites(cn_selector *selector, cn_error *error);

/* The same trial as a sphere of this material. */
cn_particle cn_sphere_trial(const cn_particle *site, const cn_sphere_match *match, float index,
                            int material);

/* The misfit beyond which a particle fits worse than the frame's model can be expected to. */
float cn_poor_misfit(const cn_particles *model);

/* The same particle as a disc of the usual strength. */
cn_particle cn_usual_disc(const cn_selector *selector, const cn_particle *site, float z,
                          float radius);

/* For a particle that starts afresh. */
void cn_forget_steps(cn_particle *particle);

/* Whether its material's prior has let go of it. */
bool cn_is_outlier(const cn_selector *selector, const cn_particle *particle);

/* The radius that nine in ten particles share, or 0. */
float cn_common_radius(const cn_particles *model);

#endif
