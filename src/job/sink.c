#include "job/sink.h"

#include "io/output.h"
#include "io/writer.h"
#include "job/sidecar.h"

#include <math.h>
#include <string.h>

/* Returns what the call gives, having made it under the lock, unless the sink was abandoned. */
#define RETURN_LOCKED(sink, error, call)                                                           \
    do {                                                                                           \
        pthread_mutex_lock(&(sink)->lock);                                                         \
        const cornu_status locked_ = (sink)->state == CN_SINK_WRITING                              \
                                         ? (call)                                                  \
                                         : cn_fail(error, CORNU_ERROR_STOPPED, "stopped");         \
        pthread_mutex_unlock(&(sink)->lock);                                                       \
        return locked_;                                                                            \
    } while (0)

void cn_sink_init(cn_sink *sink, const cn_settings *settings, const cn_targets *targets,
                  cn_monitor *monitor)
{
    *sink = (cn_sink){.settings = settings, .targets = targets, .monitor = monitor};
    pthread_mutex_init(&sink->lock, NULL);
}

static void close_files(cn_sink *sink)
{
    for (size_t port = 0; port < CN_MOST_PORTS; port++) {
        cornu_writer_release(sink->writers[port]);
        sink->writers[port] = NULL;
        cn_display_clear(&sink->displays[port]);
    }
    cn_journal_release(sink->journal, sink->state == CN_SINK_COMMITTED);
    sink->journal = NULL;
    cn_report_release(sink->report);
    sink->report = NULL;
}

void cn_sink_clear(cn_sink *sink)
{
    close_files(sink);
    json_decref(sink->skipped);
    cornu_context_release(sink->context);
    pthread_mutex_destroy(&sink->lock);
}

static cornu_status open_writer(cn_sink *sink, size_t port, cn_error *error)
{
    const cn_settings *settings = sink->settings;
    const cornu_field *field = &settings->descriptor->outputs[port];
    const char *path = sink->targets->ports[port];
    const char *format = port == 0 ? cn_settings_option(settings, "format").text : NULL;
    if (port == 0 && field->type == CN_IMAGE && !cn_settings_option(settings, "output").known)
        return CORNU_OK; /* the images are only shown */
    const char *range = cn_settings_option(settings, "range").text;
    /* A conversion changes no value unless it is told to. */
    const char *const options[] = {"format", format, "range",
                                   !range && settings->is_copy ? "none" : range, NULL};
    CN_TRY(cn_pass_on(cornu_writer_open(sink->context, path, options, &sink->writers[port]),
                      sink->context, error));
    if (strcmp(cornu_writer_type(sink->writers[port]), cornu_field_get(field, "type")) == 0)
        return CORNU_OK;
    if (field->type == CN_TABLE)
        return cn_fail(error, CORNU_ERROR_USAGE, "%s: the result is a table; write it to .csv",
                       path);
    return cn_fail(error, CORNU_ERROR_USAGE, "%s: the result is images; %s", path,
                   cn_output_is_stream(path) ? "choose their format, as with --format npy"
                                             : "write them to .tif, .png or .npy");
}

static cornu_status open_writers(cn_sink *sink, cn_error *error)
{
    sink->skipped = json_array();
    if (!sink->skipped)
        return cn_out_of_memory(error);
    CN_TRY(cn_monitor_context(sink->monitor, &sink->context, error));
    for (size_t port = 0; port < sink->targets->port_count; port++)
        if (sink->targets->ports[port])
            CN_TRY(open_writer(sink, port, error));
    return cn_report_open(sink->settings, sink->monitor, &sink->report, error);
}

cornu_status cn_sink_open(cn_sink *sink, cn_error *error)
{
    RETURN_LOCKED(sink, error, open_writers(sink, error));
}

static cornu_status write_image(cn_sink *sink, size_t port, cornu_array *image, cn_error *error)
{
    const cn_outlet outlet = {sink->settings, sink->monitor, sink->context, sink->writers[port],
                              port == 0};
    return cn_display_add(&sink->displays[port], outlet, image, error);
}

cornu_status cn_sink_add_image(cn_sink *sink, size_t port, cornu_array *image, cn_error *error)
{
    RETURN_LOCKED(sink, error, write_image(sink, port, image, error));
}

/* Every table passes here in frame order. One from the journal has no arrays in its origin. */
static cornu_status write_table(cn_sink *sink, size_t port, const cornu_table *rows,
                                const cn_origin *origin, cn_error *error)
{
    if (port == 0)
        CN_TRY(cn_report_add(sink->report, rows, origin, error));
    if (!sink->writers[port])
        return CORNU_OK;
    return cn_pass_on(cornu_writer_add_table(sink->context, sink->writers[port], rows),
                      sink->context, error);
}

static cornu_status record_table(cn_sink *sink, size_t port, cornu_table *rows,
                                 const cn_origin *origin, cn_error *error)
{
    if (sink->journal && port == 0)
        CN_TRY(cn_journal_add(sink->journal, &(cn_record){CN_ROWS, origin->number, rows}, error));
    return write_table(sink, port, rows, origin, error);
}

cornu_status cn_sink_add_table(cn_sink *sink, size_t port, cornu_table *rows,
                               const cn_origin *origin, cn_error *error)
{
    RETURN_LOCKED(sink, error, record_table(sink, port, rows, origin, error));
}

