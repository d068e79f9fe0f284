#include "holo/fit/residual.h"

#include "core/arithmetic.h"
#include "holo/fit/discs.h"
#include "holo/fit/residual.cl.h"

#include <math.h>
#include <stdlib.h>

enum { SECTORS = 32, BEAM_REACH = 5, NOISE_REACH = 2 };

/* Less than 16-bit rounding gives; it keeps the weights of a blank frame finite. */
static const double LEAST_POWER = 1e-10;

static size_t block_count(const cn_fit_limits *limits)
{
    return (size_t)limits->blocks_x * limits->blocks_y;
}

cornu_status cn_residual_create(cn_residual *residual, cn_arena *arena, const cn_layout *layout,
                                const cn_fft *fft, cn_error *error)
{
    const cn_fit_limits *limits = &layout->limits;
    const size_t image = (size_t)limits->width * limits->height * sizeof(float);
    const size_t row = (size_t)limits->padded_width * sizeof(float);
    const size_t stretched = (size_t)limits->width * limits->blocks_y * sizeof(float);
    const size_t blocks = block_count(limits) * 2 * sizeof(float);
    const size_t power = (size_t)limits->nodes * SECTORS * sizeof(float);
    *residual = (cn_residual){
        .difference = cn_arena_buffer(arena, image),
        .whitened = cn_arena_buffer(arena, image),
        .spectrum = cn_arena_buffer(arena, 2 * row * limits->padded_height),
        .nodes =
            cn_arena_upload(arena, layout->nodes, limits->node_stride * sizeof(cn_radial_sample)),
        .attention = cn_arena_buffer(arena, blocks),
        .device = arena->device,
        .layout = layout,
        .fft = fft,
        .ceiling = cn_arena_buffer(arena, sizeof(uint32_t)),
        .intensity = cn_arena_buffer(arena, image),
        .field = cn_arena_buffer(arena, 2 * image),
        .columns = cn_arena_buffer(arena, 2 * stretched),
        .sums = cn_arena_buffer(arena, blocks),
        .light = cn_arena_buffer(arena, blocks),
        .beam = cn_arena_buffer(arena, stretched),
        .trust = cn_arena_buffer(arena, stretched),
        .power = cn_arena_buffer(arena, power),
        .weights = cn_arena_buffer(arena, row * (limits->padded_height / 2 + 1)),
        .lens = cn_arena_buffer(arena, row * (limits->padded_height / 2 + 1)),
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
    residual->has_lens = false;
    for (int k = 0; k < CN_MAX_NODES; k++)
        residual->passed[k] = 1;
    cn_buffer_fill(residual->device, residual->ceiling, 0, sizeof(uint32_t));
    cn_launch_fit_find_ceiling(residual->device,
                               (cn_grid){.x = width, .y = CN_DIVIDE_UP(height, 32)}, raw,
                               residual->ceiling, width, height);
    cn_launch_fit_bin_frame(residual->device, pixel_grid(&layout->limits), contrast, raw,
                            residual->ceiling, residual->intensity, width, layout->limits.width,
                            layout->binning);
}

static void spread_nodes(cn_residual *residual, const cn_radial_sample *nodes, bool of_lens)
{
    const cn_fit_limits limits = residual->layout->limits;
    const float transform_scale = 1 / ((float)limits.padded_width * (float)limits.padded_height);
    cn_buffer_write(residual->device, residual->nodes, 0, nodes,
                    (size_t)limits.nodes * sizeof(cn_radial_sample));
    cn_launch_fit_spread_weights(
        residual->device, (cn_grid){.x = limits.padded_width, .y = limits.padded_height / 2 + 1},
        residual->nodes, of_lens ? residual->lens : residual->weights, limits,
        of_lens ? 1 : transform_scale, of_lens);
}

static void copy_nodes(const cn_residual *residual, cn_radial_sample *nodes)
{
    for (int k = 0; k < residual->layout->limits.nodes; k++) {
        nodes[k] = residual->layout->nodes[k];
        nodes[k].lens = residual->passed[k];
    }
}

void cn_residual_set_lens(cn_residual *residual)
{
    cn_radial_sample nodes[CN_MAX_NODES];
    copy_nodes(residual, nodes);
    spread_nodes(residual, nodes, true);
    residual->has_lens = residual->passed[residual->layout->limits.nodes - 1] < 1;
}

static void filter_spectrum(cn_residual *residual, const cn_buffer *table)
{
    const int width = residual->layout->limits.padded_width,
              height = residual->layout->limits.padded_height;
    cn_launch_fit_filter(residual->device, (cn_grid){.x = width, .y = height}, residual->spectrum,
                         table, width, height);
}

static void smooth_columns(cn_residual *residual, int reach, cn_buffer *smooth)
{
    const cn_fit_limits limits = residual->layout->limits;
    const cn_grid blocks = {.x = limits.blocks_x, .y = limits.blocks_y, .grain = 256};
    cn_launch_fit_sum_blocks(residual->device, blocks, residual->columns, residual->sums, limits);
    cn_launch_fit_smooth_blocks(residual->device, blocks, residual->sums, smooth, limits, reach);
}

void cn_residual_subtract(cn_residual *residual, bool has_model)
{
    cn_device *device = residual->device;
    const cn_fit_limits limits = residual->layout->limits;
    residual->has_model = has_model;
    if (has_model) {
        if (residual->has_lens)
            filter_spectrum(residual, residual->lens);
        cn_fft_run(residual->fft, residual->spectrum, 1, CN_FFT_INVERSE);
        cn_launch_fit_take_field(device, pixel_grid(&limits), residual->spectrum, residual->field,
                                 limits.width, limits.padded_width,
                                 1 / ((float)limits.padded_width * (float)limits.padded_height));
    } else {
        cn_launch_fit_clear_field(device, (cn_grid){.x = limits.width * limits.height},
                                  residual->field);
    }
    cn_launch_fit_sum_light(device, column_grid(&limits), residual->intensity, residual->field,
                            residual->columns, limits);
    smooth_columns(residual, BEAM_REACH, residual->light);
    cn_launch_fit_stretch_blocks(device, column_grid(&limits), residual->light, residual->beam,
                                 limits);
    cn_launch_fit_subtract(device, pixel_grid(&limits), residual->intensity, residual->field,
                           residual->beam, residual->difference, limits);
}

/* Trusts each place by 1 over its deviation. Quiet places gain little, or the gaps between the
 * particles of a clean hologram would outweigh the particles. */
static cornu_status learn_trust(cn_residual *residual, cn_error *error)
{
    cn_device *device = residual->device;
    const cn_fit_limits limits = residual->layout->limits;
    const size_t count = block_count(&limits), bytes = 2 * count * sizeof(float);
    float(*noise)[2] = (float(*)[2])residual->host;
    float(*light)[2] = noise + count;
    cn_launch_fit_sum_squares(device, column_grid(&limits), residual->difference, residual->columns,
                              limits);
    smooth_columns(residual, NOISE_REACH, residual->attention);
    CN_TRY(cn_buffer_read(device, residual->attention, 0, noise, bytes, error));
    if (residual->has_model)
        CN_TRY(cn_buffer_read(device, residual->light, 0, light, bytes, error));

    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        residual->keys[i] = (cn_sort_key){cn_float_key(noise[i][0]), (int)i};
        sum += noise[i][0];
    }
    residual->variance = sum / (double)count;
    const int middle = cn_sort_keys(residual->keys, (int)count)[count / 2].index;
    const float typical = fmaxf(noise[middle][0], (float)(0.03 * residual->variance + LEAST_POWER));
    for (size_t i = 0; i < count; i++) {
        const float weight = typical / CN_MAX(noise[i][0], 0.7f * typical);
        noise[i][0] = sqrtf(weight);
        noise[i][1] = residual->has_model ? weight * light[i][1] : weight;
    }
    cn_buffer_write(device, residual->attention, 0, noise, bytes);
    cn_launch_fit_stretch_blocks(device, column_grid(&limits), residual->attention, residual->trust,
                                 limits);
    return CORNU_OK;
}

