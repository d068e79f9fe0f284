#include "speckle/series.h"

#include "core/arithmetic.h"
#include "speckle/warnings.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* Cameras record exposures with a little jitter. */
#define EXPOSURE_TOLERANCE 0.01

cornu_status cn_average_of(const cn_step *step, size_t *average)
{
    static const cornu_field count = {
        .name = "average", .type = CN_INTEGER, .minimum = "1", .maximum = "1000000000"};
    const char *text = cn_step_value(step, "average")->text;
    cn_value value;
    *average = SIZE_MAX;
    if (strcasecmp(text, "all") == 0)
        return CORNU_OK;
    if (cn_value_parse(&count, text, &value, step->error) != CORNU_OK)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "average: '%s' is neither all nor a number of maps, such as 10", text);
    *average = (size_t)value.number;
    return CORNU_OK;
}

cornu_status cn_series_check(cn_step *step)
{
    size_t average;
    cn_period period;
    CN_TRY(cn_average_of(step, &average));
    CN_TRY(cn_baseline_period(step, &period));
    return cn_meter_check(step);
}

cornu_status cn_average_to_split(const cn_step *step, size_t *average)
{
    CN_TRY(cn_average_of(step, average));
    if (*average == SIZE_MAX)
        return cn_fail(step->error, CORNU_ERROR_USAGE, "average=all takes every frame in turn");
    return CORNU_OK;
}

/* The run is part of the period, as its ring decides the order in which floats are summed. */
cornu_status cn_series_split(cn_step *step, cn_split *split)
{
    size_t average;
    cn_period baseline;
    CN_TRY(cn_average_to_split(step, &average));
    CN_TRY(cn_baseline_period(step, &baseline));
    if (baseline.known)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "every map needs the baseline period; give the baseline as a file");
    if (cn_step_value(step, "per_second")->number != 0 && !cn_step_value(step, "exposure")->known)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "every map needs the first frame's exposure; give the exposure");
    const size_t run = (size_t)cn_step_value(step, "temporal")->number;
    *split = (cn_split){cn_common_multiple(run, average), run > 1 ? run + average - 2 : 0};
    return CORNU_OK;
}

static cornu_status choose_flow(cn_series *series, cn_step *step)
{
    cn_recipe *recipe = &series->meter.recipe;
    recipe->result = cn_step_value(step, "model")->choice;
    recipe->inverse_beta = (float)(1 / cn_step_value(step, "beta")->number);
    if (cn_step_value(step, "averaged")->choice == 1)
        series->averaged = recipe->result;
    const cn_value *given = cn_step_value(step, "exposure");
    if (cn_step_value(step, "per_second")->number == 0)
        return CORNU_OK;
    const double exposure = given->known ? given->number : step->metadata.exposure_s;
    if (!(exposure > 0))
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "exposure: per-second needs it, and the recording does not say; give one, "
                       "such as 5ms");
    cn_step_resolve(step, "exposure", (cn_value){.parts = 1, .number = exposure});
    series->follows_exposure = !given->known;
    recipe->flow_scale = (float)(1 / exposure);
    return CORNU_OK;
}

cornu_status cn_series_start(cn_series *series, cn_step *step)
{
    CN_TRY(cn_average_of(step, &series->average));
    CN_TRY(cn_meter_start(&series->meter, step));
    const cn_window_plan *plan = &series->meter.windows.plan;
    series->width = series->meter.pattern.given.width;
    series->height = series->meter.pattern.given.height;
    series->averaged = CN_CONTRAST;
    series->metadata = step->metadata;
    series->metadata.interval_s = cn_frame_interval(step);
    if (cn_step_value(step, "model")->known)
        CN_TRY(choose_flow(series, step));
    if (series->average > 1 || plan->run > 1)
        series->map =
            cn_arena_buffer(&step->arena, (size_t)series->width * series->height * sizeof(float));
    if (series->average > 1)
        series->mean = cn_mean_create(&step->arena, series->width, series->height);
    series->run = calloc((size_t)plan->run, sizeof *series->run);
    return series->run ? CORNU_OK : cn_out_of_memory(step->error);
}

