/* Each lane has a thread. It computes its frame at once, but waits for its turn to write, so the
 * output is in frame order and no result piles up. */
#include "core/arithmetic.h"
#include "job/job.h"

#include <math.h>
#include <stdlib.h>

typedef struct stream {
    cornu_job *job;
    cn_feed *feed;
    size_t first, end;
    size_t turn; /* the frame that may write; under the monitor's lock */
} stream;

typedef struct worker {
    stream *stream;
    size_t lane;
    pthread_t thread;
    cornu_array *background; /* of the sliding window */
    cn_origin origin;
    cn_error error;
} worker;

static cornu_operation *operation_of(const worker *self)
{
    return self->stream->job->lanes.operations[self->lane];
}

/* For calls on the lane's context. */
static cornu_status lane_call(worker *self, cornu_status status)
{
    return cn_pass_on(status, self->stream->job->lanes.contexts[self->lane], &self->error);
}

static cornu_status await_turn(worker *self)
{
    cn_monitor *monitor = &self->stream->job->monitor;
    pthread_mutex_lock(&monitor->lock);
    while (!monitor->halted && self->stream->turn != self->origin.number)
        cn_monitor_wait(monitor, CN_TURN);
    pthread_mutex_unlock(&monitor->lock);
    return cn_monitor_check(monitor, &self->error);
}

static void pass_turn(stream *flow)
{
    cn_monitor *monitor = &flow->job->monitor;
    cn_feed_drop_before(flow->feed, cn_window_first(&flow->job->constants, flow->turn + 1));
    pthread_mutex_lock(&monitor->lock);
    flow->turn++;
    cn_monitor_wake(monitor, CN_TURN);
    pthread_mutex_unlock(&monitor->lock);
}

static cornu_status deliver_image(worker *self, size_t port, cornu_array *image)
{
    CN_TRY(cn_array_host(image, &self->error));
    CN_TRY(await_turn(self));
    return cn_sink_add_image(&self->stream->job->sink, port, image, &self->error);
}

static cornu_status add_times(worker *self, cornu_table *rows)
{
    const cornu_job *job = self->stream->job;
    const cornu_array *frame = self->origin.frame;
    if (!frame || job->settings.descriptor->reach != CN_REACH_FRAME ||
        !cn_sequence_has_times(&job->recording) || cornu_table_find(rows, "frame") < 0 ||
        cornu_table_find(rows, "time_s") >= 0)
        return CORNU_OK;
    CN_TRY(cn_table_add_column(rows, "time_s", CORNU_COLUMN_REAL, &self->error));
    for (size_t row = 0; row < rows->rows; row++)
        rows->columns[rows->column_count - 1].reals[row] = frame->metadata.time_s;
    return CORNU_OK;
}

static cornu_status add_file_name(worker *self, cornu_table *rows)
{
    const cornu_job *job = self->stream->job;
    const cn_paths *paths = &job->recording.paths;
    if (!self->origin.frame || !job->settings.descriptor->takes_pictures || paths->count < 2)
        return CORNU_OK;
    const char *name = paths->names[cn_sequence_file_of(&job->recording, self->origin.number)];
    CN_TRY(cn_table_add_column(rows, "file", CORNU_COLUMN_TEXT, &self->error));
    for (size_t row = 0; row < rows->rows; row++)
        CN_TRY(cn_table_set_text(rows, rows->column_count - 1, row, name, &self->error));
    return CORNU_OK;
}

static cornu_status deliver_table(worker *self, size_t port, cornu_table *rows)
{
    CN_TRY(add_times(self, rows));
    CN_TRY(add_file_name(self, rows));
    CN_TRY(await_turn(self));
    return cn_sink_add_table(&self->stream->job->sink, port, rows, &self->origin, &self->error);
}

static cornu_status pull_port(worker *self, size_t port, bool *pulled)
{
    const cornu_field *field = &self->stream->job->settings.descriptor->outputs[port];
    cornu_array *image = NULL;
    cornu_table *rows = NULL;
    CN_TRY(
        lane_call(self, field->type == CN_IMAGE
                            ? cornu_operation_pull(operation_of(self), field->name, &image)
                            : cornu_operation_pull_table(operation_of(self), field->name, &rows)));
    if (!image && !rows)
        return CORNU_OK;
    *pulled = true;
    const cornu_status status =
        image ? deliver_image(self, port, image) : deliver_table(self, port, rows);
    cornu_array_release(image);
    cornu_table_release(rows);
    return status;
}

/* Goes round the ports, as an operation makes its next piece only when none has anything. */
static cornu_status drain(worker *self)
{
    const cornu_job *job = self->stream->job;
    for (bool pulled = true; pulled;) {
        pulled = false;
        for (size_t port = 0; port < job->targets.port_count; port++)
            if (job->targets.ports[port] ||
                job->settings.descriptor->outputs[port].use == CN_REQUIRED)
                CN_TRY(pull_port(self, port, &pulled));
    }
    return CORNU_OK;
}

