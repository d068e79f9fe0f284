#include "io/metadata.h"
#include "io/video.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CUT_FRAMES = 1000000 };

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

typedef struct packet {
    double shown, decoded; /* in ticks */
    bool is_key, is_hidden;
} packet;

static bool next_packet(const char **report, packet *found)
{
    const cn_text_span shown = cn_line_value(*report, "pts", '=');
    const cn_text_span decoded = shown.text ? cn_line_value(shown.text, "dts", '=') : shown;
    const cn_text_span flags = decoded.text ? cn_line_value(decoded.text, "flags", '=') : decoded;
    if (!flags.text)
        return false;
    *report = flags.text;
    *found = (packet){cn_span_number(shown), cn_span_number(decoded),
                      memchr(flags.text, 'K', flags.length), memchr(flags.text, 'D', flags.length)};
    return true;
}

typedef struct tally {
    size_t packets;
    double last_decoded;
    bool has_key, has_stamps;
} tally;

static tally count_packets(const char *report)
{
    tally made = {.has_stamps = true};
    for (packet next; next_packet(&report, &next); made.packets++) {
        made.last_decoded = next.decoded;
        made.has_key |= next.is_key;
        made.has_stamps &= !isnan(next.shown);
    }
    return made;
}

/* A stream that was cut at its start gives nothing until its first key frame. */
static void list_frames(const char *report, tally all, cn_video_plan *plan)
{
    bool has_begun = !all.has_key;
    double start = NAN;
    for (packet next; next_packet(&report, &next);) {
        if (!has_begun && next.is_key) {
            has_begun = true;
            start = next.shown;
        }
        const bool is_early = !has_begun || next.shown < start;
        plan->starts_late |= is_early;
        if (!is_early && !next.is_hidden)
            plan->ticks[plan->held++] = all.has_stamps ? next.shown : next.decoded;
    }
}

static int compare_ticks(const void *one, const void *other)
{
    const double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

/* The lower median of the differences; NaN if a time is unknown. */
static cornu_status find_step(cn_video_plan *plan, cn_error *error)
{
    double *steps = calloc(plan->held, sizeof *steps), sum = plan->held > 1 ? 0 : NAN;
    if (!steps)
        return cn_out_of_memory(error);
    for (size_t i = 1; i < plan->held; i++)
        sum += steps[i - 1] = plan->ticks[i] - plan->ticks[i - 1];
    if (!isnan(sum))
        qsort(steps, plan->held - 1, sizeof *steps, compare_ticks);
    plan->step = isnan(sum) ? NAN : steps[(plan->held - 2) / 2];
    free(steps);
    return CORNU_OK;
}

/* Without times of its own, a frame has that of the packet which brings it out of the decoder. */
static void delay_ticks(cn_video_plan *plan)
{
    for (size_t i = 0; i < plan->held; i++)
        plan->ticks[i] = i + plan->delay < plan->held ? plan->ticks[i + plan->delay]
                         : i > 0                      ? plan->ticks[i - 1] + plan->step
                                                      : 0;
}

/* An AVI counts ticks, some of which hold no frame. A claim beyond belief counts for one. */
static size_t count_cut_frames(const char *report, tally all, const cn_video_plan *plan)
{
    const double claimed = (double)cn_span_count(cn_line_value(report, "nb_frames", '='));
    const bool is_avi = cn_span_is(cn_line_value(report, "format_name", '='), "avi");
    const double cut = is_avi ? floor((claimed - all.last_decoded) / fmax(plan->step, 1)) - 1
                              : claimed - (double)all.packets;
    return !(cut > 0) ? 0 : cut > MOST_CUT_FRAMES ? 1 : (size_t)cut;
}

cornu_status cn_video_describe(cn_recording *recording, const char *report, cn_video_plan *plan,
                               cn_error *error)
{
    CN_TRY(describe_frames(recording, report, plan, error));
    const tally all = count_packets(report);
    plan->ticks = calloc(all.packets + 1, sizeof *plan->ticks);
    if (!plan->ticks)
        return cn_out_of_memory(error);
    plan->has_stamps = all.has_stamps;
    plan->delay = cn_span_count(cn_line_value(report, "has_b_frames", '='));
    list_frames(report, all, plan);
    CN_TRY(cn_set_frames(recording, plan->held, error));
    if (all.has_stamps)
        qsort(plan->ticks, plan->held, sizeof *plan->ticks, compare_ticks);
    CN_TRY(find_step(plan, error));
    if (!all.has_stamps)
        delay_ticks(plan);
    const size_t cut = count_cut_frames(report, all, plan);
    if (cut > 0)
        cn_recording_warn(recording, "it is truncated, and holds %zu of its %zu frames", plan->held,
                          plan->held + cut);
    CN_TRY(cn_set_frames(recording, plan->held + cut, error));
    return cn_video_find_clock(recording, report, plan, error);
}

void cn_video_plan_clear(cn_video_plan *plan)
{
    free(plan->ticks);
    free(plan->times_s);
    free(plan->positions);
}
