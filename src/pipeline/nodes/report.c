/* The node report: it runs the `report` of the operation whose table it is given, and writes that
 * operation's crops to a folder. */
#include "pipeline/graph.h"

#include "io/output.h"
#include "pipeline/feed.h"
#include "pipeline/provenance.h"
#include "report/crop_folder.h"

#include <string.h>
#include <strings.h>

/* The inputs before it, apart from the table, are what the subject was given. */
enum { OBJECTS_PORT = 4 };

typedef struct reporter {
    cornu_operation *operation;
    cn_output *page;
    cn_crop_folder *folder;
} reporter;

/* The wire that brings the table, from before any filters. */
static cn_wire first_wire(const cn_node *node)
{
    cn_wire wire = node->wires[0];
    /* Wires are inferred before cycles are cut. */
    for (int turn = 0; turn < node->graph->count; turn++) {
        const cn_node *source = node->graph->nodes[wire.node];
        if (source->kind == &cn_filter_rows_node && source->wires[0].node >= 0)
            wire = source->wires[0];
    }
    return wire;
}

static cn_node *subject_of(const cn_node *node)
{
    return node->graph->nodes[first_wire(node).node];
}

/* The name, in the subject and in its report, of one of this node's further inputs. */
static const char *input_name(const cn_node *node, int port)
{
    const cornu_field *first = subject_of(node)->descriptor->inputs;
    return port == 1 && first->type == CN_IMAGE ? first->name : node->descriptor->inputs[port].name;
}

static void infer_wires(cn_node *node)
{
    if (node->wires[0].node < 0 || !subject_of(node)->descriptor->report)
        return;
    if (cn_node_value(node, "crops")->text)
        cn_node_wire_crops(node, OBJECTS_PORT);
    for (int port = 1; port < OBJECTS_PORT && cn_node_value(node, "path")->text; port++)
        cn_node_borrow_wire(node, node->descriptor->inputs[port].name, subject_of(node),
                            input_name(node, port));
}

/* A name that is not a page's is likelier an input that has slipped into the option's place. */
static cornu_status check_page(cn_node *node, const char *path)
{
    const char *dot = strrchr(cn_path_base(path), '.');
    if (!cn_output_is_stream(path) &&
        (!dot || (strcasecmp(dot, ".html") != 0 && strcasecmp(dot, ".htm") != 0)))
        return cn_fail(node->error, CORNU_ERROR_USAGE, "report: the name %s must end in .html",
                       path);
    return cn_node_will_write(node, path);
}

static cornu_status check(cn_node *node)
{
    const cornu_descriptor *report = subject_of(node)->descriptor->report;
    const char *path = cn_node_value(node, "path")->text;
    const char *crops = cn_node_value(node, "crops")->text;
    node->has_state = !node->flow->is_preview;
    if (subject_of(node)->fault != CORNU_OK)
        return CORNU_OK;
    if (!report || first_wire(node).port != 0)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "table: there is no report of '%s'",
                       subject_of(node)->name);
    if (!path && !crops)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "give it a path, or a folder for crops");
    if (crops && first_wire(node).node != node->wires[0].node)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "crops: they cannot follow a filter");
    if (crops && cn_node_crop_port(subject_of(node)) < 0)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "crops: %s gives none",
                       subject_of(node)->type);
    if (crops && node->flow->bounds.root)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "crops: they are not written here");
    return path ? check_page(node, path) : CORNU_OK;
}

/* Before the first step, so that no work is lost to a file that cannot be written. */
static cornu_status open_outputs(cn_node *node, size_t step)
{
    (void)step;
    reporter *self = node->state;
    const char *path = cn_node_value(node, "path")->text;
    const char *crops = cn_node_value(node, "crops")->text;
    if (crops && !self->folder && node->has_state)
        CN_TRY(cn_crop_folder_open(crops, &self->folder, node->error));
    return path && !self->page && node->has_state ? cn_output_open(path, &self->page, node->error)
                                                  : CORNU_OK;
}

