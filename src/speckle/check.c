/* speckle.check: judges a set-up from frames of a still target.
 *
 * Two pixels a and b give <(a - b)^2> / 2<ab>. Far apart that is K^2, and nearer it falls with
 * their correlation. Unlike the contrast in a window, it needs no correction for the size of the
 * speckles, and uneven light hardly touches it. */
#include "image/convert.h"
#include "speckle/meter.h"
#include "speckle/survey.cl.h"

#include <math.h>
#include <stdlib.h>

/* From this lag on, pixels count as independent. */
enum { FAR_LAG = 3 * CN_LAGS / 4, LEAST_SIDE = 2 * CN_LAGS };

#define STEADY_CORRELATION 0.9

typedef struct pair_sums {
    double differences, products;
} pair_sums;

typedef struct checker {
    cn_pattern pattern;
    cn_image_format format; /* of the pixels that are judged, in the type that they came in */
    cn_buffer *frame, *copy, *dark, *sums;
    float *host_sums;
    double bit_depth, frames, light, peak, peak_count;
    pair_sums pairs[CN_PAIRINGS];
} checker;

static size_t sums_bytes(const checker *self)
{
    return (size_t)CN_SURVEY_ROWS * (size_t)self->format.width * sizeof(float);
}

static cornu_status prepare(cn_step *step, void *state)
{
    checker *self = state;
    CN_TRY(cn_pattern_find(&self->pattern, step, true));
    self->format = self->pattern.used;
    self->format.dtype = self->pattern.given.dtype;
    const cn_image_format format = self->format;
    if (format.width < LEAST_SIDE || format.height < LEAST_SIDE)
        return cn_fail(step->error, CORNU_ERROR_DATA, "the frame is %dx%d; a check needs %dx%d",
                       format.width, format.height, LEAST_SIDE, LEAST_SIDE);
    const size_t bytes = (size_t)format.width * (size_t)format.height * sizeof(float);
    self->bit_depth = step->metadata.bit_depth;
    self->frame = cn_arena_buffer(&step->arena, bytes);
    self->copy = cn_arena_buffer(&step->arena, bytes);
    self->dark = cn_arena_buffer(&step->arena, bytes);
    self->sums = cn_arena_buffer(&step->arena, sums_bytes(self));
    cn_buffer_fill(step->device, self->dark, 0, bytes);
    cn_buffer_fill(step->device, self->sums, 0, sums_bytes(self));
    self->host_sums = malloc(sums_bytes(self));
    return self->host_sums ? CORNU_OK : cn_out_of_memory(step->error);
}

static double row_sum(const checker *self, int row)
{
    double sum = 0;
    for (int x = 0; x < self->format.width; x++)
        sum += self->host_sums[row * self->format.width + x];
    return sum;
}

static void add_frame_sums(checker *self)
{
    const int width = self->format.width;
    self->frames++;
    self->light += row_sum(self, CN_LIGHT_ROW);
    for (int x = 0; x < width; x++) {
        const double peak = self->host_sums[CN_PEAK_ROW * width + x];
        if (peak > self->peak)
            self->peak_count = 0;
        self->peak = fmax(peak, self->peak);
        if (peak == self->peak)
            self->peak_count += self->host_sums[CN_PEAK_COUNT_ROW * width + x];
    }
    for (int i = 0; i < CN_PAIRINGS; i++) {
        self->pairs[i].differences += row_sum(self, CN_FIRST_PAIR_ROW + 2 * i);
        self->pairs[i].products += row_sum(self, CN_FIRST_PAIR_ROW + 2 * i + 1);
    }
}

static cornu_status process(cn_step *step, void *state)
{
    checker *self = state;
    cn_device *device = step->device;
    const int width = self->format.width, height = self->format.height;
    if (cn_step_input_is_new(step, CN_DARK_PORT))
        CN_TRY(cn_load_dark(step, &self->pattern, self->dark));
    const cn_buffer *pixels = NULL;
    CN_TRY(cn_step_input(step, CN_FRAMES_PORT, &pixels));
    CN_TRY(cn_pattern_remove(&self->pattern, &pixels, step->error));
    CN_TRY(cn_convert_to_float(device, pixels, self->pattern.used, self->frame, step->error));
    cn_launch_survey_levels(device, (cn_grid){width, .grain = 64}, self->frame, self->dark, width,
                            height, self->sums);
    if (self->frames > 0)
        cn_launch_survey_pairs(device, CN_STRETCH_GRID(device, width - CN_LAGS, 1), self->frame,
                               self->copy, CN_PAIR_IN_TIME, 0, width, height, self->sums);
    cn_buffer_copy(device, self->copy, 0, self->frame, 0, self->frame->bytes);
    const cn_grid grid = CN_STRETCH_GRID(device, width - CN_LAGS, CN_LAGS);
    cn_launch_survey_pairs(device, grid, self->frame, self->copy, CN_PAIRS_ACROSS, 1, width, height,
                           self->sums);
    cn_launch_survey_pairs(device, grid, self->frame, self->copy, CN_PAIRS_DOWN, width, width,
                           height, self->sums);
    CN_TRY(cn_buffer_read(device, self->sums, 0, self->host_sums, sums_bytes(self), step->error));
    add_frame_sums(self);
    return CORNU_OK;
}

