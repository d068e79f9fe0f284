/* Where drawing goes: framebuffers, their images, and the viewport. */
#include "core/arithmetic.h"
#include "stereo/survey/tracker.h"

#include <math.h>

enum { DEPTH_ATTACHMENT = 0x8D00, DEPTH_STENCIL_ATTACHMENT = 0x821A };

static uint64_t draw_framebuffer(const cn_tracker *self)
{
    return cn_state(self, CN_DRAW_FRAMEBUFFER, self->context);
}

static uint64_t attachment(const cn_tracker *self, uint64_t framebuffer, uint64_t point)
{
    return cn_state(self, CN_ATTACHMENT, self->context, framebuffer, point);
}

/* A trace does not say how large the window is. A replay makes it fit all that is drawn there. */
static cn_gl_viewport window_with(const cn_tracker *self, cn_gl_viewport drawn)
{
    const cn_gl_viewport window = {cn_state(self, CN_WINDOW, self->context)};
    return (cn_gl_viewport){.width = (uint16_t)CN_MAX(window.width, drawn.x + drawn.width),
                            .height = (uint16_t)CN_MAX(window.height, drawn.y + drawn.height)};
}

static void describe_target(const cn_tracker *self, cn_draw *draw)
{
    const uint64_t framebuffer = draw_framebuffer(self);
    const cn_gl_viewport view = {cn_state(self, CN_VIEWPORT, self->context)};
    cn_gl_viewport window = window_with(self, framebuffer ? (cn_gl_viewport){0} : view);
    if (window.width == 0)
        window = view;
    const bool has_colour =
        !cn_state(self, CN_MASKS_COLOUR, self->context) &&
        !cn_state(self, CN_HAS_NO_DRAW_BUFFER, self->context, framebuffer) &&
        (!framebuffer || attachment(self, framebuffer, CN_GL_COLOUR_ATTACHMENT));
    const double across = (double)view.width * window.height;
    const double down = (double)view.height * window.width;
    draw->pass = !has_colour ? CN_DEPTH_PASS : framebuffer ? CN_TEXTURE_PASS : CN_SCREEN_PASS;
    if (view.width == window.width && view.height == window.height)
        draw->viewport = CN_WINDOW_VIEWPORT;
    else if (framebuffer && fabs(across - down) <= 0.02 * down)
        draw->viewport = CN_SCALED_VIEWPORT;
    draw->width_px = CN_MAX(draw->viewport == CN_SCALED_VIEWPORT ? window.width : view.width, 1);
    draw->view = view;
    draw->is_in_window = !framebuffer;
}

static cornu_status note_painting(cn_tracker *self, uint64_t target)
{
    const uint32_t frame = (uint32_t)self->survey->frame_ends.count;
    if (cn_state(self, CN_LAST_PAINTED, target) == (uint64_t)frame + 1)
        return CORNU_OK;
    CN_TRY(cn_list_add(&self->survey->paintings, self->error, (cn_painting){target, frame}));
    return cn_state_set(self, (uint64_t)frame + 1, CN_LAST_PAINTED, target);
}

/* Each tile of an atlas is a target of its own. */
static cornu_status paint(cn_tracker *self)
{
    const uint64_t framebuffer = draw_framebuffer(self);
    const cn_gl_viewport view = {cn_state(self, CN_VIEWPORT, self->context)};
    if (!framebuffer)
        return cn_state_set(self, window_with(self, view).bits, CN_WINDOW, self->context);
    return note_painting(self,
                         CN_KEY(attachment(self, framebuffer, CN_GL_COLOUR_ATTACHMENT),
                                attachment(self, framebuffer, DEPTH_ATTACHMENT), view.x, view.y));
}

static cornu_status copy_to_texture(cn_tracker *self)
{
    cn_gl_context *context = NULL;
    CN_TRY(cn_commands_context(self, &context));
    return note_painting(self, CN_KEY(CN_GL_COPY_TO_TEXTURE, context->settings.texture));
}

