/* From the parameters of cnn.run to a network and the steps to take. */
#ifndef CN_CNN_PLAN_H
#define CN_CNN_PLAN_H

#include "cnn/network.h"
#include "cnn/twin.h"

typedef struct cn_cnn_plan {
    cn_network_design design; /* all but what depends on the images */
    cn_twin twin;             /* a built-in template is its own */
    bool is_listed_step;      /* the library's own dt, with its own feedback */
} cn_cnn_plan;

/* Needs no data. A fixed time is a whole number of steps: dt is shortened if need be. */
cornu_status cn_cnn_plan_of(cn_step *step, cn_cnn_plan *plan);

/* Once it is known whether a state is given: fails if the result depends on something unsaid. */
cornu_status cn_cnn_plan_complete(cn_step *step, bool has_state, cn_cnn_plan *plan);

/* Records what the automatic parameters came to, and warns of an unstable step. */
void cn_cnn_plan_report(cn_step *step, const cn_cnn_plan *plan);

/* How many steps cover the time. */
cornu_status cn_cnn_steps(const cn_cnn_plan *plan, double time, int *steps, cn_error *error);

#endif
