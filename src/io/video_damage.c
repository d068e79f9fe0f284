/* Which frames of a video the decoder lost, or patched up from others. */
#include "io/metadata.h"
#include "io/video.h"

#include "core/arithmetic.h"

#include <stdlib.h>
#include <string.h>

typedef struct decoded {
    double ticks;
    bool is_key, has_errors, is_resized;
} decoded;

static bool next_frame(const cn_recording *recording, const char **report, decoded *found)
{
    const char *start = strstr(*report, "[FRAME]"), *end = start ? strstr(start, "[/FRAME]") : NULL;
    if (!end)
        return false;
    char lines[256];
    cn_format(lines, sizeof lines, "%.*s", (int)CN_MIN((size_t)(end - start), sizeof lines), start);
    *found =
        (decoded){cn_span_number(cn_line_value(lines, "pts", '=')),
                  cn_span_is(cn_line_value(lines, "key_frame", '='), "1"), strstr(lines, "[LOG]"),
                  cn_span_count(cn_line_value(lines, "width", '=')) != recording->width ||
                      cn_span_count(cn_line_value(lines, "height", '=')) != recording->height};
    *report = end;
    return true;
}

/* An error shows when a packet goes in, up to `delay` frames before its own comes out, and spoils
 * all until the next key frame. */
static void place_frames(const cn_recording *recording, const char *report, size_t count,
                         bool heeds_errors, cn_video_plan *plan)
{
    const bool goes_by_stamps = plan->has_stamps && count != plan->held;
    size_t index = 0, sound_from = 0;
    bool is_spoilt = false, is_resized = false;
    decoded frame;
    for (size_t position = 0; next_frame(recording, &report, &frame); position++) {
        for (; goes_by_stamps && index < plan->held && plan->ticks[index] < frame.ticks; index++)
            is_spoilt = true;
        if (index == plan->held)
            return;
        if (goes_by_stamps && plan->ticks[index] != frame.ticks)
            continue;
        /* Without stamps, nothing tells how many frames an error cost. */
        const bool can_recover = goes_by_stamps || count == plan->held;
        is_spoilt &= !(frame.is_key && position >= sound_from && can_recover);
        if (heeds_errors && frame.has_errors && !(position == 0 && plan->starts_late)) {
            is_spoilt = true;
            sound_from = position + plan->delay + 1;
        }
        is_resized |= frame.is_resized;
        plan->positions[index++] = is_resized  ? CN_FRAME_RESIZED
                                   : is_spoilt ? CN_FRAME_PATCHED
                                               : (ptrdiff_t)position;
    }
}

cornu_status cn_video_find_damage(const cn_recording *recording, const char *report,
                                  cn_video_plan *plan, size_t *count, cn_error *error)
{
    plan->positions = malloc(plan->held * sizeof *plan->positions);
    if (!plan->positions)
        return cn_out_of_memory(error);
    for (size_t i = 0; i < plan->held; i++)
        plan->positions[i] = CN_FRAME_LOST;
    size_t frames = 0, with_errors = 0;
    decoded frame;
    for (const char *rest = report; next_frame(recording, &rest, &frame); frames++)
        with_errors += frame.has_errors;
    /* Some cameras put a field in every frame that the decoder objects to. */
    place_frames(recording, report, frames, with_errors < frames, plan);
    *count = 0;
    for (size_t i = 0; i < plan->held; i++)
        *count += plan->positions[i] < 0;
    return CORNU_OK;
}
