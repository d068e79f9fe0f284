#include "report/font.h"
#include "report/surface.h"

#include <math.h>
#include <string.h>

enum { GLYPH_SCALE = 2 };

/* A ring without a hole is a dot. */
static void draw_line(const cn_surface *surface, double x1, double y1, double x2, double y2,
                      double thickness, cn_colour colour)
{
    if (x1 != x2 || y1 != y2)
        cn_draw_line(surface->canvas, x1, y1, x2, y2, thickness, colour);
    cn_draw_ring(surface->canvas, x1, y1, 0, thickness, colour);
    cn_draw_ring(surface->canvas, x2, y2, 0, thickness, colour);
}

static void draw_text(const cn_surface *surface, double x, double y, cn_anchor anchor,
                      const char *text, cn_colour colour)
{
    const double before = anchor / 2.0;
    if (cn_draw_in_font(surface->canvas, x, y, before, CN_PLOT_FONT_SIZE, text, colour))
        return;
    const double width = (double)strlen(text) * CN_GLYPH_WIDTH * GLYPH_SCALE;
    cn_draw_text(surface->canvas, (int)lrint(x - before * width),
                 (int)lrint(y) - CN_GLYPH_HEIGHT * GLYPH_SCALE / 2, GLYPH_SCALE, text, colour);
}

/* Never thinner than a pixel, so that a rare value stays in sight. */
static void draw_box(const cn_surface *surface, double left, double top, double right,
                     double bottom, cn_colour colour)
{
    const int width = (int)fmax(rint(right) - rint(left), 1),
              height = (int)fmax(rint(bottom) - rint(top), 1);
    cn_draw_box(surface->canvas, (int)lrint(left), (int)lrint(bottom) - height, width, height,
                colour);
}

cn_surface cn_pixel_surface(cn_canvas canvas)
{
    cn_draw_box(canvas, 0, 0, canvas.width, canvas.height, (cn_colour){255, 255, 255});
    return (cn_surface){draw_line, draw_text, draw_box, canvas};
}
