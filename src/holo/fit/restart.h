/* Ways out of the false optima that small steps cannot leave.
 *
 * Two discs in line, a depth of focus apart, look much like one larger disc between them. So does a
 * disc close to the sensor together with its twin image. */
#ifndef CN_HOLO_FIT_RESTART_H
#define CN_HOLO_FIT_RESTART_H

#include "holo/fit/discs.h"

/* Gives ill-fitting discs of those two kinds a new start. */
cornu_status cn_restart_discs(const cn_layout *layout, cn_prior prior, cn_discs *discs,
                              cn_error *error);

#endif
