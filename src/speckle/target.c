#include "speckle/target.h"

#include "core/arithmetic.h"
#include "speckle/method.h"
#include "speckle/survey.cl.h"

#include <math.h>
#include <stdlib.h>

/* From this lag on, pixels count as independent. */
enum { FAR_LAG = 3 * CN_LAGS / 4, LEAST_SIDE = 2 * CN_LAGS };

/* The beam is smoothed over this share of the frame, and over many speckles. */
#define BEAM_SHARE (1.0 / 24)
#define LEAST_BEAM_SIGMA 14

/* Of the beam's peak. Dimmer parts of the frame are left out. */
#define LEAST_LIT 0.2

/* Two frames that correlate less show other speckle, and nothing of the noise. */
#define SAME_SPECKLE 0.5

/* Where more of the frames show the speckle of the one before, the rest are moves of the target. */
#define LEAST_HELD 0.25

/* The correlation of neighbours from which speckle can be told from noise, which has none. */
#define GRAINY 0.3

static size_t pixel_count(const cn_target *self)
{
    return (size_t)self->intake.format.width * (size_t)self->intake.format.height;
}

static size_t sums_bytes(const cn_target *self)
{
    return (size_t)CN_SURVEY_ROWS * (size_t)self->intake.format.width * sizeof(float);
}

static size_t cell_count(const cn_target *self)
{
    return (size_t)self->smooth.columns * (size_t)self->smooth.rows;
}

cornu_status cn_target_start(cn_target *self, cn_step *step)
{
    CN_TRY(cn_speckle_intake_start(&self->intake, step, true));
    const int width = self->intake.format.width, height = self->intake.format.height;
    if (width < LEAST_SIDE || height < LEAST_SIDE)
        return cn_fail(step->error, CORNU_ERROR_DATA, "the frame is %dx%d; this needs %dx%d", width,
                       height, LEAST_SIDE, LEAST_SIDE);
    self->intake.has_warned = true; /* the findings tell of clipping */
    self->dark_metadata = cn_unknown_metadata();
    const size_t bytes = pixel_count(self) * sizeof(float);
    self->smooth = cn_smooth_create(&step->arena, width, height,
                                    fmax(BEAM_SHARE * CN_MAX(width, height), LEAST_BEAM_SIGMA));
    cn_buffer **const images[] = {&self->dark, &self->light, &self->even, &self->copy};
    for (size_t i = 0; i < CN_COUNT(images); i++)
        *images[i] = cn_arena_buffer(&step->arena, bytes);
    self->sums = cn_arena_buffer(&step->arena, sums_bytes(self));
    cn_buffer_fill(step->device, self->dark, 0, bytes);
    cn_buffer_fill(step->device, self->sums, 0, sums_bytes(self));
    self->host_sums = malloc(sums_bytes(self));
    self->cells = calloc(cell_count(self), 2 * sizeof(float));
    self->frames[0] = malloc(bytes);
    self->frames[1] = malloc(bytes);
    self->host_even = malloc(bytes);
    self->totals = calloc(((size_t)width + 1) * ((size_t)height + 1), 3 * sizeof(double));
    return self->host_sums && self->cells && self->frames[0] && self->frames[1] &&
                   self->host_even && self->totals
               ? CORNU_OK
               : cn_out_of_memory(step->error);
}

void cn_target_release(cn_target *self)
{
    free(self->host_sums);
    free(self->cells);
    free(self->frames[0]);
    free(self->frames[1]);
    free(self->host_even);
    free(self->totals);
}

static cornu_status take_dark(cn_target *self, cn_step *step)
{
    const size_t count = pixel_count(self);
    float *dark = self->host_even;
    CN_TRY(cn_load_dark(step, &self->intake, self->dark));
    CN_TRY(cn_buffer_read(step->device, self->dark, 0, dark, count * sizeof *dark, step->error));
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        sum += dark[i];
        squares += (double)dark[i] * dark[i];
    }
    self->dark_metadata = cn_step_metadata(step, CN_DARK_PORT);
    self->dark_level = sum / (double)count;
    self->dark_spread = squares / (double)count - self->dark_level * self->dark_level;
    return CORNU_OK;
}

