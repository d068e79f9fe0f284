/* speckle.mesi: frames at several exposures to a map of 1/tau. */
#include "core/arithmetic.h"
#include "speckle/mesi.cl.h"
#include "speckle/series.h"
#include "speckle/warnings.h"

#include <math.h>
#include <string.h>

enum { SEARCHES_PER_DECADE = 2, STEPS = 26, LAST_STEPS = 6, OUTPUTS = 5 };

/* K^2 at the longest exposure over that at the shortest. Above this, tau is not enclosed. */
#define HIGHEST_RATIO 0.8

/* In variances of a residual: what an unknown must explain to be believed, on average over the
 * windows within a reach. Chance explains 0.5. */
#define LEAST_EVIDENCE 1.2
#define EVIDENCE_REACH 2

typedef struct fitter {
    cn_meter meter;
    cn_registration registration;
    cn_mesi_fit fit;
    int shortest, longest; /* places in the list of exposures */
    size_t repeats, average, frames_taken, maps_given;
    cn_frame_metadata metadata; /* of the first frame in the means */
    cn_mean means[CN_MOST_EXPOSURES];
    cn_buffer *moments, *map, *exposures, *squares, *floors, *scales, *state, *rival;
} fitter;

static cornu_status check(cn_step *step)
{
    cn_exposures exposures;
    CN_TRY(cn_exposures_of(step, "exposures", &exposures));
    int distinct = 0;
    for (int i = 0, j; i < exposures.count; i++) {
        for (j = 0; exposures.seconds[j] != exposures.seconds[i];)
            j++;
        distinct += j == i;
    }
    const int unknowns = CN_UNKNOWNS - 1;
    if (distinct < unknowns)
        return cn_fail(
            step->error, CORNU_ERROR_USAGE,
            "exposures: the fit has %d unknowns and needs as many different ones, not %d", unknowns,
            distinct);
    return cn_series_check(step);
}

static size_t map_bytes(const fitter *self)
{
    return cn_meter_map_bytes(&self->meter);
}

static cornu_status prepare(cn_step *step, void *state)
{
    fitter *self = state;
    cn_exposures exposures;
    CN_TRY(cn_exposures_of(step, "exposures", &exposures));
    CN_TRY(cn_average_of(step, &self->average));
    CN_TRY(cn_meter_start(&self->meter, step));
    const cn_image_format format = cn_step_format(step, CN_FRAMES_PORT);
    const cn_method *method = &self->meter.method;
    const float beta = (float)method->calibration.beta;
    /* A calibration has taken the noise out already. */
    const bool fits_noise = cn_step_value(step, "beta")->known;
    CN_TRY(cn_registration_start(&self->registration, step, &self->meter, false));
    self->repeats = (size_t)cn_step_value(step, "repeats")->number;
    float seconds[CN_MOST_EXPOSURES], shortest = INFINITY, longest = 0;
    for (int i = 0; i < exposures.count; i++) {
        seconds[i] = (float)exposures.seconds[i];
        self->shortest = seconds[i] < shortest ? i : self->shortest;
        self->longest = seconds[i] > longest ? i : self->longest;
        shortest = fminf(shortest, seconds[i]);
        longest = fmaxf(longest, seconds[i]);
        self->means[i] =
            cn_mean_create(&step->arena, format.width, self->meter.planes * format.height);
    }
    self->fit = (cn_mesi_fit){format.width,
                              format.height,
                              exposures.count,
                              .least_rate = 0.01f / longest,
                              .greatest_rate = 100 / shortest,
                              .least_beta = method->is_calibrated ? beta : 1e-4f,
                              .greatest_beta = method->is_calibrated ? beta : 1,
                              .greatest_noise = fits_noise ? CN_UNFITTED : 0};
    self->exposures = cn_arena_upload(&step->arena, seconds, exposures.count * sizeof *seconds);
    self->moments = cn_arena_buffer(&step->arena, self->meter.planes * map_bytes(self));
    self->map = cn_arena_buffer(&step->arena, map_bytes(self));
    self->squares = cn_arena_buffer(&step->arena, exposures.count * map_bytes(self));
    self->scales = cn_arena_buffer(&step->arena, exposures.count * map_bytes(self));
    self->floors = cn_arena_buffer(&step->arena, exposures.count * map_bytes(self));
    self->rival = cn_arena_buffer(&step->arena, CN_FIT_PLANES * map_bytes(self));
    self->state = cn_arena_buffer(&step->arena, CN_FIT_PLANES * map_bytes(self));
    return CORNU_OK;
}

