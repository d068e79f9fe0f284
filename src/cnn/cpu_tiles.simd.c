#include "cnn/cpu_tiles.h"

#include "cnn/vectors.h"
#include "core/arithmetic.h"
#include "device/prelude.clh"

#include "cnn/cells.clh"

#include <limits.h>

/* The rows that are stepped together. */
enum { BAND = 4 };
_Static_assert(CN_CPU_TILE_RING >= BAND + CN_CPU_TILE_HALO + CN_CELL_FRAME, "a wave must fit");

typedef struct tile {
    const cn_cpu_tile_job *job;
    cn_cpu_tile_memory *memory;
    bool wraps, is_fixed, repeats_left;
    int edge; /* the first column past the image, from first_column; 0 if that is out of reach */
    int left, right, top, bottom; /* the cells that are kept */
    int first_column, columns;    /* those that are stepped */
    int first_row;
    cn_floats change;
} tile;

/* Left to itself, the compiler loads the vector again for each row that uses it. */
CN_INLINE cn_floats load_once(const float *source)
{
    cn_floats values = cn_load(source);
#ifdef __x86_64__
    __asm__("" : "+v"(values));
#endif
    return values;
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
    return load_once(place + dx);
#endif
}

CN_INLINE float *row_at(const tile *self, int row)
{
    return self->memory->rows[(unsigned)(row - self->first_row) % CN_CPU_TILE_RING];
}

/* The row, or what the boundary puts in its place. */
CN_INLINE float *neighbour_at(const tile *self, int row)
{
    const cn_cell_grid *cells = &self->job->cells;
    if (self->wraps || (row >= 0 && row < cells->height))
        return row_at(self, row);
    if (cells->boundary == CN_FIXED_CELLS)
        return self->memory->outside;
    return row_at(self, row < 0 ? 0 : cells->height - 1);
}

CN_INLINE ptrdiff_t outputs_after(int steps)
{
    return steps % 2 ? CN_ODD_OUTPUTS : CN_EVEN_OUTPUTS;
}

