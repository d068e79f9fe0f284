/* The cost that the fit lowers is the chi-square of the weighted residual plus prices, which are
 * -2 ln of prior probabilities: docs/fit.md gives it in full. A particle stays while it saves more
 * than it costs. */
#ifndef CN_HOLO_FIT_SELECT_COST_H
#define CN_HOLO_FIT_SELECT_COST_H

#include "holo/fit/model/population.h"

/* Of noise alone, so many particles are listed in a frame. */
#define CN_FALSE_ALARMS 0.01

/* 2 ln of the indices and amplitude factors that could be told apart: some 3,000 and 100. */
#define CN_MATERIAL_PRICE 25.0f

/* Where a smooth misfit is the noise, only some fifty could. */
#define CN_SMOOTH_MATERIAL_PRICE 8.0f

/* More than the model's own flaws leave. */
#define CN_GROSS_MISFIT 0.005f

/* A particle whose noise is so many times the frame's has a smooth misfit. */
#define CN_SMOOTH_NOISE 10.0f

/* Of a sphere's index over the medium's. */
float cn_index_price(const cn_fit_setup *setup, float index);

/* The price of a particle's place, in a frame that is expected to hold so many. */
float cn_place_price(const cn_layout *layout, double expected);

/* What a particle saves beyond its prices. */
float cn_profit(const cn_particle *particle, float place_price);

/* Sets each particle's `flaws`, and drops those without profit: modelled ones if `judges_model`,
 * and probed candidates, which must also show a profit however they overlap the other newcomers. */
void cn_drop_unprofitable(const cn_layout *layout, const cn_pupil *pupil, cn_particles *particles,
                          float place_price, bool judges_model);

/* What a disc pays against a sphere. Discs among spheres are rare, and so are clear flat plates:
 * one without its like pays for a material of its own too. */
float cn_plate_price(const cn_population *population, const cn_particle *particle);

/* What a trial lowers the cost by, if it takes its rivals' place in the model. */
float cn_trial_gain(const cn_particle *trial, const cn_particles *model,
                    const cn_population *population, float place_price, float noise);

/* Drops peaks of the search that could not be worth probing. The list holds the model too. */
void cn_drop_hopeless_peaks(const cn_layout *layout, cn_particles *particles);

#endif
