/* Round numbers along an axis or a colour bar. */
#ifndef CN_REPORT_SCALE_H
#define CN_REPORT_SCALE_H

#include "core/text.h"

typedef struct cn_scale {
    double low, high;
    double step; /* between ticks: 1, 2 or 5 times a power of ten */
} cn_scale;

/* The least of 1, 2 or 5 times a power of ten that reaches it. */
double cn_round_step(double least);

/* Exactly from low to high, which differ. */
cn_scale cn_scale_between(double low, double high);

/* Widened to ticks. The limits may be equal, or not finite. */
cn_scale cn_scale_around(double least, double greatest);

/* The ticks count from 0; NaN past the last. */
double cn_scale_tick(cn_scale scale, int index);
cn_label cn_tick_label(double tick);

static inline double cn_scale_share(cn_scale scale, double value)
{
    return (value - scale.low) / (scale.high - scale.low);
}

#endif
