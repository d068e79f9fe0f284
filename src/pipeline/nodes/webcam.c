/* The node webcam: a Video4Linux camera, which ffmpeg turns into a pipe of bare frames. */
#include "pipeline/graph.h"

#include "io/process.h"
#include "pipeline/feed.h"

typedef struct webcam {
    cn_process process;
    cn_feed feed;
    char raw[48];
} webcam;

static cornu_status check(cn_node *node)
{
    if (!node->flow->bounds.allows_live)
        return cn_fail(node->error, CORNU_ERROR_USAGE, "a camera is not opened here");
    node->has_state = node->follows_steps = node->is_live = true;
    node->length = CN_ENDLESS;
    node->outputs[0].outline.feed = &((webcam *)node->state)->feed;
    return CORNU_OK;
}

static cornu_status start(cn_node *node, webcam *self)
{
    const cn_value *size = cn_node_value(node, "size");
    char device[PATH_MAX], frame[32], scale[48], pipe[PATH_MAX];
    if (!cn_camera_path((int)cn_node_value(node, "camera")->number, device))
        return cn_fail(
            node->error, CORNU_ERROR_USAGE,
            "this system has no Video4Linux; pipe the camera's frames to standard input");
    cn_format(frame, sizeof frame, "%.0fx%.0f", size->width, size->height);
    cn_format(scale, sizeof scale, "scale=%.0f:%.0f", size->width, size->height);
    cn_format(self->raw, sizeof self->raw, "%s:Mono8", frame);
    /* A camera that lacks the size gives its nearest, which is then scaled. */
    // clang-format off
    const char *const arguments[] = {
        "ffmpeg", "-v", "error", "-nostdin", "-f", "v4l2", "-video_size", frame, "-i", device,
        "-vf", scale, "-f", "rawvideo", "-pix_fmt", "gray", "pipe:1", NULL};
    // clang-format on
    cn_source nothing;
    CN_TRY(cn_source_open(CN_NULL_DEVICE, &nothing, node->error));
    const cornu_status status = cn_process_start(&self->process, arguments, &nothing, node->error);
    cn_source_close(&nothing);
    CN_TRY(status);
    cn_stream_path(self->process.output.file, pipe);
    self->feed.sequence.options.raw = self->raw;
    self->feed.drops = cn_node_value(node, "live")->number != 0;
    CN_TRY(cn_paths_add(&self->feed.sequence.paths, pipe, node->error));
    CN_TRY(cn_sequence_open(&self->feed.sequence, node->error));
    return cn_feed_check(&self->feed, node, NULL);
}

static cornu_status await(cn_node *node, size_t step)
{
    webcam *self = node->state;
    if (self->process.id == 0)
        CN_TRY(start(node, self));
    const bool had_ended = node->length != CN_ENDLESS;
    const cornu_status status = cn_feed_await(node, step);
    cn_error complaint;
    if (had_ended || node->length == CN_ENDLESS ||
        !cn_process_complaint(&self->process, &complaint))
        return status;
    if (status == CORNU_ERROR_STOPPED)
        return status;
    if (status != CORNU_OK)
        return cn_fail(node->error, CORNU_ERROR_FILE, "the camera failed: %s", complaint.message);
    cn_node_warn(node, "the camera has stopped: %s", complaint.message);
    return CORNU_OK;
}

static void stop(cn_node *node)
{
    webcam *self = node->state;
    cn_feed_stop(&self->feed);
    cn_sequence_clear(&self->feed.sequence);
    cn_process_stop(&self->process);
    node->length = node->is_live ? CN_ENDLESS : 0;
}

// clang-format off
const cn_node_kind cn_webcam_node = {
    .descriptor = &(const cornu_descriptor){
        .name = "webcam",
        .summary = "Frames from a camera, through ffmpeg",
        .help = "The flow runs until it is stopped, or for its number of steps.",
        .reach = CN_REACH_STREAM,
        .outputs = (const cornu_field[]){
            {.name = "image", .type = CN_IMAGE, .sized_as = "size", .help = "8-bit grey frames"},
            {0}},
        .parameters = (const cornu_field[]){
            {.name = "camera", .type = CN_INTEGER, .default_value = "0", .minimum = "0",
             .maximum = "255", .help = "The N of /dev/videoN"},
            {.name = "size", .type = CN_SIZE, .default_value = "640x480", .minimum = "1",
             .maximum = "16384", .help = "Width and height of the frames"},
            {.name = "live", .type = CN_FLAG, .default_value = "true",
             .help = "Drop and count the frames that come too fast"},
            {0}}},
    .state_size = sizeof(webcam),
    .has_fixed_parameters = true,
    .check = check,
    .anticipate = await,
    .run = cn_feed_give,
    .rewind = stop};
// clang-format on
