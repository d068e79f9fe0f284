#include "stereo/inquiry.h"

#include "stereo/pictures.h"
#include "stereo/search.h"

#include <math.h>

enum { NO_SCENE = -1 };

typedef struct inquirer {
    cn_inquiry *inquiry;
    cn_gl_recording *recording;
    cn_comparer *comparer;
    cn_scene scene;
    double screening_convergence;
    bool has_picture; /* some frame was not blank */

    /* Of the attempt in hand. */
    cn_numbers frames;
    int64_t *scenes; /* by candidate: its place among those frames, or NO_SCENE */
    cn_trace excerpt;
} inquirer;

static void plan_stereo(void *argument, size_t index, cn_trial *trial)
{
    const inquirer *self = argument;
    trial->sheared[self->scene.open.items[index]] = true;
    trial->separation = self->inquiry->separation;
    trial->convergence = self->screening_convergence;
}

/* The paper's rule: one eye's picture should look like the original. It must differ, though. */
static cornu_status judge_stereo(void *argument, size_t index, cn_snapshot *picture)
{
    const inquirer *self = argument;
    const cn_inquiry *inquiry = self->inquiry;
    cn_candidate *candidate = &inquiry->candidates.items[self->scene.open.items[index]];
    candidate->frame = self->scene.frame;
    candidate->changed_px = cn_count_changed(&self->scene.original, picture);
    CN_TRY(cn_comparer_compare_rgb(self->comparer, picture->pixels.items, picture->width,
                                   picture->height, &candidate->similarity, self->scene.error));
    candidate->is_similar =
        cn_is_similar(candidate->similarity, inquiry->max_distance, inquiry->min_ratio);
    if (!inquiry->by_metric_alone)
        candidate->verdict = candidate->kind.is_perspective ? CN_UNSEEN : CN_NOT_PERSPECTIVE;
    else if (candidate->changed_px > 0)
        candidate->verdict = candidate->is_similar ? CN_SIMILAR : CN_DISSIMILAR;
    return CORNU_OK;
}

/* In a further frame, what still does nothing keeps its evidence and costs no more replays. */
static void close_unseen(cn_scene *scene)
{
    size_t count = 0;
    for (size_t i = 0; i < scene->open.count; i++)
        if (!isnan(cn_effect_score(scene->candidates->items[scene->open.items[i]].alone)))
            scene->open.items[count++] = scene->open.items[i];
    scene->open.count = count;
}

static cornu_status judge_scene(inquirer *self, int attempt)
{
    cn_scene *scene = &self->scene;
    cn_inquiry *inquiry = self->inquiry;
    const cn_snapshot *original = &scene->original;
    self->has_picture |= !cn_is_blank(original);
    CN_TRY(cn_comparer_set_rgb(self->comparer, original->pixels.items, original->width,
                               original->height, scene->error));
    const cn_upload *camera = cn_scene_camera(scene);
    const double convergence = inquiry->placement.convergence;
    /* What lies at the convergence does not move, so a guess had better be too near. */
    const double middle_depth = camera ? cn_matrix_middle_depth(camera->shape) : 0;
    self->screening_convergence = isnan(convergence) ? middle_depth / 4 : convergence;
    if (camera && isnan(inquiry->middle_depth))
        inquiry->middle_depth = middle_depth;
    if (!inquiry->by_metric_alone)
        CN_TRY(cn_probe_each(scene));
    if (!inquiry->by_metric_alone && attempt > 0)
        close_unseen(scene);
    CN_TRY(cn_scene_run(scene, (cn_trials){scene->open.count, plan_stereo, judge_stereo, self}));
    return inquiry->by_metric_alone ? CORNU_OK : cn_search_jointly(scene);
}

static void find_examples(inquirer *self, uint32_t frame)
{
    const cn_survey *survey = &self->recording->survey;
    const cn_candidates *candidates = &self->inquiry->candidates;
    for (size_t i = 0; i < candidates->count; i++)
        self->scene.examples[i] = NULL;
    for (size_t i = 0; i < survey->uploads.count; i++) {
        const cn_upload *upload = &survey->uploads.items[i];
        if (upload->first_frame <= frame && frame <= upload->last_frame)
            self->scene.examples[candidates->of_upload.items[i]] = upload;
    }
}

