#include "track/smoother.h"

#include "core/arithmetic.h"
#include "core/cancel.h"
#include "track/parabola.h"
#include "track/strength.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { BLOCK = 64 }; /* tracks in a task */

/* Where the velocity walks at random it has no derivative. Accelerations then come from the best
 * model that has one. */
enum { BEST, ACCELERATING, MODELS };

typedef struct workspace {
    cn_sample *samples;
    cn_information *information;
    cn_path_point *points;
    cn_kinematics *results;
} workspace;

typedef struct smoother {
    const cn_tracks *tracks;
    const cn_smoothing *how;
    cn_strength strengths[CN_DIRECTIONS][MODELS];
    int model_counts[CN_DIRECTIONS];
    atomic_bool is_out_of_memory;
} smoother;

static void fit_direction(void *argument, size_t direction, int worker)
{
    (void)worker;
    smoother *self = argument;
    cn_strength *strengths = self->strengths[direction];
    bool done = cn_strength_of(self->tracks, (int)direction, CN_LEAST_ORDER, &strengths[BEST]);
    const bool needs_another = self->how->wants_acceleration && self->how->window == 0 &&
                               strengths[BEST].model.order <= CN_ACCELERATION;
    if (needs_another)
        done &= cn_strength_of(self->tracks, (int)direction, CN_ACCELERATION + 1,
                               &strengths[ACCELERATING]);
    self->model_counts[direction] = 1 + needs_another;
    if (!done)
        self->is_out_of_memory = true;
}

static void find_points(const smoother *self, const cn_strength *strength, int count,
                        const workspace *room)
{
    const cn_sample *samples = room->samples;
    if (count == 1)
        room->points[0] = (cn_path_point){{{samples->at[0], NAN, NAN}, {samples->at[1], NAN, NAN}},
                                          {1 / samples->weight, NAN, NAN}};
    else if (self->how->window > 0)
        for (int i = 0; i < count; i++)
            room->points[i] = cn_parabola_at(samples, count, i, self->how->window);
    else
        for (int first = 0, length = 0; first < count; first += length) {
            length = cn_stretch_length(samples + first, count - first);
            if (length == 1)
                room->points[first] = cn_parabola_at(samples, count, first, 2);
            else
                cn_smooth_track(strength, samples + first, length, room->information,
                                room->points + first);
        }
}

static void smooth_direction(const smoother *self, int32_t track, const cn_strength *strength,
                             int first_quantity, const workspace *room)
{
    const int count = cn_track_length(self->tracks, track);
    cn_samples_of(strength, self->tracks, self->tracks->firsts[track], count, room->samples);
    find_points(self, strength, count, room);
    const int first_axis = strength->direction == CN_ACROSS ? 0 : 2;
    const double rate = 1 / self->tracks->detections->tick;
    const double units[CN_QUANTITIES] = {1, rate, rate * rate};
    for (int i = 0; i < count; i++)
        for (int quantity = first_quantity; quantity < CN_QUANTITIES; quantity++) {
            const cn_path_point *point = &room->points[i];
            const double unit = quantity < count ? units[quantity] : NAN;
            const double error = unit * sqrt(strength->noise * point->variances[quantity]);
            for (int axis = first_axis; axis < CN_MIN(first_axis + 2, 3); axis++) {
                room->results[i].values[quantity][axis] =
                    unit * point->values[axis - first_axis][quantity];
                room->results[i].errors[quantity][axis] = error;
            }
        }
}

static void smooth_block(void *argument, size_t block, int worker)
{
    (void)worker;
    smoother *self = argument;
    const int32_t first = (int32_t)block * BLOCK, end = CN_MIN(first + BLOCK, self->tracks->count);
    size_t longest = 1;
    for (int32_t track = first; track < end; track++)
        longest = CN_MAX(longest, (size_t)cn_track_length(self->tracks, track));
    const workspace room = {
        malloc(longest * sizeof *room.samples), malloc(longest * sizeof *room.information),
        malloc(longest * sizeof *room.points), malloc(longest * sizeof *room.results)};
    const bool has_room = room.samples && room.information && room.points && room.results;
    for (int32_t track = first; track < end && has_room; track++) {
        for (int direction = 0; direction < CN_DIRECTIONS; direction++)
            for (int model = 0; model < self->model_counts[direction]; model++)
                smooth_direction(self, track, &self->strengths[direction][model],
                                 model == BEST ? CN_POSITION : CN_ACCELERATION, &room);
        self->how->take(self->how->argument, track, room.results);
    }
    if (!has_room)
        self->is_out_of_memory = true;
    free(room.samples);
    free(room.information);
    free(room.points);
    free(room.results);
}

cornu_status cn_smooth_tracks(cn_pool *pool, const cn_tracks *tracks, const cn_smoothing *how,
                              cn_error *error)
{
    smoother self = {.tracks = tracks, .how = how};
    cn_pool_run(pool, CN_DIRECTIONS, fit_direction, &self);
    if (cn_cancel_poll())
        return cn_fail(error, CORNU_ERROR_STOPPED, "stopped");
    if (!self.is_out_of_memory)
        cn_pool_run(pool, (size_t)CN_DIVIDE_UP(tracks->count, BLOCK), smooth_block, &self);
    return self.is_out_of_memory ? cn_out_of_memory(error) : CORNU_OK;
}