CN_INLINE void fill_sides(const tile *self, float *y, int radius)
{
    for (int d = 1; d <= radius; d++) {
        if (self->repeats_left)
            y[-d] = y[0];
        if (self->edge)
            y[self->edge - 1 + d] = self->is_fixed ? self->job->cells.outside : y[self->edge - 1];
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
    float *own = row_at(self, row);
    if (self->wraps) {
        copy_wrapped(self, x, own);
        copy_wrapped(self, bias, own + CN_TILE_BIASES);
    }
    x = self->wraps ? own : x + self->first_column;
    bias = self->wraps ? own + CN_TILE_BIASES : bias + self->first_column;
    float *y = own + outputs_after(0);
    for (int i = 0, columns = self->columns; i < columns; i += CN_LANES) {
        const cn_floats state = cn_load(x + i);
        cn_store(own + CN_TILE_BIASES + i, cn_load(bias + i));
        cn_store(own + i, state);
        cn_store(y + i, output_of(state));
    }
    fill_sides(self, y, radius);
}

/* Each step of a front fetches one row that the next front will load or store, so that memory
 * works while the steps do. */
CN_INLINE const float *row_to_fetch(const tile *self, int front, int step, int radius)
{
    const cn_cpu_tile_job *job = self->job;
    const int turn = (step - 1) / BAND, row = front + (step - 1) % BAND;
    const float *plane = turn == 0 ? job->states : turn == 1 ? job->biases : job->next;
    const int wanted = turn < 2 ? row + BAND : row - job->visit.steps * radius;
    return plane + (size_t)CN_CLAMP(wanted, 0, job->cells.height - 1) * (size_t)job->cells.pitch +
           CN_MAX(self->first_column, 0);
}

/* A vector's width of some rows, and of those within the radius above and below them. */
typedef struct window {
    float *rows[BAND + 2 * CN_CELL_FRAME];
    cn_floats before[BAND + 2 * CN_CELL_FRAME], here[BAND + 2 * CN_CELL_FRAME]; /* outputs */
} window;

/* The sums of the rows are independent, which hides the latency of each, and they share the
 * shifted outputs. Each still runs in row order. */
CN_INLINE void sum_window(window *at, const cn_cell_rule *rule, ptrdiff_t outputs, int count,
                          int radius, cn_floats *sums)
{
    UNROLL
    for (int j = 0; j < count; j++)
        sums[j] = cn_load(at->rows[radius + j] + CN_TILE_BIASES);
    UNROLL
    for (int from = 0; from < count + 2 * radius; from++) {
        const float *place = at->rows[from] + outputs;
        const cn_floats after = cn_load(place + CN_LANES);
        if (from >= radius && from < radius + count)
            sums[from - radius] = vector_multiply_add(cn_splat(rule->keep), cn_load(at->rows[from]),
                                                      sums[from - radius]);
        UNROLL
        for (int dx = -radius; dx <= radius; dx++) {
            const cn_floats y = shifted(place, dx, at->before[from], at->here[from], after);
            UNROLL
            for (int j = 0; j < count; j++)
                if (abs(from - radius - j) <= radius)
                    sums[j] = vector_multiply_add(
                        cn_splat(WEIGHT(rule->feedback, from - radius - j, dx)), y, sums[j]);
        }
        at->before[from] = at->here[from];
        at->here[from] = after;
    }
}

/* Takes `count` rows from `step` - 1 steps to `step`. The last step covers only the kept cells. */
CN_INLINE void step_rows(tile *self, int step, int row, int count, const float *ahead, int radius,
                         bool is_restrained, bool is_last)
{
    const cn_cpu_tile_job *job = self->job;
    const cn_cell_rule rule = job->rule;
    const ptrdiff_t pitch = job->cells.pitch;
    const ptrdiff_t older = outputs_after(step - 1), newer = outputs_after(step);
    const int begin = is_last ? self->left - self->first_column : 0;
    const int end = is_last ? self->right - self->first_column : self->columns;
    float *kept = is_last ? job->next + row * pitch + self->left : NULL;
    window at;
    UNROLL
    for (int j = 0; j < count + 2 * radius; j++) {
        const bool is_own = j >= radius && j < radius + count;
        at.rows[j] = begin + (is_own ? row_at(self, row + j - radius)
                                     : neighbour_at(self, row + j - radius));
        at.before[j] = cn_load(at.rows[j] + older - CN_LANES);
        at.here[j] = cn_load(at.rows[j] + older);
    }
    cn_floats change = self->change;
    for (ptrdiff_t i = 0; i < end - begin; i += CN_LANES) {
        __builtin_prefetch(ahead + i, 0, 2);
        cn_floats sums[BAND];
        sum_window(&at, &rule, older, count, radius, sums);
        UNROLL
        for (int j = 0; j < count; j++) {
            float *own = at.rows[radius + j];
            const cn_floats state = cn_load(own), bias = cn_load(own + CN_TILE_BIASES);
            cn_floats next = sums[j];
            if (is_restrained) {
                next = (vector_saturate(next, rule.limit) + rule.rounder) - rule.rounder;
                next = cn_select(bias != bias, state, next); // NOLINT(misc-redundant-expression)
            }
            cn_store(is_last ? kept + j * pitch + i : own, next);
            if (is_last)
                change = cn_greater(cn_greater(next - state, state - next), change);
            else
                cn_store(own + newer, output_of(next));
        }
        UNROLL
        for (int j = 0; j < count + 2 * radius; j++) {
            at.rows[j] += CN_LANES;
            /* One pointer for each row; the compiler would make three, and run out of registers. */
            __asm__("" : "+r"(at.rows[j]));
        }
    }
    self->change = change;
    for (int j = 0; j < count && !is_last; j++)
        fill_sides(self, row_at(self, row + j) + newer, radius);
}

/* The band that starts at `front` is loaded, and each step then follows `radius` rows behind the
 * one before. So a step overwrites only outputs that the step before has done with. */
CN_INLINE void run_wave(tile *self, int radius, bool is_restrained)
{
    const int steps = self->job->visit.steps;
    const int lowest = self->wraps ? INT_MIN : 0;
    const int highest = self->wraps ? INT_MAX : self->job->cells.height;
    for (int front = self->first_row; front < self->bottom + steps * radius; front += BAND)
        for (int step = 0; step <= steps; step++) {
            const int start = front - step * radius, halo = (steps - step) * radius;
            const int first = CN_MAX(start, CN_MAX(self->top - halo, lowest));
            const int end = CN_MIN(start + BAND, CN_MIN(self->bottom + halo, highest));
            if (step == 0) {
                for (int row = first; row < end; row++)
                    load_row(self, row, radius);
                continue;
            }
            const float *ahead = row_to_fetch(self, front, step, radius);
            if (end - first == BAND && step < steps)
                step_rows(self, step, first, BAND, ahead, radius, is_restrained, false);
            else if (end - first == BAND)
                step_rows(self, step, first, BAND, ahead, radius, is_restrained, true);
            else
                for (int row = first; row < end; row++)
                    if (step < steps)
                        step_rows(self, step, row, 1, ahead, radius, is_restrained, false);
                    else
                        step_rows(self, step, row, 1, ahead, radius, is_restrained, true);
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
    self.is_fixed = job->cells.boundary == CN_FIXED_CELLS;
    self.repeats_left = job->cells.boundary == CN_ZERO_FLUX_CELLS && self.first_column == 0;
    const int edge = job->cells.width - self.first_column;
    self.edge = !self.wraps && edge <= self.columns ? edge : 0;
    return self;
}

/* The cells west of a row are never overwritten, so once is enough. */
static void fill_outside(const tile *self)
{
    const float outside = self->job->cells.outside;
    for (int steps = 0; steps < 2; steps++) {
        for (int i = -CN_CELL_FRAME; i < self->columns + CN_CELL_FRAME; i++)
            self->memory->outside[outputs_after(steps) + i] = outside;
        for (int row = 0; row < CN_CPU_TILE_RING; row++)
            for (int i = -CN_CELL_FRAME; i < 0; i++)
                self->memory->rows[row][outputs_after(steps) + i] = outside;
    }
}

static void visit_tile(void *argument, size_t index, int worker)
{
    const cn_cpu_tile_job *job = argument;
    const int tile_x = (int)index % job->visit.tiles_x, tile_y = (int)index / job->visit.tiles_x;
    if (tile_can_rest(job->marks, job->cells, job->visit, tile_x, tile_y))
        return;
    tile self = tile_at(job, tile_x, tile_y, worker);
    if (self.is_fixed)
        fill_outside(&self);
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
