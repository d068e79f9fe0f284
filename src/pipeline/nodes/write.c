/* The sinks: write, show, and an output that a job's caller takes. In a preview they do nothing. */
#include "pipeline/graph.h"

#include "io/encoder.h"
#include "io/numbered.h"
#include "io/output.h"
#include "io/writer.h"
#include "pipeline/provenance.h"
#include "report/display.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct sink {
    cn_output *parameter_file;
    cn_display display;
    cornu_writer *writer;
    cornu_table *row; /* for a scalar */
    size_t rows;      /* of the tables that were written */
    bool has_written;
} sink;

static cornu_status check_sink(cn_node *node)
{
    const char *range = cn_node_value(node, "range")->text;
    cn_grey_range parsed;
    if (range)
        CN_TRY(cn_parse_range(range, &parsed, node->error));
    node->has_state = !node->flow->is_preview;
    return CORNU_OK;
}

static bool is_main_output(const cn_node *node)
{
    return !node->flow->is_command || node->wires[0].port == 0;
}

/* A copy needs one only to record a loss, or to replace the record of an earlier one. */
static bool needs_parameter_file(const cn_node *node)
{
    if (node->files_written.count < 2)
        return false;
    const bool is_copy = node->graph->nodes[node->wires[0].node]->kind == &cn_read_node;
    if (!node->flow->is_command || !is_copy || json_array_size(node->flow->skipped) > 0)
        return true;
    json_t *chosen = NULL;
    cn_error unused;
    const cornu_status status =
        cn_provenance_read(node->files_written.names[1], "convert", &chosen, &unused);
    json_decref(chosen);
    return status == CORNU_OK;
}

static cornu_status check_encoder(cn_node *node, const char *path)
{
    const cn_field_type type = cn_node_source(node, 0)->outline.type;
    const cn_encoder *encoder = NULL;
    if (cn_encoder_for(path, cn_node_value(node, "format")->text, &encoder, node->error))
        return cn_fail(node->error, CORNU_ERROR_USAGE, "%s: %s", path, node->error->message);
    if (type == CN_ANY || (type == CN_IMAGE) == (encoder->add_frame != NULL))
        return CORNU_OK;
    return cn_fail(node->error, CORNU_ERROR_USAGE, "%s: %s", path,
                   type != CN_IMAGE ? "the result is a table; write it to .csv"
                   : cn_output_is_stream(path)
                       ? "the result is images; choose their format, such as npy"
                       : "write images to .tif, .png, .npy or a video");
}

static cornu_status check_crop_files(cn_node *node, const char *path)
{
    const char *format = cn_node_value(node, "format")->text;
    const cn_encoder *encoder = NULL;
    if (cn_is_numbered(path) && cn_encoder_for(path, format, &encoder, node->error) == CORNU_OK &&
        (encoder == &cn_tiff_encoder || encoder == &cn_npy_encoder))
        return CORNU_OK;
    return cn_fail(node->error, CORNU_ERROR_USAGE,
                   "%s: crops differ in size and have three channels of floats; %s", path,
                   node->flow->is_command ? "give a folder, or numbered files such as crop%05d.tif "
                                            "or .npy; the archive for EcoTaxa is -o NAME.zip"
                                          : "number the files, as in crop%05d.tif or .npy");
}

static cornu_status check_write(cn_node *node)
{
    const char *path = cn_node_value(node, "path")->text;
    CN_TRY(check_sink(node));
    CN_TRY(cn_node_will_write(node, path));
    const cn_wire wire = node->wires[0];
    CN_TRY(cn_node_crop_port(node->graph->nodes[wire.node]) == wire.port
               ? check_crop_files(node, path)
               : check_encoder(node, path));
    return is_main_output(node) ? cn_provenance_declare(node, path) : CORNU_OK;
}

static cornu_status check_show(cn_node *node)
{
    if (!node->flow->is_preview && !node->flow->bounds.allows_live)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "a window is not opened here");
    return check_sink(node);
}

/* Before the first step, so that no work is lost to a file that cannot be written. */
static cornu_status open_file(cn_node *node, size_t step)
{
    (void)step;
    sink *self = node->state;
    if (self->writer || node->flow->is_preview || node->files_written.count == 0)
        return CORNU_OK;
    const char *path = node->files_written.names[0];
    const char *const options[] = {"format", cn_node_value(node, "format")->text, "range",
                                   cn_node_value(node, "range")->text, NULL};
    CN_TRY(cn_place_check_output(&node->flow->bounds, path, node->error));
    return cornu_writer_open(node->flow->context, path, options, &self->writer);
}

