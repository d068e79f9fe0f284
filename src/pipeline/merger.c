#include "pipeline/merger.h"

#include "pipeline/graph.h"

#include <stdlib.h>
#include <string.h>

static cn_error *error_of(const cn_merger *merger)
{
    return cn_context_error(merger->flow->context);
}

cornu_status cn_node_adopt(cn_node *node, int port, const cn_datum *value, size_t step)
{
    cn_datum *output = &node->outputs[port].datum;
    cn_device *device = NULL;
    if (value->image)
        CN_TRY(cn_node_device(node, &device));
    output->step = step;
    if (!value->image || (value->image->buffer && value->image->buffer->device == device))
        return cn_datum_copy(output, value, node->error);
    return cn_buffer_pool_upload(&node->pool, device, value->image, output, node->error);
}

/* An image only points to its label. */
static cornu_status restore_quantity(cn_merger *merger, const cn_record *record)
{
    cn_paths *known = &merger->quantities;
    size_t index = 0;
    if (!record->quantity.text[0])
        return CORNU_OK;
    while (index < known->count && strcmp(known->names[index], record->quantity.text) != 0)
        index++;
    if (index == known->count)
        CN_TRY(cn_paths_add(known, record->quantity.text, error_of(merger)));
    record->value.image->quantity = known->names[index];
    return CORNU_OK;
}

static bool is_of_type(const cn_datum *value, cn_field_type type)
{
    return value->image ? type == CN_IMAGE : value->table ? type == CN_TABLE : type == CN_SCALAR;
}

static cornu_status refuse_record(const cn_merger *merger, const cn_record *record)
{
    return cn_fail(error_of(merger), CORNU_ERROR_DATA,
                   "the earlier results hold '%s', which this run does not give",
                   record->kind == CN_ROWS ? "a table" : record->name);
}

/* Rows belong to the first that is kept. */
static const cn_crossing *find_crossing(const cn_division *division, const cn_record *record)
{
    for (size_t i = 0; i < division->crossing_count; i++) {
        const cn_crossing *crossing = &division->crossings[i];
        if (record->kind == CN_ROWS ? crossing->is_kept : strcmp(crossing->name, record->name) == 0)
            return crossing;
    }
    return NULL;
}

static cornu_status take_value(cn_merger *merger, const cn_crossing *crossing,
                               const cn_record *record)
{
    cn_node *node = merger->flow->graph->nodes[crossing->node];
    cn_port *port = &node->outputs[crossing->port];
    cn_datum value = record->value;
    value.step = merger->steps + 1;
    if (!is_of_type(&value, port->outline.type))
        return refuse_record(merger, record);
    CN_TRY(restore_quantity(merger, record));
    if (port->streams)
        return cn_node_stream(node, crossing->port, &value);
    if (!crossing->stays_on_host)
        return cn_node_adopt(node, crossing->port, &value, value.step);
    port->datum.step = value.step;
    return cn_datum_copy(&port->datum, &value, node->error);
}

/* Images that were only lent go back, so that their worker can fill them again. */
static cornu_status run_serial_zone(const cn_merger *merger, const cn_pass *pass)
{
    const cn_division *division = merger->division;
    const cornu_flow *flow = merger->flow;
    for (size_t i = 0; flow->note.damage && i < division->crossing_count; i++) {
        cn_node *node = flow->graph->nodes[division->crossings[i].node];
        if (flow->is_command || node->outputs[division->crossings[i].port].datum.step != pass->time)
            node->skipped_at = pass->time;
    }
    const cornu_status status = cn_graph_run(flow->graph, pass, CN_SERIAL_NODES);
    for (size_t i = 0; i < division->crossing_count; i++) {
        const cn_crossing *crossing = &division->crossings[i];
        cn_datum *value = &flow->graph->nodes[crossing->node]->outputs[crossing->port].datum;
        if (value->image && crossing->stays_on_host)
            cn_datum_clear(value);
    }
    return status;
}

static cornu_status end_step(cn_merger *merger, const cn_record *record)
{
    cornu_flow *flow = merger->flow;
    const size_t step = ++merger->steps;
    const char *damage = record->value.scalar;
    merger->has_begun_step = false;
    flow->note = (cn_step_note){record->frame, record->arrived_s, damage ? strdup(damage) : NULL};
    if (damage && !flow->note.damage)
        return cn_out_of_memory(error_of(merger));
    if (!merger->only_keeps)
        CN_TRY(run_serial_zone(merger, &(cn_pass){step, step, false}));
    return cn_flow_count_step(flow, step);
}

static cornu_status end_run(cn_merger *merger, const cn_record *record)
{
    cornu_flow *flow = merger->flow;
    merger->has_flushed = true;
    if (merger->only_keeps)
        return CORNU_OK;
    json_decref(flow->used);
    flow->used = record->value.scalar ? json_loads(record->value.scalar, 0, NULL) : NULL;
    CN_TRY(cn_flow_begin_flush(flow));
    return run_serial_zone(merger, &(cn_pass){merger->steps, merger->steps + 1, true});
}

static cornu_status keep(const cn_merger *merger, const cn_crossing *crossing,
                         const cn_record *record)
{
    if (!merger->checkpoint || (crossing && !crossing->is_kept) ||
        (record->kind == CN_RUN_END && !merger->only_keeps))
        return CORNU_OK;
    cn_record kept = *record;
    if (crossing && kept.value.table &&
        crossing == find_crossing(merger->division, &(cn_record){CN_ROWS}))
        kept.kind = CN_ROWS;
    return cn_checkpoint_add(merger->checkpoint, &kept, error_of(merger));
}

