/* stereo.profile: finds the matrices that hold the camera's projection, and writes them down. */
#include "io/output.h"
#include "operation/step.h"
#include "os/file.h"
#include "stereo/findings.h"
#include "stereo/inquiry.h"
#include "stereo/rules.h"

#include <math.h>
#include <string.h>

enum { JOINT_METHOD, METRIC_METHOD };

typedef struct profiler {
    cn_gl_recording recording;
    cn_inquiry inquiry;
    cn_output *output;
    cornu_table *evidence;
} profiler;

static double number(const cn_step *step, const char *name)
{
    const cn_value *value = cn_step_value(step, name);
    return value->known ? value->number : NAN;
}

static cornu_status check(cn_step *step)
{
    const char *trace = cn_step_value(step, "trace")->text;
    const char *output = cn_step_value(step, "output")->text;
    if (output && cn_is_same_file(cn_file_at(trace), cn_file_at(output)))
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "the output %s would replace the input %s; choose another name", output,
                       trace);
    const char *extension = output ? strrchr(output, '.') : NULL;
    if (output && !cn_output_is_stream(output) &&
        (!extension || strcasecmp(extension, ".json") != 0))
        return cn_fail(step->error, CORNU_ERROR_USAGE, "output: the name %s must end in .json",
                       output);
    return CORNU_OK;
}

/* A list has an item on each line, which is easier to edit and to compare. */
static void write_json(FILE *file, json_t *root)
{
    const size_t flags = JSON_ENCODE_ANY | JSON_REAL_PRECISION(6);
    const char *before = "{\n";
    for (void *place = json_object_iter(root); place; place = json_object_iter_next(root, place)) {
        const json_t *value = json_object_iter_value(place);
        fprintf(file, "%s  \"%s\": ", before, json_object_iter_key(place));
        before = ",\n";
        for (size_t i = 0; i < json_array_size(value); i++) {
            fputs(i ? ",\n    " : "[\n    ", file);
            json_dumpf(json_array_get(value, i), file, flags);
        }
        if (json_array_size(value) > 0)
            fputs("\n  ]", file);
        else
            json_dumpf(value, file, flags);
    }
    fputs("\n}\n", file);
}

static cornu_status save(cn_step *step, const profiler *self)
{
    const cn_inquiry *inquiry = &self->inquiry;
    /* A name that is not UTF-8 is left out. */
    json_t *made =
        json_pack("{ss so* ss sf sf ss sI sI so}", "version", cornu_version(), "trace",
                  json_string(cn_step_value(step, "trace")->text), "method",
                  cn_step_value(step, "method")->text, "max_distance", inquiry->max_distance,
                  "min_ratio", inquiry->min_ratio, "device", step->device->info.identifier,
                  "frames", (json_int_t)self->recording.survey.frame_ends.count, "replays",
                  (json_int_t)inquiry->replays, "depths", cn_depths_to_json(&inquiry->placement));
    json_t *root =
        json_pack("{ss si sf sf so* so so so so}", "format", CN_PROFILE_FORMAT, "format_version",
                  CN_PROFILE_VERSION, "separation", inquiry->separation, "convergence",
                  inquiry->placement.convergence, "sky_pass",
                  inquiry->placement.has_sky_pass ? json_true() : NULL, "rules",
                  cn_accepted_rules(&self->recording.survey, &inquiry->candidates), "draws",
                  cn_placement_rules(&inquiry->placement), "made", made, "evidence",
                  cn_evidence_to_json(self->evidence));
    if (!root)
        return cn_out_of_memory(step->error);
    write_json(step->file ? step->file : cn_output_file(self->output), root);
    json_decref(root);
    if (cn_is_cancelled(step->cancel))
        return cn_fail(step->error, CORNU_ERROR_STOPPED, "stopped");
    return step->file ? CORNU_OK : cn_output_commit(self->output, step->error);
}

static cornu_status give_evidence(cn_step *step, const cornu_table *evidence)
{
    cn_column_spec columns[32];
    for (size_t i = 0; i < evidence->column_count; i++)
        columns[i] = (cn_column_spec){evidence->columns[i].name, evidence->columns[i].type};
    cornu_table *table = NULL;
    CN_TRY(cn_step_output_table(step, 0, columns, evidence->column_count, &table));
    return cn_table_append(&table, evidence, step->error);
}

