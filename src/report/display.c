#include "report/display.h"

#include "io/encoder.h"
#include "io/video_write.h"
#include "io/writer.h"
#include "operation/context.h"

/* The choice after the colour maps. */
enum { NO_COLOURS = CN_GREY + 1 };

static bool is_map(const cornu_array *images)
{
    return images->shape[CORNU_CHANNELS] == 1 && images->dtype != CORNU_COMPLEX64;
}

/* Unasked, colour goes to maps of a named quantity, and to what video could not hold otherwise. */
static bool file_takes_colour(cn_outlet outlet, const cornu_array *images)
{
    const cn_value chosen = outlet.colormap;
    const cn_encoder *encoder = outlet.writer ? cn_writer_encoder(outlet.writer) : NULL;
    if (!encoder || !is_map(images))
        return false;
    if (chosen.known)
        return chosen.choice != NO_COLOURS && (outlet.is_main || encoder->is_for_viewing);
    return encoder->is_for_viewing &&
           (images->quantity || (encoder != &cn_png_encoder && images->dtype != CORNU_UINT8));
}

static cornu_status start_painter(cn_painter *painter, cn_outlet outlet, const cornu_array *maps,
                                  cn_error *error)
{
    const cn_value chosen = outlet.colormap;
    const cn_colour_map colours = chosen.known && chosen.choice != NO_COLOURS
                                      ? (cn_colour_map)chosen.choice
                                  : maps->quantity ? CN_VIRIDIS
                                                   : CN_GREY;
    const char *text = outlet.is_main ? outlet.range : NULL;
    cn_grey_range range;
    CN_TRY(cn_parse_range(text ? text : "auto", &range, error));
    if (range.kind == CN_RANGE_GIVEN) {
        const cn_scale scale = cn_scale_between(range.black, range.white);
        return cn_painter_start(painter, maps, colours, &scale, error);
    }
    CN_TRY(cn_painter_start(painter, maps, colours, NULL, error));
    if (outlet.is_main)
        cn_context_warn(outlet.context, "note: the first map sets the colours' range to %g:%g",
                        painter->scale.low, painter->scale.high);
    return CORNU_OK;
}

/* A recording goes on without its window. */
static cornu_status show(cn_display *display, cn_outlet outlet, cn_error *error)
{
    const cornu_status status = cn_window_show(&display->window, display->painter.picture, error);
    if (status == CORNU_OK)
        return CORNU_OK;
    if (!outlet.may_close)
        return cn_fail(error, status, "show: %s", error->message);
    cn_context_warn(outlet.context, "show: %s; the run goes on", error->message);
    display->window_has_closed = true;
    return CORNU_OK;
}

static cornu_status write_images(cn_outlet outlet, cornu_array *images, cn_error *error)
{
    return cn_pass_on(cornu_writer_add(outlet.context, outlet.writer, images), outlet.context,
                      error);
}

cornu_status cn_display_add(cn_display *display, cn_outlet outlet, cornu_array *images,
                            cn_error *error)
{
    const bool shows = !outlet.writer;
    const bool writes_colour = file_takes_colour(outlet, images);
    if (shows && !is_map(images))
        return cn_fail(error, CORNU_ERROR_USAGE, "show: it needs real values in one channel");
    if (outlet.writer && (writes_colour || (!outlet.is_main && images->dtype == CORNU_UINT8)))
        cn_writer_drop_range(outlet.writer);
    if (outlet.writer && !writes_colour)
        CN_TRY(write_images(outlet, images, error));
    for (size_t i = 0; i < images->shape[CORNU_FRAMES]; i++) {
        const bool has_window = shows && !display->window_has_closed;
        if (!has_window && !writes_colour)
            break;
        if (!display->painter.picture)
            CN_TRY(start_painter(&display->painter, outlet, images, error));
        cn_paint(&display->painter, images, i);
        if (has_window)
            CN_TRY(show(display, outlet, error));
        if (writes_colour)
            CN_TRY(write_images(outlet, display->painter.picture, error));
    }
    return CORNU_OK;
}

void cn_display_finish(cn_display *display)
{
    cn_error ignored; /* every picture was handed over */
    if (display->window.id != 0)
        cn_process_finish(&display->window, &ignored);
}

void cn_display_clear(cn_display *display)
{
    cn_painter_clear(&display->painter);
    cn_process_stop(&display->window);
}
