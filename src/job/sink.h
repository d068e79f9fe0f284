/* Takes a job's results in frame order, and makes its files appear together at the end.
 * Any thread may call; a lock keeps the calls apart. */
#ifndef CN_JOB_SINK_H
#define CN_JOB_SINK_H

#include "core/array.h"
#include "job/display.h"
#include "job/journal.h"
#include "job/report.h"
#include "job/targets.h"

#include <cornu/io.h>

typedef struct cn_sink {
    pthread_mutex_t lock;
    enum { CN_SINK_WRITING, CN_SINK_COMMITTED, CN_SINK_ABANDONED } state;
    const cn_settings *settings;
    const cn_targets *targets;
    cn_monitor *monitor;
    cornu_context *context;
    cornu_writer *writers[CN_MOST_PORTS];
    cn_display displays[CN_MOST_PORTS];
    cn_journal *journal;
    cn_report *report;
    json_t *skipped; /* each damaged frame, with the cause */
    size_t frames, sound_frames, last_sound_frame;
} cn_sink;

void cn_sink_init(cn_sink *sink, const cn_settings *settings, const cn_targets *targets,
                  cn_monitor *monitor);
void cn_sink_clear(cn_sink *sink);

cornu_status cn_sink_open(cn_sink *sink, cn_error *error);

/* Opens the journal and writes out what it holds of the frames below `limit`. Moves `next` past
 * them. */
cornu_status cn_sink_resume(cn_sink *sink, const json_t *identity, size_t limit, size_t *next,
                            cn_error *error);

/* The image is in host memory. */
cornu_status cn_sink_add_image(cn_sink *sink, size_t port, cornu_array *image, cn_error *error);
cornu_status cn_sink_add_table(cn_sink *sink, size_t port, cornu_table *rows,
                               const cn_origin *origin, cn_error *error);

/* `damage` says why the frame was skipped, or is NULL. */
cornu_status cn_sink_end_frame(cn_sink *sink, size_t number, const char *damage, cn_error *error);

/* `sidecar` is NULL where the targets have neither one nor a report. */
cornu_status cn_sink_commit(cn_sink *sink, const json_t *sidecar, cn_error *error);

/* Drops what was written, except the journal; later calls fail with CORNU_ERROR_STOPPED. False if
 * it is too late, as the files are in place. */
bool cn_sink_abandon(cn_sink *sink);

#endif
