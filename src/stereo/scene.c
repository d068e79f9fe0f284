#include "stereo/scene.h"

#include "core/arithmetic.h"

#include <string.h>

/* Enough that threads seldom wait for the last of a batch, few enough to hold their pictures. */
enum { TRIALS_PER_THREAD = 4 };

typedef struct attempt {
    const cn_scene *scene;
    cn_trial trial;
    cn_snapshot picture;
} attempt;

typedef struct batch {
    attempt *attempts;
    size_t size;
    cn_replay_limits limits;
    atomic_int status; /* of the first to fail, which spares the rest */
} batch;

static double shift_of(const cn_draw *draw)
{
    return 2.0 * CN_SHIFT_PX / draw->width_px;
}

static bool choose_shear(const void *argument, size_t upload, const cn_draw *draw, cn_shear *shear)
{
    const attempt *self = argument;
    const cn_trial *trial = &self->trial;
    const cn_candidates *candidates = self->scene->candidates;
    const uint32_t candidate = candidates->of_upload.items[upload];
    *shear = (cn_shear){trial->separation ? trial->separation : shift_of(draw),
                        !trial->layers && draw->layer == CN_BACKDROP ? 0 : trial->convergence,
                        candidates->items[candidate].is_transposed != trial->turns_matrices};
    return trial->sheared[candidate] && draw->number >= trial->first_draw &&
           (!trial->end_draw || draw->number < trial->end_draw) &&
           (!trial->layers || trial->layers >> draw->layer & 1);
}

static double move_flat(const void *argument, const cn_draw *draw)
{
    const attempt *self = argument;
    return self->trial.moves_flat_backdrops && draw->layer == CN_BACKDROP ? shift_of(draw) : 0;
}

static cornu_status replay_trial(attempt *self, cn_replay_limits limits, cn_error *error)
{
    const cn_scene *scene = self->scene;
    cn_trace copy = {0};
    cn_replay replay = {0};
    cornu_status status =
        cn_copy_sheared(scene->survey, &scene->excerpt, scene->frame,
                        (cn_shearing){choose_shear, move_flat, self}, &copy, error);
    const uint32_t call = cn_trace_call(&copy, scene->survey->frame_ends.items[scene->frame]);
    if (status == CORNU_OK)
        status = cn_replay_start(&replay, &copy.source, call, call, limits, error);
    if (status == CORNU_OK)
        status = cn_replay_next(&replay, call, scene->frame, 1, &self->picture, error);
    if (status == CORNU_OK)
        cn_replay_finish(&replay);
    cn_replay_stop(&replay);
    cn_trace_clear(&copy);
    const cn_snapshot *original = &scene->original;
    if (status == CORNU_OK && original->width &&
        (self->picture.width != original->width || self->picture.height != original->height))
        return cn_damaged(error, "frame %u has another size each time it is replayed",
                          scene->frame);
    return status;
}

static void run_attempt(void *argument, size_t index, int worker)
{
    (void)worker;
    batch *self = argument;
    cn_error error;
    int expected = CORNU_OK;
    if (self->status != CORNU_OK)
        return;
    const cornu_status status = replay_trial(&self->attempts[index], self->limits, &error);
    if (status != CORNU_OK && atomic_compare_exchange_strong(&self->status, &expected, status))
        *self->attempts[index].scene->error = error;
}

static cornu_status run_batches(cn_scene *scene, cn_trials trials, batch *self, bool *flags)
{
    const size_t candidates = scene->candidates->count;
    for (size_t first = 0; first < trials.count; first += self->size) {
        const size_t count = CN_MIN(self->size, trials.count - first);
        memset(flags, 0, count * candidates);
        for (size_t i = 0; i < count; i++) {
            self->attempts[i].scene = scene;
            self->attempts[i].trial = (cn_trial){flags + i * candidates};
            trials.plan(trials.argument, first + i, &self->attempts[i].trial);
        }
        self->limits = scene->limits;
        self->limits.threads = cn_pool_threads(scene->pool) / (int)CN_MAX(count, 1);
        cn_pool_run(scene->pool, count, run_attempt, self);
        CN_TRY((cornu_status)self->status);
        scene->replays += count;
        for (size_t i = 0; i < count; i++)
            CN_TRY(trials.judge(trials.argument, first + i, &self->attempts[i].picture));
    }
    return CORNU_OK;
}

cornu_status cn_scene_run(cn_scene *scene, cn_trials trials)
{
    if (trials.count == 0)
        return CORNU_OK;
    batch self = {
        .size = CN_MIN(trials.count, TRIALS_PER_THREAD * (size_t)cn_pool_threads(scene->pool))};
    self.attempts = calloc(self.size, sizeof *self.attempts);
    bool *flags = calloc(self.size, scene->candidates->count);
    const cornu_status status = self.attempts && flags ? run_batches(scene, trials, &self, flags)
                                                       : cn_out_of_memory(scene->error);
    for (size_t i = 0; self.attempts && i < self.size; i++)
        free(self.attempts[i].picture.pixels.items);
    free(self.attempts);
    free(flags);
    return status;
}

typedef struct drawing {
    cn_trial trial;
    size_t candidates;
    cn_snapshot *picture;
} drawing;

static void plan_drawing(void *argument, size_t index, cn_trial *trial)
{
    (void)index;
    const drawing *self = argument;
    bool *sheared = trial->sheared;
    if (self->trial.sheared)
        memcpy(sheared, self->trial.sheared, self->candidates);
    *trial = self->trial;
    trial->sheared = sheared;
}

static cornu_status keep_drawing(void *argument, size_t index, cn_snapshot *picture)
{
    (void)index;
    const drawing *self = argument;
    const cn_snapshot old = *self->picture;
    *self->picture = *picture;
    *picture = old;
    return CORNU_OK;
}

cornu_status cn_scene_draw(cn_scene *scene, cn_trial trial, cn_snapshot *picture)
{
    drawing self = {trial, scene->candidates->count, picture};
    return cn_scene_run(scene, (cn_trials){1, plan_drawing, keep_drawing, &self});
}

cornu_status cn_scene_open(cn_scene *scene, const cn_trace *source, uint32_t frame)
{
    scene->frame = frame;
    scene->original.width = 0;
    cn_trace_clear(&scene->excerpt);
    CN_TRY(cn_excerpt_frames(scene->survey, source, &frame, 1, &scene->excerpt, scene->error));
    return cn_scene_draw(scene, (cn_trial){0}, &scene->original);
}

static int prominence(const cn_upload *upload)
{
    return 8 * (upload->pass != CN_DEPTH_PASS) + 2 * upload->viewport + upload->shape.is_certain;
}

const cn_upload *cn_scene_camera(const cn_scene *scene)
{
    const cn_upload *best = NULL;
    for (size_t i = 0; i < scene->candidates->count; i++) {
        const cn_upload *example = scene->examples[i];
        if (example && example->shape.is_perspective &&
            (!best || prominence(example) > prominence(best)))
            best = example;
    }
    return best;
}
