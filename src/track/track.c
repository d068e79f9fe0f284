/* The operation `track`: a table of detections in, the same rows with tracks and velocities out. */
#include "operation/step.h"
#include "track/link.h"
#include "track/strays.h"
#include "track/velocity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { ADDED_COLUMNS = 4, DROPPED = -1, UNVISITED = -2, FEW_STRAYS = 20 };

static const char *const added_names[2][ADDED_COLUMNS] = {
    {"particle", "vx_um_per_frame", "vy_um_per_frame", "vz_um_per_frame"},
    {"particle", "vx_um_per_s", "vy_um_per_s", "vz_um_per_s"}};

typedef struct finding {
    int32_t particle;
    float velocity[3];
} finding;

typedef struct tracker {
    cornu_table *detections;
    cn_points points;
    int32_t *next;
    finding *findings; /* one for each point */
    cn_sample *samples;
    cn_column_spec *columns;
    double fps;
    const cn_column *times;
    size_t strays;  /* points that are linked to no other */
    size_t endings; /* tracks that end before the last frame */
} tracker;

static cornu_status process(cn_step *step, void *state)
{
    tracker *self = state;
    return cn_table_append(&self->detections, cn_step_input_table(step, 0), step->error);
}

static double time_of(const tracker *self, const cn_point *point)
{
    if (self->times)
        return cn_column_number(self->times, point->row);
    return (double)point->frame / (self->fps > 0 ? self->fps : 1);
}

static void choose_clock(cn_step *step, tracker *self)
{
    const cn_value *fps = cn_step_value(step, "fps");
    self->fps = fps->known ? fps->number : 0;
    self->times = fps->known ? NULL : cn_column_named(self->detections, "time_s");
    for (size_t i = 0; self->times && i < self->points.count; i++) {
        const cn_point *point = &self->points.items[i];
        if (self->next[i] >= 0 &&
            !(time_of(self, &self->points.items[self->next[i]]) > time_of(self, point))) {
            cn_step_warn(step,
                         "time_s does not rise after frame %lld, so velocities are per frame; "
                         "give fps to have them per second",
                         (long long)point->frame);
            self->times = NULL;
        }
    }
}

/* Numbers the tracks in the order they begin. Gives how many points are on those that are kept. */
static size_t follow_tracks(const cn_step *step, tracker *self)
{
    const int window = (int)cn_step_value(step, "smooth")->number;
    const double min_length = cn_step_value(step, "min_length")->number;
    for (size_t i = 0; i < self->points.count; i++)
        self->findings[i].particle = UNVISITED;
    size_t kept = 0;
    int32_t tracks = 0;
    const int64_t last_frame =
        self->points.count > 0 ? self->points.items[self->points.count - 1].frame : 0;
    for (int32_t first = 0; first < (int32_t)self->points.count; first++) {
        if (self->findings[first].particle != UNVISITED)
            continue;
        int length = 0;
        for (int32_t i = first; i >= 0; i = self->next[i]) {
            const cn_point *point = &self->points.items[i];
            self->endings += self->next[i] < 0 && point->frame < last_frame;
            self->samples[length++] =
                (cn_sample){time_of(self, point), {point->at[0], point->at[1], point->at[2]}};
        }
        self->strays += length == 1;
        const int32_t particle = length >= min_length ? tracks++ : DROPPED;
        kept += particle == DROPPED ? 0 : (size_t)length;
        for (int32_t i = first, place = 0; i >= 0; i = self->next[i], place++) {
            double v[3];
            cn_track_velocity(self->samples, length, place, window, v);
            self->findings[i] = (finding){particle, {(float)v[0], (float)v[1], (float)v[2]}};
        }
    }
    return kept;
}

static bool is_added(const char *name)
{
    for (int timed = 0; timed < 2; timed++)
        for (int i = 0; i < ADDED_COLUMNS; i++)
            if (strcasecmp(name, added_names[timed][i]) == 0)
                return true;
    return false;
}

static cornu_status copy_column(const tracker *self, cornu_table *tracks, size_t index,
                                cn_error *error)
{
    cn_column *target = &tracks->columns[index];
    const cn_column *source =
        &self->detections->columns[cornu_table_find(self->detections, target->name)];
    for (size_t i = 0, row = 0; i < self->points.count; i++) {
        if (self->findings[i].particle == DROPPED)
            continue;
        const size_t from = self->points.items[i].row;
        if (target->type == source->type)
            CN_TRY(cn_table_copy_cell(tracks, index, row, source, from, error));
        else /* frames that were written as 3.0 */
            target->integers[row] = (int64_t)source->reals[from];
        row++;
    }
    return CORNU_OK;
}

static cornu_status give_tracks(cn_step *step, tracker *self, size_t rows)
{
    const cornu_table *detections = self->detections;
    size_t copied = 0;
    for (size_t i = 0; i < detections->column_count; i++) {
        const cn_column *column = &detections->columns[i];
        const bool is_frame = column == cn_column_named(detections, "frame");
        if (!is_added(column->name))
            self->columns[copied++] =
                (cn_column_spec){column->name, is_frame ? CORNU_COLUMN_INTEGER : column->type};
        else if (strcasecmp(column->name, "particle") == 0)
            cn_step_warn(step, "the table has tracks already; they are replaced");
    }
    for (size_t i = 0; i < ADDED_COLUMNS; i++)
        self->columns[copied + i] = (cn_column_spec){added_names[self->times || self->fps > 0][i],
                                                     i ? CORNU_COLUMN_REAL : CORNU_COLUMN_INTEGER};
    cornu_table *tracks;
    CN_TRY(cn_step_output_table(step, 0, self->columns, copied + ADDED_COLUMNS, &tracks));
    CN_TRY(cn_table_resize(tracks, rows, step->error));
    for (size_t i = 0; i < copied; i++)
        CN_TRY(copy_column(self, tracks, i, step->error));
    cn_column *added = &tracks->columns[copied];
    for (size_t i = 0, row = 0; i < self->points.count; i++) {
        const finding *found = &self->findings[i];
        if (found->particle == DROPPED)
            continue;
        added[0].integers[row] = found->particle;
        for (int axis = 0; axis < 3; axis++)
            added[1 + axis].reals[row] = found->velocity[axis];
        row++;
    }
    return CORNU_OK;
}

