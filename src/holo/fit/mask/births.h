/* What all births of masks share: the particles that they may replace are set aside, proposals are
 * tried one by one, and the model is left just as it was if none stands. */
#ifndef CN_HOLO_FIT_MASK_BIRTHS_H
#define CN_HOLO_FIT_MASK_BIRTHS_H

#include "holo/fit/mask/masks.h"

/* What is in focus has edges whose cubed slope falls by this factor over a first search. */
#define CN_LEAST_RISE 1.3f

/* Whether a particle's lobes say that it stands for something else. */
bool cn_is_seed(const cn_fit_limits *limits, const cn_particle *particle);

/* Adds masks to the list. The suspects are out of the model, and in order of their light. */
typedef cornu_status cn_mask_proposer(cn_masks *masks, const cn_particles *suspects,
                                      const void *argument, cn_error *error);

/* `trial` is a copy of the model with its seeds flagged, and is spent. Sets the model again. */
cornu_status cn_masks_try_births(cn_masks *masks, cn_particles *model, cn_particles *trial,
                                 cn_mask_proposer *propose, const void *argument, cn_error *error);

/* As cn_masks_find_change, as if a mask that is not listed were in the model. */
void cn_masks_find_change_with(cn_masks *masks, const cn_mask *mask);

/* Puts a mask into the model and takes a step with it there. It is left out again if it is then
 * unworthy, leaves too much, or has no focus where one is sought. */
cornu_status cn_mask_settle(cn_masks *masks, cn_mask *mask, float reach, float most_misfit,
                            bool *is_kept, cn_error *error);

/* Lists or frees the proposal in the list's next place. Patience falls with each failure, and grows
 * with each success. */
void cn_masks_decide(cn_masks *masks, bool is_accepted, int *patience);

#endif
