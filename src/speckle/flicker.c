#include "speckle/flicker.h"

#include <math.h>
#include <stdlib.h>

/* Of the speckle's K^2: a variance of the light that does not matter. */
#define NEGLIGIBLE 0.01

/* Chance alone gives a frame's mean up to K^2 times this, over its pixels. */
#define CHANCE 50

typedef struct cn_light_step {
    double ratio;  /* of a frame's light to that of the one before */
    double square; /* K^2 within its tiles */
} cn_light_step;

static size_t tile_count(const cn_screen *screen)
{
    return (size_t)screen->tiling.columns * (size_t)screen->tiling.rows;
}

cornu_status cn_flicker_start(cn_flicker *self, const cn_screen *screen, int run, cn_error *error)
{
    if (run == 1 || screen->capacity == 0)
        return CORNU_OK;
    self->run = (size_t)run;
    self->tiles = calloc(tile_count(screen), sizeof *self->tiles);
    self->remedies = calloc(tile_count(screen), sizeof *self->remedies);
    self->lights = calloc(tile_count(screen), sizeof *self->lights);
    self->steps = calloc(self->run, sizeof *self->steps);
    return self->tiles && self->remedies && self->lights && self->steps ? CORNU_OK
                                                                        : cn_out_of_memory(error);
}

void cn_flicker_release(cn_flicker *self)
{
    free(self->tiles);
    free(self->remedies);
    free(self->lights);
    free(self->steps);
}

/* Only tiles that are sound in both frames are compared. */
static cn_light_step compare_tiles(cn_flicker *self, const cn_screen *screen)
{
    double now = 0, before = 0, variances = 0, squares = 0;
    for (size_t i = 0; i < tile_count(screen); i++) {
        const float light = self->tiles[i].mean - screen->tiling.black;
        const bool is_sound = light > screen->tiling.least_light && isfinite(light) &&
                              self->remedies[i].glint == CN_NO_LEVEL &&
                              !self->remedies[i].borders_dark;
        if (is_sound) {
            variances += self->tiles[i].variance;
            squares += (double)light * light;
        }
        if (is_sound && self->lights[i] > 0) {
            now += light;
            before += self->lights[i];
        }
        self->lights[i] = is_sound ? light : NAN;
    }
    return (cn_light_step){before > 0 ? now / before : 1, squares > 0 ? variances / squares : 0};
}

cornu_status cn_flicker_follow(cn_flicker *self, const cn_screen *screen, cn_step *step, int index,
                               float *variance)
{
    *variance = 0;
    if (self->run == 0)
        return CORNU_OK;
    const size_t count = tile_count(screen);
    CN_TRY(cn_buffer_read(step->device, screen->tiles, 0, self->tiles, count * sizeof *self->tiles,
                          step->error));
    CN_TRY(cn_buffer_read(step->device, screen->remedies, 0, self->remedies,
                          count * sizeof *self->remedies, step->error));
    self->steps[self->frames_seen++ % self->run] = compare_tiles(self, screen);
    if (self->frames_seen < self->run)
        return CORNU_OK;
    double light = 1, sum = 0, squares = 0, speckle = 0;
    for (size_t i = 0; i < self->run; i++) {
        const cn_light_step frame = self->steps[(self->frames_seen + i) % self->run];
        light *= i > 0 ? frame.ratio : 1;
        sum += light;
        squares += light * light;
        speckle += frame.square / (double)self->run;
    }
    const double found = squares * (double)self->run / (sum * sum) - 1;
    if (!(speckle > 0 &&
          found > speckle * (NEGLIGIBLE + CHANCE / ((double)count * CN_TILE_PIXELS))))
        return CORNU_OK;
    *variance = found > speckle ? NAN : (float)found;
    if (found > speckle && !self->has_warned) {
        cn_step_warn(
            step,
            "temporal: the light changes by more than the speckle does in the run that ends at "
            "frame %.0f; all such runs are NaN, which spatial contrast would not be",
            step->metadata.frame + index);
        self->has_warned = true;
    }
    return CORNU_OK;
}