/* Into self->row. */
static cornu_status tabulate(cn_node *node, sink *self, const cn_datum *datum)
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
    return CORNU_OK;
}

static bool writes_a_file(const cornu_flow *flow)
{
    const cn_node *node = cn_graph_next(flow->graph, NULL);
    while (node && node->kind != &cn_write_node)
        node = cn_graph_next(flow->graph, node);
    return node != NULL;
}

static cornu_status take(cn_node *node, const cn_datum *datum)
{
    sink *self = node->state;
    CN_TRY(open_file(node, datum->step));
    node->has_run = self->has_written = node->flow->has_written = true;
    if (datum->scalar)
        CN_TRY(tabulate(node, self, datum));
    self->rows += datum->table ? datum->table->rows : 0;
    if (!datum->image)
        return cornu_writer_add_table(node->flow->context, self->writer,
                                      datum->table ? datum->table : self->row);
    CN_TRY(cn_array_host(datum->image, node->error));
    const cn_outlet outlet = {node->flow->context,
                              self->writer,
                              *cn_node_value(node, "colormap"),
                              cn_node_value(node, "range")->text,
                              is_main_output(node),
                              !self->writer && writes_a_file(node->flow)};
    return cn_display_add(&self->display, outlet, datum->image, node->error);
}

/* A copy, as the caller may keep it, and release it on a thread that must not touch the device. */
static cornu_status hand_over(cn_node *node, const cn_datum *datum)
{
    sink *self = node->state;
    cn_datum copy = {0};
    node->flow->has_written = true;
    if (datum->scalar)
        CN_TRY(tabulate(node, self, datum));
    CN_TRY(cn_datum_detach(&copy, datum->scalar ? &(cn_datum){.table = self->row} : datum,
                           node->error));
    if (copy.image && copy.image->quantity)
        copy.image->quantity = cn_format(copy.image->own_quantity, sizeof copy.image->own_quantity,
                                         "%s", datum->image->quantity);
    return cn_monitor_deliver(
        node->flow->monitor,
        (cn_delivery){node->binding->port, copy.image, copy.table, datum->step}, node->error);
}

static cornu_status run(cn_node *node, const cn_pass *pass)
{
    (void)pass;
    if (node->flow->is_preview || !cn_node_has_news(node, 0))
        return CORNU_OK;
    return node->kind->take(node, &cn_node_source(node, 0)->datum);
}

static cornu_status conclude(cn_node *node, bool commits)
{
    sink *self = node->state;
    if (!commits)
        cn_display_finish(&self->display);
    if (!self->writer)
        return CORNU_OK;
    if (!self->has_written && !(node->flow->is_command && is_main_output(node))) {
        cn_node_warn(node, "nothing came, so %s is not written", node->files_written.names[0]);
        return CORNU_OK;
    }
    CN_TRY(commits ? cornu_writer_commit(node->flow->context, self->writer)
                   : cn_writer_close(self->writer, node->error));
    if (commits)
        return self->parameter_file ? cn_output_commit(self->parameter_file, node->error)
                                    : CORNU_OK;
    const size_t rows = cn_node_source(node, 0)->outline.type == CN_TABLE ? self->rows : SIZE_MAX;
    return needs_parameter_file(node) ? cn_provenance_stage(node, rows, &self->parameter_file)
                                      : CORNU_OK;
}

static void abandon(cn_node *node)
{
    sink *self = node->state;
    cornu_writer_release(self->writer);
    cn_output_release(self->parameter_file);
    cornu_table_release(self->row);
    cn_display_clear(&self->display);
    *self = (sink){0};
}

// clang-format off
#define COLOUR_PARAMETERS \
    {.name = "range", .type = CN_TEXT, \
     .help = "The values at the two ends of the greys or colours, as LOW:HIGH; else automatic"}, \
    {.name = "colormap", .type = CN_CHOICE, .choices = CN_COLOUR_MAPS "|none",                     \
     .default_value = "auto",                                                                      \
     .help = "Colours for a map, with a scale bar; auto paints flow maps in pictures and videos"}

#define SINK_CALLBACKS \
    .state_size = sizeof(sink), .has_fixed_parameters = true, .works_on_host = true, .run = run, \
    .conclude = conclude, .rewind = abandon

const cn_node_kind cn_write_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "write",
        .summary = "Write images, tables or scalars to a file",
        .help = "The file appears when the flow has ended, with the parameters in FILE.json. A name "
                "with %04d gives a file for each frame. Scalars become rows of CSV with the "
                "columns step and value.",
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
    .take = take,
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
    .take = take,
    SINK_CALLBACKS};

const cn_node_kind cn_result_node = {.check = check_sink, .take = hand_over, SINK_CALLBACKS};
// clang-format on
