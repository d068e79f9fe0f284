#include "pipeline/origin.h"

#include "core/arithmetic.h"
#include "os/file.h"
#include "pipeline/cache.h"
#include "pipeline/feed.h"
#include "pipeline/graph.h"
#include "pipeline/learn.h"
#include "pipeline/provenance.h"
#include "pipeline/reload.h"

#include <stdlib.h>
#include <string.h>

typedef struct replay {
    cn_origin origin; /* first, so that it leads back here */
    cornu_flow *flow;
    bool is_own_flow; /* whose bindings it has borrowed */
    cn_node *subject;
    cn_feed *feed;
    cn_cursor clock;
    cornu_array *timed_frame;
    size_t *skipped;
} replay;

static cn_node *source_of(const cn_node *node, int wire)
{
    return node->graph->nodes[node->wires[wire].node];
}

/* NULL unless the table comes from a file that has a name. */
static const char *table_path(const cn_node *node)
{
    const cn_node *source = source_of(node, 0);
    if (source->kind != &cn_read_table_node || (source->binding && source->binding->table))
        return NULL;
    const char *path = cn_node_value(source, "path")->text;
    return cn_place_is_live(path) ? NULL : path;
}

static bool is_wired_to_origin(const cn_node *node)
{
    return !cn_node_value(node, "parameter_file")->known && !node->graph->owner &&
           strcmp(source_of(node, 0)->type, node->descriptor->origin) == 0;
}

static const char *parameter_file_of(const cn_node *node, char path[PATH_MAX])
{
    const char *given = cn_node_value(node, "parameter_file")->text;
    return given || !table_path(node) ? given
                                      : cn_format(path, PATH_MAX, "%s.json", table_path(node));
}

static cornu_status guard_files(cn_node *node);

cornu_status cn_origin_check(cn_node *node)
{
    const char *maker = node->descriptor->origin;
    if (source_of(node, 0)->fault != CORNU_OK)
        return CORNU_OK;
    if (is_wired_to_origin(node))
        return cn_node_value(node, "recording")->known
                   ? cn_fail(node->error, CORNU_ERROR_USAGE,
                             "recording: it applies only to a table with a parameter file")
                   : CORNU_OK;
    char room[PATH_MAX];
    const char *path = parameter_file_of(node, room);
    if (!path)
        return cn_fail(node->error, CORNU_ERROR_USAGE,
                       "parameter_file: the table does not come from a file, so name the one that "
                       "%s wrote beside its output",
                       maker);
    CN_TRY(cn_place_check(&node->flow->bounds, path, node->error));
    if (!cn_file_exists(path))
        return cn_fail(node->error, CORNU_ERROR_FILE,
                       "%s is missing; it is the parameter file that %s writes beside its output, "
                       "and leads to the frames. Name it as parameter_file",
                       path, maker);
    CN_TRY(cn_paths_add(&node->files_read, path, node->error));
    return guard_files(node);
}

static void drop_warning(const char *message, void *user_data)
{
    (void)message;
    (void)user_data;
}

/* Its warnings would repeat those of the run. One that is only loaded needs no device. */
static cornu_status create_flow(const cn_node *node, cn_device *device, cornu_flow **flow)
{
    const cornu_context *outer = node->flow->context;
    cornu_context *context = cornu_context_create();
    if (!context)
        return cn_out_of_memory(node->error);
    context->options = outer->options;
    context->device = device ? cn_device_retain(device) : NULL;
    context->cancel.halted = outer->cancel.halted;
    cornu_context_on_warning(context, drop_warning, NULL);
    cornu_status status = cornu_flow_create(context, flow);
    if (status == CORNU_OK) {
        cornu_flow_use_cache(*flow, node->flow->cache);
        status = cornu_flow_set(*flow, "preview", "true");
    }
    if (status == CORNU_OK)
        status = cornu_flow_set(*flow, "root", node->flow->bounds.root);
    cn_pass_on(status, context, node->error);
    cornu_context_release(context);
    return status;
}

static cornu_status load_own_flow(replay *self, const cn_node *node)
{
    const cornu_flow *own = node->flow;
    const char *name = source_of(node, 0)->name;
    self->is_own_flow = true;
    self->flow->bindings = own->bindings;
    if (json_object_update(self->flow->overrides, own->overrides) != 0)
        return cn_out_of_memory(cn_context_error(self->flow->context));
    CN_TRY(cornu_flow_set(self->flow, "folder", own->file ? NULL : own->folder));
    CN_TRY(cn_flow_load(self->flow, own->document, own->file));
    self->subject = cn_graph_find(self->flow->graph, name, strlen(name));
    return CORNU_OK;
}

/* Marks what feeds the node for the scope CN_NEEDED_NODES. */
static cornu_status need_sources(const cn_node *node, cn_error *error)
{
    for (int wire = 0; wire < node->wire_count; wire++) {
        cn_node *source = node->wires[wire].node >= 0 ? source_of(node, wire) : NULL;
        if (!source || source->needed_from == 0)
            continue;
        source->needed_from = 0;
        CN_TRY(need_sources(source, error));
        if (source->fault == CORNU_OK && source->has_state)
            return cn_fail(error, CORNU_ERROR_USAGE,
                           "the frames cannot be had again, as '%s' takes each in turn",
                           source->name);
    }
    return CORNU_OK;
}