static void descend(cn_device *device, const fitter *self, cn_mesi_fit fit, int steps,
                    cn_buffer *state)
{
    for (int i = 0; i < steps; i++)
        cn_launch_mesi_step(device, CN_STRETCH_GRID(device, fit.width, fit.height), fit,
                            self->squares, self->scales, self->exposures, state);
}

static void search(cn_device *device, const fitter *self, cn_mesi_fit fit, float rho,
                   cn_buffer *state)
{
    const float unfitted = CN_UNFITTED;
    uint32_t word;
    memcpy(&word, &unfitted, sizeof word);
    cn_buffer_fill(device, state, word, CN_FIT_PLANES * map_bytes(self));
    const cn_grid grid = CN_STRETCH_GRID(device, fit.width, fit.height);
    /* The outermost decades hardly change the curve's shape, and make a poor start. */
    const double decades = log10((double)fit.greatest_rate / fit.least_rate) - 2;
    for (int i = 0; i <= (int)(SEARCHES_PER_DECADE * decades); i++) {
        const double rate = fit.least_rate * pow(10, 1 + (double)i / SEARCHES_PER_DECADE);
        cn_launch_mesi_search(device, grid, fit, self->squares, self->scales, self->exposures,
                              (float)rate, rho, state);
    }
}

/* A wrong list still fits, as still tissue, so the misfit would not show it. */
static cornu_status take_squares(cn_step *step, fitter *self)
{
    const cn_mesi_fit fit = self->fit;
    const bool may_warn = self->maps_given == 0 && self->meter.may_warn;
    const cn_recipe recipe = self->meter.method.recipe;
    cn_glance shortest = {0}, longest = {0};
    for (int i = 0; i < fit.exposures; i++) {
        cn_mean_take(&self->means[i], self->moments);
        cn_meter_finish(&self->meter, step->device, self->moments, self->map);
        cn_buffer_copy(step->device, self->squares, i * map_bytes(self), self->map, 0,
                       map_bytes(self));
        cn_launch_mesi_scale(step->device, (cn_grid){fit.width, fit.height}, fit, recipe.gain,
                             recipe.dark_variance, self->moments, i, self->squares, self->floors,
                             self->scales);
        if (may_warn && (i == self->shortest || i == self->longest))
            CN_TRY(cn_glance_at(step, self->map, fit.width, fit.height,
                                i == self->shortest ? &shortest : &longest));
    }
    if (longest.geometric_mean > HIGHEST_RATIO * shortest.geometric_mean)
        cn_step_warn(step,
                     "exposures: K squared goes from %.2g at the shortest to %.2g at the longest, "
                     "but should fall far; check the list, its order and repeats",
                     shortest.geometric_mean, longest.geometric_mean);
    return CORNU_OK;
}

static void keep_better(cn_device *device, const fitter *self, int reach, double allowance)
{
    const cn_grid grid = {self->fit.width, self->fit.height};
    cn_launch_mesi_compare(device, grid, self->fit, reach, self->meter.method.window,
                           (float)allowance, self->rival, self->state, self->map);
    cn_launch_mesi_keep_chosen(device, grid, self->fit, self->map, self->rival, self->state);
}

/* The cost often has two minima: one near rho = 1, and one with less moving light that is faster.
 * And as rho cannot pass 1, noise alone would lower it and raise the rate, so it must earn that.
 * A fitted noise would stand in for static light, so there the noise must earn its place. */
