/* The matrices are those of the OpenGL 2.1 specification, section 2.11.2. */
#include "stereo/survey/context.h"

#include "core/arithmetic.h"

#include <math.h>

enum { LESS = 0x201, DEPTH_TEST = 0xB71, SCISSOR_TEST = 0xC11, FIRST_TEXTURE_UNIT = 0x84C0 };

static uint64_t vertices_of(const cn_trace_event *event)
{
    enum { FEW = 6, MANY = 1000 };
    const cn_gl_function *function = &event->function;
    if (function->action != CN_GL_DRAW || function->argument == CN_GL_FEW_VERTICES)
        return FEW;
    return function->argument ? (uint32_t)event->arguments[function->argument].integer : MANY;
}

cn_gl_command cn_gl_command_of(const cn_trace_event *event)
{
    const cn_gl_function *function = &event->function;
    const cn_trace_value *given = event->arguments + function->is_direct;
    cn_gl_command command = {function->action,
                             function->argument,
                             function->is_direct ? (uint32_t)event->arguments[0].integer : 0,
                             (uint32_t)given[0].integer,
                             (uint32_t)given[1].integer,
                             vertices_of(event)};
    for (int i = 0; i < 6; i++)
        command.given.numbers[i] = given[i].real;
    const bool is_double = given->type == CN_TRACE_DOUBLES;
    if ((is_double || given->type == CN_TRACE_FLOATS) && given->count >= 16)
        command.given = cn_matrix_load(
            event->bytes + given->offset,
            (cn_matrix_storage){1 + (is_double ? sizeof(double) : sizeof(float)), is_double});
    return command;
}

void cn_gl_context_start(cn_gl_context *self)
{
    *self = (cn_gl_context){.settings = {.depth_function = LESS,
                                         .matrix_mode = CN_GL_MODELVIEW,
                                         .depth_range = {0, 1},
                                         .scissor_area = INFINITY}};
    self->modelview.matrices[0] = self->projection.matrices[0] = CN_IDENTITY;
}

cn_matrix_stack *cn_gl_context_stack(cn_gl_context *self, uint32_t mode)
{
    return mode == CN_GL_MODELVIEW    ? &self->modelview
           : mode == CN_GL_PROJECTION ? &self->projection
                                      : NULL;
}

static cn_matrix rotation(const double *given)
{
    const double length = sqrt(given[1] * given[1] + given[2] * given[2] + given[3] * given[3]);
    if (!(length > 0))
        return CN_IDENTITY;
    const double x = given[1] / length, y = given[2] / length, z = given[3] / length;
    const double c = cos(given[0] * CN_PI / 180), s = sin(given[0] * CN_PI / 180), t = 1 - c;
    return (cn_matrix){{t * x * x + c, t * x * y + s * z, t * x * z - s * y, 0, //
                        t * x * y - s * z, t * y * y + c, t * y * z + s * x, 0, //
                        t * x * z + s * y, t * y * z - s * x, t * z * z + c, 0, 0, 0, 0, 1}};
}

/* From left, right, bottom, top, near and far. OpenGL ignores a volume that makes no sense. */
static cn_matrix projection(const double *given, bool has_perspective)
{
    const double width = given[1] - given[0], height = given[3] - given[2];
    const double near = given[4], far = given[5], depth = far - near;
    if (width == 0 || height == 0 || depth == 0 || (has_perspective && (near <= 0 || far <= 0)))
        return CN_IDENTITY;
    const double x = (given[1] + given[0]) / width, y = (given[3] + given[2]) / height;
    const double z = (far + near) / depth;
    if (has_perspective)
        return (cn_matrix){{[0] = 2 * near / width,
                            [5] = 2 * near / height,
                            [8] = x,
                            y,
                            -z,
                            -1,
                            [14] = -2 * far * near / depth}};
    return (cn_matrix){
        {[0] = 2 / width, [5] = 2 / height, [10] = -2 / depth, [12] = -x, -y, -z, 1}};
}

