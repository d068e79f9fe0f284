/* speckle.simulate: frames of dynamic speckle with a known correlation time. */
#include "core/arithmetic.h"
#include "core/random.h"
#include "fft/fft.h"
#include "speckle/simulate.cl.h"
#include "speckle/times.h"

#include <math.h>

/* Summing steps this short makes K^2 too large by 0.5% at most. */
enum { STEPS_PER_TAU = 8, FEWEST_STEPS = 8, LONGEST_EXPOSURE_IN_TAU = 10000 };

/* A round pupil's cutoff times the width of its speckles at half height. */
#define CUTOFF_TIMES_SIZE 0.5145

typedef struct simulator {
    cn_speckle_scene scene;
    cn_exposures exposures;
    double tau, vessel_tau, interval;
    uint64_t seed, draws;
    cn_fft *fft; /* NULL where pixels are independent */
    cn_buffer *fresh, *still, *field, *light;
} simulator;

static double number(const cn_step *step, const char *name)
{
    return cn_step_value(step, name)->number;
}

static cornu_status read_times(const cn_step *step, simulator *self)
{
    CN_TRY(cn_exposures_of(step, "exposure", &self->exposures));
    double longest = 0;
    for (int i = 0; i < self->exposures.count; i++)
        longest = fmax(longest, self->exposures.seconds[i]);
    self->tau = number(step, "tau");
    self->vessel_tau =
        number(step, cn_step_value(step, "vessel_tau")->known ? "vessel_tau" : "tau");
    self->interval = cn_step_value(step, "fps")->known ? 1 / number(step, "fps") : 2 * longest;
    if (self->interval < longest * (1 - 1e-9))
        return cn_fail(step->error, CORNU_ERROR_USAGE, "fps: the exposure allows at most %g",
                       1 / longest);
    if (longest > LONGEST_EXPOSURE_IN_TAU * fmin(self->tau, self->vessel_tau))
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "exposure: it may last at most %d correlation times",
                       LONGEST_EXPOSURE_IN_TAU);
    return CORNU_OK;
}

static cornu_status check(cn_step *step)
{
    if (number(step, "bits") > 16 && number(step, "bits") != 32)
        return cn_fail(step->error, CORNU_ERROR_USAGE, "bits: use up to 16, or 32 for floats");
    return read_times(step, &(simulator){0});
}

static double count_modes(const cn_speckle_scene *scene)
{
    double modes = 0;
    for (int y = 0; y < scene->height; y++)
        for (int x = 0; x < scene->width; x++) {
            const float fx = (float)CN_MIN(x, scene->width - x) / (float)scene->width;
            const float fy = (float)CN_MIN(y, scene->height - y) / (float)scene->height;
            modes += fx * fx + fy * fy <= scene->cutoff * scene->cutoff;
        }
    return modes;
}

static void draw_field(cn_device *device, simulator *self, cn_buffer *field)
{
    cn_launch_draw_speckle_field(device, (cn_grid){self->scene.width, self->scene.height},
                                 self->scene, cn_random_bits(self->seed, self->draws++), field);
    if (self->fft)
        cn_fft_run(self->fft, field, 1, CN_FFT_INVERSE);
}

static cornu_status prepare(cn_step *step, void *state)
{
    simulator *self = state;
    CN_TRY(read_times(step, self));
    cn_step_resolve(step, "fps", (cn_value){.parts = 1, .number = 1 / self->interval});
    const cn_value *size = cn_step_value(step, "size");
    const int bits = (int)number(step, "bits");
    const double top = exp2(CN_MIN(bits, 16)) - 1;
    cn_speckle_scene *scene = &self->scene;
    *scene = (cn_speckle_scene){.width = (int)size->width,
                                .height = (int)size->height,
                                .cutoff = 1,
                                .amplitude = 1,
                                .moving = (float)sqrt(number(step, "rho")),
                                .still = (float)sqrt(1 - number(step, "rho")),
                                .coherent = (float)sqrt(number(step, "beta")),
                                .level = (float)(top * number(step, "level")),
                                .top = (float)top,
                                .gain = (float)number(step, "gain"),
                                .read_noise = (float)number(step, "read_noise"),
                                .pixel_bytes = CN_DIVIDE_UP(bits, 8)};
    if (number(step, "speckle_size") > 1) {
        scene->cutoff = (float)(CUTOFF_TIMES_SIZE / number(step, "speckle_size"));
        scene->amplitude = (float)(1 / sqrt(count_modes(scene)));
        CN_TRY(cn_fft_create(&step->arena, scene->width, scene->height, &self->fft, step->error));
    }
    const size_t bytes = (size_t)scene->width * (size_t)scene->height * sizeof(float);
    self->fresh = cn_arena_buffer(&step->arena, 2 * bytes);
    self->still = cn_arena_buffer(&step->arena, 2 * bytes);
    self->field = cn_arena_buffer(&step->arena, 2 * bytes);
    self->light = cn_arena_buffer(&step->arena, bytes);
    CN_TRY(cn_device_status(step->device, step->error));
    self->seed = cn_random_bits((uint64_t)number(step, "seed"), 0);
    draw_field(step->device, self, self->still);
    draw_field(step->device, self, self->field);
    return CORNU_OK;
}

static cn_renewal renewal_over(const simulator *self, double seconds)
{
    const double tissue = seconds / self->tau, vessel = seconds / self->vessel_tau;
    return (cn_renewal){(float)exp(-tissue), (float)sqrt(-expm1(-2 * tissue)), (float)exp(-vessel),
                        (float)sqrt(-expm1(-2 * vessel))};
}

