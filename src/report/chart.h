/* A histogram, a scatter plot or lines, of the columns of any table. */
#ifndef CN_REPORT_CHART_H
#define CN_REPORT_CHART_H

#include "core/table.h"
#include "report/surface.h"

/* In the order of CN_CHART_KINDS. */
typedef enum cn_chart_kind { CN_HISTOGRAM, CN_SCATTER, CN_LINES } cn_chart_kind;
#define CN_CHART_KINDS "histogram|scatter|line"

/* The columns hold numbers; a row with an empty one is left out. */
typedef struct cn_chart {
    cn_chart_kind kind;
    size_t rows;
    const cn_column *x, *y;
    const cn_column *colour; /* or NULL */
    const cn_column *group;  /* a line joins the rows of one value, in their order; or NULL */
    double bin;              /* 0 lets it choose a round width, and sets it */
} cn_chart;

cornu_status cn_chart_draw(cn_chart *chart, const cn_surface *surface, int width, int height,
                           cn_error *error);

#endif
