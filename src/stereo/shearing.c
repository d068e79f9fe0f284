/* An upload is changed in its call. A draw that needs it otherwise, or needs a fixed-function
 * matrix or its viewport changed, gets calls before it that do so, and calls after it that undo it.
 */
#include "stereo/shearing.h"

#include <math.h>

/* A draw that has been entered. */
typedef struct open_draw {
    const cn_draw *draw;
    uint64_t thread;
} open_draw;

typedef struct shearer {
    const cn_survey *survey;
    const cn_trace *source;
    cn_shearing shearing;
    size_t next_upload, next_draw; /* the first that are still to come */
    CN_LIST(cn_matrix) originals;  /* of uploads that several draws share */
    cn_map original_of_upload;
    CN_LIST(open_draw) open;
    const cn_draw *heir; /* which takes over the sheared fixed-function matrix of the draw before */
    cn_error unused;
} shearer;

/* No separation for one that stays as it is. */
static cn_shear shear_for(const cn_shearing *shearing, size_t upload, const cn_draw *draw)
{
    cn_shear shear;
    const bool changes =
        shearing->choose(shearing->argument, upload, draw, &shear) && shear.separation != 0;
    return changes ? shear : (cn_shear){0};
}

static cn_shear shear_in_call(const shearer *self, size_t upload)
{
    const cn_survey *survey = self->survey;
    return shear_for(&self->shearing, upload,
                     &survey->draws.items[survey->uploads.items[upload].draw]);
}

static bool are_equal(cn_shear a, cn_shear b)
{
    return a.separation == b.separation && a.convergence == b.convergence &&
           a.is_transposed == b.is_transposed;
}

static const cn_parameter *parameter_of(const shearer *self, size_t upload)
{
    return &self->survey->parameters.items[self->survey->uploads.items[upload].parameter];
}

bool cn_is_flat(const cn_survey *survey, const cn_shearing *shearing, const cn_draw *draw)
{
    for (uint32_t i = 0; i < draw->bindings; i++)
        if (shearing->choose(shearing->argument, cn_binding_of(survey, draw, i).upload, draw,
                             &(cn_shear){0}))
            return false;
    return true;
}

static void send_again(const shearer *self, const cn_draw *draw, cn_gl_binding binding,
                       cn_shear shear, cn_script *script)
{
    const uint64_t found = cn_map_get(&self->original_of_upload, CN_KEY(binding.upload));
    if (!found)
        return;
    const cn_upload *upload = &self->survey->uploads.items[binding.upload];
    const bool is_double = upload->storage.is_double, by_rows = upload->storage.is_row_major;
    cn_matrix matrix = self->originals.items[found - 1];
    cn_matrix_shear((uint8_t *)&matrix, CN_MATRIX_STORAGE(by_rows), shear);
    if (parameter_of(self, binding.upload)->is_in_buffer) {
        cn_script_call(script, CN_CALL_BIND_BUFFER, NULL, CN_GL_COPY_WRITE_BUFFER, binding.owner);
        cn_script_call(script, is_double ? CN_CALL_BUFFER_DOUBLES : CN_CALL_BUFFER_FLOATS,
                       matrix.numbers, CN_GL_COPY_WRITE_BUFFER, binding.place,
                       16 * upload->storage.stride);
        cn_script_call(script, CN_CALL_BIND_BUFFER, NULL, CN_GL_COPY_WRITE_BUFFER,
                       draw->copy_buffer);
        return;
    }
    const cn_added_function function = upload->is_vectors ? CN_CALL_UNIFORM_VECTORS
                                       : is_double        ? CN_CALL_UNIFORM_DOUBLES
                                                          : CN_CALL_UNIFORM_FLOATS;
    const int64_t integers[] = {binding.owner, binding.place, upload->is_vectors ? 4 : 1, by_rows};
    const bool names_program = binding.owner != 0;
    cn_script_add(script, function + names_program, integers + !names_program, matrix.numbers);
}

static void push_fixed(const shearer *self, const cn_draw *draw, cn_gl_binding binding,
                       cn_shear shear, cn_script *script)
{
    const cn_upload *upload = &self->survey->uploads.items[binding.upload];
    cn_matrix matrix = self->survey->fixed_matrices.items[upload->offset];
    cn_matrix_shear((uint8_t *)&matrix, upload->storage, shear);
    cn_script_call(script, CN_CALL_MATRIX_MODE, NULL, binding.place);
    cn_script_call(script, CN_CALL_PUSH_MATRIX, NULL, 0);
    cn_script_call(script, CN_CALL_LOAD_MATRIX, matrix.numbers, 0);
    cn_script_call(script, CN_CALL_MATRIX_MODE, NULL, draw->matrix_mode);
}

/* A fixed-function matrix is the last binding of its draw. */
static void pop_fixed(shearer *self, const cn_draw *draw, cn_gl_binding binding, cn_shear shear,
                      cn_script *script)
{
    const cn_survey *survey = self->survey;
    const cn_draw *next = draw + 1;
    if (next < survey->draws.items + survey->draws.count && next->frame == draw->frame &&
        next->bindings > 0 &&
        cn_binding_of(survey, next, next->bindings - 1).upload == binding.upload &&
        are_equal(shear, shear_for(&self->shearing, binding.upload, next)) &&
        cn_trace_holds(self->source, next->call)) {
        self->heir = next;
        return;
    }
    cn_script_call(script, CN_CALL_MATRIX_MODE, NULL, binding.place);
    cn_script_call(script, CN_CALL_POP_MATRIX, NULL, 0);
    cn_script_call(script, CN_CALL_MATRIX_MODE, NULL, draw->last_matrix_mode);
}

