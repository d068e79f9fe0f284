#include "pipeline/identity.h"

#include "core/arithmetic.h"
#include "core/hash.h"
#include "os/file.h"
#include "pipeline/feed.h"
#include "pipeline/provenance.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char format_name[] = "cornu-resume";
enum { FORMAT_VERSION = 1, MOST_HASHED_BYTES = 256 << 20, SAMPLED_FRAMES = 16 };

static uint64_t hash_files(uint64_t hash, const cn_paths *files)
{
    for (size_t i = 0; i < files->count; i++) {
        const cn_file_status about = cn_file_at(files->names[i]);
        char line[NAME_MAX + 80];
        cn_format(line, sizeof line, "%s/%lld/%lld.%09d/", cn_path_base(files->names[i]),
                  (long long)about.size, (long long)about.modified.seconds,
                  about.modified.nanoseconds);
        hash = cn_hash(hash, line, strlen(line));
    }
    return hash;
}

static json_t *hash_json(uint64_t hash)
{
    return json_sprintf("%016" PRIx64, hash);
}

static uint64_t hash_table(const cornu_table *table)
{
    uint64_t hash = CN_HASH_START;
    for (size_t i = 0; i < table->column_count; i++) {
        const cn_column *column = &table->columns[i];
        hash = cn_hash(hash, column->name, strlen(column->name) + 1);
        if (column->type != CORNU_COLUMN_TEXT)
            hash = cn_hash(hash, column->cells, table->rows * sizeof(double));
        for (size_t row = 0; column->type == CORNU_COLUMN_TEXT && row < table->rows; row++)
            hash = cn_hash(hash, cornu_table_text(table, i, row),
                           strlen(cornu_table_text(table, i, row)) + 1);
    }
    return hash;
}

/* A long source may take hours to read, so frames from its first to its last stand for it. */
static size_t frames_to_hash(const cn_sequence *sequence)
{
    if (sequence->frames == SIZE_MAX)
        return 0;
    const bool is_short = sequence->frames <= MOST_HASHED_BYTES / cn_sequence_frame_bytes(sequence);
    return sequence->array || is_short ? sequence->frames
                                       : CN_MIN(sequence->frames, SAMPLED_FRAMES);
}

static cornu_status hash_memory(cn_sequence *sequence, uint64_t *hash, cn_error *error)
{
    const cn_sequence_file *model = sequence->model;
    char line[160];
    cn_format(line, sizeof line, "%zu/%zux%zux%zu/%d/%.17g/", sequence->frames, model->shape[1],
              model->shape[2], model->shape[3], (int)model->dtype, model->metadata.interval_s);
    *hash = cn_hash(CN_HASH_START, line, strlen(line));
    const size_t count = frames_to_hash(sequence);
    cn_cursor cursor = {sequence};
    cornu_array *frame = NULL;
    cornu_status status = CORNU_OK;
    for (size_t i = 0; status == CORNU_OK && i < count; i++) {
        bool found = true;
        const size_t number = i * (sequence->frames - 1) / CN_MAX(count - 1, 1);
        status = cn_cursor_read(&cursor, number, &frame, &found, error);
        if (status == CORNU_OK && found) {
            cn_format(line, sizeof line, "%.17g/", frame->metadata.time_s);
            *hash = cn_hash(cn_hash(*hash, line, strlen(line)), frame->data,
                            cn_array_frame_bytes(frame));
        }
        status = status == CORNU_ERROR_DATA ? CORNU_OK : status;
    }
    cornu_array_release(frame);
    cn_cursor_clear(&cursor);
    return status;
}

/* Files that are opened along with those named have a list of their own, which the first resume
 * files lack. */
