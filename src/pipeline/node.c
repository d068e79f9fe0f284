#include "pipeline/node.h"

#include "core/arithmetic.h"

#include <stdlib.h>
#include <string.h>

static const cn_node_kind *const kinds[] = {
    &cn_read_node,     &cn_read_table_node, &cn_webcam_node,  &cn_background_node,
    &cn_constant_node, &cn_fill_node,       &cn_counter_node, &cn_write_node,
    &cn_show_node,     &cn_report_node,     &cn_delay_node,   &cn_switch_node,
    &cn_reduce_node,   &cn_calculate_node,  &cn_subflow_node, &cn_repeat_node,
    &cn_input_node,    &cn_output_node,     &cn_archive_node, &cn_filter_rows_node,
    &cn_plot_node};

cornu_status cn_flow_poll(const cornu_flow *flow)
{
    if ((flow->monitor && flow->monitor->halted) ||
        (flow->on_progress && flow->on_progress(flow, flow->progress_data) != 0))
        return cn_fail(cn_context_error(flow->context), CORNU_ERROR_STOPPED, "stopped");
    return CORNU_OK;
}

const cornu_descriptor *cornu_flow_type_at(size_t index)
{
    return index < CN_COUNT(kinds) ? kinds[index]->descriptor
                                   : cornu_descriptor_at(index - CN_COUNT(kinds));
}

const cn_node_kind *cn_node_kind_find(const char *type, const cornu_descriptor **descriptor)
{
    for (size_t i = 0; (*descriptor = cornu_flow_type_at(i)); i++)
        if (strcmp((*descriptor)->name, type) == 0)
            return i < CN_COUNT(kinds) ? kinds[i] : &cn_operation_node;
    return NULL;
}

const cornu_field *cn_node_field(const cn_node *node, int index)
{
    return index < node->input_count ? &node->descriptor->inputs[index]
                                     : &node->descriptor->parameters[index - node->input_count];
}

cn_port *cn_node_source(const cn_node *node, int index)
{
    const cn_wire wire = node->wires[index];
    return wire.node < 0 ? NULL : &node->graph->nodes[wire.node]->outputs[wire.port];
}

bool cn_node_is_wired(const cn_node *node, const char *parameter)
{
    const int index = cn_field_find(node->descriptor->parameters, parameter);
    return index >= 0 && cn_node_source(node, node->input_count + index);
}

bool cn_wire_is_delayed(const cn_node *node, int index)
{
    return node->kind == &cn_delay_node && index == 0;
}

bool cn_wire_is_direct(const cn_node *node, int index)
{
    return node->wires[index].node >= 0 && !cn_wire_is_delayed(node, index) &&
           !(index == 0 && node->looks_past_steps);
}

bool cn_node_next_link(const cn_node *node, int port, cn_link *link)
{
    int input = link->node ? link->input + 1 : 0;
    for (int i = link->node ? link->node->index : 0; i < node->graph->count; i++, input = 0)
        for (cn_node *other = node->graph->nodes[i]; input < other->wire_count; input++)
            if (other->wires[input].node == node->index && other->wires[input].port == port) {
                *link = (cn_link){other, input};
                return true;
            }
    return false;
}

bool cn_link_takes_pieces(cn_link link)
{
    return link.node->kind->take &&
           (link.node->kind != &cn_report_node || cn_node_field(link.node, link.input)->is_per_row);
}

int cn_node_crop_port(const cn_node *node)
{
    for (int port = 0; port < node->output_count; port++)
        if (node->descriptor->outputs[port].is_per_row)
            return port;
    return -1;
}

void cn_node_wire_crops(cn_node *node, int input)
{
    if (node->wires[0].node < 0 || node->wires[input].node >= 0 || node->flow->is_preview)
        return;
    cn_node *subject = node->graph->nodes[node->wires[0].node];
    const int port = cn_node_crop_port(subject);
    if (port < 0)
        return;
    node->wires[input] = (cn_wire){subject->index, port};
    subject->operation->outputs[port].wanted = true;
}

