#include "track/motion/tracers.h"

#include "core/arithmetic.h"
#include "linking/statistics.h"
#include "track/smoother.h"

#include <math.h>
#include <stdlib.h>

enum { ERROR_SAMPLES = 1024, WITNESSES = 12, FAR_WITNESSES = 256, FEWEST_GROUPS = 3 };

/* A stray differs from all witnesses but one by this many times their own usual difference, and
 * by this many times a usual error. */
#define STRAY_FACTOR 4.0

typedef struct collector {
    const cn_tracks *tracks;
    cn_tracer *items; /* for each detection; the weight holds the variance, or is negative */
} collector;

static void take_track(void *argument, int32_t track, const cn_kinematics *results)
{
    const collector *self = argument;
    const int32_t count = cn_track_length(self->tracks, track);
    for (int32_t i = 0; i < count && count > 1; i++) {
        const int32_t index = self->tracks->members[self->tracks->firsts[track] + i];
        cn_tracer *tracer = &self->items[index];
        *tracer =
            (cn_tracer){.group = track, .frame = self->tracks->detections->items[index].frame};
        bool is_known = true;
        for (int axis = 0; axis < 3; axis++) {
            tracer->at[axis] = results[i].values[CN_POSITION][axis];
            tracer->velocity[axis] = results[i].values[CN_VELOCITY][axis];
            tracer->weight += fmax(pow(results[i].errors[CN_VELOCITY][axis], 2), 0);
            tracer->errors[axis] = (float)results[i].errors[CN_VELOCITY][axis];
            is_known &= isfinite(tracer->at[axis] + tracer->velocity[axis] + tracer->weight);
        }
        tracer->weight = is_known ? tracer->weight : -1;
    }
}

/* No tracer counts for much more than a usual one, as the flow itself is not fitted exactly. */
static void weigh(cn_tracers *tracers)
{
    double variances[ERROR_SAMPLES];
    int count = 0;
    for (int32_t i = 0; i < tracers->count; i += 1 + tracers->count / ERROR_SAMPLES)
        variances[count++] = tracers->items[i].weight;
    const double usual = count > 0 ? cn_quantile(variances, count, 0.5) : 0;
    tracers->variance = usual;
    for (int32_t i = 0; i < tracers->count; i++) {
        cn_tracer *tracer = &tracers->items[i];
        tracer->weight = usual > 0 ? fmax(2 * usual / (usual + tracer->weight), 1e-6) : 1;
        tracer->group %= CN_TRACER_GROUPS;
        for (int axis = 0; axis < 3; axis++) {
            tracers->low[axis] =
                i > 0 ? fmin(tracers->low[axis], tracer->at[axis]) : tracer->at[axis];
            tracers->high[axis] =
                i > 0 ? fmax(tracers->high[axis], tracer->at[axis]) : tracer->at[axis];
        }
    }
}

cornu_status cn_tracers_of(cn_pool *pool, const cn_motion *motion, cn_tracers *tracers,
                           cn_error *error)
{
    const int32_t count = motion->detections.count;
    *tracers = (cn_tracers){calloc((size_t)count + 1, sizeof(cn_tracer))};
    if (!tracers->items)
        return cn_out_of_memory(error);
    for (int32_t i = 0; i < count; i++)
        tracers->items[i].weight = -1;
    collector self = {&motion->tracks, tracers->items};
    CN_TRY(cn_smooth_tracks(pool, &motion->tracks,
                            &(cn_smoothing){.take = take_track, .argument = &self}, error));
    for (int32_t i = 0; i < count; i++)
        if (tracers->items[i].weight >= 0)
            tracers->items[tracers->count++] = tracers->items[i];
    weigh(tracers);
    return CORNU_OK;
}

double cn_tracers_spacing(const cn_tracers *tracers, double count)
{
    double sides[3];
    for (int axis = 0; axis < 3; axis++)
        sides[axis] = tracers->high[axis] - tracers->low[axis];
    double spacing = fmax(fmax(sides[0], sides[1]), sides[2]);
    if (!(spacing > 1e-9))
        return 1;
    while ((1 + sides[0] / spacing) * (1 + sides[1] / spacing) * (1 + sides[2] / spacing) < count)
        spacing *= 0.98;
    return spacing;
}

/* While they are pooled, positions count in cells. Ties go by content, as qsort is not stable. */
static int compare_cells(const cn_tracer *a, const cn_tracer *b)
{
    for (int axis = 2; axis >= 0; axis--)
        if (floor(a->at[axis]) != floor(b->at[axis]))
            return a->at[axis] < b->at[axis] ? -1 : 1;
    return a->group - b->group;
}

static int by_cell(const void *first, const void *second)
{
    const cn_tracer *a = first, *b = second;
    const int order = compare_cells(a, b);
    return order ? order : (a->frame > b->frame) - (a->frame < b->frame);
}

