#include "track/motion/outline.h"

#include "track/smoother.h"

#include <math.h>
#include <stdlib.h>

typedef struct outliner {
    const cn_motion *motion;
    int lags;
    cn_track_outline *outlines;
} outliner;

static double distance(const cn_kinematics *from, const cn_kinematics *to)
{
    const double *a = from->values[CN_POSITION], *b = to->values[CN_POSITION];
    return sqrt(pow(b[0] - a[0], 2) + pow(b[1] - a[1], 2) + pow(b[2] - a[2], 2));
}

static void take_track(void *argument, int32_t track, const cn_kinematics *results)
{
    const outliner *self = argument;
    const cn_tracks *tracks = &self->motion->tracks;
    const cn_detection_set *all = tracks->detections;
    const int32_t *members = tracks->members + tracks->firsts[track];
    const int32_t count = cn_track_length(tracks, track), last = count - 1;
    cn_track_outline outline = {
        .particle = self->motion->numbers[track],
        .first_frame = all->frames[all->items[members[0]].frame].number,
        .last_frame = all->frames[all->items[members[last]].frame].number,
        .detections = count,
        .duration = all->tick * (cn_ticks_of(all, members[last]) - cn_ticks_of(all, members[0])),
        .displacement = distance(results, results + last),
        .diffusion = cn_diffusion_over(self->motion, track, track + 1, CN_ACROSS, self->lags)};
    double diameters = 0, sized = 0;
    for (int32_t i = 0; i < count; i++) {
        const cn_detection *found = &all->items[members[i]];
        for (int axis = 0; axis < 3; axis++)
            outline.at[axis] += found->at[axis] / count;
        diameters += isnan(found->diameter) ? 0 : found->diameter;
        sized += !isnan(found->diameter);
        outline.path += i > 0 ? distance(results + i - 1, results + i) : 0;
    }
    const double rate = count > 1 ? 1 / outline.duration : NAN;
    outline.diameter = sized > 0 ? diameters / sized : NAN;
    outline.straightness = outline.path > 0 ? outline.displacement / outline.path : NAN;
    outline.speed = rate * outline.path;
    for (int axis = 0; axis < 3; axis++)
        outline.velocity[axis] =
            rate * (results[last].values[CN_POSITION][axis] - results->values[CN_POSITION][axis]);
    self->outlines[track] = outline;
}

cornu_status cn_outline_tracks(cn_pool *pool, const cn_motion *motion, cn_track_outline **outlines,
                               cn_error *error)
{
    *outlines = calloc((size_t)motion->tracks.count + 1, sizeof **outlines);
    if (!*outlines)
        return cn_out_of_memory(error);
    outliner self = {motion, cn_diffusion_of(motion, CN_ACROSS).lags, *outlines};
    return cn_smooth_tracks(pool, &motion->tracks,
                            &(cn_smoothing){.take = take_track, .argument = &self}, error);
}