/* Leaves the light in frames[0], and that over the beam in `even` and `host_even`. */
static cornu_status divide_by_beam(cn_target *self, cn_step *step)
{
    cn_device *device = step->device;
    const cn_smooth *smooth = &self->smooth;
    const cn_grid grid = {smooth->width, smooth->height};
    const size_t bytes = pixel_count(self) * sizeof(float);
    const double offset = self->dark_metadata.median_offset;
    cn_launch_survey_light(device, grid, cn_speckle_intake_floats(&self->intake, 0), self->dark,
                           isnan(offset) ? 0 : (float)offset, grid.x, self->light);
    cn_smooth_run(smooth, self->light);
    CN_TRY(cn_buffer_read(device, smooth->cells, 0, self->cells,
                          2 * cell_count(self) * sizeof(float), step->error));
    float peak = 0;
    for (size_t i = 0; i < cell_count(self); i++)
        peak = fmaxf(peak, self->cells[2 * i]);
    for (size_t i = 0; i < cell_count(self); i++) {
        const double beam = self->cells[2 * i], pixels = self->cells[2 * i + 1];
        if (!(beam > LEAST_LIT * peak))
            continue;
        self->lit += pixels;
        self->inverse_beam += pixels / beam;
        self->inverse_square_beam += pixels / (beam * beam);
    }
    cn_launch_survey_even(device, grid, self->light, smooth->cells, smooth->columns, smooth->rows,
                          (float)(LEAST_LIT * peak), grid.x, grid.y, self->even);
    float *const spare = self->frames[1];
    self->frames[1] = self->frames[0];
    self->frames[0] = spare;
    CN_TRY(cn_buffer_read(device, self->light, 0, self->frames[0], bytes, step->error));
    return cn_buffer_read(device, self->even, 0, self->host_even, bytes, step->error);
}

/* Gives the sums of this frame alone. */
static cornu_status pair_pixels(cn_target *self, cn_step *step, cn_pair_sums *pairs)
{
    cn_device *device = step->device;
    const int width = self->smooth.width, height = self->smooth.height;
    if (self->count > 0)
        cn_launch_survey_pairs(device, CN_STRETCH_GRID(device, width - CN_LAGS, 1), self->even,
                               self->copy, CN_PAIR_IN_TIME, 0, width, height, self->sums);
    cn_buffer_copy(device, self->copy, 0, self->even, 0, pixel_count(self) * sizeof(float));
    const cn_grid grid = CN_STRETCH_GRID(device, width - CN_LAGS, CN_LAGS);
    cn_launch_survey_pairs(device, grid, self->even, self->copy, CN_PAIRS_ACROSS, 1, width, height,
                           self->sums);
    cn_launch_survey_pairs(device, grid, self->even, self->copy, CN_PAIRS_DOWN, width, width,
                           height, self->sums);
    CN_TRY(cn_buffer_read(device, self->sums, 0, self->host_sums, sums_bytes(self), step->error));
    for (int i = 0; i < CN_PAIRINGS; i++) {
        const float *row = self->host_sums + (size_t)2 * i * width;
        pairs[i] = (cn_pair_sums){0};
        for (int x = 0; x < width; x++) {
            pairs[i].differences += row[x];
            pairs[i].products += row[width + x];
        }
        self->pairs[i].differences += pairs[i].differences;
        self->pairs[i].products += pairs[i].products;
    }
    return CORNU_OK;
}

/* With the noise still in it. */
static double far_contrast_squared(const cn_pair_sums *pairs)
{
    cn_pair_sums far = {0};
    for (int i = 0; i < CN_PAIR_IN_TIME; i++)
        if (i % CN_LAGS + 1 >= FAR_LAG) {
            far.differences += pairs[i].differences;
            far.products += pairs[i].products;
        }
    return far.differences / (2 * far.products);
}

/* Over the squared mean. `square` is the far K^2, with its noise. */
static double covariance(cn_pair_sums pairs, double square)
{
    const double ratio = pairs.differences / (2 * pairs.products);
    return (square - ratio) / (1 + ratio);
}

/* The earlier frame is scaled to this one's light, as a laser flickers. Pixels that were repaired
 * have no noise. */
static void add_noise(cn_target *self, double highest)
{
    const float *now = self->frames[0], *before = self->frames[1];
    double lights[2] = {0};
    for (size_t i = 0; i < pixel_count(self); i++)
        if (!isnan(self->host_even[i] + before[i])) {
            lights[0] += now[i];
            lights[1] += before[i];
        }
    const double scale = lights[0] / lights[1];
    cn_noise_sums *sums = &self->noise;
    double last = 0;
    for (size_t i = 0; i < pixel_count(self); i++) {
        const double light = (now[i] + before[i]) / 2, difference = now[i] - scale * before[i];
        const bool counts = !isnan(self->host_even[i] + difference) && light < highest;
        if (counts) {
            sums->count++;
            sums->light += light;
            sums->light_squares += light * light;
            sums->halves += difference * difference / 2 / scale;
            sums->weighted_halves += light * difference * difference / 2 / scale;
            sums->neighbours += difference * last / 2;
        }
        last = counts ? difference : 0;
    }
}