static bool is_pending(const cn_candidate *candidate, int attempt)
{
    return attempt == 0 || (candidate->verdict == CN_UNSEEN && candidate->kind.is_perspective &&
                            candidate->frames[attempt] != candidate->frame &&
                            candidate->frames[attempt] != candidate->frames[attempt - 1]);
}

/* Takes the latest frame that some candidate asks for, with all others that it draws, and so on. */
static cornu_status choose_frames(inquirer *self, int attempt)
{
    const cn_candidates *candidates = &self->inquiry->candidates;
    self->frames.count = 0;
    for (size_t i = 0; i < candidates->count; i++)
        self->scenes[i] = NO_SCENE;
    for (;;) {
        int64_t frame = -1;
        for (size_t i = 0; i < candidates->count; i++)
            if (self->scenes[i] == NO_SCENE && is_pending(&candidates->items[i], attempt) &&
                candidates->items[i].frames[attempt] > frame)
                frame = candidates->items[i].frames[attempt];
        if (frame < 0)
            return CORNU_OK;
        find_examples(self, (uint32_t)frame);
        for (size_t i = 0; i < candidates->count; i++)
            if (self->scenes[i] == NO_SCENE && is_pending(&candidates->items[i], attempt) &&
                self->scene.examples[i])
                self->scenes[i] = (int64_t)self->frames.count;
        CN_TRY(cn_list_add(&self->frames, self->scene.error, (uint32_t)frame));
    }
}

/* The recording is read for one excerpt with all the frames; each scene is cut from that. */
static cornu_status make_attempt(inquirer *self, int attempt)
{
    cn_scene *scene = &self->scene;
    const cn_trace *source = &self->recording->trace;
    CN_TRY(choose_frames(self, attempt));
    if (self->frames.count > 1) {
        cn_trace_clear(&self->excerpt);
        CN_TRY(cn_excerpt_frames(scene->survey, source, self->frames.items, self->frames.count,
                                 &self->excerpt, scene->error));
        source = &self->excerpt;
    }
    for (size_t index = 0; index < self->frames.count; index++) {
        CN_TRY(cn_scene_open(scene, source, self->frames.items[index]));
        scene->open.count = 0;
        for (uint32_t i = 0; i < scene->candidates->count; i++)
            if (self->scenes[i] == (int64_t)index)
                CN_TRY(cn_list_add(&scene->open, scene->error, i));
        find_examples(self, scene->frame);
        CN_TRY(judge_scene(self, attempt));
    }
    return CORNU_OK;
}

static cornu_status inquire(inquirer *self, cn_device *device, cn_error *error)
{
    cn_candidates *candidates = &self->inquiry->candidates;
    CN_TRY(cn_candidates_list(&self->recording->survey, candidates, error));
    CN_TRY(cn_comparer_create(device, &self->comparer, error));
    self->scenes = calloc(candidates->count, sizeof *self->scenes);
    self->scene.examples = calloc(candidates->count, sizeof(const cn_upload *));
    if (!self->scenes || !self->scene.examples)
        return cn_out_of_memory(error);
    self->inquiry->middle_depth = NAN;
    for (int attempt = 0; attempt < CN_ATTEMPTS; attempt++)
        CN_TRY(make_attempt(self, attempt));
    bool has_camera = false;
    for (size_t i = 0; i < candidates->count; i++)
        has_camera |= cn_is_accepted(&candidates->items[i]);
    if (!self->has_picture && !has_camera)
        return cn_damaged(error,
                          "the replay is blank: frame %u is of one colour, like any other that was "
                          "tried. " CN_BLANK_ADVICE,
                          self->scene.frame);
    return cn_place_layers(&self->scene, self->recording, !self->inquiry->by_metric_alone,
                           &self->inquiry->placement);
}

cornu_status cn_inquire(cn_inquiry *inquiry, cn_gl_recording *recording, cn_device *device,
                        cn_error *error)
{
    inquirer self = {
        inquiry, recording,
        .scene = {&recording->survey, &inquiry->candidates, device->pool, inquiry->limits, error}};
    const cornu_status status = inquire(&self, device, error);
    inquiry->replays = self.scene.replays;
    cn_comparer_release(self.comparer);
    cn_trace_clear(&self.excerpt);
    cn_trace_clear(&self.scene.excerpt);
    free(self.frames.items);
    free(self.scenes);
    free(self.scene.examples);
    free(self.scene.open.items);
    free(self.scene.original.pixels.items);
    return status;
}
