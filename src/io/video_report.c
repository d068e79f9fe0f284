#include "io/metadata.h"
#include "io/video.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The bits of a sample, from a name such as gray12le, yuv420p10le or rgb48be. */
static unsigned sample_bits(const char *format)
{
    const size_t length = strlen(format);
    if (length < 2 || format[length - 1] != 'e')
        return 8;
    size_t start = length - 2;
    while (start > 0 && format[start - 1] >= '0' && format[start - 1] <= '9')
        start--;
    const unsigned long number = strtoul(format + start, NULL, 10);
    /* Greater numbers are those of whole pixels, such as 48, or name their fields, such as 565. */
    return number >= 9 && number <= 16 ? (unsigned)number : number < 100 ? 16 : 8;
}

static cornu_status describe_frames(cn_recording *recording, const char *report,
                                    cn_video_plan *plan, cn_error *error)
{
    const cn_text_span name = cn_line_value(report, "pix_fmt", '=');
    char format[32];
    if (!name.text || cn_span_is(name, "unknown"))
        return cn_damaged(error, "ffmpeg finds no video in it that it can decode");
    cn_format(format, sizeof format, "%.*s", (int)name.length, name.text);
    const bool is_grey = strncmp(format, "gray", 4) == 0 || strncmp(format, "mono", 4) == 0 ||
                         strncmp(format, "ya", 2) == 0;
    const unsigned bits = sample_bits(format);
    /* Grey keeps its values; colour of more than 8 bits is stretched to 16. */
    if (bits == 8)
        cn_format(plan->pixel_format, sizeof plan->pixel_format, is_grey ? "gray" : "rgb24");
    else if (is_grey)
        cn_format(plan->pixel_format, sizeof plan->pixel_format, "gray%ule", bits);
    else
        cn_format(plan->pixel_format, sizeof plan->pixel_format, "rgb48le");
    const cornu_dtype dtype = bits == 8 ? CORNU_UINT8 : CORNU_UINT16;
    recording->metadata.bit_depth = is_grey || bits == 8 ? bits : 16;
    recording->layout.coding = cn_plain_coding(dtype, false);
    return cn_set_shape(recording, dtype, cn_span_count(cn_line_value(report, "width", '=')),
                        cn_span_count(cn_line_value(report, "height", '=')), is_grey ? 1 : 3,
                        error);
}

/* A value such as 30000/1001. */
static double fraction_value(const char *report, const char *key)
{
    const cn_text_span whole = cn_line_value(report, key, '=');
    const cn_text_span slash = {whole.text ? memchr(whole.text, '/', whole.length) : NULL, 1};
    return cn_positive_or_unknown(cn_span_number(whole) /
                                  cn_span_number(cn_span_after(whole, slash)));
}

/* Counts the packets that will be shown, and gives their times in ticks unless `ticks` is NULL. */
static size_t list_packets(const char *report, double *ticks, size_t *with_hidden)
{
    size_t count = 0;
    for (*with_hidden = 0;; ++*with_hidden) {
        const cn_text_span time = cn_line_value(report, "pts", '=');
        const cn_text_span flags = time.text ? cn_line_value(time.text, "flags", '=') : time;
        if (!flags.text)
            return count;
        report = flags.text;
        if (memchr(flags.text, 'D', flags.length))
            continue;
        if (ticks)
            ticks[count] = cn_span_number(time);
        count++;
    }
}

static int compare_times(const void *one, const void *other)
{
    const double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

/* False where the frame rate tells the times as well or better: containers round them to a tick. */
static bool convert_times(double *ticks, size_t count, double tick_s, double interval_s)
{
    for (size_t i = 0; i < count; i++)
        if (isnan(ticks[i] * tick_s))
            return false;
    qsort(ticks, count, sizeof *ticks, compare_times);
    bool is_steady = true;
    for (size_t i = count; i--;) {
        ticks[i] = (ticks[i] - ticks[0]) * tick_s;
        is_steady &= fabs(ticks[i] - (double)i * interval_s) < 0.999 * tick_s;
    }
    return !is_steady;
}

cornu_status cn_video_describe(cn_recording *recording, const char *report, cn_video_plan *plan,
                               cn_error *error)
{
    CN_TRY(describe_frames(recording, report, plan, error));
    size_t packets = 0;
    const size_t frames = list_packets(report, NULL, &packets);
    const size_t claimed = cn_span_count(cn_line_value(report, "nb_frames", '='));
    CN_TRY(cn_set_frames(recording, frames, error));
    if (packets < claimed)
        cn_recording_warn(
            recording,
            "it holds %zu of its %zu frames; it is truncated, or the camera dropped some", packets,
            claimed);
    const double mean_rate = fraction_value(report, "avg_frame_rate");
    const double interval_s =
        1 / (isnan(mean_rate) ? fraction_value(report, "r_frame_rate") : mean_rate);
    recording->metadata.interval_s = cn_positive_or_unknown(interval_s);
    plan->times_s = calloc(frames + 1, sizeof *plan->times_s);
    if (!plan->times_s)
        return cn_out_of_memory(error);
    list_packets(report, plan->times_s, &packets);
    if (!convert_times(plan->times_s, frames, fraction_value(report, "time_base"), interval_s)) {
        free(plan->times_s);
        plan->times_s = NULL;
    }
    return CORNU_OK;
}