/* From tables of the values, their squares and the missing ones, summed from the top left. */
static void add_windows(cn_target *self)
{
    enum { VALUES, SQUARES, MISSING, TABLES };
    const int width = self->smooth.width, height = self->smooth.height;
    const size_t pitch = TABLES * ((size_t)width + 1);
    for (int y = 0; y < height; y++) {
        double row[TABLES] = {0}, *total = self->totals + (y + 1) * pitch + TABLES;
        for (int x = 0; x < width; x++, total += TABLES) {
            const double value = self->host_even[(size_t)y * width + x];
            row[VALUES] += isnan(value) ? 0 : value;
            row[SQUARES] += isnan(value) ? 0 : value * value;
            row[MISSING] += isnan(value) ? 1 : 0;
            for (int i = 0; i < TABLES; i++)
                total[i] = row[i] + (total - pitch)[i];
        }
    }
    for (int index = 0; index < CN_CALIBRATED_WINDOWS; index++) {
        const int side = 2 * index + 3, stride = 1 + side / 4;
        const double count = side * side;
        for (int y = 0; y + side <= height; y += stride)
            for (int x = 0; x + side <= width; x += stride) {
                const double *top = self->totals + y * pitch + (size_t)TABLES * x;
                const double *bottom = top + side * pitch;
                double means[TABLES];
                for (int i = 0; i < TABLES; i++)
                    means[i] =
                        (bottom[TABLES * side + i] - bottom[i] - top[TABLES * side + i] + top[i]) /
                        count;
                const double square = means[VALUES] * means[VALUES];
                self->variances[index] += means[MISSING] > 0 ? 0 : means[SQUARES] - square;
                self->squares[index] += means[MISSING] > 0 ? 0 : square;
            }
    }
}

static double mean_of_numbers(const float *values, size_t count)
{
    double sum = 0, numbers = 0;
    for (size_t i = 0; i < count; i++) {
        sum += isnan(values[i]) ? 0 : values[i];
        numbers += isnan(values[i]) ? 0 : 1;
    }
    return sum / numbers;
}

cornu_status cn_target_add(cn_target *self, cn_step *step)
{
    bool is_rejected = false;
    if (cn_step_input_is_new(step, CN_DARK_PORT))
        CN_TRY(take_dark(self, step));
    CN_TRY(cn_speckle_intake_take(&self->intake, step, 0, 1, &is_rejected));
    if (is_rejected)
        return CORNU_OK;
    const cn_blemishes blemishes = cn_screen_blemishes(&self->intake.screen, 0);
    cn_pair_sums pairs[CN_PAIRINGS];
    CN_TRY(divide_by_beam(self, step));
    CN_TRY(pair_pixels(self, step, pairs));
    const double square = far_contrast_squared(pairs);
    if (self->count > 0 && covariance(pairs[CN_PAIR_IN_TIME], square) > SAME_SPECKLE * square) {
        self->held.differences += pairs[CN_PAIR_IN_TIME].differences;
        self->held.products += pairs[CN_PAIR_IN_TIME].products;
        self->held_frames++;
        self->held_squares += square;
        add_noise(self, blemishes.clipped_share > 0 ? 0.9 * (blemishes.peak - self->dark_level)
                                                    : INFINITY);
    }
    add_windows(self);
    self->count++;
    self->light_sum += mean_of_numbers(self->frames[0], pixel_count(self));
    self->peak = fmax(self->peak, blemishes.peak);
    self->clipped_share += blemishes.clipped_share;
    return CORNU_OK;
}

/* The full width at half height, with a Gaussian between the two lags round it. Below one pixel
 * the lags tell nothing. */
static double speckle_width(const cn_pair_sums *pairs, double square, double beta)
{
    double before = 1;
    for (int lag = 1; lag < FAR_LAG; lag++) {
        const double now = fmax(covariance(pairs[lag - 1], square) / beta, 1.0 / 16);
        if (now < 0.5)
            return 2 * sqrt((lag - 1) * (lag - 1) +
                            (2 * lag - 1) * log(2 * before) / log(before / now));
        before = now;
    }
    return 2 * FAR_LAG;
}

/* A pixel's variance is gain x light + dark variance. Dark frames give the second far better than
 * a fit does. Speckle that creeps between frames adds to the variance too, but unlike noise it
 * makes neighbours differ alike. */