static cornu_status link_points(cn_step *step, tracker *self)
{
    static const char *const gate_names[] = {"gate", "gate_z"};
    cn_link_options options = {.gap = (int)cn_step_value(step, "gap")->number};
    for (int i = 0; i < 2; i++) {
        const cn_value *given = cn_step_value(step, gate_names[i]);
        options.gate[i] = given->known ? given->number : 0;
    }
    double gate[2];
    CN_TRY(cn_link(step->device->pool, &self->points, &options, self->next, gate, step->error));
    for (int i = 0; i < 2; i++)
        cn_step_resolve(step, gate_names[i], (cn_value){.parts = 1, .number = gate[i]});
    if (options.gate[0] > 0)
        return CORNU_OK;
    return cn_link_strays(step->device->pool, &self->points, &options, self->next, step->error);
}

static void warn_of_strays(cn_step *step, const tracker *self)
{
    const size_t count = self->points.count;
    if (count > 0 && self->points.items[0].frame == self->points.items[count - 1].frame)
        cn_step_warn(step, "all detections are in one frame, so there is nothing to link");
    else if (self->strays > FEW_STRAYS && 10 * self->strays > count &&
             !cn_step_value(step, "gate")->known)
        cn_step_warn(step,
                     "%zu of %zu detections are linked to no other; if they are real, give the "
                     "largest step that you expect as the gate",
                     self->strays, count);
    else if (self->endings > FEW_STRAYS && 3 * self->endings > count &&
             !cn_step_value(step, "gate")->known)
        cn_step_warn(step,
                     "tracks end at %zu of %zu detections; if the particles stay in view, give the "
                     "largest step that you expect as the gate",
                     self->endings, count);
}

static cornu_status flush(cn_step *step, void *state)
{
    tracker *self = state;
    if (!self->detections)
        return CORNU_OK;
    CN_TRY(cn_points_read(self->detections, CN_NEEDS_FRAME, &self->points, step->error));
    const size_t count = self->points.count;
    self->next = calloc(count + 1, sizeof *self->next);
    self->findings = calloc(count + 1, sizeof *self->findings);
    self->samples = calloc(count + 1, sizeof *self->samples);
    self->columns = calloc(self->detections->column_count + ADDED_COLUMNS, sizeof *self->columns);
    if (!self->next || !self->findings || !self->samples || !self->columns)
        return cn_out_of_memory(step->error);
    if (count > 0)
        CN_TRY(link_points(step, self));
    choose_clock(step, self);
    const size_t rows = follow_tracks(step, self);
    warn_of_strays(step, self);
    return give_tracks(step, self, rows);
}

static void release(void *state)
{
    tracker *self = state;
    cornu_table_release(self->detections);
    free(self->points.items);
    free(self->next);
    free(self->findings);
    free(self->samples);
    free(self->columns);
}

extern const cornu_descriptor cn_track_report;

// clang-format off
const cornu_descriptor cn_track = {
    .name = "track",
    .summary = "Link detections into tracks, with velocities",
    .help = "Takes a table with the columns frame, x_um, y_um and, if there is one, z_um. Gives "
            "its rows in order of frame, with the number of each one's track in `particle` and "
            "its velocity in vx_um_per_s, vy_um_per_s and vz_um_per_s; these are per frame when "
            "there is neither fps nor a column time_s.\n"
            "A track's next place is predicted from its own past and from its neighbours. How far "
            "to trust each, and the gates, are learned from the table.",
    .example = "cornu track particles.csv --fps 4000 -o tracks.csv\n"
               "cornu track particles.csv --min-length 5 -o tracks.vtk",
    .reach = CN_REACH_STREAM,
    .inputs = (const cornu_field[]){
        {.name = "particles", .type = CN_TABLE, .use = CN_REQUIRED,
         .help = "Detections, a row for each"},
        {0}},
    .outputs = (const cornu_field[]){
        {.name = "tracks", .type = CN_TABLE, .help = "The same rows with tracks and velocities"},
        {0}},
    .parameters = (const cornu_field[]){
        {.name = "fps", .type = CN_REAL, .minimum = "1e-6", .maximum = "1e12",
         .help = "Frames a second; without it, times come from the column time_s"},
        {.name = "gate", .type = CN_LENGTH, .default_value = "auto", .minimum = "0.001nm",
         .help = "How far a detection may lie from a track's predicted place, in x and y"},
        {.name = "gate_z", .type = CN_LENGTH, .default_value = "auto", .minimum = "0.001nm",
         .help = "The same along z"},
        {.name = "gap", .type = CN_INTEGER, .default_value = "2", .minimum = "0", .maximum = "50",
         .help = "Frames in a row that a particle may be missing from; the gates grow meanwhile"},
        {.name = "smooth", .type = CN_INTEGER, .default_value = "5", .minimum = "2",
         .maximum = "1001", .help = "Detections that each velocity is fitted to"},
        {.name = "min_length", .type = CN_INTEGER, .default_value = "1", .minimum = "1",
         .help = "Leave out tracks with fewer detections"},
        {0}},
    .report = &cn_track_report,
    .state_size = sizeof(tracker),
    .process = process,
    .flush = flush,
    .release = release,
};
// clang-format on
