/* Particles in each other's light. A split-step propagation through thin slabs lights each particle
 * with the field that those before it have left. What that adds to single scattering changes little
 * as the particles move, so it is held as a fixed term of the model. */
#ifndef CN_HOLO_FIT_SOLVE_ILLUMINATION_H
#define CN_HOLO_FIT_SOLVE_ILLUMINATION_H

#include "holo/fit/solve/solver.h"

/* The share of the frame that the particles' shadows would cover, side by side. */
float cn_shadow_density(const cn_layout *layout, const cn_particles *model);

/* Works the term out anew, and takes it into use. The model must then be set. */
cornu_status cn_illumination_update(cn_solver *solver, cn_particles *model, cn_error *error);

#endif