static cn_matrix matrix_of(const cn_gl_command *command)
{
    const double *given = command->given.numbers;
    cn_matrix m = CN_IDENTITY;
    switch (command->action) {
    case CN_GL_FRUSTUM:
    case CN_GL_ORTHO:
        return projection(given, command->action == CN_GL_FRUSTUM);
    case CN_GL_ROTATE:
        return rotation(given);
    case CN_GL_TRANSLATE:
    case CN_GL_SCALE:
        for (int i = 0; i < 3; i++)
            m.numbers[command->action == CN_GL_SCALE ? 5 * i : 12 + i] = given[i];
        return m;
    case CN_GL_LOAD_MATRIX:
    case CN_GL_MULTIPLY_MATRIX:
        for (int i = 0; i < 16; i++)
            m.numbers[i] = given[command->argument ? i % 4 * 4 + i / 4 : i];
        return m;
    default:
        return m;
    }
}

static void change_stack(cn_matrix_stack *stack, const cn_gl_command *command)
{
    cn_matrix *top = &stack->matrices[stack->top];
    const cn_matrix given = matrix_of(command);
    stack->upload = 0;
    if (command->action == CN_GL_POP_MATRIX)
        stack->top -= stack->top > 0;
    else if (command->action == CN_GL_LOAD_IDENTITY || command->action == CN_GL_LOAD_MATRIX)
        *top = given;
    else if (command->action != CN_GL_PUSH_MATRIX)
        *top = cn_matrix_product(top, &given);
    else if (stack->top + 1 < CN_MATRIX_STACK)
        stack->matrices[++stack->top] = *top;
}

static void restore(cn_gl_settings *now, const cn_gl_settings *saved, uint64_t *viewport)
{
    enum { DEPTH = 0x100, VIEWPORT = 0x800, TRANSFORM = 0x1000, ENABLE = 0x2000 };
    enum { TEXTURE = 0x40000, SCISSOR = 0x80000 };
    if (saved->mask & (DEPTH | ENABLE))
        now->has_depth_test = saved->has_depth_test;
    if (saved->mask & DEPTH) {
        now->masks_depth = saved->masks_depth;
        now->depth_function = saved->depth_function;
    }
    if (saved->mask & VIEWPORT) {
        memcpy(now->depth_range, saved->depth_range, sizeof now->depth_range);
        *viewport = saved->viewport;
    }
    if (saved->mask & TRANSFORM)
        now->matrix_mode = saved->matrix_mode;
    if (saved->mask & TEXTURE) {
        now->texture_unit = saved->texture_unit;
        now->texture = saved->texture;
    }
    if (saved->mask & (SCISSOR | ENABLE))
        now->has_scissors = saved->has_scissors;
    if (saved->mask & SCISSOR)
        now->scissor_area = saved->scissor_area;
}

void cn_gl_context_obey(cn_gl_context *self, const cn_gl_command *command, uint64_t *viewport)
{
    cn_gl_settings *now = &self->settings;
    const double *given = command->given.numbers;
    cn_matrix_stack *stack =
        cn_gl_context_stack(self, command->mode ? command->mode : now->matrix_mode);
    switch (command->action) {
    case CN_GL_ENABLE:
        if (command->first == DEPTH_TEST)
            now->has_depth_test = command->argument;
        if (command->first == SCISSOR_TEST)
            now->has_scissors = command->argument;
        break;
    case CN_GL_DEPTH_MASK:
        now->masks_depth = !command->first;
        break;
    case CN_GL_DEPTH_FUNCTION:
        now->depth_function = (uint16_t)command->first;
        break;
    case CN_GL_DEPTH_RANGE:
        memcpy(now->depth_range, given, sizeof now->depth_range);
        break;
    case CN_GL_SCISSOR:
        now->scissor_area = given[2] * given[3];
        break;
    case CN_GL_ACTIVE_TEXTURE:
        now->texture_unit = command->first - FIRST_TEXTURE_UNIT;
        break;
    case CN_GL_BIND_TEXTURE:
        now->texture = now->texture_unit ? now->texture : command->second;
        break;
    case CN_GL_MATRIX_MODE:
        now->matrix_mode = (uint16_t)command->first;
        break;
    case CN_GL_PUSH_STATE:
        now->mask = command->first;
        now->viewport = *viewport;
        if (self->saved_count < CN_STATE_STACK)
            self->saved[self->saved_count++] = *now;
        break;
    case CN_GL_POP_STATE:
        if (self->saved_count > 0)
            restore(now, &self->saved[--self->saved_count], viewport);
        break;
    default:
        if (stack && command->action >= CN_GL_PUSH_MATRIX)
            change_stack(stack, command);
    }
}