static cornu_status first_fault(const replay *self, cn_error *error)
{
    const cn_graph *graph = self->flow->graph;
    for (int i = 0; i < graph->count; i++) {
        const cn_node *node = graph->nodes[graph->order[i]];
        if (node->fault != CORNU_OK && (node->needed_from == 0 || node == self->subject))
            return cn_fail(error, node->fault, "%s",
                           node->fault_text ? node->fault_text : "out of host memory");
    }
    return CORNU_OK;
}

static cornu_status find_sources(replay *self, cn_error *error)
{
    const cn_node *subject = self->subject;
    for (int i = 0; i < self->flow->graph->count; i++)
        self->flow->graph->nodes[i]->needed_from = SIZE_MAX;
    CN_TRY(need_sources(subject, error));
    CN_TRY(first_fault(self, error));
    if (subject->has_state)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "with %s, a frame cannot be done again by itself; make the table without it",
                       subject->descriptor->stream_flag);
    for (int wire = subject->input_count; wire < subject->wire_count; wire++)
        if (cn_node_source(subject, wire) && !cn_node_source(subject, wire)->outline.constant)
            return cn_fail(error, CORNU_ERROR_USAGE, "%s changes from frame to frame",
                           cn_node_field(subject, wire)->name);
    self->feed = cn_node_source(subject, 0)->outline.feed;
    if (!self->feed)
        return cn_fail(error, CORNU_ERROR_USAGE, "the frames do not stem from a recording");
    if (self->feed->sequence.varies)
        return cn_fail(error, CORNU_ERROR_DATA, "the frames differ in size or type");
    self->clock = (cn_cursor){&self->feed->sequence};
    return CORNU_OK;
}

/* Unlike a background of the whole recording, which is kept. */
static bool changes_with_step(const cn_node *node)
{
    bool changes = node->follows_steps;
    for (int wire = 0; !changes && wire < node->wire_count; wire++)
        changes = cn_wire_is_direct(node, wire) && changes_with_step(source_of(node, wire));
    return changes;
}

static cornu_status load(cn_origin *origin, size_t index, cn_origin_inputs *inputs, cn_error *error)
{
    replay *self = (replay *)origin;
    cn_graph *graph = self->flow->graph;
    *inputs = (cn_origin_inputs){0};
    for (int i = 0; i < graph->count; i++)
        if (graph->nodes[i]->needed_from == 0 && changes_with_step(graph->nodes[i]))
            cn_node_rewind(graph->nodes[i]);
    const cn_pass pass = {index + 1, index + 1, false};
    CN_TRY(cn_pass_on(cn_graph_run(graph, &pass, CN_NEEDED_NODES), self->flow->context, error));
    CN_TRY(first_fault(self, error));
    for (int port = 0; port < CN_MIN(self->subject->input_count, CN_MOST_ORIGIN_INPUTS); port++) {
        const cn_port *source = cn_node_source(self->subject, port);
        if (source && !source->datum.image)
            return cn_fail(error, CORNU_ERROR_DATA, "frame %zu has no %s",
                           origin->first + index * origin->stride,
                           cn_node_field(self->subject, port)->name);
        if (source)
            CN_TRY(cn_array_host(source->datum.image, error));
        inputs->images[port] = source ? source->datum.image : NULL;
    }
    return CORNU_OK;
}

static cornu_status time_of(cn_origin *origin, size_t index, double *time_s, cn_error *error)
{
    replay *self = (replay *)origin;
    CN_TRY(cn_cursor_read(&self->clock, origin->first + index * origin->stride, &self->timed_frame,
                          &(bool){false}, error));
    *time_s = self->timed_frame->metadata.time_s;
    return CORNU_OK;
}

static cornu_status learn(cn_origin *origin, cn_error *error)
{
    const replay *self = (replay *)origin;
    return cn_pass_on(cn_node_learn(self->subject), self->flow->context, error);
}

static int rising(const void *first, const void *second)
{
    const size_t a = *(const size_t *)first, b = *(const size_t *)second;
    return (a > b) - (a < b);
}

/* `list` is as in a parameter file. */
static cornu_status take_skipped(replay *self, const json_t *list, cn_error *error)
{
    cn_origin *origin = &self->origin;
    const size_t count = json_array_size(list);
    free(self->skipped);
    origin->skipped = self->skipped = malloc((count + 1) * sizeof *self->skipped);
    origin->skipped_count = 0;
    if (!self->skipped)
        return cn_out_of_memory(error);
    for (size_t i = 0; i < count; i++) {
        const json_t *number = json_object_get(json_array_get(list, i), "frame");
        const size_t offset = (size_t)json_integer_value(number) - origin->first;
        if (!json_is_integer(number) || offset % origin->stride != 0 ||
            offset / origin->stride >= origin->count)
            return cn_fail(error, CORNU_ERROR_DATA, "\"skipped\" names a frame that was not taken");
        self->skipped[i] = offset / origin->stride;
    }
    qsort(self->skipped, count, sizeof *self->skipped, rising);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || self->skipped[i] != self->skipped[origin->skipped_count - 1])
            self->skipped[origin->skipped_count++] = self->skipped[i];
    return CORNU_OK;
}

