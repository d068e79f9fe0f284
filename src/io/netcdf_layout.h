/* How a table's columns become netCDF variables. Most tables are a list, along the dimension `row`.
 * A size distribution is a grid: its rows run through the same bins in each step of time, and its
 * columns from time_s or frames on are the same in all bins of a step. */
#ifndef CN_IO_NETCDF_LAYOUT_H
#define CN_IO_NETCDF_LAYOUT_H

#include "core/table.h"

enum { CN_GRID_LOW_COLUMN, CN_GRID_HIGH_COLUMN };

/* A record is a row of a list, or a step of a grid. */
typedef struct cn_netcdf_layout {
    size_t bins;            /* 0 for a list */
    bool has_records;       /* false for a grid without times, which has one */
    size_t first_of_record; /* the first column that has one value for each record */
} cn_netcdf_layout;

cn_netcdf_layout cn_netcdf_layout_of(const cornu_table *rows);

/* Whether the rows are whole records. `edges` holds the bins' lower and upper ones in turn. */
bool cn_netcdf_layout_fits(cn_netcdf_layout layout, const double *edges, const cornu_table *rows);

/* As `edges` above, from the first record. NULL when memory ran out; release it with free. */
double *cn_netcdf_layout_edges(cn_netcdf_layout layout, const cornu_table *rows);

#endif
