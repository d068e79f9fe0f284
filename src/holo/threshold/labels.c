#include "holo/threshold/labels.h"

#include "holo/threshold/labels.cl.h"

enum { CELLS_PER_STREAK = 6 };

size_t cn_labels_bytes_per_streak(cn_labelling labelling)
{
    const size_t for_patches = sizeof(cn_plane_span) + CELLS_PER_STREAK * sizeof(uint32_t);
    return 2 * sizeof(uint32_t) + (labelling == CN_LABEL_2D ? for_patches : 0);
}

cn_labels cn_labels_create(cn_arena *arena, uint32_t streak_capacity, cn_labelling labelling,
                           int planes_per_cell)
{
    cn_labels labels = {.labelling = labelling,
                        .roots = cn_arena_buffer(arena, streak_capacity * sizeof(uint32_t)),
                        .parents = cn_arena_buffer(arena, streak_capacity * sizeof(uint32_t))};
    if (labelling == CN_LABEL_2D) {
        labels.planes_per_cell = planes_per_cell;
        labels.cell_capacity = streak_capacity * CELLS_PER_STREAK;
        labels.spans = cn_arena_buffer(arena, streak_capacity * sizeof(cn_plane_span));
        labels.cells = cn_arena_buffer(arena, labels.cell_capacity * sizeof(uint32_t));
        labels.counter = cn_arena_buffer(arena, sizeof(uint64_t));
    }
    return labels;
}

static cornu_status join_in_patches(const cn_labels *labels, const cn_streaks *streaks,
                                    cn_grid grid, cn_error *error)
{
    cn_device *device = streaks->device;
    cn_buffer *patches = labels->roots;
    cn_launch_labels_join_pixels(device, grid, streaks->records, streaks->latest, streaks->width,
                                 labels->parents, labels->spans);
    cn_launch_labels_settle(device, grid, labels->parents, patches);
    cn_launch_labels_span_patches(device, grid, streaks->records, patches, labels->planes_per_cell,
                                  labels->spans);

    uint64_t cells;
    cn_buffer_fill(device, labels->counter, 0, sizeof cells);
    cn_launch_labels_place_patches(device, grid, patches, labels->spans, labels->counter);
    CN_TRY(cn_buffer_read(device, labels->counter, 0, &cells, sizeof cells, error));
    if (cells > labels->cell_capacity)
        return cn_fail(error, CORNU_ERROR_MEMORY,
                       "the volume is too deep and crowded for 2d labelling; use 3d labelling, a "
                       "lower threshold or a shorter z range");

    cn_buffer_fill(device, labels->cells, CN_NO_INDEX, cells * sizeof(uint32_t));
    cn_launch_labels_separate(device, grid, labels->parents);
    cn_launch_labels_join_depths(device, grid, streaks->records, patches, labels->spans,
                                 labels->planes_per_cell, labels->cells, labels->parents);
    return CORNU_OK;
}

cornu_status cn_labels_run(const cn_labels *labels, const cn_streaks *streaks, cn_error *error)
{
    cn_device *device = streaks->device;
    const cn_grid grid = {.x = (int)streaks->count, .grain = 4096};
    if (streaks->count == 0)
        return CORNU_OK;
    cn_launch_labels_separate(device, grid, labels->parents);
    if (labels->labelling == CN_LABEL_2D)
        CN_TRY(join_in_patches(labels, streaks, grid, error));
    else
        cn_launch_labels_join_voxels(device, grid, streaks->records, streaks->latest,
                                     streaks->width, labels->parents);
    cn_launch_labels_settle(device, grid, labels->parents, labels->roots);
    return CORNU_OK;
}