static void describe(replay *self, size_t steps)
{
    const cn_feed *feed = self->feed;
    self->origin = (cn_origin){.first = feed->first,
                               .stride = feed->stride,
                               .count = CN_MIN(feed->length, steps),
                               .has_times = cn_sequence_has_times(&feed->sequence),
                               .rows = SIZE_MAX,
                               .operation = self->subject->operation,
                               .load = load,
                               .time_of = time_of,
                               .learn = learn};
}

static cornu_status open_recorded(replay *self, const cn_node *node, const char *path,
                                  json_t *record)
{
    const cn_reload request = {record, path, node->descriptor->origin,
                               cn_node_value(node, "recording")->text};
    CN_TRY(cn_pass_on(cn_flow_reload(self->flow, &request, &self->subject), self->flow->context,
                      node->error));
    CN_TRY(find_sources(self, node->error));
    const json_int_t frames = json_integer_value(json_object_get(record, "frames"));
    if (frames < 1)
        return cn_fail(node->error, CORNU_ERROR_DATA, "it does not say how many frames were done");
    /* A flow may be told to stop early, and its other sources may last longer. */
    if (self->flow->is_command && (size_t)frames != self->feed->length)
        return cn_fail(node->error, CORNU_ERROR_DATA,
                       "the table is of %zu frames, but %s gives %zu; name the right frames as "
                       "recording",
                       (size_t)frames, cn_sequence_name(&self->feed->sequence), self->feed->length);
    describe(self, (size_t)frames);
    const json_t *rows = json_object_get(record, "rows");
    if (json_is_integer(rows) && json_integer_value(rows) >= 0)
        self->origin.rows = (size_t)json_integer_value(rows);
    return take_skipped(self, json_object_get(record, "skipped"), node->error);
}

static cornu_status open_on(cn_node *node, cn_device *device, cn_origin **origin)
{
    replay *self = calloc(1, sizeof *self);
    *origin = (cn_origin *)self;
    if (!self)
        return cn_out_of_memory(node->error);
    CN_TRY(create_flow(node, device, &self->flow));
    if (is_wired_to_origin(node)) {
        if (cn_flow_progress(node->flow).is_live)
            return cn_fail(node->error, CORNU_ERROR_USAGE, "live frames cannot be had again");
        CN_TRY(cn_pass_on(load_own_flow(self, node), self->flow->context, node->error));
        CN_TRY(find_sources(self, node->error));
        describe(self, cn_flow_total(node->flow));
        return CORNU_OK;
    }
    char room[PATH_MAX];
    const char *path = parameter_file_of(node, room);
    json_t *record = NULL;
    CN_TRY(cn_provenance_load(path, &record, node->error));
    const cornu_status status = open_recorded(self, node, path, record);
    json_decref(record);
    return status == CORNU_OK ? status
                              : cn_fail(node->error, status, "%s: %s", path, node->error->message);
}

cornu_status cn_origin_open(cn_node *node, cn_origin **origin)
{
    cn_device *device = NULL;
    CN_TRY(cn_node_device(node, &device));
    return open_on(node, device, origin);
}

static cornu_status note_files(cn_node *node, const cornu_flow *run)
{
    if (run->file)
        CN_TRY(cn_paths_add(&node->files_read, run->file, node->error));
    for (const cn_node *reader = NULL; (reader = cn_graph_next(run->graph, reader));)
        for (size_t i = 0; i < reader->files_read.count; i++)
            CN_TRY(cn_paths_add(&node->files_read, reader->files_read.names[i], node->error));
    return CORNU_OK;
}

/* Only the loaded run knows the files behind its folders, patterns and lists. */
static cornu_status guard_files(cn_node *node)
{
    cn_origin *origin = NULL;
    cornu_status status = open_on(node, NULL, &origin);
    if (status == CORNU_OK)
        status = note_files(node, ((replay *)origin)->flow);
    cn_origin_release(origin);
    return status;
}

cornu_status cn_origin_complete(cn_origin *origin, const cn_node *node)
{
    replay *self = (replay *)origin;
    if (!self->is_own_flow)
        return CORNU_OK;
    origin->count = CN_MIN(origin->count, CN_MAX(node->time, 1));
    return take_skipped(self, node->flow->skipped, node->error);
}

void cn_origin_release(cn_origin *origin)
{
    replay *self = (replay *)origin;
    if (!self)
        return;
    cn_binding *bindings = self->flow && !self->is_own_flow ? self->flow->bindings : NULL;
    cn_cursor_clear(&self->clock);
    cornu_array_release(self->timed_frame);
    cornu_flow_release(self->flow);
    cn_bindings_release(bindings);
    free(self->skipped);
    free(self);
}
