/* Evidence: how much likelier detections are as one particle than by chance.
 *
 * A link's evidence is the logarithm of that likelihood ratio, and a track's is the sum over its
 * links. Among positions that are independent from frame to frame the ratio has a mean of at most
 * 1, whatever the prediction, as long as that did not use the position itself. */
#ifndef CN_LINKING_CHANCE_H
#define CN_LINKING_CHANCE_H

#include "linking/crowd.h"

#include <math.h>

/* Errors of prediction follow Student's t with three degrees of freedom, whose heavy tails let a
 * sharply turning particle keep its track where no other is near. This is its density at the
 * centre, in three dimensions and for a scatter of 1. */
#define CN_PEAK_DENSITY 0.078

/* How far its logarithm has fallen at this squared distance, in units of the scatter. */
static inline float cn_misfit(double distance2)
{
    return 3 * logf((float)(1 + distance2 / 3));
}

/* What the diameter of a track's next detection should be. */
typedef struct cn_size_match {
    float log_diameter; /* NaN where diameters tell nothing */
    float scatter;      /* of the logarithm */
    float chance;       /* that any detection is as near to it */
} cn_size_match;

cn_size_match cn_size_match_of(const cn_crowd *crowd, double log_diameter, double scatter);
float cn_size_evidence(const cn_size_match *match, const cn_detection *found);

/* Of trials with these evidences, the share that is real is found by maximum likelihood. Gives the
 * logarithm of its odds, so a trial is likelier real than not where that and its own sum to over
 * 0. */
double cn_prior_log_odds(const float *evidences, int32_t count);

#endif