/* Each piece is a frame. Its exposure ends with its interval. */
static cornu_status flush(cn_step *step, void *state)
{
    simulator *self = state;
    const cn_speckle_scene scene = self->scene;
    const cn_grid grid = {scene.width, scene.height};
    const double exposure = self->exposures.seconds[step->piece % (size_t)self->exposures.count];
    const int steps =
        (int)fmax(ceil(STEPS_PER_TAU * exposure / fmin(self->tau, self->vessel_tau)), FEWEST_STEPS);
    cn_buffer_fill(step->device, self->light, 0, self->light->bytes);
    for (int i = 0; i < steps; i++) {
        const double pause = i == 0 ? self->interval - exposure : 0;
        draw_field(step->device, self, self->fresh);
        cn_launch_renew_speckle_field(step->device, grid, scene,
                                      renewal_over(self, pause + exposure / steps), self->fresh,
                                      self->still, self->field, self->light);
    }

    const cornu_dtype types[] = {[1] = CORNU_UINT8, [2] = CORNU_UINT16, [4] = CORNU_FLOAT32};
    const cn_image_format format = {types[scene.pixel_bytes], 1, scene.height, scene.width, 1};
    cornu_array *image = NULL;
    CN_TRY(cn_step_output(step, 0, format, &image));
    image->metadata.frame = (double)step->piece;
    image->metadata.time_s = (double)step->piece * self->interval;
    image->metadata.interval_s = self->interval;
    image->metadata.exposure_s = self->exposures.count == 1 ? exposure : NAN;
    image->metadata.bit_depth = format.dtype == CORNU_FLOAT32 ? NAN : number(step, "bits");
    cn_launch_expose_speckle(step->device, grid, scene, self->light, steps,
                             cn_random_bits(self->seed, self->draws++), image->buffer);
    step->piece_count = (size_t)number(step, "count") * (size_t)self->exposures.count;
    step->more = step->piece + 1 < step->piece_count;
    return CORNU_OK;
}

static void release(void *state)
{
    cn_fft_destroy(((simulator *)state)->fft);
}

// clang-format off
const cornu_descriptor cn_speckle_simulate = {
    .name = "speckle.simulate",
    .summary = "Make frames of dynamic speckle with a known correlation time",
    .help = "The field is Gaussian, and its correlation falls as exp(-t/tau), which is what the "
            "model bandyopadhyay assumes. Its intensity is summed over each exposure in steps of "
            "an eighth of tau at most. The same seed gives the same frames.",
    .example = "cornu speckle simulate --tau 1ms --vessel-tau 100us --count 20 -o speckle.tif\n"
               "cornu speckle simulate --exposure 50us,250us,1ms,5ms,20ms --rho 0.8 -o mesi.tif",
    .reach = CN_REACH_STREAM,
    .inputs = (const cornu_field[]){{0}},
    .outputs = (const cornu_field[]){
        {.name = "frames", .type = CN_IMAGE, .sized_as = "size", .help = "The raw frames"},
        {0}},
    .parameters = (const cornu_field[]){
        {.name = "tau", .type = CN_TIME, .default_value = "500us", .minimum = "1e-9s",
         .maximum = "1e9s", .help = "The correlation time"},
        {.name = "vessel_tau", .type = CN_TIME, .minimum = "1e-9s", .maximum = "1e9s",
         .help = "Adds a winding vessel with this correlation time"},
        {.name = "exposure", .type = CN_TEXT, .default_value = "5ms",
         .help = "The exposure, or a list with commas that the frames go round"},
        {.name = "count", .type = CN_INTEGER, .default_value = "10", .minimum = "1",
         .maximum = "10000000", .help = "Frames at each exposure"},
        {.name = "fps", .type = CN_REAL, .default_value = "auto", .minimum = "1e-6",
         .maximum = "1e9", .help = "Frames per second; auto allows twice the longest exposure"},
        {.name = "size", .type = CN_SIZE, .default_value = "320x240", .minimum = "1x1",
         .maximum = "16384x16384", .help = "Width and height of a frame, in pixels"},
        {.name = "speckle_size", .type = CN_REAL, .default_value = "1", .minimum = "1",
         .maximum = "100",
         .help = "Width of a speckle at half height, in pixels; at 1, pixels are independent"},
        {.name = "beta", .type = CN_REAL, .default_value = "1", .minimum = "0", .maximum = "1",
         .help = "K squared if nothing moved"},
        {.name = "rho", .type = CN_REAL, .default_value = "1", .minimum = "0", .maximum = "1",
         .help = "The share of the light that moving things scatter; 0 is a still target"},
        {.name = "bits", .type = CN_INTEGER, .default_value = "12", .minimum = "1", .maximum = "32",
         .help = "Bits in a pixel, up to 16; 32 gives unrounded floats on the scale of 16"},
        {.name = "level", .type = CN_REAL, .default_value = "0.1", .minimum = "0.0001",
         .maximum = "10",
         .help = "The mean as a share of the greatest pixel value, at every exposure"},
        {.name = "gain", .type = CN_REAL, .default_value = "0", .minimum = "0", .maximum = "1e4",
         .help = "Counts per electron, for shot noise"},
        {.name = "read_noise", .type = CN_REAL, .default_value = "0", .minimum = "0",
         .maximum = "1e4", .help = "Standard deviation of the read noise, in counts"},
        {.name = "seed", .type = CN_INTEGER, .default_value = "0", .minimum = "0",
         .maximum = "4294967295", .help = "Picks the speckles and the noise"},
        {0}},
    .state_size = sizeof(simulator),
    .check = check,
    .prepare = prepare,
    .flush = flush,
    .release = release,
};
// clang-format on
