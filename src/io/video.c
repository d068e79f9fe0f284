/* Video files, decoded by the program ffmpeg into a pipe. */
#include "io/video.h"
#include "io/metadata.h"
#include "io/process.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ffmpeg gets the open file and is told its container, so it never interprets a user's file name,
 * and never follows a playlist to other files or to the network. */
#define INPUT_ARGUMENTS(container)                                                                 \
    "-protocol_whitelist", CN_FFMPEG_PROTOCOL, "-f", container, "-i", CN_FFMPEG_INPUT

typedef struct video {
    const char *container;
    cn_video_plan plan;
    cn_process process;
    size_t next_position; /* among the frames that ffmpeg gives */
} video;

static const char *find_container(const uint8_t *head)
{
    static const struct {
        size_t offset, size;
        const char *signature, *container;
    } known[] = {
        {8, 4, "AVI ", "avi"},
        {4, 4, "ftyp", "mov"},
        {4, 4, "moov", "mov"},
        {4, 4, "mdat", "mov"},
        {4, 4, "wide", "mov"},
        {4, 4, "free", "mov"},
        {0, 4, "\x1a\x45\xdf\xa3", "matroska"},
        {0, 4, "\x30\x26\xb2\x75", "asf"},
        {0, 4, "\x00\x00\x01\xba", "mpeg"},
        {0, 4, "\x06\x0e\x2b\x34", "mxf"},
        {0, 4, "OggS", "ogg"},
        {0, 4, "FLV\x01", "flv"},
        {0, 4, "GIF8", "gif"},
        {0, 9, "YUV4MPEG2", "yuv4mpegpipe"},
        {0, 14, "nut/multimedia", "nut"},
    };
    for (size_t i = 0; i < CN_COUNT(known); i++)
        if (memcmp(head + known[i].offset, known[i].signature, known[i].size) == 0)
            return known[i].container;
    /* A transport stream has only a mark on each packet; its first one starts a table. */
    for (size_t at = 0; at <= 4; at += 4)
        if (head[at] == 'G' && head[at + 1] == '@' && head[188 + 2 * at] == 'G')
            return "mpegts";
    return NULL;
}

static bool recognises_video(const uint8_t *head)
{
    return find_container(head) != NULL;
}

static cornu_status start(cn_recording *recording, const char *const *arguments, cn_error *error)
{
    video *self = recording->state;
    cn_process_stop(&self->process);
    const cornu_status status =
        cn_process_start(&self->process, arguments, &recording->source, error);
    if (status != CORNU_OK)
        cn_error_set(error, "a video needs the package ffmpeg on the PATH: %s", error->message);
    return status;
}

/* x264 and x265 write their settings at the start of the stream, and only those tell. */
static bool says_lossless(cn_source *source)
{
    enum { SEARCHED = 1 << 16 };
    char *start = calloc(SEARCHED + 1, 1);
    size_t size = 0;
    if (start)
        cn_source_read_some(source, 0, start, SEARCHED, &size, &(cn_error){0});
    bool found = false;
    for (size_t at = 0; at < size && !found; at += strlen(start + at) + 1)
        found = strstr(start + at, "options: ") &&
                (strstr(start + at, " rc=cqp mbtree=0 qp=0") || strstr(start + at, " lossless "));
    free(start);
    return found;
}

static bool is_lossless(cn_recording *recording, const char *report)
{
    static const char *const codecs[] = {"rawvideo", "ffv1", "huffyuv", "ffvhuff",  "utvideo",
                                         "png",      "apng", "tiff",    "magicyuv", "lagarith",
                                         "qtrle",    "bmp",  "ljpeg",   "zlib",     "msrle",
                                         "v210",     "v410", "r210",    "dpx",      "pgm"};
    const cn_text_span codec = cn_line_value(report, "codec_name", '=');
    for (size_t i = 0; i < CN_COUNT(codecs); i++)
        if (cn_span_is(codec, codecs[i]))
            return true;
    return (cn_span_is(codec, "h264") || cn_span_is(codec, "hevc")) &&
           says_lossless(&recording->source);
}

static cornu_status open_video(cn_recording *recording, cn_error *error)
{
    video *self = recording->state;
    uint8_t head[CN_HEAD_SIZE] = {0};
    size_t size = 0;
    CN_TRY(cn_source_read_some(&recording->source, 0, head, sizeof head, &size, error));
    self->container = find_container(head);
    if (!self->container)
        return cn_damaged(error, "it changed while it was read");
    /* clang-format off */
    const char *const arguments[] = {
        "ffprobe", "-v", "error", INPUT_ARGUMENTS(self->container), "-select_streams", "V:0",
        "-show_entries",
        "stream=width,height,pix_fmt,has_b_frames,nb_frames,avg_frame_rate,r_frame_rate,time_base",
        "-show_entries", "stream=codec_name",
        "-show_entries", "packet=pts,dts,flags",
        "-show_entries", "format=format_name:format_tags=comment,com.android.capture.fps",
        "-of", "default=noprint_wrappers=1", NULL};
    /* clang-format on */
    char *report = NULL;
    CN_TRY(start(recording, arguments, error));
    CN_TRY(cn_source_load(&self->process.output, &report, &size, error));
    const cornu_status status = cn_video_describe(recording, report, &self->plan, error);
    cn_error complaint;
    const bool has_complained = cn_process_complaint(&self->process, &complaint);
    if (status == CORNU_ERROR_DATA && has_complained)
        cn_error_set(error, "the video is truncated or damaged: %s", complaint.message);
    /* Matroska does not count its frames, so one stands for all that a cut took. */
    if (status == CORNU_OK && has_complained && strstr(complaint.message, "ended prematurely"))
        recording->frames = (ptrdiff_t)self->plan.held + 1;
    cn_process_stop(&self->process);
    recording->metadata.is_lossy = is_lossless(recording, report) ? NAN : 1;
    free(report);
    recording->sequential = true;
    return status;
}

