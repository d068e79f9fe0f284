/* From the parameters of cnn.run to a network and the steps to take. */
#ifndef CN_CNN_PLAN_H
#define CN_CNN_PLAN_H

#include "cnn/network.h"

typedef struct cn_cnn_plan {
    cn_network_design design; /* all but what depends on the images */
    bool is_listed_step;      /* the library's own dt, with its own feedback */
} cn_cnn_plan;

/* Needs no data. A fixed time is a whole number of steps: dt is shortened if need be. */
cornu_status cn_cnn_plan_of(cn_step *step, cn_cnn_plan *plan);

/* Records what the automatic parameters came to, and warns of an unstable step. */
void cn_cnn_plan_report(cn_step *step, const cn_cnn_plan *plan);

/* How many steps cover the time. */
cornu_status cn_cnn_steps(const cn_cnn_plan *plan, double time, int *steps, cn_error *error);

#endif
