/* The node archive: a table and its crops, for EcoTaxa. In a preview it does nothing. */
#include "pipeline/graph.h"

#include "pipeline/provenance.h"
#include "report/ecotaxa.h"

enum { TABLE_PORT, OBJECTS_PORT };

typedef struct archiver {
    cn_ecotaxa *archive;
    cn_output *parameter_file;
    size_t objects;
} archiver;

static cn_node *subject_of(const cn_node *node)
{
    return node->graph->nodes[node->wires[TABLE_PORT].node];
}

static void infer_wires(cn_node *node)
{
    cn_node_wire_crops(node, OBJECTS_PORT);
}

static cornu_status check(cn_node *node)
{
    const char *path = cn_node_value(node, "path")->text;
    const cn_node *subject = subject_of(node);
    const int giver = node->wires[OBJECTS_PORT].node;
    node->has_state = !node->flow->is_preview;
    if (subject->fault == CORNU_OK &&
        (cn_node_crop_port(subject) < 0 || (giver >= 0 && giver != subject->index)))
        return cn_fail(node->error, CORNU_ERROR_USAGE,
                       "%s: an archive needs the crops of its table, and %s gives none; write .csv",
                       path, subject->type);
    CN_TRY(cn_node_will_write(node, path));
    return cn_provenance_declare(node, path);
}

/* Before the first step, so that no work is lost to a file that cannot be written. */
static cornu_status open_archive(cn_node *node, size_t step)
{
    (void)step;
    archiver *self = node->state;
    if (self->archive || node->flow->is_preview)
        return CORNU_OK;
    const char *path = node->files_written.names[0];
    CN_TRY(cn_place_check_output(&node->flow->bounds, path, node->error));
    return cn_ecotaxa_open(path, &self->archive, node->error);
}

static cornu_status take(cn_node *node, const cn_datum *datum)
{
    archiver *self = node->state;
    CN_TRY(open_archive(node, datum->step));
    node->has_run = node->flow->has_written = true;
    self->objects += datum->image != NULL;
    return datum->image ? cn_ecotaxa_add_crop(self->archive, datum->image, node->error)
                        : cn_ecotaxa_add_rows(self->archive, datum->table, node->error);
}

/* Crops always stream. The table does unless a node that is no sink takes it too. */
static cornu_status run(cn_node *node, const cn_pass *pass)
{
    (void)pass;
    if (node->flow->is_preview || !cn_node_has_news(node, TABLE_PORT))
        return CORNU_OK;
    return take(node, &cn_node_source(node, TABLE_PORT)->datum);
}

static cornu_status close_archive(cn_node *node, archiver *self)
{
    json_t *provenance = cn_provenance_create(node->flow, subject_of(node));
    const cornu_status status = provenance
                                    ? cn_ecotaxa_close(self->archive, provenance, node->error)
                                    : cn_out_of_memory(node->error);
    json_decref(provenance);
    CN_TRY(status);
    if (self->objects == 0)
        cn_node_warn(node, "%s holds no object, so EcoTaxa will find nothing to import",
                     node->files_written.names[0]);
    return node->files_written.count > 1
               ? cn_provenance_stage(node, SIZE_MAX, &self->parameter_file)
               : CORNU_OK;
}

static cornu_status conclude(cn_node *node, bool commits)
{
    archiver *self = node->state;
    if (!self->archive)
        return CORNU_OK;
    if (!commits)
        return close_archive(node, self);
    CN_TRY(cn_ecotaxa_commit(self->archive, node->error));
    return self->parameter_file ? cn_output_commit(self->parameter_file, node->error) : CORNU_OK;
}

static void abandon(cn_node *node)
{
    archiver *self = node->state;
    cn_ecotaxa_release(self->archive);
    cn_output_release(self->parameter_file);
    *self = (archiver){0};
}

// clang-format off
const cn_node_kind cn_archive_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "archive",
        .summary = "Write a table and its crops as a zip archive that EcoTaxa imports",
        .help = "Wire it to the table of an operation whose command has --crops. The file appears "
                "when the flow has ended, with the parameters in FILE.json.",
        .reach = CN_REACH_STREAM,
        .inputs = (const cornu_field[]){
            [TABLE_PORT] = {.name = "table", .type = CN_TABLE, .use = CN_REQUIRED,
             .help = "A row for each object"},
            [OBJECTS_PORT] = {.name = "objects", .type = CN_IMAGE, .is_per_row = true,
             .help = "Without a wire, the crops of the table's node"},
            {0}},
        .parameters = (const cornu_field[]){
            {.name = "path", .type = CN_TEXT, .use = CN_REQUIRED, .is_path = true,
             .help = "The archive, as NAME.zip; NAME starts the identifier of each object"},
            {0}}},
    .state_size = sizeof(archiver),
    .has_fixed_parameters = true,
    .runs_always = true,
    .works_on_host = true,
    .infer_wires = infer_wires,
    .check = check,
    .anticipate = open_archive,
    .run = run,
    .take = take,
    .conclude = conclude,
    .rewind = abandon};
// clang-format on
