/* How far from its predicted place a track may go on. */
#ifndef CN_TRACK_GATE_H
#define CN_TRACK_GATE_H

#include "core/points.h"

/* The box that the particles of a frame fill, and how many they are. */
typedef struct cn_crowd {
    double extent[3];
    double count;
    double spacing; /* the usual distance between neighbours */
} cn_crowd;

cn_crowd cn_crowd_of(const cn_points *points);

/* An ellipsoid, inside which a detection is more likely the track's than a newcomer. */
typedef struct cn_gate {
    double radius[2]; /* um, across and along z */
    double sigmas2;   /* the square of the radius over the scatter */
} cn_gate;

/* `frames` is 1 for the next frame, and more across a gap. `fixed` holds the user's radii for the
 * next frame, or 0. */
cn_gate cn_gate_of(const cn_crowd *crowd, const double scatter[2], const double fixed[2],
                   int frames);

/* The log of the odds for a link, at this squared share of the radius: 0 on the gate. */
float cn_gate_gain(const cn_gate *gate, double share2);

#endif