/* Weights follow an envelope of the power that never rises and falls no faster than 1 / f^2: a
 * dip or a cliff is more likely the lens than a gap in the noise, and the model knows no lens. */
static void set_weights(const double *power, int count, cn_radial_sample *nodes)
{
    double envelope[CN_MAX_NODES], highest = 0;
    for (int k = count - 1; k >= 0; k--)
        envelope[k] = highest = fmax(highest, power[k]);
    highest = 0;
    for (int k = 0; k < count; k++) {
        const double square = (double)nodes[k].frequency * nodes[k].frequency;
        highest = fmax(highest, envelope[k] * square);
        const double weight = 1 / fmax(envelope[k], 0.5 * highest / square);
        nodes[k].weight = (float)weight;
        nodes[k].noise = (float)(weight * power[k]);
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
    cn_launch_fit_sample_power(device, (cn_grid){.x = SECTORS, .y = limits.nodes, .grain = 256},
                               residual->spectrum, residual->power, limits, SECTORS);
    CN_TRY(cn_buffer_read(device, residual->power, 0, residual->host,
                          (size_t)limits.nodes * SECTORS * sizeof(float), error));

    double power[CN_MAX_NODES] = {0};
    cn_radial_sample *nodes = residual->host_nodes;
    for (int k = 0; k < limits.nodes; k++) {
        for (int sector = 0; sector < SECTORS; sector++)
            power[k] += residual->host[k * SECTORS + sector];
        power[k] = power[k] / SECTORS / limits.width / limits.height + LEAST_POWER;
    }
    copy_nodes(residual, nodes);
    set_weights(power, limits.nodes, nodes);
    residual->colour = mean_between(power, 0, limits.nodes / 3) /
                       mean_between(power, 2 * limits.nodes / 3, limits.nodes);
    spread_nodes(residual, nodes, false);
    return CORNU_OK;
}

static void pad_and_transform(cn_residual *residual)
{
    const cn_fit_limits *limits = &residual->layout->limits;
    const int width = limits->padded_width, height = limits->padded_height;
    cn_launch_fit_clear_padding(residual->device,
                                (cn_grid){.x = width - limits->width, .y = limits->height},
                                residual->spectrum, limits->width, 0, width);
    cn_launch_fit_clear_padding(residual->device,
                                (cn_grid){.x = width, .y = height - limits->height},
                                residual->spectrum, 0, limits->height, width);
    cn_fft_run(residual->fft, residual->spectrum, 1, CN_FFT_FORWARD);
}

cornu_status cn_residual_weigh(cn_residual *residual, bool learn, cn_error *error)
{
    cn_device *device = residual->device;
    const cn_fit_limits limits = residual->layout->limits;
    if (learn)
        CN_TRY(learn_trust(residual, error));
    cn_launch_fit_weigh(device, pixel_grid(&limits), residual->difference, residual->trust,
                        residual->spectrum, limits);
    pad_and_transform(residual);
    if (learn)
        CN_TRY(learn_weights(residual, error));
    filter_spectrum(residual, residual->weights);
    cn_fft_run(residual->fft, residual->spectrum, 1, CN_FFT_INVERSE);
    cn_launch_fit_make_source(device, pixel_grid(&limits), residual->spectrum, residual->field,
                              residual->trust, residual->whitened, limits);
    pad_and_transform(residual);
    if (residual->has_lens)
        filter_spectrum(residual, residual->lens);
    return CORNU_OK;
}

void cn_residual_export(const cn_residual *residual, cn_buffer *image)
{
    const cn_layout *layout = residual->layout;
    cn_launch_fit_unbin(residual->device,
                        (cn_grid){.x = layout->setup.width, .y = layout->setup.height},
                        residual->difference, image, layout->setup.width, layout->limits.width,
                        layout->limits.height, layout->binning);
}