/* A frame amid damaged ones has no background, and is skipped with them. */
static cornu_status slide_background(worker *self, cn_error *reason, const char **damage)
{
    const cornu_job *job = self->stream->job;
    const cornu_status status =
        cn_window_median(&job->constants, self->stream->feed, self->origin.number,
                         job->lanes.devices[self->lane], &self->background, reason);
    if (status == CORNU_ERROR_DATA) {
        *damage = reason->message;
        return CORNU_OK;
    }
    if (status != CORNU_OK)
        return cn_fail(&self->error, status, "%s", reason->message);
    self->origin.background = self->background;
    return lane_call(self,
                     cornu_operation_push(operation_of(self), "background", self->background));
}

static cornu_status process(worker *self, cornu_array *frame)
{
    const cornu_job *job = self->stream->job;
    if (job->settings.is_copy)
        return deliver_image(self, 0, frame);
    const cornu_status status =
        lane_call(self, cornu_operation_push(operation_of(self), NULL, frame));
    if (status != CORNU_OK && self->origin.number != self->stream->first)
        return cn_fail(&self->error, status, "frame %zu: %s", self->origin.number,
                       self->error.message);
    return status == CORNU_OK ? drain(self) : status;
}

static cornu_status do_frame(worker *self, const cn_slot *slot)
{
    cornu_job *job = self->stream->job;
    const char *damage = slot->damaged ? slot->damage.message : NULL;
    self->origin =
        (cn_origin){slot->position, slot->frame, job->constants.background, job->constants.dark};
    cn_error reason;
    if (!damage && job->constants.window)
        CN_TRY(slide_background(self, &reason, &damage));
    if (damage && cn_monitor_get(&job->monitor, "total") == 1)
        return cn_fail(&self->error, CORNU_ERROR_DATA, "%s", damage);
    if (!damage)
        CN_TRY(process(self, slot->frame));
    CN_TRY(await_turn(self));
    CN_TRY(cn_sink_end_frame(&job->sink, self->origin.number, damage, &self->error));
    cn_monitor_note_latency(&job->monitor, slot->arrived_s);
    pass_turn(self->stream);
    return CORNU_OK;
}

static void *run_lane(void *argument)
{
    worker *self = argument;
    const stream *flow = self->stream;
    const size_t lanes = flow->job->lanes.count;
    cornu_status status = CORNU_OK;
    for (size_t number = flow->first + (self->lane + lanes - flow->first % lanes) % lanes;
         status == CORNU_OK && number < flow->end; number += lanes) {
        const cn_slot *slot = cn_feed_wait(flow->feed, number);
        if (!slot)
            break;
        status = do_frame(self, slot);
    }
    cn_monitor_fail(&flow->job->monitor, status, &self->error);
    cornu_array_release(self->background);
    return NULL;
}

static cornu_status run_lanes(stream *flow, cn_error *error)
{
    cn_monitor *monitor = &flow->job->monitor;
    const size_t count = flow->job->lanes.count;
    worker *workers = calloc(count, sizeof *workers);
    if (!workers)
        return cn_out_of_memory(error);
    size_t started = 1;
    for (; started < count; started++) {
        worker *next = &workers[started];
        *next = (worker){.stream = flow, .lane = started};
        if (cn_monitor_fail(monitor, cn_thread_start(&next->thread, run_lane, next, error), error))
            break;
    }
    /* The first lane stays on the thread that opened its device, as Oclgrind requires. */
    workers[0] = (worker){.stream = flow};
    run_lane(&workers[0]);
    for (size_t lane = 1; lane < started; lane++)
        pthread_join(workers[lane].thread, NULL);
    free(workers);
    return cn_monitor_check(monitor, error);
}

cornu_status cn_stream_frames(cornu_job *job, size_t first, size_t end, cn_error *error)
{
    const cn_constants *constants = &job->constants;
    const size_t needed = end == SIZE_MAX ? end : cn_window_end(constants, end - 1);
    /* Pinning costs more than it saves on a single frame. */
    const bool pinned = !job->settings.is_copy && end - first > 1;
    const bool drops = cn_settings_option(&job->settings, "live").number != 0;
    const cn_feed_plan plan = {.recording = &job->recording,
                               .begin = cn_window_first(constants, first),
                               .end = CN_MIN(needed, job->recording.frames),
                               .held = job->lanes.count + constants->window * 3 / 2 + drops,
                               .drops = drops,
                               .measures_levels = constants->window > 0,
                               .contexts = job->lanes.contexts,
                               .context_count = pinned ? job->lanes.count : 0};
    stream flow = {.job = job, .first = first, .end = end, .turn = first};
    cornu_status status = cn_feed_start(&plan, &job->monitor, &flow.feed, error);
    if (status == CORNU_OK)
        status = run_lanes(&flow, error);
    cn_monitor_fail(&job->monitor, status, error);
    cn_feed_release(flow.feed);
    return status;
}

static cornu_status finish(worker *self, cornu_table *table)
{
    if (table) {
        CN_TRY(lane_call(self, cornu_operation_push_table(operation_of(self), NULL, table)));
        CN_TRY(drain(self));
    }
    CN_TRY(lane_call(self, cornu_operation_flush(operation_of(self))));
    return drain(self);
}

cornu_status cn_stream_finish(cornu_job *job, size_t lane, cornu_table *table, cn_error *error)
{
    stream flow = {.job = job};
    worker self = {.stream = &flow, .lane = lane};
    const cornu_status status = finish(&self, table);
    *error = self.error;
    return status;
}