static void conclude(cn_step *step, cn_inquiry *inquiry)
{
    double *convergence = &inquiry->placement.convergence;
    const bool is_guessed = isnan(*convergence);
    if (is_guessed)
        *convergence = isnan(inquiry->middle_depth) ? 1 : inquiry->middle_depth;
    if (isnan(number(step, "convergence")))
        *convergence = cn_to_three_digits(*convergence);
    cn_step_resolve(step, "convergence", (cn_value){.parts = 1, .number = *convergence});
    bool has_rules = false;
    for (size_t i = 0; i < inquiry->candidates.count; i++)
        has_rules |= cn_is_accepted(&inquiry->candidates.items[i]);
    if (!has_rules)
        cn_step_warn(step, "no matrix acts as a camera's projection, so the profile has no rules; "
                           "the camera may be orthographic");
    else if (is_guessed && !inquiry->by_metric_alone)
        cn_step_warn(step, "the picture has no detail whose depth can be measured, so the "
                           "convergence is a guess from the near and far planes");
}

static cornu_status flush(cn_step *step, void *state)
{
    profiler *self = state;
    const char *output = cn_step_value(step, "output")->text;
    self->inquiry =
        (cn_inquiry){.by_metric_alone = cn_step_value(step, "method")->choice == METRIC_METHOD,
                     .max_distance = number(step, "max_distance"),
                     .min_ratio = number(step, "min_ratio"),
                     .separation = number(step, "separation"),
                     .placement.convergence = number(step, "convergence"),
                     .limits = {.timeout_s = number(step, "timeout"), .cancel = step->cancel}};
    CN_TRY(cn_gl_recording_open(cn_step_value(step, "trace")->text, &self->recording, step->error));
    if (output && !step->file)
        CN_TRY(cn_output_open(output, &self->output, step->error));
    CN_TRY(cn_inquire(&self->inquiry, &self->recording, step->device, step->error));
    conclude(step, &self->inquiry);
    CN_TRY(cn_evidence_table(&self->recording.survey, &self->inquiry.candidates, &self->evidence,
                             step->error));
    if (output)
        CN_TRY(save(step, self));
    return output && strcmp(output, "-") == 0 ? CORNU_OK : give_evidence(step, self->evidence);
}

static void release(void *state)
{
    profiler *self = state;
    cn_gl_recording_clear(&self->recording);
    cn_candidates_clear(&self->inquiry.candidates);
    cn_output_release(self->output);
    cornu_table_release(self->evidence);
}

const cornu_descriptor cn_stereo_profile = {
    .name = "stereo.profile",
    .summary = "Find the camera's projection in a recording of OpenGL calls",
    .help = "Replays a trace of apitrace with each matrix parameter changed, and writes the ones "
            "that stereo must change to a profile that you can edit. The table of evidence for "
            "each verdict goes to standard output, and into the profile.\n"
            "Record one with `apitrace trace -o game.trace ./game`. Replays need eglretrace, but "
            "no display. The trace is only read.",
    .example = "cornu stereo profile game.trace -o game.json",
    .reach = CN_REACH_STREAM,
    .starts_programs = true,
    .outputs = (const cornu_field[]){{.name = "evidence",
                                      .type = CN_TABLE,
                                      .help = "A row for each matrix and kind of pass"},
                                     {0}},
    // clang-format off
    .parameters = (const cornu_field[]){
        {.name = "trace", .type = CN_TEXT, .use = CN_REQUIRED, .is_positional = true,
         .is_path = true, .help = "A recording made by apitrace"},
        {.name = "output", .type = CN_TEXT, .is_path = true, .is_written = true,
         .help = "The profile to write, as PROFILE.json"},
        {.name = "method", .type = CN_CHOICE, .choices = "joint|metric", .default_value = "joint",
         .help = "metric accepts whatever leaves the picture similar, which is often too much; "
                 "joint adds a shift probe and a search for the best set"},
        {.name = "max_distance", .type = CN_REAL, .default_value = "0.2", .minimum = "0",
         .maximum = "1", .help = "The largest histogram distance of a similar picture"},
        {.name = "min_ratio", .type = CN_REAL, .default_value = "0.2", .minimum = "0",
         .maximum = "1", .help = "The least share of key points that a similar picture keeps"},
        {.name = "separation", .type = CN_REAL, .default_value = "0.03", .minimum = "0.001",
         .maximum = "1", .help = "How far apart the eyes see infinity, as a share of the width"},
        {.name = "convergence", .type = CN_REAL, .default_value = "auto", .minimum = "0",
         .help = "The depth that lies in the screen's plane, in the scene's own units"},
        CN_TIMEOUT_FIELD,
        {0}},
    // clang-format on
    .state_size = sizeof(profiler),
    .check = check,
    .flush = flush,
    .release = release,
};
