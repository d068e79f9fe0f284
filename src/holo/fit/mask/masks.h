/* The masks of a frame, and the steps that fit them to it. */
#ifndef CN_HOLO_FIT_MASK_MASKS_H
#define CN_HOLO_FIT_MASK_MASKS_H

#include "holo/fit/mask/mask.h"
#include "holo/fit/solve/solver.h"
#include "holo/focus/viewer.h"

enum { CN_MAX_MASKS = 512 };

/* Starts as zeros but for the solver and the viewer's arena. */
typedef struct cn_masks {
    cn_solver *solver;
    cn_viewer viewer;
    int count;
    cn_mask items[CN_MAX_MASKS];
} cn_masks;

void cn_masks_destroy(cn_masks *masks);

/* Keeps the first so many. The model must then be set again, as after the next two. */
void cn_masks_keep(cn_masks *masks, int count);

/* Takes one step with every mask, and drops those that then no longer stand out, or are plainly
 * particles. The model must be placed. *has_changed says whether one has gone, or grown much. */
cornu_status cn_masks_refine(cn_masks *masks, bool refocuses, bool *has_changed, cn_error *error);

/* One step of a mask towards the change of light.h, with a search for its focus within `reach`, if
 * that is not 0. The model does not hear of it. See cn_mask_refocus for *rise. */
cornu_status cn_mask_step(cn_masks *masks, cn_mask *mask, float reach, float *rise,
                          cn_error *error);

bool cn_mask_is_round(const cn_mask *mask);

/* Whether it stands out from the noise, and its outline is no circle that a particle could fill. */
bool cn_mask_is_promising(const cn_masks *masks, const cn_mask *mask);

/* And whether it is far enough from round for the noise. */
bool cn_mask_is_worthy(const cn_masks *masks, const cn_mask *mask);

/* Whether it lies where a listed mask of more than this energy does, and would share its light. */
bool cn_mask_is_double(const cn_masks *masks, const cn_mask *mask, float least_energy);

/* Where a double only continues such a mask in its plane, as the faint end of a fibre does, that
 * mask takes it on. The list's light must then be renewed, by cn_masks_keep. */
cornu_status cn_masks_join(cn_masks *masks, const cn_mask *part, float least_energy,
                           bool *was_joined, cn_error *error);

/* Whether a particle only stands for some of a mask's light. */
bool cn_masks_cover(const cn_masks *masks, const cn_particle *particle);

/* Drops the particles that any mask covers, and the chains that hang on them. */
void cn_masks_drop_covered(const cn_masks *masks, cn_particles *particles);

#endif