static cn_rectangle subject_frame(const cn_node *node)
{
    const cn_port *frames = cn_node_source(node, 1);
    if (!frames || !frames->outline.feed)
        return (cn_rectangle){0};
    const cn_rectangle roi = frames->outline.feed->sequence.roi;
    return (cn_rectangle){roi.x, roi.y, (long)frames->outline.width, (long)frames->outline.height};
}

/* At the first table, when the subject has learnt what it must. */
static cornu_status start(cn_node *node, reporter *self)
{
    const cn_node *subject = subject_of(node);
    CN_TRY(cn_operation_create(node->flow->context, subject->descriptor->report, &self->operation));
    CN_TRY(cn_operation_copy_parameters(self->operation, subject->operation));
    self->operation->step.subject_frame = subject_frame(node);
    self->operation->step.file = cn_output_file(self->page);
    return CORNU_OK;
}

static cornu_status take_rows(cn_node *node, cornu_operation *operation, cornu_table *rows,
                              size_t frame, bool has_images)
{
    for (int port = 1; has_images && port < OBJECTS_PORT; port++)
        if (cn_node_source(node, port) && cn_node_source(node, port)->datum.image)
            CN_TRY(cornu_operation_push(operation, input_name(node, port),
                                        cn_node_source(node, port)->datum.image));
    operation->frames_seen = frame;
    const cornu_status status = cornu_operation_push_table(operation, NULL, rows);
    for (int port = 1; port < operation->input_count; port++)
        cn_input_drop(&operation->inputs[port]);
    return status;
}

static size_t frame_in_view(const cn_node *node, bool has_images)
{
    const double number = has_images ? cn_node_source(node, 1)->datum.image->metadata.frame : -1;
    return number >= 0 ? (size_t)number : node->flow->note.frame;
}

/* A step from a checkpoint has no images. */
static cornu_status take_step(cn_node *node, cornu_operation *operation)
{
    const bool has_images = cn_node_source(node, 1) && cn_node_has_news(node, 1);
    return take_rows(node, operation, cn_node_source(node, 0)->datum.table,
                     frame_in_view(node, has_images), has_images);
}

static bool gets_rows_late(const cn_node *node)
{
    return subject_of(node)->descriptor->stream_flag && subject_of(node)->has_state;
}

static cornu_status copy_rows(const cornu_table *all, size_t first, cornu_table *rows,
                              cn_error *error)
{
    for (size_t column = 0; column < all->column_count; column++) {
        const cn_column *source = &all->columns[column];
        CN_TRY(cn_table_add_column(rows, source->name, source->type, error));
        for (size_t row = 0; row < rows->rows; row++)
            CN_TRY(cn_table_copy_cell(rows, column, row, source, first + row, error));
    }
    return CORNU_OK;
}

/* Frame by frame, by the first column. Only the last still has its images. */
static cornu_status take_late_rows(cn_node *node, const reporter *self, size_t steps)
{
    const cornu_table *all = cn_node_source(node, 0)->datum.table;
    const cn_port *images = cn_node_source(node, 1);
    const cn_feed *feed = images ? images->outline.feed : NULL;
    for (size_t i = 0, first = 0, end = 0, skips = 0; i < steps; i++, first = end) {
        const size_t frame = feed ? feed->first + i * feed->stride : i;
        const json_t *skip = json_object_get(json_array_get(node->flow->skipped, skips), "frame");
        if (skip && (size_t)json_integer_value(skip) == frame) {
            skips++;
            continue;
        }
        while (end < all->rows &&
               (i == steps - 1 || (size_t)all->columns[0].integers[end] <= frame))
            end++;
        cornu_table *rows = NULL;
        CN_TRY(cn_table_create(NULL, 0, &rows, node->error));
        cornu_status status = cn_table_resize(rows, end - first, node->error);
        if (status == CORNU_OK)
            status = copy_rows(all, first, rows, node->error);
        if (status == CORNU_OK)
            status = take_rows(node, self->operation, rows, frame,
                               images && images->datum.image && frame == frame_in_view(node, true));
        cornu_table_release(rows);
        CN_TRY(status);
    }
    return CORNU_OK;
}