static double far_contrast_squared(const checker *self)
{
    pair_sums far = {0};
    for (int i = 0; i < CN_PAIR_IN_TIME; i++)
        if (i % CN_LAGS + 1 >= FAR_LAG) {
            far.differences += self->pairs[i].differences;
            far.products += self->pairs[i].products;
        }
    return far.differences / (2 * far.products);
}

static double correlation(pair_sums pairs, double square)
{
    const double ratio = pairs.differences / (2 * pairs.products);
    return (square - ratio) / (square * (1 + ratio));
}

/* The full width at half height, with a Gaussian between the two lags round it. Below one pixel
 * the lags tell nothing. */
static double speckle_width(const pair_sums *pairs, double square)
{
    double before = 1;
    for (int lag = 1; lag < FAR_LAG; lag++) {
        const double now = fmax(correlation(pairs[lag - 1], square), 1.0 / 16);
        if (now < 0.5)
            return 2 * sqrt((lag - 1) * (lag - 1) +
                            (2 * lag - 1) * log(2 * before) / log(before / now));
        before = now;
    }
    return 2 * FAR_LAG;
}

/* Of the matrix of correlations between the places along one side of a window: the sums of its
 * elements, of their squares, and of the squares of its rows' sums. */
typedef struct side_sums {
    double elements, squares, rows;
} side_sums;

static side_sums sum_side(const pair_sums *pairs, double square, int window)
{
    side_sums sums = {0};
    for (int place = 0; place < window; place++) {
        double row = 0;
        for (int other = 0; other < window; other++) {
            const int lag = abs(other - place);
            const double element = lag == 0        ? 1
                                   : lag < FAR_LAG ? correlation(pairs[lag - 1], square)
                                                   : 0;
            row += element;
            sums.squares += element * element;
        }
        sums.elements += row;
        sums.rows += row * row;
    }
    return sums;
}

/* The square of a window's mean K, for pixels that are Gaussian, as blurred speckle nearly is. A
 * window misses the variance that its pixels have in common, and the root of a variance with few
 * degrees of freedom (Satterthwaite's) is low on average. The correlation is taken as a product of
 * the two directions. */
static double window_beta(const checker *self, double beta, int window)
{
    const side_sums x = sum_side(self->pairs + CN_PAIRS_ACROSS, beta, window);
    const side_sums y = sum_side(self->pairs + CN_PAIRS_DOWN, beta, window);
    const double count = (double)window * window, common = x.elements * y.elements / count;
    const double seen = count - common;
    const double freedom =
        seen * seen / (x.squares * y.squares - 2 * x.rows * y.rows / count + common * common);
    return beta * seen / (count - 1) * exp(-1 / (2 * freedom));
}

/* Where the file does not say, the least usual depth that holds the brightest pixel. */
static double full_scale(const cn_step *step, const checker *self)
{
    if (cn_step_value(step, "saturation")->known)
        return cn_step_value(step, "saturation")->number;
    if (self->format.dtype >= CORNU_FLOAT32)
        return NAN;
    if (self->bit_depth < 8.0 * (double)cn_dtype_size(self->format.dtype) &&
        self->peak < exp2(self->bit_depth))
        return exp2(self->bit_depth) - 1;
    int bits = 8;
    while (self->peak >= exp2(bits))
        bits += 2;
    return exp2(bits) - 1;
}

static const char *size_advice(double size)
{
    return size < 2   ? "Under 2 pixels lowers the contrast: close the aperture or magnify more"
           : size > 4 ? "A window holds few such speckles: open the aperture or use a larger window"
                      : "Good";
}

static const char *saturation_advice(double share)
{
    return isnan(share)   ? "Unknown for floats: give the saturation level"
           : share > 1e-3 ? "Clipping lowers the contrast: use less light or a shorter exposure"
                          : "Good";
}

