#include "speckle/times.h"

#include "core/text.h"

#include <math.h>
#include <string.h>

double cn_frame_interval(const cn_step *step)
{
    const cn_value *fps = cn_step_value(step, "fps");
    return fps->known ? 1 / fps->number : step->metadata.interval_s;
}

cn_time_span cn_frame_span(const cn_step *step, int index)
{
    const cn_value *fps = cn_step_value(step, "fps");
    const cn_frame_metadata *metadata = &step->metadata;
    const double frame = metadata->frame + index;
    const double time = fps->known                ? frame / fps->number
                        : isnan(metadata->time_s) ? frame * metadata->interval_s
                        : index > 0               ? metadata->time_s + index * metadata->interval_s
                                                  : metadata->time_s;
    return (cn_time_span){frame, frame, time, time};
}

/* Reads the field's value up to a separator or the end, and moves `text` there. */
static cornu_status read_item(const cornu_field *field, const char **text, const char *separator,
                              double *number, cn_error *error)
{
    *text += strspn(*text, " ");
    const size_t length = strcspn(*text, separator);
    char item[128];
    cn_value value;
    CN_TRY(cn_value_parse(field, cn_format(item, sizeof item, "%.*s", (int)length, *text), &value,
                          error));
    *text += length;
    *number = value.number;
    return CORNU_OK;
}

cornu_status cn_exposures_of(const cn_step *step, const char *name, cn_exposures *exposures)
{
    const cornu_field field = {
        .name = name, .type = CN_TIME, .minimum = "1e-9s", .maximum = "100s"};
    exposures->count = 0;
    for (const char *text = cn_step_value(step, name)->text;; text++) {
        if (exposures->count == CN_MOST_EXPOSURES)
            return cn_fail(step->error, CORNU_ERROR_USAGE, "%s: at most %d can be listed", name,
                           CN_MOST_EXPOSURES);
        CN_TRY(read_item(&field, &text, ",", &exposures->seconds[exposures->count++], step->error));
        if (*text == '\0')
            return CORNU_OK;
    }
}

cornu_status cn_baseline_period(const cn_step *step, cn_period *period)
{
    const char *times = cn_step_value(step, "baseline_period")->text;
    const char *frames = cn_step_value(step, "baseline_frames")->text;
    const char *const given = frames ? frames : times;
    *period = (cn_period){.known = given != NULL, .in_frames = frames != NULL};
    if (!given)
        return CORNU_OK;
    if (times && frames)
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "baseline_period: give it or baseline_frames, not both");
    const cornu_field field = {.name = frames ? "baseline_frames" : "baseline_period",
                               .type = frames ? CN_INTEGER : CN_TIME};
    const char *text = given;
    CN_TRY(read_item(&field, &text, ":", &period->begin, step->error));
    period->end = period->begin;
    if (*text++ == ':')
        CN_TRY(read_item(&field, &text, "", &period->end, step->error));
    if (period->end <= period->begin)
        return cn_fail(step->error, CORNU_ERROR_USAGE, "%s: '%s' is not a period, such as %s",
                       field.name, given, frames ? "0:100" : "0s:30s");
    return CORNU_OK;
}

cornu_status cn_period_check(const cn_step *step, cn_period period, int baseline_port)
{
    if (period.known && cn_step_has_input(step, baseline_port))
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "baseline: give a file or a period, not both");
    if (period.known && !period.in_frames && isnan(cn_frame_span(step, 0).first_s))
        return cn_fail(step->error, CORNU_ERROR_USAGE,
                       "baseline_period: the recording has no times; give fps, or baseline_frames");
    return CORNU_OK;
}

cn_relation cn_period_relation(cn_period period, cn_time_span span)
{
    /* A frame at 3 x 0.1 s belongs to a period that starts at 0.3 s, however that rounds. */
    const double slack = 1e-9;
    if ((period.in_frames ? span.last_frame : span.last_s) + slack >= period.end)
        return CN_PAST;
    const double first = period.in_frames ? span.first_frame : span.first_s;
    return first + slack >= period.begin ? CN_WITHIN : CN_NOT_YET;
}
