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
    return cn_method_read(step, &(cn_method){0});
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
    cn_method method;
    CN_TRY(cn_method_read(step, &method));
    CN_TRY(cn_registration_split(step));
    CN_TRY(cn_average_to_split(step, &average));
    CN_TRY(cn_baseline_period(step, &baseline));
    if (baseline.known)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "every map needs the baseline period; give the baseline as a file");
    if (cn_step_value(step, "per_second")->number != 0 && !cn_step_value(step, "exposure")->known)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "every map needs the first frame's exposure; give the exposure");
    const size_t run = (size_t)cn_method_span(&method);
    *split = (cn_split){cn_common_multiple(run, average), run > 1 ? run + average - 2 : 0};
    return CORNU_OK;
}

static cornu_status choose_scale(cn_series *series, cn_step *step)
{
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
    series->meter.method.recipe.flow_scale = (float)(1 / exposure);
    return CORNU_OK;
}

static size_t span_of(const cn_series *series)
{
    return (size_t)cn_method_span(&series->meter.method);
}

cornu_status cn_series_start(cn_series *series, cn_step *step, bool for_regions)
{
    const cn_meter *meter = &series->meter;
    CN_TRY(cn_average_of(step, &series->average));
    CN_TRY(cn_meter_start(&series->meter, step));
    CN_TRY(cn_registration_start(&series->registration, step, meter, for_regions));
    CN_TRY(choose_scale(series, step));
    series->metadata = step->metadata;
    series->metadata.interval_s = cn_frame_interval(step);
    series->watch.dark = meter->method.calibration.dark_level;
    series->is_direct = series->average == 1 && meter->method.averaged != CN_MOMENTS &&
                        !for_regions && !series->registration.device;
    if (!series->is_direct || span_of(series) > 1)
        series->map = cn_arena_buffer(&step->arena, meter->planes * cn_meter_map_bytes(meter));
    if (meter->method.means_flow && meter->method.averaged == CN_MOMENTS) {
        if (for_regions)
            return cn_fail(
                step->error, CORNU_ERROR_USAGE,
                "averaged: in regions, a calibration corrects the means of moments only");
        if (series->average > 1)
            series->flow = cn_arena_buffer(&step->arena, cn_meter_map_bytes(meter));
    }
    if (series->average > 1)
        series->mean = cn_mean_create(&step->arena, meter->width,
                                      (series->flow ? 1 : meter->planes) * meter->height);
    series->run = calloc(span_of(series), sizeof *series->run);
    return series->run ? CORNU_OK : cn_out_of_memory(step->error);
}

void cn_series_release(cn_series *series)
{
    cn_registration_release(&series->registration);
    cn_meter_release(&series->meter);
    free(series->run);
}

static void move_cursor(cn_series *series, cn_step *step, int count)
{
    series->cursor += count;
    step->more = series->cursor < cn_step_format(step, CN_FRAMES_PORT).frames;
}

/* Of the newest run of frames. */
static cn_time_span run_span(const cn_series *series, size_t newest)
{
    cn_time_span span = series->run[(newest + 1) % span_of(series)];
    span.last_frame = series->run[newest % span_of(series)].last_frame;
    span.last_s = series->run[newest % span_of(series)].last_s;
    return span;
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
    series->run[series->frames_taken % span_of(series)] = cn_frame_span(step, series->cursor);
    const cn_time_span newest = run_span(series, series->frames_taken);
    if (series->mean.maps == 0) {
        series->span = newest;
        series->farthest = (cn_shift){0};
    }
    series->span.last_frame = newest.last_frame;
    series->span.last_s = newest.last_s;
    series->frames_taken += (size_t)count;
    move_cursor(series, step, count);
    return CORNU_OK;
}

/* Counts the frames from the cursor on, up to `most`, that have light. */
static cornu_status count_lit(cn_series *series, cn_step *step, int most, int *count)
{
    const bool looks = series->meter.may_warn && !series->meter.method.from_contrast;
    for (*count = looks ? 0 : most; *count < most; ++*count) {
        bool is_unlit = false;
        CN_TRY(cn_is_unlit(&series->watch, step, series->cursor + *count, &is_unlit));
        if (is_unlit)
            break;
    }
    return CORNU_OK;
}