static const char *level_advice(double share)
{
    return isnan(share)   ? ""
           : share < 0.05 ? "Dim: use more light or correct for noise with gain and dark-variance"
           : share > 0.5  ? "Bright speckles have little room: use less light"
                          : "Good";
}

static const char *beta_advice(double beta, double likeness)
{
    if (likeness < STEADY_CORRELATION)
        return "Do not use it until the frames are steady";
    return beta < 0.1
               ? "Low: check that the target is still and the laser coherent; add a polariser"
           : beta > 1.1 ? "Above what speckle gives: use a plain target and check the dark frame"
                        : "Good";
}

static const char *stillness_advice(double likeness)
{
    return isnan(likeness) ? "Needs two frames"
           : likeness < STEADY_CORRELATION
               ? "The target or the laser is not steady: beta comes out too low"
               : "Good";
}

static cornu_status flush(cn_step *step, void *state)
{
    const checker *self = state;
    const double pixels = self->frames * self->format.width * self->format.height;
    const double beta = far_contrast_squared(self), mean = self->light / pixels;
    if (!(beta > 0 && mean > 0 && isfinite(beta)))
        return cn_fail(step->error, CORNU_ERROR_DATA, "the frames show no speckle: they are %s",
                       !isfinite(mean) ? "not all numbers"
                       : mean > 0      ? "flat"
                                       : "black");
    const double full = full_scale(step, self);
    /* Cameras that fill the high bits stop a little short of the top. */
    const double clipped = isnan(full)                  ? NAN
                           : self->peak >= 0.999 * full ? self->peak_count / pixels
                                                        : 0;
    const double across = speckle_width(self->pairs + CN_PAIRS_ACROSS, beta);
    const double down = speckle_width(self->pairs + CN_PAIRS_DOWN, beta);
    const double likeness = correlation(self->pairs[CN_PAIR_IN_TIME], beta);
    const int window = (int)cn_step_value(step, "window")->number;
    const struct {
        const char *measure;
        double value;
        const char *advice;
    } rows[] = {{"speckle_width_px", across, size_advice(across)},
                {"speckle_height_px", down, size_advice(down)},
                {"full_scale", full, ""},
                {"mean_intensity", mean, level_advice(mean / full)},
                {"saturated_share", clipped, saturation_advice(clipped)},
                {"frame_correlation", likeness, stillness_advice(likeness)},
                {"beta", beta, beta_advice(beta, likeness)},
                {"window_beta", window_beta(self, beta, window),
                 likeness < STEADY_CORRELATION ? "" : "Give this as beta with the same window"}};

    static const cn_column_spec columns[] = {{"measure", CORNU_COLUMN_TEXT},
                                             {"value", CORNU_COLUMN_REAL},
                                             {"advice", CORNU_COLUMN_TEXT}};
    cornu_table *table = NULL;
    CN_TRY(cn_step_output_table(step, 0, columns, CN_COUNT(columns), &table));
    CN_TRY(cn_table_resize(table, CN_COUNT(rows), step->error));
    for (size_t row = 0; row < CN_COUNT(rows); row++) {
        table->columns[1].reals[row] = (float)rows[row].value;
        CN_TRY(cn_table_set_text(table, 0, row, rows[row].measure, step->error));
        CN_TRY(cn_table_set_text(table, 2, row, rows[row].advice, step->error));
    }
    return CORNU_OK;
}

static void release(void *state)
{
    free(((checker *)state)->host_sums);
}

// clang-format off
const cornu_descriptor cn_speckle_check = {
    .name = "speckle.check",
    .summary = "Measure speckle size, saturation and beta on a still target",
    .help = "Fill the frame with a plain, still target such as white paper or ceramic, and record "
            "a few frames as for the experiment. Each row has a measure, its value and advice.",
    .example = "cornu speckle check paper.tif --dark dark.tif",
    .reach = CN_REACH_STREAM,
    .inputs = (const cornu_field[]){CN_SPECKLE_INPUTS, {0}},
    .outputs = (const cornu_field[]){
        {.name = "findings", .type = CN_TABLE, .help = "Measures of the set-up, with advice"},
        {0}},
    .parameters = (const cornu_field[]){
        {.name = "window", .type = CN_INTEGER, .default_value = "7", .minimum = "3",
         .maximum = "1001", .help = "Side of the window that flow will use, for window_beta"},
        {.name = "saturation", .type = CN_REAL, .default_value = "auto", .minimum = "0",
         .maximum = "1e30", .help = "The value at which the camera clips; auto goes by the bit "
         "depth, or else the brightest pixel"},
        {0}},
    .state_size = sizeof(checker),
    .prepare = prepare,
    .process = process,
    .flush = flush,
    .release = release,
};
// clang-format on
