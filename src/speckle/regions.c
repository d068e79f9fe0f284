/* speckle.regions: the course of flow over time in parts of the frame. */
#include "report/plot.h"
#include "speckle/areas.h"
#include "speckle/series.h"

#include "device/prelude.clh"
#include "speckle/recipe.clh"

enum { LABELS_PORT = CN_FIRST_OWN_PORT, BASELINE_PORT };
enum { COURSES_PORT, PLOT_PORT };
enum { FRAME, TIME, REGION, PIXELS, CONTRAST, FLOW, RELATIVE_FLOW, COLUMNS };

typedef struct baseline {
    double sum, count;
} baseline;

typedef struct follower {
    cn_series series;
    cn_recipe recipe; /* for flow; the series gives what is averaged */
    cn_areas areas;
    cn_buffer *map;
    float *host_map;
    cn_period period;
    baseline *baselines; /* for each region; NULL without a baseline */
    size_t maps_in_period;
    bool holds_rows;
    cornu_table *rows; /* those held for the baseline or the plot */
    size_t rows_given;
    cn_column_spec columns[COLUMNS];
} follower;

static cornu_status find_areas(cn_step *step, follower *self, size_t bytes)
{
    const char *text = cn_step_value(step, "rectangles")->text;
    const int width = self->series.width, height = self->series.height;
    const cn_corner corner = cn_corner_of(&step->metadata);
    if (!cn_step_has_input(step, LABELS_PORT))
        return cn_areas_from_text(&self->areas, text,
                                  (cn_rectangle){(long)corner.x, (long)corner.y, width, height},
                                  step->error);
    if (text)
        return cn_fail(step->error, CORNU_ERROR_USAGE, "labels: give them or rectangles, not both");
    CN_TRY(cn_load_companion(step, LABELS_PORT, "labels", self->map));
    CN_TRY(cn_buffer_read(step->device, self->map, 0, self->host_map, bytes, step->error));
    return cn_areas_from_labels(&self->areas, self->host_map, width, height, step->error);
}

static void add_to_baseline(baseline *base, double flow)
{
    if (!isnan(flow))
        *base = (baseline){base->sum + flow, base->count + 1};
}

static double number_at(const cn_column *column, size_t row)
{
    return column->type == CORNU_COLUMN_REAL      ? column->reals[row]
           : column->type == CORNU_COLUMN_INTEGER ? (double)column->integers[row]
                                                  : NAN;
}

static cornu_status read_baselines(cn_step *step, follower *self)
{
    const cornu_table *table = cn_step_input_table(step, BASELINE_PORT);
    const char *flow_name = self->columns[FLOW].name;
    const ptrdiff_t regions = cornu_table_find(table, "region");
    const ptrdiff_t flows = cornu_table_find(table, flow_name);
    if (regions < 0 || flows < 0)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "baseline: it needs the columns region and %s, as this command writes them",
                       flow_name);
    for (int i = 0; i < self->areas.count; i++) {
        const int64_t number = self->areas.items[i].number;
        for (size_t row = 0; row < table->rows; row++)
            if (number_at(&table->columns[regions], row) == (double)number)
                add_to_baseline(&self->baselines[i], number_at(&table->columns[flows], row));
        if (self->baselines[i].count == 0)
            return cn_fail(step->error, CORNU_ERROR_DATA, "baseline: it has no flow for region %d",
                           (int)number);
    }
    return CORNU_OK;
}

static size_t column_count(const follower *self)
{
    return self->baselines ? COLUMNS : RELATIVE_FLOW;
}

static cornu_status start_table(cn_step *step, follower *self)
{
    const bool per_second = cn_step_value(step, "per_second")->number != 0;
    const cn_column_spec columns[COLUMNS] = {
        {"frame", CORNU_COLUMN_INTEGER},
        {"time_s", CORNU_COLUMN_REAL},
        {"region", CORNU_COLUMN_INTEGER},
        {"pixels", CORNU_COLUMN_INTEGER},
        {"contrast", CORNU_COLUMN_REAL},
        {per_second ? "flow_per_s" : "flow", CORNU_COLUMN_REAL},
        {"relative_flow", CORNU_COLUMN_REAL}};
    memcpy(self->columns, columns, sizeof columns);
    if (self->period.known || cn_step_has_input(step, BASELINE_PORT)) {
        self->baselines = calloc((size_t)self->areas.count, sizeof *self->baselines);
        if (!self->baselines)
            return cn_out_of_memory(step->error);
        if (!self->period.known)
            CN_TRY(read_baselines(step, self));
    }
    self->holds_rows = self->period.known;
    return cn_table_create(columns, column_count(self), &self->rows, step->error);
}

