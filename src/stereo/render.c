/* stereo.render: replays a recording once for each eye, and joins the pictures. */
#include "core/arithmetic.h"
#include "operation/step.h"
#include "stereo/recording.h"
#include "stereo/replay.h"
#include "stereo/rules.h"

#include <math.h>
#include <string.h>

enum { SIDE_BY_SIDE, ANAGLYPH, GREY_ANAGLYPH };
enum { LEFT, RIGHT, EYES };

typedef struct eye {
    const struct renderer *renderer;
    double separation; /* negative for the left one */
    cn_replay replay;
    cn_snapshot picture;
    cornu_status status;
    cn_error error;
} eye;

typedef struct renderer {
    cn_gl_recording recording;
    cn_rule_set profile;
    uint32_t *rule_of_upload;
    bool *rule_is_used;
    size_t first, end;
    cn_replay_limits limits;
    eye eyes[EYES];
    cn_bytes joined;
} renderer;

static bool choose_shear(const void *argument, size_t upload, cn_shear *shear)
{
    const eye *self = argument;
    const cn_rule_set *profile = &self->renderer->profile;
    const uint32_t found = self->renderer->rule_of_upload[upload];
    if (!found)
        return false;
    const cn_rule *rule = &profile->rules.items[found - 1];
    *shear = (cn_shear){self->separation * rule->strength,
                        isnan(rule->convergence) ? profile->convergence : rule->convergence,
                        rule->is_transposed};
    return true;
}

static void start_eye(void *argument, size_t index, int worker)
{
    (void)worker;
    renderer *self = argument;
    eye *own = &self->eyes[index];
    const cn_survey *survey = &self->recording.survey;
    const uint32_t *ends = survey->frame_ends.items;
    cn_trace copy = {0};
    own->renderer = self;
    own->separation = index == LEFT ? -self->profile.separation : self->profile.separation;
    own->status = cn_copy_sheared(survey, &self->recording.trace, (uint32_t)self->end - 1,
                                  (cn_shearing){choose_shear, own}, &copy, &own->error);
    if (own->status == CORNU_OK)
        own->status = cn_replay_start(&own->replay, &copy.source, ends[self->first],
                                      ends[self->end - 1], self->limits, &own->error);
    cn_trace_clear(&copy);
}

/* The parameter wins over the profile. */
static void settle(cn_step *step, const char *name, double default_value, double *number)
{
    const cn_value *value = cn_step_value(step, name);
    *number = value->known ? value->number : isnan(*number) ? default_value : *number;
    cn_step_resolve(step, name, (cn_value){.parts = 1, .number = *number});
}

static cornu_status apply_rules(cn_step *step, renderer *self)
{
    const cn_survey *survey = &self->recording.survey;
    const char *path = cn_step_value(step, "profile")->text;
    const size_t count = self->profile.rules.count;
    self->rule_of_upload = calloc(survey->uploads.count, sizeof *self->rule_of_upload);
    self->rule_is_used = calloc(count + 1, sizeof *self->rule_is_used);
    if (!self->rule_of_upload || !self->rule_is_used)
        return cn_out_of_memory(step->error);
    CN_TRY(cn_rules_apply(&self->profile, survey, self->rule_of_upload, self->rule_is_used,
                          step->error));
    size_t first = 0;
    while (first < survey->uploads.count && !self->rule_of_upload[first])
        first++;
    const bool has_effect = first < survey->uploads.count;
    if (count > 0 && !has_effect)
        return cn_damaged(step->error, "%s: no rule fits a matrix of %s", path,
                          cn_step_value(step, "trace")->text);
    if (count == 0)
        cn_step_warn(step, "%s has no rules, so both eyes see the same", path);
    for (size_t i = 0; i < count; i++)
        if (!self->rule_is_used[i])
            cn_step_warn(step, "%s: rule %zu fits no matrix of this trace", path, i + 1);
    settle(step, "separation", CN_USUAL_SEPARATION, &self->profile.separation);
    settle(step, "convergence",
           has_effect ? cn_matrix_middle_depth(survey->uploads.items[first].shape) : 1,
           &self->profile.convergence);
    return CORNU_OK;
}

static cornu_status check(cn_step *step)
{
    return cn_parse_frames(cn_step_value(step, "frames")->text, &(size_t){0}, &(size_t){0},
                           step->error);
}

static cornu_status prepare(cn_step *step, void *state)
{
    renderer *self = state;
    CN_TRY(cn_rules_read(cn_step_value(step, "profile")->text, &self->profile, step->error));
    CN_TRY(cn_gl_recording_open(cn_step_value(step, "trace")->text, &self->recording, step->error));
    const char *frames = cn_step_value(step, "frames")->text;
    const size_t count = self->recording.survey.frame_ends.count;
    CN_TRY(cn_parse_frames(frames, &self->first, &self->end, step->error));
    self->first = frames ? self->first : count - 1;
    self->end = CN_MIN(self->end, count);
    if (self->first >= count)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "frames: there is no frame %zu; the last is %zu", self->first, count - 1);
    CN_TRY(apply_rules(step, self));
    self->limits = (cn_replay_limits){cn_step_value(step, "timeout")->number,
                                      cn_pool_threads(step->device->pool) / EYES, step->cancel};
    cn_pool_run(step->device->pool, EYES, start_eye, self);
    for (const eye *own = self->eyes; own < self->eyes + EYES; own++)
        if (own->status != CORNU_OK)
            return cn_fail(step->error, own->status, "%s", own->error.message);
    return CORNU_OK;
}

