#include "report/plot.h"

#include "report/scale.h"

#include <math.h>
#include <string.h>

enum { TEXT_SCALE = 2, LETTER = CN_GLYPH_WIDTH * TEXT_SCALE, LINE = CN_GLYPH_HEIGHT * TEXT_SCALE };
enum { LEFT = 120, RIGHT = 210, TOP = 50, BOTTOM = 70, MOST_DOTS = 60 };

static const cn_colour paper = {255, 255, 255}, ink = {30, 30, 30}, grid = {225, 225, 225};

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

static int text_width(const char *text)
{
    return (int)strlen(text) * LETTER;
}

static void draw_axes(cn_canvas canvas, const axes *frame, const cn_plot *plot)
{
    const int bottom = TOP + frame->height;
    for (int i = 0; !isnan(cn_scale_tick(frame->x, i)); i++) {
        const cn_label label = cn_tick_label(cn_scale_tick(frame->x, i));
        const int x = (int)lrint(column_of(frame, cn_scale_tick(frame->x, i)));
        cn_draw_box(canvas, x, TOP, 1, frame->height, grid);
        cn_draw_text(canvas, x - text_width(label.text) / 2, bottom + 10, TEXT_SCALE, label.text,
                     ink);
    }
    for (int i = 0; !isnan(cn_scale_tick(frame->y, i)); i++) {
        const cn_label label = cn_tick_label(cn_scale_tick(frame->y, i));
        const int y = (int)lrint(row_of(frame, cn_scale_tick(frame->y, i)));
        cn_draw_box(canvas, LEFT, y, frame->width, 1, grid);
        cn_draw_text(canvas, LEFT - 8 - text_width(label.text), y - LINE / 2, TEXT_SCALE,
                     label.text, ink);
    }
    cn_draw_box(canvas, LEFT, TOP, 1, frame->height + 1, ink);
    cn_draw_box(canvas, LEFT, bottom, frame->width + 1, 1, ink);
    cn_draw_text(canvas, LEFT + (frame->width - text_width(plot->x_title)) / 2, bottom + 40,
                 TEXT_SCALE, plot->x_title, ink);
    cn_draw_text(canvas, LEFT, TOP - 2 * LINE, TEXT_SCALE, plot->y_title, ink);
}

/* A ring without a hole is a dot, and a row of dots is a smooth line. */
static void draw_line(cn_canvas canvas, double x0, double y0, double x1, double y1,
                      cn_colour colour)
{
    const int steps = (int)ceil(hypot(x1 - x0, y1 - y0));
    for (int i = 1; i <= steps; i++)
        cn_draw_ring(canvas, x0 + (x1 - x0) * i / steps, y0 + (y1 - y0) * i / steps, 0, 2, colour);
}

static void draw_curve(cn_canvas canvas, const axes *frame, const cn_plot *plot, size_t curve)
{
    const cn_colour colour = pens[curve % CN_COUNT(pens)];
    double last_x = NAN, last_y = NAN;
    for (size_t row = curve; row < plot->rows; row += plot->curves) {
        const double x = column_of(frame, value_at(plot->x, row));
        const double y = row_of(frame, value_at(plot->y, row));
        if (isfinite(x + y))
            cn_draw_ring(canvas, x, y, 0, plot->rows / plot->curves <= MOST_DOTS ? 7 : 2, colour);
        if (isfinite(x + y + last_x + last_y))
            draw_line(canvas, last_x, last_y, x, y, colour);
        last_x = x;
        last_y = y;
    }
    char name[64];
    const int left = LEFT + frame->width + 16, top = TOP + (int)curve * (LINE + 10);
    cn_format(name, sizeof name, "%s %.0f", plot->names->name, value_at(plot->names, curve));
    cn_draw_box(canvas, left, top + LINE / 2 - 2, 24, 4, colour);
    cn_draw_text(canvas, left + 32, top, TEXT_SCALE, name, ink);
}

void cn_draw_plot(cn_canvas canvas, const cn_plot *plot)
{
    const axes frame = {scale_of(plot->x, plot->rows), scale_of(plot->y, plot->rows),
                        canvas.width - LEFT - RIGHT, canvas.height - TOP - BOTTOM};
    cn_draw_box(canvas, 0, 0, canvas.width, canvas.height, paper);
    draw_axes(canvas, &frame, plot);
    for (size_t curve = 0; curve < plot->curves; curve++)
        draw_curve(canvas, &frame, plot, curve);
}
