/* Text in the system's sans-serif font, through libcairo, which is loaded on first use. */
#ifndef CN_REPORT_FONT_H
#define CN_REPORT_FONT_H

#include "report/canvas.h"

#include <stdbool.h>

/* The share `before` of the text's width lies left of x, and y is its middle. `size` is in pixels.
 * False, with nothing drawn, where the system has no libcairo or no font. */
bool cn_draw_in_font(cn_canvas canvas, double x, double y, double before, double size,
                     const char *text, cn_colour colour);

#endif
