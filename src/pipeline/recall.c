#include "pipeline/recall.h"

#include "core/hash.h"
#include "pipeline/cache.h"
#include "pipeline/graph.h"
#include "pipeline/lineage.h"

#include <stdlib.h>
#include <string.h>

/* Images that come faster than this are made again sooner than they are copied. */
static const double MOST_BYTES_PER_S = 250e6;

/* After the outputs comes one more track, of notes: a text of JSON for each pass, with what else
 * the operation left behind. */
typedef struct track {
    cn_kept *kept;
    size_t next; /* the first piece not yet played */
} track;

struct cn_recall {
    enum { UNDECIDED, PLAYS, RECORDS, COMPUTES } mode;
    uint64_t key;
    size_t time;             /* of the pass that it has found or records */
    double began_s, seconds; /* this pass, and those before it */
    json_t *warnings;
    track tracks[];
};

/* The step that the inputs stem from. That after the last holds results of the flush, which a
 * longer recording's step of the same number does not. */
typedef struct moment {
    size_t step;
    bool is_flush;
} moment;

/* Those of a node with state. The second is for previews alone: see cn_lineage_is_tainted. */
static const moment WHOLE_STREAM = {0, false}, TAINTED_STREAM = {0, true};

static bool is_served(const cn_node *node)
{
    if (!node->flow->cache || node->kind != &cn_operation_node || !node->lineage.whole ||
        node->files_written.count > 0 || (node->has_state && node->graph->owner))
        return false;
    for (int i = node->input_count; node->has_state && i < node->wire_count; i++)
        if (cn_node_source(node, i) && !cn_node_source(node, i)->outline.constant)
            return false;
    return true;
}

static struct cn_recall *recall_of(cn_node *node)
{
    if (!node->recall && is_served(node))
        node->recall =
            calloc(1, sizeof *node->recall + (size_t)(node->output_count + 1) * sizeof(track));
    return node->recall;
}

/* Inside a subflow without state, steps count its runs, so those outside it tell the frame. */
static moment moment_of(const cn_node *node)
{
    if (node->graph->owner && !node->graph->owner->has_state)
        return moment_of(node->graph->owner);
    moment newest = {1, false};
    for (int i = 0; i < node->wire_count; i++) {
        const cn_port *port = cn_node_source(node, i);
        if (!port || port->datum.step < newest.step)
            continue;
        const cn_node *source = node->graph->nodes[node->wires[i].node];
        newest = (moment){port->datum.step, source->is_flushed && source->time == port->datum.step};
    }
    newest.is_flush |= !node->graph->owner && newest.step > cn_flow_total(node->flow);
    return newest;
}

/* Devices differ in the last bits. 0 if there is none. */
static uint64_t key_of(const cn_node *node, moment when)
{
    cn_device *device = NULL;
    if (cn_node_device(node, &device) != CORNU_OK)
        return 0;
    char text[128];
    cn_format(text, sizeof text, "%zu %d %d %s", when.step, when.is_flush,
              node->flow->context->options.simd_level, device->info.identifier);
    return cn_hash(node->lineage.whole, text, strlen(text) + 1);
}

static uint64_t track_key(uint64_t key, int port)
{
    return cn_hash(key, &port, sizeof port);
}

static bool is_made(const cn_node *node, int port)
{
    return port == node->output_count || node->operation->outputs[port].wanted;
}

static bool is_needed(const cn_node *node, int port)
{
    return is_made(node, port) && (port == node->output_count || !node->outputs[port].is_spare);
}

static void drop_tracks(cn_node *node)
{
    struct cn_recall *self = node->recall;
    for (int port = 0; port <= node->output_count; port++) {
        cn_kept_release(self->tracks[port].kept);
        self->tracks[port] = (track){0};
    }
    json_decref(self->warnings);
    self->warnings = NULL;
    self->mode = node->has_state ? COMPUTES : UNDECIDED;
}

static bool fetch_tracks(cn_node *node, moment when)
{
    struct cn_recall *self = node->recall;
    drop_tracks(node);
    self->key = key_of(node, when);
    for (int port = node->output_count; port >= 0; port--) {
        if (!is_needed(node, port))
            continue;
        self->tracks[port].kept = cn_cache_find(node->flow->cache, track_key(self->key, port));
        if (!self->tracks[port].kept) {
            drop_tracks(node);
            return false;
        }
    }
    self->mode = PLAYS;
    return true;
}

static void start_recording(cn_node *node)
{
    struct cn_recall *self = node->recall;
    drop_tracks(node);
    self->mode = RECORDS;
    self->seconds = 0;
    for (int port = 0; port <= node->output_count; port++)
        self->tracks[port].kept = is_made(node, port) ? cn_kept_create() : NULL;
}

