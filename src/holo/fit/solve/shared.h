/* Least squares for what the particles share: the pupil, the amplitude factor and the materials'
 * means. Each particle's own parameters are eliminated from its equations, so that a step in the
 * shared ones allows for how the particles will follow. */
#ifndef CN_HOLO_FIT_SOLVE_SHARED_H
#define CN_HOLO_FIT_SOLVE_SHARED_H

#include "holo/fit/solve/solver.h"

/* The unknowns start with the pupil's terms. Those before CN_OPTICS_UNKNOWNS belong to the
 * instrument. */
enum {
    CN_LOG_AMPLITUDE = CN_PUPIL_TERMS,
    CN_OPTICS_UNKNOWNS,
    CN_DISC_STRENGTH = CN_OPTICS_UNKNOWNS,
    CN_DISC_PHASE,
    CN_FIRST_INDEX, /* of material 1 */
    CN_SHARED_UNKNOWNS = CN_FIRST_INDEX + CN_MAX_MATERIALS - 1
};

/* A Gaussian belief about the instrument, in information form. */
typedef struct cn_optics_belief {
    double precision[CN_OPTICS_UNKNOWNS][CN_OPTICS_UNKNOWNS];
    double pulls[CN_OPTICS_UNKNOWNS]; /* the precision times the mean */
    double energy;                    /* of the particles that it stems from */
} cn_optics_belief;

/* Before any hologram is seen. */
cn_optics_belief cn_optics_belief_initial(void);

typedef struct cn_shared_problem {
    double values[CN_SHARED_UNKNOWNS]; /* that the equations were formed at */
    bool is_held[CN_SHARED_UNKNOWNS];  /* it keeps its value */
    double matrix[CN_SHARED_UNKNOWNS][CN_SHARED_UNKNOWNS], pulls[CN_SHARED_UNKNOWNS];
    double energy; /* of the particles */

    /* Results. */
    double steps[CN_SHARED_UNKNOWNS];
    double covariance[CN_SHARED_UNKNOWNS][CN_SHARED_UNKNOWNS];
    double saving; /* that the step promises */
    int terms_in_use;
} cn_shared_problem;

/* The problem starts as zeros, with its values set. `material` is what the equations were formed
 * with, and `number` its place in the population. */
void cn_shared_add_particle(cn_shared_problem *problem, const cn_particle *particle,
                            const cn_material *material, int number, const float *equations);
void cn_shared_add_lobes(cn_shared_problem *problem, const cn_particle *particle,
                         const cn_lobe_sums *lobes);
void cn_shared_add_belief(cn_shared_problem *problem, const cn_optics_belief *belief);

/* A term of the pupil must save five standard deviations, and more than the model is good for: this
 * share of the particles' energy. */
#define CN_TERM_PRICE 25.0
#define CN_MODEL_PRECISION 5e-5

/* A term that is not worth its price goes to 0. */
void cn_shared_solve(cn_shared_problem *problem);

/* All that the problem says of the instrument. */
cn_optics_belief cn_shared_belief(const cn_shared_problem *problem);

/* After solving: the variance that the shared unknowns give a particle's first CN_INDEX + 1
 * parameters. */
void cn_shared_variances(const cn_shared_problem *problem, const cn_particle *particle,
                         const cn_material *material, int number, const float *equations,
                         double *variances);

#endif
