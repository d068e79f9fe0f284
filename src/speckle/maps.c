/* speckle.contrast and speckle.flow: frames to maps. */
#include "core/arithmetic.h"
#include "speckle/origins.h"
#include "speckle/results.cl.h"
#include "speckle/series.h"
#include "speckle/warnings.h"

#include <math.h>

/* Maps of frames that lie on the host leave in pieces of about this size. */
#define PIECE_BYTES ((size_t)64 << 20)

/* No tissue changes its flow by this factor all over the frame. */
#define GREATEST_CHANGE 20

/* What the skew of single windows may add to the mean of relative flow. */
#define MOST_SKEW 0.03

/* The pixels of a usual speckle, where no calibration tells. */
#define USUAL_SPECKLE_AREA 4.0

enum { BASELINE_PORT = CN_FIRST_OWN_PORT };

typedef struct mapper {
    cn_series series;
    const char *quantity;
    cn_period period;
    cn_mean period_mean;
    cn_buffer *baseline;
    bool has_baseline;
} mapper;

static size_t map_bytes(const mapper *self)
{
    return cn_meter_map_bytes(&self->series.meter);
}

static cornu_status prepare_contrast(cn_step *step, void *state)
{
    mapper *self = state;
    self->quantity = "contrast K";
    return cn_series_start(&self->series, step, false);
}

static cornu_status prepare_flow(cn_step *step, void *state)
{
    mapper *self = state;
    CN_TRY(cn_baseline_period(step, &self->period));
    CN_TRY(cn_period_check(step, self->period, BASELINE_PORT));
    CN_TRY(cn_series_start(&self->series, step, false));
    if (self->period.known || cn_step_has_input(step, BASELINE_PORT))
        self->baseline = cn_arena_buffer(&step->arena, map_bytes(self));
    if (self->period.known)
        self->period_mean =
            cn_mean_create(&step->arena, self->series.meter.width, self->series.meter.height);
    self->quantity = cn_flow_quantity(&self->series, step, self->baseline != NULL);
    return CORNU_OK;
}

static cornu_status add_output(cn_step *step, const mapper *self, int count, cornu_array **maps)
{
    const cn_image_format format = {CORNU_FLOAT32, count, self->series.meter.height,
                                    self->series.meter.width, 1};
    return cn_step_output(step, 0, format, maps);
}

static void finish_output(cn_step *step, const mapper *self, cornu_array *maps)
{
    const cn_series *series = &self->series;
    if (self->baseline)
        cn_launch_divide_by_baseline(
            step->device,
            (cn_grid){series->meter.width, series->meter.height, (int)maps->shape[CORNU_FRAMES]},
            self->baseline, series->meter.width, series->meter.height, maps->buffer);
    maps->quantity = self->quantity;
    maps->metadata = cn_derived_metadata(series->metadata);
    maps->metadata.frame = series->span.first_frame;
    maps->metadata.time_s = (series->span.first_s + series->span.last_s) / 2;
    maps->metadata.interval_s *= series->average == SIZE_MAX ? NAN : (double)series->average;
    maps->metadata.bit_depth = NAN;
}

/* Until the period has passed, the baseline's buffer holds each map in turn. */
static cornu_status follow_period(cn_step *step, mapper *self)
{
    CN_TRY(cn_series_take(&self->series, step, 1, self->baseline));
    const cn_relation relation = cn_period_relation(self->period, self->series.span);
    if (relation == CN_WITHIN)
        cn_mean_add(&self->period_mean, self->baseline);
    if (relation != CN_PAST)
        return CORNU_OK;
    if (self->period_mean.maps == 0)
        return cn_fail(step->error, CORNU_ERROR_DATA, "baseline: no map lies within the period");
    cornu_array *map = NULL;
    CN_TRY(add_output(step, self, 1, &map));
    cn_buffer_copy(step->device, map->buffer, 0, self->baseline, 0, map_bytes(self));
    cn_mean_take(&self->period_mean, self->baseline);
    self->has_baseline = true;
    finish_output(step, self, map);
    return CORNU_OK;
}

