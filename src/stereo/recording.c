#include "stereo/recording.h"

static cornu_status open_and_survey(const char *path, cn_gl_recording *recording, cn_error *error)
{
    const cn_survey *survey = &recording->survey;
    CN_TRY(cn_source_open(path, &recording->trace.source, error));
    CN_TRY(cn_survey_take(&recording->trace.source, &recording->survey, error));
    if (!survey->draws)
        return cn_damaged(error, "the trace has no OpenGL draw calls");
    if (survey->uploads.count == 0)
        return cn_damaged(error, "the program draws with no 4x4 matrix uniforms%s",
                          survey->draws_with_programs
                              ? ", so there is no projection to change"
                              : ": it uses the fixed-function pipeline, not shaders");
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

typedef struct shearer {
    const cn_survey *survey;
    cn_shearing shearing;
    size_t next; /* the first upload that is still to come */
} shearer;

/* An excerpt leaves out long runs of uploads, so this doubles its step. */
static void seek_call(shearer *self, uint32_t call)
{
    const cn_upload *uploads = self->survey->uploads.items;
    for (size_t step = 1; step > 0;) {
        const size_t last = self->next + step - 1;
        const bool is_past = last < self->survey->uploads.count && uploads[last].call < call;
        self->next += is_past ? step : 0;
        step = is_past ? 2 * step : step / 2;
    }
}

static void shear_call(void *argument, uint32_t origin, cn_trace_event *event)
{
    shearer *self = argument;
    for (seek_call(self, origin); self->next < self->survey->uploads.count; self->next++) {
        const cn_upload *upload = &self->survey->uploads.items[self->next];
        const size_t size = 15 * upload->storage.stride +
                            (upload->storage.is_double ? sizeof(double) : sizeof(float));
        cn_shear shear;
        if (upload->call != origin)
            break;
        /* It fits unless the file was replaced after the survey. */
        if (upload->offset + size <= event->size &&
            self->shearing.choose(self->shearing.argument, self->next, &shear))
            cn_matrix_shear(event->bytes + upload->offset, upload->storage, shear);
    }
}

cornu_status cn_copy_sheared(const cn_survey *survey, const cn_trace *source, uint32_t last_frame,
                             cn_shearing shearing, cn_trace *copy, cn_error *error)
{
    shearer self = {survey, shearing};
    const cn_trace_edit edit = {survey->frame_ends.items[last_frame], NULL, shear_call, &self};
    return cn_trace_copy(source, &edit, copy, error);
}
