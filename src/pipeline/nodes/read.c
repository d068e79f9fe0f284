/* The nodes read and read_table. */
#include "pipeline/graph.h"

#include "core/arithmetic.h"
#include "io/numbered.h"
#include "io/table_pieces.h"
#include "pipeline/nodes/background.h"
#include "pipeline/references.h"

#include <string.h>

static bool takes_only_pictures(const cn_node *node)
{
    for (cn_link link = {0}; cn_node_next_link(node, 0, &link);)
        if (!link.node->descriptor->takes_pictures)
            return false;
    return true;
}

static bool takes_any_size(cn_link link);

static bool may_give_any_size(const cn_node *node)
{
    for (int port = 0; port < node->output_count; port++)
        for (cn_link link = {0}; cn_node_next_link(node, port, &link);)
            if (node->descriptor->outputs[port].type == CN_IMAGE &&
                !node->descriptor->outputs[port].is_per_row && !takes_any_size(link))
                return false;
    return true;
}

/* It takes each frame by itself, with no image that would have to be of the frame's size. */
static bool takes_any_size(cn_link link)
{
    const cn_node *node = link.node;
    const char *path = node->kind == &cn_write_node ? cn_node_value(node, "path")->text : NULL;
    if (path)
        return cn_is_numbered(path) && !cn_node_value(node, "colormap")->known;
    bool takes_any = node->kind == &cn_operation_node && node->descriptor->reach == CN_REACH_FRAME;
    for (int i = 0; takes_any && i < node->input_count; i++)
        takes_any = i == link.input || node->wires[i].node < 0 ||
                    cn_node_field(node, i)->type != CN_IMAGE ||
                    node->graph->nodes[node->wires[i].node]->kind == &cn_fill_node;
    return node->descriptor->takes_pictures ||
           (takes_any && !node->is_faulty_as_built && may_give_any_size(node));
}

/* An image that goes with the frames may be a single level, or have been cut to the region. */
static cornu_status confine(const cn_node *node, cn_sequence *sequence)
{
    const char *text = cn_node_value(node, "roi")->text;
    cn_rectangle roi;
    if (!text)
        return CORNU_OK;
    CN_TRY(cn_rectangle_read("roi", &text, &roi, node->error));
    if (*text)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "roi: give one rectangle");
    const long width = (long)sequence->model->shape[CORNU_WIDTH],
               height = (long)sequence->model->shape[CORNU_HEIGHT];
    const bool is_cut = width * height == 1 || (width == roi.width && height == roi.height);
    return node->kind == &cn_read_median_node && is_cut
               ? CORNU_OK
               : cn_sequence_confine(sequence, roi, node->error);
}

/* The most that any node which takes the frames asks of them. */
static cn_read_purpose purpose_of(const cn_node *node)
{
    if (node->kind == &cn_read_median_node)
        return CN_READ_AS_REFERENCE;
    cn_read_purpose purpose = node->flow->is_command ? CN_READ_TO_LIST : CN_READ_FOR_CALLER;
    bool is_handed_over = false;
    for (cn_link link = {0}; cn_node_next_link(node, 0, &link);) {
        const bool spans_time = link.node->kind == &cn_operation_node && link.input == 0 &&
                                link.node->descriptor->reach != CN_REACH_FRAME;
        const cn_read_purpose asked = cn_link_takes_pieces(link) ? CN_READ_TO_COPY
                                      : spans_time               ? CN_READ_AS_FILM
                                                                 : CN_READ_TO_MEASURE;
        is_handed_over |= link.node->kind == &cn_result_node;
        purpose = CN_MAX(purpose, asked);
    }
    return is_handed_over && purpose == CN_READ_TO_COPY ? CN_READ_FOR_CALLER : purpose;
}

static cornu_status find_frames(cn_node *node, cn_sequence *sequence)
{
    const cn_binding *binding = node->binding;
    if (!binding) {
        CN_TRY(cn_place_expand(&node->flow->bounds, cn_node_value(node, "path")->text,
                               node->folder_length, sequence->options.raw != NULL, &sequence->paths,
                               node->error));
        return cn_node_drop_references(node, &sequence->paths);
    }
    for (size_t i = 0; i < binding->paths.count; i++)
        CN_TRY(cn_paths_add(&sequence->paths, binding->paths.names[i], node->error));
    const char *chosen = cn_read_options_chosen(&sequence->options);
    if (binding->paths.count == 0 && chosen)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "%s: it applies only to files", chosen);
    sequence->paths.keeps_order = binding->paths.keeps_order;
    sequence->array = binding->array;
    if (binding->supplier.handler)
        sequence->supply =
            (cn_supply){cn_monitor_fetch, (void *)&binding->supplier, binding->supplied_frames};
    return CORNU_OK;
}

/* So that no output replaces them. */
static cornu_status note_lists(cn_node *node)
{
    const cn_paths *lists = node->binding ? &node->binding->lists : NULL;
    for (size_t i = 0; lists && i < lists->count; i++)
        CN_TRY(cn_paths_add(&node->files_read, lists->names[i], node->error));
    char list[PATH_MAX];
    if (!lists && cn_place_of_list(cn_node_value(node, "path")->text, node->folder_length, list))
        CN_TRY(cn_paths_add(&node->files_read, list, node->error));
    return CORNU_OK;
}