static cornu_status count_frame(cn_sink *sink, const cn_record *end, bool is_new, cn_error *error)
{
    if (sink->journal && is_new)
        CN_TRY(cn_journal_add(sink->journal, end, error));
    sink->frames++;
    cn_monitor_count(sink->monitor, end->damage != NULL, is_new);
    if (!end->damage) {
        sink->sound_frames++;
        sink->last_sound_frame = end->frame;
        return CORNU_OK;
    }
    cn_monitor_notify(sink->monitor, "frame %zu skipped: %s", end->frame, end->damage);
    json_t *entry =
        json_pack("{sI so}", "frame", (json_int_t)end->frame, "cause", cn_json_text(end->damage));
    return json_array_append_new(sink->skipped, entry) == 0 ? CORNU_OK : cn_out_of_memory(error);
}

cornu_status cn_sink_end_frame(cn_sink *sink, size_t number, const char *damage, cn_error *error)
{
    const cn_record end = {.kind = CN_FRAME_END, .frame = number, .damage = damage};
    RETURN_LOCKED(sink, error, count_frame(sink, &end, true, error));
}

static cornu_status open_journal(cn_sink *sink, const json_t *identity, size_t limit,
                                 cn_error *error)
{
    RETURN_LOCKED(sink, error,
                  cn_journal_open(sink->targets->journal, identity, limit, sink->monitor,
                                  &sink->journal, error));
}

static cornu_status replay(cn_sink *sink, cn_record *record, cn_error *error)
{
    CN_TRY(cn_journal_read(sink->journal, record, error));
    if (record->kind == CN_ROWS)
        return write_table(sink, 0, record->rows, &(cn_origin){.number = record->frame}, error);
    return record->kind == CN_FRAME_END ? count_frame(sink, record, false, error) : CORNU_OK;
}

/* A record at a time, so that a stop need not wait for a long journal. */
static cornu_status replay_next(cn_sink *sink, cn_record *record, cn_error *error)
{
    RETURN_LOCKED(sink, error, replay(sink, record, error));
}

cornu_status cn_sink_resume(cn_sink *sink, const json_t *identity, size_t limit, size_t *next,
                            cn_error *error)
{
    CN_TRY(open_journal(sink, identity, limit, error));
    cn_record record;
    do {
        CN_TRY(replay_next(sink, &record, error));
    } while (record.kind != CN_NO_RECORD);
    *next += sink->frames;
    if (sink->frames > 0)
        cn_monitor_notify(sink->monitor, "note: resuming at frame %zu", *next);
    return CORNU_OK;
}

static cornu_status stage_sidecar(const char *path, const json_t *sidecar, cn_output **output,
                                  cn_error *error)
{
    CN_TRY(cn_output_open(path, output, error));
    json_dumpf(sidecar, cn_output_file(*output), JSON_INDENT(2));
    fputc('\n', cn_output_file(*output));
    return cn_output_close(*output, error);
}

static cornu_status commit_port(cn_sink *sink, size_t port, cn_error *error)
{
    const char *name = sink->settings->descriptor->outputs[port].name;
    CN_TRY(
        cn_pass_on(cornu_writer_commit(sink->context, sink->writers[port]), sink->context, error));
    if (port > 0 && !cn_settings_text(sink->settings, CN_SETTING_OUTPUT, name))
        cn_monitor_notify(sink->monitor, "note: the %s is in %s", name, sink->targets->ports[port]);
    return CORNU_OK;
}

/* All files are written out before any is placed, so that a full disk spoils nothing. */
static cornu_status commit_files(cn_sink *sink, const json_t *sidecar, cn_error *error)
{
    for (size_t port = 0; port < sink->targets->port_count; port++)
        if (sink->writers[port])
            CN_TRY(cn_writer_close(sink->writers[port], error));
    cn_display_finish(&sink->displays[0]);
    CN_TRY(cn_report_stage(sink->report, sidecar, error));
    cn_output *staged = NULL;
    const char *path = sink->targets->sidecar;
    cornu_status status = path ? stage_sidecar(path, sidecar, &staged, error) : CORNU_OK;
    for (size_t port = 0; status == CORNU_OK && port < sink->targets->port_count; port++)
        if (sink->writers[port])
            status = commit_port(sink, port, error);
    if (status == CORNU_OK)
        status = cn_report_commit(sink->report, error);
    if (status == CORNU_OK && staged)
        status = cn_output_commit(staged, error);
    cn_output_release(staged);
    CN_TRY(status);
    sink->state = CN_SINK_COMMITTED;
    close_files(sink);
    return CORNU_OK;
}

cornu_status cn_sink_commit(cn_sink *sink, const json_t *sidecar, cn_error *error)
{
    RETURN_LOCKED(sink, error, commit_files(sink, sidecar, error));
}

bool cn_sink_abandon(cn_sink *sink)
{
    pthread_mutex_lock(&sink->lock);
    const bool in_time = sink->state != CN_SINK_COMMITTED;
    if (in_time)
        sink->state = CN_SINK_ABANDONED;
    close_files(sink);
    pthread_mutex_unlock(&sink->lock);
    return in_time;
}
