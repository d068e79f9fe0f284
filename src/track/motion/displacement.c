#include "track/motion/displacement.h"

#include "core/arithmetic.h"

#include <math.h>
#include <stdlib.h>

/* A departure from the line counts from this share, and this many standard errors. */
#define DEPARTURE_SHARE 0.15
#define DEPARTURE_ERRORS 4.0
/* A squared displacement over the sum of its squared steps. One walk in 160,000 passes it. */
#define STRAIGHT_RATIO 12.0

/* Of one lag. Those of a track are plain; those of all tracks are weighted. */
typedef struct sums {
    double weight, ticks, squares[3];
    double weight2, weight2_msd, weight2_msd2;
    int64_t pairs, tracks;
} sums;

typedef struct census {
    const cn_motion *motion;
    bool is_regular;
    int most_lags;
    sums *own, *all;
} census;

/* A regular clock shows frames that were dropped without a gap in their numbers. */
static double lag_between(const census *self, int32_t from, int32_t to)
{
    const cn_detection_set *all = &self->motion->detections;
    const cn_instant *a = &all->frames[all->items[from].frame].when,
                     *b = &all->frames[all->items[to].frame].when;
    return self->is_regular ? fmax(round(b->ticks - a->ticks), 1) : (double)(b->index - a->index);
}

/* Of a random walk with this many positions. */
static double independent_pairs(double positions, double lag)
{
    const double k = positions - lag;
    if (k >= lag)
        return 6 * k * k * lag / (4 * lag * lag * k + 2 * k + lag - lag * lag * lag);
    return 1 / (1 + (k * k * k - 4 * lag * k * k + 4 * lag - k) / (6 * lag * lag * k));
}

static void add_means(sums *all, const sums *own, double weight)
{
    double msd = 0;
    for (int axis = 0; axis < 3; axis++) {
        msd += own->squares[axis] / (double)own->pairs;
        all->squares[axis] += weight * own->squares[axis] / (double)own->pairs;
    }
    all->ticks += weight * own->ticks / (double)own->pairs;
    all->weight += weight;
    all->weight2 += weight * weight;
    all->weight2_msd += weight * weight * msd;
    all->weight2_msd2 += weight * weight * msd * msd;
    all->pairs += own->pairs;
    all->tracks++;
}

static void add_track(const census *self, const int32_t *members, int32_t count)
{
    const cn_detection_set *all = &self->motion->detections;
    for (int32_t i = 0; i < count; i++)
        for (int32_t j = i + 1; j < count; j++) {
            const double lag = lag_between(self, members[i], members[j]);
            if (lag > self->most_lags)
                break;
            sums *own = &self->own[(int)lag];
            own->pairs++;
            own->ticks += cn_ticks_of(all, members[j]) - cn_ticks_of(all, members[i]);
            for (int axis = 0; axis < 3; axis++) {
                const double moved =
                    all->items[members[j]].at[axis] - all->items[members[i]].at[axis];
                own->squares[axis] += moved * moved;
            }
        }
    const double positions = 1 + lag_between(self, members[0], members[count - 1]);
    for (int lag = 1; lag <= self->most_lags && lag < positions; lag++) {
        if (self->own[lag].pairs > 0)
            add_means(&self->all[lag], &self->own[lag],
                      independent_pairs(positions, lag) * count / positions);
        self->own[lag] = (sums){0};
    }
}

static cn_lag lag_of(const sums *all, const cn_detection_set *detections, int lag)
{
    cn_lag row = {.time = detections->tick * all->ticks / all->weight,
                  .frames = lag * detections->stride,
                  .pairs = all->pairs,
                  .tracks = all->tracks};
    for (int axis = 0; axis < 3; axis++) {
        row.axes[axis] = all->squares[axis] / all->weight;
        row.msd += row.axes[axis];
    }
    const double scatter =
        all->weight2_msd2 - row.msd * (2 * all->weight2_msd - row.msd * all->weight2);
    row.error =
        all->tracks > 1 ? sqrt(fmax(scatter, 0) / (all->weight * all->weight - all->weight2)) : NAN;
    return row;
}

cornu_status cn_displacements_of(const cn_motion *motion, int most_lags, cn_displacements *result,
                                 cn_error *error)
{
    const size_t room = (size_t)most_lags + 1;
    const census self = {motion, cn_clock_is_regular(&motion->detections), most_lags,
                         calloc(room, sizeof(sums)), calloc(room, sizeof(sums))};
    *result = (cn_displacements){calloc(room, sizeof(cn_lag))};
    const cn_tracks *tracks = &motion->tracks;
    cornu_status status = self.own && self.all && result->lags ? CORNU_OK : cn_out_of_memory(error);
    for (int32_t track = 0; track < tracks->count && status == CORNU_OK; track++) {
        add_track(&self, tracks->members + tracks->firsts[track], cn_track_length(tracks, track));
        if (cn_cancel_poll())
            status = cn_fail(error, CORNU_ERROR_STOPPED, "stopped");
    }
    for (int lag = 1; lag <= most_lags && status == CORNU_OK; lag++)
        if (self.all[lag].pairs > 0)
            result->lags[result->count++] = lag_of(&self.all[lag], &motion->detections, lag);
    free(self.own);
    free(self.all);
    return status;
}

double cn_departure_from_diffusion(const cn_motion *motion, cn_diffusion fit)
{
    const cn_diffusion later =
        cn_diffusion_over(motion, 0, motion->tracks.count, CN_ACROSS, 4 * fit.lags);
    const double difference = fabs(later.coefficient - fit.coefficient);
    const bool departs = difference > DEPARTURE_SHARE * fabs(fit.coefficient) &&
                         difference > DEPARTURE_ERRORS * fmax(later.error, fit.error);
    return departs && fit.coefficient > 0 ? later.coefficient / fit.coefficient : 1;
}

/* In x and y. A mean step adds three times its square to the slope of the first two lags, and
 * counts only where that is a departure. */
static bool runs_straight(const cn_tracks *tracks, int32_t track)
{
    const cn_detection *items = tracks->detections->items;
    const int32_t *members = tracks->members + tracks->firsts[track];
    const int32_t steps = cn_track_length(tracks, track) - 1;
    double net2 = 0, squares = 0;
    for (int axis = 0; axis < 2; axis++) {
        net2 += pow(items[members[steps]].at[axis] - items[members[0]].at[axis], 2);
        for (int32_t i = 0; i < steps; i++)
            squares += pow(items[members[i + 1]].at[axis] - items[members[i]].at[axis], 2);
    }
    return net2 > squares * fmax(STRAIGHT_RATIO, DEPARTURE_SHARE / 3 * steps);
}

bool cn_warn_unless_diffusion(cn_step *step, const cn_motion *motion, cn_diffusion fit)
{
    const double departure = cn_departure_from_diffusion(motion, fit);
    if (departure != 1) {
        cn_step_warn(step,
                     "this is not free diffusion: the slope over %d lags is %.2g times that over "
                     "the %d that give the coefficient, as when particles %s",
                     4 * fit.lags, departure, fit.lags,
                     departure > 1 ? "swim, flow or drift (see remove_drift)" : "are confined");
        return true;
    }
    int32_t straight = 0;
    for (int32_t track = 0; track < motion->tracks.count; track++)
        straight += runs_straight(&motion->tracks, track);
    if (straight <= motion->tracks.count / 1000)
        return false;
    cn_step_warn(step,
                 "this is not free diffusion: %d of %d tracks run too straight for a coefficient, "
                 "as when particles swim, flow or drift (see remove_drift)",
                 straight, motion->tracks.count);
    return true;
}
