/* A picture of curves, with axes and a legend. */
#ifndef CN_REPORT_PLOT_H
#define CN_REPORT_PLOT_H

#include "core/table.h"
#include "report/canvas.h"

enum { CN_PLOT_WIDTH = 1200, CN_PLOT_HEIGHT = 640 };

/* Row r belongs to curve r % curves. NaN leaves a gap. */
typedef struct cn_plot {
    const cn_column *x, *y;
    const cn_column *names; /* integers; the legend shows each after the column's name */
    size_t rows, curves;
    const char *x_title, *y_title;
    const char *mark; /* NULL, or the name of a stretch of x, which gets a bar */
    double mark_start, mark_end;
} cn_plot;

void cn_draw_plot(cn_canvas canvas, const cn_plot *plot);

/* The same as an SVG document; release it with free. NULL when memory ran out. */
char *cn_plot_svg(const cn_plot *plot);

#endif