static void run_fit(cn_device *device, fitter *self)
{
    const cn_mesi_fit fit = self->fit;
    const cn_grid grid = {fit.width, fit.height};
    search(device, self, fit, 1, self->state);
    descend(device, self, fit, STEPS, self->state);
    search(device, self, fit, 0.3f, self->rival);
    descend(device, self, fit, STEPS, self->rival);
    keep_better(device, self, 0, 1);

    cn_launch_mesi_rescale(device, (cn_grid){fit.width, fit.height, fit.exposures}, fit,
                           self->exposures, self->state, self->floors, self->scales);
    cn_launch_mesi_restart(device, grid, fit, self->state);
    descend(device, self, fit, LAST_STEPS, self->state);

    const bool fits_noise = fit.greatest_noise > 0;
    const int unknowns = fit.least_beta < fit.greatest_beta || fits_noise ? 3 : 2;
    if (fit.exposures <= unknowns)
        return;
    cn_mesi_fit simpler = fit;
    simpler.greatest_noise = 0;
    simpler.least_rho = fits_noise ? 0 : 1;
    search(device, self, simpler, fits_noise ? 0.7f : 1, self->rival);
    descend(device, self, simpler, fits_noise ? STEPS : LAST_STEPS, self->rival);
    keep_better(device, self, EVIDENCE_REACH, 1 + LEAST_EVIDENCE / (fit.exposures - unknowns));
}

static size_t cycle_length(const fitter *self)
{
    return self->repeats * (size_t)self->fit.exposures;
}

static cornu_status give_maps(cn_step *step, fitter *self)
{
    static const int planes[OUTPUTS] = {CN_RATE, CN_RHO, CN_BETA, CN_NOISE, CN_COST};
    static const char *const quantities[OUTPUTS] = {"flow (1/s)", "rho", "beta", "noise",
                                                    "residual"};
    const cn_mesi_fit fit = self->fit;
    cn_device_stage(step->device, "fit");
    CN_TRY(take_squares(step, self));
    run_fit(step->device, self);
    self->maps_given++;
    for (int port = 0; port < OUTPUTS; port++) {
        if (!cn_step_wants(step, port))
            continue;
        cornu_array *map = NULL;
        CN_TRY(cn_step_output(step, port,
                              (cn_image_format){CORNU_FLOAT32, 1, fit.height, fit.width, 1}, &map));
        map->quantity = quantities[port];
        map->metadata = cn_derived_metadata(self->metadata);
        map->metadata.bit_depth = map->metadata.exposure_s = NAN;
        map->metadata.interval_s *=
            self->average == SIZE_MAX ? NAN : (double)(self->average * cycle_length(self));
        cn_launch_mesi_result(step->device, (cn_grid){fit.width, fit.height}, fit, self->state,
                              planes[port], map->buffer);
    }
    return CORNU_OK;
}

static size_t cycles_waiting(const fitter *self)
{
    return self->means[self->fit.exposures - 1].maps / self->repeats;
}

static int exposures_waiting(const fitter *self)
{
    int count = 0;
    for (int i = 0; i < self->fit.exposures; i++)
        count += self->means[i].maps > 0;
    return count;
}

static bool has_every_exposure(const fitter *self)
{
    return exposures_waiting(self) == self->fit.exposures;
}

/* The exposure goes by the frame's number, so that a skipped frame does not shift the rest. */
static cornu_status process(cn_step *step, void *state)
{
    fitter *self = state;
    if (exposures_waiting(self) == 0)
        self->metadata = step->metadata;
    const size_t place = (size_t)step->metadata.frame % cycle_length(self);
    const cn_buffer *moments = self->moments;
    bool is_rejected = false;
    CN_TRY(cn_meter_admit(&self->meter, step, &is_rejected));
    if (is_rejected)
        return CORNU_OK;
    CN_TRY(cn_meter_run(&self->meter, step, 0, 1, CN_MOMENTS, self->moments));
    CN_TRY(cn_registration_follow(&self->registration, step, cn_frame_span(step, 0), &moments));
    cn_mean_add(&self->means[place / self->repeats], moments);
    self->frames_taken++;
    const bool is_due = place + 1 == cycle_length(self) && cycles_waiting(self) >= self->average;
    return is_due && has_every_exposure(self) ? give_maps(step, self) : CORNU_OK;
}

