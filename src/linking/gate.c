#include "linking/gate.h"

#include "core/arithmetic.h"
#include "linking/chance.h"

/* The share of detections that start a track, times the odds that a track has ended. */
#define NEWCOMERS 0.05
/* The probability that a particle is missed in a frame. Misses come in runs, so beyond a short
 * lapse the probability falls only with its square. */
#define MISSED 0.15
#define SHORT_LAPSE 3.0
/* Within a short lapse a gate is no tighter, or it would cut off the links that set its size. */
#define LEAST_SIGMAS2 14.0

double cn_lapse_growth(cn_lapse lapse)
{
    /* Errors grow faster than the time for a curved path, and slower for a random walk. */
    return lapse.ticks > 1 ? pow(lapse.ticks, 1.2) : 1;
}

double cn_lapse_probability(cn_lapse lapse)
{
    const double beyond = CN_MAX((double)lapse.frames / SHORT_LAPSE, 1);
    const double missed = lapse.frames < 2 ? 1 : lapse.frames < 3 ? MISSED : MISSED * MISSED;
    return (1 - MISSED) * missed / (beyond * beyond);
}

cn_gate cn_gate_of(const cn_crowd *crowd, const double scatter[CN_DIRECTIONS],
                   const double fixed[CN_DIRECTIONS], cn_lapse lapse)
{
    const double newcomers = cn_crowd_density(crowd, NEWCOMERS * crowd->count, scatter);
    const double odds = CN_PEAK_DENSITY * cn_lapse_probability(lapse) / newcomers;
    const double longer = CN_MAX(lapse.ticks, (double)lapse.frames) / SHORT_LAPSE;
    /* A gate that the user gave stays open, but then yields to the tracks seen more lately. */
    const double least = longer < 1.2           ? LEAST_SIGMAS2
                         : fixed[CN_ACROSS] > 0 ? LEAST_SIGMAS2 / (longer * longer)
                                                : 0;
    const double sigmas2 = 3 * (cbrtf((float)CN_MIN(odds, 1e30)) - 1);
    cn_gate gate = {.sigmas2 = CN_MAX(sigmas2, least)};
    gate.log_odds = cn_misfit(gate.sigmas2);
    for (int direction = 0; direction < CN_DIRECTIONS && gate.sigmas2 > 0; direction++)
        gate.radius[direction] = fixed[direction] > 0
                                     ? fixed[direction] * CN_MAX(lapse.ticks, (double)lapse.frames)
                                     : scatter[direction] * sqrt(gate.sigmas2);
    return gate;
}
