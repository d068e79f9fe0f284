/* The nodes write and show. In a preview they do nothing. */
#include "flow/flow.h"

#include "flow/nodes/job_parts.h"
#include "io/encoder.h"
#include "io/writer.h"
#include "job/display.h"

#include <math.h>

typedef struct sink {
    cn_job_parts parts;
    cn_display display;
    cornu_writer *writer;
    cornu_table *row; /* for a scalar */
    bool has_written;
} sink;

static cornu_status check_sink(cn_node *node)
{
    sink *self = node->state;
    const char *range = cn_node_value(node, "range")->text;
    cn_grey_range parsed;
    if (range)
        CN_TRY(cn_parse_range(range, &parsed, node->error));
    node->has_state = !node->flow->is_preview;
    return cn_job_parts_open(&self->parts, node);
}

static cornu_status check_write(cn_node *node)
{
    const char *path = cn_node_value(node, "path")->text;
    const cn_field_type type = cn_node_source(node, 0)->outline.type;
    const cn_encoder *encoder = NULL;
    CN_TRY(check_sink(node));
    CN_TRY(cn_place_check_output(&node->flow->bounds, path, node->error));
    CN_TRY(cn_encoder_for(path, cn_node_value(node, "format")->text, &encoder, node->error));
    if (type != CN_ANY && (type == CN_IMAGE) != (encoder->add_frame != NULL))
        return cn_fail(node->error, CORNU_ERROR_USAGE, "%s: %s", path,
                       type == CN_IMAGE ? "write images to .tif, .png, .npy or a video"
                                        : "write tables and scalars to .csv");
    node->file_written = path;
    return CORNU_OK;
}

static cornu_status check_show(cn_node *node)
{
    sink *self = node->state;
    if (!node->flow->is_preview && !node->flow->bounds.allows_live)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "a window is not opened here");
    CN_TRY(check_sink(node));
    return cn_settings_set(&self->parts.settings, "show", "true", node->error);
}

/* Before the first step, so that no work is lost to a file that cannot be written. */
static cornu_status open_file(cn_node *node, size_t step)
{
    (void)step;
    sink *self = node->state;
    if (self->writer || node->flow->is_preview)
        return CORNU_OK;
    const char *const options[] = {"format", cn_node_value(node, "format")->text, "range",
                                   cn_node_value(node, "range")->text, NULL};
    CN_TRY(cn_place_check_output(&node->flow->bounds, node->file_written, node->error));
    return cornu_writer_open(node->flow->context, node->file_written, options, &self->writer);
}

static cornu_status write_scalar(cn_node *node, sink *self, const cn_datum *datum)
{
    const char *end = NULL;
    const double number = cn_parse_number(datum->scalar, &end);
    const bool is_number = end > datum->scalar && !*end;
    const bool is_whole = is_number && number == floor(number) && fabs(number) < 0x1p53;
    const cornu_column_type type = is_whole    ? CORNU_COLUMN_INTEGER
                                   : is_number ? CORNU_COLUMN_REAL
                                               : CORNU_COLUMN_TEXT;
    const cn_column_spec columns[] = {{"step", CORNU_COLUMN_INTEGER}, {"value", type}};
    if (!self->row || self->row->columns[1].type != type) {
        cornu_table_release(self->row);
        CN_TRY(cn_table_create(columns, CN_COUNT(columns), &self->row, node->error));
        CN_TRY(cn_table_resize(self->row, 1, node->error));
    }
    self->row->columns[0].integers[0] = (int64_t)datum->step - 1;
    if (is_whole)
        self->row->columns[1].integers[0] = (int64_t)number;
    else if (is_number)
        self->row->columns[1].reals[0] = number;
    else
        CN_TRY(cn_table_set_text(self->row, 1, 0, datum->scalar, node->error));
    return cornu_writer_add_table(node->flow->context, self->writer, self->row);
}

static cornu_status run(cn_node *node, const cn_pass *pass)
{
    sink *self = node->state;
    const cn_datum *datum = &cn_node_source(node, 0)->datum;
    if (node->flow->is_preview || !cn_node_has_news(node, 0))
        return CORNU_OK;
    if (node->file_written)
        CN_TRY(open_file(node, pass->step));
    node->has_run = self->has_written = true;
    if (datum->scalar)
        return write_scalar(node, self, datum);
    if (datum->table)
        return cornu_writer_add_table(node->flow->context, self->writer, datum->table);
    CN_TRY(cn_array_host(datum->image, node->error));
    const cn_outlet outlet = {&self->parts.settings, &self->parts.monitor, node->flow->context,
                              self->writer, true};
    const cornu_status status = cn_display_add(&self->display, outlet, datum->image, node->error);
    cn_job_parts_relay(&self->parts, node);
    return status;
}

static cornu_status conclude(cn_node *node, bool commits)
{
    sink *self = node->state;
    if (commits)
        cn_display_finish(&self->display);
    if (!node->file_written || node->flow->is_preview)
        return CORNU_OK;
    if (!self->has_written) {
        cn_node_warn(node, "nothing came, so %s is not written", node->file_written);
        return CORNU_OK;
    }
    return commits ? cornu_writer_commit(node->flow->context, self->writer)
                   : cn_writer_close(self->writer, node->error);
}

static void abandon(cn_node *node)
{
    sink *self = node->state;
    cornu_writer_release(self->writer);
    cn_display_clear(&self->display);
    self->display = (cn_display){0};
    self->writer = NULL;
    self->has_written = false;
}

static void release(cn_node *node)
{
    sink *self = node->state;
    cornu_table_release(self->row);
    cn_job_parts_clear(&self->parts);
}

// clang-format off
#define COLOUR_PARAMETERS \
    {.name = "range", .type = CN_TEXT, \
     .help = "The values at the two ends of the greys or colours, as LOW:HIGH; else automatic"}, \
    {.name = "colormap", .type = CN_CHOICE, .choices = CN_COLOUR_MAPS "|none",                     \
     .default_value = "auto",                                                                      \
     .help = "Colours for a map, with a scale bar; auto paints flow maps in pictures and videos"}

#define SINK_CALLBACKS \
    .state_size = sizeof(sink), .has_fixed_parameters = true, .run = run, .conclude = conclude, \
    .rewind = abandon, .release = release

const cn_node_kind cn_write_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "write",
        .summary = "Write images, tables or scalars to a file",
        .help = "The file appears when the flow has ended. A name with %04d gives a file for each "
                "frame. Scalars become rows of CSV with the columns step and value.",
        .reach = CN_REACH_STREAM,
        .inputs = (const cornu_field[]){
            {.name = "data", .type = CN_ANY, .use = CN_REQUIRED, .help = "What to write"},
            {0}},
        .parameters = (const cornu_field[]){
            {.name = "path", .type = CN_TEXT, .use = CN_REQUIRED, .is_path = true,
             .help = "Its extension picks the format; - is standard output"},
            {.name = "format", .type = CN_TEXT,
             .help = "The format whatever the name, such as tiff, png, npy or csv"},
            COLOUR_PARAMETERS,
            {0}}},
    .check = check_write,
    .anticipate = open_file,
    SINK_CALLBACKS};

const cn_node_kind cn_show_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "show",
        .summary = "Show images in a window, through ffplay",
        .help = "The images must have one channel.",
        .reach = CN_REACH_STREAM,
        .inputs = (const cornu_field[]){
            {.name = "image", .type = CN_IMAGE, .use = CN_REQUIRED, .help = "What to show"},
            {0}},
        .parameters = (const cornu_field[]){COLOUR_PARAMETERS, {0}}},
    .check = check_show,
    SINK_CALLBACKS};
// clang-format on