/* The definition gets it too, so that a preview sees a change of it. */
void cn_node_borrow_wire(cn_node *node, const char *input, const cn_node *other,
                         const char *other_input)
{
    const int own = cn_field_find(node->descriptor->inputs, input);
    const int index = cn_field_find(other->descriptor->inputs, other_input);
    if (index < 0 || node->wires[own].node >= 0 || other->wires[index].node < 0 ||
        other->wires[index].node == node->index)
        return;
    const cn_wire wire = node->wires[own] = other->wires[index];
    const cn_node *source = node->graph->nodes[wire.node];
    json_object_set_new(
        json_object_get(node->definition, "inputs"), input,
        json_sprintf("%s.%s", source->name, source->descriptor->outputs[wire.port].name));
}

cornu_status cn_node_will_write(cn_node *node, const char *path)
{
    CN_TRY(cn_place_check_output(&node->flow->bounds, path, node->error));
    return cn_paths_add(&node->files_written, path, node->error);
}

cornu_status cn_node_skip(cn_node *node, const cn_pass *pass, const char *cause)
{
    if (node->flow->is_preview || node->span == 0)
        return cn_fail(node->error, CORNU_ERROR_DATA, "%s", cause);
    return cn_node_note_skip(node, pass, cause);
}

cornu_status cn_node_note_skip(cn_node *node, const cn_pass *pass, const char *cause)
{
    cornu_flow *flow = node->flow;
    const char *earlier = flow->note.damage;
    cn_error text;
    if (flow->is_command)
        cn_error_set(&text, "%s", cause);
    else
        cn_error_set(&text, "%s%snode '%s': %s", earlier ? earlier : "", earlier ? "; " : "",
                     node->path, cause);
    free(flow->note.damage);
    flow->note.damage = strdup(text.message);
    node->skipped_at = pass->time;
    return flow->note.damage ? CORNU_OK : cn_out_of_memory(node->error);
}

cn_scope cn_node_zone(const cn_node *node)
{
    return node->graph->owner ? cn_node_zone(node->graph->owner) : node->zone;
}

bool cn_node_has_news(const cn_node *node, int index)
{
    const cn_port *source = cn_node_source(node, index);
    return source && cn_datum_exists(&source->datum) && source->datum.step > node->time;
}

const cn_value *cn_node_value(const cn_node *node, const char *parameter)
{
    return cn_step_value(&node->operation->step, parameter);
}

/* Any number but 0 is true, and true is 1. */
static const char *spelled_for(const cornu_field *field, const char *text)
{
    const char *end = NULL;
    const double number = cn_parse_number(text, &end);
    if (field->type == CN_FLAG && end > text && !*end && number == number)
        return number != 0 ? "true" : "false";
    if (field->type != CN_REAL && field->type != CN_INTEGER)
        return text;
    return strcmp(text, "true") == 0 ? "1" : strcmp(text, "false") == 0 ? "0" : text;
}

cornu_status cn_node_take_scalar(cn_node *node, int index, const char *text, bool *has_changed)
{
    const cornu_field *field = cn_node_field(node, index);
    const char *before = node->operation->settings[index - node->input_count].text;
    text = spelled_for(field, text);
    *has_changed = !before || strcmp(before, text) != 0;
    return *has_changed ? cn_operation_adjust(node->operation, field->name, text) : CORNU_OK;
}

void cn_node_publish(cn_node *node, int port, size_t step)
{
    node->outputs[port].datum.step = step;
    node->has_run = true;
}

size_t cn_node_origin(const cn_node *node, const cn_pass *pass)
{
    size_t newest = 1;
    for (int i = 0; i < node->wire_count && !node->has_state; i++)
        if (cn_node_source(node, i))
            newest = CN_MAX(newest, cn_node_source(node, i)->datum.step);
    return node->has_state ? pass->time : newest;
}

