#include "report/canvas.h"

#include "core/arithmetic.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

void cn_draw_box(cn_canvas canvas, int left, int top, int width, int height, cn_colour colour)
{
    for (int y = CN_MAX(top, 0); y < CN_MIN(top + height, canvas.height); y++)
        for (int x = CN_MAX(left, 0); x < CN_MIN(left + width, canvas.width); x++)
            canvas.pixels[(size_t)y * canvas.width + x] = colour;
}

static uint8_t blend(uint8_t under, uint8_t over, double cover)
{
    return (uint8_t)lrint(under + cover * (over - under));
}

static int within(double place, int length)
{
    return (int)fmin(fmax(place, 0), length);
}

void cn_paint_pixel(cn_canvas canvas, int column, int row, cn_colour colour, double cover)
{
    cn_colour *pixel = &canvas.pixels[(size_t)row * canvas.width + column];
    if (cover > 0)
        *pixel = (cn_colour){blend(pixel->red, colour.red, cover),
                             blend(pixel->green, colour.green, cover),
                             blend(pixel->blue, colour.blue, cover)};
}

void cn_draw_line(cn_canvas canvas, double x1, double y1, double x2, double y2, double thickness,
                  cn_colour colour)
{
    const bool is_steep = fabs(y2 - y1) > fabs(x2 - x1);
    const double along[] = {is_steep ? y1 : x1, is_steep ? y2 : x2};
    const double across[] = {is_steep ? x1 : y1, is_steep ? x2 : y2};
    const int length = is_steep ? canvas.height : canvas.width;
    const int breadth = is_steep ? canvas.width : canvas.height;
    const double slope = along[1] == along[0] ? 0 : (across[1] - across[0]) / (along[1] - along[0]);
    const double reach = (thickness * hypot(1, slope) + 1) / 2;
    const int end = within(fmax(along[0], along[1]) + 1.5, length);
    for (int u = within(fmin(along[0], along[1]) + 0.5, length); u < end; u++) {
        const double middle = across[0] + slope * (u - along[0]);
        for (int v = within(middle - reach, breadth); v < within(middle + reach + 1, breadth); v++)
            cn_paint_pixel(canvas, is_steep ? v : u, is_steep ? u : v, colour,
                           fmin(reach - fabs(v - middle), 1));
    }
}

void cn_draw_ring(cn_canvas canvas, double x, double y, double radius, double thickness,
                  cn_colour colour)
{
    const double reach = radius + thickness + 1;
    const int left = within(x - reach, canvas.width), right = within(x + reach + 1, canvas.width);
    const int bottom = within(y + reach + 1, canvas.height);
    for (int row = within(y - reach, canvas.height); row < bottom; row++)
        for (int column = left; column < right; column++) {
            const double distance = sqrt((column - x) * (column - x) + (row - y) * (row - y));
            const double cover = fmin((thickness + 1) / 2 - fabs(distance - radius), 1);
            cn_paint_pixel(canvas, column, row, colour, cover);
        }
}

/* The micro sign and raised digits of units take two bytes; it leaves `text` at the second. */
static char plain_letter(const char **text)
{
    static const char signs[] = "\xb5\xb2\xb3";
    const char *sign = **text == '\xc2' && (*text)[1] ? strchr(signs, (*text)[1]) : NULL;
    *text += sign != NULL;
    return *(sign ? &"u23"[sign - signs] : *text);
}

void cn_draw_text(cn_canvas canvas, int left, int top, int scale, const char *text,
                  cn_colour colour)
{
    static const char known[] = "0123456789-+.emnuzabcdfghilorstvwKT()/x";
    /* Five bits for each row, with the highest on the left. */
    static const uint8_t glyphs[sizeof known - 1][CN_GLYPH_HEIGHT] = {
        {14, 17, 17, 17, 17, 17, 14}, {4, 12, 4, 4, 4, 4, 14},      {14, 17, 1, 2, 4, 8, 31},
        {30, 1, 1, 14, 1, 1, 30},     {2, 6, 10, 18, 31, 2, 2},     {31, 16, 30, 1, 1, 17, 14},
        {14, 16, 16, 30, 17, 17, 14}, {31, 1, 2, 4, 4, 8, 8},       {14, 17, 17, 14, 17, 17, 14},
        {14, 17, 17, 15, 1, 1, 14},   {0, 0, 0, 31, 0, 0, 0},       {0, 4, 4, 31, 4, 4, 0},
        {0, 0, 0, 0, 0, 12, 12},      {0, 0, 14, 17, 31, 16, 15},   {0, 0, 26, 21, 21, 21, 21},
        {0, 0, 30, 17, 17, 17, 17},   {0, 0, 17, 17, 17, 17, 15},   {0, 0, 31, 2, 4, 8, 31},
        {0, 0, 14, 1, 15, 17, 15},    {16, 16, 30, 17, 17, 17, 30}, {0, 0, 15, 16, 16, 16, 15},
        {1, 1, 15, 17, 17, 17, 15},   {6, 8, 30, 8, 8, 8, 8},       {0, 15, 17, 17, 15, 1, 14},
        {16, 16, 30, 17, 17, 17, 17}, {4, 0, 12, 4, 4, 4, 14},      {12, 4, 4, 4, 4, 4, 14},
        {0, 0, 14, 17, 17, 17, 14},   {0, 0, 22, 25, 16, 16, 16},   {0, 0, 15, 16, 14, 1, 30},
        {8, 8, 30, 8, 8, 9, 6},       {0, 0, 17, 17, 17, 10, 4},    {0, 0, 17, 17, 21, 21, 10},
        {17, 18, 20, 24, 20, 18, 17}, {31, 4, 4, 4, 4, 4, 4},       {2, 4, 8, 8, 8, 4, 2},
        {8, 4, 2, 2, 2, 4, 8},        {1, 1, 2, 4, 8, 16, 16},      {0, 0, 17, 10, 4, 10, 17}};
    for (; *text; text++, left += CN_GLYPH_WIDTH * scale) {
        const char *found = strchr(known, plain_letter(&text));
        for (int row = 0; found && row < CN_GLYPH_HEIGHT; row++)
            for (int column = 0; column < 5; column++)
                if (glyphs[found - known][row] & 16 >> column)
                    cn_draw_box(canvas, left + column * scale, top + row * scale, scale, scale,
                                colour);
    }
}