void cn_series_release(cn_series *series)
{
    free(series->run);
}

static cornu_status take_frames(cn_series *series, cn_step *step, int count, int result,
                                cn_buffer *maps)
{
    if (series->follows_exposure &&
        fabs(step->metadata.exposure_s / series->metadata.exposure_s - 1) > EXPOSURE_TOLERANCE)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "exposure: it changes from %gs to %gs, and per-second needs one throughout",
                       series->metadata.exposure_s, step->metadata.exposure_s);
    CN_TRY(cn_meter_run(&series->meter, step, series->cursor, count, result, maps));
    const size_t run = (size_t)series->meter.windows.plan.run;
    const cn_time_span newest = cn_frame_span(step, series->cursor);
    series->run[series->frames_taken % run] = newest;
    if (series->mean.maps == 0)
        series->span = series->run[(series->frames_taken + 1) % run];
    series->span.last_frame = newest.last_frame;
    series->span.last_s = newest.last_s;
    series->frames_taken += (size_t)count;
    series->cursor += count;
    step->more = series->cursor < cn_step_format(step, CN_FRAMES_PORT).frames;
    return CORNU_OK;
}

cornu_status cn_series_advance(cn_series *series, cn_step *step, int most, int *due)
{
    const cn_windows *windows = &series->meter.windows;
    const int frames = cn_step_format(step, CN_FRAMES_PORT).frames;
    bool is_unlit = false;
    if (step->piece == 0 && series->meter.may_warn)
        CN_TRY(cn_reject_if_unlit(&series->watch, step, &is_unlit));
    if (step->piece == 0)
        series->cursor = is_unlit ? frames : 0;
    for (*due = 0; *due == 0 && series->cursor < frames;) {
        const bool completes_run = cn_windows_are_due(windows);
        if (completes_run && series->average == 1) {
            *due = windows->takes_batches ? CN_MIN(most, frames - series->cursor) : 1;
            break;
        }
        CN_TRY(take_frames(series, step, 1, series->averaged, series->map));
        if (completes_run)
            cn_mean_add(&series->mean, series->map);
        *due = series->mean.maps >= series->average;
    }
    return CORNU_OK;
}

cornu_status cn_series_end(cn_series *series, cn_step *step, int *due)
{
    const size_t run = (size_t)series->meter.windows.plan.run, waiting = series->mean.maps;
    const bool averages_all = series->average == SIZE_MAX;
    *due = averages_all && waiting > 0;
    if (*due == 0 && series->maps_given == 0 && !step->continues_stream)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "%s: too few frames; a map takes %zu, and the input has %zu",
                       series->frames_taken < run ? "temporal" : "average",
                       run + (averages_all ? 0 : series->average - 1), series->frames_taken);
    if (*due == 0 && waiting > 0)
        cn_step_warn(step, "average: the last group has only %zu of %zu, and is left out", waiting,
                     series->average);
    return CORNU_OK;
}

static cornu_status fill_maps(cn_series *series, cn_step *step, int count, cn_buffer *maps)
{
    const cn_recipe recipe = series->meter.recipe;
    if (series->average == 1)
        return take_frames(series, step, count, recipe.result, maps);
    const bool needs_model = series->averaged != recipe.result;
    cn_mean_take(&series->mean, needs_model, maps);
    if (needs_model)
        cn_apply_recipe(step->device, recipe, series->width, series->height, maps);
    return CORNU_OK;
}

cornu_status cn_series_take(cn_series *series, cn_step *step, int count, cn_buffer *maps)
{
    const bool is_first = series->maps_given == 0;
    series->maps_given += (size_t)count;
    CN_TRY(fill_maps(series, step, count, maps));
    if (!is_first || !series->meter.may_warn)
        return CORNU_OK;
    return cn_warn_of_map(step, maps, series->width, series->height,
                          series->meter.recipe.result < CN_CONTRAST);
}

const char *cn_flow_quantity(const cn_step *step, bool is_relative)
{
    return is_relative                                      ? "relative flow"
           : cn_step_value(step, "per_second")->number != 0 ? "flow (1/s)"
                                                            : "flow (T/tau)";
}
