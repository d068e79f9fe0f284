#include "stereo/survey/survey.h"

#include "core/arithmetic.h"
#include "stereo/survey/tracker.h"

#include <string.h>

/* One for each thread is enough; a damaged trace could leave any number unanswered. */
enum { MOST_AWAITED = 256 };

/* Of the frames that last drew into some texture, this many of the first and of the last are kept.
 * A program that makes a new texture for every frame would otherwise be replayed whole. */
enum { MOST_EARLIER_FRAMES = 8 };

static void switch_to(cn_tracker *self, uint64_t thread)
{
    self->thread = thread;
    self->context = cn_state(self, CN_CURRENT_CONTEXT, thread);
    self->group = cn_state(self, CN_SHARE_GROUP, self->context);
}

/* Names go into JSON and messages, and GLSL has none outside ASCII. */
static void read_name(const cn_trace_event *event, int argument, cn_name *name)
{
    const cn_trace_value value = event->arguments[argument];
    if (value.type != CN_TRACE_BYTES)
        return;
    *name = (cn_name){""};
    for (size_t i = 0; i < CN_MIN(value.count, sizeof name->text - 1); i++) {
        const uint8_t letter = event->bytes[value.offset + i];
        name->text[i] = (char)(letter >= ' ' && letter <= '~' ? letter : '?');
    }
}

static cornu_status await(cn_tracker *self, const cn_trace_event *event)
{
    cn_answer call = {event->call, event->thread, event->function};
    for (int i = 0; i < (int)CN_COUNT(call.arguments); i++)
        call.arguments[i] = cn_argument(event, i);
    read_name(event, event->function.argument, &call.name);
    self->awaited.count = CN_MIN(self->awaited.count, MOST_AWAITED);
    return cn_list_add(&self->awaited, self->error, call);
}

static cornu_status end_frame(cn_tracker *self, uint32_t call)
{
    cn_survey *survey = self->survey;
    const size_t count = self->sketches.count;
    if (count > 0)
        CN_TRY(cn_layers_assign(self->sketches.items,
                                survey->draws.items + survey->draws.count - count, count,
                                self->error));
    self->sketches.count = self->block_bindings.count = 0;
    return cn_list_add(&survey->frame_ends, self->error, call);
}

static cornu_status enter(cn_tracker *self, const cn_trace_event *event)
{
    if (event->thread != self->thread)
        switch_to(self, event->thread);
    switch (event->function.action) {
    case CN_GL_OTHER:
    case CN_GL_QUERY:
    case CN_GL_SETTING:
    case CN_GL_VERTEX:
        return CORNU_OK;
    case CN_GL_MAKE_CURRENT:
        CN_TRY(cn_state_set(
            self, cn_state(self, CN_CONTEXT, cn_argument(event, event->function.argument)),
            CN_CURRENT_CONTEXT, event->thread));
        switch_to(self, event->thread);
        return CORNU_OK;
    case CN_GL_SWAP:
        return end_frame(self, event->call);
    case CN_GL_CREATE_CONTEXT:
    case CN_GL_CREATE_PROGRAM:
    case CN_GL_CREATE_SHADER_PROGRAM:
    case CN_GL_UNIFORM_LOCATION:
    case CN_GL_BLOCK_INDEX:
    case CN_GL_BLOCK_NAME:
    case CN_GL_MAP_BUFFER:
    case CN_GL_MAP_BUFFER_RANGE:
        CN_TRY(await(self, event));
        break;
    default:
        break;
    }
    CN_TRY(cn_commands_follow(self, event));
    CN_TRY(cn_programs_follow(self, event));
    CN_TRY(cn_buffers_follow(self, event));
    return cn_framebuffers_follow(self, event);
}

/* Handles are used again, so a context is known by the call that made it. */
static cornu_status create_context(cn_tracker *self, const cn_answer *answer)
{
    const uint64_t context = (uint64_t)answer->call + 1;
    const uint64_t partner =
        cn_state(self, CN_CONTEXT, answer->arguments[answer->function.argument]);
    const uint64_t group = partner ? cn_state(self, CN_SHARE_GROUP, partner) : context;
    CN_TRY(cn_state_set(self, group, CN_SHARE_GROUP, context));
    return answer->result ? cn_state_set(self, context, CN_CONTEXT, answer->result) : CORNU_OK;
}

static cornu_status leave(cn_tracker *self, const cn_trace_event *event)
{
    for (size_t i = 0; i < self->awaited.count; i++) {
        if (self->awaited.items[i].call != event->call)
            continue;
        cn_answer answer = self->awaited.items[i];
        self->awaited.items[i] = self->awaited.items[--self->awaited.count];
        answer.result = (uint64_t)event->result.integer;
        read_name(event, answer.function.argument, &answer.name);
        switch_to(self, answer.thread);
        if (answer.function.action == CN_GL_CREATE_CONTEXT)
            return create_context(self, &answer);
        CN_TRY(cn_programs_learn(self, &answer));
        return cn_buffers_learn(self, &answer);
    }
    return CORNU_OK;
}

static int by_place(const void *left, const void *right)
{
    const cn_upload *a = left, *b = right;
    return a->call != b->call ? (a->call > b->call) - (a->call < b->call)
                              : (a->offset > b->offset) - (a->offset < b->offset);
}