static cornu_status prepare(cn_step *step, void *state)
{
    follower *self = state;
    CN_TRY(cn_baseline_period(step, &self->period));
    CN_TRY(cn_period_check(step, self->period, BASELINE_PORT));
    CN_TRY(cn_series_start(&self->series, step));
    self->recipe = self->series.meter.recipe;
    self->series.meter.recipe.result = self->series.averaged;
    if (isnan(cn_frame_span(step, 0).first_s))
        cn_step_warn(step, "the recording has no times, so time_s is empty; give fps");
    const size_t bytes = (size_t)self->series.width * self->series.height * sizeof(float);
    self->map = cn_arena_buffer(&step->arena, bytes);
    self->host_map = malloc(bytes);
    if (!self->host_map)
        return cn_out_of_memory(step->error);
    CN_TRY(find_areas(step, self, bytes));
    return start_table(step, self);
}

static cornu_status measure_map(cn_step *step, follower *self)
{
    cn_areas *areas = &self->areas;
    CN_TRY(cn_series_take(&self->series, step, 1, self->map));
    CN_TRY(cn_buffer_read(step->device, self->map, areas->first_pixel * sizeof(float),
                          self->host_map + areas->first_pixel,
                          (areas->end_pixel - areas->first_pixel) * sizeof(float), step->error));
    cn_areas_measure(areas, self->host_map);

    const cn_time_span span = self->series.span;
    const cn_relation relation =
        self->holds_rows ? cn_period_relation(self->period, span) : CN_PAST;
    self->maps_in_period += relation == CN_WITHIN;
    self->holds_rows = relation != CN_PAST;
    size_t row = self->rows->rows;
    CN_TRY(cn_table_resize(self->rows, row + (size_t)areas->count, step->error));
    const cn_column *columns = self->rows->columns;
    for (int i = 0; i < areas->count; i++, row++) {
        const cn_area *area = &areas->items[i];
        const bool is_contrast = self->series.averaged == CN_CONTRAST;
        const float square = (float)(area->mean * area->mean);
        columns[FRAME].integers[row] = (int64_t)span.first_frame;
        columns[TIME].reals[row] = (span.first_s + span.last_s) / 2;
        columns[REGION].integers[row] = area->number;
        columns[PIXELS].integers[row] = area->pixels;
        columns[CONTRAST].reals[row] = is_contrast ? (float)area->mean : NAN;
        columns[FLOW].reals[row] =
            is_contrast ? result_of(self->recipe, self->recipe.result, square) : (float)area->mean;
        if (relation == CN_WITHIN)
            add_to_baseline(&self->baselines[i], columns[FLOW].reals[row]);
    }
    return CORNU_OK;
}

static cornu_status give_rows(cn_step *step, follower *self)
{
    const size_t first = self->rows_given, count = self->rows->rows - first;
    if (self->holds_rows || count == 0)
        return CORNU_OK;
    if (self->period.known && self->maps_in_period == 0)
        return cn_fail(step->error, CORNU_ERROR_DATA, "baseline: no map lies within the period");
    const cn_column *columns = self->rows->columns;
    for (size_t row = first; self->baselines && row < first + count; row++) {
        const baseline base = self->baselines[row % (size_t)self->areas.count];
        columns[RELATIVE_FLOW].reals[row] =
            base.sum > 0 ? (float)(columns[FLOW].reals[row] / (base.sum / base.count)) : NAN;
    }
    cornu_table *given = NULL;
    CN_TRY(cn_step_output_table(step, COURSES_PORT, self->columns, column_count(self), &given));
    CN_TRY(cn_table_resize(given, count, step->error));
    for (size_t i = 0; i < column_count(self); i++)
        memcpy(given->columns[i].cells, columns[i].reals + first, count * sizeof(double));
    self->rows_given = cn_step_wants(step, PLOT_PORT) ? first + count : 0;
    return cn_table_resize(self->rows, self->rows_given, step->error);
}

static cornu_status process(cn_step *step, void *state)
{
    follower *self = state;
    int due = 0;
    CN_TRY(cn_series_advance(&self->series, step, 1, &due));
    if (due)
        CN_TRY(measure_map(step, self));
    return give_rows(step, self);
}