static cornu_status open_sequence(cn_node *node, cn_sequence *sequence)
{
    cornu_context *context = node->flow->context;
    sequence->options = (cn_read_options){.raw = cn_node_value(node, "raw")->text,
                                          .series = cn_node_value(node, "series")->text,
                                          .channel = cn_node_value(node, "channel")->text,
                                          .slice = cn_node_value(node, "slice")->text,
                                          .stored = cn_node_value(node, "stored")->number != 0,
                                          .purpose = purpose_of(node)};
    sequence->threads = context->options.threads;
    sequence->halted = context->cancel.halted;
    sequence->is_collection = node->kind == &cn_read_median_node || takes_only_pictures(node);
    CN_TRY(find_frames(node, sequence));
    CN_TRY(note_lists(node));
    for (size_t i = 0; i < sequence->paths.count; i++) {
        CN_TRY(cn_paths_add(&node->files_read, sequence->paths.names[i], node->error));
        CN_TRY(cn_paths_add_companions(&node->files_read, sequence->paths.names[i], node->error));
    }
    CN_TRY(cn_sequence_open(sequence, node->error));
    for (size_t i = 0; i < sequence->parts.count; i++)
        CN_TRY(cn_paths_add(&node->files_read, sequence->parts.names[i], node->error));
    cn_sequence_relay(sequence, context);
    if (sequence->varies && (node->kind == &cn_read_median_node || !may_give_any_size(node)))
        CN_TRY(cn_sequence_check_alike(sequence, node->error));
    return confine(node, sequence);
}

static cornu_status check(cn_node *node)
{
    cn_feed *feed = node->state;
    feed->drops = cn_node_value(node, "live")->number != 0;
    feed->names_files = cn_node_value(node, "name_files")->number != 0;
    CN_TRY(open_sequence(node, &feed->sequence));
    if (feed->names_files && feed->sequence.paths.count == 0)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "name_files: it applies only to files");
    return cn_feed_check(feed, node, cn_node_value(node, "frames")->text);
}

static cornu_status check_median(cn_node *node)
{
    cn_feed *feed = node->state;
    if (cn_node_value(node, "frames")->known)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "frames: the median is of all frames");
    CN_TRY(open_sequence(node, &feed->sequence));
    const cn_sequence *sequence = &feed->sequence;
    const char *name = node->flow->is_command ? node->name : "median";
    if (sequence->frames == SIZE_MAX)
        return cn_fail(node->error, CORNU_ERROR_USAGE,
                       "%s: a pipe cannot be read twice; give a file", name);
    /* Of a command's further inputs, only these stand for the median of a stack. */
    if (node->flow->is_command && sequence->frames > 1 && strcmp(name, "background") != 0 &&
        strcmp(name, "dark") != 0)
        return cn_fail(node->error, CORNU_ERROR_DATA, "%s: %s has %zu frames; give one image", name,
                       cn_sequence_name(sequence), sequence->frames);
    const size_t *shape = sequence->model->shape;
    /* A command's operation names a misfit of sizes in its own words. */
    if (!node->flow->is_command)
        node->outputs[0].outline = (cn_outline){CN_IMAGE, shape[CORNU_WIDTH], shape[CORNU_HEIGHT]};
    node->length = 1;
    return CORNU_OK;
}

static bool is_also_read_as_frames(const cn_node *node)
{
    for (const cn_node *other = NULL; (other = cn_graph_next(node->flow->graph, other));)
        for (size_t i = 0; other->kind == &cn_read_node && i < other->files_read.count; i++)
            if (cn_path_same(other->files_read.names[i], node->files_read.names[0]))
                return true;
    return false;
}

/* The recording's own damaged frames are named when their turn comes; a command's file has none.
 * One or two frames serve too, unless they would be divided by themselves. */
static cornu_status give_median(cn_node *node, const cn_pass *pass)
{
    (void)pass;
    cn_feed *feed = node->state;
    return cn_give_median(node, feed,
                          node->binding || (feed->sequence.frames < CN_MEDIAN_FEWEST &&
                                            !is_also_read_as_frames(node)));
}

static void rewind_reader(cn_node *node)
{
    cn_feed *feed = node->state;
    cn_feed_stop(feed);
    node->length = node->is_live ? feed->length : node->length;
}

static void release(cn_node *node)
{
    cn_sequence_clear(&((cn_feed *)node->state)->sequence);
}

typedef struct table_reader {
    cn_datum whole;
    cn_table_pieces pieces;
} table_reader;

static bool may_give_pieces(const cn_node *node)
{
    int takers = 0;
    for (cn_link link = {0}; cn_node_next_link(node, 0, &link); takers++)
        if (link.input != 0 || !link.node->descriptor->origin)
            return false;
    return takers > 0 && !node->flow->is_preview;
}

