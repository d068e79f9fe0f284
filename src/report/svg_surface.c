#include "core/text.h"
#include "report/surface.h"

/* Of the font's size: from the middle of its digits down to their foot. */
static const double HALF_HEIGHT = 0.36;

static void draw_line(const cn_surface *surface, double x1, double y1, double x2, double y2,
                      double thickness, cn_colour colour)
{
    char element[256];
    fputs(cn_format(element, sizeof element,
                    "<path d=\"M%.2f %.2fL%.2f %.2f\" stroke=\"#%02x%02x%02x\" "
                    "stroke-width=\"%g\"/>\n",
                    x1, y1, x2, y2, colour.red, colour.green, colour.blue, thickness),
          surface->file);
}

static void draw_text(const cn_surface *surface, double x, double y, cn_anchor anchor,
                      const char *text, cn_colour colour)
{
    static const char *const anchors[] = {"start", "middle", "end"};
    char tag[256];
    fputs(cn_format(tag, sizeof tag,
                    "<text x=\"%.2f\" y=\"%.2f\" text-anchor=\"%s\" fill=\"#%02x%02x%02x\">", x,
                    y + HALF_HEIGHT * CN_PLOT_FONT_SIZE, anchors[anchor], colour.red, colour.green,
                    colour.blue),
          surface->file);
    for (; *text; text++)
        fprintf(surface->file, *text == '<' || *text == '&' ? "&#%d;" : "%c", *text);
    fputs("</text>\n", surface->file);
}

static void draw_box(const cn_surface *surface, double left, double top, double right,
                     double bottom, cn_colour colour)
{
    char element[256];
    fputs(cn_format(element, sizeof element,
                    "<rect x=\"%.2f\" y=\"%.2f\" width=\"%.2f\" height=\"%.2f\" "
                    "fill=\"#%02x%02x%02x\" shape-rendering=\"crispEdges\"/>\n",
                    left, top, right - left, bottom - top, colour.red, colour.green, colour.blue),
          surface->file);
}

cn_surface cn_svg_surface(FILE *file, int width, int height)
{
    fprintf(file,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"%d\" "
            "stroke-linecap=\"round\">\n<rect width=\"%d\" height=\"%d\" fill=\"#fff\"/>\n",
            width, height, width, height, CN_PLOT_FONT_SIZE, width, height);
    return (cn_surface){draw_line, draw_text, draw_box, .file = file};
}

void cn_svg_surface_finish(const cn_surface *surface)
{
    fputs("</svg>\n", surface->file);
}
