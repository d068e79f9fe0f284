/* Minima in size, index and depth are close in cost, and the optics can make up for much of a wrong
 * one. So each leading minimum is a hypothesis, which is fitted to a sample of particles together
 * with the optics. */
#ifndef CN_HOLO_FIT_SELECT_HYPOTHESES_H
#define CN_HOLO_FIT_SELECT_HYPOTHESES_H

#include "holo/fit/select/trials.h"

enum { CN_MOST_SITES = 24, CN_MOST_HYPOTHESES = 13 };

/* Hypothesis 0 is that the particles are discs. The selector's trials are a row of sites for each.
 */
typedef struct cn_hypotheses {
    bool starts_afresh;
    int sites, count;
    cn_material materials[CN_MOST_HYPOTHESES];
    int terms[CN_MOST_HYPOTHESES]; /* of the pupil, that each uses */
} cn_hypotheses;

/* Sets the selector's sites to a sample of the particles whose misfit is above `least_misfit`. */
cornu_status cn_sample_sites(cn_selector *selector, float least_misfit, cn_error *error);

/* At the selector's sites, of which there must be some. The solver is left with these materials.
 * `starts_afresh` scans small spheres without the round terms that this frame gave, which may suit
 * a wrong minimum. */
cornu_status cn_hypotheses_fit(cn_hypotheses *hypotheses, cn_selector *selector, bool starts_afresh,
                               cn_error *error);

/* Number -1 gives the particle as it is in the model. */
const cn_particle *cn_hypothesis_at(const cn_selector *selector, int number, int site);

/* Of a material of spheres: its index, and its amplitude factor. */
float cn_material_rarity(const cn_learner *learner, const cn_material *material);

/* Adds the squared differences of depth, log radius and index, in the order of the parameters. */
void cn_add_differences(const cn_particle *a, const cn_particle *b, double weight, double *squares);

/* The site's trial takes its place in the model, as a member of this material. */
void cn_hypothesis_enter(cn_selector *selector, int number, int site, int material);

#endif