/* A whole table is read now, so that a bad one is found before anything runs. */
static cornu_status check_table(cn_node *node)
{
    table_reader *self = node->state;
    if (node->binding && node->binding->table)
        return cn_datum_copy(&self->whole, &(cn_datum){.table = node->binding->table}, node->error);
    const char *path = cn_node_value(node, "path")->text;
    CN_TRY(cn_paths_add(&node->files_read, path, node->error));
    const size_t pieces = may_give_pieces(node) ? cn_table_piece_count(path) : 1;
    if (pieces == 1)
        return cornu_table_read(node->flow->context, path, NULL, &self->whole.table);
    node->length = pieces;
    node->has_state = node->follows_steps = true;
    return CORNU_OK;
}

static cornu_status give_table(cn_node *node, const cn_pass *pass)
{
    table_reader *self = node->state;
    cn_datum *output = &node->outputs[0].datum;
    if (self->whole.table) {
        cn_node_publish(node, 0, cn_node_origin(node, pass));
        return cn_datum_copy(output, &self->whole, node->error);
    }
    if (self->pieces.given >= CN_MIN(pass->step, node->length))
        return CORNU_OK;
    cn_datum_clear(output);
    cn_node_publish(node, 0, pass->step);
    return cn_table_next_piece(&self->pieces, cn_node_value(node, "path")->text, &output->table,
                               node->error);
}

static void rewind_table(cn_node *node)
{
    cn_table_pieces_clear(&((table_reader *)node->state)->pieces);
}

static void release_table(cn_node *node)
{
    cn_datum_clear(&((table_reader *)node->state)->whole);
}

// clang-format off
static const cornu_field read_parameters[] = {
    {.name = "path", .type = CN_TEXT, .use = CN_REQUIRED, .is_path = true,
     .help = "A file, a folder, a pattern, or - for standard input"},
    {.name = "frames", .type = CN_TEXT,
     .help = "Only the frames from A up to, not including, B, as A:B[:STEP] counting from 0"},
    {.name = "channel", .type = CN_TEXT,
     .help = "Read one channel: its name, a number from 0, grey, red, green, blue or alpha"},
    {.name = "series", .type = CN_TEXT,
     .help = "Read one position or data set of the file: its name, or a number from 0"},
    {.name = "slice", .type = CN_TEXT, .help = "Read one plane of each z stack: a number from 0"},
    {.name = "raw", .type = CN_TEXT,
     .help = "The input is bare frames: WIDTHxHEIGHT:FORMAT, such as 1280x1024:Mono12p; "
             "add :BYTES to skip a header"},
    {.name = "stored", .type = CN_FLAG, .default_value = "false",
     .help = "Leave a camera's black level, curve and time stamp in the pixels"},
    {.name = "roi", .type = CN_TEXT,
     .help = "Only this rectangle of each frame, as X,Y,WIDTH,HEIGHT; results keep their coordinates"},
    {.name = "name_files", .type = CN_FLAG, .default_value = "false",
     .help = "Give the tables of its frames a column with each one's file"},
    {.name = "median", .type = CN_FLAG, .default_value = "false",
     .help = "Give one image, the median of the frames, as a background"},
    {.name = "live", .type = CN_FLAG, .default_value = "false",
     .help = "Drop and count the frames of a pipe that come too fast"},
    {0}};

#define READ_DESCRIPTOR \
    .name = "read", \
    .summary = "Frames from files, a video or a pipe", \
    .help = "Gives a frame in each step. A single image stays for all steps.", \
    .outputs = (const cornu_field[]){{.name = "image", .type = CN_IMAGE, .help = "The frames"}, {0}}, \
    .parameters = read_parameters

#define READ_CALLBACKS \
    .state_size = sizeof(cn_feed), .has_fixed_parameters = true, .works_on_host = true, \
    .rewind = rewind_reader, .release = release

const cn_node_kind cn_read_node = {
    .descriptor = &(const cornu_descriptor){READ_DESCRIPTOR},
    .check = check,
    .anticipate = cn_feed_await,
    .run = cn_feed_give,
    READ_CALLBACKS};

const cn_node_kind cn_read_median_node = {
    .descriptor = &(const cornu_descriptor){
        READ_DESCRIPTOR,
        .inputs = (const cornu_field[]){
            {.name = "dark", .type = CN_IMAGE, .use = CN_CONSTANT,
             .help = "A frame without light; else that of the node which takes the background"},
            {0}}},
    .infer_wires = cn_infer_dark,
    .check = check_median,
    .run = give_median,
    READ_CALLBACKS};

const cn_node_kind cn_read_table_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "read_table",
        .summary = "A table from a CSV or netCDF file",
        .help = "The whole table comes in the first step, and stays.",
        .outputs = (const cornu_field[]){
            {.name = "table", .type = CN_TABLE, .help = "The rows"},
            {0}},
        .parameters = (const cornu_field[]){
            {.name = "path", .type = CN_TEXT, .use = CN_REQUIRED, .is_path = true,
             .help = "The file"},
            {0}}},
    .state_size = sizeof(table_reader),
    .has_fixed_parameters = true,
    .check = check_table,
    .run = give_table,
    .rewind = rewind_table,
    .release = release_table};
// clang-format on