void cn_tracers_pool(cn_tracers *tracers, double cell)
{
    cn_tracer *items = tracers->items;
    for (int32_t i = 0; i < tracers->count; i++) {
        items[i].frame = i;
        for (int axis = 0; axis < 3; axis++)
            items[i].at[axis] /= cell;
    }
    qsort(items, (size_t)tracers->count, sizeof *items, by_cell);
    int32_t count = 0;
    for (int32_t first = 0, end = 0; first < tracers->count; first = end) {
        cn_tracer mean = {.group = items[first].group};
        for (; end < tracers->count && compare_cells(&items[first], &items[end]) == 0; end++) {
            mean.weight += items[end].weight;
            const double share = items[end].weight / mean.weight;
            for (int axis = 0; axis < 3; axis++) {
                mean.at[axis] += share * (cell * items[end].at[axis] - mean.at[axis]);
                mean.errors[axis] += (float)share * (items[end].errors[axis] - mean.errors[axis]);
                mean.velocity[axis] += share * (items[end].velocity[axis] - mean.velocity[axis]);
            }
        }
        items[count++] = mean;
    }
    tracers->count = count;
    tracers->cell = cell;
}

static cn_swarm plant(cn_tracer *items, int32_t count, cn_site *sites)
{
    for (int32_t i = 0; i < count; i++)
        sites[i] = (cn_site){{items[i].at[0], items[i].at[1], items[i].at[2]}, i};
    return (cn_swarm){items, cn_tree_build(sites, count)};
}

static double difference(const cn_tracer *first, const cn_tracer *second)
{
    const double *a = first->velocity, *b = second->velocity;
    return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) +
           (a[2] - b[2]) * (a[2] - b[2]);
}

/* After the normalised median test of Westerweel and Scarano (2005). */
static bool is_unlike_nearest(const cn_swarm *swarm, const cn_tracer *tracer, double variance)
{
    cn_neighbour near[WITNESSES + 1];
    const cn_tracer *witnesses[WITNESSES + 1];
    int count = 0;
    for (int i = 0, found = cn_swarm_nearest(swarm, tracer->at, WITNESSES + 1, near); i < found;
         i++)
        if (swarm->items[near[i].index].group != tracer->group)
            witnesses[count++] = &swarm->items[near[i].index];
    if (count < WITNESSES / 2)
        return false;
    double own[WITNESSES + 1], theirs[WITNESSES + 1];
    for (int i = 0; i < count; i++) {
        own[i] = difference(tracer, witnesses[i]);
        theirs[i] = difference(witnesses[(i + count / 2) % count], witnesses[i]);
    }
    cn_sort(own, count);
    const double rounding = 1e-8 * difference(tracer, &(cn_tracer){0});
    return own[1] >
           STRAY_FACTOR * STRAY_FACTOR * fmax(cn_quantile(theirs, count, 0.5), variance) + rounding;
}

static double distance2(const cn_tracer *first, const cn_tracer *second)
{
    const double *a = first->at, *b = second->at;
    return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) +
           (a[2] - b[2]) * (a[2] - b[2]);
}

/* The nearest tracers may all be of one track, or lie close together, and so hide the gradient.
 * Here the nearest of each other group give it, and most of the closest of those must agree. */
static bool is_beyond_gradient(const cn_swarm *swarm, const cn_tracer *tracer)
{
    cn_neighbour near[FAR_WITNESSES];
    const cn_tracer *witnesses[CN_TRACER_GROUPS];
    bool has_spoken[CN_TRACER_GROUPS] = {0};
    has_spoken[tracer->group] = true;
    int count = 0, pairs = 0, agreeing = 0;
    for (int i = 0, found = cn_swarm_nearest(swarm, tracer->at, FAR_WITNESSES, near); i < found;
         i++) {
        const cn_tracer *other = &swarm->items[near[i].index];
        if (!has_spoken[other->group])
            witnesses[count++] = other;
        has_spoken[other->group] = true;
    }
    if (count < FEWEST_GROUPS)
        return false;
    double slopes2[CN_TRACER_GROUPS * CN_TRACER_GROUPS];
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            slopes2[pairs++] = difference(witnesses[i], witnesses[j]) /
                               fmax(distance2(witnesses[i], witnesses[j]), 1e-18);
    const double slope2 = cn_quantile(slopes2, pairs, 0.5);
    for (int i = 0; i < FEWEST_GROUPS; i++)
        agreeing += difference(tracer, witnesses[i]) <=
                    STRAY_FACTOR * STRAY_FACTOR * slope2 * distance2(tracer, witnesses[i]);
    return 2 * agreeing < FEWEST_GROUPS;
}

cn_swarm cn_swarm_of(cn_tracer *items, int32_t count, double variance, cn_site *sites)
{
    const cn_swarm all = plant(items, count, sites);
    for (int32_t i = 0; i < count; i++)
        if (is_unlike_nearest(&all, &items[i], variance) && is_beyond_gradient(&all, &items[i]))
            items[i].weight = 0;
    int32_t kept = 0;
    for (int32_t i = 0; i < count; i++)
        if (items[i].weight > 0)
            items[kept++] = items[i];
    return kept == count ? all : plant(items, kept, sites);
}
