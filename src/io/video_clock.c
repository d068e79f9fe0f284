/* A container's rate is that of playback: high-speed cameras export at 25 or 30 frames a second. */
#include "io/metadata.h"
#include "io/video.h"

#include "core/arithmetic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Nobody chooses a higher rate for viewing. */
static const double FASTEST_PLAYBACK = 120.5;

/* A value such as 30000/1001. */
static double fraction_value(const char *report, const char *key)
{
    const cn_text_span whole = cn_line_value(report, key, '=');
    const cn_text_span slash = {whole.text ? memchr(whole.text, '/', whole.length) : NULL, 1};
    return cn_positive_or_unknown(cn_span_number(whole) /
                                  cn_span_number(cn_span_after(whole, slash)));
}

/* Containers round times to a tick. */
static bool keeps_step(const double *ticks, size_t count, double step)
{
    for (size_t i = 0; i < count; i++)
        if (!(fabs(ticks[i] - ticks[0] - (double)i * step) < 0.999))
            return false;
    return true;
}

/* In ticks; NaN if the frames are uneven. The last few may lack a neighbour that a cut took. */
static double even_step(const char *report, const cn_video_plan *plan, double tick_s)
{
    static const char *const rates[] = {"r_frame_rate", "avg_frame_rate"};
    const size_t count = CN_MAX(plan->held - CN_MIN(plan->held, plan->delay), 2);
    double least = INFINITY, most = 0;
    for (size_t i = 1; i < count; i++) {
        least = fmin(least, plan->ticks[i] - plan->ticks[i - 1]);
        most = fmax(most, plan->ticks[i] - plan->ticks[i - 1]);
    }
    if (most - least > 1)
        return NAN;
    /* With one or two ticks to a frame, only a stated rate tells rounding from a dropped frame. */
    const bool may_be_drop = most >= 2 * least;
    for (size_t i = 0; i < CN_COUNT(rates) && (!may_be_drop || tick_s <= 1e-3); i++) {
        const double step = 1 / (fraction_value(report, rates[i]) * tick_s);
        if (keeps_step(plan->ticks, count, step))
            return step;
    }
    return may_be_drop ? NAN : (plan->ticks[count - 1] - plan->ticks[0]) / (double)(count - 1);
}

/* The real seconds in each that is played, where the file says; else NaN. */
static double stated_time_scale(const cn_recording *recording, const char *report, double played_s)
{
    cn_text_span own = cn_line_value(report, "TAG:comment=" CN_TIME_SCALE_KEY, '=');
    if (!own.text)
        own = cn_line_value(report, "TAG:COMMENT=" CN_TIME_SCALE_KEY, '=');
    if (own.text)
        return cn_positive_or_unknown(cn_span_number(own));
    const double rate = cn_span_number(cn_line_value(report, "TAG:com.android.capture.fps", '='));
    const double interval_s =
        isnan(recording->metadata.interval_s) ? 1 / rate : recording->metadata.interval_s;
    return cn_positive_or_unknown(interval_s / played_s);
}

cornu_status cn_video_find_clock(cn_recording *recording, const char *report, cn_video_plan *plan,
                                 cn_error *error)
{
    const double tick_s = fraction_value(report, "time_base");
    /* Frames that share a time came faster than the container can count. */
    bool rises = plan->step * tick_s > 0;
    for (size_t i = 1; i < plan->held; i++)
        rises &= plan->ticks[i] > plan->ticks[i - 1];
    if (!rises)
        return CORNU_OK;
    const double even = even_step(report, plan, tick_s);
    const double played_s = (isnan(even) ? plan->step : even) * tick_s;
    double scale = stated_time_scale(recording, report, played_s);
    /* ffmpeg writes an AVI of over 1000 frames a second as one of 600. */
    const bool is_stand_in = fabs(600 * played_s - 1) < 1e-9 &&
                             cn_span_is(cn_line_value(report, "format_name", '='), "avi");
    /* Only a real clock is uneven. */
    if (isnan(scale) && !is_stand_in && (isnan(even) || 1 / played_s > FASTEST_PLAYBACK))
        scale = 1;
    recording->metadata.interval_s = played_s * scale;
    if (isnan(scale) || keeps_step(plan->ticks, plan->held, even))
        return CORNU_OK;
    plan->times_s = calloc(plan->held + 1, sizeof *plan->times_s);
    if (!plan->times_s)
        return cn_out_of_memory(error);
    for (size_t i = 0; i < plan->held; i++)
        plan->times_s[i] = (plan->ticks[i] - plan->ticks[0]) * tick_s * scale;
    return CORNU_OK;
}
