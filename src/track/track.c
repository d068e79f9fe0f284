/* The operation `track`: a table of detections in, the same rows with tracks and velocities out. */
#include "core/points.h"
#include "operation/step.h"
#include "track/link.h"
#include "track/tracks.h"
#include "track/velocity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { ADDED_COLUMNS = 4, DROPPED = -1, FEW = 20 };

static const char *const added_names[2][ADDED_COLUMNS] = {
    {"particle", "vx_um_per_frame", "vy_um_per_frame", "vz_um_per_frame"},
    {"particle", "vx_um_per_s", "vy_um_per_s", "vz_um_per_s"}};

typedef struct finding {
    int32_t particle;
    float velocity[3];
} finding;

typedef struct tracker {
    cornu_table *table;
    cn_detections detections;
    int32_t *next;
    cn_tracks tracks;
    finding *findings; /* one for each detection */
    cn_sample *samples;
    cn_column_spec *columns;
} tracker;

static cornu_status process(cn_step *step, void *state)
{
    tracker *self = state;
    return cn_table_append(&self->table, cn_step_input_table(step, 0), step->error);
}

static void follow_tracks(const cn_step *step, tracker *self)
{
    const int window = (int)cn_step_value(step, "smooth")->number;
    const cn_detections *all = &self->detections;
    for (int32_t i = 0; i < all->count; i++)
        self->findings[i].particle = DROPPED;
    for (int32_t track = 0; track < self->tracks.count; track++) {
        const int32_t *members = self->tracks.members + self->tracks.firsts[track];
        const int length = cn_track_length(&self->tracks, track);
        for (int i = 0; i < length; i++) {
            const double *at = all->items[members[i]].at;
            self->samples[i] =
                (cn_sample){cn_ticks_of(all, members[i]) * all->tick, {at[0], at[1], at[2]}};
        }
        for (int i = 0; i < length; i++) {
            double v[3];
            cn_track_velocity(self->samples, length, i, window, v);
            self->findings[members[i]] = (finding){track, {(float)v[0], (float)v[1], (float)v[2]}};
        }
    }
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
    const cn_column *source = &self->table->columns[cornu_table_find(self->table, target->name)];
    for (size_t i = 0, row = 0; i < (size_t)self->detections.count; i++) {
        if (self->findings[i].particle == DROPPED)
            continue;
        const size_t from = (size_t)self->detections.items[i].row;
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
    const cornu_table *detections = self->table;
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
        self->columns[copied + i] = (cn_column_spec){added_names[self->detections.has_clock][i],
                                                     i ? CORNU_COLUMN_REAL : CORNU_COLUMN_INTEGER};
    cornu_table *tracks;
    CN_TRY(cn_step_output_table(step, 0, self->columns, copied + ADDED_COLUMNS, &tracks));
    CN_TRY(cn_table_resize(tracks, rows, step->error));
    for (size_t i = 0; i < copied; i++)
        CN_TRY(copy_column(self, tracks, i, step->error));
    cn_column *added = &tracks->columns[copied];
    for (size_t i = 0, row = 0; i < (size_t)self->detections.count; i++) {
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

static void warn_of_links(cn_step *step, const tracker *self, const cn_link_outcome *outcome)
{
    const cn_detections *all = &self->detections;
    int32_t links = 0, endings = 0;
    for (int32_t i = 0; i < all->count; i++) {
        links += self->next[i] >= 0;
        endings += self->next[i] < 0 && all->items[i].frame < all->frame_count - 1;
    }
    const bool is_gated = cn_step_value(step, "gate")->known;
    if (all->frame_count == 1)
        cn_step_warn(step, "all detections are in one frame, so there is nothing to link");
    else if (is_gated && outcome->links > FEW && 2 * outcome->sound_links < outcome->links)
        cn_step_warn(step,
                     "%d of the %d links within the gate fit no better than chance; without a "
                     "gate, such links are left out",
                     outcome->links - outcome->sound_links, outcome->links);
    else if (!is_gated && endings > 2 && 20.0 * links < endings)
        cn_step_warn(step, "the positions in one frame foretell those in the next no better than "
                           "chance, so next to none are linked; the frames may be too far apart in "
                           "time, or the particles too crowded for their steps");
    else if (!is_gated && endings > FEW && 6.0 * endings > all->count)
        cn_step_warn(step,
                     "tracks end at %d of %d detections, and many are linked to no other; if these "
                     "are real and stay in view, give the largest step that you expect as the gate",
                     endings, all->count);
    if (outcome->contested_links > FEW && 20.0 * outcome->contested_links > outcome->sound_links)
        cn_step_warn(step,
                     "the steps are long for so crowded a field: tracks compete for %.0f%% of the "
                     "links, and about as many are likely wrong",
                     100.0 * outcome->contested_links / outcome->sound_links);
}

static cornu_status link_detections(cn_step *step, tracker *self)
{
    static const char *const gate_names[CN_DIRECTIONS] = {"gate", "gate_z"};
    cn_link_options options = {.gap = (int)cn_step_value(step, "gap")->number};
    for (int i = 0; i < CN_DIRECTIONS; i++) {
        const cn_value *given = cn_step_value(step, gate_names[i]);
        options.gate[i] = given->known ? given->number : 0;
    }
    cn_link_outcome outcome;
    CN_TRY(cn_link_all(step->device->pool, &self->detections, &options, self->next, &outcome,
                       step->error));
    for (int i = 0; i < CN_DIRECTIONS; i++)
        cn_step_resolve(step, gate_names[i], (cn_value){.parts = 1, .number = outcome.gate[i]});
    if (outcome.evened_clock)
        cn_step_warn(step,
                     "time_s is uneven, but the particles move as if the frames were not; they are "
                     "taken as %.6g s apart",
                     self->detections.tick);
    warn_of_links(step, self, &outcome);
    return CORNU_OK;
}

static cornu_status flush(cn_step *step, void *state)
{
    tracker *self = state;
    if (!self->table)
        return CORNU_OK;
    const cn_value *fps = cn_step_value(step, "fps");
    CN_TRY(cn_detections_read(self->table, fps->known ? fps->number : 0, &self->detections,
                              step->error));
    if (self->detections.stalled_frame >= 0)
        cn_step_warn(step,
                     "time_s does not rise after frame %lld, so velocities are per frame; "
                     "give fps to have them per second",
                     (long long)self->detections.stalled_frame);
    const size_t count = (size_t)self->detections.count;
    self->next = calloc(count + 1, sizeof *self->next);
    self->findings = calloc(count + 1, sizeof *self->findings);
    self->samples = calloc(count + 1, sizeof *self->samples);
    self->columns = calloc(self->table->column_count + ADDED_COLUMNS, sizeof *self->columns);
    if (!self->next || !self->findings || !self->samples || !self->columns)
        return cn_out_of_memory(step->error);
    if (count > 0)
        CN_TRY(link_detections(step, self));
    CN_TRY(cn_tracks_of_links(&self->detections, self->next,
                              cn_step_value(step, "min_length")->number, &self->tracks,
                              step->error));
    follow_tracks(step, self);
    return give_tracks(step, self, (size_t)self->tracks.firsts[self->tracks.count]);
}

static void release(void *state)
{
    tracker *self = state;
    cornu_table_release(self->table);
    cn_detections_release(&self->detections);
    cn_tracks_release(&self->tracks);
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
            "to trust each, and the gates, are learned from the table, for each kind of motion "
            "in it. time_s, stated errors and diameters are used where it has them. Unless a gate "
            "is given, tracks that fit no better than chance are left unlinked.",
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
        {.name = "gap", .type = CN_INTEGER, .default_value = "2", .minimum = "0",
         .maximum = "1000000",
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
