/* Video through ffmpeg, which gets bare frames and writes into the file that the writer opened. */
#include "io/video_write.h"

#include "core/text.h"
#include "io/encoder.h"
#include "io/video.h"
#include "os/file.h"

#include <math.h>

/* Recordings at other rates, which would flash by or stand still, play at the usual one. */
enum { SLOWEST_RATE = 1, FASTEST_RATE = 120, USUAL_RATE = 25 };

typedef struct film {
    cn_process encoder;
    double first_s;
} film;

static cn_process *encoder_of(const cn_encoding *encoding)
{
    return &((film *)encoding->state)->encoder;
}

static cornu_status start_encoder(cn_encoding *encoding, const char *container, double interval_s,
                                  cn_error *error)
{
    if (encoding->dtype != CORNU_UINT8 || (encoding->channels != 1 && encoding->channels != 3))
        return cn_fail(error, CORNU_ERROR_USAGE,
                       "video holds 8-bit grey or RGB; choose one channel and a colormap");
    const double rate = 1 / interval_s;
    const double played = rate >= SLOWEST_RATE && rate <= FASTEST_RATE ? rate : USUAL_RATE;
    char size[32], rate_text[32], comment[64] = "comment=";
    cn_format(size, sizeof size, "%zux%zu", encoding->width, encoding->height);
    cn_format(rate_text, sizeof rate_text, "%.9g", played);
    if (interval_s > 0)
        cn_format(comment, sizeof comment, "comment=" CN_TIME_SCALE_KEY "=%.12g",
                  interval_s * played);
    /* Only a file that ffmpeg opens by name lets it go back to finish the index. */
    const bool seeks =
        cn_file_behind(encoding->file).kind == CN_REGULAR_FILE && encoding->file != stdout;
    // clang-format off
    const char *const arguments[] = {
        "ffmpeg", "-v", "error", "-y", "-probesize", "32",
        "-f", "rawvideo", "-pixel_format", encoding->channels == 3 ? "rgb24" : "gray",
        "-video_size", size, "-framerate", rate_text, "-i", "pipe:0",
        "-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-pix_fmt", "yuv420p", "-colorspace", "smpte170m",
        "-crf", "18", "-preset", "veryfast", "-movflags", seeks ? "0" : "frag_keyframe+empty_moov",
        "-metadata", comment, "-f", container, seeks ? CN_FFMPEG_OUTPUT : "pipe:1", NULL};
    // clang-format on
    return cn_process_start_fed(encoder_of(encoding), arguments, encoding->file, error);
}

static cornu_status add_frame(cn_encoding *encoding, const char *container, const void *pixels,
                              const cn_frame_metadata *metadata, cn_error *error)
{
    film *self = encoding->state;
    if (encoding->count == 0) {
        self->first_s = metadata->time_s;
        CN_TRY(start_encoder(encoding, container, metadata->interval_s, error));
    }
    const double place = (metadata->time_s - self->first_s) / metadata->interval_s;
    if (fabs(place - (double)encoding->count) > 0.5 && !encoding->warning.message[0])
        cn_error_set(
            &encoding->warning,
            "a video spaces its frames evenly, and these are not; a TIFF keeps their times");
    return cn_process_feed(encoder_of(encoding), pixels, cn_encoding_frame_bytes(encoding), error);
}

static cornu_status add_to_mp4(cn_encoding *encoding, const void *pixels,
                               const cn_frame_metadata *metadata, cn_error *error)
{
    return add_frame(encoding, "mp4", pixels, metadata, error);
}

static cornu_status add_to_matroska(cn_encoding *encoding, const void *pixels,
                                    const cn_frame_metadata *metadata, cn_error *error)
{
    return add_frame(encoding, "matroska", pixels, metadata, error);
}

static cornu_status finish(cn_encoding *encoding, cn_error *error)
{
    return cn_process_finish(encoder_of(encoding), error);
}

static void stop(cn_encoding *encoding)
{
    cn_process_stop(encoder_of(encoding));
}

#define VIDEO_ENCODER(extension, add)                                                              \
    {                                                                                              \
        .name = "video", .extensions = {extension}, .state_size = sizeof(film),                    \
        .is_for_viewing = true, .add_frame = (add), .finish = finish, .close = stop                \
    }

const cn_encoder cn_mp4_encoder = VIDEO_ENCODER("mp4", add_to_mp4);
const cn_encoder cn_matroska_encoder = VIDEO_ENCODER("mkv", add_to_matroska);

cornu_status cn_window_show(cn_process *window, const cornu_array *picture, cn_error *error)
{
    char size[32];
    cn_format(size, sizeof size, "%zux%zu", picture->shape[CORNU_WIDTH],
              picture->shape[CORNU_HEIGHT]);
    /* At this rate no picture waits for its turn. */
    // clang-format off
    const char *const arguments[] = {
        "ffplay", "-v", "error", "-nostats", "-window_title", "Cornu", "-autoexit", "-probesize", "32",
        "-f", "rawvideo", "-pixel_format", picture->shape[CORNU_CHANNELS] == 3 ? "rgb24" : "gray",
        "-video_size", size, "-framerate", "1000", "-i", "pipe:0", NULL};
    // clang-format on
    if (window->id == 0)
        CN_TRY(cn_process_start_fed(window, arguments, NULL, error));
    return cn_process_feed(window, picture->data, cn_array_frame_bytes(picture), error);
}
