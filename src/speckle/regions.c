/* speckle.regions: the course of flow over time in parts of the frame. */
#include "report/plot.h"
#include "speckle/courses.h"
#include "speckle/motion_watch.h"
#include "speckle/origins.h"
#include "speckle/series.h"

#include "device/prelude.clh"
#include "speckle/moments.clh"

enum { LABELS_PORT = CN_FIRST_OWN_PORT, BASELINE_PORT };
enum { COURSES_PORT, PLOT_PORT, SUMMARY_PORT };
enum { FRAME, TIME, REGION, PIXELS, CONTRAST, FLOW, RELATIVE_FLOW, STATIC_SHARE, COLUMNS };

typedef struct baseline {
    double sum, count;
} baseline;

typedef struct follower {
    cn_series series;
    cn_areas areas;
    cn_motion_watch watch;
    float *host_map;
    cn_period period;
    baseline *baselines; /* for each region; NULL without a baseline */
    size_t maps_in_period;
    bool holds_rows;
    cornu_table *rows; /* with all COLUMNS: those held for the baseline, the plot or the summary */
    size_t rows_given;
    size_t rows_in_period; /* and before it */
    double period_end_s;   /* without a period, the start of the first map */
    const char *unit;
} follower;

static cornu_status find_areas(cn_step *step, follower *self, size_t bytes)
{
    const char *text = cn_step_value(step, "rectangles")->text;
    const int width = self->series.meter.width, height = self->series.meter.height;
    const cn_corner corner = cn_corner_of(&step->metadata);
    if (!cn_step_has_input(step, LABELS_PORT))
        return cn_areas_from_text(&self->areas, text,
                                  (cn_rectangle){(long)corner.x, (long)corner.y, width, height},
                                  step->error);
    if (text)
        return cn_fail(step->error, CORNU_ERROR_USAGE, "labels: give them or rectangles, not both");
    CN_TRY(cn_load_companion(step, LABELS_PORT, "labels", self->series.map));
    CN_TRY(cn_buffer_read(step->device, self->series.map, 0, self->host_map, bytes, step->error));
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

/* Labels are known only by their file, so the table's pixels tell whether they were others. NaN
 * takes some pixels away, but adds none. */
static cornu_status check_pixels(cn_step *step, const cn_areas *areas, int index, double most)
{
    double pixels = 0;
    for (size_t i = 0; i < areas->stretch_count; i++)
        pixels += areas->stretches[i].area == index ? areas->stretches[i].length : 0;
    const int number = (int)areas->items[index].number;
    if (most > pixels)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "baseline: its region %d has %.0f pixels, and this run's %.0f; make it "
                       "again for the same regions",
                       number, most, pixels);
    if (most < pixels && cn_step_has_input(step, LABELS_PORT))
        cn_step_warn(
            step,
            "baseline: its region %d has only %.0f of these %.0f pixels; were the labels the same?",
            number, most, pixels);
    return CORNU_OK;
}

static cornu_status read_baselines(cn_step *step, follower *self)
{
    const cornu_table *table = cn_step_input_table(step, BASELINE_PORT);
    const char *flow_name = self->rows->columns[FLOW].name;
    const ptrdiff_t regions = cornu_table_find(table, "region");
    const ptrdiff_t flows = cornu_table_find(table, flow_name);
    const ptrdiff_t pixels = cornu_table_find(table, "pixels");
    if (regions < 0 || flows < 0)
        return cn_fail(step->error, CORNU_ERROR_DATA,
                       "baseline: it needs the columns region and %s, as this command writes them",
                       flow_name);
    CN_TRY(cn_check_baseline_origin(step, BASELINE_PORT));
    for (int i = 0; i < self->areas.count; i++) {
        const int64_t number = self->areas.items[i].number;
        double most = NAN;
        for (size_t row = 0; row < table->rows; row++)
            if (number_at(&table->columns[regions], row) == (double)number) {
                add_to_baseline(&self->baselines[i], number_at(&table->columns[flows], row));
                most = pixels < 0 ? NAN : fmax(most, number_at(&table->columns[pixels], row));
            }
        if (self->baselines[i].count == 0)
            return cn_fail(step->error, CORNU_ERROR_DATA, "baseline: it has no flow for region %d",
                           (int)number);
        CN_TRY(check_pixels(step, &self->areas, i, most));
    }
    return CORNU_OK;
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
        {"relative_flow", CORNU_COLUMN_REAL},
        {"static_share", CORNU_COLUMN_REAL}};
    CN_TRY(cn_table_create(columns, COLUMNS, &self->rows, step->error));
    self->unit = !self->series.meter.method.is_calibrated ? "uncalibrated index"
                 : per_second                             ? "1/s"
                                                          : "T/tau";
    if (self->period.known || cn_step_has_input(step, BASELINE_PORT)) {
        self->baselines = calloc((size_t)self->areas.count, sizeof *self->baselines);
        if (!self->baselines)
            return cn_out_of_memory(step->error);
        if (!self->period.known)
            CN_TRY(read_baselines(step, self));
    }
    self->holds_rows = self->period.known;
    self->period_end_s = self->period.known && !self->period.in_frames ? self->period.end : NAN;
    return CORNU_OK;
}