static void find_camera(const cn_target *self, const cn_step *step, cn_target_findings *findings)
{
    cn_speckle_calibration *camera = &findings->calibration;
    const cn_frame_metadata *dark = &self->dark_metadata;
    const cn_noise_sums *sums = &self->noise;
    const cn_value *given = cn_step_value(step, "gain");
    const double light = sums->light / sums->count, variance = sums->halves / sums->count;
    const double slope = (sums->weighted_halves / sums->count - light * variance) /
                         (sums->light_squares / sums->count - light * light);
    const double square = far_contrast_squared(self->pairs);
    const double grain = covariance(self->pairs[CN_PAIRS_ACROSS], square) / square;
    const double creep = sums->neighbours / sums->count / grain;
    const bool creeps = grain > GRAINY && creep * grain > 4 * variance / sqrt(sums->count);
    camera->dark_level = self->dark_level + (isnan(dark->median_offset) ? 0 : dark->median_offset);
    camera->dark_variance =
        isnan(dark->frame_variance) ? fmax(variance - slope * light, 0) : dark->frame_variance;
    camera->dark_pattern_variance = fmax(self->dark_spread - dark->median_variance, 0);
    camera->gain = given->known
                       ? given->number
                       : fmax((variance - (creeps ? creep : 0) - camera->dark_variance) / light, 0);
    findings->knows_gain = given->known || sums->count > 0;
}

/* The pixels that are like a pixel. The rings of a round pupil add a fifth to what its axes show.
 */
static double speckle_area(const cn_target *self, double square, double beta)
{
    double area = 1.2;
    for (int axis = CN_PAIRS_ACROSS; axis <= CN_PAIRS_DOWN; axis += CN_LAGS) {
        double length = 1;
        for (int i = 0; i < FAR_LAG && covariance(self->pairs[axis + i], square) > 0.02 * beta; i++)
            length += 2 * covariance(self->pairs[axis + i], square) / beta;
        area *= length;
    }
    return area;
}

/* The smooth beam holds a little of the speckle, so dividing by it lowers 1 + K^2 by this share. It
 * follows, to second order, from the Gaussian's weight at a pixel and at its far partner. */
static double loss_to_beam(const cn_target *self, double square, double beta)
{
    const double sigma = self->smooth.sigma, lag = (FAR_LAG + CN_LAGS) / 2.0;
    const double far = exp(-lag * lag / (2 * sigma * sigma));
    return beta * speckle_area(self, square, beta) / (2 * CN_PI * sigma * sigma) *
           (1.5 - 2 * far + sqrt(far) / 2);
}

cornu_status cn_target_conclude(const cn_target *self, cn_step *step, cn_target_findings *findings)
{
    const double square = far_contrast_squared(self->pairs), mean = self->light_sum / self->count;
    if (!(square > 0 && mean > 0 && isfinite(square)))
        return cn_fail(step->error, CORNU_ERROR_DATA, "the frames show no speckle: they are %s",
                       self->count == 0  ? "overexposed"
                       : !isfinite(mean) ? "not numbers"
                       : mean > 0        ? "flat"
                                         : "black");
    *findings = (cn_target_findings){
        .mean = mean, .peak = self->peak, .clipped_share = self->clipped_share / self->count};
    cn_speckle_calibration *calibration = &findings->calibration;
    find_camera(self, step, findings);
    const double dark_noise =
        calibration->dark_variance + fmax(self->dark_metadata.median_variance, 0);
    const double noise =
        (calibration->gain * self->inverse_beam + dark_noise * self->inverse_square_beam) /
        self->lit;
    const double beta = square - noise;
    if (!(beta > 1e-4))
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "the frames show no speckle: their contrast is the camera's noise");
    calibration->width_px = speckle_width(self->pairs + CN_PAIRS_ACROSS, square, beta);
    calibration->height_px = speckle_width(self->pairs + CN_PAIRS_DOWN, square, beta);
    const double held_square = self->held_squares / self->held_frames;
    findings->likeness = self->held_frames > LEAST_HELD * self->count
                             ? covariance(self->held, held_square) / (held_square - noise)
                             : covariance(self->pairs[CN_PAIR_IN_TIME], square) / beta;
    calibration->beta = beta + (1 + beta) * loss_to_beam(self, square, beta);
    for (int i = 0; i < CN_CALIBRATED_WINDOWS; i++) {
        /* A window's variance and squared mean add up to the mean square, 1 + beta + noise. */
        const double share = self->variances[i] / (self->variances[i] + self->squares[i]);
        const double seen = share * (1 + calibration->beta + noise) -
                            noise * (1 - 1.0 / ((2 * i + 3) * (2 * i + 3)));
        calibration->seen[i] = seen > 0 ? fmin(seen / calibration->beta, 1) : 1;
    }
    return CORNU_OK;
}
