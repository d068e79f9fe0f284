#include "report/chart.h"

#include "core/arithmetic.h"
#include "core/points.h"
#include "report/groups.h"
#include "report/plot_axes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BINS = 1000, FEWEST_BINS = 7, MOST_NAMED_LINES = 8, MOST_DOTS_ON_LINES = 200 };

typedef struct title {
    char text[128];
} title;

/* vx_um_per_s gives "vx (µm/s)". Other people's names stay as they are. */
static title title_of(const cn_column *column)
{
    static const char *const units[][2] = {{"_um_per_frame", "µm/frame"},
                                           {"_um_per_s2", "µm/s²"},
                                           {"_um_per_s", "µm/s"},
                                           {"_per_s", "1/s"},
                                           {"_um2", "µm²"},
                                           {"_um", "µm"},
                                           {"_deg", "°"},
                                           {"_rad", "rad"},
                                           {"_s", "s"}};
    const char *name = column->name;
    title made;
    cn_format(made.text, sizeof made.text, "%s", name);
    for (size_t i = 0; i < CN_COUNT(units); i++) {
        const int stem = (int)strlen(name) - (int)strlen(units[i][0]);
        if (stem <= 0 || strcmp(name + stem, units[i][0]) != 0)
            continue;
        cn_format(made.text, sizeof made.text, "%.*s (%s)", stem, name, units[i][1]);
        break;
    }
    for (char *letter = made.text; *letter; letter++)
        if (*letter == '_' || (unsigned char)*letter < ' ')
            *letter = ' ';
    return made;
}

/* As the reports choose it, and the editor's plot.js. */
static double round_bin(const cn_chart *chart, cn_scale range, bool is_whole)
{
    const double wanted = is_whole ? 60 : CN_CLAMP(2 * sqrt((double)chart->rows), 10, 60);
    const double span = range.high > range.low ? range.high - range.low : fabs(range.low) / 5;
    const double least = fmax(span / wanted, is_whole || span == 0 ? 1 : 0);
    return cn_round_step(least);
}

/* A round value must not fall into the bin below it by an error of rounding. */
static double bin_of(double value, double width)
{
    return floor(value / width + 1e-6);
}

static cornu_status draw_histogram(cn_chart *chart, const cn_surface *surface, int width,
                                   int height, cn_error *error)
{
    cn_scale range = cn_column_extremes(chart->x, chart->rows);
    range = range.low <= range.high ? range : (cn_scale){0, 1};
    const bool is_whole = chart->x->type == CORNU_COLUMN_INTEGER;
    chart->bin = chart->bin > 0 ? chart->bin : round_bin(chart, range, is_whole);
    const double bin = chart->bin, first = bin_of(range.low, bin);
    const double bins = bin_of(range.high, bin) - first + 1;
    if (!(bins <= MOST_BINS))
        return cn_fail(error, CORNU_ERROR_DATA, "bin: %g makes over %d bars from %g to %g", bin,
                       MOST_BINS, range.low, range.high);
    double counts[MOST_BINS] = {0}, most = 1;
    for (size_t row = 0; row < chart->rows; row++) {
        const double value = cn_column_number(chart->x, row);
        if (isfinite(value))
            most = fmax(most, ++counts[(int)(bin_of(value, bin) - first)]);
    }
    const double start = first * bin - (is_whole && bin == 1 ? 0.5 : 0);
    const double room = fmax(FEWEST_BINS - bins, 0) / 2 * bin;
    cn_scale heights = cn_scale_around(0, most);
    heights.step = fmax(heights.step, 1);
    const cn_plot_axes axes = cn_plot_axes_of(
        cn_scale_around(start - room, start + bins * bin + room), heights, width, height, false);
    cn_draw_axes(surface, &axes, title_of(chart->x).text, "count");
    for (int i = 0; i < (int)bins; i++) {
        const double left = cn_plot_across(&axes, start + i * bin),
                     right = cn_plot_across(&axes, start + (i + 1) * bin);
        if (counts[i] > 0)
            surface->box(surface, left + (right - left > 4), cn_plot_down(&axes, counts[i]), right,
                         cn_plot_down(&axes, 0), cn_curve_colour(0));
    }
    return CORNU_OK;
}

typedef struct drawing {
    const cn_chart *chart;
    const cn_surface *surface;
    cn_plot_axes axes;
    cn_scale colours;
} drawing;

static void draw_rows(const drawing *self, const cn_group_member *members, size_t count,
                      cn_colour colour)
{
    static const cn_colour unknown = {150, 150, 150};
    const cn_chart *chart = self->chart;
    const double dot = CN_CLAMP(300 / sqrt((double)chart->rows), 2, 8);
    const bool has_dots = chart->kind == CN_SCATTER || chart->rows <= MOST_DOTS_ON_LINES;
    double last_x = NAN, last_y = NAN;
    for (size_t i = 0; i < count; i++) {
        const size_t row = members[i].row;
        const double x = cn_plot_across(&self->axes, cn_column_number(chart->x, row));
        const double y = cn_plot_down(&self->axes, cn_column_number(chart->y, row));
        if (chart->colour) {
            const double value = cn_column_number(chart->colour, row);
            colour =
                isfinite(value) ? cn_depth_colour(cn_scale_share(self->colours, value)) : unknown;
        }
        const bool is_joined = chart->kind == CN_LINES && isfinite(x + y + last_x + last_y);
        if (is_joined)
            self->surface->line(self->surface, last_x, last_y, x, y, 2, colour);
        if (isfinite(x + y) && (has_dots || !is_joined))
            self->surface->line(self->surface, x, y, x, y, has_dots ? dot : 2, colour);
        last_x = x;
        last_y = y;
    }
}

static cornu_status draw_points(const cn_chart *chart, const cn_surface *surface, int width,
                                int height, cn_error *error)
{
    size_t count = 0, groups = 0;
    cn_group_member *members = cn_group_rows(chart->group, chart->rows, &count);
    if (!members)
        return cn_out_of_memory(error);
    for (size_t first = 0; first < count; first = cn_group_end(members, count, first))
        groups++;
    /* More lines than colours would make the legend lie. */
    const bool has_names = chart->group && !chart->colour && groups <= MOST_NAMED_LINES;
    drawing self = {chart, surface,
                    cn_plot_axes_of(cn_column_scale(chart->x, chart->rows),
                                    cn_column_scale(chart->y, chart->rows), width, height,
                                    has_names || chart->colour)};
    cn_draw_axes(surface, &self.axes, title_of(chart->x).text, title_of(chart->y).text);
    if (chart->colour) {
        self.colours = cn_column_scale(chart->colour, chart->rows);
        cn_draw_colour_bar(surface, &self.axes, self.colours, title_of(chart->colour).text);
    }
    for (size_t first = 0, end = 0, line = 0; first < count; first = end, line++) {
        end = cn_group_end(members, count, first);
        draw_rows(&self, members + first, end - first, cn_curve_colour(has_names ? line : 0));
        if (has_names)
            cn_draw_curve_name(surface, &self.axes, line, title_of(chart->group).text,
                               members[first].value);
    }
    free(members);
    return CORNU_OK;
}

cornu_status cn_chart_draw(cn_chart *chart, const cn_surface *surface, int width, int height,
                           cn_error *error)
{
    return chart->kind == CN_HISTOGRAM ? draw_histogram(chart, surface, width, height, error)
                                       : draw_points(chart, surface, width, height, error);
}
