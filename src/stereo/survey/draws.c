/* Takes down a draw: where it goes, the matrices that it reads, and what tells its layer. */
#include "core/text.h"
#include "stereo/survey/tracker.h"

/* A matrix that serves another kind of pass is another upload. */
static cornu_status use_fixed(cn_tracker *self, cn_gl_context *context, const cn_drawing *drawing,
                              cn_use use)
{
    cn_survey *survey = self->survey;
    const uint16_t mode = drawing->projecting_mode;
    cn_matrix_stack *stack = cn_gl_context_stack(context, mode);
    const cn_upload *last = stack->upload ? &survey->uploads.items[stack->upload - 1] : NULL;
    if (!last || last->pass != use.pass || last->viewport != use.viewport) {
        const cn_matrix *top = &stack->matrices[stack->top];
        cn_parameter parameter = {.is_fixed = true, .columns = 4, .rows = 4};
        cn_format(parameter.name, sizeof parameter.name, "gl_%sMatrix",
                  mode == CN_GL_PROJECTION ? "Projection" : "ModelView");
        cn_upload upload = {drawing->call, (uint32_t)survey->fixed_matrices.count,
                            .storage = CN_MATRIX_STORAGE(false)};
        upload.shape = cn_matrix_shape_of((const uint8_t *)top, upload.storage);
        upload.shape.is_transposed = false;
        upload.shape.is_certain = true;
        CN_TRY(cn_tracker_parameter(self, &parameter, &upload.parameter));
        CN_TRY(cn_list_add(&survey->fixed_matrices, self->error, *top));
        CN_TRY(cn_list_add(&survey->uploads, self->error, upload));
        stack->upload = (uint32_t)survey->uploads.count;
    }
    cn_tracker_use(self, stack->upload - 1, use);
    return cn_list_add(&self->bindings, self->error, (cn_gl_binding){stack->upload - 1, 0, mode});
}

/* Most draws can share the list of the one before. */
static cornu_status store_bindings(cn_tracker *self, cn_draw *draw)
{
    cn_survey *survey = self->survey;
    const size_t count = self->bindings.count;
    const bool repeats = count > 0 && survey->bindings.count >= count &&
                         memcmp(survey->bindings.items + survey->bindings.count - count,
                                self->bindings.items, count * sizeof(cn_gl_binding)) == 0;
    for (size_t i = 0; !repeats && i < count; i++)
        CN_TRY(cn_list_add(&survey->bindings, self->error, self->bindings.items[i]));
    draw->first_binding = (uint32_t)(survey->bindings.count - count);
    draw->bindings = (uint32_t)count;
    return CORNU_OK;
}

cornu_status cn_draws_add(cn_tracker *self, cn_gl_context *context, const cn_drawing *drawing)
{
    cn_survey *survey = self->survey;
    cn_draw draw = {.call = drawing->call,
                    .last_call = drawing->call,
                    .frame = (uint32_t)survey->frame_ends.count,
                    .number = (uint32_t)self->sketches.count,
                    .texture = drawing->texture,
                    .copy_buffer = (uint32_t)cn_state(self, CN_BOUND_BUFFER, self->context,
                                                      CN_GL_COPY_WRITE_BUFFER),
                    .matrix_mode = drawing->matrix_mode,
                    .last_matrix_mode = context->settings.matrix_mode,
                    .tests_depth = drawing->tests_depth};
    cn_sketch sketch = {.vertices = drawing->vertices,
                        .writes_depth = drawing->writes_depth,
                        .is_near = drawing->is_near,
                        .has_scissors = context->settings.has_scissors};
    cn_shader_traits traits = 0;
    CN_TRY(cn_framebuffers_draw(self, &draw, &sketch));
    const cn_use use = {draw.pass, draw.viewport, UINT32_MAX};
    self->bindings.count = 0;
    CN_TRY(cn_programs_draw(self, use, &draw, &traits));
    const bool is_fixed = !(traits & CN_PLACES_VERTICES) || traits & CN_READS_FIXED_PROJECTION;
    if (is_fixed && drawing->projecting_mode)
        CN_TRY(use_fixed(self, context, drawing, use));

    sketch.is_centred = !is_fixed || drawing->is_centred;
    for (size_t i = 0; i < self->bindings.count; i++) {
        const cn_matrix_shape shape = survey->uploads.items[self->bindings.items[i].upload].shape;
        sketch.has_perspective |= shape.is_perspective;
        sketch.is_centred &= is_fixed || shape.is_centred;
    }
    sketch.is_at_far_plane = drawing->is_at_far_plane || traits & CN_SETS_Z_TO_W ||
                             (traits & CN_SETS_Z_TO_ONE && drawing->needs_to_be_nearer);
    CN_TRY(store_bindings(self, &draw));
    CN_TRY(cn_list_add(&self->sketches, self->error, sketch));
    return cn_list_add(&survey->draws, self->error, draw);
}