/* The image that takes the colour, or without one the framebuffer. */
static uint64_t target_image(const cn_tracker *self)
{
    const uint64_t framebuffer = draw_framebuffer(self);
    const uint64_t image = attachment(self, framebuffer, CN_GL_COLOUR_ATTACHMENT);
    return image ? CN_KEY(self->group, image) : CN_KEY(self->context, framebuffer);
}

/* One that the scissors keep to a small part of what was drawn begins nothing new. */
static cornu_status clear(cn_tracker *self, const cn_trace_event *event)
{
    enum { COLOUR_BIT = 0x4000, DEPTH_BIT = 0x100 };
    enum { COLOUR = 0x1800, DEPTH = 0x1801, DEPTH_STENCIL = 0x84F9 };
    const uint64_t what = cn_argument(event, 0), image = target_image(self);
    const bool is_by_name = event->function.argument;
    cn_gl_context *context = NULL;
    CN_TRY(cn_commands_context(self, &context));
    const cn_gl_settings *settings = &context->settings;
    if (settings->has_scissors &&
        2 * settings->scissor_area < (double)cn_state(self, CN_LAST_AREA, image))
        return paint(self);
    if ((is_by_name ? what == COLOUR : what & COLOUR_BIT) &&
        !cn_state(self, CN_MASKS_COLOUR, self->context))
        CN_TRY(cn_state_set(self, event->call, CN_COLOUR_CLEARED, image));
    if ((is_by_name ? what == DEPTH || what == DEPTH_STENCIL : what & DEPTH_BIT) &&
        !settings->masks_depth)
        CN_TRY(cn_state_set(self, event->call, CN_DEPTH_CLEARED, image));
    return paint(self);
}

cornu_status cn_framebuffers_draw(cn_tracker *self, cn_draw *draw, cn_sketch *sketch)
{
    const uint64_t image = target_image(self);
    describe_target(self, draw);
    sketch->canvas = CN_KEY(image, cn_state(self, CN_COLOUR_CLEARED, image));
    sketch->depth_cleared = (uint32_t)cn_state(self, CN_DEPTH_CLEARED, image);
    CN_TRY(cn_state_set(self, (uint64_t)draw->view.width * draw->view.height, CN_LAST_AREA, image));
    return paint(self);
}

static uint64_t framebuffer_meant(const cn_tracker *self, const cn_trace_event *event)
{
    if (event->function.is_direct)
        return cn_argument(event, 0);
    return cn_argument(event, 0) == CN_GL_READ_FRAMEBUFFER
               ? cn_state(self, CN_READ_FRAMEBUFFER, self->context)
               : draw_framebuffer(self);
}

/* All colour attachments count as one, and so do those with depth. */
static cornu_status attach(cn_tracker *self, const cn_trace_event *event)
{
    const uint64_t point = cn_argument(event, 1);
    const bool is_depth = point == DEPTH_ATTACHMENT || point == DEPTH_STENCIL_ATTACHMENT;
    const bool is_colour = point >= CN_GL_COLOUR_ATTACHMENT && point < DEPTH_ATTACHMENT;
    const bool detaches = cn_argument(event, event->function.argument) == 0;
    if (!is_depth && (!is_colour || (detaches && point != CN_GL_COLOUR_ATTACHMENT)))
        return CORNU_OK;
    const uint64_t image = CN_KEY(cn_argument(event, 2), cn_argument(event, 3),
                                  cn_argument(event, 4), cn_argument(event, 5));
    return cn_state_set(self, detaches ? 0 : image, CN_ATTACHMENT, self->context,
                        framebuffer_meant(self, event),
                        is_depth ? DEPTH_ATTACHMENT : CN_GL_COLOUR_ATTACHMENT);
}

