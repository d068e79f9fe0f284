#include "holo/fit/solve/residual.h"

#include "core/arithmetic.h"
#include "holo/fit/model/population.h"
#include "holo/fit/optics/pupil.h"
#include "holo/fit/resident_list.h"
#include "holo/fit/solve/residual.cl.h"

#include <math.h>
#include <stdlib.h>

enum { SECTORS = 32, BEAM_REACH = 5, NOISE_REACH = 2 };

/* Less than 16-bit rounding gives; it keeps the weights of a blank frame finite. */
static const double LEAST_POWER = 1e-10;

/* What a few particles leave is mostly their own misfit. Weighting that down as if it were noise
 * would let them drift away from their strongest fringes, so the weights then span little. And only
 * the power at the top of the band counts as noise. */
static const double SPARSE_FLOOR = 0.2;

/* Unless they change the frame's variance by less than this share: the rest is then not theirs. */
static const double FAINT_SHARE = 0.05;

/* Fringes of a seventh of the beam over some 50 pixels, and three times the usual deviation. */
static const double BLOT_VARIANCE = 0.02, BLOT_CONTRAST = 9;

static size_t block_count(const cn_fit_limits *limits)
{
    return (size_t)limits->blocks_x * limits->blocks_y;
}

cornu_status cn_residual_create(cn_residual *residual, cn_arena *arena, const cn_layout *layout,
                                const cn_propagator *propagator, cn_error *error)
{
    const cn_fit_limits *limits = &layout->limits;
    const size_t image = (size_t)limits->width * limits->height * sizeof(float);

    const size_t stretched = (size_t)limits->width * limits->blocks_y * sizeof(float);
    const size_t blocks = block_count(limits) * 2 * sizeof(float);
    const size_t power = (size_t)limits->samples * SECTORS * sizeof(float);
    *residual = (cn_residual){
        .difference = cn_arena_buffer(arena, image),
        .whitened = cn_arena_buffer(arena, image),
        .spectrum = cn_arena_buffer(arena, cn_padded_bytes(limits)),
        .samples = cn_arena_upload(arena, &layout->samples, sizeof layout->samples),
        .host_samples = layout->samples,
        .landing = cn_arena_buffer(arena, blocks),
        .device = arena->device,
        .layout = layout,
        .propagator = propagator,
        .ceiling = cn_arena_buffer(arena, sizeof(uint32_t)),
        .intensity = cn_arena_buffer(arena, image),
        .field = cn_arena_buffer(arena, 2 * image),
        .columns = cn_arena_buffer(arena, 2 * stretched),
        .sums = cn_arena_buffer(arena, blocks),
        .light = cn_arena_buffer(arena, blocks),
        .beam = cn_arena_buffer(arena, stretched),
        .place_weights = cn_arena_buffer(arena, stretched),
        .power = cn_arena_buffer(arena, power),

        .host = malloc(CN_MAX(2 * blocks, power)),
        .keys = malloc(2 * block_count(limits) * sizeof(cn_sort_key)),
    };
    CN_TRY(cn_device_status(arena->device, error));
    return residual->host && residual->keys ? CORNU_OK : cn_out_of_memory(error);
}

void cn_residual_destroy(cn_residual *residual)
{
    free(residual->host);
    free(residual->keys);
}

static cn_grid pixel_grid(const cn_fit_limits *limits)
{
    return (cn_grid){.x = limits->width, .y = limits->height};
}

static cn_grid column_grid(const cn_fit_limits *limits)
{
    return (cn_grid){.x = limits->width, .y = limits->blocks_y};
}

void cn_residual_load(cn_residual *residual, const cn_buffer *contrast, const cn_buffer *raw)
{
    const cn_layout *layout = residual->layout;
    const int width = layout->setup.width, height = layout->setup.height;
    residual->fingerprint = 0;
    cn_buffer_fill(residual->device, residual->ceiling, 0, sizeof(uint32_t));
    cn_buffer_fill(residual->device, residual->beam, 0, residual->beam->bytes);
    cn_launch_fit_find_ceiling(residual->device,
                               (cn_grid){.x = width, .y = CN_DIVIDE_UP(height, 32)}, raw,
                               residual->ceiling, width, height);
    cn_launch_fit_bin_frame(residual->device, pixel_grid(&layout->limits), contrast, raw,
                            residual->ceiling, residual->intensity, width, layout->limits.width,
                            layout->binning);
}

static void send_samples(const cn_residual *residual)
{
    cn_buffer_write(residual->device, residual->samples, 0, &residual->host_samples,
                    sizeof residual->host_samples);
}

void cn_residual_set_pupil(cn_residual *residual, const cn_pupil *pupil)
{
    residual->pupil = *pupil;
    cn_pupil_sample(pupil, residual->layout, &residual->host_samples);
    send_samples(residual);
}

