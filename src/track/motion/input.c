#include "track/motion/input.h"

#include "core/points.h"
#include "track/columns.h"

#include <math.h>
#include <stdlib.h>

typedef struct member {
    int64_t number;
    int32_t index;
} member;

static int by_number(const void *first, const void *second)
{
    const member *a = first, *b = second;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static cornu_status list_members(const cn_column *particle, const cn_detection_set *all,
                                 member *members, int32_t *count, cn_error *error)
{
    for (int32_t i = 0; i < all->count; i++) {
        const size_t row = (size_t)all->items[i].row;
        const double number = cn_column_number(particle, row);
        if (particle->type == CORNU_COLUMN_TEXT ? !particle->texts[row] : !(number >= 0))
            continue;
        if (particle->type != CORNU_COLUMN_INTEGER && !(number == floor(number) && number < 9e15))
            return cn_fail(error, CORNU_ERROR_DATA, "the column particle must hold whole numbers");
        members[(*count)++] = (member){
            particle->type == CORNU_COLUMN_INTEGER ? particle->integers[row] : (int64_t)number, i};
    }
    qsort(members, (size_t)*count, sizeof *members, by_number);
    return CORNU_OK;
}

static cornu_status group_members(const cn_column *particle, member *members, cn_motion *self,
                                  cn_error *error)
{
    const cn_detection_set *all = &self->detections;
    cn_tracks *tracks = &self->tracks;
    int32_t count = 0;
    CN_TRY(list_members(particle, all, members, &count, error));
    for (int32_t i = 0; i < count; i++) {
        const int32_t frame = all->items[members[i].index].frame;
        if (i == 0 || members[i].number != members[i - 1].number)
            self->numbers[tracks->count++] = members[i].number;
        else if (frame == all->items[members[i - 1].index].frame)
            return cn_fail(error, CORNU_ERROR_DATA,
                           "particle %lld is twice in frame %lld; the tracks of several recordings "
                           "need numbers of their own",
                           (long long)members[i].number, (long long)all->frames[frame].number);
        tracks->members[i] = members[i].index;
        tracks->firsts[tracks->count] = i + 1;
    }
    return CORNU_OK;
}

static cornu_status read_tracks(const cornu_table *table, cn_motion *self, cn_error *error)
{
    const cn_column *particle = cn_column_named(table, "particle");
    if (!particle)
        return cn_fail(error, CORNU_ERROR_DATA,
                       "the table has no column particle; link its rows with track first");
    const size_t room = (size_t)self->detections.count + 1;
    member *members = calloc(room, sizeof *members);
    self->numbers = calloc(room, sizeof *self->numbers);
    const cornu_status status =
        cn_tracks_allocate(&self->detections, &self->tracks) && members && self->numbers
            ? group_members(particle, members, self, error)
            : cn_out_of_memory(error);
    free(members);
    return status;
}

static cornu_status allow_for_drops(cn_motion *self, cn_error *error)
{
    const cn_tracks *tracks = &self->tracks;
    int32_t *next = calloc((size_t)self->detections.count + 1, sizeof *next);
    if (!next)
        return cn_out_of_memory(error);
    for (int32_t i = 0; i < self->detections.count; i++)
        next[i] = -1;
    for (int32_t track = 0; track < tracks->count; track++)
        for (int32_t i = tracks->firsts[track] + 1; i < tracks->firsts[track + 1]; i++)
            next[tracks->members[i - 1]] = tracks->members[i];
    /* Each drop that is allowed for leaves steadier tracks to show those beside it. */
    bool done = true;
    for (int32_t round = 0, known = -1; done && round < CN_DROP_ROUNDS && known < self->drops.count;
         round++) {
        known = self->drops.count;
        done = cn_allow_for_drops(&self->detections, next, &self->drops);
    }
    free(next);
    return done ? CORNU_OK : cn_out_of_memory(error);
}

/* It is not worked out again, as the user may since have left tracks out. */
static cornu_status remove_stated_drift(const cornu_table *table, cn_motion *self, cn_error *error)
{
    const cn_column *steps = cn_column_named(table, CN_DRIFT_STEPS_COLUMN);
    const cn_column *offsets[] = {cn_column_named(table, "drift_x_um"),
                                  cn_column_named(table, "drift_y_um"),
                                  cn_column_named(table, "drift_z_um")};
    cn_detection_set *all = &self->detections;
    self->drift.frames = calloc((size_t)all->frame_count + 1, sizeof *self->drift.frames);
    if (!self->drift.frames)
        return cn_out_of_memory(error);
    for (cn_detection *found = all->items; found < all->items + all->count; found++) {
        cn_frame_drift *frame = &self->drift.frames[found->frame];
        const double count = cn_column_number(steps, (size_t)found->row);
        frame->steps = count > 0 && count < INT32_MAX ? (int32_t)count : 0;
        for (int axis = 0; axis < 3; axis++) {
            if (!offsets[axis])
                continue;
            frame->offset[axis] = cn_column_number(offsets[axis], (size_t)found->row);
            if (!(fabs(frame->offset[axis]) < 1e15))
                return cn_fail(error, CORNU_ERROR_DATA, "%s in data row %d is no length",
                               offsets[axis]->name, found->row + 1);
            found->at[axis] -= frame->offset[axis];
        }
    }
    return CORNU_OK;
}

cornu_status cn_motion_read(const cornu_table *table, double fps, bool removes_drift,
                            cn_motion *motion, cn_error *error)
{
    const cn_column *times = cn_column_named(table, CN_TRACK_TIME_COLUMN);
    cn_detection_set *all = &motion->detections;
    CN_TRY(cn_detections_read(table, fps, times ? times : cn_column_named(table, "time_s"), all,
                              error));
    CN_TRY(read_tracks(table, motion, error));
    CN_TRY(allow_for_drops(motion, error));
    motion->axes = all->count == 0 && all->has_z ? 3 : 2;
    for (int32_t i = 1; i < all->count && motion->axes == 2; i++)
        motion->axes += all->items[i].at[2] != all->items[0].at[2];
    if (cn_column_named(table, CN_DRIFT_STEPS_COLUMN))
        return remove_stated_drift(table, motion, error);
    return removes_drift ? cn_drift_remove(&motion->tracks, &motion->drift, error) : CORNU_OK;
}

cornu_status cn_motion_gather(cn_step *step, void *state)
{
    return cn_table_append(&((cn_motion *)state)->table, cn_step_input_table(step, 0), step->error);
}

cornu_status cn_motion_take(cn_step *step, cn_motion *motion)
{
    const cn_value *fps = cn_step_value(step, "fps");
    CN_TRY(cn_motion_read(motion->table, fps->known ? fps->number : 0,
                          cn_step_value(step, "remove_drift")->number > 0, motion, step->error));
    if (motion->detections.stalled_frame >= 0)
        cn_step_warn(step,
                     "the times do not rise after frame %lld, so results are per frame; give fps "
                     "to have them per second",
                     (long long)motion->detections.stalled_frame);
    char text[CN_FRAMES_TEXT_SIZE];
    if (motion->drops.count > 0)
        cn_step_warn(step, "%s", cn_describe_drops(&motion->drops, text));
    return CORNU_OK;
}

void cn_motion_release(void *state)
{
    cn_motion *self = state;
    cornu_table_release(self->table);
    cn_detections_release(&self->detections);
    cn_tracks_release(&self->tracks);
    free(self->numbers);
    free(self->drift.frames);
}