static bool awaits_period(const mapper *self)
{
    return self->period.known && !self->has_baseline;
}

static cornu_status warn_of_baseline(cn_step *step, const cn_series *series,
                                     const cn_buffer *ratios)
{
    cn_glance glance;
    CN_TRY(cn_glance_at(step, ratios, series->meter.width, series->meter.height, &glance));
    if (fabs(log(glance.geometric_mean)) > log(GREATEST_CHANGE))
        cn_step_warn(step,
                     "baseline: flow is about %.2g times that; is it a flow map, made with the "
                     "same parameters and per-second alike?",
                     glance.geometric_mean);
    return CORNU_OK;
}

/* Flow from n speckles is too high by about 2/n. Means of flow all share that, so there it is the
 * baseline that must be steady; other means lose it, so there the maps must be. */
static cornu_status check_skew(cn_step *step, const cn_series *series)
{
    const cn_method *method = &series->meter.method;
    const cn_origin_file origin = cn_origin_file_of(step, BASELINE_PORT, "speckle.flow");
    const double common = cn_step_value(step, "calibration")->known
                              ? cn_common_share(&method->calibration, method->window)
                              : fmin(USUAL_SPECKLE_AREA / method->window / method->window, 1);
    const double least = ceil(2 * common / MOST_SKEW) - (method->run - 1);
    if (!origin.parameters)
        return CORNU_OK;
    if (method->means_flow && cn_origin_number(origin, "average", INFINITY) < least)
        return cn_fail(
            step->error, CORNU_ERROR_DATA,
            "baseline: its maps hold too few speckles, so flow at rest would be above 1; "
            "make it again with average all");
    if (!method->means_flow && (double)series->average < least)
        return cn_fail(
            step->error, CORNU_ERROR_DATA,
            "baseline: these maps hold too few speckles, so flow at rest would be above 1; "
            "give an average of %.0f or more, or give `--averaged flow` both to this run and to "
            "the baseline's",
            least);
    return CORNU_OK;
}

static cornu_status give_maps(cn_step *step, mapper *self, int count)
{
    if (count == 0)
        return CORNU_OK;
    if (awaits_period(self))
        return follow_period(step, self);
    const bool may_warn =
        self->baseline && self->series.maps_given == 0 && self->series.meter.may_warn;
    cornu_array *maps = NULL;
    CN_TRY(add_output(step, self, count, &maps));
    CN_TRY(cn_series_take(&self->series, step, count, maps->buffer));
    finish_output(step, self, maps);
    return may_warn ? warn_of_baseline(step, &self->series, maps->buffer) : CORNU_OK;
}

/* The same for every piece, so that their memory is used again. */
static int maps_in_a_piece(const cn_step *step, const mapper *self)
{
    const size_t room = step->device->budget / 8;
    const size_t bytes = cn_step_input_is_on_device(step, CN_FRAMES_PORT) ? room : PIECE_BYTES;
    return (int)CN_CLAMP(CN_MIN(bytes, room) / map_bytes(self), 1, CN_EXACT_MAX_FRAMES);
}

static cornu_status process(cn_step *step, void *state)
{
    mapper *self = state;
    if (self->baseline && !self->period.known &&
        (!self->has_baseline || cn_step_input_is_new(step, BASELINE_PORT))) {
        CN_TRY(cn_check_baseline_origin(step, BASELINE_PORT));
        CN_TRY(check_skew(step, &self->series));
        CN_TRY(cn_load_companion(step, BASELINE_PORT, "baseline", self->baseline));
        self->has_baseline = true;
    }
    int due = 0;
    CN_TRY(cn_series_advance(&self->series, step,
                             awaits_period(self) ? 1 : maps_in_a_piece(step, self), &due));
    return give_maps(step, self, due);
}

