/* Drawing on a colour picture in host memory. What falls outside it is left out. */
#ifndef CN_REPORT_CANVAS_H
#define CN_REPORT_CANVAS_H

#include "report/colour.h"

enum { CN_GLYPH_WIDTH = 6, CN_GLYPH_HEIGHT = 7 };

typedef struct cn_canvas {
    cn_colour *pixels;
    int width, height;
} cn_canvas;

/* Over this share of the pixel, which must lie on the canvas. */
void cn_paint_pixel(cn_canvas canvas, int column, int row, cn_colour colour, double cover);

void cn_draw_box(cn_canvas canvas, int left, int top, int width, int height, cn_colour colour);

/* In pixels, with (0, 0) at the centre of the first. The edges are smooth. */
void cn_draw_ring(cn_canvas canvas, double x, double y, double radius, double thickness,
                  cn_colour colour);

void cn_draw_line(cn_canvas canvas, double x1, double y1, double x2, double y2, double thickness,
                  cn_colour colour);

/* Knows numbers and the letters of our own labels; others leave a gap. */
void cn_draw_text(cn_canvas canvas, int left, int top, int scale, const char *text,
                  cn_colour colour);

#endif