static cornu_status prepare(cn_step *step, void *state)
{
    follower *self = state;
    CN_TRY(cn_baseline_period(step, &self->period));
    CN_TRY(cn_period_check(step, self->period, BASELINE_PORT));
    CN_TRY(cn_series_start(&self->series, step, true));
    if (isnan(cn_frame_span(step, 0).first_s))
        cn_step_warn(step, "the recording has no times, so time_s is empty; give fps");
    const size_t bytes = cn_meter_map_bytes(&self->series.meter);
    self->host_map = malloc(bytes);
    if (!self->host_map)
        return cn_out_of_memory(step->error);
    CN_TRY(find_areas(step, self, bytes));
    CN_TRY(
        cn_motion_watch_start(&self->watch, &self->series.registration, &self->areas, step->error));
    return start_table(step, self);
}

static cornu_status measure_areas(cn_step *step, follower *self)
{
    cn_series *series = &self->series;
    cn_areas *areas = &self->areas;
    const cn_buffer *map = cn_series_take_averaged(series);
    for (int plane = 0; plane < series->meter.planes; plane++) {
        const size_t start =
            plane * cn_meter_map_bytes(&series->meter) + areas->first_pixel * sizeof(float);
        CN_TRY(cn_buffer_read(step->device, map, start, self->host_map + areas->first_pixel,
                              (areas->end_pixel - areas->first_pixel) * sizeof(float),
                              step->error));
        cn_areas_measure(areas, self->host_map, plane);
    }
    return cn_motion_watch_judge(&self->watch, step, &series->registration, areas, series->farthest,
                                 series->span.last_frame);
}

/* Fills the row's contrast, flow and static share. */
static void find_flow(const cn_method *method, const double *means, const cn_column *columns,
                      size_t row)
{
    const cn_recipe recipe = method->recipe;
    const float variance = (float)means[CN_VARIANCE_PLANE], light = (float)means[CN_SQUARE_PLANE];
    const float shared = (float)means[CN_STATIC_PLANE];
    const float square = method->averaged == CN_MOMENTS
                             ? as_if_weighted(method->unweighted, recipe.inverse_beta,
                                              square_of_moments(variance, light))
                         : method->averaged == CN_CONTRAST ? (float)(means[0] * means[0])
                                                           : NAN;
    columns[CONTRAST].reals[row] = sqrtf(square);
    columns[STATIC_SHARE].reals[row] =
        isnan(shared) ? NAN : static_share_of(shared * recipe.inverse_beta / light);
    columns[FLOW].reals[row] =
        method->static_share != 0
            ? flow_with_static(recipe, method->static_share, variance, light, shared)
        : method->averaged == recipe.result ? (float)means[0]
                                            : result_of(recipe, recipe.result, square);
}

/* As the warnings of a first map do. */
static void warn_of_first_rows(cn_step *step, const follower *self)
{
    const double *flows = self->rows->columns[FLOW].reals;
    int empty = 0, still = 0;
    for (int i = 0; i < self->areas.count; i++) {
        empty += isnan(flows[i]) ? 1 : 0;
        still += flows[i] == 0;
    }
    if (empty == self->areas.count)
        cn_step_warn(step,
                     "no region of the first map has a flow: the frames are black or flat, or "
                     "the dark frame, the masks or the noise correction take everything");
    else if (still == self->areas.count)
        cn_step_warn(step,
                     "beta: K squared reaches it in every region of the first map, so flow is "
                     "0; either nothing moves or beta is too low");
}