static cornu_status add_files(json_t *identity, const cn_node *node)
{
    const bool is_read = node->kind == &cn_read_node || node->kind == &cn_read_median_node;
    cn_sequence *sequence = is_read ? &((cn_feed *)node->state)->sequence : NULL;
    uint64_t hash = hash_files(CN_HASH_START, sequence ? &sequence->paths : &node->files_read);
    if (sequence && sequence->paths.count == 0)
        CN_TRY(hash_memory(sequence, &hash, node->error));
    else if (node->binding && node->binding->table)
        hash = hash_table(node->binding->table);
    else if (!sequence && (node->files_read.count == 0 || node->kind == &cn_operation_node))
        return CORNU_OK;
    json_object_set_new(json_object_get(identity, "files"), node->path, hash_json(hash));
    if (sequence && node->files_read.count > sequence->paths.count) {
        uint64_t sum = 0; /* in any order */
        for (size_t i = 0; i < node->files_read.count; i++)
            sum += hash_files(CN_HASH_START, &(cn_paths){&node->files_read.names[i], 1});
        json_object_set_new(json_object_get(identity, "companions"), node->path, hash_json(sum));
    }
    return CORNU_OK;
}

/* 0.5mm and 500um are the same value. NULL text is the default. */
static const char *spelled_plainly(const cornu_field *field, const char *text, char plain[128])
{
    cn_value value;
    cn_error unused; /* the value passed when it was set */
    cn_value_parse(field, text, &value, &unused);
    if (field->type == CN_FLAG)
        return value.number != 0 ? "true" : "false";
    if (value.parts == 0)
        return value.text ? value.text : "";
    cn_value_format(field, &value, plain, 128);
    return plain;
}

/* A command's go by the names of its flags. */
static void add_settings(json_t *identity, const cn_node *node)
{
    json_t *values = json_object_get(identity, "settings");
    const bool is_command = node->flow->is_command;
    char key[CN_MESSAGE_SIZE], given[128], usual[128];
    if (is_command && node->kind == &cn_background_node) {
        const cn_value *window = cn_node_value(node, "window");
        json_object_set_new(values, node->name,
                            window->known ? json_sprintf("median:%.0f", window->number)
                                          : json_string("median"));
        return;
    }
    if (is_command && node->kind == &cn_read_median_node)
        return;
    for (int i = 0; i < node->operation->setting_count; i++) {
        const cornu_field *field = &node->descriptor->parameters[i];
        const char *value = spelled_plainly(field, node->operation->settings[i].text, given);
        cn_format(key, sizeof key, "%s%s%s", is_command ? "" : node->path, is_command ? "" : ".",
                  field->name);
        if (!cornu_operation_applies(node->operation, field->name))
            json_array_append_new(json_object_get(identity, "unused"), json_string(key));
        else if (strchr(value, '\n'))
            json_object_set_new(values, key,
                                hash_json(cn_hash(CN_HASH_START, value, strlen(value))));
        else if (!field->is_path && strcmp(value, spelled_plainly(field, NULL, usual)) != 0)
            json_object_set_new(values, key, cn_json_text(value));
    }
    if (is_command)
        return;
    char *wires = json_dumps(json_object_get(node->definition, "inputs"), JSON_SORT_KEYS);
    json_object_set_new(values, node->path, json_sprintf("%s %s", node->type, wires ? wires : ""));
    free(wires);
}

cornu_status cn_identity_create(const cornu_flow *flow, const cn_division *division,
                                json_t **identity)
{
    const cn_node *subject =
        flow->is_command ? cn_graph_find(flow->graph, CN_COMMAND_NODE, strlen(CN_COMMAND_NODE))
                         : NULL;
    *identity = json_pack("{ss si ss ss s{} s{} s{} s[] s[]}", "format", format_name,
                          "format_version", FORMAT_VERSION, "version", cornu_version(), "operation",
                          subject ? subject->type : CN_FLOW_OPERATION, "settings", "files",
                          "companions", "outputs", "unused");
    if (!*identity)
        return cn_out_of_memory(cn_context_error(flow->context));
    for (size_t i = 0; i < division->crossing_count; i++)
        if (division->crossings[i].is_kept)
            json_array_append_new(json_object_get(*identity, "outputs"),
                                  json_string(division->crossings[i].name));
    for (const cn_node *node = NULL; (node = cn_graph_next(flow->graph, node));)
        if (cn_node_zone(node) != CN_SERIAL_NODES) {
            add_settings(*identity, node);
            CN_TRY(add_files(*identity, node));
        }
    return CORNU_OK;
}

