#include "cnn/cpu_layer_tiles.h"

#include "cnn/vectors.h"
#include "core/arithmetic.h"
#include "device/prelude.clh"

#include "cnn/couplings.clh"

/* The vectors of a row whose sums stay in registers through all the couplings. */
enum { VECTORS = 8, RUN = VECTORS * CN_LANES, PITCH = CN_LAYER_TILE_PITCH };

/* Rows and columns count from the corner of the halo. */
typedef struct tile {
    const cn_cpu_layer_job *job;
    float *memory; /* that corner in the first plane */
    ptrdiff_t plane;
    bool wraps;
    int first_x, first_y; /* the corner in the image */
    int columns, rows;
    int from_x, to_x, from_y, to_y; /* the part that has cells */
    float change;
} tile;

CN_INLINE float *states_of(const tile *self, int layer)
{
    return self->memory + 2 * layer * self->plane;
}

/* u does not change, and has one copy. */
CN_INLINE float *plane_of(const tile *self, int plane, int step)
{
    const cn_cell_stack *stack = &self->job->stack;
    const int copy = plane == stack->input_plane ? 0 : step % 2;
    return states_of(self, stack->count + plane) + copy * self->plane;
}

CN_INLINE void add_coupling(const cn_coupling *link, int kind, const float *source,
                            const float *centre, cn_floats *sums)
{
    static const int square[] = {-PITCH - 1, -PITCH,    1 - PITCH, -1,       0,
                                 1,          PITCH - 1, PITCH,     PITCH + 1};
    const cn_floats slope = cn_splat(link->slope), offset = cn_splat(link->offset);
    const cn_floats share = cn_splat(link->centre_share);
    cn_floats centres[VECTORS];
    UNROLL
    for (int j = 0; j < VECTORS; j++) {
        centres[j] = cn_load(centre + j * CN_LANES);
        if (kind == CN_RAMP)
            centres[j] = vector_multiply_add(slope * share, centres[j], offset);
    }
    const bool is_row = link->shape == CN_ROW;
    source += is_row ? link->row * PITCH : 0;
    for (unsigned taps = (unsigned)link->taps; taps; taps &= taps - 1) {
        const int tap = __builtin_ctz(taps);
        const float *place = source + (is_row ? tap - 3 : square[tap]);
        UNROLL
        for (int j = 0; j < VECTORS; j++) {
            cn_floats value = cn_load(place + j * CN_LANES);
            if (kind != CN_LINEAR) {
                const cn_floats d =
                    kind == CN_RAMP ? value : vector_multiply_add(share, centres[j], value);
                const cn_floats rise = vector_multiply_add(
                    slope, kind == CN_EVEN_PRODUCT ? (cn_floats)((cn_ints)d & INT32_MAX) : d,
                    kind == CN_RAMP ? centres[j] : offset);
                value = cn_lesser(cn_greater(rise, cn_splat(0)), cn_splat(1));
                value = kind == CN_RAMP ? value : d * value;
            }
            sums[j] = vector_multiply_add(cn_splat(link->weights[tap]), value, sums[j]);
        }
    }
}

CN_INLINE void publish(const tile *self, const cn_cell_layer *layer, int step, ptrdiff_t at,
                       const cn_floats *x)
{
    if (layer->state_plane >= 0) {
        float *target = plane_of(self, layer->state_plane, step) + at;
        UNROLL
        for (int j = 0; j < VECTORS; j++)
            cn_store(target + j * CN_LANES, x[j]);
    }
    if (layer->output_plane < 0)
        return;
    float *target = plane_of(self, layer->output_plane, step) + at;
    if (self->job->stack.is_binary) {
        UNROLL
        for (int j = 0; j < VECTORS; j++)
            cn_store(target + j * CN_LANES, cn_select(x[j] > 0, cn_splat(1), cn_splat(-1)));
    } else {
        UNROLL
        for (int j = 0; j < VECTORS; j++)
            cn_store(target + j * CN_LANES, output_of(x[j]));
    }
}

