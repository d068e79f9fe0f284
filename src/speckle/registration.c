#include "speckle/registration.h"

#include "core/arithmetic.h"
#include "operation/operation.h"
#include "speckle/registration.cl.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_SIDE = 32, /* pixels */
    WIDEST_BINNED_BY_2 = 640,
    COARSE_SIDE = 64, /* bins, at most */
    REFERENCE_MAPS = 16,
    NEAR = 2, /* bins to each side that one step of the climb looks */
    NEAR_SIDE = 2 * NEAR + 1,
    MOST_STEPS = 12,
    WAYS = 64,
    GPU_BAND_ROWS = 16
};

/* In standard errors of a correlation. */
#define SIGNIFICANT 5

/* Of the last correlation. Below it, the subject may have jumped. */
#define WEAKENED 0.8

static bool registers(const cn_step *step)
{
    return cn_step_value(step, "register")->number != 0;
}

cornu_status cn_registration_split(const cn_step *step)
{
    return registers(step)
               ? cn_fail(step->error, CORNU_ERROR_USAGE, "register aligns every map with the first")
               : CORNU_OK;
}

static cn_binned_maps create_bins(cn_arena *arena, int width, int height, int bin)
{
    const size_t bytes = (size_t)width * (size_t)height * sizeof(float);
    const cn_binned_maps maps = {width, height, bin, cn_arena_buffer(arena, bytes),
                                 cn_arena_buffer(arena, bytes)};
    cn_buffer_fill(arena->device, maps.reference, 0x7fc00000u, bytes); /* NaN */
    return maps;
}

static cn_shift_grid search_of(const cn_registration *self, const cn_binned_maps *maps, int x,
                               int y, int reach)
{
    const bool is_banded = self->device->info.kind != CN_CPU && maps == &self->fine;
    const int rows = is_banded ? GPU_BAND_ROWS : maps->height;
    return (cn_shift_grid){maps->width,
                           maps->height,
                           x - reach,
                           y - reach,
                           2 * reach + 1,
                           rows,
                           CN_DIVIDE_UP(maps->height, rows)};
}

static size_t sum_count(cn_shift_grid search)
{
    return (size_t)search.side * (size_t)search.side * CN_CORRELATION_SUMS;
}

static size_t column_count(cn_shift_grid search)
{
    return sum_count(search) * (size_t)search.bands * (size_t)search.width;
}

cornu_status cn_registration_start(cn_registration *self, cn_step *step, const cn_meter *meter,
                                   bool watches)
{
    const int width = meter->width, height = meter->height, window = meter->method.window;
    const bool is_small = CN_MIN(width, height) < LEAST_SIDE + window;
    if (registers(step) && is_small)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "register: the frame is %dx%d, and this window needs %dx%d", width, height,
                       LEAST_SIDE + window, LEAST_SIDE + window);
    if (!registers(step) && (!watches || is_small))
        return CORNU_OK;
    const int bin = CN_MAX(width, height) > WIDEST_BINNED_BY_2 ? 4 : 2;
    const int spacing = meter->intake.pattern.kind == CN_COLOUR_MOSAIC ? 2 : 1;
    self->device = step->device;
    self->planes = meter->planes;
    self->grain = CN_MAX(spacing * window, bin) + 2;
    self->binning =
        (cn_binning){width, height, width / bin, spacing * (window / 2), meter->method.averaged};
    const cn_binned_maps fine = self->fine =
        create_bins(&step->arena, width / bin, height / bin, bin);
    const int factor = CN_MIN(CN_DIVIDE_UP(CN_MAX(fine.width, fine.height), COARSE_SIDE),
                              CN_MIN(fine.width, fine.height) / 8);
    self->coarse =
        create_bins(&step->arena, fine.width / factor, fine.height / factor, bin * factor);
    self->coarse_reach = CN_MIN(self->coarse.width, self->coarse.height) / 4;
    const cn_shift_grid near = search_of(self, &self->fine, 0, 0, NEAR);
    const cn_shift_grid far = search_of(self, &self->coarse, 0, 0, self->coarse_reach);
    const size_t bytes = CN_MAX(sum_count(near) * WAYS, sum_count(far)) * sizeof(float);
    self->columns = cn_arena_buffer(&step->arena,
                                    CN_MAX(column_count(near), column_count(far)) * sizeof(float));
    self->aligned = cn_arena_buffer(&step->arena, (size_t)fine.width * fine.height * sizeof(float));
    self->sums = cn_arena_buffer(&step->arena, bytes);
    if (registers(step))
        self->moved = cn_arena_buffer(&step->arena, meter->planes * cn_meter_map_bytes(meter));
    self->host_sums = malloc(bytes);
    return self->host_sums ? CORNU_OK : cn_out_of_memory(step->error);
}

void cn_registration_release(cn_registration *self)
{
    free(self->host_sums);
}

/* A shift in bins, and how well the maps agree there. */
typedef struct match {
    double x, y, correlation;
    double error; /* the standard error of a correlation of noise */
} match;