static void smooth_columns(cn_residual *residual, int reach, cn_buffer *smooth)
{
    const cn_fit_limits limits = residual->layout->limits;
    const cn_grid blocks = {.x = limits.blocks_x, .y = limits.blocks_y, .grain = 256};
    cn_launch_fit_sum_blocks(residual->device, blocks, residual->columns, residual->sums, limits);
    cn_launch_fit_smooth_blocks(residual->device, blocks, residual->sums, smooth, limits, reach);
}

void cn_residual_subtract(cn_residual *residual, int particles)
{
    const bool has_model = particles > 0;
    cn_device *device = residual->device;
    const cn_fit_limits limits = residual->layout->limits;
    const float noise = has_model ? (float)sqrt(residual->white_variance) : 0;
    residual->has_model = has_model;
    residual->is_sparse = has_model && particles < CN_FEWEST_MEMBERS;
    if (has_model) {
        cn_pupil_forward(&residual->pupil, device, &limits, residual->spectrum);
        cn_propagator_back(residual->propagator, cn_frame_slots(&limits), residual->spectrum);
        cn_launch_fit_take_field(device, pixel_grid(&limits), residual->propagator->planes,
                                 residual->field, limits.width, limits.padded_width);
    } else {
        cn_launch_fit_clear_field(device, (cn_grid){.x = limits.width * limits.height},
                                  residual->field);
    }
    cn_launch_fit_sum_light(device, column_grid(&limits), residual->intensity, residual->field,
                            residual->beam, residual->columns, limits, noise);
    smooth_columns(residual, BEAM_REACH, residual->light);
    cn_launch_fit_stretch_blocks(device, column_grid(&limits), residual->light, residual->beam,
                                 limits);
    cn_launch_fit_subtract(device, pixel_grid(&limits), residual->intensity, residual->field,
                           residual->beam, residual->difference, limits, noise);
}

void cn_residual_subtract_edge_wave(cn_residual *residual, const cn_buffer *particles, int index,
                                    float radius)
{
    const int half = (int)(1.2f * radius) + 4;
    cn_launch_fit_subtract_edge_wave(residual->device, (cn_grid){2 * half + 1, 2 * half + 1},
                                     particles, residual->difference, residual->layout->limits,
                                     index, half);
}

/* Weights each place by 1 over its deviation. Quiet places gain little, or the gaps between the
 * particles of a clean hologram would outweigh the particles. */
static cornu_status learn_place_weights(cn_residual *residual, cn_error *error)
{
    cn_device *device = residual->device;
    const cn_fit_limits limits = residual->layout->limits;
    const size_t count = block_count(&limits), bytes = 2 * count * sizeof(float);
    float(*noise)[2] = (float(*)[2])residual->host;
    float(*light)[2] = noise + count;
    cn_launch_fit_sum_squares(device, column_grid(&limits), residual->difference, residual->columns,
                              limits);
    smooth_columns(residual, NOISE_REACH, residual->landing);
    CN_TRY(cn_buffer_read(device, residual->landing, 0, noise, bytes, error));
    if (residual->has_model)
        CN_TRY(cn_buffer_read(device, residual->light, 0, light, bytes, error));

    double sum = 0, lit = 0;
    for (size_t i = 0; i < count; i++) {
        residual->keys[i] = (cn_sort_key){cn_float_key(noise[i][0]), (int)i};
        sum += noise[i][0];
        lit += residual->has_model ? light[i][1] : 1;
    }
    residual->variance = sum / (double)count;
    if (!residual->has_model)
        residual->frame_variance = residual->variance + LEAST_POWER;
    residual->recorded_light = lit / (double)count;
    const cn_sort_key *order = cn_sort_keys(residual->keys, (int)count);
    const int middle = order[count / 2].index, worst = order[count - 1].index;
    residual->typical_variance = noise[middle][0];
    residual->worst.x = worst % limits.blocks_x * limits.block + limits.block / 2;
    residual->worst.y = worst / limits.blocks_x * limits.block + limits.block / 2;
    residual->worst.variance = noise[worst][0];
    const float typical = fmaxf(noise[middle][0], (float)(0.03 * residual->variance + LEAST_POWER));
    for (size_t i = 0; i < count; i++) {
        const float weight = typical / CN_MAX(noise[i][0], 0.7f * typical);
        noise[i][0] = sqrtf(weight);
        noise[i][1] = residual->has_model ? weight * light[i][1] : weight;
    }
    cn_buffer_write(device, residual->landing, 0, noise, bytes);
    cn_launch_fit_stretch_blocks(device, column_grid(&limits), residual->landing,
                                 residual->place_weights, limits);
    return CORNU_OK;
}

/* Weights follow an envelope of the power that never rises and falls no faster than 1 / f^2: a
 * dip or a cliff is more likely an aperture not yet learnt than a gap in the noise. */
