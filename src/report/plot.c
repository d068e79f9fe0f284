#include "report/plot.h"

#include "os/file.h"
#include "report/scale.h"
#include "report/surface.h"

#include <math.h>

enum { LEFT = 120, RIGHT = 210, TOP = 50, BOTTOM = 70, LEGEND_LINE = 24, MOST_DOTS = 60 };

static const cn_colour ink = {30, 30, 30}, grid = {225, 225, 225};

/* After Okabe and Ito, whose colours the colour-blind can tell apart. */
static const cn_colour pens[] = {{0, 114, 178}, {213, 94, 0},   {0, 158, 115}, {204, 121, 167},
                                 {230, 159, 0}, {86, 180, 233}, {0, 0, 0},     {140, 140, 140}};

typedef struct axes {
    cn_scale x, y;
    int width, height;
} axes;

static double value_at(const cn_column *column, size_t row)
{
    return column->type == CORNU_COLUMN_INTEGER ? (double)column->integers[row]
                                                : column->reals[row];
}

static cn_scale scale_of(const cn_column *column, size_t rows)
{
    double least = INFINITY, greatest = -INFINITY;
    for (size_t row = 0; row < rows; row++) {
        least = fmin(least, value_at(column, row));
        greatest = fmax(greatest, value_at(column, row));
    }
    return cn_scale_around(least, greatest);
}

static double column_of(const axes *frame, double x)
{
    return LEFT + frame->width * cn_scale_share(frame->x, x);
}

static double row_of(const axes *frame, double y)
{
    return TOP + frame->height * (1 - cn_scale_share(frame->y, y));
}

static void draw_axes(const cn_surface *surface, const axes *frame, const cn_plot *plot)
{
    const int right = LEFT + frame->width, bottom = TOP + frame->height;
    for (int i = 0; !isnan(cn_scale_tick(frame->x, i)); i++) {
        const double tick = cn_scale_tick(frame->x, i), x = rint(column_of(frame, tick));
        surface->line(surface, x, TOP, x, bottom, 1, grid);
        surface->line(surface, x, bottom, x, bottom + 5, 1, ink);
        surface->text(surface, x, bottom + 18, CN_TEXT_MIDDLE, cn_tick_label(tick).text, ink);
    }
    for (int i = 0; !isnan(cn_scale_tick(frame->y, i)); i++) {
        const double tick = cn_scale_tick(frame->y, i), y = rint(row_of(frame, tick));
        surface->line(surface, LEFT, y, right, y, 1, grid);
        surface->line(surface, LEFT - 5, y, LEFT, y, 1, ink);
        surface->text(surface, LEFT - 8, y, CN_TEXT_END, cn_tick_label(tick).text, ink);
    }
    surface->line(surface, LEFT, TOP, LEFT, bottom, 1, ink);
    surface->line(surface, LEFT, bottom, right, bottom, 1, ink);
    surface->text(surface, (LEFT + right) / 2.0, bottom + 48, CN_TEXT_MIDDLE, plot->x_title, ink);
    surface->text(surface, LEFT, TOP - 24, CN_TEXT_START, plot->y_title, ink);
}

static void draw_curve(const cn_surface *surface, const axes *frame, const cn_plot *plot,
                       size_t curve)
{
    const cn_colour colour = pens[curve % CN_COUNT(pens)];
    const bool has_dots = plot->rows / plot->curves <= MOST_DOTS;
    double last_x = NAN, last_y = NAN;
    for (size_t row = curve; row < plot->rows; row += plot->curves) {
        const double x = column_of(frame, value_at(plot->x, row));
        const double y = row_of(frame, value_at(plot->y, row));
        const bool is_joined = isfinite(x + y + last_x + last_y);
        if (is_joined)
            surface->line(surface, last_x, last_y, x, y, 2, colour);
        if (isfinite(x + y) && (has_dots || !is_joined))
            surface->line(surface, x, y, x, y, has_dots ? 7 : 2, colour);
        last_x = x;
        last_y = y;
    }
    char name[64];
    const int left = LEFT + frame->width + 16, middle = TOP + 7 + (int)curve * LEGEND_LINE;
    cn_format(name, sizeof name, "%s %.0f", plot->names->name, value_at(plot->names, curve));
    surface->line(surface, left, middle, left + 22, middle, 4, colour);
    surface->text(surface, left + 32, middle, CN_TEXT_START, name, ink);
}

static void draw_mark(const cn_surface *surface, const axes *frame, const cn_plot *plot)
{
    const double left = fmax(column_of(frame, plot->mark_start), LEFT), y = TOP + 30;
    const double right = fmin(column_of(frame, plot->mark_end), LEFT + frame->width);
    surface->line(surface, left, y, right, y, 4, ink);
    surface->text(surface, left + 8, y - 16, CN_TEXT_START, plot->mark, ink);
}

static void draw(const cn_surface *surface, int width, int height, const cn_plot *plot)
{
    const axes frame = {scale_of(plot->x, plot->rows), scale_of(plot->y, plot->rows),
                        width - LEFT - RIGHT, height - TOP - BOTTOM};
    draw_axes(surface, &frame, plot);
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
