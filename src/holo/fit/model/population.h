/* The materials of a frame's particles. Most samples hold one or two, so the particles that show
 * their traits well can inform those that do not. */
#ifndef CN_HOLO_FIT_MODEL_POPULATION_H
#define CN_HOLO_FIT_MODEL_POPULATION_H

#include "holo/fit/particles.h"

/* Material 0 is that of the discs; the others are spheres, which share their strength. */
enum { CN_DISCS, CN_MAX_MATERIALS = 12 };

/* With fewer members, a material's spread cannot be told. */
enum { CN_FEWEST_MEMBERS = 8 };

/* What the members of a material have in common beyond their own errors. */
typedef struct cn_common_errors {
    float shares[CN_INDEX + 1]; /* variances due to the optics and the means, over a member's own */
    float ambiguity[CN_INDEX + 1]; /* the spread over other minima of the cost */
    float index_step;              /* of the last scan for a rippled material's index */
} cn_common_errors;

typedef struct cn_population {
    int count;
    cn_material materials[CN_MAX_MATERIALS];
    int members[CN_MAX_MATERIALS];
    cn_common_errors errors[CN_MAX_MATERIALS];
} cn_population;

/* Only discs, which are about opaque. */
cn_population cn_population_initial(void);

cn_material cn_sphere_material(float index, float log_strength);

/* Nothing adds to the beam, but a particle that was in the background seems to. It tells nothing of
 * the others. */
bool cn_adds_light(const cn_particle *particle);

void cn_population_count(cn_population *population, const cn_particles *particles);

/* Counts the members, and sets the spreads and prices. Spheres' materials without members go, and
 * two that cannot be told apart become one. */
void cn_population_update(cn_population *population, cn_particles *particles);

#endif
