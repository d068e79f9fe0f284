#include "track/drift.h"

#include <stdlib.h>

cornu_status cn_drift_remove(const cn_tracks *tracks, cn_drift *drift, cn_error *error)
{
    cn_detection_set *all = tracks->detections;
    cn_frame_drift *frames = drift->frames = calloc((size_t)all->frame_count + 1, sizeof *frames);
    if (!frames)
        return cn_out_of_memory(error);
    for (int32_t track = 0; track < tracks->count; track++)
        for (int32_t i = tracks->firsts[track] + 1; i < tracks->firsts[track + 1]; i++) {
            const cn_detection *from = &all->items[tracks->members[i - 1]];
            const cn_detection *to = &all->items[tracks->members[i]];
            if (to->frame != from->frame + 1)
                continue;
            frames[to->frame].steps++;
            for (int axis = 0; axis < 3; axis++)
                frames[to->frame].offset[axis] += to->at[axis] - from->at[axis];
        }
    for (cn_frame_drift *frame = frames + 1; frame < frames + all->frame_count; frame++)
        for (int axis = 0; axis < 3; axis++)
            frame->offset[axis] = frame[-1].offset[axis] +
                                  (frame->steps > 0 ? frame->offset[axis] / frame->steps : 0);
    for (cn_detection *found = all->items; found < all->items + all->count; found++)
        for (int axis = 0; axis < 3; axis++)
            found->at[axis] -= frames[found->frame].offset[axis];
    return CORNU_OK;
}

double cn_drift_lost_share(const cn_drift *drift, int32_t frame_count)
{
    double frames = 0, steps = 0;
    for (int32_t i = 0; drift->frames && i < frame_count; i++) {
        frames += drift->frames[i].steps > 0;
        steps += drift->frames[i].steps;
    }
    return steps > 0 ? frames / steps : 0;
}