static int ways_of(cn_shift_grid search)
{
    return search.bands > 1 ? WAYS : 1;
}

static cornu_status correlate(cn_registration *self, const cn_binned_maps *maps,
                              cn_shift_grid search, cn_error *error)
{
    cn_device *device = self->device;
    const int ways = ways_of(search);
    cn_grid grid = CN_STRETCH_GRID(device, search.width, search.side * search.side);
    grid.z = search.bands;
    grid.grain = maps == &self->fine ? 2 : 64;
    cn_launch_correlate_columns(device, grid, search, maps->reference, maps->newest, self->columns);
    cn_launch_sum_correlations(device, (cn_grid){ways, (int)sum_count(search)}, self->columns,
                               search.bands * search.width, ways, self->sums);
    return cn_buffer_read(device, self->sums, 0, self->host_sums,
                          sum_count(search) * ways * sizeof(float), error);
}

/* Of the last search. Where the maps hardly overlap or are flat, the correlation is 0. */
static match match_at(const cn_registration *self, const cn_binned_maps *maps, cn_shift_grid search,
                      int column, int row)
{
    const int ways = ways_of(search);
    const float *parts =
        self->host_sums + (size_t)(row * search.side + column) * CN_CORRELATION_SUMS * ways;
    double sums[CN_CORRELATION_SUMS] = {0};
    for (int i = 0; i < CN_CORRELATION_SUMS; i++)
        for (int way = 0; way < ways; way++)
            sums[i] += parts[i * ways + way];
    const double pairs = sums[CN_PAIRS], a = sums[CN_SUM_A], b = sums[CN_SUM_B];
    const double spreads = (pairs * sums[CN_SUM_AA] - a * a) * (pairs * sums[CN_SUM_BB] - b * b);
    const bool is_usable = 8 * pairs > maps->width * maps->height && spreads > 1e-9 * a * a * b * b;
    return (match){search.left + column, search.top + row,
                   is_usable ? (pairs * sums[CN_SUM_AB] - a * b) / sqrt(spreads) : 0,
                   fmax(self->grain / maps->bin, 1) / sqrt(fmax(pairs, 1))};
}

/* Of the difference between two correlations: only what the maps do not share is noise. */
static double noise_of(match found)
{
    return fmax(1 - found.correlation, 0.01) * found.error;
}

/* The further a shift is from (x, y), the more of them chance could favour. */
static match best_match(const cn_registration *self, const cn_binned_maps *maps,
                        cn_shift_grid search, double x, double y)
{
    match best = {0};
    double best_score = -INFINITY;
    for (int row = 0; row < search.side; row++)
        for (int column = 0; column < search.side; column++) {
            const match found = match_at(self, maps, search, column, row);
            const double score =
                found.correlation - 2 * noise_of(found) * sqrt(hypot(found.x - x, found.y - y));
            if (score > best_score) {
                best = found;
                best_score = score;
            }
        }
    return best;
}

/* The top of the quadric through a match and its neighbours. Noise is added to the curvature, so
 * that a direction in which the subject looks the same gets no shift. */
static match between_bins(const cn_registration *self, cn_shift_grid search, match found)
{
    double at[3][3];
    for (int y = 0; y < 3; y++)
        for (int x = 0; x < 3; x++)
            at[y][x] = match_at(self, &self->fine, search, (int)found.x - search.left + x - 1,
                                (int)found.y - search.top + y - 1)
                           .correlation;
    const double damping = noise_of(found);
    const double slope_x = (at[1][2] - at[1][0]) / 2, slope_y = (at[2][1] - at[0][1]) / 2;
    const double xx = fmax(2 * at[1][1] - at[1][0] - at[1][2], 0);
    const double yy = fmax(2 * at[1][1] - at[0][1] - at[2][1], 0);
    const double twist = (at[0][2] + at[2][0] - at[0][0] - at[2][2]) / 4;
    const double xy = CN_CLAMP(twist, -sqrt(xx * yy), sqrt(xx * yy));
    const double determinant = (xx + damping) * (yy + damping) - xy * xy;
    found.x += CN_CLAMP(((yy + damping) * slope_x - xy * slope_y) / determinant, -1, 1);
    found.y += CN_CLAMP(((xx + damping) * slope_y - xy * slope_x) / determinant, -1, 1);
    return found;
}

static cornu_status climb(cn_registration *self, cn_shift start, match *found, cn_error *error)
{
    const double x = round(start.x / self->fine.bin), y = round(start.y / self->fine.bin);
    *found = (match){x, y};
    for (int i = 0; i < MOST_STEPS; i++) {
        const match centre = *found;
        const cn_shift_grid search =
            search_of(self, &self->fine, (int)centre.x, (int)centre.y, NEAR);
        CN_TRY(correlate(self, &self->fine, search, error));
        *found = best_match(self, &self->fine, search, x, y);
        if (fabs(found->x - centre.x) < NEAR && fabs(found->y - centre.y) < NEAR) {
            *found = between_bins(self, search, *found);
            break;
        }
    }
    return CORNU_OK;
}