/* Takes a row of a layer from `step` steps to one more. */
static void step_row(const tile *given, int index, int step, int row)
{
    const tile own = *given, *self = &own;
    const cn_cpu_layer_job *job = self->job;
    const cn_cell_layer layer = job->stack.layers[index];
    float *states = states_of(self, index);
    for (ptrdiff_t at = row * PITCH + self->from_x; at < row * PITCH + self->to_x; at += RUN) {
        const float *biases = states + self->plane + at;
        cn_floats sums[VECTORS];
        UNROLL
        for (int j = 0; j < VECTORS; j++)
            sums[j] = vector_multiply_add(cn_splat(layer.keep), cn_load(states + at + j * CN_LANES),
                                          cn_load(biases + j * CN_LANES));
        if (layer.gain != 0) {
            UNROLL
            for (int j = 0; j < VECTORS; j++)
                sums[j] = vector_multiply_add(
                    cn_splat(layer.gain), output_of(cn_load(states + at + j * CN_LANES)), sums[j]);
        }
        for (int k = layer.first; k < layer.end; k++) {
            const cn_coupling *link = &job->couplings[k];
            const float *source = plane_of(self, link->source, step) + at;
            const float *centre = plane_of(self, link->centre, step) + at;
            if (link->kind == CN_LINEAR)
                add_coupling(link, CN_LINEAR, source, centre, sums);
            else if (link->kind == CN_RAMP)
                add_coupling(link, CN_RAMP, source, centre, sums);
            else if (link->kind == CN_PRODUCT)
                add_coupling(link, CN_PRODUCT, source, centre, sums);
            else
                add_coupling(link, CN_EVEN_PRODUCT, source, centre, sums);
        }
        if (job->visit.is_restrained) {
            UNROLL
            for (int j = 0; j < VECTORS; j++) {
                const cn_floats bias = cn_load(biases + j * CN_LANES);
                const float rounder = job->rule.rounder;
                sums[j] =
                    cn_select(bias != bias, // NOLINT(misc-redundant-expression)
                              cn_load(states + at + j * CN_LANES),
                              (vector_saturate(sums[j], job->rule.limit) + rounder) - rounder);
            }
        }
        UNROLL
        for (int j = 0; j < VECTORS; j++)
            cn_store(states + at + j * CN_LANES, sums[j]);
        publish(self, &layer, step + 1, at, sums);
    }
}

static void load_plane(const tile *self, const float *stacked, int layer, float *target)
{
    const cn_cell_grid *cells = &self->job->cells;
    const int first = cell_for(self->first_x + self->from_x, cells->width, cells->boundary);
    for (int row = self->from_y; row < self->to_y; row++) {
        const int y = cell_for(self->first_y + row, cells->height, cells->boundary);
        const float *source = stacked + ((size_t)layer * cells->height + y) * cells->pitch;
        for (int done = self->from_x, column = first; done < self->to_x; column = 0) {
            const int count = CN_MIN(self->to_x - done, cells->width - column);
            memcpy(target + row * PITCH + done, source + column, (size_t)count * sizeof(float));
            done += count;
        }
    }
}

/* Puts the boundary where the tile meets an edge of the image. */
static void fill_frame(const tile *self, float *plane)
{
    const cn_cell_grid *cells = &self->job->cells;
    const bool is_fixed = cells->boundary == CN_FIXED_CELLS;
    const bool west = self->first_x <= 0, east = self->first_x + self->to_x == cells->width;
    const bool north = self->first_y <= 0, south = self->first_y + self->to_y == cells->height;
    const int reach = self->wraps ? 0 : self->job->stack.reach;
    for (int depth = 1; depth <= reach; depth++)
        for (int row = self->from_y; row < self->to_y && (west || east); row++) {
            float *first = plane + row * PITCH + self->from_x;
            float *last = plane + row * PITCH + self->to_x - 1;
            if (west)
                first[-depth] = is_fixed ? cells->outside : *first;
            if (east)
                last[depth] = is_fixed ? cells->outside : *last;
        }
    for (int depth = 1; depth <= reach; depth++)
        for (int x = self->from_x - reach; x < self->to_x + reach && (north || south); x++) {
            float *first = plane + self->from_y * PITCH + x;
            float *last = plane + (self->to_y - 1) * PITCH + x;
            if (north)
                first[-depth * PITCH] = is_fixed ? cells->outside : *first;
            if (south)
                last[depth * PITCH] = is_fixed ? cells->outside : *last;
        }
}

