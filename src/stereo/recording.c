#include "stereo/recording.h"

#include "core/arithmetic.h"

static cornu_status open_and_survey(const char *path, cn_gl_recording *recording, cn_error *error)
{
    const cn_survey *survey = &recording->survey;
    CN_TRY(cn_source_open(path, &recording->trace.source, error));
    CN_TRY(cn_survey_take(&recording->trace.source, &recording->survey, error));
    if (survey->draws.count == 0)
        return cn_damaged(error, "the trace has no OpenGL draw calls");
    if (survey->uploads.count == 0)
        return cn_damaged(error, "the program draws with no 4x4 matrix uniforms, so there is no "
                                 "projection to change");
    return CORNU_OK;
}

cornu_status cn_gl_recording_open(const char *path, cn_gl_recording *recording, cn_error *error)
{
    const cornu_status status = open_and_survey(path, recording, error);
    return status == CORNU_OK ? status : cn_fail(error, status, "%s: %s", path, error->message);
}

void cn_gl_recording_clear(cn_gl_recording *recording)
{
    cn_trace_clear(&recording->trace);
    cn_survey_clear(&recording->survey);
}

cornu_status cn_excerpt_frames(const cn_survey *survey, const cn_trace *source,
                               const uint32_t *frames, size_t count, cn_trace *excerpt,
                               cn_error *error)
{
    const uint32_t *ends = survey->frame_ends.items;
    bool *needed = calloc(survey->frame_ends.count, sizeof *needed);
    CN_LIST(cn_call_range) ranges = {0};
    cornu_status status = needed ? CORNU_OK : cn_out_of_memory(error);
    for (size_t i = 0; status == CORNU_OK && i < count; i++)
        status = cn_survey_mark_needed(survey, frames[i], needed, error);
    for (size_t i = 0; status == CORNU_OK && i < survey->frame_ends.count; i++)
        if (needed[i])
            status = cn_list_add(&ranges, error, (cn_call_range){i ? ends[i - 1] + 1 : 0, ends[i]});
    if (status == CORNU_OK)
        status = cn_trace_excerpt(source, ranges.items, ranges.count, excerpt, error);
    free(needed);
    free(ranges.items);
    return status;
}

uint32_t cn_last_full_frame(const cn_survey *survey,
                            bool (*counts)(const void *argument, const cn_draw *draw),
                            const void *argument)
{
    enum { FAIR_PARTS = 8 };
    uint32_t found = CN_NO_FRAME;
    size_t usual = 0, before = 0;
    for (size_t i = 0; i < survey->draws.count;) {
        const uint32_t frame = survey->draws.items[i].frame;
        size_t count = 0;
        for (; i < survey->draws.count && survey->draws.items[i].frame == frame; i++)
            count += counts(argument, &survey->draws.items[i]);
        /* A single frame that prepares textures sets no standard. */
        usual = CN_MAX(usual, CN_MIN(before, count));
        found = count > 0 && FAIR_PARTS * count >= usual ? frame : found;
        before = count;
    }
    return found;
}
