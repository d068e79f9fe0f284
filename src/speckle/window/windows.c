#include "speckle/window/windows.h"

#include "image/convert.h"
#include "speckle/results.h"
#include "speckle/window/pooling.cl.h"

static bool has_camera_integers(cn_image_format format)
{
    return format.channels == 1 && (format.dtype == CORNU_UINT8 || format.dtype == CORNU_UINT16);
}

static bool slides(const cn_window_plan *plan)
{
    return plan->run > 1 && has_camera_integers(plan->format);
}

static cn_buffer *zeros(cn_arena *arena, size_t bytes)
{
    const size_t whole_words = (bytes + 3) / 4 * 4;
    cn_buffer *buffer = cn_arena_buffer(arena, whole_words);
    cn_buffer_fill(arena->device, buffer, 0, whole_words);
    return buffer;
}

cn_windows cn_windows_create(cn_arena *arena, cn_window_plan plan)
{
    const cn_image_format format = plan.format;
    const size_t pixels = (size_t)format.width * (size_t)format.height;
    cn_windows self = {arena->device, plan};
    self.takes_batches = has_camera_integers(format) && plan.run == 1 && !plan.has_dark &&
                         plan.window <= CN_EXACT_MAX_WINDOW;
    if (plan.gives_means)
        self.window_means = cn_arena_buffer(arena, pixels * sizeof(float));
    if (self.takes_batches)
        self.exact = cn_exact_create(arena, format.width, format.height,
                                     (int)cn_dtype_size(format.dtype), plan.window);
    if (self.takes_batches && !plan.takes_floats)
        return self;
    self.dark = zeros(arena, pixels * sizeof(float));
    if (!self.takes_batches)
        self.frame = cn_arena_buffer(arena, pixels * sizeof(float));
    if (plan.run > 1)
        self.history = zeros(arena, (size_t)plan.run * pixels * sizeof(float));
    if (slides(&plan)) {
        self.sums = zeros(arena, pixels * sizeof(uint32_t));
        self.squares = zeros(arena, pixels * sizeof(uint64_t));
    }
    if (plan.window > 1 || plan.gives_means || !slides(&plan)) {
        self.means = cn_arena_buffer(arena, pixels * sizeof(float));
        self.deviations = plan.run > 1 ? cn_arena_buffer(arena, pixels * sizeof(float)) : NULL;
        self.row_means = cn_arena_buffer(arena, pixels * sizeof(float));
        self.row_deviations = cn_arena_buffer(arena, pixels * sizeof(float));
    }
    return self;
}

bool cn_windows_are_due(const cn_windows *windows)
{
    return windows->frames_seen + 1 >= (size_t)windows->plan.run;
}

/* Leaves each pixel's pool over the run, or K^2 where that is the whole window. */
static void pool_in_time(const cn_windows *self, const cn_buffer *frame, cn_recipe recipe,
                         cn_buffer *results)
{
    const cn_window_plan *plan = &self->plan;
    const int width = plan->format.width, height = plan->format.height;
    const cn_grid grid = {width, height};
    const uint64_t oldest = self->frames_seen % (size_t)plan->run * (size_t)width * (size_t)height;
    if (!self->means) {
        cn_launch_slide_to_contrast(self->device, grid, frame, self->dark, width, self->history,
                                    oldest, plan->run, self->sums, self->squares, recipe, results);
    } else if (slides(plan)) {
        cn_launch_slide_to_pools(self->device, grid, frame, self->dark, width, self->history,
                                 oldest, plan->run, self->sums, self->squares, self->means,
                                 self->deviations);
    } else {
        cn_launch_subtract_dark(self->device, grid, frame, self->dark, width, oldest,
                                plan->run > 1 ? self->history : self->means);
        if (plan->run > 1 && cn_windows_are_due(self))
            cn_launch_pool_frames(self->device, CN_STRETCH_GRID(self->device, width, height),
                                  self->history, plan->run, width, height, self->means,
                                  self->deviations);
    }
}

static void pool_in_space(const cn_windows *self, cn_recipe recipe, cn_buffer *results)
{
    const cn_window_plan *plan = &self->plan;
    const int width = plan->format.width, height = plan->format.height;
    const cn_grid grid = CN_STRETCH_GRID(self->device, width, height);
    cn_launch_pool_rows(self->device, grid, self->means, self->deviations, plan->run,
                        plan->window / 2, width, height, self->row_means, self->row_deviations);
    cn_launch_pool_columns(self->device, grid, self->row_means, self->row_deviations, plan->run,
                           plan->window / 2, width, height, recipe, results);
    recipe.result = CN_WINDOW_MEAN;
    if (plan->gives_means)
        cn_launch_pool_columns(self->device, grid, self->row_means, self->row_deviations, plan->run,
                               plan->window / 2, width, height, recipe, self->window_means);
}

void cn_windows_run_floats(cn_windows *windows, const cn_buffer *floats, cn_recipe recipe,
                           cn_buffer *results)
{
    const cn_image_format format = windows->plan.format;
    pool_in_time(windows, floats, recipe, results);
    if (cn_windows_are_due(windows)) {
        if (windows->means)
            pool_in_space(windows, recipe, results);
        cn_apply_recipe(windows->device, recipe, format.width, format.height, results);
    }
    windows->frames_seen++;
}

cornu_status cn_windows_run(cn_windows *windows, const cn_buffer *pixels, int frames,
                            cn_recipe recipe, cn_buffer *results, cn_error *error)
{
    CN_TRY(cn_device_status(windows->device, error));
    if (windows->takes_batches) {
        cn_exact_run(&windows->exact, pixels, frames, recipe, results);
        recipe.result = CN_WINDOW_MEAN;
        if (windows->plan.gives_means)
            cn_exact_run(&windows->exact, pixels, 1, recipe, windows->window_means);
        return CORNU_OK;
    }
    cn_image_format format = windows->plan.format;
    format.frames = 1;
    CN_TRY(cn_convert_to_float(windows->device, pixels, format, windows->frame, error));
    cn_windows_run_floats(windows, windows->frame, recipe, results);
    return CORNU_OK;
}
