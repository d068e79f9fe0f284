#include "pipeline/lineage.h"

#include "core/hash.h"
#include "os/file.h"
#include "pipeline/feed.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct walk {
    size_t first_mark; /* nodes with a lower one have not been met */
    uint64_t hash;
    bool is_unknown, has_history;
    size_t time;
    bool has_faltered, has_faltered_now;
} walk;

static uint64_t with_text(uint64_t hash, const char *text)
{
    return cn_hash(hash, text, strlen(text) + 1);
}

static uint64_t with_number(uint64_t hash, uint64_t number)
{
    return cn_hash(hash, &number, sizeof number);
}

static uint64_t with_file(uint64_t hash, const char *path)
{
    const cn_file_status file = cn_file_at(path);
    const uint64_t facts[] = {(uint64_t)file.size, (uint64_t)file.number,
                              (uint64_t)file.changed.seconds, (uint64_t)file.changed.nanoseconds};
    return cn_hash(with_text(hash, path), facts, sizeof facts);
}

static uint64_t with_listing(uint64_t hash, const cn_node *node)
{
    const cn_bounds files_only = {.root = node->flow->bounds.root};
    cn_paths files = {0};
    cn_error unused; /* a place without files is a state like any other */
    cn_place_expand(&files_only, cn_node_value(node, "path")->text, node->folder_length,
                    node->kind != &cn_read_table_node && cn_node_value(node, "raw")->known, &files,
                    &unused);
    for (size_t i = 0; i < files.count; i++)
        hash = with_text(hash, files.names[i]);
    cn_paths_clear(&files);
    return hash;
}

uint64_t cn_flow_stamp(const cornu_flow *flow)
{
    uint64_t hash = CN_HASH_START;
    for (const cn_node *node = NULL; (node = cn_graph_next(flow->graph, node));) {
        const bool is_reader = node->kind == &cn_read_node || node->kind == &cn_read_median_node ||
                               node->kind == &cn_read_table_node;
        /* Without a stamp, it has no path or a live one. */
        if (is_reader && !json_object_get(node->definition, "stamp"))
            continue;
        if (is_reader)
            hash = with_listing(hash, node);
        for (size_t i = 0; i < node->files_read.count; i++)
            hash = with_file(hash, node->files_read.names[i]);
    }
    return hash;
}

/* Its data come from the caller, a camera or another program, or from files that it does not list.
 * What a plot gives in a preview depends on where that came to rest. */
static bool is_unrepeatable(const cn_node *node)
{
    return node->is_faulty_as_built || node->binding || node->is_live ||
           node->kind == &cn_plot_node || (node->kind == &cn_input_node && !node->graph->owner) ||
           node->descriptor->starts_programs ||
           (node->descriptor->origin && node->files_read.count > 0) ||
           (node->kind == &cn_read_table_node && cn_place_is_live(node->files_read.names[0]));
}

/* The files themselves stand for the definition's `stamp`, which a folder's other files change. */
static uint64_t own_hash(const cn_node *node)
{
    if (is_unrepeatable(node))
        return 0;
    const bool is_port = node->kind == &cn_input_node || node->kind == &cn_output_node;
    uint64_t hash = with_text(with_text(CN_HASH_START, node->type), is_port ? node->name : "");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(node->definition, key, value)
    {
        if (key[0] == '.')
            hash = with_text(with_text(hash, key), json_string_value(value));
    }
    for (size_t i = 0; i < node->files_read.count; i++)
        hash = with_file(hash, node->files_read.names[i]);
    const cn_feed *feed = node->kind == &cn_read_node ? node->outputs[0].outline.feed : NULL;
    /* An operation may read the parameter file beside its input. */
    const cn_paths *files = feed ? &feed->sequence.paths : &node->files_read;
    char beside[PATH_MAX];
    if (files->count > 0)
        hash = with_file(hash, cn_format(beside, sizeof beside, "%s.json", files->names[0]));
    /* Frames that are only copied keep the camera's black level and curve. */
    return with_number(hash, feed && feed->sequence.options.purpose == CN_READ_TO_COPY) | 1;
}

static void visit(walk *self, cn_node *node);

static void visit_sources(walk *self, const cn_node *node)
{
    self->hash = with_number(self->hash, node->lineage.own);
    self->is_unknown |= node->lineage.own == 0;
    for (int i = 0; i < node->wire_count; i++) {
        if (node->wires[i].node < 0)
            continue;
        cn_node *source = node->graph->nodes[node->wires[i].node];
        self->hash = with_text(with_text(self->hash, cn_node_field(node, i)->name),
                               source->descriptor->outputs[node->wires[i].port].name);
        visit(self, source);
    }
    self->hash = with_text(self->hash, "");
}

static void visit(walk *self, cn_node *node)
{
    const bool is_met = node->lineage.mark >= self->first_mark;
    if (!is_met)
        node->lineage.mark = ++node->flow->marks;
    self->hash = with_number(self->hash, node->lineage.mark - self->first_mark);
    if (is_met)
        return;
    self->has_history |= node->has_state;
    self->has_faltered |= node->faltered_at > 0;
    self->has_faltered_now |=
        node->graph->owner ? node->faltered_at > 0 : node->faltered_at == self->time;
    visit_sources(self, node);
    for (int i = 0; node->inside && i < node->inside->count; i++)
        visit(self, node->inside->nodes[i]);
}

/* Inside a subflow, all that the subflow is given counts, but not the other nodes in it. */
static walk walk_from(cn_node *node, size_t time)
{
    walk self = {.first_mark = node->flow->marks + 1, .hash = CN_HASH_START, .time = time};
    visit(&self, node);
    for (const cn_node *owner = node->graph->owner; owner; owner = owner->graph->owner) {
        self.is_unknown |= owner->kind == &cn_repeat_node;
        self.has_history |= owner->has_state;
        self.hash = with_number(self.hash, owner->has_state);
        visit_sources(&self, owner);
    }
    return self;
}

/* A worker starts a window in the middle of the stream, and has not checked its sources. */
static void copy_lineages(const cornu_flow *replica)
{
    for (cn_node *node = NULL; (node = cn_graph_next(replica->graph, node));) {
        const cn_lineage *model =
            &cn_graph_find(replica->original->graph, node->path, strlen(node->path))->lineage;
        node->lineage.whole = model->has_history ? 0 : model->whole;
    }
}

void cn_flow_trace_lineages(cornu_flow *flow)
{
    if (flow->original) {
        copy_lineages(flow);
        return;
    }
    /* A node that an edit has left alone has read its files already. */
    for (cn_node *node = NULL; (node = cn_graph_next(flow->graph, node));)
        node->lineage.own = node->lineage.own ? node->lineage.own : own_hash(node);
    for (cn_node *node = NULL; (node = cn_graph_next(flow->graph, node));) {
        if (node->kind != &cn_operation_node)
            continue;
        const walk found = walk_from(node, 0);
        node->lineage.whole = found.is_unknown ? 0 : found.hash | 1;
        node->lineage.has_history = found.has_history;
    }
}

bool cn_lineage_is_tainted(cn_node *node, const cn_pass *pass)
{
    const cornu_flow *flow = node->flow;
    const walk found = walk_from(node, pass->time);
    if (node->lineage.has_history)
        return found.has_faltered || flow->note.damage || json_array_size(flow->skipped) > 0;
    return node->graph->owner ? found.has_faltered : found.has_faltered_now;
}