static bool covers(const cn_node *node, const cn_pass *goal)
{
    for (int port = 0; port <= node->output_count; port++) {
        const cn_kept *kept = node->recall->tracks[port].kept;
        if (kept && (goal->is_flush ? !kept->is_flushed || kept->until != goal->time
                                    : kept->until - kept->is_flushed < goal->time))
            return false;
    }
    return true;
}

/* For a node with state, before its first pass. Without a goal, it cannot play. */
static void decide(cn_node *node, const cn_pass *goal)
{
    if (goal && node->flow->is_preview && fetch_tracks(node, TAINTED_STREAM) && covers(node, goal))
        node->faltered_at = goal->time;
    else if (!fetch_tracks(node, WHOLE_STREAM) || !goal || !covers(node, goal))
        start_recording(node);
}

bool cn_recall_foresee(cn_node *node, size_t time, const cn_pass *goal)
{
    struct cn_recall *self = node->flow->is_preview ? recall_of(node) : NULL;
    if (!self)
        return false;
    if (node->has_state && self->mode == UNDECIDED)
        decide(node, goal);
    if (node->has_state)
        return self->mode == PLAYS;
    if (self->mode == PLAYS && self->time == time)
        return true;
    self->time = time;
    return !node->goes_stepwise && time <= goal->step && fetch_tracks(node, (moment){time, false});
}

bool cn_recall_falls_short(const cn_node *node, const cn_pass *goal)
{
    return node->flow->is_preview && node->has_state && node->recall &&
           node->recall->mode == PLAYS && !covers(node, goal);
}

bool cn_recall_is_ready(cn_node *node, const cn_pass *pass)
{
    struct cn_recall *self = recall_of(node);
    if (self && node->has_state && self->mode == UNDECIDED) {
        /* A run cannot go back, so it must be sure of its end. */
        const size_t total = cn_flow_total(node->flow);
        const bool knows_end =
            node->flow->monitor && total != CN_ENDLESS && !cn_flow_progress(node->flow).is_live;
        decide(node, knows_end ? &(cn_pass){total, total + 1, true} : NULL);
    }
    return self && self->mode == PLAYS && (node->has_state || self->time == pass->time);
}

bool cn_recall_find(cn_node *node, const cn_pass *pass)
{
    struct cn_recall *self = recall_of(node);
    if (self && !node->has_state) {
        if (fetch_tracks(node, moment_of(node)))
            return true;
        start_recording(node);
    }
    if (self) {
        self->time = pass->time;
        self->began_s = cn_seconds();
    }
    return false;
}

static cornu_status play_notes(cn_node *node, const char *text)
{
    json_t *notes = json_loads(text, 0, NULL), *each = NULL;
    if (!notes)
        return cn_out_of_memory(node->error);
    size_t index = 0;
    json_array_foreach(json_object_get(notes, "warnings"), index, each)
    {
        cn_node_warn(node, "%s", json_string_value(each));
    }
    json_array_foreach(json_object_get(notes, "resolved"), index, each)
    {
        cn_setting *setting = &node->operation->settings[index];
        cn_format(setting->resolved, sizeof setting->resolved, "%s", json_string_value(each));
    }
    node->length = (size_t)json_integer_value(json_object_get(notes, "length"));
    node->seconds = json_real_value(json_object_get(notes, "seconds"));
    node->has_run = true;
    cn_cache_count(node->flow->cache, true);
    json_decref(notes);
    return CORNU_OK;
}

static cornu_status play_piece(cn_node *node, int port, const cn_datum *kept, size_t step)
{
    if (kept->scalar)
        return play_notes(node, kept->scalar);
    cn_datum piece = {.step = step};
    cn_device *device = NULL;
    cornu_status status = cn_node_device(node, &device);
    if (status == CORNU_OK)
        status = kept->table
                     ? cn_datum_detach(&piece, kept, node->error)
                     : cn_buffer_pool_upload(&node->pool, device, kept->image, &piece, node->error);
    if (status == CORNU_OK)
        status = cn_operation_node_keep(node, port, &piece);
    cn_datum_clear(&piece);
    return status;
}

static cornu_status play(cn_node *node, const cn_pass *pass)
{
    cn_operation_node_begin(node);
    for (int port = 0; port <= node->output_count; port++) {
        track *own = &node->recall->tracks[port];
        for (; own->kept && own->next < own->kept->count; own->next++) {
            const cn_kept_piece *piece = &own->kept->pieces[own->next];
            if (node->has_state && piece->time > pass->time)
                break;
            const size_t step = node->graph->owner ? cn_node_origin(node, pass) : piece->datum.step;
            CN_TRY(play_piece(node, port, &piece->datum, step));
        }
    }
    return CORNU_OK;
}