static cornu_status take_crop(cn_node *node, const cn_datum *crop)
{
    reporter *self = node->state;
    CN_TRY(open_outputs(node, crop->step));
    return self->folder ? cn_crop_folder_add(self->folder, crop->image, node->error) : CORNU_OK;
}

static cornu_status run(cn_node *node, const cn_pass *pass)
{
    reporter *self = node->state;
    if (node->has_state && cn_node_has_news(node, 0)) {
        node->has_run = true;
        CN_TRY(open_outputs(node, pass->step));
        if (self->folder && cn_node_source(node, 0)->datum.table->rows == 0)
            CN_TRY(cn_crop_folder_add_empty(self->folder, node->flow->note.frame, node->error));
        if (self->page && !self->operation)
            CN_TRY(start(node, self));
        if (self->page)
            CN_TRY(gets_rows_late(node) ? take_late_rows(node, self, pass->step)
                                        : take_step(node, self->operation));
    }
    if (!pass->is_flush || !self->operation)
        return CORNU_OK;
    json_t *provenance = cn_provenance_create(node->flow, subject_of(node));
    self->operation->step.provenance = provenance;
    const cornu_status status =
        provenance ? cornu_operation_flush(self->operation) : cn_out_of_memory(node->error);
    json_decref(provenance);
    return status;
}

static cornu_status commit_crops(cn_node *node, cn_crop_folder *folder)
{
    size_t others = 0;
    CN_TRY(cn_crop_folder_commit(folder, &others, node->error));
    if (others > 0)
        cn_node_warn(node, "crops: %zu of those in %s are of other frames, from an earlier run",
                     others, cn_node_value(node, "crops")->text);
    return CORNU_OK;
}

static cornu_status conclude(cn_node *node, bool commits)
{
    const reporter *self = node->state;
    if (self->folder)
        CN_TRY(commits ? commit_crops(node, self->folder)
                       : cn_crop_folder_close(self->folder, node->error));
    if (self->page && !self->operation && commits)
        cn_node_warn(node, "nothing came, so %s is not written", node->files_written.names[0]);
    if (!self->page || !self->operation)
        return CORNU_OK;
    return commits ? cn_output_commit(self->page, node->error)
                   : cn_output_close(self->page, node->error);
}

static void abandon(cn_node *node)
{
    reporter *self = node->state;
    cornu_operation_release(self->operation);
    cn_output_release(self->page);
    cn_crop_folder_release(self->folder);
    *self = (reporter){0};
}

// clang-format off
#define BORROWED(port) \
    {.name = (port), .type = CN_IMAGE, .help = "Without a wire, what the table's node was given"}

const cn_node_kind cn_report_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "report",
        .summary = "Write one page with pictures, a 3D view and histograms",
        .help = "Wire it to the table of an operation whose command has --report, straight "
                "or through filter_rows.",
        .reach = CN_REACH_STREAM,
        .inputs = (const cornu_field[]){
            {.name = "table", .type = CN_TABLE, .use = CN_REQUIRED, .help = "The results"},
            BORROWED("frames"), BORROWED("background"), BORROWED("dark"),
            [OBJECTS_PORT] = {.name = "objects", .type = CN_IMAGE, .is_per_row = true,
             .help = "Without a wire, the crops of the table's node"},
            {0}},
        .parameters = (const cornu_field[]){
            {.name = "path", .type = CN_TEXT, .is_path = true, .help = "The page, as OUT.html"},
            {.name = "crops", .type = CN_TEXT, .is_path = true,
             .help = "Write each object, in focus, as a PNG and a TIFF file in this folder"},
            {0}}},
    .state_size = sizeof(reporter),
    .has_fixed_parameters = true,
    .runs_always = true,
    .works_on_host = true,
    .infer_wires = infer_wires,
    .check = check,
    .anticipate = open_outputs,
    .run = run,
    .take = take_crop,
    .conclude = conclude,
    .rewind = abandon};
// clang-format on
