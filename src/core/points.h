/* The positions in a table of particles, whoever wrote it. */
#ifndef CN_CORE_POINTS_H
#define CN_CORE_POINTS_H

#include "core/table.h"

#include <stdbool.h>

typedef struct cn_point {
    double at[3];    /* x, y and z in um; z is 0 where the table has none */
    double diameter; /* um; NaN where unknown */
    int64_t frame;   /* 0 where the table has none */
    size_t row;
} cn_point;

/* In order of frame, then of row. */
typedef struct cn_points {
    cn_point *items;
    size_t count;
} cn_points;

/* The columns that must be there, besides x and y. */
enum { CN_NEEDS_Z = 1, CN_NEEDS_DIAMETER = 2, CN_NEEDS_FRAME = 4 };

/* Reads frame, x_um, y_um, z_um and diameter_um, in any letter case; lengths may be in any unit of
 * units.h. A failure names the column and the row. Release points->items with free. */
cornu_status cn_points_read(const cornu_table *table, unsigned needs, cn_points *points,
                            cn_error *error);

/* The index of the first point whose frame is at least `frame`. */
size_t cn_points_seek(const cn_points *points, int64_t frame);

/* The points of one frame, as a view. */
cn_points cn_points_in_frame(const cn_points *points, int64_t frame);

/* Whether a column of this name holds numbers that operations work with. */
bool cn_column_is_measured(const char *name);

/* The column of this name in any letter case, or NULL. */
const cn_column *cn_column_named(const cornu_table *table, const char *name);

/* The column of a length, such as "x_error", and the factor that brings it to um; or NULL. Of
 * several it takes the one in um. */
const cn_column *cn_length_column(const cornu_table *table, const char *quantity, double *scale);

/* A cell of an integer or real column; NaN for text. */
double cn_column_number(const cn_column *column, size_t row);

#endif
