/* The operation `track`: a table of detections in, the same rows with tracks and velocities out. */
#include "core/points.h"
#include "linking/link.h"
#include "track/columns.h"

#include <stdlib.h>

enum { FEW = 20 };

typedef struct tracker {
    cornu_table *table;
    cn_detection_set detections;
    int32_t *next;
    cn_tracks tracks;
    cn_drift drift;
    bool has_mended_clock;
} tracker;

static cornu_status process(cn_step *step, void *state)
{
    tracker *self = state;
    return cn_table_append(&self->table, cn_step_input_table(step, 0), step->error);
}

static void warn_of_links(cn_step *step, const tracker *self, const cn_link_outcome *outcome)
{
    const cn_detection_set *all = &self->detections;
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
    self->has_mended_clock =
        outcome.evened_clock || (outcome.drops.count > 0 && self->detections.has_clock);
    if (outcome.evened_clock)
        cn_step_warn(step,
                     "time_s is uneven, but the particles move as if the frames were not; they are "
                     "taken as %.6g s apart",
                     self->detections.tick);
    char text[CN_FRAMES_TEXT_SIZE];
    if (outcome.drops.count > 0)
        cn_step_warn(step, "%s", cn_describe_drops(&outcome.drops, text));
    if (outcome.breaks.count > 0)
        cn_step_warn(step, "%s", cn_describe_breaks(&outcome.breaks, text));
    warn_of_links(step, self, &outcome);
    return CORNU_OK;
}

static cornu_status flush(cn_step *step, void *state)
{
    tracker *self = state;
    if (!self->table)
        return CORNU_OK;
    const cn_value *fps = cn_step_value(step, "fps");
    CN_TRY(cn_detections_read(self->table, fps->known ? fps->number : 0,
                              cn_column_named(self->table, "time_s"), &self->detections,
                              step->error));
    if (self->detections.stalled_frame >= 0)
        cn_step_warn(step,
                     "time_s does not rise after frame %lld, so velocities are per frame; "
                     "give fps to have them per second",
                     (long long)self->detections.stalled_frame);
    const size_t count = (size_t)self->detections.count;
    self->next = calloc(count + 1, sizeof *self->next);
    if (!self->next)
        return cn_out_of_memory(step->error);
    if (count > 0)
        CN_TRY(link_detections(step, self));
    CN_TRY(cn_tracks_of_links(&self->detections, self->next,
                              cn_step_value(step, "min_length")->number, &self->tracks,
                              step->error));
    if (cn_column_named(self->table, "particle"))
        cn_step_warn(step, "the table has tracks already; they are replaced");
    const cn_value *window = cn_step_value(step, "smooth");
    cn_track_output wanted = {window->known ? (int)window->number : 0,
                              cn_step_value(step, "kinematics")->number > 0,
                              fps->known || self->has_mended_clock};
    if (cn_step_value(step, "remove_drift")->number > 0) {
        CN_TRY(cn_drift_remove(&self->tracks, &self->drift, step->error));
        wanted.drift = &self->drift;
        const double lost = cn_drift_lost_share(&self->drift, self->detections.frame_count);
        if (lost > 0.2)
            cn_step_warn(step,
                         "the drift is the mean of only %.2g tracks a frame, so much of their own "
                         "motion goes with it",
                         1 / lost);
    }
    return cn_give_tracks(step, self->table, &self->tracks, &wanted);
}

static void release(void *state)
{
    tracker *self = state;
    cornu_table_release(self->table);
    cn_detections_release(&self->detections);
    cn_tracks_release(&self->tracks);
    free(self->next);
    free(self->drift.frames);
}

extern const cornu_descriptor cn_track_report;

// clang-format off
const cornu_descriptor cn_track = {
    .name = "track",
    .summary = "Link detections into tracks, with velocities",
    .help = "Takes a table with the columns frame, x_um, y_um and, if there is one, z_um. Gives "
            "its rows in order of frame, with the number of each one's track in `particle` and "
            "its velocity in vx_um_per_s, vy_um_per_s and vz_um_per_s, with standard errors; "
            "these are per frame when there is neither fps nor a column time_s.\n"
            "A track's next place is predicted from its own past and from its neighbours. How far "
            "to trust each, and the gates, are learned from the table, for each kind of motion "
            "in it. time_s, stated errors and diameters are used where it has them. Unless a gate "
            "is given, tracks that fit no better than chance are left unlinked.",
    .example = "cornu track particles.csv --fps 4000 -o tracks.csv\n"
               "cornu track particles.csv --min-length 5 --kinematics -o tracks.vtk",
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
        {.name = "smooth", .type = CN_INTEGER, .minimum = "2", .maximum = "1001",
         .help = "Fit a parabola to this many detections, in place of the smoother that sets its "
                 "own strength"},
        {.name = "kinematics", .type = CN_FLAG, .default_value = "false",
         .help = "Add smoothed positions and accelerations, with standard errors"},
        {.name = "remove_drift", .type = CN_FLAG, .default_value = "false",
         .help = "Take the particles' mean motion out of the smoothed positions, velocities and "
                 "accelerations, and add it as columns"},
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
