#include "track/columns.h"

#include "core/points.h"
#include "core/text.h"
#include "linking/statistics.h"
#include "track/smoother.h"

#include <stdlib.h>
#include <strings.h>

enum { DRIFT = CN_QUANTITIES, NAME_SIZE = 32, DROPPED = -1, AHEAD = 2 };

/* Each is a column for each axis, named as its prefix, the axis, its suffix and the unit of time.
 */
static const struct vector {
    const char *prefix, *suffix, *power;
    int quantity;
    bool is_error;
    int digits;
} vectors[] = {{"v", "_um_per_", "", CN_VELOCITY, false, 7},
               {"v", "_error_um_per_", "", CN_VELOCITY, true, 3},
               {"", "_smooth_um", NULL, CN_POSITION, false, 9},
               {"", "_smooth_error_um", NULL, CN_POSITION, true, 3},
               {"a", "_um_per_", "2", CN_ACCELERATION, false, 7},
               {"a", "_error_um_per_", "2", CN_ACCELERATION, true, 3},
               {"drift_", "_um", NULL, DRIFT, false, 9}};
enum { VECTORS = CN_COUNT(vectors) };

typedef struct filling {
    const cn_tracks *tracks;
    const cn_drift *drift;
    cornu_table *output;
    int32_t *rows; /* of the output, for each detection */
    size_t copied; /* the user's columns; `particle` comes next */
    char names[VECTORS][3][NAME_SIZE];
    size_t places[VECTORS][3]; /* 0 for a column that is left out */
    size_t steps_place, time_place;
} filling;

static const char *name_of(const struct vector *vector, int axis, bool has_clock,
                           char name[NAME_SIZE])
{
    const char *unit = has_clock ? "s" : "frame";
    return cn_format(name, NAME_SIZE, "%s%c%s%s%s", vector->prefix, 'x' + axis, vector->suffix,
                     vector->power ? unit : "", vector->power ? vector->power : "");
}

static bool is_wanted(const struct vector *vector, const cn_track_output *wanted)
{
    return vector->quantity == DRIFT ? wanted->drift != NULL
                                     : vector->quantity == CN_VELOCITY || wanted->has_kinematics;
}

/* Those of an earlier run would belong to other tracks. Without one, they are the user's own. */
static bool is_replaced(const cornu_table *table, const cn_track_output *wanted, const char *name)
{
    const bool is_rerun = cn_column_named(table, "particle") != NULL;
    char ours[NAME_SIZE];
    for (int i = 0; i < VECTORS * 6; i++)
        if ((is_rerun || is_wanted(&vectors[i / 6], wanted)) &&
            strcasecmp(name, name_of(&vectors[i / 6], i % 3, i % 6 < 3, ours)) == 0)
            return true;
    return cn_choice_find("particle|" CN_TRACK_TIME_COLUMN "|" CN_DRIFT_STEPS_COLUMN, name) >= 0;
}

static size_t list_columns(filling *self, const cornu_table *table, const cn_track_output *wanted,
                           cn_column_spec *columns)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const cn_column *column = &table->columns[i];
        const bool is_frame = column == cn_column_named(table, "frame");
        if (!is_replaced(table, wanted, column->name))
            columns[self->copied++] =
                (cn_column_spec){column->name, is_frame ? CORNU_COLUMN_INTEGER : column->type};
    }
    size_t count = self->copied;
    columns[count++] = (cn_column_spec){"particle", CORNU_COLUMN_INTEGER};
    const cn_detection_set *all = self->tracks->detections;
    for (int i = 0; i < VECTORS; i++) {
        if (!is_wanted(&vectors[i], wanted))
            continue;
        /* The velocity has three parts even in a plane, as ParaView needs them. */
        for (int axis = 0; axis < (all->has_z || i == 0 ? 3 : 2); axis++) {
            self->places[i][axis] = count;
            columns[count++] =
                (cn_column_spec){name_of(&vectors[i], axis, all->has_clock, self->names[i][axis]),
                                 CORNU_COLUMN_REAL};
        }
    }
    if (self->drift)
        columns[self->steps_place = count++] =
            (cn_column_spec){CN_DRIFT_STEPS_COLUMN, CORNU_COLUMN_INTEGER};
    if (wanted->has_own_clock)
        columns[self->time_place = count++] =
            (cn_column_spec){CN_TRACK_TIME_COLUMN, CORNU_COLUMN_REAL};
    return count;
}