/* Rec. 601 */
static uint8_t grey(const uint8_t *rgb)
{
    return (uint8_t)((77 * rgb[0] + 150 * rgb[1] + 29 * rgb[2] + 128) >> 8);
}

static void join(const cn_snapshot *left, const cn_snapshot *right, int mode, uint8_t *out)
{
    const uint8_t *a = left->pixels.items, *b = right->pixels.items;
    const size_t row = 3 * (size_t)left->width, size = left->pixels.count;
    for (size_t i = 0; mode == SIDE_BY_SIDE && i < size; i += row)
        memcpy(mempcpy(out + 2 * i, a + i, row), b + i, row);
    for (size_t i = 0; mode != SIDE_BY_SIDE && i < size; i += 3) {
        out[i] = mode == ANAGLYPH ? a[i] : grey(a + i);
        out[i + 1] = mode == ANAGLYPH ? b[i + 1] : grey(b + i);
        out[i + 2] = mode == ANAGLYPH ? b[i + 2] : out[i + 1];
    }
}

/* Each piece is a frame. */
static cornu_status flush(cn_step *step, void *state)
{
    renderer *self = state;
    const size_t frame = self->first + step->piece;
    for (eye *own = self->eyes; own < self->eyes + EYES; own++)
        CN_TRY(cn_replay_next(&own->replay, self->recording.survey.frame_ends.items[frame], frame,
                              step->piece ? 1 : frame + 1, &own->picture, step->error));
    const cn_snapshot *left = &self->eyes[LEFT].picture, *right = &self->eyes[RIGHT].picture;
    if (left->width != right->width || left->height != right->height)
        return cn_damaged(step->error, "frame %zu has another size for each eye", frame);
    const int mode = cn_step_value(step, "mode")->choice, across = mode == SIDE_BY_SIDE ? EYES : 1;
    const size_t size = across * left->pixels.count;
    if (!cn_list_reserve(&self->joined, size))
        return cn_out_of_memory(step->error);
    join(left, right, mode, self->joined.items);

    cornu_array *image = NULL;
    CN_TRY(cn_step_output(
        step, 0, (cn_image_format){CORNU_UINT8, 1, left->height, across * left->width, 3}, &image));
    image->metadata.frame = (double)frame;
    image->metadata.interval_s = 1 / cn_step_value(step, "fps")->number;
    cn_buffer_write(step->device, image->buffer, 0, self->joined.items, size);
    step->more = frame + 1 < self->end;
    for (int i = 0; !step->more && i < EYES; i++)
        cn_replay_finish(&self->eyes[i].replay);
    return CORNU_OK;
}

static void release(void *state)
{
    renderer *self = state;
    for (eye *own = self->eyes; own < self->eyes + EYES; own++) {
        cn_replay_stop(&own->replay);
        free(own->picture.pixels.items);
    }
    cn_gl_recording_clear(&self->recording);
    free(self->profile.rules.items);
    free(self->rule_of_upload);
    free(self->rule_is_used);
    free(self->joined.items);
}

const cornu_descriptor cn_stereo_render = {
    .name = "stereo.render",
    .summary = "Replay a recording of OpenGL calls in stereo",
    .help = "Replays a trace of apitrace once for each eye, with the matrices that the profile "
            "names sheared. An output ending in .mp4 or .mkv is a video.",
    .example = "cornu stereo render game.trace --profile game.json --mode anaglyph -o game.png\n"
               "cornu stereo render game.trace --profile game.json --frames 0:600 -o game.mp4",
    .reach = CN_REACH_STREAM,
    .starts_programs = true,
    .outputs =
        (const cornu_field[]){{.name = "pictures", .type = CN_IMAGE, .help = "8-bit RGB"}, {0}},
    // clang-format off
    .parameters = (const cornu_field[]){
        {.name = "trace", .type = CN_TEXT, .use = CN_REQUIRED, .is_positional = true,
         .is_path = true, .help = "A recording made by apitrace"},
        {.name = "profile", .type = CN_TEXT, .use = CN_REQUIRED, .is_path = true,
         .help = "The file that stereo profile wrote"},
        {.name = "mode", .type = CN_CHOICE, .choices = "side-by-side|anaglyph|grey-anaglyph",
         .default_value = "side-by-side", .help = "The left eye is on the left, or red"},
        {.name = "frames", .type = CN_TEXT,
         .help = "The frames from A up to, not including, B, as A:B; 0: is all. Without it, the "
                 "last frame"},
        {.name = "separation", .type = CN_REAL, .default_value = "auto", .minimum = "-1",
         .maximum = "1",
         .help = "How far apart the eyes see infinity, as a share of the width; below 0 swaps "
                 "them; auto is the profile's"},
        {.name = "convergence", .type = CN_REAL, .default_value = "auto", .minimum = "0",
         .help = "The depth that lies in the screen's plane; auto is the profile's"},
        {.name = "fps", .type = CN_REAL, .default_value = "30", .minimum = "1", .maximum = "120",
         .help = "Frames a second in a video"},
        CN_TIMEOUT_FIELD,
        {0}},
    // clang-format on
    .state_size = sizeof(renderer),
    .check = check,
    .prepare = prepare,
    .flush = flush,
    .release = release,
};
