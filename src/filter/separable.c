/* filter.blur and filter.resize: weighted sums down the columns, then along the rows. */
#include "core/arithmetic.h"
#include "filter/frames.h"
#include "filter/separable.cl.h"

#include <math.h>
#include <stdlib.h>

/* A Gaussian ends at this many standard deviations, as in SciPy. */
#define GAUSSIAN_REACH 4.0
#define LONGEST_SIDE 65536

enum { LINEAR, NEAREST };

/* Place i of the result sums `taps` places from firsts[i] on, with the weights at i x stride. */
typedef struct axis {
    cn_buffer *firsts, *weights;
    int taps, stride;
} axis;

typedef struct separable {
    cn_image_format format; /* the result's shape */
    axis down, across;      /* a blur has `down` alone */
    cn_buffer *input, *halfway;
    cn_float_result result;
} separable;

static void normalise(float *weights, int taps)
{
    double sum = 0;
    for (int tap = 0; tap < taps; tap++)
        sum += weights[tap];
    for (int tap = 0; tap < taps; tap++)
        weights[tap] = (float)(weights[tap] / sum);
}

/* Frees both tables, either of which may have failed to be allocated. */
static cornu_status upload(cn_step *step, int *firsts, float *weights, int places, axis *made)
{
    if (firsts && weights) {
        const size_t count = (size_t)(places - 1) * (size_t)made->stride + (size_t)made->taps;
        made->firsts = cn_arena_upload(&step->arena, firsts, (size_t)places * sizeof *firsts);
        made->weights = cn_arena_upload(&step->arena, weights, count * sizeof *weights);
    }
    const cornu_status status = firsts && weights ? CORNU_OK : cn_out_of_memory(step->error);
    free(firsts);
    free(weights);
    return status;
}

static cornu_status prepare_blur(cn_step *step, void *state)
{
    separable *self = state;
    self->format = cn_step_format(step, 0);
    const double sigma = cn_step_value(step, "sigma")->number;
    const int radius = (int)(GAUSSIAN_REACH * sigma + 0.5), height = self->format.height;
    self->down.taps = 2 * radius + 1;
    int *firsts = malloc((size_t)height * sizeof *firsts);
    float *weights = calloc((size_t)self->down.taps, sizeof *weights);
    if (firsts && weights) {
        for (int y = 0; y < height; y++)
            firsts[y] = y - radius;
        for (int d = -radius; d <= radius; d++)
            weights[radius + d] = d ? (float)exp(-0.5 * d * d / (sigma * sigma)) : 1;
        normalise(weights, self->down.taps);
    }
    return upload(step, firsts, weights, height, &self->down);
}

/* A triangle, widened when shrinking so that every pixel counts. */
static cornu_status plan_resampling(cn_step *step, int from, int to, axis *made)
{
    const bool is_nearest = cn_step_value(step, "method")->choice == NEAREST;
    const double reach = fmax((double)from / to, 1);
    made->taps = made->stride = is_nearest ? 1 : (int)ceil(2 * reach) + 1;
    int *firsts = malloc((size_t)to * sizeof *firsts);
    float *weights = malloc((size_t)to * (size_t)made->taps * sizeof *weights);
    for (int i = 0; firsts && weights && i < to; i++) {
        const double centre = (i + 0.5) * from / to;
        float *own = weights + (size_t)i * (size_t)made->taps;
        firsts[i] = (int)floor(is_nearest ? centre : centre - reach + 0.5);
        for (int tap = 0; tap < made->taps; tap++) {
            const int place = firsts[i] + tap;
            const double weight = fmax(1 - fabs(place + 0.5 - centre) / reach, 0);
            own[tap] = place >= 0 && place < from ? (float)weight : 0;
        }
        normalise(own, made->taps);
    }
    return upload(step, firsts, weights, to, made);
}

static cornu_status check_resize(cn_step *step)
{
    if (cn_step_value(step, "size")->known == cn_step_value(step, "scale")->known)
        return cn_fail(step->error, CORNU_ERROR_USAGE, "size: give either a size or a scale");
    return CORNU_OK;
}

