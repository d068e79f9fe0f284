/* Errors of prediction follow Student's t with three degrees of freedom: its heavy tails let the
 * few fast or sharply turning particles keep their tracks where no other is near. */
#include "track/gate.h"

#include "core/arithmetic.h"
#include "core/random.h"
#include "track/motion.h"
#include "track/statistics.h"

#include <math.h>

enum { CROWD_SAMPLES = 1024 };

/* The distribution's density at its centre, in three dimensions and for a scatter of 1. */
#define PEAK_DENSITY 0.078
/* The share of detections that start a track, times the odds that a track has ended. */
#define NEWCOMERS 0.05
/* The odds that a particle is missed in a frame. */
#define MISSED 0.15
#define LEAST_SIGMAS2 14.0
/* With fewer detections in a frame, a particle has this many times its own range to itself. */
#define LONE_COUNT 1.1
#define LONE_ROOM 5.0

cn_crowd cn_crowd_of(const cn_points *points)
{
    size_t frames = 1;
    for (size_t i = 1; i < points->count; i++)
        frames += points->items[i].frame != points->items[i - 1].frame;
    cn_crowd crowd = {.count = (double)points->count / (double)frames};
    double sides[3], values[CROWD_SAMPLES];
    const int samples = (int)CN_MIN(points->count, (size_t)CROWD_SAMPLES);
    for (int axis = 0; axis < 3; axis++) {
        for (int i = 0; i < samples; i++) {
            const size_t drawn = cn_random_bits(0, (uint64_t)i) % points->count;
            values[i] = points->items[samples < CROWD_SAMPLES ? (size_t)i : drawn].at[axis];
        }
        const double low = cn_quantile(values, samples, 0.1);
        crowd.extent[axis] = sides[axis] = (cn_quantile(values, samples, 0.9) - low) / 0.8;
    }
    /* Particles may fill a volume, a sheet or a line. */
    cn_quantile(sides, 3, 0);
    crowd.spacing = fmax(cbrt(sides[0] * sides[1] * sides[2] / crowd.count),
                         fmax(sqrt(sides[1] * sides[2] / crowd.count), sides[2] / crowd.count));
    /* A particle on its own has no neighbours to mistake, and may span only its own jitter. */
    if (crowd.count < LONE_COUNT) {
        crowd.spacing = LONE_ROOM * sides[2];
        for (int axis = 0; axis < 3; axis++)
            crowd.extent[axis] = crowd.spacing;
    }
    crowd.spacing = fmax(crowd.spacing, 1e-3);
    return crowd;
}

cn_gate cn_gate_of(const cn_crowd *crowd, const double scatter[2], const double fixed[2],
                   int frames)
{
    /* Errors grow faster than the time for a curved path, and slower for a random walk. */
    const double growth = pow(frames, 1.2);
    double newcomers = NEWCOMERS * crowd->count;
    for (int axis = 0; axis < 3; axis++)
        newcomers /= fmax(crowd->extent[axis] / (growth * scatter[axis / 2]), 2.5);
    const double odds = PEAK_DENSITY * pow(MISSED, frames - 1) / newcomers;
    cn_gate gate = {.sigmas2 = fmax(3 * (cbrt(odds) - 1), LEAST_SIGMAS2)};
    for (int direction = CN_ACROSS; direction <= CN_ALONG; direction++)
        gate.radius[direction] = fixed[direction] > 0
                                     ? fixed[direction] * frames
                                     : scatter[direction] * growth * sqrt(gate.sigmas2);
    return gate;
}

float cn_gate_gain(const cn_gate *gate, double share2)
{
    return 3 * logf((float)((3 + gate->sigmas2) / (3 + gate->sigmas2 * share2)));
}
