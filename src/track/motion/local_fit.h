/* The flow at one place, as a polynomial through the nearest tracers: moving least squares. */
#ifndef CN_TRACK_MOTION_LOCAL_FIT_H
#define CN_TRACK_MOTION_LOCAL_FIT_H

#include "track/motion/tracers.h"

enum { CN_MOST_DEGREE = 3, CN_MOST_FITTED = 512 };

typedef struct cn_local_model {
    int axes, degree, neighbours;
    double tick;       /* the time from frame to frame */
    double scatter[3]; /* the mean square by which it misses a tracer that it was not shown */
} cn_local_model;

/* The degree and the number of neighbours that best predict one group of tracers from the others.
 * `neighbours` is 0 where the swarms are too small for any. */
cn_local_model cn_local_model_of(const cn_swarm *swarms, int32_t count, int axes, double tick);

typedef struct cn_local_flow {
    double velocity[3], errors[3];
    double gradient[3][3]; /* of each part of the velocity, along each axis */
    double gain;           /* the variance of the velocity over that of one tracer */
} cn_local_flow;

/* False where the tracers do not determine it. They may reach `cell` farther than they lie. */
bool cn_local_flow_at(const cn_swarm *swarm, const cn_local_model *model, double cell,
                      const double at[3], cn_local_flow *flow);

#endif