static void set_weights(const double *power, int count, bool is_sparse, cn_radial_samples *samples)
{
    double envelope[CN_MAX_SAMPLES], highest = 0;
    for (int k = count - 1; k >= 0; k--)
        envelope[k] = highest = fmax(highest, power[k]);
    highest = 0;
    for (int k = 0; k < count; k++) {
        const double square = (double)samples->frequency[k] * samples->frequency[k];
        highest = fmax(highest, envelope[k] * square);
        const double weight = 1 / fmax(fmax(envelope[k], 0.5 * highest / square),
                                       is_sparse ? SPARSE_FLOOR * envelope[0] : 0);
        samples->weight[k] = (float)weight;
        samples->noise[k] =
            (float)(weight * (is_sparse ? fmin(power[k], 2 * envelope[count - 1]) : power[k]));
    }
}

static double mean_between(const double *values, int first, int end)
{
    double sum = 0;
    for (int i = first; i < end; i++)
        sum += values[i];
    return sum / (end - first);
}

static cornu_status learn_weights(cn_residual *residual, cn_error *error)
{
    cn_device *device = residual->device;
    const cn_fit_limits limits = residual->layout->limits;
    cn_launch_fit_sample_power(device, (cn_grid){.x = SECTORS, .y = limits.samples, .grain = 256},
                               residual->spectrum, residual->power, limits, SECTORS);
    CN_TRY(cn_buffer_read(device, residual->power, 0, residual->host,
                          (size_t)limits.samples * SECTORS * sizeof(float), error));

    double power[CN_MAX_SAMPLES] = {0};
    for (int k = 0; k < limits.samples; k++) {
        for (int sector = 0; sector < SECTORS; sector++)
            power[k] += residual->host[k * SECTORS + sector];
        power[k] = power[k] / SECTORS / limits.width / limits.height + LEAST_POWER;
    }
    const bool is_faint = fabs(residual->variance / residual->frame_variance - 1) < FAINT_SHARE;
    set_weights(power, limits.samples, residual->is_sparse && !is_faint, &residual->host_samples);
    residual->white_variance = mean_between(power, 4 * limits.samples / 5, limits.samples);
    residual->colour = mean_between(power, 0, limits.samples / 3) /
                       mean_between(power, 2 * limits.samples / 3, limits.samples);
    send_samples(residual);
    return CORNU_OK;
}

cornu_status cn_residual_weigh(cn_residual *residual, bool learn, cn_error *error)
{
    cn_device *device = residual->device;
    const cn_fit_limits limits = residual->layout->limits;
    residual->fingerprint = 0;
    if (learn)
        CN_TRY(learn_place_weights(residual, error));
    const cn_propagator *propagator = residual->propagator;
    const cn_slots frame = cn_frame_slots(&limits);
    cn_launch_fit_weigh(device, pixel_grid(&limits), residual->difference, residual->place_weights,
                        propagator->planes, limits);
    cn_propagator_forward(propagator, frame, true, residual->spectrum);
    if (learn)
        CN_TRY(learn_weights(residual, error));
    cn_launch_fit_filter(device, cn_spectrum_grid(device, &limits), residual->spectrum,
                         residual->samples, limits);
    cn_propagator_back(propagator, frame, residual->spectrum);
    cn_launch_fit_make_source(device, pixel_grid(&limits), propagator->planes, residual->field,
                              residual->place_weights, residual->whitened, limits);
    cn_propagator_forward(propagator, frame, true, residual->spectrum);
    cn_pupil_back(&residual->pupil, device, &limits, residual->spectrum);
    return CORNU_OK;
}

cornu_status cn_residual_weigh_for_search(cn_residual *residual, cn_error *error)
{
    const bool was_sparse = residual->is_sparse;
    residual->is_sparse = false;
    return was_sparse ? cn_residual_weigh(residual, true, error) : CORNU_OK;
}

bool cn_residual_has_blot(const cn_residual *residual)
{
    const cn_fit_limits *limits = &residual->layout->limits;
    const int across = CN_MIN(residual->worst.x, limits->width - residual->worst.x);
    const int down = CN_MIN(residual->worst.y, limits->height - residual->worst.y);
    return CN_MIN(across, down) > limits->block &&
           residual->worst.variance >
               fmax(BLOT_VARIANCE, BLOT_CONTRAST * residual->typical_variance);
}

const cn_buffer *cn_residual_with_beam(cn_residual *residual)
{
    const cn_fit_limits limits = residual->layout->limits;
    residual->fingerprint = 0;
    cn_launch_fit_restore_beam(residual->device, pixel_grid(&limits), residual->difference,
                               residual->beam, residual->whitened, limits);
    return residual->whitened;
}

void cn_residual_export(const cn_residual *residual, cn_buffer *image)
{
    const cn_layout *layout = residual->layout;
    cn_launch_fit_unbin(residual->device,
                        (cn_grid){.x = layout->setup.width, .y = layout->setup.height},
                        residual->difference, image, layout->setup.width, layout->limits.width,
                        layout->limits.height, layout->binning);
}

void cn_residual_export_model(const cn_residual *residual, cn_buffer *image)
{
    const cn_layout *layout = residual->layout;
    cn_launch_fit_unbin_model(residual->device,
                              (cn_grid){.x = layout->setup.width, .y = layout->setup.height},
                              residual->field, image, layout->setup.width, layout->limits.width,
                              layout->limits.height, layout->binning);
}
