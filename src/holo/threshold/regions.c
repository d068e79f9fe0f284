#include "holo/threshold/regions.h"

#include "holo/threshold/regions.cl.h"

cn_regions cn_regions_create(cn_arena *arena, uint32_t streak_capacity, uint32_t capacity)
{
    return (cn_regions){.capacity = capacity,
                        .seeds = cn_arena_buffer(arena, streak_capacity * sizeof(cn_seed)),
                        .records = cn_arena_buffer(arena, capacity * sizeof(cn_region)),
                        .counter = cn_arena_buffer(arena, sizeof(uint32_t))};
}

cornu_status cn_regions_measure(cn_regions *regions, const cn_streaks *streaks,
                                const cn_buffer *roots, float least_strength, cn_error *error)
{
    cn_device *device = streaks->device;
    const cn_grid grid = {.x = (int)streaks->count, .grain = 4096};
    regions->count = 0;
    if (streaks->count == 0)
        return CORNU_OK;
    cn_buffer_fill(device, regions->seeds, 0, streaks->count * sizeof(cn_seed));
    cn_buffer_fill(device, regions->counter, 0, sizeof(uint32_t));
    cn_launch_regions_weigh(device, grid, streaks->records, roots, regions->seeds);
    cn_launch_regions_open(device, grid, regions->seeds, least_strength, regions->records,
                           regions->capacity, regions->counter);
    cn_launch_regions_focus(device, grid, streaks->records, roots, regions->seeds, streaks->width,
                            regions->records);
    cn_launch_regions_section(device, grid, streaks->records, roots, regions->seeds, streaks->width,
                              streaks->threshold, regions->records);
    return cn_buffer_read(device, regions->counter, 0, &regions->count, sizeof(uint32_t), error);
}

cornu_status cn_regions_recut(const cn_regions *regions, const cn_streaks *streaks,
                              const cn_buffer *roots, cn_region *records, cn_error *error)
{
    cn_device *device = streaks->device;
    const size_t bytes = regions->count * sizeof *records;
    for (size_t i = 0; i < regions->count; i++) {
        records[i].section = (cn_section){0};
        records[i].darkest = CN_NO_INDEX;
    }
    cn_buffer_write(device, regions->records, 0, records, bytes);
    cn_launch_regions_section(device, (cn_grid){.x = (int)streaks->count, .grain = 4096},
                              streaks->records, roots, regions->seeds, streaks->width,
                              streaks->threshold, regions->records);
    return cn_buffer_read(device, regions->records, 0, records, bytes, error);
}