static cornu_status take(cn_merger *merger, const cn_record *record, bool is_kept)
{
    const bool has_value = record->kind == CN_ROWS || record->kind == CN_VALUE;
    const cn_crossing *crossing = has_value ? find_crossing(merger->division, record) : NULL;
    if (has_value && !crossing)
        return refuse_record(merger, record);
    if (!is_kept)
        CN_TRY(keep(merger, crossing, record));
    if (record->kind == CN_RUN_END)
        return end_run(merger, record);
    if (!merger->has_begun_step && !merger->only_keeps)
        CN_TRY(cn_graph_anticipate(merger->flow->graph, merger->steps + 1, CN_SERIAL_NODES));
    merger->has_begun_step = true;
    if (!has_value)
        return end_step(merger, record);
    return merger->only_keeps ? CORNU_OK : take_value(merger, crossing, record);
}

cornu_status cn_merger_take(cn_merger *merger, const cn_record *record)
{
    return take(merger, record, false);
}

static cornu_status upgrade(const cn_merger *merger, const cn_record *record)
{
    cornu_table *rows = record->value.table;
    const cn_crossing *crossing = rows ? find_crossing(merger->division, record) : NULL;
    const cornu_descriptor *descriptor =
        crossing ? merger->flow->graph->nodes[crossing->node]->descriptor : NULL;
    return descriptor && descriptor->upgrade_rows ? descriptor->upgrade_rows(rows, error_of(merger))
                                                  : CORNU_OK;
}

cornu_status cn_merger_replay(cn_merger *merger, cn_checkpoint *source, size_t end)
{
    const cn_coverage coverage = cn_checkpoint_coverage(source);
    const bool reads_all = end == coverage.end;
    for (size_t step = coverage.first; reads_all || step < end;) {
        const cn_record *record = NULL;
        CN_TRY(cn_flow_poll(merger->flow));
        CN_TRY(cn_checkpoint_read(source, &record, error_of(merger)));
        if (record->kind == CN_NO_RECORD)
            break;
        CN_TRY(upgrade(merger, record));
        if (step >= merger->steps)
            CN_TRY(take(merger, record, source == merger->checkpoint));
        step += record->kind == CN_STEP_END;
    }
    if (merger->steps >= end)
        return CORNU_OK;
    return cn_fail(error_of(merger), CORNU_ERROR_DATA,
                   "the earlier results changed as they were read");
}

static cornu_status take_constant(cn_merger *merger, const cn_record *record)
{
    const size_t length = strcspn(record->name, ".");
    cn_node *node = cn_graph_find(merger->flow->graph, record->name, length);
    if (!node || !record->name[length])
        return refuse_record(merger, record);
    const char *name = record->name + length + 1;
    if (node->zone != CN_CONSTANT_NODES)
        return cornu_operation_set(node->operation, name, record->value.scalar);
    const int port = cn_field_find(node->descriptor->outputs, name);
    if (port < 0 || !is_of_type(&record->value, node->outputs[port].outline.type))
        return refuse_record(merger, record);
    CN_TRY(restore_quantity(merger, record));
    return cn_node_adopt(node, port, &record->value, 1);
}

cornu_status cn_merger_find_constants(cn_merger *merger, cn_checkpoint *shared)
{
    cn_graph *graph = merger->flow->graph;
    if (merger->has_constants)
        return CORNU_OK;
    if (!shared)
        CN_TRY(cn_graph_run(graph, &(cn_pass){1, 1, false}, CN_CONSTANT_NODES));
    for (const cn_record *record = NULL; shared;) {
        CN_TRY(cn_checkpoint_read(shared, &record, error_of(merger)));
        if (record->kind != CN_VALUE)
            break;
        CN_TRY(take_constant(merger, record));
    }
    for (int i = 0; shared && i < graph->count; i++)
        graph->nodes[i]->has_learnt = true;
    merger->has_constants = true;
    return CORNU_OK;
}

static cornu_status keep_constant(const cn_merger *merger, const cn_node *node,
                                  const cornu_field *field, cn_datum value)
{
    if (!cn_datum_exists(&value))
        return CORNU_OK;
    cn_record record = {.kind = CN_VALUE, .value = value};
    cn_format(record.name, sizeof record.name, "%s.%s", node->name, field->name);
    if (value.image)
        CN_TRY(cn_array_host(value.image, node->error));
    return cn_checkpoint_add(merger->checkpoint, &record, node->error);
}

cornu_status cn_merger_keep_constants(cn_merger *merger)
{
    const cn_graph *graph = merger->flow->graph;
    for (int i = 0; i < graph->count; i++) {
        const cn_node *node = graph->nodes[i];
        const cornu_descriptor *descriptor = node->descriptor;
        for (int port = 0; node->zone == CN_CONSTANT_NODES && port < node->output_count; port++)
            CN_TRY(
                keep_constant(merger, node, &descriptor->outputs[port], node->outputs[port].datum));
        for (int k = 0; node->zone != CN_CONSTANT_NODES && k < node->operation->setting_count; k++)
            if (descriptor->parameters[k].learnt_by)
                CN_TRY(keep_constant(merger, node, &descriptor->parameters[k],
                                     (cn_datum){.scalar = node->operation->settings[k].text}));
    }
    return cn_checkpoint_add(merger->checkpoint, &(cn_record){CN_RUN_END}, error_of(merger));
}