static cornu_status flush(cn_step *step, void *state)
{
    mapper *self = state;
    int due = 0;
    CN_TRY(cn_series_end(&self->series, step, &due));
    CN_TRY(give_maps(step, self, due));
    if (awaits_period(self))
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "baseline: no map comes after the period, as the last ends at frame %.0f",
                       self->series.span.last_frame);
    return CORNU_OK;
}

static void release(void *state)
{
    cn_series_release(&((mapper *)state)->series);
}

// clang-format off
const cornu_descriptor cn_speckle_contrast = {
    .name = "speckle.contrast",
    .summary = "Map laser speckle contrast in space, time or both",
    .help = "K is the standard deviation over the mean, in a window of pixels and a run of frames. "
            "A window of 1 with a temporal run is temporal contrast. At the border a window "
            "shrinks to its part inside the frame.\n"
            "A flat window has K = 0. One without light, or that a mask takes out, is NaN. "
            "Clipping and glints are repaired only with repair, saturation, dark or a calibration, "
            "of which only the camera's part is used.",
    .example = "cornu speckle contrast cortex.tif --average all -o contrast.tif\n"
               "cornu speckle contrast frames/ --window 1 --temporal 25 --dark dark.tif -o k.npy",
    .reach = CN_REACH_WINDOW,
    .inputs = (const cornu_field[]){CN_SPECKLE_INPUTS, {0}},
    .outputs = (const cornu_field[]){
        {.name = "contrast", .type = CN_IMAGE, .sized_as = "frames", .help = "Maps of K"},
        CN_SHIFTS_OUTPUT,
        {0}},
    .parameters = (const cornu_field[]){CN_SERIES_PARAMETERS("false"), {0}},
    .takes_batches = true,
    .state_size = sizeof(mapper),
    .check = cn_series_check,
    .split = cn_series_split,
    .prepare = prepare_contrast,
    .process = process,
    .flush = flush,
    .release = release,
};

const cornu_descriptor cn_speckle_flow = {
    .name = "speckle.flow",
    .summary = "Map blood flow from laser speckle",
    .help = "Solves a model for T/tau, the exposure over the correlation time, from the contrast K "
            "of `cornu speckle contrast`. It is proportional to flow. Without a calibration or "
            "beta, the result is only an uncalibrated index.\n"
            "Where K squared reaches beta nothing moves, and flow is 0, except by the model "
            "simple, which is beta over K squared. Where K is 0 or NaN, flow is NaN.\n"
            "With a baseline, the maps hold flow over the baseline's. After a baseline period they "
            "start where it ends.",
    .example = "cornu speckle flow cortex.tif --average all -o flow.png\n"
               "cornu speckle flow run.cine --calibration setup.json --register --average 10 "
               "--per-second -o flow.tif\n"
               "camera | cornu speckle flow - --raw 1920x1440:Mono12 --live --show -o flow.tif",
    .reach = CN_REACH_WINDOW,
    .inputs = (const cornu_field[]){
        CN_SPECKLE_INPUTS,
        {.name = "baseline", .type = CN_IMAGE, .use = CN_CONSTANT, .reads_provenance = true,
         .help = "A flow map to divide by, made with the same parameters"},
        {0}},
    .outputs = (const cornu_field[]){
        {.name = "flow", .type = CN_IMAGE, .sized_as = "frames",
         .help = "Maps of T/tau, 1/tau, an uncalibrated index or relative flow"},
        CN_SHIFTS_OUTPUT,
        {0}},
    .parameters = (const cornu_field[]){CN_SERIES_PARAMETERS("true"), CN_FLOW_PARAMETERS, {0}},
    .takes_batches = true,
    .state_size = sizeof(mapper),
    .check = cn_series_check,
    .split = cn_series_split,
    .former_assumption = cn_former_beta,
    .prepare = prepare_flow,
    .process = process,
    .flush = flush,
    .release = release,
};
// clang-format on