static void number_rows(filling *self)
{
    const cn_tracks *tracks = self->tracks;
    for (int32_t i = 0; i < tracks->detections->count; i++)
        self->rows[i] = DROPPED;
    for (int32_t i = 0; i < tracks->firsts[tracks->count]; i++)
        self->rows[tracks->members[i]] = 0;
    for (int32_t i = 0, row = 0; i < tracks->detections->count; i++)
        if (self->rows[i] != DROPPED)
            self->rows[i] = row++;
}

static cornu_status copy_column(const filling *self, const cornu_table *table, size_t index,
                                cn_error *error)
{
    const cn_detection_set *all = self->tracks->detections;
    cn_column *target = &self->output->columns[index];
    const cn_column *source = &table->columns[cornu_table_find(table, target->name)];
    for (int32_t i = 0; i < all->count; i++) {
        if (self->rows[i] == DROPPED)
            continue;
        const size_t from = (size_t)all->items[i].row, row = (size_t)self->rows[i];
        if (target->type == source->type)
            CN_TRY(cn_table_copy_cell(self->output, index, row, source, from, error));
        else /* frames that were written as 3.0 */
            target->integers[row] = (int64_t)source->reals[from];
    }
    return CORNU_OK;
}

/* A track's rows lie far apart, so each cell would wait for memory. */
static void prefetch_row(const filling *self, int32_t row)
{
    for (size_t i = self->copied; i < self->output->column_count; i++)
        __builtin_prefetch(&self->output->columns[i].reals[row], 1);
}

static void take_track(void *argument, int32_t track, const cn_kinematics *results)
{
    const filling *self = argument;
    const int32_t *members = self->tracks->members + self->tracks->firsts[track];
    cn_column *columns = self->output->columns;
    const int count = cn_track_length(self->tracks, track);
    for (int member = 0; member < count; member++) {
        if (member + 2 * AHEAD < count)
            __builtin_prefetch(&self->rows[members[member + 2 * AHEAD]]);
        if (member + AHEAD < count)
            prefetch_row(self, self->rows[members[member + AHEAD]]);
        const int32_t row = self->rows[members[member]];
        const int32_t frame = self->tracks->detections->items[members[member]].frame;
        columns[self->copied].integers[row] = track;
        if (self->steps_place)
            columns[self->steps_place].integers[row] = self->drift->frames[frame].steps;
        if (self->time_place)
            columns[self->time_place].reals[row] =
                cn_round_to_digits(cn_time_of_frame(self->tracks->detections, frame), 14);
        for (int i = 0; i < VECTORS; i++) {
            if (!self->places[i][0])
                continue;
            const int quantity = vectors[i].quantity;
            const double *values = quantity == DRIFT     ? self->drift->frames[frame].offset
                                   : vectors[i].is_error ? results[member].errors[quantity]
                                                         : results[member].values[quantity];
            for (int axis = 0; axis < 3 && self->places[i][axis]; axis++)
                columns[self->places[i][axis]].reals[row] =
                    cn_round_to_digits(values[axis], vectors[i].digits);
        }
    }
}

static cornu_status fill(cn_step *step, filling *self, const cornu_table *table,
                         const cn_track_output *wanted, cn_column_spec *columns)
{
    const size_t count = list_columns(self, table, wanted, columns);
    CN_TRY(cn_step_output_table(step, 0, columns, count, &self->output));
    CN_TRY(cn_table_resize(self->output, (size_t)self->tracks->firsts[self->tracks->count],
                           step->error));
    number_rows(self);
    for (size_t i = 0; i < self->copied; i++)
        CN_TRY(copy_column(self, table, i, step->error));
    const cn_smoothing how = {wanted->window, wanted->has_kinematics, take_track, self};
    return cn_smooth_tracks(step->device->pool, self->tracks, &how, step->error);
}

cornu_status cn_give_tracks(cn_step *step, const cornu_table *table, const cn_tracks *tracks,
                            const cn_track_output *wanted)
{
    filling self = {tracks, wanted->drift,
                    .rows = calloc((size_t)tracks->detections->count + 1, sizeof(int32_t))};
    cn_column_spec *columns =
        calloc(table->column_count + (size_t)3 * (VECTORS + 1), sizeof *columns);
    const cornu_status status = self.rows && columns ? fill(step, &self, table, wanted, columns)
                                                     : cn_out_of_memory(step->error);
    free(self.rows);
    free(columns);
    return status;
}
