#include "cnn/cpu_tiles.h"

#include "core/arithmetic.h"
#include "device/prelude.clh"

#include "cnn/cells.clh"

typedef struct tile {
    const cn_cpu_tile_job *job;
    cn_cpu_tile_memory *memory;
    bool wraps;
    int left, right, top, bottom; /* the cells that are kept */
    int first_column, columns;    /* those that are stepped */
    int first_row;
    cn_floats change;
} tile;

CN_INLINE cn_floats vector_multiply_add(cn_floats a, cn_floats b, cn_floats c)
{
#if CN_LANES > 4
    return CN_X86(fmadd)(a, b, c);
#else
    return a * b + c;
#endif
}

CN_INLINE cn_floats vector_saturate(cn_floats x, float limit)
{
    return cn_lesser(cn_greater(x, cn_splat(-limit)), cn_splat(limit));
}

/* The vector that starts dx cells from `place`. A wide load there would straddle two cache lines,
 * which costs more than shifting the aligned vectors on each side. */
CN_INLINE cn_floats shifted(const float *place, int dx, cn_floats before, cn_floats here,
                            cn_floats after)
{
#if CN_LANES == 16
#define JOIN(high, low, shift)                                                                     \
    (cn_floats) _mm512_alignr_epi32((__m512i)(high), (__m512i)(low), shift)
    (void)place;
    if (dx < 0)
        return dx == -1 ? JOIN(here, before, 15) : JOIN(here, before, 14);
    return dx == 0 ? here : dx == 1 ? JOIN(after, here, 1) : JOIN(after, here, 2);
#else
    (void)before, (void)here, (void)after;
    return cn_load(place + dx);
#endif
}

CN_INLINE struct cn_cpu_tile_row *row_at(const tile *self, int row)
{
    return &self->memory->rows[(size_t)(row - self->first_row) % CN_COUNT(self->memory->rows)];
}

CN_INLINE float *outside_row(const tile *self)
{
    return self->memory->outputs[3 * CN_CPU_TILE_HALO] + CN_MAX_LANES;
}

/* The outputs of a row after so many steps, or what the boundary puts in their place. */
CN_INLINE float *outputs_at(const tile *self, int steps, int row, int radius)
{
    const cn_cell_grid *cells = &self->job->cells;
    if (!self->wraps && (row < 0 || row >= cells->height)) {
        if (cells->boundary == CN_FIXED_CELLS)
            return outside_row(self);
        row = row < 0 ? 0 : cells->height - 1;
    }
    const int ring = 2 * radius + 1;
    return self->memory
               ->outputs[steps * ring + (int)((unsigned)(row - self->first_row) % (unsigned)ring)] +
           CN_MAX_LANES;
}

CN_INLINE void fill_sides(const tile *self, float *y, int radius)
{
    const cn_cell_grid *cells = &self->job->cells;
    const bool is_fixed = cells->boundary == CN_FIXED_CELLS;
    const int last = cells->width - 1 - self->first_column;
    for (int d = 1; d <= radius && !self->wraps; d++) {
        if (self->first_column == 0)
            y[-d] = is_fixed ? cells->outside : y[0];
        if (last < self->columns)
            y[last + d] = is_fixed ? cells->outside : y[last];
    }
}

static void copy_wrapped(const tile *self, const float *source, float *target)
{
    const int width = self->job->cells.width;
    int column = cell_for(self->first_column, width, CN_PERIODIC_CELLS);
    for (int done = 0; done < self->columns; column = 0) {
        const int count = CN_MIN(self->columns - done, width - column);
        memcpy(target + done, source + column, (size_t)count * sizeof(float));
        done += count;
    }
}

CN_INLINE void load_row(const tile *self, int row, int radius)
{
    const cn_cpu_tile_job *job = self->job;
    const size_t pitch = (size_t)job->cells.pitch;
    const size_t first = (size_t)cell_for(row, job->cells.height, job->cells.boundary) * pitch;
    const float *x = job->states + first, *bias = job->biases + first;
    struct cn_cpu_tile_row *own = row_at(self, row);
    if (self->wraps) {
        copy_wrapped(self, x, own->x);
        copy_wrapped(self, bias, own->bias);
    }
    x = self->wraps ? own->x : x + self->first_column;
    bias = self->wraps ? own->bias : bias + self->first_column;
    float *y = outputs_at(self, 0, row, radius);
    for (int i = 0, columns = self->columns; i < columns; i += CN_LANES) {
        const cn_floats state = cn_load(x + i);
        cn_store(own->bias + i, cn_load(bias + i));
        cn_store(own->x + i, state);
        cn_store(y + i, vector_saturate(state, 1));
    }
    fill_sides(self, y, radius);
}

