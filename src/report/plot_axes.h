/* What all plots have: axes with a grid and titles, and to their right a legend. */
#ifndef CN_REPORT_PLOT_AXES_H
#define CN_REPORT_PLOT_AXES_H

#include "core/table.h"
#include "report/scale.h"
#include "report/surface.h"

typedef struct cn_plot_axes {
    cn_scale x, y;
    int width, height; /* between the axes, in pixels */
} cn_plot_axes;

/* For a surface of this size. */
cn_plot_axes cn_plot_axes_of(cn_scale x, cn_scale y, int width, int height, bool has_legend);

/* The least and greatest finite value; low is above high if there is none. */
cn_scale cn_column_extremes(const cn_column *column, size_t rows);

/* The same, widened to ticks. */
cn_scale cn_column_scale(const cn_column *column, size_t rows);

/* From values to the surface. */
double cn_plot_across(const cn_plot_axes *axes, double x);
double cn_plot_down(const cn_plot_axes *axes, double y);

void cn_draw_axes(const cn_surface *surface, const cn_plot_axes *axes, const char *x_title,
                  const char *y_title);

cn_colour cn_curve_colour(size_t curve);

/* Its line of the legend: the column's name and the curve's value there. */
void cn_draw_curve_name(const cn_surface *surface, const cn_plot_axes *axes, size_t curve,
                        const char *column, double value);

/* A legend for cn_depth_colour. */
void cn_draw_colour_bar(const cn_surface *surface, const cn_plot_axes *axes, cn_scale scale,
                        const char *title);

#endif
