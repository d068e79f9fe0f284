/* stereo.render: replays a recording once for each eye, and joins the pictures. */
#include "core/arithmetic.h"
#include "operation/step.h"
#include "stereo/pictures.h"
#include "stereo/rules.h"
#include "stereo/shearing.h"

#include <math.h>
#include <string.h>

enum { SIDE_BY_SIDE, ANAGLYPH, GREY_ANAGLYPH };
enum { LEFT, RIGHT, EYES };

typedef struct eye {
    const struct renderer *renderer;
    double separation; /* negative for the left one */
    cn_trace copy;     /* of which only the numbers of its calls are kept */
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
    bool has_picture; /* some frame was not blank */
} renderer;

static bool choose_shear(const void *argument, size_t upload, const cn_draw *draw, cn_shear *shear)
{
    const eye *self = argument;
    const cn_rule_set *profile = &self->renderer->profile;
    const uint32_t found = self->renderer->rule_of_upload[upload];
    if (!found)
        return false;
    const cn_rule *rule = &profile->rules.items[found - 1];
    double strength = rule->strength;
    double convergence = isnan(rule->convergence) ? profile->convergence : rule->convergence;
    cn_draw_rules_apply(profile, draw, false, &strength, &convergence);
    *shear = (cn_shear){self->separation * strength, convergence, rule->is_transposed};
    return true;
}

/* Without a depth, a draw lies in the screen's plane unless it is put at infinity. */
static double move_flat(const void *argument, const cn_draw *draw)
{
    const eye *self = argument;
    double strength = 1, convergence = NAN;
    cn_draw_rules_apply(&self->renderer->profile, draw, true, &strength, &convergence);
    return convergence == 0 ? self->separation * strength : 0;
}

static cn_shearing shearing_for(const eye *self)
{
    return (cn_shearing){choose_shear, move_flat, self, .widens_backdrops = true};
}

static uint32_t end_of(const eye *self, size_t frame)
{
    return cn_trace_call(&self->copy, self->renderer->recording.survey.frame_ends.items[frame]);
}

static void start_eye(void *argument, size_t index, int worker)
{
    (void)worker;
    renderer *self = argument;
    eye *own = &self->eyes[index];
    own->separation = index == LEFT ? -self->profile.separation : self->profile.separation;
    own->status =
        cn_copy_sheared(&self->recording.survey, &self->recording.trace, (uint32_t)self->end - 1,
                        shearing_for(own), &own->copy, &own->error);
    if (own->status == CORNU_OK)
        own->status = cn_replay_start(&own->replay, &own->copy.source, end_of(own, self->first),
                                      end_of(own, self->end - 1), self->limits, &own->error);
    cn_source_close(&own->copy.source);
}

/* The parameter wins over the profile. */
static void settle(cn_step *step, const char *name, double default_value, double *number)
{
    const cn_value *value = cn_step_value(step, name);
    *number = value->known ? value->number : isnan(*number) ? default_value : *number;
    cn_step_resolve(step, name, (cn_value){.parts = 1, .number = *number});
}

static bool has_camera(const void *argument, const cn_draw *draw)
{
    const renderer *self = argument;
    const cn_shearing shearing = shearing_for(&self->eyes[LEFT]);
    return !cn_is_flat(&self->recording.survey, &shearing, draw);
}

static bool fits_a_draw(const renderer *self, const cn_draw_rule *rule)
{
    const cn_survey *survey = &self->recording.survey;
    for (const cn_draw *draw = survey->draws.items;
         draw < survey->draws.items + survey->draws.count; draw++)
        if (cn_draw_rule_fits(rule, draw, !has_camera(self, draw)))
            return true;
    return false;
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
    for (size_t i = 0; i < self->profile.draw_rules.count; i++)
        if (!fits_a_draw(self, &self->profile.draw_rules.items[i]))
            cn_step_warn(step, "%s: draw rule %zu fits no draw of this trace", path, i + 1);
    settle(step, "separation", CN_USUAL_SEPARATION, &self->profile.separation);
    settle(step, "convergence",
           has_effect ? cn_matrix_middle_depth(survey->uploads.items[first].shape) : 1,
           &self->profile.convergence);
    return CORNU_OK;
}

static void choose_frame(cn_step *step, renderer *self)
{
    const size_t last = self->recording.survey.frame_ends.count - 1;
    self->first = CN_MIN(cn_last_full_frame(&self->recording.survey, has_camera, self), last);
    self->end = self->first + 1;
    if (self->first < last)
        cn_step_warn(step,
                     "this is frame %zu, because the later ones, up to %zu, draw little or nothing "
                     "with a camera",
                     self->first, last);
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
    if (self->profile.has_sky_pass)
        cn_survey_assume_sky_pass(&self->recording.survey);
    const char *frames = cn_step_value(step, "frames")->text;
    const size_t count = self->recording.survey.frame_ends.count;
    CN_TRY(cn_parse_frames(frames, &self->first, &self->end, step->error));
    self->end = CN_MIN(self->end, count);
    if (self->first >= count)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "frames: there is no frame %zu; the last is %zu", self->first, count - 1);
    self->eyes[LEFT].renderer = self->eyes[RIGHT].renderer = self;
    CN_TRY(apply_rules(step, self));
    if (!frames)
        choose_frame(step, self);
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

/* Whether most of what is lit would be dark behind one of the two filters. */
static bool has_pure_colours(const cn_snapshot *picture)
{
    enum { LIT = 64, DARK_PARTS = 5 };
    size_t lit = 0, pure = 0;
    for (size_t i = 0; i < picture->pixels.count; i += 3) {
        const uint8_t *rgb = picture->pixels.items + i;
        const int cyan = CN_MAX(rgb[1], rgb[2]), most = CN_MAX(rgb[0], cyan);
        lit += most >= LIT;
        pure += most >= LIT && DARK_PARTS * CN_MIN(rgb[0], cyan) < most;
    }
    return 2 * pure > lit;
}

/* Each piece is a frame. */
static cornu_status flush(cn_step *step, void *state)
{
    renderer *self = state;
    const size_t frame = self->first + step->piece;
    for (eye *own = self->eyes; own < self->eyes + EYES; own++) {
        CN_TRY(cn_replay_next(&own->replay, end_of(own, frame), frame, step->piece ? 1 : frame + 1,
                              &own->picture, step->error));
        self->has_picture = self->has_picture || !cn_is_blank(&own->picture);
    }
    if (!self->has_picture && frame + 1 == self->end)
        return cn_damaged(step->error,
                          "the replay is blank: frames %zu:%zu are of one colour. " CN_BLANK_ADVICE,
                          self->first, self->end);
    const cn_snapshot *left = &self->eyes[LEFT].picture, *right = &self->eyes[RIGHT].picture;
    if (left->width != right->width || left->height != right->height)
        return cn_damaged(step->error, "frame %zu has another size for each eye", frame);
    const int mode = cn_step_value(step, "mode")->choice, across = mode == SIDE_BY_SIDE ? EYES : 1;
    const size_t size = across * left->pixels.count;
    if (!cn_list_reserve(&self->joined, size))
        return cn_out_of_memory(step->error);
    join(left, right, mode, self->joined.items);
    if (mode == ANAGLYPH && step->piece == 0 && has_pure_colours(left))
        cn_step_warn(step, "most of this scene's colours reach one eye only, so the mode "
                           "grey-anaglyph shows its depth better");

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
        cn_trace_clear(&own->copy);
        free(own->picture.pixels.items);
    }
    cn_gl_recording_clear(&self->recording);
    cn_rules_clear(&self->profile);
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
                 "last that shows the scene"},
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
