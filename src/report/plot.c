#include "report/plot.h"

#include "core/points.h"
#include "os/file.h"
#include "report/plot_axes.h"

#include <math.h>

enum { MOST_DOTS = 60 };

static void draw_curve(const cn_surface *surface, const cn_plot_axes *frame, const cn_plot *plot,
                       size_t curve)
{
    const cn_colour colour = cn_curve_colour(curve);
    const bool has_dots = plot->rows / plot->curves <= MOST_DOTS;
    double last_x = NAN, last_y = NAN;
    for (size_t row = curve; row < plot->rows; row += plot->curves) {
        const double x = cn_plot_across(frame, cn_column_number(plot->x, row));
        const double y = cn_plot_down(frame, cn_column_number(plot->y, row));
        const bool is_joined = isfinite(x + y + last_x + last_y);
        if (is_joined)
            surface->line(surface, last_x, last_y, x, y, 2, colour);
        if (isfinite(x + y) && (has_dots || !is_joined))
            surface->line(surface, x, y, x, y, has_dots ? 7 : 2, colour);
        last_x = x;
        last_y = y;
    }
    cn_draw_curve_name(surface, frame, curve, plot->names->name,
                       cn_column_number(plot->names, curve));
}

static void draw_mark(const cn_surface *surface, const cn_plot_axes *frame, const cn_plot *plot)
{
    static const cn_colour ink = {30, 30, 30};
    const double left = cn_plot_across(frame, fmax(plot->mark_start, frame->x.low));
    const double right = cn_plot_across(frame, fmin(plot->mark_end, frame->x.high));
    const double y = cn_plot_down(frame, frame->y.high) + 30;
    surface->line(surface, left, y, right, y, 4, ink);
    surface->text(surface, left + 8, y - 16, CN_TEXT_START, plot->mark, ink);
}

static void draw(const cn_surface *surface, int width, int height, const cn_plot *plot)
{
    const cn_plot_axes frame =
        cn_plot_axes_of(cn_column_scale(plot->x, plot->rows), cn_column_scale(plot->y, plot->rows),
                        width, height, true);
    cn_draw_axes(surface, &frame, plot->x_title, plot->y_title);
    for (size_t curve = 0; curve < plot->curves; curve++)
        draw_curve(surface, &frame, plot, curve);
    if (plot->mark)
        draw_mark(surface, &frame, plot);
}

void cn_draw_plot(cn_canvas canvas, const cn_plot *plot)
{
    const cn_surface surface = cn_pixel_surface(canvas);
    draw(&surface, canvas.width, canvas.height, plot);
}

char *cn_plot_svg(const cn_plot *plot)
{
    cn_memory_stream text;
    if (!cn_memory_stream_open(&text))
        return NULL;
    const cn_surface surface = cn_svg_surface(text.file, CN_PLOT_WIDTH, CN_PLOT_HEIGHT);
    draw(&surface, CN_PLOT_WIDTH, CN_PLOT_HEIGHT, plot);
    cn_svg_surface_finish(&surface);
    return cn_memory_stream_close(&text) ? text.bytes : NULL;
}