static cornu_status add_frame(cn_series *series, cn_step *step, int *due)
{
    const bool completes_run = cn_meter_is_due(&series->meter);
    CN_TRY(take_frames(series, step, 1, series->meter.method.averaged, series->map));
    if (!completes_run)
        return CORNU_OK;
    series->newest = series->map;
    CN_TRY(cn_registration_follow(&series->registration, step,
                                  run_span(series, series->frames_taken - 1), &series->newest));
    const cn_shift shift = series->registration.shift;
    if (hypot(shift.x, shift.y) > hypot(series->farthest.x, series->farthest.y))
        series->farthest = shift;
    if (series->flow)
        cn_meter_finish(&series->meter, step->device, series->newest, series->flow);
    if (series->average > 1)
        cn_mean_add(&series->mean, series->flow ? series->flow : series->newest);
    *due = series->average == 1 || series->mean.maps >= series->average;
    return CORNU_OK;
}

cornu_status cn_series_advance(cn_series *series, cn_step *step, int most, int *due)
{
    const int frames = cn_step_format(step, CN_FRAMES_PORT).frames;
    if (step->piece == 0)
        series->cursor = 0;
    for (*due = 0; *due == 0 && series->cursor < frames;) {
        const bool goes_direct = series->is_direct && cn_meter_is_due(&series->meter);
        const int room = CN_MIN(CN_MIN(most, series->meter.most_frames), frames - series->cursor);
        int lit = 0;
        bool is_rejected = false;
        CN_TRY(count_lit(series, step, goes_direct ? room : 1, &lit));
        CN_TRY(lit == 0 ? cn_skip_unlit(&series->watch, step, series->cursor)
                        : cn_meter_admit(&series->meter, step, &is_rejected));
        if (lit == 0 || is_rejected)
            move_cursor(series, step, 1);
        else if (goes_direct)
            *due = lit;
        else
            CN_TRY(add_frame(series, step, due));
    }
    return CORNU_OK;
}

cornu_status cn_series_end(cn_series *series, cn_step *step, int *due)
{
    const size_t run = span_of(series), waiting = series->mean.maps;
    const bool averages_all = series->average == SIZE_MAX;
    *due = averages_all && waiting > 0;
    if (*due == 0 && series->maps_given == 0 && !step->continues_stream)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "%s: too few frames; a map takes %zu, and the input has %zu%s",
                       series->frames_taken == 0      ? "frames"
                       : series->frames_taken >= run  ? "average"
                       : series->meter.method.run > 1 ? "temporal"
                                                      : "static_share",
                       run + (averages_all ? 0 : series->average - 1), series->frames_taken,
                       series->frames_taken == 0 ? " that can be used" : "");
    if (*due == 0 && waiting > 0)
        cn_step_warn(step, "average: the last group has only %zu of %zu, and is left out", waiting,
                     series->average);
    return CORNU_OK;
}

const cn_buffer *cn_series_take_averaged(cn_series *series)
{
    series->maps_given++;
    if (series->average == 1)
        return series->newest;
    cn_mean_take(&series->mean, series->map);
    return series->map;
}

cornu_status cn_series_take(cn_series *series, cn_step *step, int count, cn_buffer *maps)
{
    const cn_meter *meter = &series->meter;
    const int result = meter->method.recipe.result;
    const bool is_first = series->maps_given == 0;
    if (series->is_direct) {
        series->maps_given += (size_t)count;
        CN_TRY(take_frames(series, step, count, result, maps));
    } else if (series->flow) {
        series->maps_given++;
        cn_mean_take(&series->mean, maps);
    } else {
        cn_device_stage(step->device, "model");
        cn_meter_finish(meter, step->device, cn_series_take_averaged(series), maps);
    }
    return is_first && meter->may_warn
               ? cn_warn_of_map(step, maps, meter->width, meter->height, result < CN_CONTRAST)
               : CORNU_OK;
}

const char *cn_flow_quantity(const cn_series *series, const cn_step *step, bool is_relative)
{
    if (!series->meter.method.is_calibrated)
        return is_relative ? "relative flow (uncalibrated)" : "flow index (uncalibrated)";
    return is_relative                                      ? "relative flow"
           : cn_step_value(step, "per_second")->number != 0 ? "flow (1/s)"
                                                            : "flow (T/tau)";
}
