/* From the model's particles to the objects that are listed. This changes no fit: something that is
 * far from round is modelled as a cluster of particles, and listed once. */
#ifndef CN_HOLO_FIT_OBJECTS_H
#define CN_HOLO_FIT_OBJECTS_H

#include "holo/fit/particles.h"
#include "holo/fit/solve/residual.h"

/* Replaces each cluster by a disc of its extent. */
void cn_join_clusters(const cn_layout *layout, cn_particles *particles);

/* The residual round a particle that noise does not account for, over the particle's own energy. */
float cn_unexplained(const cn_particle *particle);
bool cn_fits_well(const cn_particle *particle);

/* A sphere may fit badly and still be round. */
bool cn_is_round(const cn_particle *particle);

/* At the frame's edge, what fits badly and is fainter than this is the light of something beyond.
 */
#define CN_SMEAR_LEVEL 0.1f
bool cn_is_smear(const cn_fit_limits *limits, const cn_particle *particle);

/* A sphere of a rare index that leaves a misfit: it may absorb, or lie at the other sign of z. */
bool cn_is_impostor(const cn_layout *layout, const cn_particle *particle);

/* The best disc for another shape may lie at any of its false foci. So may an impostor. */
void cn_widen_errors_unless_round(const cn_layout *layout, cn_particle *particle);

/* Within so many times radius^2 / wavelength of the sensor, a disc under this strength may be an
 * opaque one that is smaller and farther. Where that choice is open, the errors span it. */
#define CN_OWN_SHADOW 1.5f
#define CN_SHADED_STRENGTH 0.85f
void cn_widen_errors_in_own_shadow(const cn_layout *layout, cn_particle *particle);

/* So may a particle that leaves a blot round it, and its index then means nothing. */
void cn_widen_errors_in_blot(const cn_layout *layout, const cn_residual *residual,
                             cn_particle *particle);

/* Whether two particles all but touch in one plane, as those do that stand for a fibre. */
bool cn_are_chained(const cn_layout *layout, const cn_particle *a, const cn_particle *b);

/* Marks the parts of clusters and of long chains as far from round. It overwrites `site`. */
void cn_flag_clusters(const cn_layout *layout, cn_particles *particles);

#endif
