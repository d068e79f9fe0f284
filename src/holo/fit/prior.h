/* What the particles of a hologram have in common.
 *
 * A particle too small or too far to be resolved shows only strength times area, and its phase
 * trades against its depth. Those that are seen well tell what strengths to expect of the rest. */
#ifndef CN_HOLO_FIT_PRIOR_H
#define CN_HOLO_FIT_PRIOR_H

#include "holo/fit/discs.h"

/* Opaque, give or take. */
cn_prior cn_prior_initial(void);

/* The initial prior, if there are too few discs to tell. It uses the list's scratch memory. */
cn_prior cn_prior_learn(cn_discs *discs);

/* How far a disc's complex strength is from the usual one, as a share of that. */
float cn_oddness(cn_prior prior, const cn_disc *disc);

/* The radius that nine in ten of many discs share, or 0 if there is none. */
float cn_common_radius(cn_discs *discs);

/* A modelled disc of the usual strength, on the axis of another. */
cn_disc cn_usual_disc(cn_prior prior, const cn_disc *other, float z, float radius);

#endif
