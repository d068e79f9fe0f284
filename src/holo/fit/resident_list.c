#include "holo/fit/resident_list.h"

#include "core/arithmetic.h"
#include "fft/cpu_lines.h"

enum { SHAPE_ROWS = 6, PARTICLES_PER_TASK = 16 };

void cn_reserve_list(cn_arena *arena, cn_buffer **buffer, size_t bytes)
{
    if (!*buffer || (*buffer)->bytes < bytes)
        cn_arena_reserve(arena, buffer,
                         bytes + CN_MIN(bytes / 2, cn_device_memory_left(arena->device) / 64));
}

void cn_resident_list_send(cn_resident_list *list, cn_arena *arena, const cn_layout *layout,
                           const cn_particles *particles)
{
    const size_t count = (size_t)particles->count;
    list->count = particles->count;
    list->largest_sphere = 0;
    if (count == 0)
        return;
    for (const cn_particle *each = particles->items; each < particles->items + count; each++)
        if (each->model == CN_SPHERE)
            list->largest_sphere =
                CN_MAX(list->largest_sphere, CN_SIZE_PARAMETER(each, layout->limits));
    cn_reserve_list(arena, &list->particles, count * sizeof(cn_particle));
    cn_reserve_list(arena, &list->shapes,
                    count * SHAPE_ROWS * layout->limits.sample_stride * sizeof(float));
    cn_buffer_write(arena->device, list->particles, 0, particles->items,
                    count * sizeof(cn_particle));
}

cornu_status cn_resident_list_fetch(const cn_resident_list *list, cn_device *device,
                                    cn_particles *particles, cn_error *error)
{
    if (list->count == 0)
        return CORNU_OK;
    return cn_buffer_read(device, list->particles, 0, particles->items,
                          (size_t)list->count * sizeof(cn_particle), error);
}

cn_grid cn_sample_grid(const cn_fit_limits *limits, int count)
{
    return (cn_grid){.x = limits->sample_stride,
                     .y = count,
                     .grain = PARTICLES_PER_TASK * limits->sample_stride};
}

int cn_kernel_lanes(const cn_device *device)
{
    return device->info.kind == CN_CPU ? cn_device_lanes(device) : 1;
}

cn_grid cn_spectrum_grid(const cn_device *device, const cn_fit_limits *limits)
{
    return (cn_grid){.x = limits->padded_height,
                     .y = limits->padded_width / cn_kernel_lanes(device),
                     .grain = 1024};
}
