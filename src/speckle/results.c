#include "speckle/results.h"

#include "speckle/results.cl.h"

void cn_apply_recipe(cn_device *device, cn_recipe recipe, int width, int height, cn_buffer *map)
{
    static void (*const launches[])(cn_device *, cn_grid, cn_recipe, int, cn_buffer *) = {
        [CN_BANDYOPADHYAY] = cn_launch_square_to_bandyopadhyay,
        [CN_SIMPLE] = cn_launch_square_to_simple,
        [CN_FERCHER_BRIERS] = cn_launch_square_to_fercher_briers,
        [CN_GAUSSIAN] = cn_launch_square_to_gaussian,
        [CN_CONTRAST] = cn_launch_square_to_contrast};
    if (recipe.result <= CN_CONTRAST)
        launches[recipe.result](device, (cn_grid){width, height}, recipe, width, map);
}

void cn_square_map(cn_device *device, const cn_buffer *map, int width, int height,
                   cn_buffer *squares)
{
    cn_launch_square_map(device, (cn_grid){width, height}, map, width, squares);
}

cn_mean cn_mean_create(cn_arena *arena, int width, int height)
{
    const size_t bytes = (size_t)width * (size_t)height * sizeof(float);
    cn_mean mean = {arena->device, width, height};
    mean.sums = cn_arena_buffer(arena, bytes);
    mean.excesses = cn_arena_buffer(arena, bytes);
    mean.counts = cn_arena_buffer(arena, bytes);
    return mean;
}

void cn_mean_add(cn_mean *mean, const cn_buffer *map)
{
    if (mean->maps++ == 0) {
        const size_t bytes = (size_t)mean->width * (size_t)mean->height * sizeof(float);
        cn_buffer_fill(mean->device, mean->sums, 0, bytes);
        cn_buffer_fill(mean->device, mean->excesses, 0, bytes);
        cn_buffer_fill(mean->device, mean->counts, 0, bytes);
    }
    cn_launch_add_to_mean(mean->device, (cn_grid){mean->width, mean->height}, map, mean->width,
                          mean->sums, mean->excesses, mean->counts);
}

void cn_mean_take(cn_mean *mean, cn_buffer *map)
{
    cn_launch_take_mean(mean->device, (cn_grid){mean->width, mean->height}, mean->sums,
                        mean->counts, mean->width, map);
    mean->maps = 0;
}
