/* Calls that take effect at once, or when the display list that holds them is called. */
#include "stereo/survey/tracker.h"

#include <math.h>

/* OpenGL's least depth of lists, and a limit on what circular ones can cost. */
enum { DEEPEST_LIST = 64, MOST_COMMANDS = 1 << 18 };

typedef struct runner {
    cn_tracker *tracker;
    cn_gl_context *context;
    cn_drawing drawing;
    size_t commands;
} runner;

cornu_status cn_commands_context(cn_tracker *self, cn_gl_context **context)
{
    if (!cn_state(self, CN_CONTEXT_STATE, self->context)) {
        if (!cn_list_reserve(&self->contexts, self->contexts.count + 1))
            return cn_out_of_memory(self->error);
        cn_gl_context_start(&self->contexts.items[self->contexts.count++]);
        CN_TRY(cn_state_set(self, self->contexts.count, CN_CONTEXT_STATE, self->context));
    }
    *context = &self->contexts.items[cn_state(self, CN_CONTEXT_STATE, self->context) - 1];
    return CORNU_OK;
}

static bool draws(cn_gl_action action)
{
    return action == CN_GL_DRAW || action == CN_GL_COMPOUND_DRAW || action == CN_GL_BEGIN;
}

static const cn_matrix *top_of(const cn_matrix_stack *stack)
{
    return &stack->matrices[stack->top];
}

static cn_matrix_shape shape_of(const cn_matrix *matrix)
{
    return cn_matrix_shape_of((const uint8_t *)matrix, CN_MATRIX_STORAGE(false));
}

static void note_draw(runner *self)
{
    enum { LESS = 0x201, AT_MOST = 0x203, ALWAYS = 0x207 };
    const cn_gl_settings *now = &self->context->settings;
    const cn_matrix both =
        cn_matrix_product(top_of(&self->context->projection), top_of(&self->context->modelview));
    cn_drawing *drawing = &self->drawing;
    const bool is_first = !drawing->has_drawn;
    const bool tests = now->has_depth_test && now->depth_function != ALWAYS;
    const double *range = now->depth_range;
    drawing->has_drawn = true;
    drawing->texture = now->texture;
    drawing->tests_depth |= tests;
    drawing->needs_to_be_nearer |=
        tests && now->depth_function >= LESS && now->depth_function <= AT_MOST;
    drawing->writes_depth |= now->has_depth_test && !now->masks_depth;
    drawing->is_at_far_plane =
        (is_first || drawing->is_at_far_plane) && fmin(range[0], range[1]) >= 0.99;
    drawing->is_near = (is_first || drawing->is_near) && fmax(range[0], range[1]) < 0.5;
    drawing->is_centred = (is_first || drawing->is_centred) && shape_of(&both).is_centred;
}

static cornu_status run(runner *self, const cn_gl_command *command, int depth)
{
    cn_tracker *tracker = self->tracker;
    if (draws(command->action)) {
        note_draw(self);
        self->drawing.vertices += command->vertices;
    } else if (command->action == CN_GL_CALL_LIST) {
        const uint64_t found = cn_state(tracker, CN_DISPLAY_LIST, tracker->group, command->first);
        const cn_display_list list = found ? tracker->lists.items[found - 1] : (cn_display_list){0};
        for (size_t i = 0;
             i < list.count && depth < DEEPEST_LIST && self->commands++ < MOST_COMMANDS; i++)
            CN_TRY(run(self, &list.items[i], depth + 1));
    } else {
        uint64_t viewport = cn_state(tracker, CN_VIEWPORT, tracker->context);
        cn_gl_context_obey(self->context, command, &viewport);
        if (command->action == CN_GL_POP_STATE)
            CN_TRY(cn_state_set(tracker, viewport, CN_VIEWPORT, tracker->context));
    }
    return CORNU_OK;
}

