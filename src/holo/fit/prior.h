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

#endif
