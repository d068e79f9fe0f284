/* The nodes read and read_table. */
#include "flow/flow.h"

#include "core/arithmetic.h"
#include "flow/nodes/job_parts.h"
#include "flow/nodes/live.h"
#include "io/decoder.h"
#include "job/constants.h"

typedef struct reader {
    cn_job_parts parts;
    cn_sequence recording;
    size_t first, end; /* the frames that are asked for */
    cn_feed *feed;
    size_t next; /* the frame that the feed gives next */
    cn_live live;
} reader;

static cornu_status check_pipe(cn_node *node, reader *self)
{
    const char *raw = cn_node_value(node, "raw")->text;
    if (!raw)
        return cn_fail(node->error, CORNU_ERROR_USAGE,
                       "raw: a pipe gives bare frames, so say what they are: 1280x1024:Mono8");
    if (self->first > 0 || self->end != SIZE_MAX || cn_node_value(node, "median")->number != 0)
        return cn_fail(node->error, CORNU_ERROR_USAGE,
                       "a pipe is read once and from its start, so frames and median do not apply");
    cn_recording described = {0};
    CN_TRY(cn_raw_describe(&described, raw, node->error));
    node->outputs[0].outline = (cn_outline){CN_IMAGE, described.width, described.height};
    node->has_state = node->follows_steps = node->is_live = true;
    node->length = CN_ENDLESS;
    return CORNU_OK;
}

static cornu_status open_files(cn_node *node, reader *self, const char *path)
{
    cn_sequence *recording = &self->recording;
    CN_TRY(cn_place_expand(&node->flow->bounds, path, node->folder_length,
                           cn_node_value(node, "raw")->known, &recording->paths, node->error));
    for (size_t i = 0; i < recording->paths.count; i++) {
        if (cn_place_is_live(recording->paths.names[i]))
            return cn_fail(node->error, CORNU_ERROR_USAGE, "%s: a pipe must be the only input",
                           recording->paths.names[i]);
        CN_TRY(cn_paths_add(&node->files_read, recording->paths.names[i], node->error));
    }
    const cornu_status status =
        cn_sequence_open(recording, &self->parts.settings, true, &self->parts.monitor, node->error);
    cn_job_parts_relay(&self->parts, node);
    if (self->parts.monitor.halted)
        return cn_fail(node->error, self->parts.monitor.status, "%s",
                       self->parts.monitor.error.message);
    CN_TRY(status);
    return cn_sequence_check_alike(recording, node->error);
}

static cornu_status check(cn_node *node)
{
    reader *self = node->state;
    const char *path = cn_node_value(node, "path")->text;
    const bool is_median = cn_node_value(node, "median")->number != 0;
    CN_TRY(cn_job_parts_open(&self->parts, node));
    CN_TRY(cn_settings_frames(&self->parts.settings, &self->first, &self->end, node->error));
    if (cn_place_is_live(path))
        return check_pipe(node, self);
    if (is_median && cn_node_value(node, "frames")->known)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "frames: the median is of all frames");
    CN_TRY(open_files(node, self, path));
    if (self->first >= self->recording.frames)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "%s has no frame %zu", path, self->first);
    self->end = CN_MIN(self->end, self->recording.frames);
    const size_t *shape = self->recording.model->shape;
    node->outputs[0].outline = (cn_outline){CN_IMAGE, shape[CORNU_WIDTH], shape[CORNU_HEIGHT]};
    node->length = is_median ? 1 : self->end - self->first;
    node->follows_steps = node->length > 1;
    return CORNU_OK;
}

static cornu_status await(cn_node *node, size_t step)
{
    reader *self = node->state;
    if (!node->is_live)
        return CORNU_OK;
    const char *const options[] = {"raw", cn_node_value(node, "raw")->text, "channel",
                                   cn_node_value(node, "channel")->text, NULL};
    if (!self->live.reader)
        CN_TRY(cn_live_open(&self->live, node, cn_node_value(node, "path")->text, options,
                            cn_node_value(node, "live")->number != 0));
    return cn_live_await(&self->live, node, step);
}

static void stop_feed(reader *self)
{
    cn_feed_release(self->feed);
    self->feed = NULL;
    self->parts.monitor.halted = false;
}

/* The feed decodes ahead, and starts over after a jump. */
static cornu_status fetch(cn_node *node, reader *self, size_t frame, const cn_slot **slot)
{
    cn_monitor *monitor = &self->parts.monitor;
    if (!self->feed || frame != self->next) {
        const cn_feed_plan plan = {.recording = &self->recording,
                                   .begin = frame,
                                   .end = self->end,
                                   .held = 1,
                                   .contexts = &node->flow->context,
                                   .context_count = 1};
        stop_feed(self);
        self->next = SIZE_MAX;
        CN_TRY(cn_feed_start(&plan, monitor, &self->feed, node->error));
    }
    *slot = cn_feed_wait(self->feed, frame);
    cn_job_parts_relay(&self->parts, node);
    if (!*slot)
        return cn_fail(node->error,
                       monitor->status != CORNU_OK ? monitor->status : CORNU_ERROR_DATA, "%s",
                       monitor->error.message);
    self->next = frame + 1;
    return CORNU_OK;
}

