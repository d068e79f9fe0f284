#include "holo/fit/model/model.h"

#include "core/arithmetic.h"
#include "holo/fit/model/shapes.cl.h"

#include <math.h>
#include <stdlib.h>

/* The series of this many bytes are made and summed at a time: what the CPU's caches hold, and what
 * keeps a GPU busy. */
static const size_t CPU_SERIES_BYTES = 1 << 20, GPU_SERIES_BYTES = 256 << 20;

/* How far a sphere may grow after its list was sent. */
static const float GROWTH = 1.3f;

cornu_status cn_model_create(cn_model *model, cn_arena *arena, const cn_layout *layout,
                             const cn_buffer *samples, cn_error *error)
{
    const cn_fit_limits *limits = &layout->limits;
    const double highest = layout->samples.frequency[limits->sample_stride - 1];
    const size_t count = (size_t)(2 * CN_PI * limits->max_radius * highest * CN_BESSEL_STEPS) + 3;
    float *table = malloc(2 * count * sizeof *table);
    if (!table)
        return cn_out_of_memory(error);
    for (size_t i = 0; i < count; i++) {
        const double x = (double)i / CN_BESSEL_STEPS;
        table[2 * i] = (float)j0(x);
        table[2 * i + 1] = i ? (float)(j1(x) / x) : 0.5f;
    }
    *model = (cn_model){cn_arena_upload(arena, table, 2 * count * sizeof *table), arena, layout,
                        samples};
    free(table);
    return cn_device_status(arena->device, error);
}

/* Gives the number of series that fit. */
static int reserve_series(cn_model *model, int room, int count)
{
    const cn_device *device = model->arena->device;
    const size_t each = (size_t)room * sizeof(cn_mie_term);
    const size_t held = model->terms ? model->terms->bytes : 0;
    const size_t most = CN_MIN(device->info.is_gpu ? GPU_SERIES_BYTES : CPU_SERIES_BYTES,
                               CN_MAX(cn_device_memory_left(device) / 4, held));
    const int fitting = (int)CN_CLAMP(most / each, 1, (size_t)count);
    cn_reserve_list(model->arena, &model->terms, fitting * each);
    return fitting;
}

/* About a thousand terms for each of the CPU's tasks. */
static int series_per_task(int room)
{
    return CN_DIVIDE_UP(1024, room);
}

static cn_grid recurrence_grid(int count, int room)
{
    return (cn_grid){.x = count, .y = 2, .grain = series_per_task(room)};
}

static cn_grid term_grid(const cn_model *model, int count, int room)
{
    const int items = model->arena->device->info.kind == CN_CPU ? 1 : CN_TERM_ITEMS;
    return (cn_grid){.x = items, .y = count, .grain = series_per_task(room)};
}

static cn_grid angle_grid(const cn_model *model, int angles, int count, int room)
{
    const int across = angles / cn_kernel_lanes(model->arena->device);
    return (cn_grid){.x = across, .y = count, .grain = across * series_per_task(room)};
}

void cn_model_shape(cn_model *model, const cn_resident_list *list, int first, int count)
{
    cn_device *device = model->arena->device;
    const cn_fit_limits limits = model->layout->limits;
    if (count == 0)
        return;
    cn_launch_fit_disc_shapes(device, cn_sample_grid(&limits, count), list->particles,
                              model->samples, model->bessel, list->shapes, limits, first);
    if (list->largest_sphere == 0)
        return;
    const int room = (int)CN_MIE_TERMS(GROWTH * list->largest_sphere);
    const int chunk = reserve_series(model, room, count);
    for (int start = first; start < first + count; start += chunk) {
        const int spheres = CN_MIN(chunk, first + count - start);
        cn_launch_fit_recur_spheres(device, recurrence_grid(spheres, room), list->particles,
                                    model->terms, limits, start, room);
        cn_launch_fit_expand_spheres(device, term_grid(model, spheres, room), list->particles,
                                     model->terms, limits, start, room);
        cn_launch_fit_sphere_shapes(device, angle_grid(model, limits.sample_stride, spheres, room),
                                    list->particles, model->samples, model->terms, list->shapes,
                                    limits, start, room);
    }
}

void cn_model_tabulate(cn_model *model, const cn_buffer *spheres, int count, float largest,
                       const cn_buffer *sines, int sine_count, cn_buffer *table)
{
    cn_device *device = model->arena->device;
    const int room = (int)CN_MIE_TERMS(largest) + 1, chunk = reserve_series(model, room, count);
    for (int start = 0; start < count; start += chunk) {
        const int rows = CN_MIN(chunk, count - start);
        cn_launch_fit_recur_table(device, recurrence_grid(rows, room), spheres, model->terms, start,
                                  room);
        cn_launch_fit_expand_table(device, term_grid(model, rows, room), spheres, model->terms,
                                   start, room);
        cn_launch_fit_fill_table(device, angle_grid(model, sine_count, rows, room), spheres, sines,
                                 model->terms, table, model->layout->limits, start, room, count);
    }
}