/* What was copied between buffers several times may be changed only once. */
static void merge_copies(cn_survey *survey, uint32_t *new_indices)
{
    cn_upload *uploads = survey->uploads.items;
    size_t count = 0;
    for (size_t i = 0; i < survey->uploads.count; i++) {
        const bool is_new = count == 0 || by_place(&uploads[count - 1], &uploads[i]) != 0;
        new_indices[uploads[i].serial] = (uint32_t)count - !is_new;
        if (is_new) {
            uploads[count++] = uploads[i];
            continue;
        }
        cn_upload *kept = &uploads[count - 1];
        const uint32_t first_frame = CN_MIN(kept->first_frame, uploads[i].first_frame);
        const uint32_t last_frame = CN_MAX(kept->last_frame, uploads[i].last_frame);
        if (uploads[i].pass > kept->pass)
            *kept = uploads[i];
        kept->first_frame = first_frame;
        kept->last_frame = last_frame;
    }
    survey->uploads.count = count;
}

static void link_draws(cn_survey *survey)
{
    for (uint32_t index = 0; index < survey->draws.count; index++) {
        const cn_draw *draw = &survey->draws.items[index];
        for (uint32_t i = 0; i < draw->bindings; i++) {
            cn_upload *upload = &survey->uploads.items[cn_binding_of(survey, draw, i).upload];
            upload->is_shared |= upload->draw != index;
            if (draw->layer == CN_SCENE && survey->draws.items[upload->draw].layer != CN_SCENE)
                upload->draw = index;
        }
    }
}

void cn_survey_assume_sky_pass(cn_survey *survey)
{
    for (size_t i = 0; i < survey->draws.count; i++)
        survey->draws.items[i].layer = survey->draws.items[i].layer_with_sky_pass;
    link_draws(survey);
}

/* Drops the draws and uploads that no frame shows. */
static cornu_status settle(cn_tracker *self)
{
    cn_survey *survey = self->survey;
    const uint32_t frames = (uint32_t)survey->frame_ends.count;
    uint32_t *new_indices = calloc(survey->uploads.count + 1, sizeof *new_indices);
    if (!new_indices)
        return cn_out_of_memory(self->error);
    survey->draws.count -= self->sketches.count;
    size_t count = 0;
    for (size_t i = 0; i < survey->uploads.count; i++) {
        cn_upload upload = survey->uploads.items[i];
        upload.serial = (uint32_t)i;
        upload.last_frame = CN_MIN(upload.last_frame, frames - 1);
        if (upload.pass != CN_NO_PASS && upload.first_frame < frames)
            survey->uploads.items[count++] = upload;
    }
    survey->uploads.count = count;
    if (count > 0)
        qsort(survey->uploads.items, count, sizeof(cn_upload), by_place);
    merge_copies(survey, new_indices);
    for (size_t i = 0; i < survey->bindings.count; i++)
        survey->bindings.items[i].upload = new_indices[survey->bindings.items[i].upload];
    link_draws(survey);
    free(new_indices);
    return CORNU_OK;
}

static cornu_status follow(cn_tracker *self, cn_trace_reader *reader)
{
    cn_survey *survey = self->survey;
    for (cn_trace_event *event = NULL; !event || event->kind != CN_END_OF_TRACE;) {
        const cornu_status status = cn_trace_next(reader, &event, self->error);
        const size_t frames = survey->frame_ends.count;
        if (status == CORNU_ERROR_DATA && frames > 0)
            return cn_damaged(self->error, "%s; `apitrace trim --frames=0-%zu` saves what is whole",
                              self->error->message, frames - 1);
        CN_TRY(status);
        if (event->kind == CN_ENTER || event->kind == CN_LEAVE)
            CN_TRY(event->kind == CN_ENTER ? enter(self, event) : leave(self, event));
    }
    /* A program without a window draws one picture. */
    if (survey->frame_ends.count == 0 && survey->draws.count > 0)
        CN_TRY(end_frame(self, survey->draws.items[survey->draws.count - 1].last_call));
    survey->free_signature = cn_trace_free_signature(reader);
    return settle(self);
}

cornu_status cn_survey_take(cn_source *source, cn_survey *survey, cn_error *error)
{
    cn_tracker tracker = {.survey = survey, .error = error};
    cn_trace_reader *reader = NULL;
    cornu_status status = cn_trace_open(source, &reader, error);
    if (status == CORNU_OK)
        status = follow(&tracker, reader);
    cn_trace_release(reader);
    cn_tracker_clear(&tracker);
    return status;
}

void cn_survey_clear(cn_survey *survey)
{
    free(survey->frame_ends.items);
    free(survey->parameters.items);
    free(survey->uploads.items);
    free(survey->fixed_matrices.items);
    free(survey->draws.items);
    free(survey->bindings.items);
    free(survey->paintings.items);
    *survey = (cn_survey){0};
}

/* The latest comes first. */
static cornu_status list_last_paintings(const cn_survey *survey, uint32_t frame, cn_map *seen,
                                        cn_numbers *frames, cn_error *error)
{
    for (size_t i = survey->paintings.count; i-- > 0;) {
        const cn_painting painting = survey->paintings.items[i];
        if (painting.frame > frame || cn_map_get(seen, painting.target))
            continue;
        CN_TRY(cn_map_set(seen, painting.target, 1, error));
        if (frames->count == 0 || frames->items[frames->count - 1] != painting.frame)
            CN_TRY(cn_list_add(frames, error, painting.frame));
    }
    return CORNU_OK;
}

cornu_status cn_survey_mark_needed(const cn_survey *survey, uint32_t frame, bool *frames,
                                   cn_error *error)
{
    cn_map seen = {0};
    cn_numbers earlier = {0};
    const cornu_status status = list_last_paintings(survey, frame, &seen, &earlier, error);
    frames[frame] = true;
    for (size_t i = 0; i < earlier.count; i++)
        if (i < MOST_EARLIER_FRAMES || i + MOST_EARLIER_FRAMES >= earlier.count)
            frames[earlier.items[i]] = true;
    cn_map_clear(&seen);
    free(earlier.items);
    return status;
}