cornu_status cn_recall_give(cn_node *node, const cn_pass *pass)
{
    const cornu_status status = play(node, pass);
    if (!node->has_state)
        drop_tracks(node);
    return status;
}

void cn_recall_record(cn_node *node, int port, const cn_datum *piece)
{
    struct cn_recall *self = node->recall;
    cn_kept *kept = self && self->mode == RECORDS ? self->tracks[port].kept : NULL;
    if (!kept)
        return;
    const size_t largest = cn_cache_largest(node->flow->cache);
    const size_t bytes = kept->bytes + (piece->image ? cn_image_bytes(piece->image) : 0);
    const double seconds = self->seconds + cn_seconds() - self->began_s;
    const bool is_worth = !piece->image || (double)bytes <= seconds * MOST_BYTES_PER_S;
    if (is_worth && bytes <= largest && cn_kept_add(kept, self->time, piece))
        return;
    cn_kept_release(kept);
    self->tracks[port].kept = NULL;
    if (port == 0)
        drop_tracks(node);
}

void cn_recall_record_warning(cn_node *node, const char *message)
{
    struct cn_recall *self = node->recall;
    if (!self || self->mode != RECORDS)
        return;
    self->warnings = self->warnings ? self->warnings : json_array();
    json_array_append_new(self->warnings, cn_json_text(message));
}

static void record_notes(cn_node *node, double seconds)
{
    struct cn_recall *self = node->recall;
    json_t *resolved = json_array();
    for (int i = 0; i < node->operation->setting_count; i++)
        json_array_append_new(resolved, cn_json_text(node->operation->settings[i].resolved));
    json_t *notes = json_pack("{so* so sI sf}", "warnings", self->warnings, "resolved", resolved,
                              "length", (json_int_t)node->length, "seconds", seconds);
    self->warnings = NULL;
    char *text = notes ? json_dumps(notes, JSON_COMPACT) : NULL;
    if (text)
        cn_recall_record(node, node->output_count, &(cn_datum){.scalar = text});
    else
        drop_tracks(node);
    free(text);
    json_decref(notes);
}

static void hand_over(cn_node *node)
{
    struct cn_recall *self = node->recall;
    for (int port = 0; self->mode == RECORDS && port <= node->output_count; port++) {
        cn_kept *kept = self->tracks[port].kept;
        if (!kept || kept->until == 0)
            continue;
        self->tracks[port].kept = NULL;
        cn_cache_put(node->flow->cache, track_key(self->key, port), kept);
    }
    drop_tracks(node);
}

void cn_recall_conclude(cn_node *node, const cn_pass *pass, cornu_status status)
{
    struct cn_recall *self = node->recall;
    if (node->kind == &cn_operation_node && node->flow->cache && node->has_run)
        cn_cache_count(node->flow->cache, false);
    if (!self || self->mode != RECORDS)
        return;
    const bool is_tainted = cn_lineage_is_tainted(node, pass);
    if (status != CORNU_OK || (is_tainted && !(node->has_state && node->flow->is_preview))) {
        drop_tracks(node);
        return;
    }
    if (is_tainted)
        self->key = key_of(node, TAINTED_STREAM);
    const double seconds = cn_seconds() - self->began_s;
    if (node->has_run)
        record_notes(node, seconds);
    self->seconds += seconds;
    for (int port = 0; port <= node->output_count; port++) {
        cn_kept *kept = self->tracks[port].kept;
        if (kept) {
            kept->seconds = self->seconds;
            kept->until = pass->time;
            kept->is_flushed = pass->is_flush;
        }
    }
    if (!node->has_state || pass->is_flush)
        hand_over(node);
}

void cn_recall_end(cn_node *node)
{
    if (node->recall)
        hand_over(node);
    free(node->recall);
    node->recall = NULL;
}

static uint64_t learnt_key(const cn_node *node, const char *parameter)
{
    return cn_hash(key_of(node, WHOLE_STREAM), parameter, strlen(parameter) + 1);
}

char *cn_recall_learnt(cn_node *node, const char *parameter)
{
    cn_kept *kept =
        is_served(node) ? cn_cache_find(node->flow->cache, learnt_key(node, parameter)) : NULL;
    char *text = kept ? strdup(kept->pieces[0].datum.scalar) : NULL;
    cn_kept_release(kept);
    return text;
}

void cn_recall_keep_learnt(cn_node *node, const char *parameter, const char *text, double seconds)
{
    cn_kept *kept = is_served(node) ? cn_kept_create() : NULL;
    if (!kept || !cn_kept_add(kept, 0, &(cn_datum){.scalar = (char *)text})) {
        cn_kept_release(kept);
        return;
    }
    kept->seconds = seconds;
    cn_cache_put(node->flow->cache, learnt_key(node, parameter), kept);
}
