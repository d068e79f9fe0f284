/* How far from its predicted place a track may go on. */
#ifndef CN_LINKING_GATE_H
#define CN_LINKING_GATE_H

#include "linking/crowd.h"

/* An ellipsoid, inside which a detection is more likely the track's than a newcomer. */
typedef struct cn_gate {
    double radius[CN_DIRECTIONS]; /* um; 0 where no place is likely enough any more */
    double sigmas2;               /* the square of the radius over the scatter */
    float log_odds;               /* for a link at the centre */
} cn_gate;

/* Since a track's last detection. */
typedef struct cn_lapse {
    int64_t frames; /* 1 for the next frame */
    double ticks;
} cn_lapse;

/* `scatter` is that after the lapse. `fixed` holds the user's radii for the next frame, or 0. */
cn_gate cn_gate_of(const cn_crowd *crowd, const double scatter[CN_DIRECTIONS],
                   const double fixed[CN_DIRECTIONS], cn_lapse lapse);

/* The factor by which the scatter of a prediction grows. */
double cn_lapse_growth(cn_lapse lapse);

/* The probability that a particle is next seen after so many frames. */
double cn_lapse_probability(cn_lapse lapse);

#endif