static cornu_status flush(cn_step *step, void *state)
{
    fitter *self = state;
    if (self->average == SIZE_MAX && has_every_exposure(self)) {
        if (self->frames_taken != cycles_waiting(self) * cycle_length(self))
            cn_step_warn(step, "exposures: %zu frames are no whole number of rounds of %zu",
                         self->frames_taken, cycle_length(self));
        return give_maps(step, self);
    }
    if (self->maps_given == 0 && !step->continues_stream)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "exposures: too few frames; a map takes %zu, and the input has %zu",
                       cycle_length(self) * (self->average == SIZE_MAX ? 1 : self->average),
                       self->frames_taken);
    if (exposures_waiting(self) > 0)
        cn_step_warn(step, "average: the last frames make no whole group, and are left out");
    return CORNU_OK;
}

/* A selection may start within a round, so a group may lie across the start of a period. */
static cornu_status split_stream(cn_step *step, cn_split *split)
{
    size_t average;
    cn_exposures exposures;
    CN_TRY(cn_average_to_split(step, &average));
    CN_TRY(cn_registration_split(step));
    CN_TRY(cn_exposures_of(step, "exposures", &exposures));
    const size_t repeats = (size_t)cn_step_value(step, "repeats")->number;
    split->period = average * repeats * (size_t)exposures.count;
    split->overlap = 2 * split->period;
    return CORNU_OK;
}

static void release(void *state)
{
    cn_registration_release(&((fitter *)state)->registration);
}

// clang-format off
const cornu_descriptor cn_speckle_mesi = {
    .name = "speckle.mesi",
    .summary = "Map blood flow from speckle at several exposures",
    .help = "Fits the multi-exposure model to K squared at each exposure, pixel by "
            "pixel. Unlike a single exposure, this tells flow from light that scatters off still "
            "tissue. The frames go round the list of exposures, from frame 0.\n"
            "The exposures should reach from below the correlation time tau to well above it. A "
            "pixel whose K is 0 or NaN at any of them is NaN.",
    .example = "cornu speckle mesi frames.tif --exposures 50us,250us,1ms,5ms,20ms,80ms "
               "--rho rho.tif -o flow.tif",
    .reach = CN_REACH_WINDOW,
    .inputs = (const cornu_field[]){CN_SPECKLE_INPUTS, {0}},
    .outputs = (const cornu_field[]){
        {.name = "flow", .type = CN_IMAGE, .help = "Maps of 1/tau, in 1/s"},
        {.name = "rho", .type = CN_IMAGE, .help = "The share of the light that moving things scatter"},
        {.name = "fitted_beta", .type = CN_IMAGE, .help = "Beta"},
        {.name = "noise", .type = CN_IMAGE, .help = "The constant in K squared"},
        {.name = "residual", .type = CN_IMAGE,
         .help = "Root mean square of the relative misfit in K squared"},
        CN_SHIFTS_OUTPUT,
        {0}},
    .parameters = (const cornu_field[]){
        {.name = "exposures", .type = CN_TEXT, .use = CN_REQUIRED,
         .help = "In the order of the frames, such as 50us,250us,1ms,5ms,20ms"},
        {.name = "repeats", .type = CN_INTEGER, .default_value = "1", .minimum = "1",
         .maximum = "1000000", .help = "Frames in a row at each exposure"},
        CN_WINDOW_PARAMETER,
        {.name = "average", .type = CN_TEXT, .default_value = "all",
         .help = "N gives a map for each N rounds of the list, and all gives one map"},
        {.name = "beta", .type = CN_REAL, .default_value = "auto", .minimum = "1e-6",
         .maximum = "2",
         .help = "K squared of a still target; auto is the calibration's, or else is fitted to "
                 "each pixel, and holds the noise at 0"},
        CN_REGISTER_PARAMETER,
        CN_CORRECTION_PARAMETERS("true"),
        {0}},
    .state_size = sizeof(fitter),
    .check = check,
    .split = split_stream,
    .prepare = prepare,
    .process = process,
    .flush = flush,
    .release = release,
};
// clang-format on
