/* The moves that change which particles the model holds: birth, death, merge, split and change of
 * model. Anything may propose one; it stands only if the cost of cost.h falls.
 *
 * Each needs the residual up to date, and leaves the model to be set again. */
#ifndef CN_HOLO_FIT_SELECT_SELECTOR_H
#define CN_HOLO_FIT_SELECT_SELECTOR_H

#include "holo/fit/select/disc_scan.h"
#include "holo/fit/select/lens_scan.h"
#include "holo/fit/select/search.h"
#include "holo/fit/select/sphere_scan.h"
#include "holo/fit/solve/learner.h"

/* Starts as zeros. */
typedef struct cn_selector {
    cn_solver *solver;
    cn_learner *learner;
    cn_particles *model;
    float place_price;

    cn_search search;
    cn_disc_scan discs;
    cn_sphere_scan spheres;
    cn_lens_scan lenses;
    cn_particles sites, trials;
    cn_resident_list site_list, trial_list;
} cn_selector;

/* It sizes its batches from the memory that is left, so create it last. */
cornu_status cn_selector_create(cn_selector *selector, cn_solver *solver, cn_learner *learner,
                                cn_particles *model, cn_error *error);
void cn_selector_destroy(cn_selector *selector);

/* Adds what the residual holds, and counts it. It searches the levels from `finest` on. */
cornu_status cn_select_births(cn_selector *selector, int finest, int *births, cn_error *error);

/* Tries spheres at the residual's worst place, in the place of what lies on that axis. It sets the
 * model again. */
cornu_status cn_select_lens(cn_selector *selector, bool *was_born, cn_error *error);

/* It needs no residual. */
void cn_select_deaths(cn_selector *selector);

/* Tries other sizes, depths and models for particles that fit badly, or every material of spheres
 * for all of them; and one particle for two. Counts the changes. */
cornu_status cn_select_revisions(cn_selector *selector, bool tries_all, int *changes,
                                 cn_error *error);

/* Moves that no site can judge stand on trial until the model has been refined. The halves of a
 * split are then tried as one by cn_select_revisions, and a restart is undone here if it has raised
 * the cost. `may_propose` makes new ones. Counts the changes. It needs no residual. */
cornu_status cn_select_restarts(cn_selector *selector, bool may_propose, int *changes,
                                cn_error *error);

/* Scans a sample of the particles, or of those that fit badly, over all indices, and fits the
 * leading minima together with the optics. What lowers the cost goes to the learner. */
cornu_status cn_select_materials(cn_selector *selector, bool samples_all, bool *has_changed,
                                 cn_error *error);

/* Whether the frame has few particles, and its strongest fits so badly
 * that its model must be chosen by putting each hypothesis into the model. */
bool cn_needs_audition(const cn_selector *selector);
cornu_status cn_select_by_audition(cn_selector *selector, bool *has_changed, cn_error *error);

#endif
