#include "pipeline/notebook.h"

#include "core/arithmetic.h"
#include "pipeline/graph.h"

#include <string.h>

/* A note is cut into rows, as an image's side has a limit. Its length comes first. */
enum { ROW_BYTES = 1024 };

static bool keeps_notes(const cn_node *node)
{
    return node->kind == &cn_operation_node && node->descriptor->stream_flag && node->has_state;
}

bool cn_flow_keeps_notes(const cornu_flow *flow)
{
    for (const cn_node *node = NULL; (node = cn_graph_next(flow->graph, node));)
        if (keeps_notes(node))
            return true;
    return false;
}

static cn_record record_of(const cn_run_notebook *self, const cn_step *step)
{
    cn_record record = {.kind = CN_VALUE};
    for (const cn_node *node = NULL; (node = cn_graph_next(self->flow->graph, node));)
        if (keeps_notes(node) && &node->operation->step == step)
            cn_format(record.name, sizeof record.name, "%s", node->path);
    return record;
}

static cornu_status keep(cn_notebook *notebook, const cn_step *step, const void *note, size_t bytes)
{
    const cn_run_notebook *self = (cn_run_notebook *)notebook;
    const uint64_t length = bytes;
    const size_t rows = CN_DIVIDE_UP(sizeof length + bytes, ROW_BYTES);
    cn_record record = record_of(self, step);
    CN_TRY(cn_array_create(CORNU_UINT8, (size_t[]){1, rows, ROW_BYTES, 1}, &record.value.image,
                           step->error));
    char *data = record.value.image->data;
    memset(data + (rows - 1) * ROW_BYTES, 0, ROW_BYTES);
    memcpy(data, &length, sizeof length);
    memcpy(data + sizeof length, note, bytes);
    const cornu_status status = cn_checkpoint_add(self->checkpoint, &record, step->error);
    cn_datum_clear(&record.value);
    CN_TRY(status);
    return cn_checkpoint_add(self->checkpoint, &(cn_record){CN_STEP_END}, step->error);
}

static cornu_status recall(cn_notebook *notebook, const cn_step *step, const void **note,
                           size_t *bytes)
{
    cn_run_notebook *self = (cn_run_notebook *)notebook;
    const cn_record *record = NULL;
    if (self->is_read)
        return CORNU_OK;
    do
        CN_TRY(cn_checkpoint_read(self->checkpoint, &record, step->error));
    while (record->kind == CN_STEP_END);
    self->is_read = record->kind == CN_NO_RECORD;
    if (self->is_read && self->has_recalled)
        cn_monitor_notify(self->flow->monitor, "note: resuming at frame %.0f",
                          step->metadata.frame);
    if (self->is_read)
        return CORNU_OK;
    const cornu_array *image = record->value.image;
    uint64_t length = 0;
    const size_t room = image ? cn_image_bytes(image) : 0;
    if (room >= sizeof length)
        memcpy(&length, image->data, sizeof length);
    if (room < sizeof length || length > room - sizeof length ||
        strcmp(record->name, record_of(self, step).name) != 0)
        return cn_fail(
            step->error, CORNU_ERROR_DATA,
            "resume: the earlier results are not of this run; delete the .resume file to "
            "start over");
    self->has_recalled = true;
    *note = (const char *)image->data + sizeof length;
    *bytes = length;
    return CORNU_OK;
}

void cn_run_notebook_lend(cn_run_notebook *notebook, cornu_flow *flow)
{
    notebook->calls = (cn_notebook){keep, recall};
    notebook->flow = flow;
    for (const cn_node *node = NULL; (node = cn_graph_next(flow->graph, node));)
        if (keeps_notes(node))
            node->operation->notebook = &notebook->calls;
}

void cn_run_notebook_close(cn_run_notebook *notebook)
{
    const cornu_flow *flow = notebook->flow;
    for (const cn_node *node = NULL; flow && (node = cn_graph_next(flow->graph, node));)
        if (keeps_notes(node))
            node->operation->notebook = NULL;
    cn_checkpoint_release(notebook->checkpoint);
    *notebook = (cn_run_notebook){0};
}