static void load_tile(const tile *self)
{
    const cn_cpu_layer_job *job = self->job;
    const cn_cell_stack *stack = &job->stack;
    if (stack->input_plane >= 0)
        load_plane(self, job->biases, stack->count, plane_of(self, stack->input_plane, 0));
    for (int layer = 0; layer < stack->count; layer++) {
        float *states = states_of(self, layer);
        load_plane(self, job->states, layer, states);
        load_plane(self, job->biases, layer, states + self->plane);
        for (int row = self->from_y; row < self->to_y; row++)
            for (int at = row * PITCH + self->from_x; at < row * PITCH + self->to_x; at += RUN) {
                cn_floats x[VECTORS];
                memcpy(x, states + at, sizeof x);
                publish(self, &stack->layers[layer], 0, at, x);
            }
    }
}

/* Stores the cells that are no halo. With `compares`, notes how far any is from what it replaces.
 */
static void store_tile(tile *self, bool compares)
{
    const cn_cpu_layer_job *job = self->job;
    const int halo_x = job->visit.halo_x, halo_y = job->visit.halo_y;
    const int count = self->columns - 2 * halo_x;
    /* The bits of a positive float are in the same order as its values. */
    int change = 0;
    for (int layer = 0; layer < job->stack.count; layer++)
        for (int row = halo_y; row < self->rows - halo_y; row++) {
            const float *x = states_of(self, layer) + row * PITCH + halo_x;
            float *kept =
                job->next + self->first_x + halo_x +
                ((size_t)layer * job->cells.height + self->first_y + row) * job->cells.pitch;
            for (int i = 0; i < (compares ? count : 0); i++)
                change = max(change, (int)float_bits(fabsf(x[i] - kept[i])));
            memcpy(kept, x, (size_t)count * sizeof(float));
        }
    self->change = float_from_bits((uint32_t)change);
}

static tile tile_at(const cn_cpu_layer_job *job, int tile_x, int tile_y, int worker)
{
    const cn_cell_visit visit = job->visit;
    const cn_cell_grid cells = job->cells;
    const int left = tile_x * visit.tile_width, top = tile_y * visit.tile_height;
    tile self = {.job = job,
                 .memory = job->memory + (size_t)worker * cn_cpu_layer_floats(&job->stack, visit) +
                           CN_CELL_FRAME * PITCH + CN_MAX_LANES,
                 .plane = (ptrdiff_t)cn_cpu_layer_plane(visit),
                 .wraps = cells.boundary == CN_PERIODIC_CELLS,
                 .first_x = left - visit.halo_x,
                 .first_y = top - visit.halo_y,
                 .columns = CN_MIN(visit.tile_width, cells.width - left) + 2 * visit.halo_x,
                 .rows = CN_MIN(visit.tile_height, cells.height - top) + 2 * visit.halo_y};
    self.from_x = self.wraps ? 0 : CN_MAX(-self.first_x, 0);
    self.memory -= self.from_x; /* so that whole runs fit in a row */
    self.from_y = self.wraps ? 0 : CN_MAX(-self.first_y, 0);
    self.to_x = self.wraps ? self.columns : CN_MIN(self.columns, cells.width - self.first_x);
    self.to_y = self.wraps ? self.rows : CN_MIN(self.rows, cells.height - self.first_y);
    return self;
}

static void visit_tile(void *argument, size_t index, int worker)
{
    const cn_cpu_layer_job *job = argument;
    const cn_cell_visit visit = job->visit;
    const int tile_x = (int)index % visit.tiles_x, tile_y = (int)index / visit.tiles_x;
    if (tile_can_rest(job->marks, job->cells, visit, tile_x, tile_y))
        return;
    tile self = tile_at(job, tile_x, tile_y, worker);
    load_tile(&self);
    for (int step = 0; step < visit.steps; step++) {
        if (visit.number && step == visit.steps - 1)
            store_tile(&self, false);
        for (int plane = 0; plane < job->stack.planes; plane++)
            if (step == 0 || plane != job->stack.input_plane)
                fill_frame(&self, plane_of(&self, plane, step));
        const int spoilt = visit.halo_y - (visit.steps - 1 - step) * job->spread;
        for (int row = CN_MAX(spoilt, self.from_y); row < CN_MIN(self.rows - spoilt, self.to_y);
             row++)
            for (int layer = 0; layer < job->stack.count; layer++)
                step_row(&self, layer, step, row);
    }
    store_tile(&self, visit.number != 0);
    leave_marks(job->marks, visit, tile_x, tile_y, self.change, job->rule.tolerance);
}

const cn_task CN_SIMD_NAME(cn_cpu_layer_task) = visit_tile;