static cornu_status start_decoding(cn_recording *recording, cn_error *error)
{
    video *self = recording->state;
    /* Each frame comes once. Their count starts over where the size or format changes, and
     * ffmpeg's complaint of that is the only sign that it scales what follows. */
    /* clang-format off */
    const char *const arguments[] = {
        "ffmpeg", "-v", "error", "-nostdin", "-noautorotate", INPUT_ARGUMENTS(self->container),
        "-map", "0:V:0", "-vf", "settb=1,setpts=N", "-vsync", "passthrough",
        "-enc_time_base", "1",
        "-sws_flags", "accurate_rnd+full_chroma_int",
        "-f", "rawvideo", "-pix_fmt", self->plan.pixel_format, "pipe:1", NULL};
    /* clang-format on */
    self->next_position = 0;
    return start(recording, arguments, error);
}

/* ffmpeg patches up what it can, and does not say where. This decodes it all once more to see. */
static cornu_status look_for_damage(cn_recording *recording, const char *complaint, cn_error *error)
{
    video *self = recording->state;
    /* clang-format off */
    const char *const arguments[] = {
        "ffprobe", "-v", "error", INPUT_ARGUMENTS(self->container), "-select_streams", "V:0",
        "-show_log", "16", "-show_entries", "frame=key_frame,pts,width,height:log=level", NULL};
    /* clang-format on */
    char *report = NULL;
    size_t size = 0, count = 0;
    CN_TRY(start(recording, arguments, error));
    cornu_status status = cn_source_load(&self->process.output, &report, &size, error);
    cn_process_stop(&self->process);
    if (status == CORNU_OK)
        status = cn_video_find_damage(recording, report, &self->plan, &count, error);
    free(report);
    const bool is_explained = count > 0 || self->plan.starts_late ||
                              (size_t)recording->frames > self->plan.held ||
                              strstr(complaint, "monotonic");
    if (status == CORNU_OK && !is_explained)
        cn_recording_warn(recording, "ffmpeg objects to it, but names no frame: %s", complaint);
    return status;
}

static cornu_status read_position(cn_recording *recording, ptrdiff_t position, void *pixels,
                                  cn_error *error)
{
    video *self = recording->state;
    if (position < 0)
        return cn_damaged(error,
                          position == CN_FRAME_RESIZED ? "the video has changed its size"
                          : position == CN_FRAME_LOST
                              ? "the video is truncated or damaged, and lacks this frame"
                              : "the video is damaged at this frame, or at one that it builds on");
    if (self->process.id == 0 || (size_t)position < self->next_position)
        CN_TRY(start_decoding(recording, error));
    cn_error complaint = {"it has fewer frames than its index says"};
    for (; self->next_position <= (size_t)position; self->next_position++)
        if (cn_source_read(&self->process.output, 0, pixels, cn_frame_bytes(recording), error)) {
            cn_process_complaint(&self->process, &complaint);
            return cn_damaged(error, "the video is truncated or damaged: %s", complaint.message);
        }
    return CORNU_OK;
}

static ptrdiff_t position_of(const cn_video_plan *plan, size_t index)
{
    return index >= plan->held ? CN_FRAME_LOST
           : plan->positions   ? plan->positions[index]
                               : (ptrdiff_t)index;
}

/* A complaint comes before the frame that it is about, so those that were given are sound. */
static cornu_status read_video(cn_recording *recording, size_t index, void *pixels,
                               cn_frame_metadata *metadata, cn_error *error)
{
    video *self = recording->state;
    const cn_video_plan *plan = &self->plan;
    cornu_status status = read_position(recording, position_of(plan, index), pixels, error);
    cn_error complaint;
    if (!plan->positions && cn_process_complaint(&self->process, &complaint)) {
        CN_TRY(look_for_damage(recording, complaint.message, error));
        status = read_position(recording, position_of(plan, index), pixels, error);
    }
    CN_TRY(status);
    cn_decode_samples(recording->layout.coding, recording->dtype, pixels,
                      cn_frame_samples(recording), pixels);
    if (plan->times_s)
        metadata->time_s = plan->times_s[index];
    return CORNU_OK;
}

static void close_video(cn_recording *recording)
{
    video *self = recording->state;
    cn_process_stop(&self->process);
    cn_video_plan_clear(&self->plan);
}

const cn_decoder cn_video_decoder = {.name = "video",
                                     .state_size = sizeof(video),
                                     .recognises = recognises_video,
                                     .open = open_video,
                                     .read = read_video,
                                     .close = close_video};