static cornu_status give_plot(cn_step *step, const follower *self)
{
    const cn_column *columns = self->rows->columns;
    const bool has_times = !isnan(columns[TIME].reals[0]);
    const cn_plot plot = {.x = &columns[has_times ? TIME : FRAME],
                          .y = &columns[self->baselines ? RELATIVE_FLOW : FLOW],
                          .names = &columns[REGION],
                          .rows = self->rows->rows,
                          .curves = (size_t)self->areas.count,
                          .x_title = has_times ? "time (s)" : "frame",
                          .y_title = cn_flow_quantity(step, self->baselines != NULL)};
    const cn_image_format format = {CORNU_UINT8, 1, CN_PLOT_HEIGHT, CN_PLOT_WIDTH, 3};
    const size_t bytes = sizeof(cn_colour) * CN_PLOT_WIDTH * CN_PLOT_HEIGHT;
    cornu_array *image = NULL;
    CN_TRY(cn_step_output(step, PLOT_PORT, format, &image));
    image->metadata = cn_unknown_metadata();
    image->drawing = cn_plot_svg(&plot);
    cn_colour *pixels = image->drawing ? malloc(bytes) : NULL;
    if (!pixels)
        return cn_out_of_memory(step->error);
    cn_draw_plot((cn_canvas){pixels, CN_PLOT_WIDTH, CN_PLOT_HEIGHT}, &plot);
    cn_buffer_write(step->device, image->buffer, 0, pixels, bytes);
    free(pixels);
    return CORNU_OK;
}

static cornu_status flush(cn_step *step, void *state)
{
    follower *self = state;
    int due = 0;
    CN_TRY(cn_series_end(&self->series, step, &due));
    if (due)
        CN_TRY(measure_map(step, self));
    if (self->holds_rows && self->maps_in_period > 0)
        cn_step_warn(step,
                     "baseline: no map comes after the period, as the last ends at frame %.0f",
                     self->series.span.last_frame);
    self->holds_rows = false;
    CN_TRY(give_rows(step, self));
    return cn_step_wants(step, PLOT_PORT) && self->rows->rows ? give_plot(step, self) : CORNU_OK;
}

static void release(void *state)
{
    follower *self = state;
    cn_series_release(&self->series);
    cn_areas_clear(&self->areas);
    cornu_table_release(self->rows);
    free(self->host_map);
    free(self->baselines);
}

// clang-format off
const cornu_descriptor cn_speckle_regions = {
    .name = "speckle.regions",
    .summary = "Follow blood flow over time in regions of the frame",
    .help = "Gives a row for each region in each map of `cornu speckle flow`. Without rectangles "
            "or labels, the region is the whole frame.\n"
            "The columns are frame (the first of the map), time_s (its middle), region, pixels "
            "(those that are not NaN), contrast, flow or flow_per_s, and with a baseline "
            "relative_flow.",
    .example = "cornu speckle regions run.tif --rectangles \"100,40,32,32;300,200,16,64\" --fps 50 "
               "--baseline-period 0s:30s -o courses.csv --plot courses.png\n"
               "cornu speckle regions after.tif --labels vessels.png --baseline before.csv",
    .reach = CN_REACH_STREAM,
    .inputs = (const cornu_field[]){
        CN_SPECKLE_INPUTS,
        {.name = "labels", .type = CN_IMAGE, .use = CN_CONSTANT,
         .help = "An image in which each value but 0 marks a region"},
        {.name = "baseline", .type = CN_TABLE, .use = CN_CONSTANT,
         .help = "An earlier table of the same regions; flow is related to its means"},
        {0}},
    .outputs = (const cornu_field[]){
        {.name = "courses", .type = CN_TABLE, .help = "Flow in each region over time"},
        {.name = "plot", .type = CN_IMAGE, .help = "A picture of the courses, as PNG or SVG"},
        {0}},
    .parameters = (const cornu_field[]){
        {.name = "rectangles", .type = CN_TEXT,
         .help = "X,Y,WIDTH,HEIGHT in pixels, or several with ';'. They are numbered from 1"},
        CN_SERIES_PARAMETERS,
        CN_FLOW_PARAMETERS,
        {0}},
    .takes_batches = true,
    .state_size = sizeof(follower),
    .check = cn_series_check,
    .prepare = prepare,
    .process = process,
    .flush = flush,
    .release = release,
};
// clang-format on