/* Some programs leave the projection matrix alone, and put their perspective into the other. */
static uint16_t projecting_mode(const cn_gl_context *context)
{
    return shape_of(top_of(&context->projection)).is_perspective ||
                   isnan(shape_of(top_of(&context->modelview)).depth_gain)
               ? CN_GL_PROJECTION
               : CN_GL_MODELVIEW;
}

static cornu_status run_and_draw(runner *self, const cn_gl_command *command)
{
    cn_drawing *drawing = &self->drawing;
    drawing->matrix_mode = self->context->settings.matrix_mode;
    drawing->projecting_mode = projecting_mode(self->context);
    const cn_matrix_stack *stack = cn_gl_context_stack(self->context, drawing->projecting_mode);
    const cn_matrix before = *top_of(stack);
    const int top = stack->top;
    CN_TRY(run(self, command, 0));
    for (int i = 0; i < 16; i++)
        if (stack->top != top || before.numbers[i] != top_of(stack)->numbers[i])
            drawing->projecting_mode = 0;
    if (!drawing->has_drawn)
        return CORNU_OK;
    CN_TRY(cn_draws_add(self->tracker, self->context, drawing));
    if (command->action == CN_GL_BEGIN)
        self->context->open_draw = (uint32_t)self->tracker->survey->draws.count;
    return CORNU_OK;
}

static cornu_status begin_list(cn_tracker *self, cn_gl_context *context,
                               const cn_gl_command *command)
{
    enum { COMPILE_AND_EXECUTE = 0x1301 };
    if (!cn_state(self, CN_DISPLAY_LIST, self->group, command->first)) {
        CN_TRY(cn_list_add(&self->lists, self->error, (cn_display_list){0}));
        CN_TRY(cn_state_set(self, self->lists.count, CN_DISPLAY_LIST, self->group, command->first));
    }
    context->list = (uint32_t)cn_state(self, CN_DISPLAY_LIST, self->group, command->first);
    context->runs_list = command->second == COMPILE_AND_EXECUTE;
    self->lists.items[context->list - 1].count = 0;
    /* Nothing may be left to undo inside the list. */
    context->modelview.upload = context->projection.upload = 0;
    return CORNU_OK;
}

/* What a list draws while it is defined is no draw here: calls added to it would stay in it. */
static cornu_status add_to_list(runner *self, const cn_gl_command *command)
{
    cn_display_list *list = &self->tracker->lists.items[self->context->list - 1];
    if (self->context->runs_list)
        CN_TRY(run(self, command, 0));
    const bool repeats =
        draws(command->action) && list->count > 0 && draws(list->items[list->count - 1].action);
    if (repeats)
        list->items[list->count - 1].vertices += command->vertices;
    return repeats ? CORNU_OK : cn_list_add(list, self->tracker->error, *command);
}

cornu_status cn_commands_follow(cn_tracker *tracker, const cn_trace_event *event)
{
    const cn_gl_action action = event->function.action;
    const bool may_draw = draws(action) || action == CN_GL_CALL_LIST;
    if (!may_draw && action < CN_GL_ENABLE && action != CN_GL_END && action != CN_GL_NEW_LIST &&
        action != CN_GL_END_LIST)
        return CORNU_OK;
    runner self = {tracker, .drawing.call = event->call};
    CN_TRY(cn_commands_context(tracker, &self.context));
    cn_gl_context *context = self.context;
    const cn_gl_command command = cn_gl_command_of(event);
    switch (action) {
    case CN_GL_NEW_LIST:
        return begin_list(tracker, context, &command);
    case CN_GL_END_LIST:
        context->list = 0;
        return CORNU_OK;
    case CN_GL_END:
        if (context->open_draw)
            tracker->survey->draws.items[context->open_draw - 1].last_call = event->call;
        context->open_draw = 0;
        return CORNU_OK;
    default:
        return context->list ? add_to_list(&self, &command)
               : may_draw    ? run_and_draw(&self, &command)
                             : run(&self, &command, 0);
    }
}
