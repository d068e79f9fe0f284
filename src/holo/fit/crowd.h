/* Rules for discs that lie close together: which are particles, and which are only the light of a
 * stronger neighbour. Each call reorders the list and removes the discs that it drops. */
#ifndef CN_HOLO_FIT_CROWD_H
#define CN_HOLO_FIT_CROWD_H

#include "holo/fit/discs.h"

/* Drops candidates that may be the defocused light of a stronger candidate, or a flaw in the model
 * of a modelled disc. Until they are probed, candidates of different levels do not compete. */
void cn_crowd_thin(const cn_layout *layout, cn_discs *discs);

/* Drops probed candidates that sit on the bright spot of something larger, which they must not
 * outshine: those that need more light than there is, or explain little of the pattern. */
void cn_crowd_drop_spots(const cn_layout *layout, cn_discs *discs);

/* Makes one disc of two that stand for the same particle. */
void cn_crowd_merge_doubles(const cn_layout *layout, cn_prior prior, cn_discs *discs);

/* Drops discs that only make up for a neighbour's not being a disc. */
void cn_crowd_drop_fragments(const cn_layout *layout, cn_discs *discs);

/* cn_crowd_thin and cn_crowd_drop_fragments in one pass, for candidates that take no more steps. */
void cn_crowd_thin_at_once(const cn_layout *layout, cn_discs *discs);

/* Replaces each heap of ill-fitting discs, which stand for one object, by a disc of its extent. */
void cn_crowd_join_heaps(const cn_layout *layout, cn_discs *discs);

/* The residual round a disc that noise does not account for, over the disc's own energy. */
float cn_unexplained(const cn_disc *disc);
bool cn_fits_well(const cn_disc *disc);

/* A sphere may fit badly and still be round. */
bool cn_is_round(const cn_disc *disc);

#endif
