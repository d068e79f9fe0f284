#include "report/plot_axes.h"

#include "core/points.h"

#include <math.h>

enum { LEFT = 120, RIGHT = 60, LEGEND = 150, TOP = 50, BOTTOM = 70, LEGEND_LINE = 24 };
enum { BAR_WIDTH = 18, BAR_SHADES = 64 };

static const cn_colour ink = {30, 30, 30}, grid = {225, 225, 225};

cn_plot_axes cn_plot_axes_of(cn_scale x, cn_scale y, int width, int height, bool has_legend)
{
    return (cn_plot_axes){x, y, width - LEFT - RIGHT - has_legend * LEGEND, height - TOP - BOTTOM};
}

cn_scale cn_column_extremes(const cn_column *column, size_t rows)
{
    cn_scale found = {INFINITY, -INFINITY};
    for (size_t row = 0; row < rows; row++) {
        const double value = cn_column_number(column, row);
        if (isfinite(value))
            found = (cn_scale){fmin(found.low, value), fmax(found.high, value)};
    }
    return found;
}

cn_scale cn_column_scale(const cn_column *column, size_t rows)
{
    const cn_scale extremes = cn_column_extremes(column, rows);
    return cn_scale_around(extremes.low, extremes.high);
}

double cn_plot_across(const cn_plot_axes *axes, double x)
{
    return LEFT + axes->width * cn_scale_share(axes->x, x);
}

double cn_plot_down(const cn_plot_axes *axes, double y)
{
    return TOP + axes->height * (1 - cn_scale_share(axes->y, y));
}

void cn_draw_axes(const cn_surface *surface, const cn_plot_axes *axes, const char *x_title,
                  const char *y_title)
{
    const int right = LEFT + axes->width, bottom = TOP + axes->height;
    for (int i = 0; !isnan(cn_scale_tick(axes->x, i)); i++) {
        const double tick = cn_scale_tick(axes->x, i), x = rint(cn_plot_across(axes, tick));
        surface->line(surface, x, TOP, x, bottom, 1, grid);
        surface->line(surface, x, bottom, x, bottom + 5, 1, ink);
        surface->text(surface, x, bottom + 18, CN_TEXT_MIDDLE, cn_tick_label(tick).text, ink);
    }
    for (int i = 0; !isnan(cn_scale_tick(axes->y, i)); i++) {
        const double tick = cn_scale_tick(axes->y, i), y = rint(cn_plot_down(axes, tick));
        surface->line(surface, LEFT, y, right, y, 1, grid);
        surface->line(surface, LEFT - 5, y, LEFT, y, 1, ink);
        surface->text(surface, LEFT - 8, y, CN_TEXT_END, cn_tick_label(tick).text, ink);
    }
    surface->line(surface, LEFT, TOP, LEFT, bottom, 1, ink);
    surface->line(surface, LEFT, bottom, right, bottom, 1, ink);
    surface->text(surface, (LEFT + right) / 2.0, bottom + 48, CN_TEXT_MIDDLE, x_title, ink);
    surface->text(surface, LEFT, TOP - 24, CN_TEXT_START, y_title, ink);
}

/* After Okabe and Ito, whose colours the colour-blind can tell apart. */
cn_colour cn_curve_colour(size_t curve)
{
    static const cn_colour pens[] = {{0, 114, 178}, {213, 94, 0},   {0, 158, 115}, {204, 121, 167},
                                     {230, 159, 0}, {86, 180, 233}, {0, 0, 0},     {140, 140, 140}};
    return pens[curve % CN_COUNT(pens)];
}

void cn_draw_curve_name(const cn_surface *surface, const cn_plot_axes *axes, size_t curve,
                        const char *column, double value)
{
    char name[64];
    const int left = LEFT + axes->width + 16, middle = TOP + 7 + (int)curve * LEGEND_LINE;
    cn_format(name, sizeof name, "%.40s %.10g", column, value);
    surface->line(surface, left, middle, left + 22, middle, 4, cn_curve_colour(curve));
    surface->text(surface, left + 32, middle, CN_TEXT_START, name, ink);
}

void cn_draw_colour_bar(const cn_surface *surface, const cn_plot_axes *axes, cn_scale scale,
                        const char *title)
{
    const int left = LEFT + axes->width + 30;
    const double shade = (double)axes->height / BAR_SHADES;
    for (int i = 0; i < BAR_SHADES; i++)
        surface->box(surface, left, rint(TOP + i * shade), left + BAR_WIDTH,
                     rint(TOP + (i + 1) * shade), cn_depth_colour(1 - (i + 0.5) / BAR_SHADES));
    for (int i = 0; !isnan(cn_scale_tick(scale, i)); i++) {
        const double tick = cn_scale_tick(scale, i);
        surface->text(surface, left + BAR_WIDTH + 8,
                      TOP + axes->height * (1 - cn_scale_share(scale, tick)), CN_TEXT_START,
                      cn_tick_label(tick).text, ink);
    }
    surface->text(surface, left, TOP - 24, CN_TEXT_START, title, ink);
}