static cornu_status give_frame(cn_node *node, reader *self, cn_device *device, size_t step)
{
    const cn_slot *slot = NULL;
    const size_t frame = self->first + step - 1;
    CN_TRY(fetch(node, self, frame, &slot));
    cornu_status status = CORNU_OK;
    if (!slot->damaged) {
        cn_node_publish(node, 0, step);
        status = cn_buffer_pool_upload(&node->pool, device, slot->frame, &node->outputs[0].datum,
                                       node->error);
    } else if (node->flow->is_preview || node->skipped + 1 == node->length) {
        status = cn_fail(node->error, CORNU_ERROR_DATA, "%s", slot->damage.message);
    } else {
        cn_node_warn(node, "%s; the frame is skipped", slot->damage.message);
        node->skipped++;
    }
    cn_feed_drop_before(self->feed, frame + 1);
    return status;
}

static cornu_status give_median(cn_node *node, reader *self, cn_device *device)
{
    cornu_array *median = NULL;
    cornu_status status =
        cn_recording_median(&self->recording, device, &self->parts.monitor, &median, node->error);
    cn_job_parts_relay(&self->parts, node);
    if (status == CORNU_OK)
        status = cn_buffer_pool_upload(&node->pool, device, median, &node->outputs[0].datum,
                                       node->error);
    cornu_array_release(median);
    cn_node_publish(node, 0, 1);
    return status;
}

static cornu_status run(cn_node *node, const cn_pass *pass)
{
    reader *self = node->state;
    if (node->is_live)
        return cn_live_give(&self->live, node, pass);
    const size_t step = CN_MIN(pass->step, node->length);
    if (node->time >= step)
        return CORNU_OK;
    cn_device *device = NULL;
    CN_TRY(cn_node_device(node, &device));
    return cn_node_value(node, "median")->number != 0 ? give_median(node, self, device)
                                                      : give_frame(node, self, device, step);
}

static void rewind_reader(cn_node *node)
{
    reader *self = node->state;
    stop_feed(self);
    cn_live_close(&self->live);
    node->length = node->is_live ? CN_ENDLESS : node->length;
}

static void release(cn_node *node)
{
    reader *self = node->state;
    cn_sequence_clear(&self->recording);
    cn_job_parts_clear(&self->parts);
}

/* The table is read now, so that a bad one is found before anything runs. */
static cornu_status check_table(cn_node *node)
{
    const char *path = cn_node_value(node, "path")->text;
    CN_TRY(cn_paths_add(&node->files_read, path, node->error));
    return cornu_table_read(node->flow->context, path, NULL, &((cn_datum *)node->state)->table);
}

static cornu_status give_table(cn_node *node, const cn_pass *pass)
{
    cn_node_publish(node, 0, cn_node_origin(node, pass));
    return cn_datum_copy(&node->outputs[0].datum, node->state, node->error);
}

static void release_table(cn_node *node)
{
    cn_datum_clear(node->state);
}

// clang-format off
const cn_node_kind cn_read_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "read",
        .summary = "Frames from files, a video or a pipe",
        .help = "Gives a frame in each step. A single image stays for all steps.",
        .outputs = (const cornu_field[]){
            {.name = "image", .type = CN_IMAGE, .help = "The frames"},
            {0}},
        .parameters = (const cornu_field[]){
            {.name = "path", .type = CN_TEXT, .use = CN_REQUIRED, .is_path = true,
             .help = "A file, a folder, a pattern, or - for standard input"},
            {.name = "frames", .type = CN_TEXT,
             .help = "Only the frames from A up to, not including, B, as A:B counting from 0"},
            {.name = "channel", .type = CN_TEXT,
             .help = "Read one channel: grey, red, green, blue, alpha, or a number from 0"},
            {.name = "raw", .type = CN_TEXT,
             .help = "The input is bare frames: WIDTHxHEIGHT:FORMAT, such as 1280x1024:Mono12p"},
            {.name = "stored", .type = CN_FLAG, .default_value = "false",
             .help = "Leave a camera's black level and time stamp in the pixels"},
            {.name = "median", .type = CN_FLAG, .default_value = "false",
             .help = "Give one image, the median of the frames, as a background"},
            {.name = "live", .type = CN_FLAG, .default_value = "false",
             .help = "Drop and count the frames of a pipe that come too fast"},
            {0}}},
    .state_size = sizeof(reader),
    .has_fixed_parameters = true,
    .check = check,
    .anticipate = await,
    .run = run,
    .rewind = rewind_reader,
    .release = release};

const cn_node_kind cn_read_table_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "read_table",
        .summary = "A table from a CSV file",
        .help = "The whole table comes in the first step, and stays.",
        .outputs = (const cornu_field[]){
            {.name = "table", .type = CN_TABLE, .help = "The rows"},
            {0}},
        .parameters = (const cornu_field[]){
            {.name = "path", .type = CN_TEXT, .use = CN_REQUIRED, .is_path = true,
             .help = "The file"},
            {0}}},
    .state_size = sizeof(cn_datum),
    .has_fixed_parameters = true,
    .check = check_table,
    .run = give_table,
    .release = release_table};
// clang-format on