cornu_status cn_node_device(const cn_node *node, cn_device **device)
{
    return cn_context_device(node->flow->context, device);
}

void cn_node_warn(const cn_node *node, const char *format, ...)
{
    char message[CN_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    cn_format_list(message, sizeof message, format, arguments);
    va_end(arguments);
    cn_context_warn(node->flow->context, "%s", message);
}

cornu_status cn_node_blame(cn_node *node, cornu_status status)
{
    if (status == CORNU_OK || status == CORNU_ERROR_STOPPED || node->fault != CORNU_OK)
        return status;
    node->fault = status;
    node->fault_text = strdup(node->error->message);
    return status;
}

void cn_node_forgive(cn_node *node)
{
    if (node->is_faulty_as_built)
        return;
    free(node->fault_text);
    node->fault_text = NULL;
    node->fault = CORNU_OK;
}

void cn_node_drop_results(cn_node *node)
{
    for (int port = 0; port < node->output_count; port++) {
        node->has_lost_results |= cn_datum_exists(&node->outputs[port].datum);
        cn_datum_clear(&node->outputs[port].datum);
        node->outputs[port].datum.step = 0;
    }
}

void cn_node_rewind(cn_node *node)
{
    if (node->state && node->kind->rewind)
        node->kind->rewind(node);
    for (int i = 0; node->inside && i < node->inside->count; i++)
        cn_node_rewind(node->inside->nodes[i]);
    cn_node_drop_results(node);
    cn_node_forgive(node);
    node->time = node->skipped_at = 0;
    node->is_flushed = false;
}

void cn_node_release(cn_node *node)
{
    if (!node)
        return;
    if (node->state && node->kind->rewind)
        node->kind->rewind(node);
    cn_node_drop_results(node);
    cornu_operation_release(node->operation);
    if (node->state && node->kind->release)
        node->kind->release(node);
    cn_graph_release(node->inside);
    cn_buffer_pool_clear(&node->pool);
    cn_paths_clear(&node->files_read);
    cn_paths_clear(&node->files_written);
    json_decref(node->definition);
    free(node->state);
    free(node->outputs);
    free(node->wires);
    free(node->fault_text);
    free(node->warning);
    free(node->type);
    free(node->path);
    free(node);
}

int cn_graph_index(const cn_graph *graph, const char *name, size_t length)
{
    for (int i = 0; graph && i < graph->count; i++)
        if (strncmp(graph->nodes[i]->name, name, length) == 0 && !graph->nodes[i]->name[length])
            return i;
    return -1;
}

cn_node *cn_graph_find(const cn_graph *graph, const char *name, size_t length)
{
    const size_t outer = CN_MIN(strcspn(name, "/"), length);
    const int index = cn_graph_index(graph, name, outer);
    if (index < 0)
        return NULL;
    cn_node *node = graph->nodes[index];
    return outer == length ? node
                           : cn_graph_find(node->inside, name + outer + 1, length - outer - 1);
}

cn_node *cn_graph_next(const cn_graph *graph, const cn_node *node)
{
    const cn_graph *below = node ? node->inside : graph;
    if (below && below->count > 0)
        return below->nodes[0];
    for (; node; node = node->graph == graph ? NULL : node->graph->owner)
        if (node->index + 1 < node->graph->count)
            return node->graph->nodes[node->index + 1];
    return NULL;
}

size_t cn_graph_length(const cn_graph *graph)
{
    size_t longest = 0;
    for (int i = 0; i < graph->count; i++)
        longest = CN_MAX(longest, graph->nodes[i]->length);
    return longest;
}

void cn_graph_release(cn_graph *graph)
{
    if (!graph)
        return;
    for (int i = 0; i < graph->count; i++)
        cn_node_release(graph->nodes[i]);
    free(graph->nodes);
    free(graph->order);
    free(graph);
}