static cornu_status prepare_resize(cn_step *step, void *state)
{
    separable *self = state;
    const cn_image_format from = cn_step_format(step, 0);
    const cn_value *size = cn_step_value(step, "size");
    const double scale = cn_step_value(step, "scale")->number;
    const double width = size->known ? size->width : fmax(round(from.width * scale), 1);
    const double height = size->known ? size->height : fmax(round(from.height * scale), 1);
    if (width > LONGEST_SIDE || height > LONGEST_SIDE)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "the result would be %.0fx%.0f; a side may have at most %d pixels", width,
                       height, LONGEST_SIDE);
    self->format = from;
    self->format.width = (int)width;
    self->format.height = (int)height;
    CN_TRY(plan_resampling(step, from.height, self->format.height, &self->down));
    return plan_resampling(step, from.width, self->format.width, &self->across);
}

static cornu_status process(cn_step *step, void *state)
{
    separable *self = state;
    cn_device *device = step->device;
    const cn_image_format from = cn_step_format(step, 0), to = self->format;
    const int row = from.width * from.channels;
    const cn_grid runs = CN_RUN_GRID(device, row, to.height);
    const cn_buffer *input = NULL;
    cn_arena_reserve(&step->arena, &self->halfway, sizeof(float) * (size_t)row * (size_t)to.height);
    CN_TRY(cn_float_input(step, 0, &self->input, &input));
    CN_TRY(cn_float_result_begin(step, to, &self->result));
    cn_launch_separable_down(device, runs, input, row, from.height, self->down.firsts,
                             self->down.weights, self->down.taps, self->down.stride, self->halfway);
    if (self->across.taps)
        cn_launch_separable_resample(device, (cn_grid){.x = to.width, .y = to.height},
                                     self->halfway, from.width, from.channels, self->across.firsts,
                                     self->across.weights, self->across.taps, to.width,
                                     self->result.floats);
    else
        cn_launch_separable_across(device, runs, self->halfway, row, from.channels,
                                   self->down.weights, self->down.taps, self->result.floats);
    cn_float_result_end(step, &self->result);

    /* Pixels that are no longer square have no one size. */
    const double across = (double)from.width / to.width, down = (double)from.height / to.height;
    self->result.image->metadata.pixel_um *= fabs(across / down - 1) < 1e-3 ? across : NAN;
    return CORNU_OK;
}

const cornu_descriptor cn_filter_blur = {
    .name = "filter.blur",
    .summary = "Blur with a Gaussian",
    .help = "The Gaussian reaches 4 sigma, and the border is repeated. Each channel is blurred by "
            "itself.",
    .example = "cornu filter blur cells.tif --sigma 1.5 -o smooth.tif",
    .reach = CN_REACH_FRAME,
    .inputs = (const cornu_field[]){CN_FILTER_INPUT, {0}},
    .outputs = (const cornu_field[]){CN_FILTER_OUTPUT("image"), {0}},
    .parameters = (const cornu_field[]){{.name = "sigma",
                                         .type = CN_REAL,
                                         .default_value = "2",
                                         .minimum = "0",
                                         .maximum = "1000",
                                         .help = "The standard deviation, in pixels"},
                                        CN_FILTER_TYPE,
                                        {0}},
    .state_size = sizeof(separable),
    .prepare = prepare_blur,
    .process = process,
};

// clang-format off
static const cornu_field resize_parameters[] = {
    {.name = "size", .type = CN_SIZE, .minimum = "1", .help = "Of the result"},
    {.name = "scale", .type = CN_REAL, .minimum = "0.0001", .maximum = "1000",
     .help = "The factor on width and height, in place of a size"},
    {.name = "method", .type = CN_CHOICE, .choices = "linear|nearest", .default_value = "linear",
     .help = "linear interpolates, and averages when it shrinks; nearest copies pixels"},
    CN_FILTER_TYPE,
    {0}};
// clang-format on

const cornu_descriptor cn_filter_resize = {
    .name = "filter.resize",
    .summary = "Change the number of pixels",
    .help =
        "The outer edges of the image stay where they are. A pixel size that the file records is "
        "scaled too, or dropped if pixels are no longer square.",
    .example = "cornu filter resize run.tif --scale 0.5 -o half.tif",
    .reach = CN_REACH_FRAME,
    .inputs = (const cornu_field[]){CN_FILTER_INPUT, {0}},
    .outputs = (const cornu_field[]){CN_FILTER_OUTPUT("size"), {0}},
    .parameters = resize_parameters,
    .state_size = sizeof(separable),
    .check = check_resize,
    .prepare = prepare_resize,
    .process = process,
};