static void coarsen(const cn_registration *self, const cn_buffer *fine, cn_buffer *coarse)
{
    cn_launch_coarsen_bins(self->device, (cn_grid){self->coarse.width, self->coarse.height}, fine,
                           self->fine.width, self->coarse.bin / self->fine.bin, coarse);
}

/* Looks a quarter of the frame round the last shift, and keeps what is clearly better. */
static cornu_status look_further(cn_registration *self, match *found, cn_error *error)
{
    const cn_binned_maps *coarse = &self->coarse;
    const double x = self->shift.x / coarse->bin, y = self->shift.y / coarse->bin;
    const cn_shift_grid search =
        search_of(self, coarse, (int)round(x), (int)round(y), self->coarse_reach);
    coarsen(self, self->fine.newest, coarse->newest);
    coarsen(self, self->fine.reference, coarse->reference);
    CN_TRY(correlate(self, coarse, search, error));
    const match rough = best_match(self, coarse, search, x, y);
    if (rough.correlation < SIGNIFICANT * rough.error || hypot(rough.x - x, rough.y - y) < 1)
        return CORNU_OK;
    match rival;
    CN_TRY(climb(self, (cn_shift){rough.x * coarse->bin, rough.y * coarse->bin}, &rival, error));
    if (rival.correlation > found->correlation + SIGNIFICANT * noise_of(rival))
        *found = rival;
    return CORNU_OK;
}

static cornu_status find_shift(cn_registration *self, cn_error *error)
{
    match found;
    CN_TRY(climb(self, self->shift, &found, error));
    if (!(found.correlation >= WEAKENED * self->correlation))
        CN_TRY(look_further(self, &found, error));
    self->correlation = found.correlation >= SIGNIFICANT * found.error ? found.correlation : NAN;
    if (!isnan(self->correlation))
        self->shift = (cn_shift){found.x * self->fine.bin, found.y * self->fine.bin};
    return CORNU_OK;
}

static cornu_status give_row(const cn_registration *self, cn_step *step, cn_time_span span)
{
    static const cn_column_spec columns[] = {{"frame", CORNU_COLUMN_INTEGER},
                                             {"time_s", CORNU_COLUMN_REAL},
                                             {"shift_x_px", CORNU_COLUMN_REAL},
                                             {"shift_y_px", CORNU_COLUMN_REAL},
                                             {"correlation", CORNU_COLUMN_REAL}};
    const int port = cn_field_find(cn_step_operation(step)->descriptor->outputs, "shifts");
    if (!cn_step_wants(step, port))
        return CORNU_OK;
    cornu_table *table = NULL;
    CN_TRY(cn_step_output_table(step, port, columns, CN_COUNT(columns), &table));
    CN_TRY(cn_table_resize(table, 1, step->error));
    const double values[] = {(span.first_s + span.last_s) / 2, (float)self->shift.x,
                             (float)self->shift.y, (float)self->correlation};
    table->columns[0].integers[0] = (int64_t)span.first_frame;
    for (size_t i = 0; i < CN_COUNT(values); i++)
        table->columns[i + 1].reals[0] = values[i];
    return CORNU_OK;
}

static void move_back(const cn_registration *self, const cn_buffer *planes, cn_grid size, int bin,
                      cn_buffer *moved)
{
    cn_grid grid = CN_STRETCH_GRID(self->device, size.x, size.y);
    grid.z = size.z;
    cn_launch_shift_planes(self->device, grid, planes, size.x, size.y, (float)(self->shift.x / bin),
                           (float)(self->shift.y / bin), moved);
}

cornu_status cn_registration_follow(cn_registration *self, cn_step *step, cn_time_span span,
                                    const cn_buffer **map)
{
    if (!self->device)
        return CORNU_OK;
    const cn_binned_maps *fine = &self->fine;
    const cn_grid bins = {fine->width, fine->height};
    cn_device_stage(self->device, "register");
    (fine->bin == 2 ? cn_launch_bin_maps_by_2 : cn_launch_bin_maps_by_4)(
        self->device, bins, self->binning, *map, fine->newest);
    if (self->maps_in_reference == 0)
        self->correlation = 1;
    else
        CN_TRY(find_shift(self, step->error));
    const bool is_settled = self->maps_in_reference == REFERENCE_MAPS;
    if (!is_settled) {
        move_back(self, fine->newest, bins, fine->bin, self->aligned);
        cn_launch_add_to_reference(self->device, bins, self->aligned, fine->width,
                                   1.0f / (float)++self->maps_in_reference, fine->reference);
    }
    if (!self->moved)
        return CORNU_OK;
    if (isnan(self->correlation) && is_settled && !self->has_warned) {
        cn_step_warn(
            step,
            "register: frame %.0f shows too little of the first maps' pattern; such frames "
            "keep the shift before them, and have no correlation in the shifts",
            span.first_frame);
        self->has_warned = true;
    }
    const int width = self->binning.map_width, height = self->binning.map_height;
    move_back(self, *map, (cn_grid){width, height, self->planes}, 1, self->moved);
    *map = self->moved;
    return give_row(self, step, span);
}