/* A viewport moves by whole pixels, so the eyes share the rounded disparity between them. */
static void move_viewport(const shearer *self, const cn_draw *draw, double separation,
                          cn_script *script)
{
    enum { SPARE_FRAMEBUFFER = INT32_MAX };
    const cn_gl_viewport view = draw->view;
    const int64_t disparity = llround(fabs(separation) * view.width), half = (disparity + 1) / 2;
    const int64_t move = separation > 0 ? half : half - disparity;
    const int64_t margin = self->shearing.widens_backdrops && draw->layer == CN_BACKDROP ? half : 0;
    /* A replay makes its window fit any viewport that is set while the window is bound. */
    if (draw->is_in_window) {
        cn_script_call(script, CN_CALL_GEN_FRAMEBUFFER, NULL, 1, SPARE_FRAMEBUFFER);
        cn_script_call(script, CN_CALL_BIND_FRAMEBUFFER, NULL, CN_GL_DRAW_FRAMEBUFFER,
                       SPARE_FRAMEBUFFER);
    }
    cn_script_call(script, CN_CALL_VIEWPORT, NULL, view.x + move - margin, view.y,
                   view.width + 2 * margin, view.height);
    if (draw->is_in_window)
        cn_script_call(script, CN_CALL_DELETE_FRAMEBUFFER, NULL, 1, SPARE_FRAMEBUFFER);
}

static void surround(shearer *self, const cn_draw *draw, bool is_before, cn_script *script)
{
    const cn_shearing *shearing = &self->shearing;
    for (uint32_t i = 0; i < draw->bindings; i++) {
        const cn_gl_binding binding = cn_binding_of(self->survey, draw, i);
        const cn_shear shear = shear_for(shearing, binding.upload, draw);
        if (!parameter_of(self, binding.upload)->is_fixed) {
            const cn_shear usual = shear_in_call(self, binding.upload);
            if (!are_equal(shear, usual))
                send_again(self, draw, binding, is_before ? shear : usual, script);
        } else if (shear.separation != 0 && !is_before) {
            pop_fixed(self, draw, binding, shear, script);
        } else if (shear.separation != 0 && self->heir != draw) {
            push_fixed(self, draw, binding, shear, script);
        }
    }
    const double separation = shearing->move_flat(shearing->argument, draw);
    const cn_gl_viewport view = draw->view;
    if (separation == 0 || view.width == 0 || !cn_is_flat(self->survey, shearing, draw))
        return;
    if (is_before)
        move_viewport(self, draw, separation, script);
    else
        cn_script_call(script, CN_CALL_VIEWPORT, NULL, view.x, view.y, view.width, view.height);
}

static cornu_status keep_original(shearer *self, size_t upload, cn_matrix matrix)
{
    CN_TRY(cn_list_add(&self->originals, &self->unused, matrix));
    return cn_map_set(&self->original_of_upload, CN_KEY(upload), self->originals.count,
                      &self->unused);
}

static void shear_uploads(shearer *self, uint32_t origin, cn_trace_event *event, cn_script *script)
{
    const cn_survey *survey = self->survey;
    for (; self->next_upload < survey->uploads.count; self->next_upload++) {
        const size_t index = self->next_upload;
        const cn_upload *upload = &survey->uploads.items[index];
        const size_t size = 15 * upload->storage.stride +
                            (upload->storage.is_double ? sizeof(double) : sizeof(float));
        if (upload->call > origin)
            break;
        /* It fits unless the file was replaced after the survey. */
        if (upload->call < origin || parameter_of(self, index)->is_fixed ||
            upload->offset + size > event->size)
            continue;
        uint8_t *bytes = event->bytes + upload->offset;
        if (upload->is_shared)
            script->has_failed |=
                keep_original(self, index, cn_matrix_load(bytes, upload->storage)) != CORNU_OK;
        const cn_shear shear = shear_in_call(self, index);
        if (shear.separation != 0)
            cn_matrix_shear(bytes, upload->storage, shear);
    }
}

static void enter(shearer *self, uint32_t origin, cn_trace_event *event, cn_script *script)
{
    const cn_survey *survey = self->survey;
    shear_uploads(self, origin, event, script);
    while (self->next_draw < survey->draws.count &&
           survey->draws.items[self->next_draw].call < origin)
        self->next_draw++;
    if (self->next_draw == survey->draws.count ||
        survey->draws.items[self->next_draw].call != origin)
        return;
    const open_draw open = {&survey->draws.items[self->next_draw], event->thread};
    script->has_failed |= cn_list_add(&self->open, &self->unused, open) != CORNU_OK;
    script->thread = open.thread;
    surround(self, open.draw, true, script);
}

static void alter(void *argument, uint32_t origin, cn_trace_event *event, cn_script *script)
{
    shearer *self = argument;
    if (event->kind == CN_ENTER)
        enter(self, origin, event, script);
    for (size_t i = 0; event->kind == CN_LEAVE && i < self->open.count; i++) {
        const open_draw open = self->open.items[i];
        if (open.draw->last_call != origin)
            continue;
        self->open.items[i] = self->open.items[--self->open.count];
        script->thread = open.thread;
        surround(self, open.draw, false, script);
        break;
    }
}

cornu_status cn_copy_sheared(const cn_survey *survey, const cn_trace *source, uint32_t last_frame,
                             cn_shearing shearing, cn_trace *copy, cn_error *error)
{
    shearer self = {survey, source, shearing};
    const cn_trace_edit edit = {survey->frame_ends.items[last_frame], NULL, alter, &self,
                                survey->free_signature};
    const cornu_status status = cn_trace_copy(source, &edit, copy, error);
    free(self.originals.items);
    free(self.open.items);
    cn_map_clear(&self.original_of_upload);
    return status;
}
