#include "holo/sizes/picture.h"

#include "os/file.h"
#include "report/plot.h"
#include "report/plot_axes.h"

#include <math.h>
#include <stdlib.h>

/* In pixels. A bar that is narrower than the first has no gap and no caps. */
enum { ROOMY_BAR = 12, HALF_CAP = 4, TICK_LABEL_DROP = 18 };

static const cn_colour ink = {30, 30, 30}, grid = {225, 225, 225}, fill = {134, 188, 224};

typedef struct panel {
    const cn_concentration_bar *bars;
    size_t count;
    bool is_logarithmic; /* across */
    const char *x_title, *y_title;
} panel;

static double across(const panel *self, const cn_plot_axes *axes, double x)
{
    return cn_plot_across(axes, self->is_logarithmic ? log10(x) : x);
}

/* 1, 2, 5, 10, 20 and so on, from index 0. */
static double round_diameter(int index)
{
    const int decade = (int)floor(index / 3.0), place = index - 3 * decade;
    return (place == 2 ? 5 : place + 1) * pow(10, decade);
}

static int round_diameter_below(double diameter)
{
    int index = 3 * (int)floor(log10(diameter));
    while (round_diameter(index + 1) <= diameter * (1 + 1e-9))
        index++;
    return index;
}

static cn_plot_axes draw_frame(const cn_surface *surface, const panel *self)
{
    double top = 0;
    for (const cn_concentration_bar *bar = self->bars; bar < self->bars + self->count; bar++)
        top = fmax(top, bar->per_cm3.value + fmax(bar->per_cm3.error, 0));
    const double low = self->count > 0 ? self->bars[0].from : 0;
    const double high = self->count > 0 ? self->bars[self->count - 1].to : 1;
    cn_plot_axes axes =
        cn_plot_axes_of(cn_scale_around(low, high), cn_scale_around(0, top > 0 ? top : 1),
                        CN_PLOT_WIDTH, CN_PLOT_HEIGHT, false);
    if (self->is_logarithmic) {
        const int first = round_diameter_below(low);
        const int last = round_diameter_below(high * (1 - 1e-6)) + 1;
        /* Without a step, the scale has no ticks of its own. */
        axes.x = (cn_scale){log10(round_diameter(first)), log10(round_diameter(last)), NAN};
        const double foot = cn_plot_down(&axes, 0);
        for (int i = first; i <= last; i++) {
            const double x = rint(across(self, &axes, round_diameter(i)));
            surface->line(surface, x, cn_plot_down(&axes, axes.y.high), x, foot, 1, grid);
            surface->text(surface, x, foot + TICK_LABEL_DROP, CN_TEXT_MIDDLE,
                          cn_tick_label(round_diameter(i)).text, ink);
        }
    }
    cn_draw_axes(surface, &axes, self->x_title, self->y_title);
    return axes;
}

static void draw_panel(const cn_surface *surface, const panel *self)
{
    const cn_plot_axes axes = draw_frame(surface, self);
    for (const cn_concentration_bar *bar = self->bars; bar < self->bars + self->count; bar++) {
        const double value = bar->per_cm3.value, error = bar->per_cm3.error;
        const double left = across(self, &axes, bar->from), right = across(self, &axes, bar->to);
        const double middle = (left + right) / 2, foot = cn_plot_down(&axes, 0);
        const bool is_roomy = right - left >= ROOMY_BAR;
        if (value > 0)
            surface->box(surface, left + is_roomy, cn_plot_down(&axes, value), right, foot, fill);
        /* So that what could not be measured does not pass for none. */
        if (isnan(value) && right - left >= 2 * CN_PLOT_FONT_SIZE)
            surface->text(surface, middle, foot - CN_PLOT_FONT_SIZE, CN_TEXT_MIDDLE, "n/a", ink);
        if (!isfinite(value + error))
            continue;
        const double ends[] = {cn_plot_down(&axes, fmax(value - error, 0)),
                               cn_plot_down(&axes, value + error)};
        surface->line(surface, middle, ends[0], middle, ends[1], is_roomy ? 2 : 1, ink);
        for (int end = 0; is_roomy && end < 2; end++)
            surface->line(surface, middle - HALF_CAP, ends[end], middle + HALF_CAP, ends[end], 2,
                          ink);
    }
}

