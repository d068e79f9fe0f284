#include "holo/threshold/streaks.h"

#include "core/arithmetic.h"
#include "holo/threshold/streaks.cl.h"

enum { PLANES_PER_LAUNCH = 32 };

cn_streaks cn_streaks_create(cn_arena *arena, int width, int height, cn_depths depths,
                             uint32_t capacity)
{
    const size_t index_bytes = (size_t)width * height * sizeof(uint32_t);
    return (cn_streaks){.device = arena->device,
                        .width = width,
                        .height = height,
                        .depths = depths,
                        .capacity = capacity,
                        .records = cn_arena_buffer(arena, capacity * sizeof(cn_streak)),
                        .latest = cn_arena_buffer(arena, index_bytes),
                        .watched = cn_arena_buffer(arena, index_bytes),
                        .counter = cn_arena_buffer(arena, sizeof(uint32_t))};
}

cornu_status cn_streaks_begin(cn_streaks *streaks, const cn_buffer *minimum, float threshold,
                              float margin, cn_error *error)
{
    cn_device *device = streaks->device;
    streaks->threshold = threshold;
    cn_buffer_fill(device, streaks->counter, 0, sizeof(uint32_t));
    cn_launch_streaks_watch(device, (cn_grid){.x = streaks->width * streaks->height}, minimum,
                            threshold + margin, streaks->latest, streaks->watched,
                            streaks->counter);
    CN_TRY(cn_buffer_read(device, streaks->counter, 0, &streaks->watched_count, sizeof(uint32_t),
                          error));
    cn_buffer_fill(device, streaks->counter, 0, sizeof(uint32_t));
    return CORNU_OK;
}

void cn_streaks_add(const cn_streaks *streaks, const cn_buffer *amplitudes, int first, int count)
{
    const cn_grid grid = {.x = (int)streaks->watched_count, .grain = 2048};
    for (int done = 0; done < count; done += PLANES_PER_LAUNCH)
        cn_launch_streaks_extend(streaks->device, grid, amplitudes, streaks->width, streaks->height,
                                 done, first + done, CN_MIN(count - done, PLANES_PER_LAUNCH),
                                 streaks->depths, streaks->threshold, streaks->watched,
                                 streaks->latest, streaks->records, streaks->capacity,
                                 streaks->counter);
}

cornu_status cn_streaks_finish(cn_streaks *streaks, cn_error *error)
{
    return cn_buffer_read(streaks->device, streaks->counter, 0, &streaks->count, sizeof(uint32_t),
                          error);
}
