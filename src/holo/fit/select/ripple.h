/* Ripple pins each large sphere to the minimum that it is in, so steps cannot bring their
 * material's index far. Its neighbourhood is scanned instead. */
#ifndef CN_HOLO_FIT_SELECT_RIPPLE_H
#define CN_HOLO_FIT_SELECT_RIPPLE_H

#include "holo/fit/select/selector.h"

/* For a fine scan at the material's strength. */
cn_sphere_query cn_query_material(const cn_material *material, const cn_particles *sites,
                                  const float *indices, int index_count);

/* Moves the material's index to where it suits its members among the selector's measured sites. */
cornu_status cn_scan_nearby_indices(cn_selector *selector, int material, cn_error *error);

#endif
