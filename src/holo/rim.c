#include "holo/rim.h"

#include "core/arithmetic.h"
#include "holo/rim.cl.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

/* The light is smoothed over this part of the longer side, in cells a third as wide. */
enum { SIGMAS_ACROSS = 48, LEAST_SIGMA = 3 };

/* Of the beam's light. A hard edge is near this level where it lies. */
static const double UNLIT = 1.0 / 3;

/* In cells: the rim's width, and that over which the weight then rises. */
enum { RIM = 5, FADE = 8 };

/* With less of the frame left, it shows no beam but bright objects. */
static const double LEAST_LEFT = 0.02;

cornu_status cn_rim_create(cn_arena *arena, int width, int height, cn_rim *rim, cn_error *error)
{
    const double sigma = fmax((double)CN_MAX(width, height) / SIGMAS_ACROSS, LEAST_SIGMA);
    *rim = (cn_rim){cn_smooth_create(arena, width, height, sigma)};
    const size_t count = (size_t)rim->light.columns * (size_t)rim->light.rows;
    rim->cells = calloc(count, sizeof *rim->cells);
    rim->distances = calloc(count, sizeof *rim->distances);
    rim->queue = calloc(count, sizeof *rim->queue);
    return rim->cells && rim->distances && rim->queue ? CORNU_OK : cn_out_of_memory(error);
}

void cn_rim_clear(cn_rim *rim)
{
    free(rim->cells);
    free(rim->distances);
    free(rim->queue);
}

/* Weighted by the light itself, so that it does not depend on how much of the frame is dark. */
static double beam_level(const cn_rim *rim, int count)
{
    double sum = 0, squares = 0;
    for (int cell = 0; cell < count; cell++) {
        const double light = fmax(rim->cells[cell][0], 0);
        sum += light;
        squares += light * light;
    }
    return sum > 0 ? squares / sum : 0;
}

/* From the queued cells to their unreached neighbours under `level`, which lie `step` further.
 * Gives the queue's new length. */
static int spread(cn_rim *rim, int length, double level, int step)
{
    const int columns = rim->light.columns, rows = rim->light.rows;
    for (int next = 0; next < length; next++) {
        const int cell = rim->queue[next];
        for (int side = 0; side < 9; side++) {
            const int x = cell % columns + side % 3 - 1, y = cell / columns + side / 3 - 1;
            if (x < 0 || x >= columns || y < 0 || y >= rows)
                continue;
            const int other = y * columns + x;
            if (rim->distances[other] == INT_MAX && rim->cells[other][0] < level) {
                rim->distances[other] = rim->distances[cell] + step;
                rim->queue[length++] = other;
            }
        }
    }
    return length;
}

cornu_status cn_rim_find(cn_rim *rim, const cn_buffer *light, cn_error *error)
{
    const int columns = rim->light.columns, count = columns * rim->light.rows;
    const size_t bytes = (size_t)count * sizeof *rim->cells;
    rim->is_found = false;
    cn_smooth_run(&rim->light, light);
    CN_TRY(cn_buffer_read(rim->light.device, rim->light.cells, 0, rim->cells, bytes, error));
    const double unlit = UNLIT * beam_level(rim, count);
    int length = 0;
    for (int cell = 0; cell < count; cell++) {
        const bool is_corner =
            cell == 0 || cell == columns - 1 || cell == count - columns || cell == count - 1;
        rim->distances[cell] = is_corner && rim->cells[cell][0] < unlit ? 0 : INT_MAX;
        if (rim->distances[cell] == 0)
            rim->queue[length++] = cell;
    }
    if (length == 0)
        return CORNU_OK;
    spread(rim, spread(rim, length, unlit, 0), INFINITY, 1);
    double left = 0;
    for (int cell = 0; cell < count; cell++) {
        rim->cells[cell][0] = CN_CLAMP((float)(rim->distances[cell] - RIM) / FADE, 0.0f, 1.0f);
        left += rim->cells[cell][0];
    }
    rim->is_found = left > LEAST_LEFT * count;
    cn_buffer_write(rim->light.device, rim->light.cells, 0, rim->cells, bytes);
    return CORNU_OK;
}

void cn_rim_remove(const cn_rim *rim, cn_buffer *light)
{
    const cn_smooth *map = &rim->light;
    cn_launch_rim_remove(map->device, (cn_grid){.x = map->width, .y = map->height}, light,
                         map->width, map->height, map->cells, map->columns, map->rows);
}

void cn_rim_fade(const cn_rim *rim, cn_buffer *contrast)
{
    const cn_smooth *map = &rim->light;
    cn_launch_rim_fade(map->device, (cn_grid){.x = map->width, .y = map->height}, contrast,
                       map->width, map->height, map->cells, map->columns, map->rows);
}