cornu_status cn_identity_of_notes(const cornu_flow *flow, json_t **identity)
{
    CN_TRY(cn_identity_create(flow, &(cn_division){0}, identity));
    json_t *outputs = json_object_get(*identity, "outputs");
    for (const cn_node *node = NULL; (node = cn_graph_next(flow->graph, node));) {
        if (cn_node_zone(node) != CN_SERIAL_NODES || node->files_written.count > 0)
            continue;
        add_settings(*identity, node);
        CN_TRY(add_files(*identity, node));
        for (int port = 0; node->descriptor->stream_flag && port < node->output_count; port++)
            if (node->operation->outputs[port].wanted)
                json_array_append_new(outputs, json_sprintf("%s.%s", node->path,
                                                            node->descriptor->outputs[port].name));
    }
    return CORNU_OK;
}

cornu_status cn_identity_check_format(const json_t *earlier, const char *path, cn_error *error)
{
    return cn_json_check_format(earlier, format_name, FORMAT_VERSION, path, "a resume file", error);
}

static const char *text_of(const json_t *object, const char *key, const char *otherwise)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

/* A key of `a` whose value in `b` is another, or NULL. */
static const char *find_difference(json_t *a, const json_t *b)
{
    for (void *place = json_object_iter(a); place; place = json_object_iter_next(a, place)) {
        const char *key = json_object_iter_key(place);
        if (!json_equal(json_object_iter_value(place), json_object_get(b, key)))
            return key;
    }
    return NULL;
}

static const char *changed_key(json_t *before, json_t *now)
{
    const char *key = find_difference(before, now);
    return key ? key : find_difference(now, before);
}

cornu_status cn_identity_compare(const json_t *earlier, const json_t *identity, const char *path,
                                 cn_error *error)
{
    static const char advice[] = "repeat the earlier command, or delete the file to start over";
    const char *operation = text_of(earlier, "operation", "");
    if (strcmp(operation, text_of(identity, "operation", "")) != 0)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s is of a run of %s; %s", path, operation,
                       advice);
    json_t *before = json_object_get(earlier, "settings");
    json_t *now = json_object_get(identity, "settings");
    /* The first resume files also hold what had no effect on their table. */
    const json_t *unused = json_object_get(identity, "unused");
    for (size_t i = 0; i < json_array_size(unused); i++)
        json_object_del(before, json_string_value(json_array_get(unused, i)));
    const json_t *outputs = json_object_get(earlier, "outputs");
    if (!outputs)
        json_object_del(before, "range");
    const char *key = changed_key(before, now);
    if (key)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: %s has changed from %s to %s; %s", path, key,
                       text_of(before, key, "its default"), text_of(now, key, "its default"),
                       advice);
    key = changed_key(json_object_get(earlier, "files"), json_object_get(identity, "files"));
    if (!key && outputs)
        key = changed_key(json_object_get(earlier, "companions"),
                          json_object_get(identity, "companions"));
    if (key)
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "%s: the %s has changed (a file's name, size or time); %s", path, key,
                       advice);
    const json_t *wanted = json_object_get(identity, "outputs");
    if (outputs ? !json_equal(outputs, wanted) : json_array_size(wanted) > 1)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: the set of outputs has changed; %s", path,
                       advice);
    return CORNU_OK;
}

void cn_identity_warn(const json_t *earlier, const json_t *identity, cn_monitor *monitor)
{
    static const char *const lenient[] = {"version", "device"};
    for (size_t i = 0; i < CN_COUNT(lenient); i++)
        if (!json_equal(json_object_get(earlier, lenient[i]),
                        json_object_get(identity, lenient[i])))
            cn_monitor_warn(monitor,
                            "the earlier frames were done with %s %s, so their results may "
                            "differ slightly",
                            lenient[i], text_of(earlier, lenient[i], "unknown"));
}