static cornu_status measure_map(cn_step *step, follower *self)
{
    const cn_areas *areas = &self->areas;
    CN_TRY(measure_areas(step, self));
    const cn_time_span span = self->series.span;
    const cn_relation relation =
        self->holds_rows ? cn_period_relation(self->period, span) : CN_PAST;
    self->maps_in_period += relation == CN_WITHIN;
    self->holds_rows = relation != CN_PAST;
    size_t row = self->rows->rows;
    CN_TRY(cn_table_resize(self->rows, row + (size_t)areas->count, step->error));
    self->rows_in_period = self->holds_rows ? self->rows->rows : self->rows_in_period;
    if (!self->holds_rows && isnan(self->period_end_s))
        self->period_end_s = span.first_s;
    const cn_column *columns = self->rows->columns;
    for (int i = 0; i < areas->count; i++, row++) {
        const cn_area *area = &areas->items[i];
        columns[FRAME].integers[row] = (int64_t)span.first_frame;
        columns[TIME].reals[row] = (span.first_s + span.last_s) / 2;
        columns[REGION].integers[row] = area->number;
        columns[PIXELS].integers[row] = area->pixels;
        find_flow(&self->series.meter.method, area->means, columns, row);
        if (relation == CN_WITHIN)
            add_to_baseline(&self->baselines[i], columns[FLOW].reals[row]);
    }
    if (self->series.maps_given == 1)
        warn_of_first_rows(step, self);
    return CORNU_OK;
}

static double baseline_of(const follower *self, size_t area)
{
    const baseline base = self->baselines ? self->baselines[area] : (baseline){0};
    return base.sum > 0 ? base.sum / base.count : NAN;
}

/* The last column of every table. */
static const cn_column_spec unit_column = {"flow_unit", CORNU_COLUMN_TEXT};

static cornu_status add_rows(cn_step *step, const follower *self, cornu_table *table, size_t count)
{
    CN_TRY(cn_table_resize(table, count, step->error));
    for (size_t row = 0; row < count; row++)
        CN_TRY(cn_table_set_text(table, table->column_count - 1, row, self->unit, step->error));
    return CORNU_OK;
}

static cornu_status give_rows(cn_step *step, follower *self)
{
    const size_t first = self->rows_given, count = self->rows->rows - first;
    if (self->holds_rows || count == 0)
        return CORNU_OK;
    if (self->period.known && self->maps_in_period == 0)
        return cn_fail(step->error, CORNU_ERROR_DATA, "baseline: no map lies within the period");
    const cn_column *columns = self->rows->columns, *shown[COLUMNS];
    for (size_t row = first; row < first + count; row++)
        columns[RELATIVE_FLOW].reals[row] =
            (float)(columns[FLOW].reals[row] / baseline_of(self, row % (size_t)self->areas.count));
    cn_column_spec specs[COLUMNS + 1];
    size_t width = 0;
    for (int i = 0; i < COLUMNS; i++)
        if ((i != RELATIVE_FLOW || self->baselines) &&
            (i != STATIC_SHARE || self->series.meter.method.static_share < 0)) {
            shown[width] = &columns[i];
            specs[width++] = (cn_column_spec){columns[i].name, columns[i].type};
        }
    specs[width] = unit_column;
    cornu_table *given = NULL;
    CN_TRY(cn_step_output_table(step, COURSES_PORT, specs, width + 1, &given));
    CN_TRY(add_rows(step, self, given, count));
    for (size_t i = 0; i < width; i++)
        memcpy(given->columns[i].cells, shown[i]->reals + first, count * sizeof(double));
    const bool keeps = cn_step_wants(step, PLOT_PORT) || cn_step_wants(step, SUMMARY_PORT);
    self->rows_given = keeps ? first + count : 0;
    return cn_table_resize(self->rows, self->rows_given, step->error);
}