/* Takes a row from `step` - 1 steps to `step`. The last step covers only the kept cells. */
CN_INLINE void step_row(tile *self, int step, int row, int radius, bool is_restrained, bool is_last)
{
    const cn_cpu_tile_job *job = self->job;
    const cn_cell_rule rule = job->rule;
    const int begin = is_last ? self->left - self->first_column : 0;
    const int end = is_last ? self->right - self->first_column : self->columns;
    struct cn_cpu_tile_row *own = row_at(self, row);
    float *x = is_last ? job->next + (size_t)row * (size_t)job->cells.pitch + self->left : own->x;
    float *y = is_last ? NULL : outputs_at(self, step, row, radius);
    const float *around[5];
    cn_floats before[5], here[5];
    UNROLL
    for (int j = 0; j <= 2 * radius; j++) {
        around[j] = outputs_at(self, step - 1, row + j - radius, radius);
        before[j] = cn_load(around[j] + begin - CN_LANES);
        here[j] = cn_load(around[j] + begin);
    }
    cn_floats change = self->change;
    for (int i = begin; i < end; i += CN_LANES) {
        const cn_floats state = cn_load(own->x + i), bias = cn_load(own->bias + i);
        cn_floats next = vector_multiply_add(cn_splat(rule.keep), state, bias);
        UNROLL
        for (int j = 0; j <= 2 * radius; j++) {
            const cn_floats after = cn_load(around[j] + i + CN_LANES);
            UNROLL
            for (int dx = -radius; dx <= radius; dx++)
                next = vector_multiply_add(cn_splat(WEIGHT(rule.feedback, j - radius, dx)),
                                           shifted(around[j] + i, dx, before[j], here[j], after),
                                           next);
            before[j] = here[j];
            here[j] = after;
        }
        if (is_restrained) {
            next = (vector_saturate(next, rule.limit) + rule.rounder) - rule.rounder;
            next = cn_select(bias != bias, state, next); // NOLINT(misc-redundant-expression)
        }
        cn_store(x + i - begin, next);
        if (is_last)
            change = cn_greater(cn_greater(next - state, state - next), change);
        else
            cn_store(y + i, vector_saturate(next, 1));
    }
    self->change = change;
    if (!is_last)
        fill_sides(self, y, radius);
}

CN_INLINE void run_wave(tile *self, int radius, bool is_restrained)
{
    const int steps = self->job->visit.steps, height = self->job->cells.height;
    for (int front = self->first_row; front < self->bottom + steps * radius; front++)
        for (int step = 0; step <= steps; step++) {
            const int row = front - step * radius;
            if (row < self->top - (steps - step) * radius)
                break;
            if (!self->wraps && (row < 0 || row >= height))
                continue;
            if (step == 0)
                load_row(self, row, radius);
            else if (step < steps)
                step_row(self, step, row, radius, is_restrained, false);
            else
                step_row(self, step, row, radius, is_restrained, true);
        }
}

static tile tile_at(const cn_cpu_tile_job *job, int tile_x, int tile_y, int worker)
{
    const cn_cell_visit *visit = &job->visit;
    tile self = {.job = job,
                 .memory = &job->memory[worker],
                 .wraps = job->cells.boundary == CN_PERIODIC_CELLS,
                 .left = tile_x * visit->tile_width,
                 .top = tile_y * visit->tile_height};
    self.right = CN_MIN(self.left + visit->tile_width, job->cells.width);
    self.bottom = CN_MIN(self.top + visit->tile_height, job->cells.height);
    self.first_row = self.top - visit->steps * job->radius;
    self.first_column = self.left - (self.wraps || tile_x > 0 ? visit->halo_x : 0);
    /* Past the width, a periodic tile's last vector holds true copies of the first cells. */
    const int end = CN_ROUND_UP(self.right, CN_LANES) + visit->halo_x;
    self.columns = (self.wraps ? end : CN_MIN(end, CN_ROUND_UP(job->cells.width, CN_LANES))) -
                   self.first_column;
    return self;
}

static void visit_tile(void *argument, size_t index, int worker)
{
    const cn_cpu_tile_job *job = argument;
    const int tile_x = (int)index % job->visit.tiles_x, tile_y = (int)index / job->visit.tiles_x;
    if (tile_can_rest(job->marks, job->cells, job->visit, tile_x, tile_y))
        return;
    tile self = tile_at(job, tile_x, tile_y, worker);
    for (int i = -CN_CELL_FRAME; i < self.columns + CN_CELL_FRAME; i++)
        outside_row(&self)[i] = job->cells.outside;
    if (job->radius == 1 && !job->visit.is_restrained)
        run_wave(&self, 1, false);
    else if (job->radius == 1)
        run_wave(&self, 1, true);
    else
        run_wave(&self, 2, true);
    float change = 0;
    for (int lane = 0; lane < CN_LANES; lane++)
        change = fmaxf(self.change[lane], change);
    leave_marks(job->marks, job->visit, tile_x, tile_y, change, job->rule.tolerance);
}

const cn_task CN_SIMD_NAME(cn_cpu_tile_task) = visit_tile;