/* The part of a surface that lies below the first panel. */
typedef struct lower_half {
    cn_surface surface; /* first, so that it leads back here */
    const cn_surface *whole;
} lower_half;

static void lower_line(const cn_surface *surface, double x1, double y1, double x2, double y2,
                       double thickness, cn_colour colour)
{
    const cn_surface *whole = ((const lower_half *)surface)->whole;
    whole->line(whole, x1, y1 + CN_PLOT_HEIGHT, x2, y2 + CN_PLOT_HEIGHT, thickness, colour);
}

static void lower_text(const cn_surface *surface, double x, double y, cn_anchor anchor,
                       const char *text, cn_colour colour)
{
    const cn_surface *whole = ((const lower_half *)surface)->whole;
    whole->text(whole, x, y + CN_PLOT_HEIGHT, anchor, text, colour);
}

static void lower_box(const cn_surface *surface, double left, double top, double right,
                      double bottom, cn_colour colour)
{
    const cn_surface *whole = ((const lower_half *)surface)->whole;
    whole->box(whole, left, top + CN_PLOT_HEIGHT, right, bottom + CN_PLOT_HEIGHT, colour);
}

static void draw(const cn_surface *surface, const cn_size_picture *picture)
{
    const cn_size_bins *bins = &picture->tally->bins;
    cn_concentration_bar bars[CN_MOST_SIZE_BINS] = {0};
    int first = 0, end = 0;
    cn_size_tally_span(picture->tally, &first, &end);
    for (int bin = first; bin < end; bin++)
        bars[bin - first] = (cn_concentration_bar){bins->edges[bin], bins->edges[bin + 1],
                                                   cn_bin_concentration(&picture->tally->whole[bin],
                                                                        &picture->volume->bins[bin],
                                                                        picture->frames)};
    const bool bins_widen = first < end && bins->edges[first] > 0 &&
                            cn_size_bin_width(bins, end - 1) > 2 * cn_size_bin_width(bins, first);
    draw_panel(surface, &(panel){bars, (size_t)(end - first), bins_widen, "diameter (µm)",
                                 "concentration in each bin (1/cm³)"});
    const lower_half lower = {{lower_line, lower_text, lower_box}, surface};
    if (picture->period_count > 0)
        draw_panel(&lower.surface, &(panel){picture->periods, picture->period_count, false,
                                            "time (s)", "total concentration (1/cm³)"});
}

cornu_status cn_size_picture_give(cn_step *step, int port, const cn_size_picture *picture)
{
    const int height = (picture->period_count > 0 ? 2 : 1) * CN_PLOT_HEIGHT;
    cornu_array *image = NULL;
    CN_TRY(cn_step_output(step, port, (cn_image_format){CORNU_UINT8, 1, height, CN_PLOT_WIDTH, 3},
                          &image));
    image->metadata = cn_unknown_metadata();
    cn_memory_stream text;
    if (!cn_memory_stream_open(&text))
        return cn_out_of_memory(step->error);
    const cn_surface svg = cn_svg_surface(text.file, CN_PLOT_WIDTH, height);
    draw(&svg, picture);
    cn_svg_surface_finish(&svg);
    image->drawing = cn_memory_stream_close(&text) ? text.bytes : NULL;
    const size_t bytes = sizeof(cn_colour) * CN_PLOT_WIDTH * (size_t)height;
    cn_colour *pixels = image->drawing ? malloc(bytes) : NULL;
    if (!pixels)
        return cn_out_of_memory(step->error);
    const cn_surface surface = cn_pixel_surface((cn_canvas){pixels, CN_PLOT_WIDTH, height});
    draw(&surface, picture);
    cn_buffer_write(step->device, image->buffer, 0, pixels, bytes);
    free(pixels);
    return CORNU_OK;
}