static cornu_status choose_draw_buffers(cn_tracker *self, const cn_trace_event *event)
{
    const cn_trace_value buffers = event->arguments[event->function.argument];
    bool has_none = true;
    for (size_t i = 0; i < CN_MAX(buffers.count, 1); i++)
        has_none &= cn_trace_element(event, buffers, i).integer == 0;
    return cn_state_set(self, has_none, CN_HAS_NO_DRAW_BUFFER, self->context,
                        framebuffer_meant(self, event));
}

static cornu_status delete_framebuffers(cn_tracker *self, const cn_trace_event *event)
{
    for (size_t i = 0; i < event->arguments[1].count; i++) {
        const uint64_t gone = (uint64_t)cn_trace_element(event, event->arguments[1], i).integer;
        CN_TRY(cn_state_set(self, 0, CN_ATTACHMENT, self->context, gone, CN_GL_COLOUR_ATTACHMENT));
        CN_TRY(cn_state_set(self, 0, CN_ATTACHMENT, self->context, gone, DEPTH_ATTACHMENT));
        CN_TRY(cn_state_set(self, 0, CN_HAS_NO_DRAW_BUFFER, self->context, gone));
        if (gone == draw_framebuffer(self))
            CN_TRY(cn_state_set(self, 0, CN_DRAW_FRAMEBUFFER, self->context));
    }
    return CORNU_OK;
}

static cornu_status bind_framebuffer(cn_tracker *self, uint64_t target, uint64_t framebuffer)
{
    if (target != CN_GL_DRAW_FRAMEBUFFER)
        CN_TRY(cn_state_set(self, framebuffer, CN_READ_FRAMEBUFFER, self->context));
    return target == CN_GL_READ_FRAMEBUFFER
               ? CORNU_OK
               : cn_state_set(self, framebuffer, CN_DRAW_FRAMEBUFFER, self->context);
}

/* The recorder makes up a viewport of the window's size when a context becomes current. */
static cornu_status set_viewport(cn_tracker *self, const cn_trace_event *event)
{
    const cn_trace_value *given = event->arguments;
    const cn_gl_viewport view = {.x = (int16_t)CN_CLAMP(given[0].integer, -INT16_MAX, INT16_MAX),
                                 .y = (int16_t)CN_CLAMP(given[1].integer, -INT16_MAX, INT16_MAX),
                                 .width = (uint16_t)CN_CLAMP(given[2].integer, 0, INT16_MAX),
                                 .height = (uint16_t)CN_CLAMP(given[3].integer, 0, INT16_MAX)};
    if (event->is_fake)
        CN_TRY(cn_state_set(self, view.bits, CN_WINDOW, self->context));
    return cn_state_set(self, view.bits, CN_VIEWPORT, self->context);
}

cornu_status cn_framebuffers_follow(cn_tracker *self, const cn_trace_event *event)
{
    const int first = event->function.argument;
    switch (event->function.action) {
    case CN_GL_CLEAR:
        return clear(self, event);
    case CN_GL_BLIT:
        return paint(self);
    case CN_GL_COPY_TO_TEXTURE:
        return copy_to_texture(self);
    case CN_GL_COMPUTE:
        return note_painting(self, CN_KEY(cn_state(self, CN_CURRENT_PROGRAM, self->context)));
    case CN_GL_BIND_FRAMEBUFFER:
        return bind_framebuffer(self, cn_argument(event, 0), cn_argument(event, 1));
    case CN_GL_DELETE_FRAMEBUFFERS:
        return delete_framebuffers(self, event);
    case CN_GL_ATTACH_IMAGE:
        return attach(self, event);
    case CN_GL_DRAW_BUFFER:
        return choose_draw_buffers(self, event);
    case CN_GL_COLOUR_MASK:
        if (first == 1 && cn_argument(event, 0) != 0) /* for a later draw buffer */
            return CORNU_OK;
        return cn_state_set(self,
                            !cn_argument(event, first) && !cn_argument(event, first + 1) &&
                                !cn_argument(event, first + 2),
                            CN_MASKS_COLOUR, self->context);
    case CN_GL_VIEWPORT:
        return set_viewport(self, event);
    default:
        return CORNU_OK;
    }
}