/* Of what follows the baseline period. */
static cornu_status give_summary(cn_step *step, const follower *self)
{
    const cn_column_spec specs[] = {{"region", CORNU_COLUMN_INTEGER},
                                    {"baseline", CORNU_COLUMN_REAL},
                                    {"mean", CORNU_COLUMN_REAL},
                                    {"minimum", CORNU_COLUMN_REAL},
                                    {"peak", CORNU_COLUMN_REAL},
                                    {"relative_minimum", CORNU_COLUMN_REAL},
                                    {"relative_peak", CORNU_COLUMN_REAL},
                                    {"time_to_peak_s", CORNU_COLUMN_REAL},
                                    {"pulsatility", CORNU_COLUMN_REAL},
                                    {"pulse_hz", CORNU_COLUMN_REAL},
                                    unit_column};
    const size_t areas = (size_t)self->areas.count;
    const size_t first = self->rows_in_period < self->rows->rows ? self->rows_in_period : 0;
    const cn_column *columns = self->rows->columns;
    cornu_table *table = NULL;
    CN_TRY(cn_step_output_table(step, SUMMARY_PORT, specs, CN_COUNT(specs), &table));
    CN_TRY(add_rows(step, self, table, areas));
    for (size_t area = 0; area < areas; area++) {
        const cn_course course = {columns[FLOW].reals + first + area, columns[TIME].reals + first,
                                  (self->rows->rows - first) / areas, areas};
        cn_course_summary found;
        CN_TRY(cn_summarise_course(course, &found, step->error));
        const double base = baseline_of(self, area);
        const double delay_s = isnan(found.peak) || first != self->rows_in_period
                                   ? NAN
                                   : course.times_s[found.peak_index * areas] - self->period_end_s;
        const double values[] = {base,       found.mean,           found.minimum,
                                 found.peak, found.minimum / base, found.peak / base,
                                 delay_s,    found.pulsatility,    found.pulse_hz};
        table->columns[0].integers[area] = self->areas.items[area].number;
        for (size_t i = 0; i < CN_COUNT(values); i++)
            table->columns[i + 1].reals[area] = (float)values[i];
    }
    return CORNU_OK;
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
    const bool marks_period = self->period.known && (has_times || self->period.in_frames);
    const double interval = has_times && self->period.in_frames ? cn_frame_interval(step) : 1;
    const cn_plot plot = {.x = &columns[has_times ? TIME : FRAME],
                          .y = &columns[self->baselines ? RELATIVE_FLOW : FLOW],
                          .names = &columns[REGION],
                          .rows = self->rows->rows,
                          .curves = (size_t)self->areas.count,
                          .x_title = has_times ? "time (s)" : "frame",
                          .y_title = cn_flow_quantity(&self->series, step, self->baselines != NULL),
                          .mark = marks_period && interval > 0 ? "baseline" : NULL,
                          .mark_start = self->period.begin * interval,
                          .mark_end = self->period.end * interval};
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
    if (cn_step_wants(step, SUMMARY_PORT) && self->rows->rows)
        CN_TRY(give_summary(step, self));
    return cn_step_wants(step, PLOT_PORT) && self->rows->rows ? give_plot(step, self) : CORNU_OK;
}

static void release(void *state)
{
    follower *self = state;
    cn_series_release(&self->series);
    cn_motion_watch_release(&self->watch);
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
            "(those that are not NaN), contrast, flow or flow_per_s, with a baseline "
            "relative_flow, static_share if it is measured, and flow_unit.\n"
            "Without register, a warning names the regions that the subject's motion changes.",
    .example = "cornu speckle regions run.tif --rectangles \"100,40,32,32;300,200,16,64\" --fps 50 "
               "--baseline-period 0s:30s -o courses.csv --plot courses.png\n"
               "cornu speckle regions after.tif --labels vessels.png --baseline before.csv",
    .reach = CN_REACH_STREAM,
    .inputs = (const cornu_field[]){
        CN_SPECKLE_INPUTS,
        {.name = "labels", .type = CN_IMAGE, .use = CN_CONSTANT,
         .help = "An image in which each value but 0 marks a region"},
        {.name = "baseline", .type = CN_TABLE, .use = CN_CONSTANT, .reads_provenance = true,
         .help = "An earlier table of the same regions; flow is related to its means"},
        {0}},
    .outputs = (const cornu_field[]){
        {.name = "courses", .type = CN_TABLE, .help = "Flow in each region over time"},
        {.name = "plot", .type = CN_IMAGE, .help = "A picture of the courses, as PNG or SVG"},
        {.name = "summary", .type = CN_TABLE,
         .help = "Baseline, minimum, peak, time to peak and pulsatility of each region"},
        CN_SHIFTS_OUTPUT,
        {0}},
    .parameters = (const cornu_field[]){
        {.name = "rectangles", .type = CN_TEXT,
         .help = "X,Y,WIDTH,HEIGHT in pixels, or several with ';'. They are numbered from 1"},
        CN_SERIES_PARAMETERS("true"),
        CN_FLOW_PARAMETERS,
        {0}},
    .takes_batches = true,
    .state_size = sizeof(follower),
    .check = cn_series_check,
    .former_assumption = cn_former_beta,
    .prepare = prepare,
    .process = process,
    .flush = flush,
    .release = release,
};
// clang-format on
