/* What a plot is drawn on: pixels, or an SVG document. Places are in pixels, with (0, 0) at the
 * centre of the first. */
#ifndef CN_REPORT_SURFACE_H
#define CN_REPORT_SURFACE_H

#include "report/canvas.h"

#include <stdio.h>

enum { CN_PLOT_FONT_SIZE = 18 };

/* Which part of a text lies at its x. Its y is that of its middle. */
typedef enum cn_anchor { CN_TEXT_START, CN_TEXT_MIDDLE, CN_TEXT_END } cn_anchor;

typedef struct cn_surface cn_surface;
struct cn_surface {
    /* With round ends, so that one of no length is a dot. */
    void (*line)(const cn_surface *surface, double x1, double y1, double x2, double y2,
                 double thickness, cn_colour colour);
    void (*text)(const cn_surface *surface, double x, double y, cn_anchor anchor, const char *text,
                 cn_colour colour);
    void (*box)(const cn_surface *surface, double left, double top, double right, double bottom,
                cn_colour colour);
    cn_canvas canvas;
    FILE *file;
};

/* Both start white. */
cn_surface cn_pixel_surface(cn_canvas canvas);
cn_surface cn_svg_surface(FILE *file, int width, int height);
void cn_svg_surface_finish(const cn_surface *surface);

#endif
